//! Files in, tables out.

mod archive;
mod arff;
mod arff_date;
mod arff_tokens;
pub(crate) mod batches;
mod century;
mod delimited;
mod file;
mod folder;
pub(crate) mod format;
pub(crate) mod guard;
pub(crate) mod input;
mod layout;
mod libsvm;
mod merges;
mod rows;
mod sheet;
mod stored_text;
mod survey;
mod two_ways;
mod units;
pub(crate) mod untyped;
mod xls_ods;
mod xlsx;

use std::io;

use coppice_study::file::DatasetEntry;
use tempfile::NamedTempFile;

use self::batches::Batches;
pub use self::batches::Next;
use self::file::read_file;
pub use self::input::Input;
use self::input::{Bounded, no_scratch};
use crate::error::Result;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::lines::unreadable;

/// Reads CSV and its kin, ARFF, LIBSVM, Parquet, Feather or a workbook: plain, gzipped, zipped, or as a folder of parts.
pub fn read_table(input: Input, entry: &DatasetEntry) -> Result<Table> {
    let copy = copy_of_pipe(input)?;
    let input = copy.as_ref().map_or(input, |copy| Input::File(copy.path()));
    read_rest(input, entry, &Precedent::default(), &mut Batches::default())
}

/// Reads as an earlier file was read, and gives `take` each batch of rows with whether it is the last. Delimited text
/// and Parquet come in batches of a fixed size, and any other format in one.
pub fn read_in_batches(
    input: Input,
    entry: &DatasetEntry,
    precedent: &Precedent,
    take: &mut dyn FnMut(Table, bool) -> Next,
) -> Result<()> {
    let copy = copy_of_pipe(input)?;
    let input = copy.as_ref().map_or(input, |copy| Input::File(copy.path()));
    let mut take_earlier = |batch| take(batch, false);
    let mut batches = Batches::to(&mut take_earlier);
    let last = read_rest(input, entry, precedent, &mut batches);
    let last = match batches.next {
        Some(Next::Nothing) => return Ok(()),
        Some(Next::Whole) => read_rest(input, entry, precedent, &mut Batches::default()),
        Some(Next::Batch) | None => last,
    };
    take(last?, true);
    Ok(())
}

/// A pipe can be read only once.
fn copy_of_pipe(input: Input) -> Result<Option<NamedTempFile>> {
    if !matches!(input, Input::File(path) if !path.is_dir() && !path.is_file()) {
        return Ok(None);
    }
    let mut copy = NamedTempFile::new().map_err(no_scratch)?;
    io::copy(&mut Bounded::new(input.raw()?), &mut copy).map_err(unreadable)?;
    Ok(Some(copy))
}

/// The rows that `batches` does not take.
fn read_rest(input: Input, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    let mut table = match input {
        Input::File(path) if path.is_dir() => folder::read(path, entry, precedent)?,
        _ => read_file(input, entry, precedent, batches)?,
    };
    table.rows_above = batches.rows_taken;
    table.settle_names();
    stored_text::read_numbers(&mut table, entry, precedent);
    table.merge_unicode_twins();
    Ok(table)
}
