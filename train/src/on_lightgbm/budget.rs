//! How many leaves a booster is given.
//!
//! LightGBM scans every leaf slot at every split and allocates a histogram for each. So a booster gets a *budget* of
//! leaves that is usually far under its run's limit. A tree that stays under the budget is the same tree.

use coppice_learner::lightgbm::{self, Limits, MAX_DEPTH, NUM_LEAVES};
use coppice_study::{Params, Split, Value};

/// All that a booster is given.
pub fn with_limits(split: &Split, family: &Params, limits: Limits) -> Params {
    let mut params = lightgbm::complete(family, split.task, split.classes, &split.categorical);
    params.set(MAX_DEPTH, Value::Int(if limits.depth == u32::MAX { -1 } else { limits.depth.into() }));
    params.set(NUM_LEAVES, Value::Int(limits.leaves.into()));
    params
}

/// A guess. Rows over `min_data_in_leaf` is no bound, since LightGBM estimates a leaf's rows from its hessians.
///
/// Outgrowing the budget costs one block where a branch can go on from saved scores, and the whole run elsewhere.
pub fn first_budget(split: &Split, params: &Params, can_go_on: bool) -> u32 {
    let by_rows = split.train.rows() as f64 / lightgbm::number(params, "min_data_in_leaf").max(1.0);
    let guess = if can_go_on { by_rows.min(128.0) } else { (1.25 * by_rows).min(1024.0) };
    guess as u32 + 2
}

pub fn larger_budget(budget: u32, can_go_on: bool) -> u32 {
    if can_go_on { budget + budget / 2 } else { 3 * budget }
}
