//! A plain table of named columns: the form in which results travel between the store, files and the analysis.

use crate::Value;

/// One column. Millions of results fit in memory as floats of eight bytes and codes of four.
#[derive(Clone, Debug)]
pub enum Column {
    /// `None` is an empty cell.
    Int(Vec<Option<i64>>),
    Bool(Vec<Option<bool>>),
    Text(Vec<Option<String>>),
    /// NaN is an empty cell.
    Float(Vec<f64>),
    /// For each row, an index into `values`. A value may be listed more than once.
    Coded {
        values: Box<Column>,
        codes: Vec<u32>,
    },
}

impl Column {
    pub fn floats(cells: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self::Float(cells.into_iter().map(|cell| cell.unwrap_or(f64::NAN)).collect())
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Int(cells) => cells.len(),
            Self::Bool(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
            Self::Float(cells) => cells.len(),
            Self::Coded { codes, .. } => codes.len(),
        }
    }

    /// `None` for an empty cell.
    pub fn value(&self, row: usize) -> Option<Value> {
        match self {
            Self::Int(cells) => cells[row].map(Value::Int),
            Self::Bool(cells) => cells[row].map(Value::Bool),
            Self::Text(cells) => cells[row].clone().map(Value::Text),
            Self::Float(cells) => (!cells[row].is_nan()).then(|| Value::Float(cells[row])),
            Self::Coded { values, codes } => values.value(codes[row] as usize),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Option<Value>> {
        (0..self.rows()).map(|row| self.value(row))
    }

    /// `None` for a cell that holds no number.
    pub fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        self.values().map(|value| value?.as_number())
    }
}

/// Columns are equal if their cells are, however each is stored. 3 equals 3.0, as pandas writes it.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |pair: (Option<Value>, Option<Value>)| match pair {
            (Some(Value::Int(whole)), Some(Value::Float(float)))
            | (Some(Value::Float(float)), Some(Value::Int(whole))) => whole as f64 == float,
            (ours, theirs) => ours == theirs,
        };
        self.rows() == other.rows() && self.values().zip(other.values()).all(is_same)
    }
}

/// Named columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub columns: Vec<(String, Column)>,
}

impl Frame {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.rows())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(other, _)| other == name).map(|(_, column)| column)
    }
}
