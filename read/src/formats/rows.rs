//! What delimited text and sheets have in common: rows of fields.

use std::ops::ControlFlow;

use crate::error::Result;
use crate::text::fields::Record;

pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<ControlFlow<()>>;

pub trait Rows {
    /// Visits each row that is not blank, from the top. `data_after` is the header's last line, once that is known.
    fn scan(&self, data_after: Option<u64>, visit: Visit) -> Result<()>;

    /// Refuses a file past the limits on size, where that can be told far faster than by a scan.
    fn check_size(&self, _data_after: u64, _width: usize) -> Result<()> {
        Ok(())
    }

    /// `None` for a sheet.
    fn delimiter(&self) -> Option<u8>;
}
