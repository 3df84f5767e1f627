//! Tables as CSV files.
//!
//! Numbers are written in the shortest form that reads back exactly. Text that a spreadsheet would run as a formula
//! gets an apostrophe in front, which [`read`] takes off again.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::Read;

use coppice_learner::Learner;
use coppice_study::{Column, Frame, Task, Value};

/// A column of fractions with more distinct cells than this is kept as numbers, and not as codes.
const MOST_CODED_FRACTIONS: usize = 1024;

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
    [file.into_bytes(), write_rows(frame)].concat()
}

/// The rows without the header, to go on with a file that [`write`] began.
pub fn write_rows(frame: &Frame) -> Vec<u8> {
    let mut file = String::new();
    let end = |index: usize| if index + 1 == frame.columns.len() { '\n' } else { ',' };
    for row in 0..frame.rows() {
        for (index, (_, column)) in frame.columns.iter().enumerate() {
            match column.value(row) {
                Some(Value::Text(text)) => write_text(&mut file, &text),
                Some(value) => write!(file, "{value}").expect("a string takes any text"),
                None => {}
            }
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
///
/// It holds one line of the file at a time.
pub fn read(file: impl Read) -> Result<Frame, CsvError> {
    let mut reader = ::csv::Reader::from_reader(file);
    let names = header(&mut reader)?;
    let mut columns: Vec<_> = names.iter().map(|_| Gathered::Spellings(Spellings::default())).collect();
    let mut record = ::csv::StringRecord::new();
    while reader.read_record(&mut record)? {
        for ((column, name), cell) in columns.iter_mut().zip(&names).zip(&record) {
            column.push(name, cell);
        }
    }
    let pack = |(name, column): (String, Gathered)| {
        let column = match column {
            Gathered::Numbers(numbers) => Column::Float(numbers),
            Gathered::Spellings(spellings) => {
                Column::Coded { values: spellings.typed(&name).into(), codes: spellings.codes }
            }
        };
        (name, column)
    };
    Ok(Frame { columns: names.into_iter().zip(columns).map(pack).collect() })
}

fn header(reader: &mut ::csv::Reader<impl Read>) -> Result<Vec<String>, CsvError> {
    let names: Vec<_> = reader.headers()?.iter().map(|name| unguarded(name).trim().to_owned()).collect();
    match names.iter().enumerate().find(|&(index, name)| !name.is_empty() && names[..index].contains(name)) {
        Some((_, name)) => Err(CsvError::SameColumn(name.clone())),
        None => Ok(names),
    }
}

/// The cells of a column so far. Its type is known only once all have been seen.
enum Gathered {
    Spellings(Spellings),
    Numbers(Vec<f64>),
}

#[derive(Default)]
struct Spellings {
    code_of: HashMap<String, u32>,
    codes: Vec<u32>,
}

impl Gathered {
    fn push(&mut self, name: &str, cell: &str) {
        match self {
            Self::Spellings(spellings) => {
                let is_new = spellings.push(cell);
                let distinct = spellings.code_of.len();
                if is_new
                    && distinct >= MOST_CODED_FRACTIONS
                    && distinct.is_power_of_two()
                    && let Column::Float(values) = spellings.typed(name)
                {
                    let numbers = spellings.codes.iter().map(|&code| values[code as usize]);
                    *self = Self::Numbers(numbers.collect());
                }
            }
            Self::Numbers(numbers) => match number(cell) {
                Some(number) => numbers.push(number.unwrap_or(f64::NAN)),
                // One word makes the column text after all, and the analysis can then name its row.
                None => {
                    let mut spellings = Spellings::default();
                    for number in numbers {
                        spellings.push(&if number.is_nan() { String::new() } else { format!("{number:?}") });
                    }
                    spellings.push(cell);
                    *self = Self::Spellings(spellings);
                }
            },
        }
    }
}

impl Spellings {
    /// Says whether the spelling is new.
    fn push(&mut self, cell: &str) -> bool {
        let known = self.code_of.get(cell).copied();
        let code = known.unwrap_or(self.code_of.len() as u32);
        if known.is_none() {
            self.code_of.insert(cell.to_owned(), code);
        }
        self.codes.push(code);
        known.is_none()
    }

    /// The value of each code.
    fn typed(&self, name: &str) -> Column {
        let mut by_code = vec![""; self.code_of.len()];
        self.code_of.iter().for_each(|(spelling, &code)| by_code[code as usize] = spelling);
        typed(name, by_code.into_iter())
    }
}

fn typed<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> Column {
    let text =
        || Column::Text(cells.clone().map(|cell| (!cell.is_empty()).then(|| unguarded(cell).to_owned())).collect());
    let is_choice = Learner::Lightgbm
        .parameter(name)
        .is_ok_and(|parameter| matches!(parameter.default(Task::default()), Value::Text(_)));
    // `loss` is an alias of `objective`, and also what other tools call their score.
    if (is_choice && name != "loss") || ["dataset", "family", "node"].contains(&name) {
        return text();
    }
    let whole = || cells.clone().map(|cell| parse(cell, |text| text.parse().ok())).collect::<Option<_>>();
    let flags =
        || cells.clone().map(|cell| parse(cell, |text| text.to_lowercase().parse().ok())).collect::<Option<_>>();
    let numbers = || cells.clone().map(number).collect::<Option<Vec<_>>>();
    whole()
        .map(Column::Int)
        .or_else(|| numbers().map(Column::floats))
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
