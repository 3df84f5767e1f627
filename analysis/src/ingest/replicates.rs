//! Averages each configuration over its replicates: the splits, and the model seeds on each.

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::Rows;

use super::table::Numbers;
use crate::stats::mean;
use crate::{Grid, Replicates};

/// Replicates are kept one by one only if that takes at most this many places for each result.
const MOST_PLACES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Replicate {
    pub split: u32,
    /// 0 where no seed is set.
    pub seeding: u32,
}

/// A grid without its scores, and its results in the order of their cells.
pub struct Placed {
    pub grid: Grid,
    pub results: Vec<PlacedResult>,
}

pub struct PlacedResult {
    pub cell: u32,
    pub replicate: Replicate,
    pub row: usize,
}

/// Gives the grids their scores and costs, and says whether that set any result aside. The first `nodes` grids are
/// those of nodes, and the rest those of named configurations.
///
/// Two splits differ by far more than two configurations do, so every configuration must be averaged over the same
/// replicates. Those are the most complete ones, and a configuration that lacks one of them is missing.
pub fn fill(
    placed: &mut [Placed],
    nodes: usize,
    scores: &[[Option<Numbers>; 4]],
    costs: &[Option<Numbers>; 3],
) -> (Replicates, bool) {
    let all: BTreeSet<_> = placed.iter().flat_map(|placed| &placed.results).map(|result| result.replicate).collect();
    let places = all.len() * placed.iter().map(|placed| placed.grid.cells).sum::<usize>();
    let results: usize = placed.iter().map(|placed| placed.results.len()).sum();
    let listed = if all.len() > 1 && places <= MOST_PLACES * results { Vec::from_iter(all) } else { Vec::new() };
    let mut replicates = Replicates {
        splits: listed.iter().map(|replicate| replicate.split as usize).collect(),
        ..Replicates::default()
    };
    let mut uneven = false;
    for columns in scores {
        let (kept, scored) = most_complete(&placed[..nodes], &columns[Rows::Test as usize]);
        let splits = BTreeSet::from_iter(kept.iter().map(|replicate| replicate.split));
        // Named configurations are trained with their own seed alone.
        let unseeded = splits.iter().map(|&split| Replicate { split, seeding: 0 }).collect();
        replicates.averaged_splits = replicates.averaged_splits.max(splits.len());
        replicates.averaged_seeds = replicates.averaged_seeds.max(kept.len() / splits.len().max(1));
        let mut used = 0;
        for (index, placed) in placed.iter_mut().enumerate() {
            let over = if index < nodes { &kept } else { &unseeded };
            let means = columns
                .each_ref()
                .map(|column| column.as_ref().map_or(Vec::new(), |column| placed.means(column, over)));
            if index < nodes {
                used += kept.len() * means[Rows::Test as usize].iter().filter(|mean| !mean.is_nan()).count();
            }
            let one_by_one = Rows::ALL.map(|rows| match &columns[rows as usize] {
                Some(column) if rows != Rows::Train => placed.one_by_one(column, &listed),
                _ => Vec::new(),
            });
            placed.grid.scores.push(means);
            placed.grid.replicates.push(one_by_one);
        }
        uneven |= used < scored;
    }
    for placed in placed {
        placed.grid.costs =
            costs.each_ref().map(|column| column.as_ref().map_or(Vec::new(), |column| placed.costs(column)));
    }
    (replicates, uneven)
}

/// The replicates with the most test scores, and the number of test scores in all.
fn most_complete(placed: &[Placed], test: &Option<Numbers>) -> (BTreeSet<Replicate>, usize) {
    let mut counts: BTreeMap<Replicate, usize> = BTreeMap::new();
    for result in placed.iter().flat_map(|placed| &placed.results) {
        let is_scored = test.as_ref().is_some_and(|test| !test.at(result.row).is_nan());
        *counts.entry(result.replicate).or_default() += usize::from(is_scored);
    }
    let most = counts.values().copied().max().unwrap_or(0);
    let kept = counts.iter().filter(|&(_, &count)| count == most).map(|(&replicate, _)| replicate).collect();
    (kept, counts.values().sum())
}

impl Placed {
    fn by_cell<T>(&self, value: impl Fn(&[PlacedResult]) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.grid.cells);
        values.extend(self.results.chunk_by(|a, b| a.cell == b.cell).map(value));
        values
    }

    fn means(&self, column: &Numbers, over: &BTreeSet<Replicate>) -> Vec<f64> {
        self.by_cell(|results| {
            let kept = results.iter().filter(|result| over.contains(&result.replicate));
            let (sum, count) = kept.fold((0.0, 0), |(sum, count), result| (sum + column.at(result.row), count + 1));
            if count == over.len() { sum / count as f64 } else { f64::NAN }
        })
    }

    fn one_by_one(&self, column: &Numbers, listed: &[Replicate]) -> Vec<f32> {
        let mut scores = vec![f32::NAN; self.grid.cells * listed.len()];
        for result in &self.results {
            if let Ok(replicate) = listed.binary_search(&result.replicate) {
                scores[result.cell as usize * listed.len() + replicate] = column.at(result.row) as f32;
            }
        }
        scores
    }

    fn costs(&self, column: &Numbers) -> Vec<f32> {
        self.by_cell(|results| {
            let known = results.iter().map(|result| column.at(result.row)).filter(|cost| !cost.is_nan());
            mean(known).map_or(f32::NAN, |cost| cost as f32)
        })
    }
}
