//! The one model of a run's time and memory. It sizes and orders jobs, weights the time left, and matches jobs to
//! workers; no result depends on it.
//!
//! It knows a dataset's sizes but not how hard it is, so `plan` scales its times by a few miniature runs, and the
//! coordinator by what jobs really took. Only the constants' ratios to each other need to be near the truth.

use crate::params::{EARLY_STOPPING_ROUND, LEARNING_RATE, Limits, Params};
use crate::{Dataset, SplitInfo, Task};

/// Gradients and scores.
const SECONDS_PER_ROW: f64 = 2.0e-9;
/// Dividing and fetching the rows of one level of a tree.
const SECONDS_PER_ROW_AND_LEVEL: f64 = 2.5e-9;
const SECONDS_PER_SUMMED_VALUE: f64 = 0.55e-9;
const SECONDS_PER_SCANNED_BIN: f64 = 1.3e-9;
const SECONDS_PER_LEAF: f64 = 800e-9;
/// Metrics at one tree count.
const SECONDS_PER_SCORED_ROW: f64 = 45e-9;
const SECONDS_PER_BINNED_VALUE: f64 = 60e-9;
/// Sending, storing, analysing and writing out.
const SECONDS_PER_KEPT_RESULT: f64 = 200e-6;
/// LightGBM itself over the grower.
const LIGHTGBM_SLOWDOWN: f64 = 3.0;
/// Summing a feature with this many bins, or more, takes the full time.
const BINS_AT_FULL_PRICE: f64 = 12.0;
/// A run that stops early is taken to find its best round after this over its learning rate.
const BEST_ROUND_AT_UNIT_RATE: f64 = 15.0;

/// The sizes that decide what a split's runs cost.
#[derive(Clone, Debug)]
pub struct Sizes {
    train_rows: f64,
    test_rows: f64,
    trees_per_round: f64,
    distinct: Vec<f64>,
    may_use_grower: bool,
}

impl Sizes {
    /// For a worker that uses the grower wherever it can.
    pub fn of(dataset: &Dataset, split: &SplitInfo) -> Self {
        Self {
            train_rows: split.train_rows as f64,
            test_rows: split.test_rows as f64,
            trees_per_round: if dataset.task == Task::Multiclass { dataset.classes.len() as f64 } else { 1.0 },
            distinct: dataset.profile.columns.iter().map(|column| column.distinct as f64).collect(),
            may_use_grower: split.categorical.is_empty(),
        }
    }

    /// For a worker that has the grower turned off.
    pub fn on_lightgbm(self) -> Self {
        Self { may_use_grower: false, ..self }
    }

    fn is_on_grower(&self, params: &Params) -> bool {
        self.may_use_grower && params.grower_obstacle().is_none()
    }

    /// Whether runs that differ from this one only in their limits can share its trees.
    pub fn can_share(&self, params: &Params) -> bool {
        self.is_on_grower(params) || (params.savings().shared_trees && params.get(EARLY_STOPPING_ROUND).is_none())
    }

    /// Whether two runs of a family are likely to grow the same trees, because neither runs into its limits.
    pub fn grow_alike(&self, one: &Params, other: &Params) -> bool {
        let by_rows = self.leaves_by_rows(one);
        let reach = (2.5 * by_rows.log2() + 2.0).max(1.0);
        let is_unbound = |Limits { leaves, depth }| f64::from(leaves) >= by_rows && f64::from(depth) >= reach;
        is_unbound(one.limits()) && is_unbound(other.limits())
    }

    fn bins(&self, params: &Params) -> f64 {
        let most = params.number("max_bin").min(self.train_rows / 3.0);
        self.distinct.iter().map(|distinct| distinct.min(most)).sum()
    }

    fn leaves_by_rows(&self, params: &Params) -> f64 {
        self.train_rows / params.number("min_data_in_leaf").max(1.0)
    }

    /// About the most leaves that a tree will have.
    fn most_leaves(&self, params: &Params) -> f64 {
        let limits = params.limits();
        self.leaves_by_rows(params).min(limits.leaves.into()).min(f64::from(limits.depth.min(30)).exp2()).max(2.0)
    }

