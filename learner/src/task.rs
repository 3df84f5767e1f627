//! What a dataset's models predict, and the metrics that judge them.

use std::fmt;

use serde::{Deserialize, Serialize};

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

    /// Every metric that is recorded for this task.
    pub fn metrics(self) -> &'static [Metric] {
        use Metric::*;
        match self {
            Self::Binary => &[Auc, Brier, Logloss, AveragePrecision],
            Self::Multiclass => &[Auc, Brier, Logloss, Accuracy],
            Self::Regression => &[Rmse, Mae, R2],
        }
    }

    /// The metrics that are analysed unless the study names others. For a binary task these are the thesis's three.
    pub fn default_metrics(self) -> &'static [Metric] {
        &self.metrics()[..3]
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Auc,
    Brier,
    Logloss,
    AveragePrecision,
    Accuracy,
    Rmse,
    Mae,
    R2,
}

impl Metric {
    /// In the order of the columns of the results table.
    pub const ALL: [Self; 8] = [
        Self::Auc,
        Self::Brier,
        Self::Logloss,
        Self::AveragePrecision,
        Self::Accuracy,
        Self::Rmse,
        Self::Mae,
        Self::R2,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auc => "auc",
            Self::Brier => "brier",
            Self::Logloss => "logloss",
            Self::AveragePrecision => "average_precision",
            Self::Accuracy => "accuracy",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::R2 => "r2",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|metric| metric.name() == name)
    }

    pub fn higher_is_better(self) -> bool {
        matches!(self, Self::Auc | Self::AveragePrecision | Self::Accuracy | Self::R2)
    }

    /// The name of this metric on some rows, such as `test_auc`: a key of a result and a column of the results table.
    pub fn column(self, rows: Rows) -> String {
        format!("{}_{}", rows.name(), self.name())
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The rows of a split that a metric is computed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rows {
    Train,
    Test,
    HalfA,
    HalfB,
}

impl Rows {
    pub const ALL: [Self; 4] = [Self::Train, Self::Test, Self::HalfA, Self::HalfB];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Test => "test",
            Self::HalfA => "half_a",
            Self::HalfB => "half_b",
        }
    }
}
