//! Handing a long table over a few rows at a time, so that it is never all in memory.

use crate::error::{Problem, Result};
use crate::table::Table;

/// A batch has about so many cells.
pub(crate) const BATCH_CELLS: usize = 1_000_000;
const FEWEST_ROWS: usize = 64;

/// What the taker of a batch wants next.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Batch,
    /// To start again, and get all the rows at once.
    Whole,
    Nothing,
}

/// Where a reader puts every batch but the last, which it returns. The default takes none, so that is all the rows.
#[derive(Default)]
pub(crate) struct Batches<'a> {
    take: Option<&'a mut dyn FnMut(Table) -> Next>,
    /// `None` before the first batch.
    pub next: Option<Next>,
    pub rows_taken: usize,
}

impl<'a> Batches<'a> {
    pub fn to(take: &'a mut dyn FnMut(Table) -> Next) -> Self {
        Self { take: Some(take), ..Self::default() }
    }

    /// How many rows of so many columns a reader should gather.
    pub fn rows(&self, columns: usize) -> usize {
        if self.take.is_some() { (BATCH_CELLS / columns.max(1)).max(FEWEST_ROWS) } else { usize::MAX }
    }

    /// The error only makes the reader stop, and is never shown.
    pub fn hand_over(&mut self, mut batch: Table) -> Result<()> {
        batch.settle_names();
        batch.rows_above = self.rows_taken;
        self.rows_taken += batch.rows;
        self.next = self.take.as_mut().map(|take| take(batch));
        if self.next == Some(Next::Batch) { Ok(()) } else { Err(Problem::new("no more rows were wanted")) }
    }
}
