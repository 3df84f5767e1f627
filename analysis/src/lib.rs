//! Tables in; clusters, tests, importance and portfolios out. Nothing here draws, or knows of SQL or gRPC.
//!
//! The method is that of J. G. de Oliveira, *A Study on Gradient Boosting Classifiers* (IME-USP, 2019), with the
//! additions that `docs/method.md` describes.

mod input;
mod model;

use coppice_study::Frame;
use coppice_study::file::AnalysisSettings;

pub use self::input::{AnalysisError, Input};
pub use self::model::*;

/// The same input and settings always give the same analysis.
pub fn analyze(input: &Input, settings: &AnalysisSettings) -> Result<Analysis, AnalysisError> {
    let results_total = input.record.as_ref().map(|record| record.results_total);
    let (settings, results_done) = (settings.clone(), input.results.rows() as u64);
    Ok(Analysis { settings, results_done, results_total, notes: Vec::new(), parts: Vec::new() })
}

impl Analysis {
    /// The answers, in the order in which to show them. They include every note.
    pub fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// Every table, by its path in the output folder.
    pub fn tables(&self) -> Vec<(String, Frame)> {
        Vec::new()
    }
}
