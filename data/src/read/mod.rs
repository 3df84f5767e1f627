//! Files in, tables out.

mod archive;
mod arff;
mod arff_date;
mod arff_tokens;
mod delimited;
mod doubts;
mod folder;
pub(crate) mod format;
pub(crate) mod guard;
mod input;
mod layout;
mod merges;
mod precedent;
mod survey;
pub(crate) mod untyped;
mod xlsx;

use std::io;

use coppice_study::file::{DatasetEntry, FileFormat, TextEncoding};
use encoding_rs::UTF_8;

use self::archive::Contents;
pub(crate) use self::doubts::Spellings;
pub(crate) use self::input::Bounded;
pub use self::input::Input;
use self::input::{Text, no_scratch};
pub(crate) use self::precedent::Precedent;
use crate::error::{Problem, Result, quoted};
use crate::table::{Table, same_name};
use crate::text::lines::unreadable;

/// Reads CSV and its kin, ARFF, Parquet or xlsx: plain, gzipped, zipped, or as a folder of parts.
pub fn read_table(input: Input, entry: &DatasetEntry) -> Result<Table> {
    read_following(input, entry, &Precedent::default())
}

pub(crate) fn read_following(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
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
    table.merge_unicode_twins();
    Ok(table)
}

/// Whether a column's values are labels. Those keep their spelling: as numbers, long ids would run together.
pub(crate) fn holds_labels(entry: &DatasetEntry, column: &str) -> bool {
    entry.categorical.iter().chain(&entry.group).any(|name| same_name(name, column))
}

fn read_file(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    if !is_zip(input) {
        return read_plain(input, entry, precedent);
    }
    let (unpacked, name) = match archive::open(input)? {
        Contents::Workbook(workbook) => return xlsx::read(workbook, entry, precedent),
        Contents::Table(unpacked, name) => (unpacked, name),
    };
    let inner = Input::File(unpacked.path());
    let mut table = match is_zip(inner).then(|| archive::open(inner)).transpose()? {
        None => read_plain(inner, entry, precedent)?,
        Some(Contents::Workbook(workbook)) => xlsx::read(workbook, entry, precedent)?,
        Some(Contents::Table(..)) => return Err(Problem::new("this zip archive holds another; unpack it")),
    };
    table.notices.insert(0, format!("read {} from the zip archive", quoted(&name)));
    Ok(table)
}

fn is_zip(input: Input) -> bool {
    format::of_bytes(input) == Ok(Some(FileFormat::Xlsx))
}

fn read_plain(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    match entry.format.map_or_else(|| format::of_bytes(input), |stated| Ok(Some(stated)))? {
        Some(FileFormat::Xlsx) => xlsx::read(input.seekable()?, entry, precedent),
        #[cfg(feature = "parquet")]
        Some(FileFormat::Parquet) => crate::parquet::read_table(input.seekable()?, entry),
        #[cfg(not(feature = "parquet"))]
        Some(FileFormat::Parquet) => Err(Problem::new("this build cannot read Parquet")),
        Some(FileFormat::Csv | FileFormat::Arff) | None => read_text(input, entry, precedent),
    }
}

fn read_text(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    let mut text = input.text(entry.encoding.map(|stated| stated.0))?;
    if let (true, Some(earlier)) = (text.is_guessed, precedent.encoding) {
        text = input.text(Some(earlier.0))?;
    }
    let name = if let Input::File(path) = input { path.to_string_lossy().to_lowercase() } else { String::new() };
    // A damaged ARFF file would make a table of nonsense as CSV.
    let is_named_arff = entry.format.is_none() && name.trim_end_matches(".gz").ends_with(".arff");
    let mut table = match entry.format.map_or_else(|| format::of_text(text), Ok)? {
        FileFormat::Csv if !is_named_arff => delimited::read(text, entry, precedent)?,
        _ => arff::read(text, entry)?,
    };
    tell_encoding(&mut table, text);
    Ok(table)
}

fn tell_encoding(table: &mut Table, text: Text) {
    if text.encoding == UTF_8 {
        return;
    }
    table.precedent.encoding = (text.encoding.output_encoding() != UTF_8).then_some(TextEncoding(text.encoding));
    let name = text.encoding.name();
    let example = table.texts().find(|text| !text.is_ascii()).map(quoted);
    match example.filter(|_| text.is_guessed) {
        Some(example) => table.warn(format!(
            "the text is not UTF-8, and is read as {name}, which gives {example}; if that is garbled, set `encoding`"
        )),
        None => table.note(format!("the text is read as {name} (`encoding`)")),
    }
}
