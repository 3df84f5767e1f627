//! A sheet's merged ranges: each stores its value in its first cell alone.

use std::iter::Peekable;

use calamine::Dimensions;

use crate::error::Result;
use crate::limits;
use crate::text::fields::Record;

pub struct Merges<Ranges: Iterator> {
    waiting: Peekable<Ranges>,
    /// Those that reach the current row, with their values, and whether those are numbers.
    open: Vec<(Dimensions, (String, bool))>,
}

impl<Ranges: Iterator<Item = Dimensions>> Merges<Ranges> {
    /// The ranges must come in the order of their first rows.
    pub fn new(ranges: Ranges) -> Self {
        Self { waiting: ranges.peekable(), open: Vec::new() }
    }

    /// Gives every cell of a range the range's value. Rows must come from the top.
    pub fn fill(&mut self, record: &mut Record) -> Result<()> {
        let cell = |index: usize| (record.get(index).to_owned(), record.is_number(index));
        let row = (record.line - 1) as u32;
        self.open.retain(|(range, _)| range.end.0 >= row);
        while let Some(range) = self.waiting.next_if(|range| range.start.0 <= row) {
            // A note across the table, alone in its row, is no value of the columns that it covers.
            let is_note = range.start.1 < range.end.1 && record.fields().filter(|field| !field.is_empty()).count() == 1;
            if range.start.0 == row && !is_note {
                self.open.push((range, cell(range.start.1 as usize)));
            }
        }
        if self.open.is_empty() {
            return Ok(());
        }
        let mut fields = Vec::from_iter((0..record.width()).map(cell));
        for (range, value) in self.open.iter().filter(|(_, (text, _))| !text.is_empty()) {
            let (first, last) = (range.start.1 as usize, range.end.1 as usize);
            limits::check_shape(0, last)?;
            fields.resize(fields.len().max(last + 1), Default::default());
            fields.iter_mut().take(last + 1).skip(first).for_each(|field| field.clone_from(value));
        }
        record.start(record.line);
        fields.iter().for_each(|(text, is_number)| record.push_cell(text, *is_number));
        Ok(())
    }
}
