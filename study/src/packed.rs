//! A table that is small enough to hold millions of results: eight bytes for a score, and four for any other cell.

use std::collections::HashMap;
use std::hash::Hash;

use crate::{Column, Frame};

#[derive(Clone, Debug, PartialEq)]
pub enum PackedColumn {
    /// NaN is an empty cell.
    Numbers(Vec<f64>),
    /// For each row, an index into `values`. A value may be listed more than once.
    Coded { values: Column, codes: Vec<u32> },
}

#[derive(PartialEq)]
enum Cell<'a> {
    Number(f64),
    Flag(bool),
    Text(&'a str),
}

/// Named columns of equal length, like a [`Frame`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedFrame {
    pub columns: Vec<(String, PackedColumn)>,
}

impl PackedFrame {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn column(&self, wanted: &str) -> Option<&PackedColumn> {
        self.columns.iter().find(|(name, _)| name == wanted).map(|(_, column)| column)
    }

    /// Adds a batch of rows, whose columns are those of the batches before it.
    pub fn append(&mut self, batch: &Frame) {
        if self.columns.is_empty() {
            self.columns =
                batch.columns.iter().map(|(name, cells)| (name.clone(), PackedColumn::like(cells))).collect();
        }
        for ((_, column), (_, cells)) in self.columns.iter_mut().zip(&batch.columns) {
            column.append(cells);
        }
    }
}

impl From<&Frame> for PackedFrame {
    fn from(frame: &Frame) -> Self {
        let mut packed = Self::default();
        packed.append(frame);
        packed
    }
}

impl PackedColumn {
    /// Whether the two hold the same cells, however each is packed. Empty cells are equal.
    pub fn has_cells_of(&self, other: &Self) -> bool {
        self.len() == other.len() && (0..self.len()).all(|row| self.cell(row) == other.cell(row))
    }

    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Coded { codes, .. } => codes.len(),
        }
    }

    fn cell(&self, row: usize) -> Option<Cell<'_>> {
        match self {
            Self::Numbers(numbers) => Some(numbers[row]).filter(|number| !number.is_nan()).map(Cell::Number),
            Self::Coded { values, codes } => {
                let code = codes[row] as usize;
                match values {
                    Column::Float(values) => values[code].map(Cell::Number),
                    Column::Int(values) => values[code].map(|whole| Cell::Number(whole as f64)),
                    Column::Bool(values) => values[code].map(Cell::Flag),
                    Column::Text(values) => values[code].as_deref().map(Cell::Text),
                }
            }
        }
    }

    /// An empty column for cells of this type.
    fn like(cells: &Column) -> Self {
        let values = match cells {
            Column::Float(_) => return Self::Numbers(Vec::new()),
            Column::Int(_) => Column::Int(Vec::new()),
            Column::Bool(_) => Column::Bool(Vec::new()),
            Column::Text(_) => Column::Text(Vec::new()),
        };
        Self::Coded { values, codes: Vec::new() }
    }

    fn append(&mut self, cells: &Column) {
        match (self, cells) {
            (Self::Numbers(numbers), Column::Float(cells)) => {
                numbers.extend(cells.iter().map(|cell| cell.unwrap_or(f64::NAN)));
            }
            (Self::Coded { values: Column::Int(values), codes }, Column::Int(cells)) => encode(cells, values, codes),
            (Self::Coded { values: Column::Bool(values), codes }, Column::Bool(cells)) => encode(cells, values, codes),
            (Self::Coded { values: Column::Text(values), codes }, Column::Text(cells)) => encode(cells, values, codes),
            _ => unreachable!("the batches of one table have the same types"),
        }
    }
}

/// Lists each distinct cell once more among `values`, and adds its code for each row.
fn encode<T: Clone + Eq + Hash>(cells: &[T], values: &mut Vec<T>, codes: &mut Vec<u32>) {
    let mut seen = HashMap::new();
    codes.extend(cells.iter().map(|cell| {
        *seen.entry(cell).or_insert_with(|| {
            values.push(cell.clone());
            values.len() as u32 - 1
        })
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_join_into_one_table() {
        let batch = |names: [&str; 2], scores: [Option<f64>; 2]| Frame {
            columns: vec![
                ("dataset".to_owned(), Column::Text(names.map(|name| Some(name.to_owned())).into())),
                ("test_auc".to_owned(), Column::Float(scores.into())),
            ],
        };
        let mut packed = PackedFrame::from(&batch(["a", "a"], [Some(0.5), None]));
        packed.append(&batch(["b", "a"], [Some(0.25), Some(1.0)]));
        let values = Column::Text(["a", "b", "a"].map(|name| Some(name.to_owned())).into());
        assert_eq!(packed.column("dataset"), Some(&PackedColumn::Coded { values, codes: vec![0, 0, 1, 2] }));
        assert_eq!(format!("{:?}", packed.column("test_auc")), "Some(Numbers([0.5, NaN, 0.25, 1.0]))");
    }
}
