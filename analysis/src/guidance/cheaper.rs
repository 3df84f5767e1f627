//! The cheapest configuration that is nearly as good as the one to use.

use crate::portfolio::pool::Pool;
use crate::stats::{least, mean};
use crate::{Cheaper, Choice, Part};

/// Over several datasets, a configuration is nearly as good if it keeps this share of the gain.
const KEPT: f64 = 0.75;
/// A smaller saving is not worth a second configuration.
const MOST_OF_THE_COST: f64 = 0.9;

/// `gains` is by candidate. On one dataset, nearly as good is within noise of the best, as `cheapest.csv` has it.
pub fn than(first: usize, part: &Part, pool: &Pool, gains: &[f64]) -> Option<Cheaper> {
    let cost = part.cost()?;
    let near: Vec<_> = match &pool.members[..] {
        [only] => {
            let found =
                part.cheapest.iter().find(|found| (found.dataset, found.metric) == (only.dataset, pool.metric))?;
            let (node, cell) = (found.cheapest.node, found.cheapest.cell);
            let cheapest = (node, only.results.grids[node].positions(cell));
            Vec::from_iter(pool.candidates.iter().position(|&candidate| candidate == cheapest))
        }
        _ => (0..gains.len()).filter(|&candidate| gains[candidate] >= KEPT * gains[first]).collect(),
    };
    let priced = |candidate: usize| {
        let shares = pool.members.iter().filter_map(|member| {
            Some(pool.cost(member, candidate, cost)? / pool.cost(member, first, cost).filter(|&cost| cost > 0.0)?)
        });
        Some((candidate, mean(shares)?))
    };
    let (candidate, share) = least(near.into_iter().filter_map(priced), |&(_, share)| share)?;
    let choice = Choice { pick: pool.pick(candidate), gain: gains[candidate] };
    (share <= MOST_OF_THE_COST).then_some(Cheaper { choice, cost, share })
}
