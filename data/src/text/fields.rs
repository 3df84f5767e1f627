//! Cutting lines into fields.
//!
//! The `csv` crate is not used because it accepts a quote that is never closed, which swallows rows silently; it takes
//! a quote after a space as text; and it miscounts lines that end in a bare carriage return.

use super::lines::{Lines, too_long};
use crate::error::{Problem, Result};
use crate::limits;

/// One row's fields, without their quotes and the spaces around them.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Where the row starts.
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn start(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
    }

    pub fn push(&mut self, field: &str) {
        if field.is_ascii() {
            self.text.push_str(field.trim_ascii());
        } else {
            // Text pasted from the web brings spaces that look ordinary, and marks that cannot be seen.
            self.text.push_str(field.replace('\u{a0}', " ").replace(['\u{feff}', '\u{200b}'], "").trim());
        }
        self.ends.push(self.text.len());
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.ends.len()
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// Empty past the end of the row.
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).and_then(|before| self.ends.get(before)).unwrap_or(&0);
        self.ends.get(index).map_or("", |&end| &self.text[*start..end])
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.get(index))
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn has_fields_of(&self, other: &Self) -> bool {
        self.ends == other.ends && self.text == other.text
    }
}

/// Reads the row that starts on the current line. A space as the delimiter stands for any run of spaces and tabs.
pub fn read_record(lines: &mut Lines, delimiter: u8, record: &mut Record) -> Result<()> {
    record.start(lines.number());
    let is_delimiter = |byte: u8| byte == delimiter || (delimiter == b' ' && byte == b'\t');
    let is_padding = |byte: u8| (byte == b' ' || byte == b'\t') && (delimiter == b' ' || byte != delimiter);
    let skip_padding = |line: &str, at: usize| at + line.bytes().skip(at).take_while(|&byte| is_padding(byte)).count();
    let mut at = 0;
    loop {
        at = skip_padding(lines.line(), at);
        let rest = &lines.line()[at..];
        if delimiter == b' ' && rest.is_empty() {
            return Ok(());
        }
        if rest.starts_with('"') {
            let field;
            (field, at) = read_quoted(lines, at + 1)?;
            record.push(&field);
            at = if delimiter == b' ' { at } else { skip_padding(lines.line(), at) };
            if lines.line().as_bytes().get(at).is_some_and(|&byte| !is_delimiter(byte)) {
                let message =
                    "text follows a closing quote; close each quoted value, and write a quote inside one as \"\"";
                return Err(Problem::at(record.line, message));
            }
        } else {
            let length = rest.bytes().position(is_delimiter).unwrap_or(rest.len());
            record.push(without_single_quotes(rest[..length].trim_end()));
            at += length;
        }
        if record.width() > limits::COLUMNS || record.text.len() > limits::LINE_BYTES {
            limits::check_shape(0, record.width())?;
            return Err(too_long(record.line));
        }
        if at == lines.line().len() {
            return Ok(());
        }
        at += 1;
    }
}

/// Weka and some databases write 'so'.
fn without_single_quotes(field: &str) -> &str {
    field.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(field)
}

/// The value, and the place just past its closing quote on what is then the current line.
fn read_quoted(lines: &mut Lines, mut at: usize) -> Result<(String, usize)> {
    let (opened, mut field) = (lines.number(), String::new());
    loop {
        let rest = &lines.line()[at..];
        let Some(quote) = rest.find('"') else {
            field.push_str(rest);
            field.push('\n');
            if field.len() > limits::LINE_BYTES || !lines.advance()? {
                return Err(Problem::at(opened, "a quote opens here and is never closed"));
            }
            at = 0;
            continue;
        };
        field.push_str(&rest[..quote]);
        at += quote + 1;
        if !rest[quote + 1..].starts_with('"') {
            return Ok((field, at));
        }
        field.push('"');
        at += 1;
    }
}
