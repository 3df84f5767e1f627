//! What tuning does: each dataset's best configuration, importance and tunability, and their sums over groups.

pub mod cheapest;
pub mod importance;
pub mod named;
pub mod range;
pub mod tunability;

use coppice_study::Rows;

use self::range::Winner;
use crate::stats::bootstrap::Bootstrap;
use crate::stats::{least, mean, median};
use crate::{Best, DatasetResults, Estimate, Gain, Importance, Interval, Part, Spread, Tunability, Worth};

/// Importance and Shapley values visit every subset of the parameters.
const MOST_FOR_SUBSETS: usize = 16;

/// A configuration that has a test score.
#[derive(Clone, Copy)]
pub struct Scored {
    pub node: usize,
    pub cell: usize,
    pub score: f64,
}

pub fn scored(results: &DatasetResults, metric: usize) -> impl Iterator<Item = Scored> {
    results.grids.iter().enumerate().flat_map(move |(node, grid)| {
        grid.scored(metric, Rows::Test).map(move |(cell, score)| Scored { node, cell, score })
    })
}

pub fn best(part: &Part) -> Vec<Best> {
    let mut best = Vec::new();
    for (dataset, results) in part.datasets.iter().enumerate() {
        for (metric, measure) in part.metrics.iter().enumerate() {
            let found = least(scored(results, metric), |candidate| measure.loss(candidate.score));
            let Some(Scored { node, cell, score }) = found else { continue };
            let positions = part.nodes[node].parameters.iter().zip(results.grids[node].positions(cell));
            let values = positions.map(|(&parameter, &at)| results.axes[parameter].values[at].clone()).collect();
            let defaults_score = results.grids[0].at(&[], metric, Rows::Test);
            let params = part.complete(results, &part.in_effect_at(results, node, cell));
            best.push(Best { dataset, metric, node, cell, values, score, defaults_score, params });
        }
    }
    best
}

/// The mean of each kind of gain, over the datasets that have it.
pub fn mean_gain(gains: impl Iterator<Item = Gain> + Clone) -> Option<Gain> {
    let value = mean(gains.clone().map(|gain| gain.value))?;
    Some(Gain { value, held_out: mean(gains.filter_map(|gain| gain.held_out)) })
}

/// The mean of several datasets' own estimates, with its bootstrap interval. One dataset's stays as it is.
pub fn over_datasets(estimates: impl Iterator<Item = Estimate>, seed: u64) -> Option<Estimate> {
    let estimates: Vec<_> = estimates.collect();
    if let [only] = estimates[..] {
        return Some(only);
    }
    let values: Vec<_> = estimates.iter().map(|estimate| estimate.value).collect();
    Some(Estimate {
        value: mean(values.iter().copied())?,
        interval: Bootstrap::new(seed).interval(&values).map(|(low, high)| Interval { low, high }),
        median: median(values),
        spread: Spread::of_mean(estimates.iter().map(|estimate| estimate.spread)),
    })
}

impl Importance {
    /// Its interval has both the sample's error and that of the splits and seeds.
    pub fn estimate(&self) -> Option<Estimate> {
        let share = self.share?;
        let margin = self.spread.map(|spread| spread.around(0.0).high);
        let interval =
            self.interval.or(margin.map(|_| Interval { low: share, high: share })).map(|of_sample| Interval {
                low: (share - (share - of_sample.low).hypot(margin.unwrap_or(0.0))).max(0.0),
                high: (share + (of_sample.high - share).hypot(margin.unwrap_or(0.0))).min(1.0),
            });
        Some(Estimate { value: share, interval, median: None, spread: self.spread })
    }
}

impl Tunability {
    /// The comparable held-out gain; the optimistic one only where there are no halves to hold out.
    pub fn estimate(&self) -> Estimate {
        let gain = self.gain.over(self.unit);
        Estimate::alone(gain.held_out.unwrap_or(gain.value), self.spread.map(|spread| spread.over(self.unit)))
    }
}

pub fn worth(part: &Part) -> Vec<Worth> {
    let mut worth = Vec::new();
    for (metric, parameter) in (0..part.metrics.len()).flat_map(|m| (0..part.parameters.len()).map(move |p| (m, p))) {
        let best = part.best.iter().filter(|best| best.metric == metric);
        let winners: Vec<_> = best.filter_map(|best| Winner::new(part, best, parameter)).collect();
        let shares: Vec<_> = part.main_effects(metric, parameter).collect();
        let gains: Vec<_> = part.gains(metric, &[parameter]).collect();
        for (group, members) in part.groups.iter().enumerate() {
            let is_member = |dataset: usize| members.datasets.binary_search(&dataset).is_ok();
            let datasets = part.with_results(group).count();
            let gains = gains.iter().filter(|gain| is_member(gain.dataset));
            let shares = shares.iter().filter(|share| is_member(share.dataset));
            worth.extend((datasets > 0).then(|| Worth {
                group,
                metric,
                parameter,
                datasets,
                importance: median(shares.clone().filter_map(|importance| importance.share)),
                mean_importance: over_datasets(shares.filter_map(|importance| importance.estimate()), part.seed),
                alone: mean_gain(gains.clone().map(|alone| alone.gain.over(alone.unit))),
                lasting: over_datasets(gains.clone().map(|alone| alone.estimate()), part.seed),
                shapley: mean_gain(gains.filter_map(|alone| Some(alone.shapley?.over(alone.unit)))),
                range: range::tuning_range(winners.iter().filter(|winner| is_member(winner.dataset)).collect()),
            }));
        }
    }
    worth.sort_by_key(|worth| worth.group);
    worth
}
