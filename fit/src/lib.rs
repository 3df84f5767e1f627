//! From one dataset to one model, and from that model to predictions.
//!
//! [`fit`] cross-validates some candidates, fits the best few on all rows, and averages them into one LightGBM model.
//! A [`Model`] is saved as a folder and read from one. LightGBM runs in a child process, which is the running program
//! again: its command `fitter` must call [`serve_as_fitter`].

mod average;
mod error;
mod model;
mod problem;
mod process;
mod search;
mod trial;

use coppice_prepare::LoadedDataset;
use coppice_study::Notice;

pub use self::error::FitError;
pub use self::model::{ENCODING, MODEL, Model, PARAMS, Predictions, READING};
pub use self::problem::Plan;
pub use self::process::serve_as_fitter;
pub use self::search::{Choice, Progress};
pub use self::trial::{Scores, Trial};

pub struct Fitted {
    pub choice: Choice,
    /// The rows that were scored, over all folds.
    pub validation_rows: usize,
    pub folds: usize,
    /// Signs that the scores will flatter, and what was scaled down.
    pub notices: Vec<Notice>,
}

pub fn fit(dataset: &LoadedDataset, plan: &Plan, on_progress: &mut dyn FnMut(Progress)) -> Result<Fitted, FitError> {
    let (problem, notices) = problem::Problem::new(dataset, plan)?;
    let (folds, validation_rows) = (problem.folds.len(), problem.folds.iter().map(|fold| fold.test.rows()).sum());
    Ok(Fitted { choice: process::search(problem, on_progress)?, validation_rows, folds, notices })
}
