//! Telling a file's format from its contents, because names lie.

use coppice_study::file::FileFormat;

use super::input::{Input, Text};
use crate::error::{Problem, Result};

/// How many lines may pass without showing that a file is anything but delimited text.
const OPENING_LINES: u64 = 1000;

/// Formats that are not read, each with the bytes that it has at some offset.
const FOREIGN: [(usize, &[u8], &str); 27] = [
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd"),
    (0, b"\xfd7z", "packed with xz"),
    (4, b"1AY&SY", "packed with bzip2"),
    (0, b"7z\xbc\xaf", "a 7z archive"),
    (0, b"Rar!\x1a", "a RAR archive"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
    (0, b"<stata_dta>", "a Stata file"),
    (0, b"$FL2", "an SPSS file"),
    (0, b"$FL3", "an SPSS file"),
    (12, b"\xc2\xea\x81\x60", "a SAS dataset"),
    (0, b"HEADER RECORD*******", "a SAS transport file"),
    (0, b"RDX2\n", "an R workspace (RData)"),
    (0, b"RDX3\n", "an R workspace (RData)"),
    (0, b"X\n\0\0", "an R object (RDS)"),
    (0, b"MATLAB 5.0 MAT", "a MATLAB file"),
    (0, b"MATLAB 7.3 MAT", "a MATLAB file"),
    (0, b"\x93NUMPY", "a NumPy array"),
    (0, b"\x89HDF", "an HDF5 file"),
    (0, b"CDF\x01", "a NetCDF file"),
    (0, b"CDF\x02", "a NetCDF file"),
    (0, b"SQLite format 3\0", "a SQLite database"),
    (8, b"DUCK\x40\0", "a DuckDB database"),
    (0, b"\0\x01\0\0Standard ", "an Access database"),
    (0, b"Obj\x01", "an Avro file"),
    (0, b"FEA1", "a file in Feather's first version"),
    (0, b"%PDF-", "a PDF document"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Text,
    Parquet,
    Feather,
    ArrowStream,
    /// Also xlsx and ods.
    Zip,
    Xls,
}

pub fn of_bytes(input: Input) -> Result<Container> {
    let start = input.signature()?;
    let has = |offset: usize, bytes: &[u8]| start.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    let is_binary = |byte: &u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
    match start.as_slice() {
        [b'P', b'A', b'R', b'1', next, ..] if is_binary(next) => Ok(Container::Parquet),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Ok(Container::Feather),
        [0xff, 0xff, 0xff, 0xff, ..] => Ok(Container::ArrowStream),
        [b'P', b'K', 3, 4, ..] => Ok(Container::Zip),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Ok(Container::Xls),
        [b'P', b'A', b'R', b'E', next, ..] if is_binary(next) => refuse("an encrypted Parquet file"),
        [b'O', b'R', b'C', rest @ ..] if rest.contains(&0) => refuse("an ORC file"),
        [0x68..=0x73, 1 | 2, 1, 0, ..] => refuse("a Stata file"),
        [0x80, 2..=5, ..] => refuse("a Python pickle"),
        _ => match FOREIGN.iter().find(|(offset, bytes, _)| has(*offset, bytes)) {
            Some((.., what)) => refuse(what),
            None => Ok(Container::Text),
        },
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
            () if starts(&["<!doctype", "<html", "<head", "<meta", "<body", "<style", "<div", "<table"]) => {
                return refuse("a web page (HTML)");
            }
            () if starts(&["<?xml"]) => return refuse("XML"),
            () if is_json(line) => return refuse("JSON"),
            () if is_libsvm(line) => return Ok(FileFormat::Libsvm),
            () if line.is_empty() || line.starts_with('%') => {}
            // LIBSVM has comments, and a row of zeros is its label alone.
            () if lines.number() < OPENING_LINES && is_label_or_comment(line) => {}
            () => break,
        }
    }
    Ok(FileFormat::Csv)
}

/// Brackets alone, or brackets and then a quote.
fn is_json(line: &str) -> bool {
    line.starts_with(['[', '{'])
        && line.trim_start_matches(['[', '{', ' ']).chars().next().is_none_or(|next| next == '"')
}

fn is_label_or_comment(line: &str) -> bool {
    let before_comment = line.split('#').next().unwrap_or_default().trim();
    before_comment.is_empty() || before_comment.parse::<f64>().is_ok()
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
    Err(Problem::new(format!(
        "this is {what}; save it as CSV, ARFF, Parquet, Feather, xlsx, xls or ods, which may be gzipped or zipped"
    )))
}
