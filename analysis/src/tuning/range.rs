//! The values that a parameter has in the datasets' best configurations. A range of them ends at values that won.

use std::cmp::Ordering;

use coppice_study::Value;

use super::scored;
use crate::configuration::value_label;
use crate::ingest::axis::{order, position};
use crate::{Best, Part, TuningRange, text};

/// The value of one parameter in one dataset's best configuration.
pub struct Winner {
    pub dataset: usize,
    pub value: Value,
    /// `None` for a default that is not among the studied values.
    position: Option<usize>,
    /// Unlimited depth is written -1, and lies beyond every real depth.
    is_unlimited: bool,
    label: String,
}

impl Winner {
    /// `None` where the loss is flat, or the value is a default that is not known.
    pub fn new(part: &Part, best: &Best, parameter: usize) -> Option<Self> {
        let results = &part.datasets[best.dataset];
        scored(results, best.metric).find(|other| other.score != best.score)?;
        let (name, axis) = (&part.parameters[parameter], &results.axes[parameter].values);
        let positions = part.nodes[best.node]
            .parameters
            .iter()
            .copied()
            .zip(results.grids[best.node].positions(best.cell).iter().copied());
        let value = part.values_in_effect(results, &Vec::from_iter(positions)).swap_remove(parameter)?;
        Some(Self {
            dataset: best.dataset,
            position: position(name, axis, &value),
            is_unlimited: value.is_no_limit_for(name),
            label: value_label(name, &value),
            value,
        })
    }

    fn order(&self, other: &Self) -> Ordering {
        self.is_unlimited.cmp(&other.is_unlimited).then(order(&self.value, &other.value))
    }
}

/// The items at the quantiles `tail` and 1 - `tail` of a sorted list that is not empty, rounded outwards.
fn ends<T: Copy>(sorted: &[T], tail: f64) -> [T; 2] {
    let skipped = ((sorted.len() - 1) as f64 * tail) as usize;
    [sorted[skipped], sorted[sorted.len() - 1 - skipped]]
}

fn span([low, high]: [&Winner; 2]) -> String {
    if low.label == high.label { low.label.clone() } else { format!("{} to {}", low.label, high.label) }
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
