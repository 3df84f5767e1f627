//! The time and memory of a LightGBM run, on either engine.

use super::savings::{Limits, grower_obstacle, limits, savings};
use super::table::{EARLY_STOPPING_ROUND, LEARNING_RATE};
use super::values::number;
use crate::Params;
use crate::cost::Sizes;

/// Gradients and scores.
const SECONDS_PER_ROW: f64 = 2.0e-9;
/// Dividing and fetching the rows of one level of a tree.
const SECONDS_PER_ROW_AND_LEVEL: f64 = 2.5e-9;
const SECONDS_PER_SUMMED_VALUE: f64 = 0.55e-9;
const SECONDS_PER_SCANNED_BIN: f64 = 1.3e-9;
const SECONDS_PER_LEAF: f64 = 800e-9;
/// LightGBM itself over the grower.
const LIGHTGBM_SLOWDOWN: f64 = 3.0;
/// Summing a feature with this many bins, or more, takes the full time.
const BINS_AT_FULL_PRICE: f64 = 12.0;
/// A run that stops early is taken to find its best round after this over its learning rate.
const BEST_ROUND_AT_UNIT_RATE: f64 = 15.0;

fn is_on_grower(sizes: &Sizes, params: &Params) -> bool {
    sizes.may_use_grower && grower_obstacle(params).is_none()
}

pub(crate) fn can_share(sizes: &Sizes, params: &Params) -> bool {
    is_on_grower(sizes, params) || (savings(params).shared_trees && params.get(EARLY_STOPPING_ROUND).is_none())
}

/// They do if neither runs into its limits.
pub(crate) fn grow_alike(sizes: &Sizes, [one, other]: [&Params; 2]) -> bool {
    let by_rows = leaves_by_rows(sizes, one);
    let reach = (2.5 * by_rows.log2() + 2.0).max(1.0);
    let is_unbound = |Limits { leaves, depth }| f64::from(leaves) >= by_rows && f64::from(depth) >= reach;
    is_unbound(limits(one)) && is_unbound(limits(other))
}

fn bins(sizes: &Sizes, params: &Params) -> f64 {
    let most = number(params, "max_bin").min(sizes.train_rows / 3.0);
    sizes.distinct.iter().map(|distinct| distinct.min(most)).sum()
}

fn leaves_by_rows(sizes: &Sizes, params: &Params) -> f64 {
    sizes.train_rows / number(params, "min_data_in_leaf").max(1.0)
}

/// About the most leaves that a tree will have.
fn most_leaves(sizes: &Sizes, params: &Params) -> f64 {
    let limits = limits(params);
    leaves_by_rows(sizes, params).min(limits.leaves.into()).min(f64::from(limits.depth.min(30)).exp2()).max(2.0)
}

/// Trees seldom fill their limits: most splits cut a small leaf off a large one.
fn usual_leaves(sizes: &Sizes, params: &Params) -> f64 {
    let by_rows = 0.6 * leaves_by_rows(sizes, params).min(sizes.train_rows / 8.0);
    // The rows hardly matter to a shallow tree, and a deep one grows almost in step with them.
    let depth = f64::from(limits(params).depth.min(60));
    let by_depth = depth.powf(1.6) * (sizes.train_rows / 4000.0).powf((depth / 18.0).min(0.9));
    most_leaves(sizes, params).min(by_rows).min(by_depth).max(2.0)
}

pub(crate) fn seconds(sizes: &Sizes, params: &Params, rounds: u32) -> f64 {
    let (leaves, features_share) = (usual_leaves(sizes, params), number(params, "feature_fraction"));
    let bag_share = if number(params, "bagging_freq") > 0.0 { number(params, "bagging_fraction") } else { 1.0 };
    let (levels, bag_rows) = (leaves.log2(), bag_share * sizes.train_rows);
    let values: f64 = sizes.distinct.iter().map(|distinct| (distinct / BINS_AT_FULL_PRICE).min(1.0)).sum();

    let rows = (sizes.train_rows + sizes.test_rows) * SECONDS_PER_ROW + bag_rows * levels * SECONDS_PER_ROW_AND_LEVEL;
    let histograms = bag_rows * values * features_share * (1.0 + levels / 4.0) * SECONDS_PER_SUMMED_VALUE;
    let scans = leaves * (bins(sizes, params) * features_share * SECONDS_PER_SCANNED_BIN + SECONDS_PER_LEAF);
    let slowdown = if is_on_grower(sizes, params) { 1.0 } else { LIGHTGBM_SLOWDOWN };
    usual_rounds(params, rounds) * sizes.trees_per_round * (rows + histograms + scans) * slowdown
}

pub(crate) fn bytes(sizes: &Sizes, params: &Params, rounds: u32) -> u64 {
    let (features, rows) = (sizes.distinct.len() as f64, sizes.train_rows + sizes.test_rows);
    let binning_sample = sizes.train_rows.min(number(params, "bin_construct_sample_cnt")) * features * 16.0;
    let histogram = bins(sizes, params) * 20.0 + features * 120.0;
    let limits = limits(params);
    // Runs that have parted from their family wait with a copy of the scores.
    let scores = rows * sizes.trees_per_round * 200.0;
    let data_and_model = if is_on_grower(sizes, params) {
        // A tree grows depth first, with few histograms at a time, unless it runs into its limit on leaves.
        let unlimited_leaves = (0.8 * leaves_by_rows(sizes, params)).min(f64::from(limits.depth.min(30)).exp2() - 1.0);
        let is_depth_first = f64::from(limits.leaves) >= unlimited_leaves;
        let keeps_few = is_depth_first && params.get("extra_trees").is_none();
        let histograms =
            if keeps_few { 30.0 } else { most_leaves(sizes, params).min(leaves_by_rows(sizes, params) / 2.0) };
        // The sample is freed before the first tree.
        rows * features * 9.0 + binning_sample.max(histograms * (histogram + 20e3))
    } else {
        let leaves = (1.5 * most_leaves(sizes, params)).min(limits.leaves.into());
        let model = leaves * (histogram + f64::from(rounds) * sizes.trees_per_round * 100.0);
        rows * (features * 14.0 + 100.0) + binning_sample + model
    };
    // A trainer's checkup alone takes 30 MB.
    (32e6 + scores + data_and_model) as u64
}

fn usual_rounds(params: &Params, rounds: u32) -> f64 {
    match number(params, EARLY_STOPPING_ROUND) {
        0.0 => rounds.into(),
        patience => (patience + BEST_ROUND_AT_UNIT_RATE / number(params, LEARNING_RATE)).min(rounds.into()),
    }
}
