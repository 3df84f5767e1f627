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

/// A Python with a learner's libraries loaded.
const PYTHON_BYTES: f64 = 250e6;

/// Seconds for the parts of a tree, in a library that Coppice does not look into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prices {
    pub tree: f64,
    /// For each training value at each level of the tree.
    pub value_and_level: f64,
    pub leaf: f64,
    pub leaf_and_bin: f64,
    pub trees_for_each_class: bool,
}

impl Prices {
    /// A user's own model is taken to cost as much as a hundred small trees.
    pub const OF_OWN_MODEL: Self =
        Self { tree: 0.05, value_and_level: 100e-9, leaf: 0.0, leaf_and_bin: 0.0, trees_for_each_class: false };

    fn trees(self, rounds: u32, sizes: &Sizes) -> f64 {
        f64::from(rounds) * if self.trees_for_each_class { sizes.trees_per_round } else { 1.0 }
    }

    pub fn seconds(self, rounds: u32, leaves: f64, sizes: &Sizes) -> f64 {
        let values = sizes.train_rows * sizes.distinct.len() as f64;
        let bins: f64 = sizes.distinct.iter().map(|distinct| distinct.min(255.0)).sum();
        let growing = values * leaves.log2() * self.value_and_level + leaves * (self.leaf + bins * self.leaf_and_bin);
        self.trees(rounds, sizes) * (self.tree + growing)
    }

    /// The trainer and Python each hold the split, and the library makes copies of its own.
    pub fn bytes(self, rounds: u32, leaves: f64, sizes: &Sizes) -> u64 {
        let row = sizes.distinct.len() as f64 * 40.0 + sizes.trees_per_round * 100.0;
        let leaf = 150.0 + if self.trees_for_each_class { 0.0 } else { 16.0 * sizes.trees_per_round };
        (PYTHON_BYTES + (sizes.train_rows + sizes.test_rows) * row + self.trees(rounds, sizes) * leaves * leaf) as u64
    }
}

/// Sorting by this puts side by side the runs that can share work.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    /// Equal for runs that can use the same bins.
    pub binning: String,
    /// Equal for runs that differ only in their limits on a tree's size.
    pub family: String,
    /// Those limits, so that the loosest run comes first.
    pub(crate) limits: Reverse<(u32, u32)>,
}
