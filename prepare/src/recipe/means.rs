//! For each value of a column, or of a pair of columns: how often it occurs, and the mean of its rows' target.
//!
//! A mean is shrunk towards the overall one, the more so the less the values differ (Micci-Barreca, 2001).

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::training::{INNER_FOLDS, Training};
use crate::examples::Outcome;
use crate::variance::share_between;

/// The overall mean counts as at least so many rows, and at most so many.
const SHRINKING: (f64, f64) = (0.25, 20.0);
/// Stands for a missing value, which JSON could not hold as NaN.
const MISSING_KEY: f64 = f64::MIN;

/// The number or the code in each column. The second is 0 if there is only one column.
type Key = [f64; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Means {
    pub features: Vec<usize>,
    /// Sorted.
    keys: Vec<Key>,
    counts: Vec<u32>,
    outcomes: Vec<OfOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OfOutcome {
    /// For a key that the training rows lack.
    overall: f64,
    /// One for each key.
    means: Vec<f64>,
}

fn key_at(features: &[usize], plain: &[&[f64]], place: usize) -> Key {
    let part = |&feature: &usize| Some(plain[feature][place]).filter(|value| value.is_finite()).unwrap_or(MISSING_KEY);
    [0, 1].map(|turn| features.get(turn).map_or(0.0, part))
}

fn order(a: &Key, b: &Key) -> Ordering {
    a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
}

impl Means {
    /// `plain` has each feature's number or code for the training rows. Appends their columns to `added`: the count
    /// without the row's own unit, and the means without its own inner fold.
    pub fn fit(
        features: &[usize],
        plain: &[&[f64]],
        training: &Training,
        outcomes: &[Outcome],
        added: &mut Vec<f64>,
    ) -> Self {
        let rows = training.rows.len();
        let mut sorted = Vec::from_iter((0..rows).map(|place| (key_at(features, plain, place), place)));
        sorted.sort_by(|a, b| order(&a.0, &b.0).then_with(|| training.units[a.1].cmp(&training.units[b.1])));
        let levels = Vec::from_iter(sorted.chunk_by(|a, b| a.0 == b.0));
        let units_in =
            |level: &&[(Key, usize)]| level.chunk_by(|a, b| training.units[a.1] == training.units[b.1]).count();
        let counts = Vec::from_iter(levels.iter().map(|level| units_in(level) as u32));
        let mut column = vec![0.0; rows];
        for (level, count) in levels.iter().zip(&counts) {
            level.iter().for_each(|&(_, place)| column[place] = f64::from(count - 1));
        }
        added.extend(&column);

        let of_outcome = |&outcome: &Outcome| {
            let target = |place: usize| outcome.of(training.labels[place]);
            let share = share_between(levels.iter().map(|level| level.iter().map(|&(_, place)| target(place))));
            let (overall, shrinking) =
                (training.mean(outcome), ((1.0 - share) / share).clamp(SHRINKING.0, SHRINKING.1));
            let mut means = Vec::with_capacity(levels.len());
            for level in &levels {
                let mut weights_and_sums = [(0.0, 0.0); INNER_FOLDS];
                for &(_, place) in *level {
                    let (weight, sum) = &mut weights_and_sums[usize::from(training.folds[place])];
                    *weight += training.weights[place];
                    *sum += training.weights[place] * (target(place) - overall);
                }
                // Summed afresh for each fold: taking a fold from the total would leave a trace of it in the rounding.
                let mean_without = |left_out: usize| {
                    let others = weights_and_sums.iter().enumerate().filter(|&(fold, _)| fold != left_out);
                    let (weight, sum) = others.fold((shrinking, 0.0), |all, (_, one)| (all.0 + one.0, all.1 + one.1));
                    overall + sum / weight
                };
                let out_of_fold: [f64; INNER_FOLDS] = std::array::from_fn(mean_without);
                level.iter().for_each(|&(_, place)| column[place] = out_of_fold[usize::from(training.folds[place])]);
                means.push(mean_without(INNER_FOLDS));
            }
            added.extend(&column);
            OfOutcome { overall, means }
        };
        let outcomes = outcomes.iter().map(of_outcome).collect();
        Self { features: features.to_vec(), keys: levels.iter().map(|level| level[0].0).collect(), counts, outcomes }
    }

    /// Appends the columns of other rows to `added`.
    pub fn apply(&self, plain: &[&[f64]], rows: usize, added: &mut Vec<f64>) {
        let find = |place: usize| {
            let key = key_at(&self.features, plain, place);
            self.keys.binary_search_by(|known| order(known, &key)).ok()
        };
        let found = Vec::from_iter((0..rows).map(find));
        added.extend(found.iter().map(|level| level.map_or(0.0, |level| self.counts[level].into())));
        for outcome in &self.outcomes {
            added.extend(found.iter().map(|level| level.map_or(outcome.overall, |level| outcome.means[level])));
        }
    }

    /// The columns that it adds.
    pub fn width(&self) -> usize {
        1 + self.outcomes.len()
    }

    pub fn is_whole(&self) -> bool {
        self.counts.len() == self.keys.len()
            && self.outcomes.iter().all(|outcome| outcome.means.len() == self.keys.len())
    }
}
