//! Builds a table a column at a time, from rows of any kind.

use coppice_study::{Column, Frame};

use crate::Estimate;

pub trait Cell: Sized {
    fn column(cells: Vec<Option<Self>>) -> Column;
}

impl Cell for f64 {
    fn column(cells: Vec<Option<Self>>) -> Column {
        debug_assert!(cells.iter().flatten().all(|cell| cell.is_finite()), "only `None` may become an empty cell");
        Column::floats(cells)
    }
}

impl Cell for bool {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Bool(cells)
    }
}

impl Cell for String {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Text(cells)
    }
}

impl Cell for usize {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Int(cells.into_iter().map(|cell| cell.map(|count| count as i64)).collect())
    }
}

pub struct Plain<R> {
    rows: Vec<R>,
    frame: Frame,
}

impl<R: Copy> Plain<R> {
    pub fn new(rows: impl IntoIterator<Item = R>) -> Self {
        Self { rows: rows.into_iter().collect(), frame: Frame::default() }
    }

    pub fn maybe<T: Cell>(mut self, name: &str, cell: impl Fn(R) -> Option<T>) -> Self {
        self.frame.columns.push((name.to_owned(), T::column(self.rows.iter().map(|&row| cell(row)).collect())));
        self
    }

    pub fn with<T: Cell>(self, name: &str, cell: impl Fn(R) -> T) -> Self {
        self.maybe(name, |row| Some(cell(row)))
    }

    /// A value and the ends of its interval.
    pub fn estimate(self, name: &str, of: impl Fn(R) -> Estimate) -> Self {
        self.with(name, |row| of(row).value)
            .maybe(&format!("{name}_low"), |row| Some(of(row).interval?.low))
            .maybe(&format!("{name}_high"), |row| Some(of(row).interval?.high))
    }

    pub fn has(&self, name: &str) -> bool {
        self.frame.column(name).is_some()
    }

    pub fn finish(self) -> Frame {
        self.frame
    }
}
