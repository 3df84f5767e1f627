//! What a dataset's models predict, the column that each task needs beside its target, and the metrics that judge it.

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
    /// The order of each query's rows. A label is a relevance: a whole number from 0 to 30.
    Ranking,
    /// Who has the event first. A label is a time above 0, which is negated where the row is censored, and a
    /// prediction is a risk.
    Survival,
}

impl Task {
    /// A stored split names its task by its place here.
    pub const ALL: [Self; 5] = [Self::Binary, Self::Multiclass, Self::Regression, Self::Ranking, Self::Survival];
    /// Those in which each row has a loss of its own. Every learner has them, and so have the grower and `--fit`.
    pub const BY_ROW: [Self; 3] = [Self::Binary, Self::Multiclass, Self::Regression];

    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Multiclass => "multiclass",
            Self::Regression => "regression",
            Self::Ranking => "ranking",
            Self::Survival => "survival",
        }
    }

    pub fn has_classes(self) -> bool {
        matches!(self, Self::Binary | Self::Multiclass)
    }

    pub fn is_by_row(self) -> bool {
        Self::BY_ROW.contains(&self)
    }

    /// The key of the column that this task, and no other, needs beside its target.
    pub fn own_role(self) -> Option<&'static str> {
        match self {
            Self::Ranking => Some("query"),
            Self::Survival => Some("event"),
            Self::Binary | Self::Multiclass | Self::Regression => None,
        }
    }

    /// The metrics that are recorded for this task, whatever the objective.
    pub fn metrics(self) -> &'static [Metric] {
        use Metric::*;
        match self {
            Self::Binary => &[Auc, Brier, Logloss, AveragePrecision],
            Self::Multiclass => &[Auc, Brier, Logloss, Accuracy],
            Self::Regression => &[Rmse, Mae, R2],
            Self::Ranking => &[Ndcg, Map],
            Self::Survival => &[Concordance],
        }
    }

    /// The metrics that are analysed unless the study names others, after the objective's own loss.
    /// For a binary task these are the thesis's three.
    pub fn default_metrics(self) -> &'static [Metric] {
        &self.metrics()[..self.metrics().len().min(3)]
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
