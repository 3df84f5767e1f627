//! From one dataset's rows to its value lists and grids.

use std::collections::{BTreeMap, HashMap};

use coppice_study::{Axis, Rows, Task};

use super::axis;
use super::table::{Numbers, Results};
use crate::{AnalysisError, Grid, Node};

/// What the datasets of one task share.
pub struct Layout<'a> {
    pub table: &'a Results<'a>,
    pub task: Task,
    pub parameters: &'a [String],
    pub nodes: &'a [Node],
    /// The node that each of the table's node codes stands for.
    pub node_of_code: Vec<Option<usize>>,
    /// By metric and rows. `None` where the table has no such column.
    pub scores: Vec<[Option<Numbers<'a>>; 4]>,
}

pub struct Arranged {
    pub axes: Vec<Axis>,
    pub baseline: Vec<usize>,
    pub grids: Vec<Grid>,
    /// Whether some result was set aside because its repeat is less complete than another.
    pub uneven_repeats: bool,
}

/// A grid without its scores, and its results in the order of their cells.
struct Placed {
    grid: Grid,
    results: Vec<PlacedResult>,
}

struct PlacedResult {
    cell: u32,
    repeat: u32,
    row: usize,
}

impl Layout<'_> {
    pub fn arrange(&self, rows: &[usize], listed: &[Axis]) -> Result<Arranged, AnalysisError> {
        let mut by_node = vec![Vec::new(); self.nodes.len()];
        for &row in rows {
            if let Some(node) = self.node_of_code[self.table.nodes.code(row)] {
                by_node[node].push(row);
            }
        }
        let (mut axes, mut baseline, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, name) in self.parameters.iter().enumerate() {
            let column = self.table.parameters.get(name);
            let coded = |row: &usize| {
                let code = column?.code(*row);
                Some((code, column?.distinct[code].as_ref()?))
            };
            let varying = self.nodes.iter().zip(&by_node).filter(|(node, _)| node.parameters.contains(&parameter));
            let seen = varying.flat_map(|(_, rows)| rows).filter_map(coded).collect();
            let (axis, by_code) = axis::build(name, listed.iter().find(|axis| axis.name == *name), &seen);
            baseline.push(axis::baseline(&axis, self.task, by_node[0].first().and_then(coded).map(|(_, value)| value)));
            axes.push(axis);
            positions.push(by_code);
        }
        let placed = self.nodes.iter().zip(&by_node).map(|(node, rows)| self.place(node, rows, &positions));
        let mut placed = placed.collect::<Result<Vec<_>, _>>()?;
        let mut uneven_repeats = false;
        for columns in &self.scores {
            uneven_repeats |= average(&mut placed, columns);
        }
        Ok(Arranged { axes, baseline, grids: placed.into_iter().map(|placed| placed.grid).collect(), uneven_repeats })
    }

    fn place(&self, node: &Node, rows: &[usize], by_code: &[HashMap<usize, usize>]) -> Result<Placed, AnalysisError> {
        let width = node.parameters.len();
        let mut positions = vec![0; rows.len() * width];
        for (offset, &parameter) in node.parameters.iter().enumerate() {
            let Some(column) = self.table.parameters.get(&self.parameters[parameter]) else { continue };
            for (index, &row) in rows.iter().enumerate() {
                positions[index * width + offset] = by_code[parameter][&column.code(row)];
            }
        }
        let configuration = |index: usize| &positions[index * width..][..width];
        let repeat = |index: usize| self.table.repeats.as_ref().map(|repeats| repeats.code(rows[index]));
        let mut order: Vec<_> = (0..rows.len()).collect();
        order.sort_by_key(|&index| (configuration(index), repeat(index)));
        let (mut grid, mut results) = (Grid { width, ..Grid::default() }, Vec::new());
        for same in order.chunk_by(|&a, &b| configuration(a) == configuration(b)) {
            if let Some(pair) =
                same.windows(2).find(|pair| repeat(pair[0]).is_some() && repeat(pair[0]) == repeat(pair[1]))
            {
                return Err(AnalysisError::SameResult(rows[pair[0]] + 1, rows[pair[1]] + 1));
            }
            // Without a `repeat` column, a configuration's second row is its second repeat.
            results.extend(same.iter().enumerate().map(|(nth, &index)| PlacedResult {
                cell: grid.cells as u32,
                repeat: repeat(index).unwrap_or(nth) as u32,
                row: rows[index],
            }));
            grid.positions.extend(configuration(same[0]));
            grid.cells += 1;
        }
        grid.positions.shrink_to_fit();
        Ok(Placed { grid, results })
    }
}

/// Adds one metric to the grids, and says whether that set any result aside.
///
/// Two splits differ by far more than two configurations do, so every configuration must be averaged over the same
/// repeats. Those are the most complete ones, and a configuration that lacks one of them is missing.
fn average(placed: &mut [Placed], columns: &[Option<Numbers>; 4]) -> bool {
    let is_scored = |row| columns[Rows::Test as usize].as_ref().is_some_and(|test| !test.at(row).is_nan());
    let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
    for result in placed.iter().flat_map(|placed| &placed.results) {
        *counts.entry(result.repeat).or_default() += usize::from(is_scored(result.row));
    }
    let most = counts.values().copied().max().unwrap_or(0);
    let kept: Vec<_> = counts.iter().filter(|&(_, &count)| count == most).map(|(&repeat, _)| repeat).collect();
    let mut used = 0;
    for Placed { grid, results } in placed {
        let means = columns.each_ref().map(|column| {
            let Some(column) = column else { return Vec::new() };
            let mean = |cell: &[PlacedResult]| {
                let scores = cell.iter().filter(|result| kept.contains(&result.repeat));
                let (sum, count) =
                    scores.fold((0.0, 0), |(sum, count), result| (sum + column.at(result.row), count + 1));
                if count == kept.len() { sum / count as f64 } else { f64::NAN }
            };
            let mut means = Vec::with_capacity(grid.cells);
            means.extend(results.chunk_by(|a, b| a.cell == b.cell).map(mean));
            means
        });
        used += kept.len() * means[Rows::Test as usize].iter().filter(|mean| !mean.is_nan()).count();
        grid.scores.push(means);
    }
    used < counts.values().sum()
}
