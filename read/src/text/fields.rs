//! Cutting lines into fields.
//!
//! The `csv` crate is not used because it accepts a quote that is never closed, which swallows rows silently; it takes
//! a quote after a space as text; and it miscounts lines that end in a bare carriage return.

use coppice_study::file::{Escape, Quote};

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
    /// The fields that a sheet holds as numbers, in order. They have no decimal mark to guess.
    numbers: Vec<usize>,
}

impl Record {
    pub fn empty(line: u64) -> Self {
        Self { line, ..Self::default() }
    }

    pub fn start(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
        self.numbers.clear();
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

    pub fn push_cell(&mut self, field: &str, is_number: bool) {
        self.numbers.extend(is_number.then_some(self.width()));
        self.push(field);
    }

    pub fn is_number(&self, index: usize) -> bool {
        self.numbers.binary_search(&index).is_ok()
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

    /// The row with each field changed by `edit`, or left out where that gives `None`.
    pub fn edited(&self, edit: impl Fn(usize, &str) -> Option<&str>) -> Self {
        let mut edited = Self::empty(self.line);
        self.fields().enumerate().filter_map(|(index, field)| edit(index, field)).for_each(|field| edited.push(field));
        edited
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn has_fields_of(&self, other: &Self) -> bool {
        self.ends == other.ends && self.text == other.text
    }
}

/// How a file marks where its values start and end.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub quote: Quote,
    pub escape: Escape,
}

impl Dialect {
    /// The quote that opens `text`, if one does.
    fn opening_quote(self, text: &str) -> Option<char> {
        text.chars().next().filter(|&first| match self.quote {
            Quote::Double => first == '"',
            // Weka's own files have names in double quotes above values in single ones.
            Quote::Single => first == '"' || first == '\'',
            Quote::None => false,
        })
    }
}

/// Reads the row that starts on the current line.
pub fn read_record(lines: &mut Lines, dialect: Dialect, record: &mut Record) -> Result<()> {
    let delimiter = dialect.delimiter;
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
        if let Some(quote) = dialect.opening_quote(rest) {
            let field;
            (field, at) = read_quoted(lines, at + 1, quote, dialect.escape)?;
            record.push(&field);
            at = if delimiter == b' ' { at } else { skip_padding(lines.line(), at) };
            if lines.line().as_bytes().get(at).is_some_and(|&byte| !is_delimiter(byte)) {
                let message = "text follows a closing quote; close each quoted value, and write a quote inside one as \"\", or set `quote` or `escape`";
                return Err(Problem::at(record.line, message));
            }
        } else if dialect.escape == Escape::Backslash {
            let (field, length) = unescape_until(rest, is_delimiter);
            record.push(&field);
            at += length;
        } else {
            let length = rest.bytes().position(is_delimiter).unwrap_or(rest.len());
            let field = rest[..length].trim_end();
            record.push(if dialect.quote == Quote::None { field } else { without_single_quotes(field) });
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

/// The text up to the first byte that ends it and has no backslash before it, and that byte's place.
fn unescape_until(text: &str, ends: impl Fn(u8) -> bool) -> (String, usize) {
    let ends = |letter: char| letter.is_ascii() && ends(letter as u8);
    let (mut value, mut letters) = (String::new(), text.char_indices().peekable());
    while let Some((at, letter)) = letters.next() {
        if ends(letter) {
            return (value, at);
        }
        // Any other backslash stays, as in \N.
        let escaped = letters.next_if(|&(_, next)| letter == '\\' && (ends(next) || matches!(next, '\\' | '"' | '\'')));
        value.push(escaped.map_or(letter, |(_, next)| next));
    }
    (value, text.len())
}

/// The value, and the place just past its closing quote on what is then the current line.
fn read_quoted(lines: &mut Lines, mut at: usize, quote: char, escape: Escape) -> Result<(String, usize)> {
    let (opened, mut field) = (lines.number(), String::new());
    loop {
        let rest = &lines.line()[at..];
        let length = match escape {
            Escape::Doubling => {
                let length = rest.find(quote).unwrap_or(rest.len());
                field.push_str(&rest[..length]);
                length
            }
            Escape::Backslash => {
                let (text, length) = unescape_until(rest, |byte| char::from(byte) == quote);
                field.push_str(&text);
                length
            }
        };
        if length == rest.len() {
            field.push('\n');
            if field.len() > limits::LINE_BYTES || !lines.advance()? {
                return Err(Problem::at(opened, "a quote opens here and is never closed; close it, or set `quote`"));
            }
            at = 0;
        } else if rest[length + 1..].starts_with(quote) {
            field.push(quote);
            at += length + 2;
        } else {
            return Ok((field, at + length + 1));
        }
    }
}
