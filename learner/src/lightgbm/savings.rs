//! Which engine, and which savings of the fast path, are exact under which settings. These functions expect a
//! run's settings, which leave out defaults.

use std::cmp::Reverse;

use super::table::{Coverage, MAX_DEPTH, NUM_LEAVES, ROWS, Row, Sharing, Stage};
use super::values::number;
use crate::cost::Placement;
use crate::{Params, Value};

/// The grower keeps a bin's number in 16 bits, and NaN may need a bin beyond the limit.
const MOST_GROWER_BINS: f64 = 65_000.0;

/// Beside each task's default.
const GROWER_OBJECTIVES: [&str; 4] = ["huber", "poisson", "gamma", "tweedie"];

fn setting(name: &str) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.setting.name == name)
}

/// The bounds on a run's trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limits {
    pub leaves: u32,
    /// `u32::MAX` where depth is unlimited.
    pub depth: u32,
}

/// The savings that are exact on LightGBM itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Savings {
    /// The booster's running scores equal `predict`. Where they do not, each tree count costs a prediction pass.
    pub running_scores: bool,
    /// Each tree is a function of the scores before it. So a booster that has finished stays finished, and runs that
    /// differ only in their [`Limits`] can share trees.
    pub shared_trees: bool,
}

pub fn savings(params: &Params) -> Savings {
    let is_set = |name: &str| params.get(name).is_some();
    let is_safe = |setting: &Row| match setting.sharing {
        Sharing::Safe => true,
        Sharing::Unsafe => false,
        Sharing::UnsafeWithBags => number(params, "bagging_freq") <= 0.0,
    };
    // dart rescales earlier trees and rf averages them, each in another order than `predict` adds them up.
    let rescales = matches!(params.get("boosting").and_then(Value::as_text), Some("dart" | "rf"));
    // Where zero is missing, training sends all of zero's bin the default way, and `predict` only zero itself.
    // A finished model keeps only six digits of `sigmoid`.
    let running_scores = !rescales && !is_set("linear_tree") && !is_set("zero_as_missing") && !is_set("sigmoid");
    // A run that parts from the others goes on from their running scores.
    let shared_trees = running_scores && params.iter().all(|(name, _)| setting(name).is_some_and(is_safe));
    Savings { running_scores, shared_trees }
}

/// The first setting that the grower does not cover. It covers no native categorical feature either.
pub fn grower_obstacle(params: &Params) -> Option<&str> {
    let is_covered = |name: &str| {
        let has_too_many_bins =
            name.starts_with("max_bin") && params.numbers(name).into_iter().any(|bins| bins > MOST_GROWER_BINS);
        let is_other_objective = name == "objective"
            && params
                .get(name)
                .and_then(Value::as_text)
                .is_none_or(|objective| !GROWER_OBJECTIVES.contains(&objective));
        setting(name).is_some_and(|setting| setting.coverage == Coverage::Grower)
            && !has_too_many_bins
            && !is_other_objective
    };
    params.iter().map(|(name, _)| name).find(|name| !is_covered(name))
}

pub fn limits(params: &Params) -> Limits {
    let depth = number(params, MAX_DEPTH);
    Limits { leaves: number(params, NUM_LEAVES) as u32, depth: if depth > 0.0 { depth as u32 } else { u32::MAX } }
}

/// What the runs of one family have in common: everything but their limits.
pub fn family(params: &Params) -> Params {
    params.filter(|name, _| name != MAX_DEPTH && name != NUM_LEAVES)
}

/// Runs with equal binning settings can use one LightGBM dataset.
pub fn binning(params: &Params) -> Params {
    // LightGBM raises a `min_data_in_leaf` under 2 on account of these two.
    let raises = |name: &str| {
        number(params, "min_data_in_leaf") < 2.0 && matches!(name, "path_smooth" | "min_sum_hessian_in_leaf")
    };
    params.filter(|name, _| setting(name).is_some_and(|setting| setting.stage == Stage::Binning) || raises(name))
}

pub(crate) fn placement(params: &Params) -> Placement {
    let Limits { leaves, depth } = limits(params);
    Placement {
        binning: binning(params).to_string(),
        family: family(params).to_string(),
        limits: Reverse((leaves, depth)),
    }
}
