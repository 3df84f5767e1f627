//! Rows to predict, read as the training file was and encoded as the model expects.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::path::Path;

use coppice_study::file::{DatasetEntry, DateOrder, Delimiter, Escape, Quote};
use coppice_study::{Notice, Part};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Encoding, FeatureEncoding, LoadedDataset, ValueEncoding, roles};
use crate::error::{DataError, Problem, Result, counted, listed, quoted};
use crate::read::untyped::judge_text;
use crate::read::{Input, Precedent, read_following};
use crate::table::{Cell, Table};
use crate::text::date::{self, Calendar};
use crate::text::words;
use crate::values::{Unit, Values};

/// How a model's training file was read. The default serves a model that has no such record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The classes as the file spelt them, in the order of [`Encoding::classes`].
    pub labels: Vec<String>,
    /// What was taken from every value of a regression target.
    pub target_offset: f64,
    missing: Vec<String>,
    not_missing: Vec<String>,
    latest_year: Option<u16>,
    date_order: Option<DateOrder>,
    layout: StatedLayout,
    precedent: Precedent,
}

/// Keys that describe one file, and are tried on another only if it cannot be read without them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct StatedLayout {
    delimiter: Option<Delimiter>,
    quote: Option<Quote>,
    escape: Option<Escape>,
    skip_rows: Option<u64>,
    header_rows: Option<NonZeroUsize>,
    sheet: Option<String>,
}

impl LoadedDataset {
    /// `entry` is the one that this dataset was loaded with.
    pub fn reading(&self, entry: &DatasetEntry) -> Reading {
        let DatasetEntry { missing, not_missing, latest_year, date_order, .. } = entry.clone();
        let DatasetEntry { delimiter, quote, escape, skip_rows, header_rows, sheet, .. } = entry.clone();
        Reading {
            labels: self.typed_classes.clone(),
            target_offset: entry.target_offset.unwrap_or(0.0),
            missing,
            not_missing,
            latest_year,
            date_order,
            layout: StatedLayout { delimiter, quote, escape, skip_rows, header_rows, sheet },
            precedent: self.precedent.clone(),
        }
    }
}

impl Reading {
    /// The entries to try in turn: `stated`, with what the training file adds to it.
    fn entries(&self, stated: &DatasetEntry, encoding: &Encoding) -> Vec<DatasetEntry> {
        let is_category = |feature: &&FeatureEncoding| matches!(feature.values, ValueEncoding::Category { .. });
        let categories = encoding.features.iter().filter(is_category).map(|feature| feature.name.clone());
        let is_numbered = encoding.features.iter().all(|feature| feature.name.parse::<usize>().is_ok());
        let guessing = DatasetEntry {
            categorical: categories.collect(),
            missing: [&stated.missing[..], &self.missing].concat(),
            not_missing: [&stated.not_missing[..], &self.not_missing].concat(),
            latest_year: stated.latest_year.or(self.latest_year),
            // No file shows this order by itself.
            date_order: stated.date_order.or(self.date_order.filter(|&order| order == DateOrder::Ymd)),
            // A few rows are too few to tell a header by.
            header: stated.header.or((!is_numbered).then_some(true)),
            ..stated.clone()
        };
        let layout = self.layout.clone();
        let following = DatasetEntry {
            delimiter: stated.delimiter.or(layout.delimiter),
            quote: stated.quote.or(layout.quote),
            escape: stated.escape.or(layout.escape),
            skip_rows: stated.skip_rows.or(layout.skip_rows),
            header_rows: stated.header_rows.or(layout.header_rows),
            sheet: stated.sheet.clone().or(layout.sheet),
            ..guessing.clone()
        };
        let mut entries = vec![guessing, following];
        entries.dedup();
        entries
    }
}

pub struct NewRows {
    /// The model's features. Every label is 0.
    pub part: Part,
    /// The columns under the entry's `keep`, as text.
    pub kept: Vec<(String, Vec<Option<String>>)>,
    pub notices: Vec<Notice>,
}

