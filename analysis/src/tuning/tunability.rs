//! Tunability (Probst, Bischl and Boulesteix, 2019): the loss of `defaults` less the least loss over every node inside
//! a set of parameters. That is a game with a value for every set, so each parameter's Shapley value is exact.

use coppice_study::Rows;

use super::MOST_FOR_SUBSETS;
use crate::stats::least;
use crate::{DatasetResults, Gain, Part, Tunability, text};

/// A set of parameters, one bit each.
type Set = u128;

pub fn all(part: &Part, notes: &mut Vec<String>) -> Vec<Tunability> {
    let count = part.parameters.len();
    if count > Set::BITS as usize {
        notes.push(format!("There is no tunability for more than {} parameters.", Set::BITS));
        return Vec::new();
    }
    if count > MOST_FOR_SUBSETS {
        notes.push(format!("There are no Shapley values for more than {MOST_FOR_SUBSETS} parameters."));
    }
    let mut sets: Vec<_> = part.nodes[1..].iter().map(|node| node.parameters.clone()).collect();
    if part.full_node().is_none() && count > 0 {
        sets.push((0..count).collect());
    }
    let (mut tunability, mut lacking) = (Vec::new(), Vec::new());
    for (dataset, results) in part.datasets.iter().enumerate().filter(|(_, own)| own.results_done > 0) {
        for metric in 0..part.metrics.len() {
            let Some(game) = Game::new(part, results, metric) else {
                lacking.push(&results.name);
                continue;
            };
            let shapley = if count <= MOST_FOR_SUBSETS { game.shapley(count) } else { Vec::new() };
            let unit = Some(game.defaults).filter(|&loss| part.metrics[metric].relative && loss > 1e-50).unwrap_or(1.0);
            for parameters in &sets {
                let gain = game.gain(set(parameters));
                let smaller = parameters.iter().map(|parameter| game.gain(set(parameters) ^ 1 << parameter).value);
                let interaction = (parameters.len() > 1).then(|| gain.value - smaller.fold(0.0, f64::max));
                let shapley = if let [only] = parameters[..] { shapley.get(only).copied() } else { None };
                let parameters = parameters.clone();
                tunability.push(Tunability { dataset, metric, parameters, gain, interaction, shapley, unit });
            }
        }
    }
    lacking.dedup();
    if !lacking.is_empty() {
        notes.push(format!("Tunability needs the result of `defaults`, which is missing for {}.", text::list(lacking)));
    }
    tunability
}

fn set(parameters: &[usize]) -> Set {
    parameters.iter().map(|parameter| 1 << parameter).sum()
}

/// Each node's best configuration on the rows that choose, best first, with its gain on the rows that score.
struct Choices(Vec<(Set, f64)>);

impl Choices {
    fn new(part: &Part, results: &DatasetResults, metric: usize, choose: Rows, score: Rows) -> Option<Self> {
        let loss = |score: f64| part.metrics[metric].loss(score);
        results.grids[0].at(&[], metric, choose)?;
        let defaults = loss(results.grids[0].at(&[], metric, score)?);
        let mut choices = Vec::new();
        for (node, grid) in part.nodes.iter().zip(&results.grids) {
            let both =
                grid.scored(metric, choose).filter_map(|(cell, own)| Some((own, grid.score(cell, metric, score)?)));
            let best = least(both, |&(chosen_by, _)| loss(chosen_by));
            choices.extend(
                best.map(|(chosen_by, scored)| (loss(chosen_by), set(&node.parameters), defaults - loss(scored))),
            );
        }
        // The sort is stable, so a tie goes to the smaller node, and to `defaults` before any.
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(Self(choices.into_iter().map(|(_, set, gain)| (set, gain)).collect()))
    }

    fn gain(&self, within: Set) -> f64 {
        self.0.iter().find(|(node, _)| node & !within == 0).map_or(0.0, |&(_, gain)| gain)
    }
}

struct Game {
    defaults: f64,
    test: Choices,
    halves: Option<(Choices, Choices)>,
}

impl Game {
    fn new(part: &Part, results: &DatasetResults, metric: usize) -> Option<Self> {
        let choices = |choose, score| Choices::new(part, results, metric, choose, score);
        Some(Self {
            defaults: part.metrics[metric].loss(results.grids[0].at(&[], metric, Rows::Test)?),
            test: choices(Rows::Test, Rows::Test)?,
            halves: choices(Rows::HalfA, Rows::HalfB).zip(choices(Rows::HalfB, Rows::HalfA)),
        })
    }

    fn gain(&self, within: Set) -> Gain {
        let held_out = self.halves.as_ref().map(|(a, b)| (a.gain(within) + b.gain(within)) / 2.0);
        Gain { value: self.test.gain(within), held_out }
    }

    /// What each parameter adds, averaged over all orders in which the parameters could be tuned.
    fn shapley(&self, count: usize) -> Vec<Gain> {
        let gains: Vec<_> = (0..1 << count).map(|within| self.gain(within)).collect();
        // The share of orders in which exactly the members of a given set of this size come before the parameter.
        let weight =
            |size: usize| (1..=size).fold(1.0 / count as f64, |share, k| share * k as f64 / (count - k) as f64);
        let weights: Vec<_> = (0..count).map(weight).collect();
        let of = |parameter: usize| {
            let average = |kind: fn(&Gain) -> Option<f64>| {
                let without = (0..gains.len()).filter(|before| before >> parameter & 1 == 0);
                let added = |before: usize| Some(kind(&gains[before | 1 << parameter])? - kind(&gains[before])?);
                without.map(|before| Some(weights[before.count_ones() as usize] * added(before)?)).sum::<Option<f64>>()
            };
            Gain { value: average(|gain| Some(gain.value)).unwrap_or(0.0), held_out: average(|gain| gain.held_out) }
        };
        (0..count).map(of).collect()
    }
}
