//! Results as workers report them, and the results table and `study.json` that are derived from them.

mod publish;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::publish::{AnalysisFailure, Draft, FailureKind, OutputFile, Publisher};
pub use self::table::{Batch, LEAVES, ResultKey, SECONDS, TREES_USED, TableIo, Tally, stream_table};
use crate::{Metric, Study, Toolset};

/// A metric's finite value, or the reason why it has none.
pub type Score = Result<f64, String>;

/// One configuration's metrics on one split, under names such as `test_auc`.
pub type Scores = BTreeMap<String, Score>;

/// One configuration's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub scores: Scores,
    /// With early stopping, the rounds that the model keeps.
    pub trees_used: Option<u32>,
    /// Release 0.1.0 recorded none.
    pub cost: Option<Cost>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// The leaves of all the model's trees; 0 for a linear model, or a user's own.
    pub leaves: u64,
    /// The CPU time of the rounds behind it. A round that served several runs counts in full for each.
    pub seconds: f64,
}

impl Outcome {
    /// `None` for a metric that is absent or undefined.
    pub fn score(&self, name: &str) -> Option<f64> {
        self.scores.get(name)?.as_ref().ok().copied()
    }
}

impl From<Scores> for Outcome {
    fn from(scores: Scores) -> Self {
        Self { scores, ..Self::default() }
    }
}

/// What one run yields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResults {
    /// As in [`crate::Run::params`].
    pub params: String,
    pub by_trees: Vec<(u32, Outcome)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedJob {
    pub dataset: String,
    pub repeat: usize,
    /// The parameters of its runs that have no results.
    pub runs: Vec<String>,
    pub attempts: u32,
    pub reason: String,
}

/// Why some cells of the results table are empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndefinedMetric {
    pub dataset: String,
    pub repeat: usize,
    pub column: String,
    pub reason: String,
    pub results: u64,
}

/// The contents of `study.json`. It holds no time, host or absolute path of its own, so equal studies give equal files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyRecord {
    #[serde(flatten)]
    pub study: Study,
    pub coppice_version: String,
    /// A study of another learner has [`Study::learner_version`] in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lightgbm_version: Option<String>,
    pub results_done: u64,
    pub results_total: u64,
    pub failed_jobs: Vec<FailedJob>,
    pub undefined_metrics: Vec<UndefinedMetric>,
    /// The losses that some results lack, because release 0.2.0 or an older one trained them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unrecorded_losses: BTreeSet<Metric>,
}

impl StudyRecord {
    /// What its results were made with.
    pub fn toolset(&self) -> Toolset {
        let mut toolset = self.study.toolset();
        toolset.learner.version = self.lightgbm_version.clone().unwrap_or(toolset.learner.version);
        toolset
    }
}