    /// Trees seldom fill their limits: most splits cut a small leaf off a large one.
    fn usual_leaves(&self, params: &Params) -> f64 {
        let by_rows = 0.6 * self.leaves_by_rows(params).min(self.train_rows / 8.0);
        // The rows hardly matter to a shallow tree, and a deep one grows almost in step with them.
        let depth = f64::from(params.limits().depth.min(60));
        let by_depth = depth.powf(1.6) * (self.train_rows / 4000.0).powf((depth / 18.0).min(0.9));
        self.most_leaves(params).min(by_rows).min(by_depth).max(2.0)
    }

    /// Seconds on one core to boost `rounds` rounds alone.
    pub fn seconds(&self, params: &Params, rounds: u32) -> f64 {
        let (leaves, features_share) = (self.usual_leaves(params), params.number("feature_fraction"));
        let bag_share = if params.number("bagging_freq") > 0.0 { params.number("bagging_fraction") } else { 1.0 };
        let (levels, bag_rows) = (leaves.log2(), bag_share * self.train_rows);
        let values: f64 = self.distinct.iter().map(|distinct| (distinct / BINS_AT_FULL_PRICE).min(1.0)).sum();

        let rows = (self.train_rows + self.test_rows) * SECONDS_PER_ROW + bag_rows * levels * SECONDS_PER_ROW_AND_LEVEL;
        let histograms = bag_rows * values * features_share * (1.0 + levels / 4.0) * SECONDS_PER_SUMMED_VALUE;
        let scans = leaves * (self.bins(params) * features_share * SECONDS_PER_SCANNED_BIN + SECONDS_PER_LEAF);
        let slowdown = if self.is_on_grower(params) { 1.0 } else { LIGHTGBM_SLOWDOWN };
        usual_rounds(params, rounds) * self.trees_per_round * (rows + histograms + scans) * slowdown
    }

    /// Seconds on one core for the metrics of so many tree counts.
    pub fn scoring_seconds(&self, counts: usize) -> f64 {
        counts as f64 * (self.train_rows + self.test_rows) * self.trees_per_round * SECONDS_PER_SCORED_ROW
    }

    /// Seconds on one core to sort the rows into bins.
    pub fn binning_seconds(&self) -> f64 {
        self.train_rows * self.distinct.len() as f64 * SECONDS_PER_BINNED_VALUE
    }

    /// A trainer's peak memory, on the high side.
    pub fn bytes(&self, params: &Params, rounds: u32) -> u64 {
        let (features, rows) = (self.distinct.len() as f64, self.train_rows + self.test_rows);
        let binning_sample = self.train_rows.min(params.number("bin_construct_sample_cnt")) * features * 16.0;
        let histogram = self.bins(params) * 20.0 + features * 120.0;
        let limits = params.limits();
        // Runs that have parted from their family wait with a copy of the scores.
        let scores = rows * self.trees_per_round * 200.0;
        let data_and_model = if self.is_on_grower(params) {
            // A tree grows depth first, with few histograms at a time, unless it runs into its limit on leaves.
            let unlimited_leaves =
                (0.8 * self.leaves_by_rows(params)).min(f64::from(limits.depth.min(30)).exp2() - 1.0);
            let is_depth_first = f64::from(limits.leaves) >= unlimited_leaves;
            let keeps_few = is_depth_first && params.get("extra_trees").is_none();
            let histograms =
                if keeps_few { 30.0 } else { self.most_leaves(params).min(self.leaves_by_rows(params) / 2.0) };
            // The sample is freed before the first tree.
            rows * features * 9.0 + binning_sample.max(histograms * (histogram + 20e3))
        } else {
            let leaves = (1.5 * self.most_leaves(params)).min(limits.leaves.into());
            let model = leaves * (histogram + f64::from(rounds) * self.trees_per_round * 100.0);
            rows * (features * 14.0 + 100.0) + binning_sample + model
        };
        (20e6 + scores + data_and_model) as u64
    }
}

fn usual_rounds(params: &Params, rounds: u32) -> f64 {
    match params.number(EARLY_STOPPING_ROUND) {
        0.0 => rounds.into(),
        patience => (patience + BEST_ROUND_AT_UNIT_RATE / params.number(LEARNING_RATE)).min(rounds.into()),
    }
}

/// Seconds on one core for all that happens to so many results after training. Only a short study notices them.
pub fn keeping_seconds(results: u64) -> f64 {
    results as f64 * SECONDS_PER_KEPT_RESULT
}

/// The peak memory of analysing so many results.
pub fn analysis_bytes(results: u64) -> u64 {
    30_000_000 + 400 * results
}
