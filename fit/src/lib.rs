//! From one dataset to one model, and from that model to predictions.
//!
//! [`fit`] lets the folds choose the recipe's extras and the best few candidates, fits those on all rows, and averages
//! them into one LightGBM model. A [`Model`] is saved as a folder and read from one. Training runs in a child process,
//! which is the running program again: its command `fitter` must call [`serve_as_fitter`].

mod average;
mod card;
mod conclusion;
mod error;
mod extras;
mod fitted;
mod folds;
mod held_out;
mod link;
mod luck;
mod predict;
mod problem;
mod process;
mod queue;
mod search;
mod stored;
mod trial;

pub use self::conclusion::Choice;
pub use self::error::FitError;
pub use self::fitted::{Fitted, Judged, fit};
pub use self::folds::Scores;
pub use self::held_out::HeldOut;
pub use self::predict::Wanted;
pub use self::problem::{Plan, Progress};
pub use self::process::serve_as_fitter;
pub use self::stored::{ENCODING, FAMILIAR_MODEL, MODEL, Model, OUT_OF_FOLD, PAGE, PARAMS, READING, SCORES};
pub use self::trial::Trial;
