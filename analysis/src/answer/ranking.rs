//! Ranking the parameters by importance, as far as the study can tell them apart.

use std::collections::BTreeMap;

use crate::stats::{least, mean};
use crate::text::share;
use crate::tuning::over_datasets;
use crate::{Estimate, Interaction, Part};

/// The importance of each set of parameters on some datasets.
pub struct Shares<'a> {
    part: &'a Part,
    /// By set and dataset.
    by_set: BTreeMap<&'a [usize], BTreeMap<usize, Estimate>>,
}

impl<'a> Shares<'a> {
    pub fn new(part: &'a Part, metric: usize, datasets: &[usize]) -> Self {
        let mut by_set: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for found in &part.importance {
            if found.metric == metric && datasets.binary_search(&found.dataset).is_ok() {
                let share = found.estimate().map(|share| (found.dataset, share));
                by_set.entry(&found.parameters[..]).or_default().extend(share);
            }
        }
        Self { part, by_set }
    }

    pub fn importance(&self, parameter: usize) -> Option<Estimate> {
        over_datasets(self.by_set.get(&[parameter][..])?.values().copied(), self.part.seed)
    }

    fn mean(&self, set: &[usize]) -> Option<f64> {
        mean(self.by_set.get(set)?.values().map(|share| share.value))
    }

    /// Every parameter with its rank, the most important first. One that is not clearly below the first of a rank
    /// shares that rank.
    pub fn ranks(&self) -> Vec<(usize, Option<usize>)> {
        let mut order =
            Vec::from_iter((0..self.part.parameters.len()).map(|parameter| (parameter, self.mean(&[parameter]))));
        order.sort_by(|(_, a), (_, b)| b.unwrap_or(-1.0).total_cmp(&a.unwrap_or(-1.0)));
        let mut leader = 0;
        let ranked = |(place, &(parameter, share)): (usize, &(usize, Option<f64>))| {
            if self.is_clearly_above(order[leader].0, parameter) {
                leader = place;
            }
            (parameter, share.map(|_| leader + 1))
        };
        order.iter().enumerate().map(ranked).collect()
    }

    /// Over several datasets, the interval of the paired difference must lie above 0. On one, the two intervals must
    /// be apart. Shares that read the same are never ranked.
    fn is_clearly_above(&self, parameter: usize, other: usize) -> bool {
        let [Some(upper), Some(lower)] = [parameter, other].map(|one| self.by_set.get(&[one][..])) else {
            return false;
        };
        let pairs: Vec<_> = upper.iter().filter_map(|(dataset, share)| Some((share, lower.get(dataset)?))).collect();
        let is_apart = match pairs[..] {
            [(above, below)] => above.interval.zip(below.interval).is_none_or(|(above, below)| above.low > below.high),
            _ => {
                let leads = pairs.iter().map(|(above, below)| Estimate::alone(above.value - below.value, None));
                over_datasets(leads, self.part.seed).is_some_and(Estimate::is_clear)
            }
        };
        let reads = |one: usize| self.mean(&[one]).map(|mean| share(mean.max(1e-6)));
        is_apart && reads(parameter) != reads(other)
    }

    /// The largest interaction, if it outweighs every main effect.
    pub fn leading_interaction(&self) -> Option<Interaction> {
        let means = self.by_set.keys().filter_map(|&set| Some((set, self.mean(set)?)));
        let (set, share) = least(means, |&(_, share)| -share)?;
        (set.len() > 1).then(|| Interaction { parameters: set.to_vec(), share })
    }
}