impl NewRows {
    /// `stated` has the keys that the user gave for this file.
    pub fn read(path: &Path, stated: &DatasetEntry, encoding: &Encoding, reading: &Reading) -> Result<Self, DataError> {
        let precedent = Precedent { is_for_prediction: true, ..reading.precedent.clone() };
        let mut first_problem = None;
        for mut entry in reading.entries(stated, encoding) {
            let is_feature =
                |name: &String| encoding.features.iter().any(|feature| crate::table::same_name(&feature.name, name));
            entry.categorical.extend(stated.keep.iter().filter(|name| !is_feature(name)).cloned());
            match read_following(Input::File(path), &entry, &precedent)
                .and_then(|table| encode(table, &entry, encoding))
            {
                Ok(rows) => return Ok(rows),
                Err(problem) => first_problem = first_problem.or(Some(problem)),
            }
        }
        Err(first_problem.unwrap_or_else(|| Problem::new("it cannot be read")).of(path.display()))
    }
}

fn encode(mut table: Table, entry: &DatasetEntry, encoding: &Encoding) -> Result<NewRows> {
    let columns = find_features(&table, encoding)?;
    if let Some(problem) =
        table.second_header.take().filter(|_| columns.iter().any(|&index| table.columns[index].values.is_err()))
    {
        return Err(problem);
    }
    let kept = entry.keep.iter().map(|name| as_text(&table, table.find("keep", name)?)).collect::<Result<_>>()?;
    let mut notices: Vec<_> = table.notices.iter().map(|line| Notice::from_line(line)).collect();
    for (feature, &index) in encoding.features.iter().zip(&columns) {
        if !matches!(feature.values, ValueEncoding::Category { .. }) {
            judge_text(&mut table, index, entry);
        }
    }
    roles::blank_listed_missing(&mut table, &entry.missing);
    let mut values = crate::limits::room_for(table.rows * columns.len())?;
    for (feature, index) in encoding.features.iter().zip(columns) {
        values.extend(match &feature.values {
            ValueEncoding::Category { codes } => category_codes(&table, index, codes, entry, &mut notices)?,
            kind => numbers(&table, index, kind, entry, &mut notices)?,
        });
    }
    Ok(NewRows { part: Part { values, labels: vec![0.0; table.rows], weights: None }, kept, notices })
}

fn find_features(table: &Table, encoding: &Encoding) -> Result<Vec<usize>> {
    let exact: HashMap<&str, usize> = table.names().zip(0..).collect();
    let find = |name: &str| exact.get(name).copied().or_else(|| table.position(name));
    let names = || encoding.features.iter().map(|feature| feature.name.as_str());
    names().map(find).collect::<Option<_>>().ok_or_else(|| {
        Problem::new(format!(
            "the model needs {}, which this file lacks; its columns are {}",
            listed(names().filter(|name| find(name).is_none())),
            listed(table.names())
        ))
    })
}

fn as_text(table: &Table, index: usize) -> Result<(String, Vec<Option<String>>)> {
    let column = &table.columns[index];
    let spell = |cell| match cell {
        Cell::Missing => None,
        Cell::Number(number) => Some(column.spell(number)),
        Cell::Text(text) => Some(text.to_owned()),
    };
    Ok((column.name.clone(), table.cells(index)?.into_iter().map(spell).collect()))
}

