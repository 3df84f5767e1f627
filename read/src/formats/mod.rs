//! Files in, tables out.

mod archive;
mod arff;
mod arff_date;
mod arff_tokens;
mod century;
mod delimited;
mod file;
mod folder;
pub(crate) mod format;
pub(crate) mod guard;
pub(crate) mod input;
mod layout;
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

use self::file::read_file;
pub use self::input::Input;
use self::input::{Bounded, no_scratch};
use crate::error::Result;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::lines::unreadable;

/// Reads CSV and its kin, ARFF, Parquet, Feather or a workbook: plain, gzipped, zipped, or as a folder of parts.
pub fn read_table(input: Input, entry: &DatasetEntry) -> Result<Table> {
    read_following(input, entry, &Precedent::default())
}

pub fn read_following(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    let mut table = match input {
        Input::File(path) if path.is_dir() => folder::read(path, entry, precedent)?,
        Input::File(path) if !path.is_file() => {
            // A pipe can be read only once.
            let mut copy = tempfile::NamedTempFile::new().map_err(no_scratch)?;
            io::copy(&mut Bounded::new(input.raw()?), &mut copy).map_err(unreadable)?;
            read_file(Input::File(copy.path()), entry, precedent)?
        }
        _ => read_file(input, entry, precedent)?,
    };
    table.settle_names();
    stored_text::read_numbers(&mut table, entry, precedent);
    table.merge_unicode_twins();
    Ok(table)
}
