//! The cheapest configuration that is within noise of the best: the one-standard-error rule (Breiman and others, 1984).

use coppice_study::Rows;

use super::{Scored, scored};
use crate::stats::{least, mean};
use crate::{Best, Cheapest, Cost, DatasetResults, Part, Priced};

/// Noise is measured on the best quarter of the configurations, but on at least and at most so many.
const RIVALS: std::ops::RangeInclusive<usize> = 5..=200;

impl Part {
    /// What this study's configurations are compared on. Leaves come first, as they are the same on every machine and
    /// in every run; another tool's table may have only seconds.
    pub fn cost(&self) -> Option<Cost> {
        let grids = || self.datasets.iter().flat_map(|results| &results.grids);
        let is_known = |&cost: &Cost| grids().any(|grid| (0..grid.cells()).any(|cell| grid.cost(cell, cost).is_some()));
        [Cost::Leaves, Cost::Seconds, Cost::Trees].into_iter().find(is_known)
    }

    /// A dataset's configurations that have both a test score and this cost.
    pub fn priced(&self, dataset: usize, metric: usize, cost: Cost) -> impl Iterator<Item = Priced> {
        let results = &self.datasets[dataset];
        scored(results, metric).filter_map(move |Scored { node, cell, score }| {
            Some(Priced { node, cell, score, cost: results.grids[node].cost(cell, cost)? })
        })
    }
}

pub fn all(part: &Part) -> Vec<Cheapest> {
    let Some(cost) = part.cost() else { return Vec::new() };
    let of = |best: &Best| {
        let (&Best { dataset, metric, node, cell, score, .. }, results) = (best, &part.datasets[best.dataset]);
        let (noise, measure) = (noise(part, results, best)?, &part.metrics[metric]);
        let near =
            part.priced(dataset, metric, cost).filter(|other| measure.loss(other.score) <= measure.loss(score) + noise);
        let cheapest = least(near, |other| other.cost)?;
        let params = part.complete(results, &part.in_effect_at(results, cheapest.node, cheapest.cell));
        let best = Priced { node, cell, score, cost: results.grids[node].cost(cell, cost)? };
        Some(Cheapest { dataset, metric, cost, best, cheapest, noise, params })
    };
    part.best.iter().filter_map(of).collect()
}

/// The typical standard error of a good configuration's difference from the best. It comes from the replicates, or
/// with one replicate from how far the two halves of the test rows disagree on that difference.
fn noise(part: &Part, results: &DatasetResults, best: &Best) -> Option<f64> {
    let (metric, measure, winner) = (best.metric, &part.metrics[best.metric], &results.grids[best.node]);
    let mut rivals: Vec<_> = scored(results, metric).filter(|rival| rival.score != best.score).collect();
    rivals.sort_by(|a, b| measure.loss(a.score).total_cmp(&measure.loss(b.score)));
    rivals.truncate((rivals.len() / 4).clamp(*RIVALS.start(), *RIVALS.end()));
    let standard_error = |rival: &Scored| {
        let grid = &results.grids[rival.node];
        let in_replicate = |replicate| {
            let score = grid.replicate(rival.cell, metric, Rows::Test, replicate)?;
            Some(score - winner.replicate(best.cell, metric, Rows::Test, replicate)?)
        };
        let on = |half| Some(grid.score(rival.cell, metric, half)? - winner.score(best.cell, metric, half)?);
        let spread = results.replicates.spread(|replicate| in_replicate(replicate).unwrap_or(f64::NAN));
        spread.map(|spread| spread.standard_error).or_else(|| Some((on(Rows::HalfA)? - on(Rows::HalfB)?) / 2.0))
    };
    mean(rivals.iter().filter_map(standard_error).map(|error| error * error)).map(f64::sqrt)
}
