//! One file, handed to the reader of its format.

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, FileFormat, TextEncoding};
use encoding_rs::UTF_8;

use super::archive::{self, Contents};
use super::input::{Input, Text};
use super::{arff, delimited, format, xlsx};
use crate::error::{Problem, Result, quoted};
use crate::precedent::Precedent;
use crate::table::Table;

pub fn read_file(input: Input, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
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
    table.notices.insert(0, Notice::note(format!("read {} from the zip archive", quoted(&name))));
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
