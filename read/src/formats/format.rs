//! Telling a file's format from its contents, because names lie.

use coppice_study::file::FileFormat;

use super::input::{Input, Text};
use crate::error::{Problem, Result};

/// How many lines may pass without showing that a file is anything but delimited text.
const OPENING_LINES: u64 = 1000;

/// `None` for text.
pub fn of_bytes(input: Input) -> Result<Option<FileFormat>> {
    match input.signature()?.as_slice() {
        [b'P', b'A', b'R', b'1', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
            Ok(Some(FileFormat::Parquet))
        }
        [b'P', b'A', b'R', b'E', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
            refuse("an encrypted Parquet file")
        }
        [b'P', b'K', 3, 4, ..] => Ok(Some(FileFormat::Xlsx)),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => refuse("an old .xls workbook, or one with a password"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            refuse("packed with zstd, xz or bzip2")
        }
        _ => Ok(None),
    }
}

pub fn of_text(text: Text) -> Result<FileFormat> {
    let mut lines = text.lines()?;
    while lines.advance()? {
        let line = lines.line().trim();
        let start = line.chars().take(14).collect::<String>().to_lowercase();
        let starts = |words: &[&str]| words.iter().any(|word| start.starts_with(word));
        match () {
            () if starts(&["@relation", "@attribute"]) => return Ok(FileFormat::Arff),
            () if starts(&["<!doctype", "<html", "<?xml"]) => return refuse("a web page or XML"),
            () if starts(&["{\"", "[{"]) => return refuse("JSON"),
            () if is_libsvm(line) => {
                return refuse("the LIBSVM (svmlight) format (set `format` to \"csv\" if it is not)");
            }
            () if line.is_empty() || line.starts_with('%') => {}
            // LIBSVM has comments, and a row of zeros is its label alone.
            () if lines.number() < OPENING_LINES && (line.starts_with('#') || line.parse::<f64>().is_ok()) => {}
            () => break,
        }
    }
    Ok(FileFormat::Csv)
}

/// A label, and then pairs of an index and a value.
fn is_libsvm(line: &str) -> bool {
    let is_number = |text: &str| text.parse::<f64>().is_ok();
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| (index == "qid" || is_number(index)) && is_number(value))
    };
    let mut words = line.split('#').next().unwrap_or_default().split_ascii_whitespace().peekable();
    words.next().is_some_and(|labels| labels.split(',').all(is_number)) && words.peek().is_some() && words.all(is_pair)
}

pub fn refuse<T>(what: &str) -> Result<T> {
    Err(Problem::new(format!("this is {what}; Coppice reads CSV, ARFF, Parquet and xlsx, plain, gzipped or zipped")))
}
