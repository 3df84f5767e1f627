//! Rows to predict, read as the training file was: a column of the expected kind for each of the model's.

mod numbers;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::ControlFlow;

use coppice_read::text::date::{self, Calendar};
use coppice_read::text::words;
use coppice_read::{
    Categories, Cell, Input, Interner, MISSING, Next, Precedent, Problem, Result, Table, Unit, Values, judge_text,
    listed, of_column, read_in_batches, same_name,
};
use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DateOrder};
use unicode_normalization::UnicodeNormalization;

use self::numbers::Learnt;
use crate::reading::Reading;
use crate::roles;

/// What one of the model's columns held in training.
pub enum Expected<'a> {
    Number,
    Boolean,
    Seconds,
    /// With the levels that the model knows, in rising order. There may be none.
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
    /// Gives `take` the rows, a batch at a time. `stated` has the keys that the user gave for this file.
    pub fn read(
        input: Input,
        stated: &DatasetEntry,
        wanted: &[(&str, Expected)],
        reading: &Reading,
        take: &mut dyn FnMut(Self) -> ControlFlow<()>,
    ) -> Result<()> {
        let precedent = Precedent { is_for_prediction: true, ..reading.precedent.clone() };
        let categories = wanted.iter().filter(|(_, kind)| matches!(kind, Expected::Category(_)));
        let only_kept = stated.keep.iter().filter(|kept| !wanted.iter().any(|(name, _)| same_name(name, kept)));
        let labels = Vec::from_iter(categories.map(|(name, _)| name.to_string()).chain(only_kept.cloned()));
        let is_numbered = wanted.iter().all(|(name, _)| name.parse::<usize>().is_ok());
        let mut first_problem = None;
        for entry in reading.entries(stated, &labels, is_numbered) {
            let (mut has_begun, mut outcome) = (false, Ok(()));
            let read = read_in_batches(input, &entry, &precedent, &mut |table, is_last| {
                if !has_begun && !is_last && needs_every_row(&table, wanted, &precedent) {
                    return Next::Whole;
                }
                let taken = Self::of(table, &entry, wanted, &precedent, &reading.empty).map(&mut *take);
                has_begun |= taken.is_ok();
                outcome = taken.clone().map(drop);
                if taken == Ok(ControlFlow::Continue(())) { Next::Batch } else { Next::Nothing }
            });
            match read.and(outcome) {
                Err(problem) if !has_begun => first_problem = first_problem.or(Some(problem)),
                outcome => return outcome,
            }
        }
        Err(first_problem.unwrap_or_else(|| Problem::new("it cannot be read")))
    }

    fn of(
        mut table: Table,
        entry: &DatasetEntry,
        wanted: &[(&str, Expected)],
        precedent: &Precedent,
        empty: &[String],
    ) -> Result<Self> {
        let found = find_columns(&table, wanted, empty)?;
        let is_unreadable = found.iter().flatten().any(|&index| table.columns[index].values.is_err());
        if let Some(problem) = table.second_header.take().filter(|_| is_unreadable) {
            return Err(problem);
        }
        let kept = entry.keep.iter().map(|name| as_text(&table, table.find("keep", name)?)).collect::<Result<_>>()?;
        let mut notices = std::mem::take(&mut table.notices);
        found.iter().flatten().for_each(|&index| judge_text(&mut table, index, entry, precedent));
        roles::blank_listed_missing(&mut table, &entry.missing);
        let columns = wanted.iter().zip(found).map(|((name, kind), index)| {
            let unit = match (kind, index) {
                (Expected::Category(known), Some(index)) => return categories(&table, index, known, entry),
                (Expected::Category(_), None) => {
                    return Ok(Values::Categories(Categories { codes: vec![MISSING; table.rows], levels: Vec::new() }));
                }
                (Expected::Number, _) => Unit::Plain,
                (Expected::Boolean, _) => Unit::Boolean,
                (Expected::Seconds, _) => Unit::Seconds,
            };
            let learnt =
                Learnt { unit, symbol: of_column(&precedent.unit, name), range: of_column(&precedent.range, name) };
            let numbers = index.map(|index| learnt.numbers(&table, index, entry, &mut notices)).transpose()?;
            Ok(Values::Numbers(numbers.unwrap_or_else(|| vec![f64::NAN; table.rows]), unit))
        });
        Ok(Self { rows: table.rows, columns: columns.collect::<Result<_>>()?, kept, notices })
    }
}

