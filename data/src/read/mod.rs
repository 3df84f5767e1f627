//! Files in, tables out. The format is told from the contents, because names lie.

mod arff;
mod arff_date;
mod arff_tokens;
mod delimited;
pub(crate) mod guard;
mod layout;
mod survey;
mod untyped;
mod xlsx;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use coppice_study::file::{DatasetEntry, FileFormat};
use flate2::read::MultiGzDecoder;

use crate::error::{Problem, Result};
use crate::limits;
use crate::table::{Table, same_name};
use crate::text::lines::{Lines, unreadable};

/// Bytes that can be read more than once: the readers look before they set memory aside.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

/// Reads CSV and its kin, ARFF, Parquet or xlsx, plain or gzipped.
pub fn read_table(input: Input, entry: &DatasetEntry) -> Result<Table> {
    match input {
        Input::File(path) if path.is_dir() => {
            return Err(Problem::new("this is a folder; name a file, or use a glob such as \"data/*.csv\""));
        }
        Input::File(path) if !path.is_file() => {
            // A pipe can be read only once.
            let mut copy = tempfile::NamedTempFile::new().map_err(no_scratch)?;
            io::copy(&mut Bounded::new(input.raw()?), &mut copy).map_err(unreadable)?;
            return read_table(Input::File(copy.path()), entry);
        }
        _ => {}
    }
    let mut table = match entry.format.map_or_else(|| input.format(entry), Ok)? {
        FileFormat::Csv => delimited::read(input, entry)?,
        FileFormat::Arff => arff::read(input, entry)?,
        FileFormat::Xlsx => xlsx::read(input.seekable()?, entry)?,
        #[cfg(feature = "parquet")]
        FileFormat::Parquet => crate::parquet::read_table(input.seekable()?, entry)?,
        #[cfg(not(feature = "parquet"))]
        FileFormat::Parquet => return Err(Problem::new("this build cannot read Parquet")),
    };
    table.settle_names();
    Ok(table)
}

/// Whether a column's values are labels. Those keep their spelling: as numbers, long ids would run together.
pub(crate) fn holds_labels(entry: &DatasetEntry, column: &str) -> bool {
    entry.categorical.iter().chain(&entry.group).any(|name| same_name(name, column))
}

impl<'a> Input<'a> {
    fn raw(self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path).map_err(unreadable)?),
            Self::Bytes(bytes) => Box::new(bytes),
        })
    }

    fn is_gzipped(self) -> Result<bool> {
        Ok(first_bytes(self.raw()?)?.starts_with(b"\x1f\x8b"))
    }

    pub(crate) fn unpacked(self) -> Result<Box<dyn Read + 'a>> {
        let bytes = if self.is_gzipped()? { Box::new(MultiGzDecoder::new(self.raw()?)) } else { self.raw()? };
        Ok(Box::new(Bounded::new(bytes)))
    }

    fn lines(self, entry: &DatasetEntry) -> Result<Lines<'a>> {
        Lines::new(self.unpacked()?, entry.encoding.map(|encoding| encoding.0))
    }

    pub(crate) fn seekable(self) -> Result<File> {
        if let (Self::File(path), false) = (self, self.is_gzipped()?) {
            return File::open(path).map_err(unreadable);
        }
        let mut copy = tempfile::tempfile().map_err(no_scratch)?;
        io::copy(&mut self.unpacked()?, &mut copy).map_err(unreadable)?;
        copy.rewind().map_err(no_scratch)?;
        Ok(copy)
    }

    fn format(self, entry: &DatasetEntry) -> Result<FileFormat> {
        let name = if let Self::File(path) = self { path.to_string_lossy().to_lowercase() } else { String::new() };
        match self.format_of_contents(entry)? {
            // A damaged ARFF file would make a table of nonsense as CSV.
            FileFormat::Csv if name.trim_end_matches(".gz").ends_with(".arff") => Ok(FileFormat::Arff),
            format => Ok(format),
        }
    }

    pub(crate) fn format_of_contents(self, entry: &DatasetEntry) -> Result<FileFormat> {
        let refuse = |what| {
            Err(Problem::new(format!("this is {what}; Coppice reads CSV, ARFF, Parquet and xlsx, plain or gzipped")))
        };
        match first_bytes(self.unpacked()?)?.as_slice() {
            [b'P', b'A', b'R', b'1', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
                return Ok(FileFormat::Parquet);
            }
            [b'P', b'K', 3, 4, ..] => return Ok(FileFormat::Xlsx),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => return refuse("an old .xls workbook, or one with a password"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                return refuse("packed with zstd, xz or bzip2");
            }
            _ => {}
        }
        let mut lines = self.lines(entry)?;
        while lines.advance()? {
            let start = lines.line().trim_start().chars().take(14).collect::<String>().to_lowercase();
            let starts = |words: &[&str]| words.iter().any(|word| start.starts_with(word));
            match () {
                () if starts(&["@relation", "@attribute"]) => return Ok(FileFormat::Arff),
                () if starts(&["<!doctype", "<html", "<?xml"]) => return refuse("a web page or XML"),
                () if starts(&["{\"", "[{"]) => return refuse("JSON"),
                () if start.is_empty() || start.starts_with('%') => {}
                () => break,
            }
        }
        Ok(FileFormat::Csv)
    }
}

fn first_bytes(bytes: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(8).read_to_end(&mut start).map_err(unreadable)?;
    Ok(start)
}

fn no_scratch(error: io::Error) -> Problem {
    Problem::environment(format!("a temporary file cannot be written: {error}"))
}

/// Fails past [`limits::UNPACKED_BYTES`], where `Read::take` would pass for the end of the file.
pub(crate) struct Bounded<R>(io::Take<R>);

impl<R: Read> Bounded<R> {
    pub fn new(bytes: R) -> Self {
        Self(bytes.take(limits::UNPACKED_BYTES + 1))
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        match self.0.limit() {
            0 => Err(io::Error::other(format!(
                "it unpacks to more than the limit of {} GiB",
                limits::UNPACKED_BYTES >> 30
            ))),
            _ => Ok(count),
        }
    }
}