fn numbers(
    table: &Table,
    index: usize,
    kind: &ValueEncoding,
    entry: &DatasetEntry,
    notices: &mut Vec<Notice>,
) -> Result<Vec<f64>> {
    let (column, values) = (&table.columns[index], roles::values(table, index)?);
    let name = quoted(&column.name);
    let refuse = |row: usize, value: &str| {
        let learnt = match kind {
            ValueEncoding::Boolean => "true and false",
            ValueEncoding::UnixSeconds => "dates or times",
            _ => "numbers",
        };
        let value = quoted(value);
        let message = format!(
            "column {name} has {value}, where the model learnt from {learnt}; correct it, or list it under `missing`"
        );
        table.problem_in_row(row, message)
    };
    let first_row = (0..table.rows).find(|&row| !values.is_missing(row));
    let numbers = match (values, first_row) {
        (_, None) => return Ok(vec![f64::NAN; table.rows]),
        (Values::Numbers(numbers, unit), Some(row)) => {
            let example = column.spell(numbers[row]);
            match (unit, kind) {
                (Unit::Seconds, ValueEncoding::Number | ValueEncoding::Boolean) => return Err(refuse(row, &example)),
                (Unit::Plain, ValueEncoding::UnixSeconds) => notices.push(Notice::warning(format!(
                    "column {name} has numbers such as {example}, where the model learnt from dates or times; \
                     they are taken as seconds"
                ))),
                _ => {}
            }
            numbers.iter().map(|number| number + 0.0).collect()
        }
        (Values::Categories(_), _) => {
            let categories = values.to_categories();
            let read = |level: &str| match kind {
                _ if words::is_placeholder(level, entry) => Some(f64::NAN),
                ValueEncoding::Boolean => words::listed_boolean(level),
                ValueEncoding::UnixSeconds => {
                    date::readings(level, entry).into_iter().reduce(|a, b| a.filter(|_| a == b))?
                }
                _ => level.parse().ok(),
            };
            return categories.parse(read).map_err(|level| {
                let row = categories.codes.iter().position(|&code| code as usize == level).unwrap_or(0);
                refuse(row, &categories.levels[level])
            });
        }
    };
    notices.extend(column.notices.iter().filter(|notice| notice.is_warning()).cloned());
    Ok(numbers)
}

fn category_codes(
    table: &Table,
    index: usize,
    codes: &BTreeMap<String, u32>,
    entry: &DatasetEntry,
    notices: &mut Vec<Notice>,
) -> Result<Vec<f64>> {
    // Where two of the model's categories mean the same, only the exact spelling tells them apart.
    let mut by_meaning: HashMap<String, Option<u32>> = HashMap::new();
    for (level, &code) in codes {
        by_meaning.entry(meaning(level, entry)).and_modify(|twin| *twin = None).or_insert(Some(code));
    }
    let categories = roles::values(table, index)?.to_categories();
    let code_of = |level: &str| codes.get(level).copied().or_else(|| *by_meaning.get(&meaning(level, entry))?);
    let is_unseen = |level: &str| code_of(level).is_none() && !words::is_missing(level.trim(), entry);
    let unseen: Vec<_> =
        categories.levels.iter().zip(categories.counts()).filter(|(level, _)| is_unseen(level)).collect();
    if !unseen.is_empty() {
        notices.push(Notice::warning(format!(
            "in column {}, {} of {} had a category that the model never saw, which counts as missing: {}",
            quoted(&table.columns[index].name),
            unseen.iter().map(|(_, rows)| rows).sum::<usize>(),
            counted(table.rows, "row"),
            listed(unseen.iter().map(|(level, _)| level))
        )));
    }
    Ok(categories.parse(|level| Some(code_of(level).map_or(f64::NAN, f64::from))).unwrap_or_default())
}

/// One spelling for the ways in which formats write a category: 1 and 1.0, TRUE and true, a date and its seconds.
fn meaning(level: &str, entry: &DatasetEntry) -> String {
    let level = level.trim();
    let whole = level.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    // Whole numbers apart, because long ids would run together as f64.
    if let Ok(whole) = whole.map_or(level, |(whole, _)| whole).parse::<i128>() {
        return whole.to_string();
    }
    let iso_date = || date::parse(level, Calendar::new(DateOrder::Ymd, entry)).filter(|_| level.get(4..5) == Some("-"));
    match (level.parse::<f64>().ok().or_else(iso_date), words::boolean(level)) {
        (Some(number), _) => number.to_string(),
        (_, Some(flag)) => (flag == 1.0).to_string(),
        _ => level.nfc().collect(),
    }
}
