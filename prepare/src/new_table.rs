//! Rows to predict, read as the training file was: a column of the expected kind for each of the model's.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use coppice_read::text::date::{self, Calendar};
use coppice_read::text::words;
use coppice_read::{
    Cell, DataError, Input, Interner, Precedent, Problem, Result, Table, Unit, Values, judge_text, listed, quoted,
    read_following, same_name,
};
use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DateOrder};
use unicode_normalization::UnicodeNormalization;

use crate::reading::Reading;
use crate::roles;

/// What one of the model's columns held in training.
pub enum Expected<'a> {
    Number,
    Boolean,
    Seconds,
    /// With the levels that the model knows, which may be none.
    Category(Vec<&'a str>),
}

pub struct NewTable {
    pub rows: usize,
    /// In the order asked for. A level that the model knows is spelt as it knows it, and any other as it was typed.
    pub columns: Vec<Values>,
    /// The columns under the entry's `keep`, as text.
    pub kept: Vec<(String, Vec<Option<String>>)>,
    pub notices: Vec<Notice>,
}

impl NewTable {
    /// `stated` has the keys that the user gave for this file.
    pub fn read(
        path: &Path,
        stated: &DatasetEntry,
        wanted: &[(&str, Expected)],
        reading: &Reading,
    ) -> Result<Self, DataError> {
        let precedent = Precedent { is_for_prediction: true, ..reading.precedent.clone() };
        let categories = wanted.iter().filter(|(_, kind)| matches!(kind, Expected::Category(_)));
        let only_kept = stated.keep.iter().filter(|kept| !wanted.iter().any(|(name, _)| same_name(name, kept)));
        let labels = Vec::from_iter(categories.map(|(name, _)| name.to_string()).chain(only_kept.cloned()));
        let is_numbered = wanted.iter().all(|(name, _)| name.parse::<usize>().is_ok());
        let mut first_problem = None;
        for entry in reading.entries(stated, &labels, is_numbered) {
            match read_following(Input::File(path), &entry, &precedent)
                .and_then(|table| Self::of(table, &entry, wanted))
            {
                Ok(rows) => return Ok(rows),
                Err(problem) => first_problem = first_problem.or(Some(problem)),
            }
        }
        Err(first_problem.unwrap_or_else(|| Problem::new("it cannot be read")).of(path.display()))
    }

    fn of(mut table: Table, entry: &DatasetEntry, wanted: &[(&str, Expected)]) -> Result<Self> {
        let found = find_columns(&table, wanted)?;
        let is_unreadable = found.iter().any(|&index| table.columns[index].values.is_err());
        if let Some(problem) = table.second_header.take().filter(|_| is_unreadable) {
            return Err(problem);
        }
        let kept = entry.keep.iter().map(|name| as_text(&table, table.find("keep", name)?)).collect::<Result<_>>()?;
        let mut notices = std::mem::take(&mut table.notices);
        found.iter().for_each(|&index| judge_text(&mut table, index, entry));
        roles::blank_listed_missing(&mut table, &entry.missing);
        let columns = wanted.iter().zip(found).map(|((_, kind), index)| {
            let unit = match kind {
                Expected::Category(known) => return categories(&table, index, known, entry),
                Expected::Number => Unit::Plain,
                Expected::Boolean => Unit::Boolean,
                Expected::Seconds => Unit::Seconds,
            };
            Ok(Values::Numbers(numbers(&table, index, unit, entry, &mut notices)?, unit))
        });
        Ok(Self { rows: table.rows, columns: columns.collect::<Result<_>>()?, kept, notices })
    }
}

fn find_columns(table: &Table, wanted: &[(&str, Expected)]) -> Result<Vec<usize>> {
    let exact: HashMap<&str, usize> = table.names().zip(0..).collect();
    let find = |name: &str| exact.get(name).copied().or_else(|| table.position(name));
    let names = || wanted.iter().map(|(name, _)| *name);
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
    kind: Unit,
    entry: &DatasetEntry,
    notices: &mut Vec<Notice>,
) -> Result<Vec<f64>> {
    let (column, values) = (&table.columns[index], roles::values(table, index)?);
    let name = quoted(&column.name);
    let refuse = |row: usize, value: &str| {
        let learnt = match kind {
            Unit::Boolean => "true and false",
            Unit::Seconds => "dates or times",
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
                (Unit::Seconds, Unit::Plain | Unit::Boolean) => return Err(refuse(row, &example)),
                (Unit::Plain, Unit::Seconds) => notices.push(Notice::warning(format!(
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
                Unit::Boolean => words::listed_boolean(level),
                Unit::Seconds => date::readings(level, entry).into_iter().reduce(|a, b| a.filter(|_| a == b))?,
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

fn categories(table: &Table, index: usize, known: &[&str], entry: &DatasetEntry) -> Result<Values> {
    // Where two of the model's categories mean the same, only the exact spelling tells them apart.
    let mut by_meaning: HashMap<String, Option<&str>> = HashMap::new();
    for &level in known {
        by_meaning.entry(meaning(level, entry)).and_modify(|twin| *twin = None).or_insert(Some(level));
    }
    let (exact, typed) =
        (HashSet::<&str>::from_iter(known.iter().copied()), roles::values(table, index)?.to_categories());
    let respelt = Vec::from_iter(typed.levels.iter().map(|level| {
        let found = exact.get(level.as_str()).copied().or_else(|| *by_meaning.get(&meaning(level, entry))?);
        found.or_else(|| (!words::is_missing(level.trim(), entry)).then_some(level.as_str()))
    }));
    let mut matched = Interner::with_room(table.rows)?;
    typed.codes.iter().for_each(|&code| matched.push(respelt.get(code as usize).copied().flatten()));
    Ok(matched.finish())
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
