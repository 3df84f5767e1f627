//! Tables as CSV files.
//!
//! Numbers are written in the shortest form that reads back exactly. Text that a spreadsheet would run as a formula
//! gets an apostrophe in front, which [`read`] takes off again.

use std::fmt::Write;

use coppice_study::params::Parameter;
use coppice_study::{Column, Frame, Task, Value};

#[derive(Debug, thiserror::Error)]
pub enum CsvError {
    #[error("line {line} has {found} fields, and the header has {expected}; is the file cut short?")]
    Ragged { line: u64, found: u64, expected: u64 },
    #[error("line {0} is not UTF-8; save the file as CSV in UTF-8")]
    Encoding(u64),
    #[error("two columns are named `{0}`; rename one")]
    SameColumn(String),
    #[error(transparent)]
    Other(::csv::Error),
}

impl From<::csv::Error> for CsvError {
    fn from(error: ::csv::Error) -> Self {
        let line = error.position().map_or(1, ::csv::Position::line);
        match *error.kind() {
            ::csv::ErrorKind::UnequalLengths { expected_len, len, .. } => {
                Self::Ragged { line, found: len, expected: expected_len }
            }
            ::csv::ErrorKind::Utf8 { .. } => Self::Encoding(line),
            _ => Self::Other(error),
        }
    }
}

pub fn write(frame: &Frame) -> Vec<u8> {
    let mut file = String::new();
    let end = |index: usize| if index + 1 == frame.columns.len() { '\n' } else { ',' };
    for (index, (name, _)) in frame.columns.iter().enumerate() {
        write_text(&mut file, name);
        file.push(end(index));
    }
    for row in 0..frame.rows() {
        for (index, (_, column)) in frame.columns.iter().enumerate() {
            // Writing to a string cannot fail.
            let _ = match column {
                Column::Int(cells) => cells[row].map(|cell| write!(file, "{cell}")),
                Column::Float(cells) => cells[row].map(|cell| write!(file, "{cell:?}")),
                Column::Bool(cells) => cells[row].map(|cell| write!(file, "{cell}")),
                Column::Text(cells) => cells[row].as_ref().map(|cell| write_text(&mut file, cell)).map(Ok),
            };
            file.push(end(index));
        }
    }
    file.into_bytes()
}

fn write_text(file: &mut String, text: &str) {
    // Where the comma is the decimal mark, a spreadsheet starts a new cell at each bare semicolon.
    let quote = if text.contains([',', ';', '"', '\t', '\r', '\n']) { "\"" } else { "" };
    file.extend([quote, if needs_guard(text) { "'" } else { "" }]);
    if quote.is_empty() {
        file.push_str(text)
    } else {
        file.push_str(&text.replace('"', "\"\""))
    }
    file.push_str(quote);
}

/// Text that only looks guarded is guarded too, so that taking one apostrophe off is always right.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = || bare.bytes().all(|byte| b"0123456789.-e".contains(&byte)) && bare.parse::<f64>().is_ok();
    let starts_formula = bare.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    bare.starts_with(['\t', '\r', '\n']) || (starts_formula && !is_number())
}

fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// Reads a table with a header and commas. A column of names stays text; any other gets the type that fits its cells.
pub fn read(file: &[u8]) -> Result<Frame, CsvError> {
    let mut reader = ::csv::Reader::from_reader(file);
    let names: Vec<_> = reader.headers()?.iter().map(|name| unguarded(name).trim().to_owned()).collect();
    if let Some(index) = (0..names.len()).find(|&own| !names[own].is_empty() && names[..own].contains(&names[own])) {
        return Err(CsvError::SameColumn(names[index].clone()));
    }
    // Each column's cells in one string, and where each ends.
    let mut columns = vec![(String::new(), vec![0]); names.len()];
    let mut record = ::csv::StringRecord::new();
    while reader.read_record(&mut record)? {
        for ((text, ends), cell) in columns.iter_mut().zip(&record) {
            text.push_str(cell);
            ends.push(text.len());
        }
    }
    let column = |(name, (text, ends)): (String, (String, Vec<usize>))| {
        let column = typed(&name, ends.windows(2).map(|pair| &text[pair[0]..pair[1]]));
        (name, column)
    };
    Ok(Frame { columns: names.into_iter().zip(columns).map(column).collect() })
}

fn typed<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> Column {
    let text =
        || Column::Text(cells.clone().map(|cell| (!cell.is_empty()).then(|| unguarded(cell).to_owned())).collect());
    let is_choice = Parameter::find(name).is_ok_and(|own| matches!(own.default(Task::default()), Value::Text(_)));
    if is_choice || ["dataset", "family", "node"].contains(&name) {
        return text();
    }
    let whole = || cells.clone().map(|cell| parse(cell, |text| text.parse().ok())).collect::<Option<_>>();
    let flags =
        || cells.clone().map(|cell| parse(cell, |text| text.to_lowercase().parse().ok())).collect::<Option<_>>();
    let numbers = || cells.clone().map(number).collect::<Option<_>>();
    whole()
        .map(Column::Int)
        .or_else(|| numbers().map(Column::Float))
        .or_else(|| flags().map(Column::Bool))
        .unwrap_or_else(text)
}

/// `Some(None)` for an empty cell, as pandas and R spell it, and `None` for one that `convert` refuses.
fn parse<T>(cell: &str, convert: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
    match cell.trim() {
        "" | "NA" | "N/A" | "NaN" | "nan" | "null" | "NULL" => Some(None),
        text => convert(text).map(Some),
    }
}

pub(crate) fn number(cell: &str) -> Option<Option<f64>> {
    parse(cell, |text| text.parse().ok())
}
