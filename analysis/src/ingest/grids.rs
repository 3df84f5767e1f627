//! From one dataset's rows to its value lists and grids.

use std::collections::{BTreeMap, HashMap};

use coppice_study::{Axis, Task};

use super::axis;
use super::replicates::{self, Placed, PlacedResult};
use super::table::{Numbers, Results};
use crate::{AnalysisError, Grid, Node, Replicates};

/// What the datasets of one task share.
pub struct Arranger<'a> {
    pub table: &'a Results<'a>,
    pub task: Task,
    pub parameters: &'a [String],
    pub nodes: &'a [Node],
    /// How many named configurations there are. Their grids follow those of the nodes.
    pub named: usize,
    /// The grid that each of the table's node codes stands for.
    pub grid_of_code: Vec<Option<usize>>,
    /// By metric and rows. `None` where the table has no such column.
    pub scores: Vec<[Option<Numbers<'a>>; 4]>,
    /// By [`crate::Cost`].
    pub costs: [Option<Numbers<'a>>; 3],
}

pub struct Arranged {
    pub axes: Vec<Axis>,
    pub baseline: Vec<usize>,
    pub grids: Vec<Grid>,
    pub named: Vec<Grid>,
    pub replicates: Replicates,
    /// Whether some result was set aside because its replicate is less complete than another.
    pub uneven_repeats: bool,
}

/// Numbers the combinations of seeds. Each is a list of a seed's name and the code of its value.
type Seedings<'a> = BTreeMap<Vec<(&'a str, usize)>, u32>;

impl<'a> Arranger<'a> {
    pub fn arrange(&self, rows: &[usize], listed: &[Axis]) -> Result<Arranged, AnalysisError> {
        let mut by_grid = vec![Vec::new(); self.nodes.len() + self.named];
        for &row in rows {
            if let Some(grid) = self.grid_of_code[self.table.nodes.code(row)] {
                by_grid[grid].push(row);
            }
        }
        let (mut axes, mut baseline, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, name) in self.parameters.iter().enumerate() {
            let column = self.table.parameters.get(name);
            let coded = |row: &usize| {
                let code = column?.code(*row);
                Some((code, column?.distinct[code].as_ref()?))
            };
            let varying = self.nodes.iter().zip(&by_grid).filter(|(node, _)| node.parameters.contains(&parameter));
            let seen = varying.flat_map(|(_, rows)| rows).filter_map(coded).collect();
            let (axis, by_code) = axis::build(name, listed.iter().find(|axis| axis.name == *name), &seen);
            baseline.push(axis::baseline(
                self.table.learner,
                &axis,
                self.task,
                by_grid[0].first().and_then(coded).map(|(_, value)| value),
            ));
            axes.push(axis);
            positions.push(by_code);
        }
        let (mut placed, mut seedings) = (Vec::new(), Seedings::from([(Vec::new(), 0)]));
        for (grid, rows) in by_grid.iter().enumerate() {
            let parameters = self.nodes.get(grid).map_or(&[][..], |node| &node.parameters);
            placed.push(self.place(parameters, rows, &positions, &mut seedings)?);
        }
        let (replicates, uneven_repeats) = replicates::fill(&mut placed, self.nodes.len(), &self.scores, &self.costs);
        let mut grids: Vec<_> = placed.into_iter().map(|placed| placed.grid).collect();
        let named = grids.split_off(self.nodes.len());
        Ok(Arranged { axes, baseline, grids, named, replicates, uneven_repeats })
    }

    fn seeding(&self, row: usize, seedings: &mut Seedings<'a>) -> u32 {
        let seeds = &self.table.nodes.distinct[self.table.nodes.code(row)].seeds;
        let codes = seeds.iter().map(|seed| (seed.as_str(), self.table.parameters[seed].code(row))).collect();
        let next = seedings.len() as u32;
        *seedings.entry(codes).or_insert(next)
    }

    fn place(
        &self,
        parameters: &[usize],
        rows: &[usize],
        by_code: &[HashMap<usize, usize>],
        seedings: &mut Seedings<'a>,
    ) -> Result<Placed, AnalysisError> {
        let width = parameters.len();
        let mut positions = vec![0; rows.len() * width];
        for (offset, &parameter) in parameters.iter().enumerate() {
            let Some(column) = self.table.parameters.get(&self.parameters[parameter]) else { continue };
            for (index, &row) in rows.iter().enumerate() {
                positions[index * width + offset] = by_code[parameter][&column.code(row)];
            }
        }
        let seeding: Vec<_> = rows.iter().map(|&row| self.seeding(row, seedings)).collect();
        let configuration = |index: usize| &positions[index * width..][..width];
        let repeat = |index: usize| self.table.repeats.as_ref().map(|repeats| repeats.code(rows[index]));
        let mut order: Vec<_> = (0..rows.len()).collect();
        order.sort_by_key(|&index| (configuration(index), seeding[index], repeat(index)));
        let (mut grid, mut results) = (Grid { width, ..Grid::default() }, Vec::new());
        for in_cell in order.chunk_by(|&a, &b| configuration(a) == configuration(b)) {
            for same in in_cell.chunk_by(|&a, &b| seeding[a] == seeding[b]) {
                let is_twice = |pair: &&[usize]| repeat(pair[0]).is_some() && repeat(pair[0]) == repeat(pair[1]);
                if let Some(pair) = same.windows(2).find(is_twice) {
                    return Err(AnalysisError::SameResult(rows[pair[0]] + 1, rows[pair[1]] + 1));
                }
                // Without a `repeat` column, a configuration's second row is its second repeat.
                results.extend(same.iter().enumerate().map(|(nth, &index)| PlacedResult {
                    cell: grid.cells as u32,
                    replicate: replicates::Replicate {
                        split: repeat(index).unwrap_or(nth) as u32,
                        seeding: seeding[index],
                    },
                    row: rows[index],
                }));
            }
            grid.positions.extend(configuration(in_cell[0]));
            grid.cells += 1;
        }
        grid.positions.shrink_to_fit();
        Ok(Placed { grid, results })
    }
}
