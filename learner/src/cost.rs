//! What every learner's model of time and memory starts from. The models size and order jobs, weight the time left,
//! and match jobs to workers; no result depends on them.
//!
//! They know a dataset's sizes but not how hard it is, so `plan` scales their times by a few miniature runs, and the
//! coordinator by what jobs really took. Only the constants' ratios to each other need to be near the truth.

use std::cmp::Reverse;

/// Metrics at one tree count.
const SECONDS_PER_SCORED_ROW: f64 = 45e-9;
const SECONDS_PER_BINNED_VALUE: f64 = 60e-9;

/// The sizes that decide what a split's runs cost.
#[derive(Clone, Debug)]
pub struct Sizes {
    pub train_rows: f64,
    pub test_rows: f64,
    pub trees_per_round: f64,
    /// The number of distinct values of each feature.
    pub distinct: Vec<f64>,
    pub may_use_grower: bool,
}

impl Sizes {
    /// Seconds on one core for the metrics of so many tree counts.
    pub fn scoring_seconds(&self, counts: usize) -> f64 {
        counts as f64 * (self.train_rows + self.test_rows) * self.trees_per_round * SECONDS_PER_SCORED_ROW
    }

    /// Seconds on one core to sort the rows into bins.
    pub fn binning_seconds(&self) -> f64 {
        self.train_rows * self.distinct.len() as f64 * SECONDS_PER_BINNED_VALUE
    }
}

/// Sorting by this puts side by side the runs that can share work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    /// Equal for runs that can use the same bins.
    pub binning: String,
    /// Equal for runs that differ only in their limits on a tree's size.
    pub family: String,
    /// Those limits, so that the loosest run comes first.
    pub(crate) limits: Reverse<(u32, u32)>,
}
