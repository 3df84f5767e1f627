//! One dataset's results, averaged over its repeats and arranged by node.

use std::collections::BTreeMap;

use coppice_study::{Axis, Rows};

use super::{Cost, Replicates};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DatasetResults {
    /// Any text at all.
    pub name: String,
    pub family: Option<String>,
    /// From 1.
    pub cluster: Option<usize>,
    pub excluded: bool,
    /// Empty if they are not known.
    pub characteristics: BTreeMap<String, f64>,
    pub results_done: u64,
    /// Unknown without `study.json`.
    pub results_total: Option<u64>,
    /// One for each parameter. It has no values if this dataset never varied that parameter.
    pub axes: Vec<Axis>,
    /// For each parameter, the position of the baseline's value.
    pub baseline: Vec<usize>,
    /// One for each node.
    pub grids: Vec<Grid>,
    /// In a sampled design, one for each parameter: the mean test score at each of its values.
    pub marginals: Vec<Grid>,
    /// One for each named configuration.
    pub named: Vec<Grid>,
    pub replicates: Replicates,
    /// 0 for regression, and where it is not known.
    pub classes: usize,
    /// Unknown without `study.json`.
    pub files: Option<SplitFiles>,
    /// Signs that its scores may mislead, such as a leak.
    pub warnings: Vec<String>,
}

/// What code needs to know to read a dataset's first prepared split.
#[derive(Clone, Debug, PartialEq)]
pub struct SplitFiles {
    /// Inside the output folder.
    pub folder: String,
    /// The features that the learner took as categories.
    pub categorical: Vec<usize>,
    /// No category has a code as high as this.
    pub most_categories: u64,
    /// That of a ranking's metrics.
    pub cutoff: Option<u32>,
}

/// The recorded configurations of one node on one dataset.
///
/// A configuration is a position in [`DatasetResults::axes`] for each of the node's parameters. They are sorted, and a
/// *cell* is an index into that order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    pub(crate) width: usize,
    pub(crate) cells: usize,
    pub(crate) positions: Vec<usize>,
    /// By metric, rows and cell. NaN is missing, and the list is empty if the table has no such column.
    pub(crate) scores: Vec<[Vec<f64>; 4]>,
    /// By metric, rows, cell and replicate; empty where there is one replicate. They serve only to measure a spread.
    pub(crate) replicates: Vec<[Vec<f32>; 4]>,
    /// By [`Cost`] and cell.
    pub(crate) costs: [Vec<f32>; 3],
}

impl Grid {
    pub fn cells(&self) -> usize {
        self.cells
    }

    pub fn positions(&self, cell: usize) -> &[usize] {
        &self.positions[cell * self.width..][..self.width]
    }

    pub fn find(&self, positions: &[usize]) -> Option<usize> {
        let (mut low, mut high) = (0, self.cells);
        while low < high {
            let middle = (low + high) / 2;
            if self.positions(middle) < positions { low = middle + 1 } else { high = middle }
        }
        (low < self.cells && self.positions(low) == positions).then_some(low)
    }

    pub fn score(&self, cell: usize, metric: usize, rows: Rows) -> Option<f64> {
        self.scores.get(metric)?[rows as usize].get(cell).copied().filter(|score| !score.is_nan())
    }

    /// One replicate's own score.
    pub fn replicate(&self, cell: usize, metric: usize, rows: Rows, replicate: usize) -> Option<f64> {
        let scores = &self.replicates.get(metric)?[rows as usize];
        let score = scores.get(cell * scores.len().checked_div(self.cells)? + replicate)?;
        score.is_finite().then_some(f64::from(*score))
    }

    pub fn cost(&self, cell: usize, cost: Cost) -> Option<f64> {
        self.costs[cost as usize].get(cell).filter(|cost| cost.is_finite() && **cost >= 0.0).map(|&cost| cost.into())
    }

    /// The score of the configuration at these positions. `defaults` is at `&[]`.
    pub fn at(&self, positions: &[usize], metric: usize, rows: Rows) -> Option<f64> {
        self.score(self.find(positions)?, metric, rows)
    }

    /// The cells that have a score, with it.
    pub fn scored(&self, metric: usize, rows: Rows) -> impl Iterator<Item = (usize, f64)> {
        (0..self.cells).filter_map(move |cell| Some((cell, self.score(cell, metric, rows)?)))
    }
}
