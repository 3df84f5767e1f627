//! What configurations cost, and how named ones compare.

use coppice_study::Params;

use super::{Estimate, Tally};

/// What training one configuration took, averaged over its replicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// CPU time, as if it had been trained alone.
    Seconds,
    /// The leaves of all the model's trees.
    Leaves,
    /// The trees that early stopping kept.
    Trees,
}

impl Cost {
    pub const ALL: [Self; 3] = [Self::Seconds, Self::Leaves, Self::Trees];

    /// Its column in the table that is analysed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Leaves => "leaves",
            Self::Trees => "trees_used",
        }
    }

    pub fn unit(self) -> &'static str {
        if self == Self::Trees { "trees" } else { self.name() }
    }

    /// "1,200 leaves".
    pub fn amount(self, cost: f64) -> String {
        format!("{} {}", crate::text::number(cost), self.unit())
    }
}

/// A configuration of one dataset's grid, with its score and cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Priced {
    pub node: usize,
    pub cell: usize,
    pub score: f64,
    pub cost: f64,
}

/// The cheapest configuration of a dataset whose score is within noise of the best.
#[derive(Clone, Debug, PartialEq)]
pub struct Cheapest {
    pub dataset: usize,
    pub metric: usize,
    pub cost: Cost,
    pub best: Priced,
    pub cheapest: Priced,
    /// One standard error of a good configuration's difference from the best, in the metric's units.
    pub noise: f64,
    /// Complete, and in the learner's own names.
    pub params: Params,
}

/// A configuration that the study file names.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub name: String,
    /// Unknown without `study.json`.
    pub settings: Option<Params>,
}

/// One named configuration against another, or against the defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub metric: usize,
    /// An index into [`super::Part::named`].
    pub configuration: usize,
    /// Another, or `None` for the defaults.
    pub against: Option<usize>,
    /// Over datasets.
    pub tally: Tally,
    /// The comparable gain of `configuration`; positive is better.
    pub gain: Estimate,
    /// Wilcoxon's signed-rank test over datasets. For one dataset, the corrected t-test over its replicates.
    pub p: Option<f64>,
    /// Holm's correction over the comparisons of this metric.
    pub p_holm: Option<f64>,
}
