//! The values in effect of a LightGBM configuration, and those that Coppice adds to it.

use super::table::{CATALOGUE, MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES};
use crate::{Params, Task, Value};

/// The thesis's cap on the leaves that follow from a depth.
const MOST_LEAVES_BY_DEPTH: i64 = 32768;
const MANY_LEAVES: f64 = 1024.0;
const HISTOGRAM_MEGABYTES: f64 = 512.0;

/// The value in effect of a numeric parameter; 0 for any other.
pub fn number(params: &Params, name: &str) -> f64 {
    CATALOGUE.in_effect(params, name, Task::default()).and_then(|value| value.as_number()).unwrap_or(0.0)
}

/// Whether the value in effect of a choice is one of these.
pub(super) fn is_one_of(params: &Params, name: &str, task: Task, choices: &[&str]) -> bool {
    CATALOGUE.in_effect(params, name, task).is_some_and(|value| choices.contains(&value.to_string().as_str()))
}

pub(super) fn is_on(params: &Params, flag: &str) -> bool {
    is_one_of(params, flag, Task::default(), &["true"])
}

pub(super) fn uses_goss(params: &Params, task: Task) -> bool {
    is_one_of(params, "boosting", task, &["goss"]) || is_one_of(params, "data_sample_strategy", task, &["goss"])
}

/// Applies the thesis's rule: a depth with no `num_leaves` gets max(2, min(2^depth - 1, 32768)) leaves.
pub fn with_leaves_for_depth(mut params: Params) -> Params {
    let depth = number(&params, MAX_DEPTH) as i64;
    if depth > 0 && params.get(NUM_LEAVES).is_none() {
        params.set(NUM_LEAVES, Value::Int(((1 << depth.min(16)) - 1).clamp(2, MOST_LEAVES_BY_DEPTH)));
    }
    params
}

/// LightGBM reserves a histogram for every leaf that `num_leaves` allows, which takes gigabytes at a great depth.
/// This caps them. The model is the same unless a tree outgrows the pool.
pub fn with_histogram_pool(mut params: Params) -> Params {
    if number(&params, NUM_LEAVES) > MANY_LEAVES && params.get("histogram_pool_size").is_none() {
        params.set("histogram_pool_size", Value::Float(HISTOGRAM_MEGABYTES));
    }
    params
}

/// Adds what every model of a split is trained with, to give all that plain LightGBM needs to repeat a result.
pub fn complete(params: &Params, task: Task, classes: usize, categorical: &[usize]) -> Params {
    let mut all = params.filter(|name, _| name != NUM_ESTIMATORS);
    if let Some(objective) = CATALOGUE.in_effect(params, "objective", task) {
        all.set("objective", objective);
    }
    if let Some(trees) = params.get(NUM_ESTIMATORS) {
        all.set("num_iterations", trees.clone());
    }
    if task == Task::Multiclass {
        all.set("num_class", Value::Int(classes as i64));
    }
    if !categorical.is_empty() {
        let indices: Vec<_> = categorical.iter().map(usize::to_string).collect();
        all.set("categorical_feature", Value::Text(indices.join(",")));
    }
    // Without these two, LightGBM picks its histogram layout by timing.
    all.set("deterministic", Value::Bool(true));
    all.set("force_row_wise", Value::Bool(true));
    all.set("num_threads", Value::Int(1));
    all.set("verbosity", Value::Int(-1));
    all
}