/// Whether some column is not written as it was in training. What its values mean is then judged from all of them.
fn needs_every_row(batch: &Table, wanted: &[(&str, Expected)], precedent: &Precedent) -> bool {
    wanted.iter().any(|(name, kind)| {
        let Some(column) = batch.position(name).map(|index| &batch.columns[index]) else { return false };
        match (kind, &column.values) {
            (Expected::Category(_), _) | (_, Err(_)) => false,
            (_, Ok(Values::Categories(words))) => !words.levels.is_empty(),
            (_, Ok(Values::Numbers(_, unit))) => {
                matches!(kind, Expected::Seconds) != (*unit == Unit::Seconds)
                    || of_column(&batch.precedent.unit, name) != of_column(&precedent.unit, name)
            }
        }
    })
}

/// `None` for a column that was `empty` in training.
fn find_columns(table: &Table, wanted: &[(&str, Expected)], empty: &[String]) -> Result<Vec<Option<usize>>> {
    let exact: HashMap<&str, usize> = table.names().zip(0..).collect();
    let find = |name: &str| match empty.iter().any(|unused| unused == name) {
        true => Some(None),
        false => exact.get(name).copied().or_else(|| table.position(name)).map(Some),
    };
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

/// What two levels must share to count as one.
type Likeness<'a> = &'a dyn Fn(&str) -> Option<String>;

fn categories(table: &Table, index: usize, known: &[&str], entry: &DatasetEntry) -> Result<Values> {
    let flag = |level: &str| words::listed_boolean(&meaning(level, entry));
    // The N of north is no "no", unless the model also knows a "yes".
    let has_flags =
        LazyCell::new(|| [0.0, 1.0].into_iter().all(|value| known.iter().any(|level| flag(level) == Some(value))));
    let likenesses: [Likeness; 3] = [
        &|level| Some(meaning(level, entry)),
        &|level| Some(String::from_iter(meaning(level, entry).nfkc()).to_lowercase()),
        &|level| flag(level).filter(|_| *has_flags).map(|value| value.to_string()),
    ];
    let typed = roles::values(table, index)?.to_categories();
    let exact = |level: &String| known.binary_search(&level.as_str()).ok().map(|place| known[place]);
    let mut respelt = Vec::from_iter(typed.levels.iter().map(exact));
    for likeness in likenesses {
        if respelt.iter().all(Option::is_some) {
            break;
        }
        // Where two of the model's levels are alike in this way, it matches neither.
        let mut alike: HashMap<String, Option<&str>> = HashMap::new();
        for &level in known {
            if let Some(key) = likeness(level) {
                alike.entry(key).and_modify(|twin| *twin = None).or_insert(Some(level));
            }
        }
        for (found, level) in respelt.iter_mut().zip(&typed.levels).filter(|(found, _)| found.is_none()) {
            *found = likeness(level).and_then(|key| *alike.get(&key)?);
        }
    }
    for (found, level) in respelt.iter_mut().zip(&typed.levels) {
        *found = found.or((!words::is_missing(level.trim(), entry)).then_some(level.as_str()));
    }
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
    match (level.replacen(',', ".", 1).parse::<f64>().ok().or_else(iso_date), words::boolean(level)) {
        (Some(number), _) => number.to_string(),
        (_, Some(flag)) => (flag == 1.0).to_string(),
        _ => level.nfc().collect(),
    }
}
