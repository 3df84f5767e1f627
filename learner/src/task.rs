//! What a dataset's models predict, and the metrics that judge them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Metric;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    #[default]
    Binary,
    Multiclass,
    Regression,
}

impl Task {
    pub const ALL: [Self; 3] = [Self::Binary, Self::Multiclass, Self::Regression];

    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Multiclass => "multiclass",
            Self::Regression => "regression",
        }
    }

    /// The metrics that are recorded for this task, whatever the objective.
    pub fn metrics(self) -> &'static [Metric] {
        use Metric::*;
        match self {
            Self::Binary => &[Auc, Brier, Logloss, AveragePrecision],
            Self::Multiclass => &[Auc, Brier, Logloss, Accuracy],
            Self::Regression => &[Rmse, Mae, R2],
        }
    }

    /// The metrics that are analysed unless the study names others, after the objective's own loss.
    /// For a binary task these are the thesis's three.
    pub fn default_metrics(self) -> &'static [Metric] {
        &self.metrics()[..3]
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
