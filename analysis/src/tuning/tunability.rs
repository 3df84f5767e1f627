//! Tunability (Probst, Bischl and Boulesteix, 2019): the loss of `defaults` less the least loss over every node inside
//! a set of parameters. In a tree that is a game with a value for every set, so each parameter's Shapley value is exact.

use coppice_study::Rows;

use super::MOST_FOR_SUBSETS;
use crate::stats::least;
use crate::{DatasetResults, Gain, Layout, Part, Spread, Tunability, text};

/// A set of parameters, one bit each.
type Set = u128;

pub fn all(part: &Part, notes: &mut Vec<String>) -> Vec<Tunability> {
    let count = part.parameters.len();
    if count > Set::BITS as usize {
        notes.push(format!("There is no tunability for more than {} parameters.", Set::BITS));
        return Vec::new();
    }
    // A sample has nothing between one parameter and all, so it cannot say whose the joint gain is.
    let has_subsets = !matches!(part.layout, Layout::Sampled { .. });
    if has_subsets && count > MOST_FOR_SUBSETS {
        notes.push(format!("There are no Shapley values for more than {MOST_FOR_SUBSETS} parameters."));
    }
    let mut sets: Vec<_> = part.nodes[1..].iter().map(|node| node.parameters.clone()).collect();
    if part.full_node().is_none() && count > 0 {
        sets.push((0..count).collect());
    }
    let (mut tunability, mut lacking) = (Vec::new(), Vec::new());
    for (dataset, results) in part.datasets.iter().enumerate().filter(|(_, results)| results.results_done > 0) {
        for metric in 0..part.metrics.len() {
            let Some(game) = Game::new(part, results, metric) else {
                lacking.push(&results.name);
                continue;
            };
            let shapley = if has_subsets && count <= MOST_FOR_SUBSETS { game.shapley(count) } else { Vec::new() };
            let unit = part.metrics[metric].unit(game.defaults);
            for parameters in &sets {
                let outcome = game.outcome(set(parameters));
                let smaller =
                    parameters.iter().map(|parameter| game.test.gains(set(parameters) ^ 1 << parameter).overall);
                let shapley = if let [only] = parameters[..] { shapley.get(only) } else { None };
                tunability.push(Tunability {
                    dataset,
                    metric,
                    parameters: parameters.clone(),
                    gain: outcome.gain(),
                    spread: outcome.spread(results),
                    interaction: (parameters.len() > 1)
                        .then(|| outcome.optimistic.overall - smaller.fold(0.0, f64::max)),
                    shapley: shapley.map(Outcome::gain),
                    shapley_spread: shapley.and_then(|outcome| outcome.spread(results)),
                    unit,
                });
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

/// What one choice gains on the averaged scores, and on each replicate.
#[derive(Clone)]
struct Gains {
    overall: f64,
    by_replicate: Vec<f64>,
}

impl Gains {
    fn scaled(&self, weight: f64) -> Self {
        Self {
            overall: weight * self.overall,
            by_replicate: self.by_replicate.iter().map(|gain| weight * gain).collect(),
        }
    }

    fn add(&mut self, other: &Self, weight: f64) {
        self.overall += weight * other.overall;
        self.by_replicate.iter_mut().zip(&other.by_replicate).for_each(|(sum, gain)| *sum += weight * gain);
    }
}

/// A node's best configuration on the rows that choose.
struct Choice {
    node: Set,
    chosen_loss: f64,
    /// On the rows that score.
    gains: Gains,
}

/// Best first. `defaults` is always among them.
struct Choices(Vec<Choice>);

impl Choices {
    fn new(part: &Part, results: &DatasetResults, metric: usize, choose: Rows, score: Rows) -> Option<Self> {
        let (loss, defaults) = (|score: f64| part.metrics[metric].loss(score), &results.grids[0]);
        defaults.at(&[], metric, choose)?;
        let defaults_loss = loss(defaults.at(&[], metric, score)?);
        let mut choices = Vec::new();
        for (node, grid) in part.nodes.iter().zip(&results.grids) {
            let both = grid.scored(metric, choose).filter(|&(cell, _)| grid.score(cell, metric, score).is_some());
            let Some((cell, chosen_by)) = least(both, |&(_, chosen_by)| loss(chosen_by)) else { continue };
            let gain_in = |replicate: usize| {
                let before = defaults.replicate(0, metric, score, replicate)?;
                Some(loss(before) - loss(grid.replicate(cell, metric, score, replicate)?))
            };
            let by_replicate = (0..results.replicates.splits.len()).map(|at| gain_in(at).unwrap_or(f64::NAN)).collect();
            let gains = Gains { overall: defaults_loss - loss(grid.score(cell, metric, score)?), by_replicate };
            choices.push(Choice { node: set(&node.parameters), chosen_loss: loss(chosen_by), gains });
        }
        // The sort is stable, so a tie goes to the smaller node, and to `defaults` before any.
        choices.sort_by(|a, b| a.chosen_loss.total_cmp(&b.chosen_loss));
        Some(Self(choices))
    }

    fn gains(&self, within: Set) -> &Gains {
        &self.0.iter().find(|choice| choice.node & !within == 0).unwrap_or(&self.0[0]).gains
    }
}

/// What tuning gains when it chooses on the rows that score it, and when it does not.
#[derive(Clone)]
struct Outcome {
    optimistic: Gains,
    held_out: Option<Gains>,
}

impl Outcome {
    fn gain(&self) -> Gain {
        Gain { value: self.optimistic.overall, held_out: self.held_out.as_ref().map(|gains| gains.overall) }
    }

    fn spread(&self, results: &DatasetResults) -> Option<Spread> {
        results
            .replicates
            .spread(|replicate| self.held_out.as_ref().unwrap_or(&self.optimistic).by_replicate[replicate])
    }

    fn add(&mut self, other: &Self, weight: f64) {
        self.optimistic.add(&other.optimistic, weight);
        if let (Some(sum), Some(gains)) = (&mut self.held_out, &other.held_out) {
            sum.add(gains, weight);
        }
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
            defaults: results.grids[0].at(&[], metric, Rows::Test)?,
            test: choices(Rows::Test, Rows::Test)?,
            halves: choices(Rows::HalfA, Rows::HalfB).zip(choices(Rows::HalfB, Rows::HalfA)),
        })
    }

    fn outcome(&self, within: Set) -> Outcome {
        let held_out = self.halves.as_ref().map(|(one_way, other_way)| {
            let mut gains = one_way.gains(within).scaled(0.5);
            gains.add(other_way.gains(within), 0.5);
            gains
        });
        Outcome { optimistic: self.test.gains(within).clone(), held_out }
    }

    /// What each parameter adds, averaged over all orders in which the parameters could be tuned.
    fn shapley(&self, count: usize) -> Vec<Outcome> {
        let outcomes: Vec<_> = (0..1 << count).map(|within| self.outcome(within)).collect();
        // The share of orders in which exactly the members of a given set of this size come before the parameter.
        let weight =
            |size: usize| (1..=size).fold(1.0 / count as f64, |share, k| share * k as f64 / (count - k) as f64);
        let weights: Vec<_> = (0..count).map(weight).collect();
        let of = |parameter: usize| {
            // Tuning nothing gains nothing.
            let mut sum = outcomes[0].clone();
            for before in (0..outcomes.len()).filter(|before| before >> parameter & 1 == 0) {
                let mut added = outcomes[before | 1 << parameter].clone();
                added.add(&outcomes[before], -1.0);
                sum.add(&added, weights[before.count_ones() as usize]);
            }
            sum
        };
        (0..count).map(of).collect()
    }
}
