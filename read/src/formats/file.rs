//! One file, handed to the reader of its format.

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, FileFormat, TextEncoding};
use encoding_rs::UTF_8;

use super::archive::{self, Contents};
use super::batches::Batches;
use super::format::{self, Container};
use super::input::{Input, Text};
use super::{arff, delimited, libsvm, xls_ods, xlsx};
use crate::error::{Problem, Result, quoted};
use crate::precedent::Precedent;
use crate::table::Table;

pub fn read_file(input: Input, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    read_contents(false, input, entry, precedent, batches)
}

fn read_contents(
    is_unzipped: bool,
    input: Input,
    entry: &DatasetEntry,
    precedent: &Precedent,
    batches: &mut Batches,
) -> Result<Table> {
    let container = match (format::of_bytes(input), entry.format) {
        (Ok(Container::Zip), _) | (_, Some(FileFormat::Xlsx)) => Container::Zip,
        (_, Some(FileFormat::Parquet)) => Container::Parquet,
        (_, Some(FileFormat::Csv | FileFormat::Arff | FileFormat::Libsvm)) => Container::Text,
        (found, None) => found?,
    };
    match container {
        Container::Text => read_text(input, entry, precedent, batches),
        Container::Xls => xls_ods::read_xls(input.seekable()?, entry, precedent),
        Container::Zip => match archive::open(input)? {
            Contents::Xlsx(workbook) => xlsx::read(workbook, entry, precedent),
            Contents::Ods(workbook) => xls_ods::read_ods(workbook, entry, precedent),
            Contents::Table(..) if is_unzipped => Err(Problem::new("this zip archive holds another; unpack it")),
            Contents::Table(unpacked, name) => {
                let mut table = read_contents(true, Input::File(unpacked.path()), entry, precedent, batches)?;
                table.notices.insert(0, Notice::note(format!("read {} from the zip archive", quoted(&name))));
                Ok(table)
            }
        },
        #[cfg(feature = "parquet")]
        Container::Parquet => crate::parquet::read_parquet(input.seekable()?, entry, precedent, batches),
        #[cfg(feature = "parquet")]
        Container::Feather | Container::ArrowStream => {
            crate::parquet::read_feather(input.seekable()?, container == Container::ArrowStream, entry, precedent)
        }
        #[cfg(not(feature = "parquet"))]
        _ => Err(Problem::new("this build cannot read Parquet or Feather")),
    }
}

fn read_text(input: Input, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    let mut text = input.text(entry.encoding.map(|stated| stated.0))?;
    if let (true, Some(earlier)) = (text.is_guessed, precedent.encoding) {
        text = input.text(Some(earlier.0))?;
    }
    let name = if let Input::File(path) = input { path.to_string_lossy().to_lowercase() } else { String::new() };
    // A damaged ARFF file would make a table of nonsense as CSV.
    let is_named_arff = entry.format.is_none() && name.trim_end_matches(".gz").ends_with(".arff");
    let mut table = match entry.format.map_or_else(|| format::of_text(text), Ok)? {
        FileFormat::Csv if !is_named_arff => delimited::read(text, entry, precedent, batches)?,
        FileFormat::Libsvm => libsvm::read(input, text, precedent)?,
        _ => arff::read(text, entry, precedent)?,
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
