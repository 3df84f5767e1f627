//! The values that a parameter has in the datasets' best configurations. A range of them ends at values that won.

use std::cmp::Ordering;

use coppice_study::Value;
use coppice_study::params::{MAX_DEPTH, Parameter};

use super::scored;
use crate::ingest::axis::{order, position};
use crate::{Best, Edge, Part, TuningRange, text};

/// The value of one parameter in one dataset's best configuration.
pub struct Winner {
    pub dataset: usize,
    pub value: Value,
    /// `None` for a default that is not among the studied values.
    position: Option<usize>,
    /// Unlimited depth is written -1, and lies beyond every real depth.
    is_unlimited: bool,
    pub edge: Option<Edge>,
}

impl Winner {
    /// `None` where the loss is flat, or the value is a default that is not known.
    pub fn new(part: &Part, best: &Best, parameter: usize) -> Option<Self> {
        let results = &part.datasets[best.dataset];
        scored(results, best.metric).find(|other| other.score != best.score)?;
        let (name, axis) = (&part.parameters[parameter], &results.axes[parameter].values);
        let known = Parameter::find(name).ok();
        let varied = part.nodes[best.node].parameters.binary_search(&parameter).ok();
        let in_effect = || part.in_effect_at(results, best.node, best.cell).in_effect(known?.name, part.task);
        let value = varied.map(|offset| best.values[offset].clone()).or_else(in_effect)?;
        let is_unlimited = |value: &Value| name == MAX_DEPTH && value.as_number().is_some_and(|depth| depth <= 0.0);

        let default = known.map(|known| known.default(part.task));
        let on_scale = |tried: &&Value| tried.as_number().is_some() && !is_unlimited(tried);
        let tried = || axis.iter().chain(&default).filter(on_scale);
        let can_pass = |step: f64| {
            let beyond = match value {
                Value::Int(whole) => Value::Int(whole.saturating_add(step as i64)),
                _ => {
                    Value::Float(value.as_number().map_or(0.0, |number| number + step * 1e-9 * number.abs().max(1e-9)))
                }
            };
            !is_unlimited(&beyond) && known.is_none_or(|known| known.check(&beyond, &[part.task]).is_ok())
        };
        let is_end = |side: Ordering| tried().all(|other| order(other, &value) != side);
        let edge = match (on_scale(&&value), is_end(Ordering::Less), is_end(Ordering::Greater)) {
            (true, true, false) if can_pass(-1.0) => Some(Edge::Lowest),
            (true, false, true) if can_pass(1.0) => Some(Edge::Highest),
            _ => None,
        };
        Some(Self {
            dataset: best.dataset,
            position: position(axis, &value),
            is_unlimited: is_unlimited(&value),
            edge,
            value,
        })
    }

    fn order(&self, other: &Self) -> Ordering {
        self.is_unlimited.cmp(&other.is_unlimited).then(order(&self.value, &other.value))
    }

    pub fn label(&self) -> String {
        if self.is_unlimited { "-1 (no limit)".to_owned() } else { text::short_value(&self.value) }
    }
}

/// The items at the quantiles `tail` and 1 - `tail` of a sorted list that is not empty, rounded outwards.
fn ends<T: Copy>(sorted: &[T], tail: f64) -> [T; 2] {
    let skipped = ((sorted.len() - 1) as f64 * tail) as usize;
    [sorted[skipped], sorted[sorted.len() - 1 - skipped]]
}

fn span([low, high]: [&Winner; 2]) -> String {
    if low.label() == high.label() { low.label() } else { format!("{} to {}", low.label(), high.label()) }
}

/// Where the middle half of the winners lie; for a flag or a choice, the commonest.
pub fn usual(mut winners: Vec<&Winner>) -> Option<String> {
    winners.sort_by(|a, b| a.order(b));
    if winners.first()?.value.as_number().is_none() {
        let commonest = winners.chunk_by(|a, b| a.order(b).is_eq()).max_by_key(|same| same.len())?;
        return Some(commonest[0].label());
    }
    Some(span(ends(&winners, 0.25)))
}

pub fn tuning_range(mut all: Vec<&Winner>) -> Option<TuningRange> {
    all.first()?;
    all.sort_by(|a, b| a.order(b));
    let distinct = || all.chunk_by(|a, b| a.order(b).is_eq());
    let winners: Vec<_> = distinct().map(|same| (same[0].value.clone(), same.len())).collect();
    let [low, high] = ends(&all, 0.05);
    let is_inside = |winner: &&&Winner| winner.order(low).is_ge() && winner.order(high).is_le();
    let mut positions: Vec<_> = all.iter().filter(is_inside).filter_map(|winner| winner.position).collect();
    positions.sort_unstable();
    let mut off_grid: Vec<_> = all
        .iter()
        .filter(is_inside)
        .filter(|winner| winner.position.is_none())
        .map(|winner| winner.value.clone())
        .collect();
    off_grid.dedup();
    let numbers = low.value.as_number().zip(high.value.as_number());
    let label = match numbers {
        Some(_) => span([low, high]),
        None => text::list(winners.iter().map(|(value, count)| format!("{value} ({count})"))),
    };
    Some(TuningRange {
        values: numbers.filter(|_| !high.is_unlimited),
        positions: positions.first().copied().zip(positions.last().copied()).unwrap_or_default(),
        defaults_only: positions.is_empty(),
        off_grid,
        winners,
        label,
    })
}
