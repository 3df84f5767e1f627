//! The metrics that Coppice computes: their names, and which way is better.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Those from `Pinball` on are recorded only where a [`crate::Loss`] calls for them.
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
    Ndcg,
    Map,
    Concordance,
    Pinball,
    PoissonDeviance,
    GammaDeviance,
    TweedieDeviance,
    Mape,
    Huber,
    Fair,
}

#[derive(PartialEq)]
enum Kind {
    Score,
    Loss,
    /// Its size depends on the target's.
    LossInUnits,
}

impl Metric {
    /// In the order of the columns of the results table.
    pub const ALL: [Self; 18] = [
        Self::Auc,
        Self::Brier,
        Self::Logloss,
        Self::AveragePrecision,
        Self::Accuracy,
        Self::Rmse,
        Self::Mae,
        Self::R2,
        Self::Ndcg,
        Self::Map,
        Self::Concordance,
        Self::Pinball,
        Self::PoissonDeviance,
        Self::GammaDeviance,
        Self::TweedieDeviance,
        Self::Mape,
        Self::Huber,
        Self::Fair,
    ];

    /// Its name, its title and its kind.
    fn about(self) -> (&'static str, &'static str, Kind) {
        match self {
            Self::Auc => ("auc", "AUC", Kind::Score),
            Self::Brier => ("brier", "Brier score", Kind::Loss),
            Self::Logloss => ("logloss", "log loss", Kind::Loss),
            Self::AveragePrecision => ("average_precision", "average precision", Kind::Score),
            Self::Accuracy => ("accuracy", "accuracy", Kind::Score),
            Self::Rmse => ("rmse", "RMSE", Kind::LossInUnits),
            Self::Mae => ("mae", "MAE", Kind::LossInUnits),
            Self::R2 => ("r2", "R²", Kind::Score),
            Self::Ndcg => ("ndcg", "NDCG", Kind::Score),
            Self::Map => ("map", "MAP", Kind::Score),
            Self::Concordance => ("concordance", "concordance", Kind::Score),
            Self::Pinball => ("pinball", "pinball loss", Kind::LossInUnits),
            Self::PoissonDeviance => ("poisson_deviance", "Poisson deviance", Kind::LossInUnits),
            Self::GammaDeviance => ("gamma_deviance", "gamma deviance", Kind::LossInUnits),
            Self::TweedieDeviance => ("tweedie_deviance", "Tweedie deviance", Kind::LossInUnits),
            Self::Mape => ("mape", "MAPE", Kind::LossInUnits),
            Self::Huber => ("huber", "Huber loss", Kind::LossInUnits),
            Self::Fair => ("fair", "Fair loss", Kind::LossInUnits),
        }
    }

    /// As in a study file and in the names of columns.
    pub fn name(self) -> &'static str {
        self.about().0
    }

    /// As in a sentence.
    pub fn title(self) -> &'static str {
        self.about().1
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|metric| metric.name() == name)
    }

    pub fn higher_is_better(self) -> bool {
        self.about().2 == Kind::Score
    }

    /// Whether only its ratios can be compared between datasets.
    pub fn is_relative(self) -> bool {
        self.about().2 == Kind::LossInUnits
    }

    /// The name of this metric on some rows, such as `test_auc`: a key of a result and a column of the results table.
    pub fn column(self, rows: Rows) -> String {
        rows.column(self.name())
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

    /// The column of any metric on these rows.
    pub fn column(self, metric: &str) -> String {
        format!("{}_{metric}", self.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Test => "test",
            Self::HalfA => "half_a",
            Self::HalfB => "half_b",
        }
    }
}
