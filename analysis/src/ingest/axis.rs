//! One parameter's values on one dataset, and which of them is the baseline's.

use std::cmp::Ordering;
use std::collections::HashMap;

use coppice_study::{Axis, Learner, Task, Value};

use crate::stats::least;

/// Numbers this close are one value: a table that passed through another tool may have lost its last digits.
const SAME: f64 = 1e-9;

pub fn order(a: &Value, b: &Value) -> Ordering {
    match (a.as_number(), b.as_number()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        _ => a.partial_cmp(b).unwrap_or(Ordering::Equal),
    }
}

/// [`order`] for the values of one parameter, of which "no limit" is the highest.
pub fn order_of(parameter: &str, a: &Value, b: &Value) -> Ordering {
    a.is_no_limit_for(parameter).cmp(&b.is_no_limit_for(parameter)).then(order(a, b))
}

/// The position of a value in a sorted list, or of one that differs from it only by rounding.
pub fn position(parameter: &str, values: &[Value], value: &Value) -> Option<usize> {
    let is_close = |&index: &usize| match (values.get(index), value) {
        (Some(&Value::Float(a)), &Value::Float(b)) => (a - b).abs() <= SAME * a.abs(),
        _ => false,
    };
    values
        .binary_search_by(|listed| order_of(parameter, listed, value))
        .map_or_else(|at| (at.saturating_sub(1)..=at).find(is_close), Some)
}

/// The study's list, with any other value that the table holds. Also gives the position of each of `seen`, by its code.
pub fn build(name: &str, listed: Option<&Axis>, seen: &HashMap<usize, &Value>) -> (Axis, HashMap<usize, usize>) {
    let mut values = listed.map(|axis| axis.values.clone()).unwrap_or_default();
    values.sort_by(|a, b| order_of(name, a, b));
    let others: Vec<_> =
        seen.values().filter(|value| position(name, &values, value).is_none()).copied().cloned().collect();
    let keeps_rules = |axis: &&Axis| others.is_empty() && axis.rules.len() == values.len();
    let rules = listed.filter(keeps_rules).map(|axis| axis.rules.clone()).unwrap_or_default();
    values.extend(others);
    values.sort_by(|a, b| order_of(name, a, b));
    values.dedup_by(|a, b| order(a, b).is_eq());
    let positions = seen.iter().filter_map(|(&code, value)| Some((code, position(name, &values, value)?))).collect();
    (Axis { name: name.to_owned(), values, rules }, positions)
}

/// The value nearest to the parameter's reference, and the smaller on a tie. A parameter that the learner does not have
/// takes `default`, its value in the `defaults` row, or failing that its middle value.
pub fn baseline(learner: &Learner, axis: &Axis, task: Task, default: Option<&Value>) -> usize {
    let Some(reference) = learner
        .parameter(&axis.name)
        .ok()
        .filter(|parameter| !parameter.takes_anything())
        .map(|parameter| parameter.reference(task))
        .or(default
            .filter(|default| {
                axis.values.iter().any(|value| value.as_number().is_some() == default.as_number().is_some())
            })
            .cloned())
    else {
        return axis.values.len().saturating_sub(1) / 2;
    };
    let distance = |value: &Value| match (value.as_number(), reference.as_number()) {
        (Some(value), Some(reference)) => (value - reference).abs(),
        _ => f64::from(*value != reference),
    };
    let nearest = least(axis.values.iter().map(distance), |&distance| distance).unwrap_or_default();
    // As floats, 0.15 is nearer to 0.1 than 0.05 is.
    axis.values.iter().position(|value| distance(value) <= nearest * (1.0 + SAME)).unwrap_or(0)
}
