//! Tables from rows of text that declare no types.
//!
//! The rows are read twice: once to decide what each column holds, and once to convert it. Keeping the text between
//! the two would take several times the memory of the table.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DecimalMark};

use super::batches::Batches;
use super::layout::Layout;
use super::rows::Rows;
use super::survey::{Habits, Reading, Survey};
use crate::error::{Problem, Result, counted, listed, quoted};
use crate::names::{holds_labels, same_name};
use crate::precedent::Precedent;
use crate::table::{Column, Origin, Table};
use crate::text::fields::Record;
use crate::text::words;
use crate::values::{Cell, Interner, MISSING, Values};
use crate::{limits, loss};

/// How many values of a table are remembered as they were typed.
const SPELLINGS: usize = 200_000;
/// Where this share of a column's levels are in capitals, they are codes.
const CODES_SHARE: f64 = 0.8;

/// One column, between its survey and its values.
struct Builder {
    survey: Survey,
    store: Store,
    /// The fields as typed, beside numbers that merge some of them.
    labels: Option<Interner>,
    notices: Vec<Notice>,
}

enum Store {
    Numbers(Vec<f64>, Reading),
    Categories(Interner),
    /// Only an empty field is missing.
    Verbatim(Interner),
    Unreadable(Problem),
}

pub fn read(file: &dyn Rows, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    let layout = Layout::guess(file, entry)?;
    file.check_size(layout.data_after, layout.names.len())?;
    let spellings = (SPELLINGS / layout.names.len().max(1)).min(limits::CLASSES + 1);
    let mut surveys: Vec<Survey> = layout.names.iter().map(|_| Survey::new(spellings)).collect();
    let mut table = Table { second_header: layout.second_header.clone(), ..Table::default() };
    table.precedent.delimiter = file.delimiter().map(char::from);
    let is_number = |row: &Record, index: usize| row.is_number(index) && !entry.is_thesis();
    table.notices = scan_data(file, &layout, entry, |row| {
        table.rows += 1;
        for (index, survey) in surveys.iter_mut().enumerate() {
            survey.add(row.get(index), is_number(row, index), row.line, entry);
        }
        limits::check_shape(table.rows, surveys.len())
    })?;
    // Other rows of totals are found later, by their sums. This one would leave its column unreadable.
    if let Some(label) = surveys.iter().find_map(Survey::label_of_totals)
        && entry.skip_footer.is_none()
        && !entry.is_thesis()
        && !precedent.is_for_prediction
    {
        let mut table = read(file, &DatasetEntry { skip_footer: Some(1), ..entry.clone() }, precedent, batches)?;
        table.note(format!("the last row, with {}, is left out (`skip_footer`)", quoted(label)));
        return Ok(table);
    }

    let habits = Habits::of(&surveys, file.delimiter(), precedent);
    let (all_rows, batch_rows) = (table.rows, batches.rows(surveys.len()).min(table.rows));
    let builders = layout.names.iter().zip(surveys);
    let builders = builders.map(|(name, survey)| Builder::new(name, survey, &habits, batch_rows, entry));
    let mut builders = builders.collect::<Result<Vec<_>>>()?;
    for (mark, meaning) in [(DecimalMark::Point, "separates thousands"), (DecimalMark::Comma, "is the decimal mark")] {
        let guessed = layout.names.iter().zip(&builders).filter(|(_, builder)| builder.shows_guess(mark));
        let names: Vec<_> = guessed.map(|(name, _)| name).collect();
        if entry.decimal.is_none() && !names.is_empty() {
            table.note(format!("a comma {meaning} in {} (`decimal`)", listed(names)));
        }
    }

    let gathered = |builders: &mut [Builder], lines: Vec<u32>| {
        let (notices, second_header) = (table.notices.clone(), table.second_header.clone());
        let precedent = table.precedent.clone();
        let mut batch = Table { rows: lines.len(), lines, notices, second_header, precedent, ..Table::default() };
        for (index, (name, builder)) in layout.names.iter().zip(builders).enumerate() {
            let origin = match () {
                () if index == 0 && layout.has_row_names => Origin::Index,
                () if name.is_empty() => Origin::Unnamed,
                () => Origin::Plain,
            };
            batch.columns.push(builder.take(name, origin, entry, &mut batch.precedent));
        }
        batch
    };
    let (mut rows, mut lines) = (0, Vec::new());
    scan_data(file, &layout, entry, |row| {
        if lines.len() == batch_rows && rows < all_rows {
            batches.hand_over(gathered(&mut builders, std::mem::take(&mut lines)))?;
        }
        builders
            .iter_mut()
            .enumerate()
            .for_each(|(index, builder)| builder.push(row.get(index), is_number(row, index), entry));
        lines.push(row.line as u32);
        rows += 1;
        Ok(())
    })?;
    if rows != all_rows {
        return Err(Problem::new("the file changed while it was read; try again once it is complete"));
    }
    Ok(gathered(&mut builders, lines))
}

/// Gives a column that its file declares as text the reading that it would have in a CSV file.
///
/// Such a file is sound, so a few labels that would be refused in CSV stay categories here.
pub fn judge_text(table: &mut Table, index: usize, entry: &DatasetEntry, precedent: &Precedent) {
    let column = &table.columns[index];
    let Ok(values @ Values::Categories(_)) = &column.values else { return };
    if holds_labels(entry, &column.name) {
        return;
    }
    let field = |row| if let Cell::Text(text) = values.cell(row) { text.trim() } else { "" };
    let line = |row: usize| table.lines.get(row).map_or((table.rows_above + row) as u64 + 1, |&line| line.into());
    let mut survey = [Survey::new(limits::CLASSES + 1)];
    (0..table.rows).for_each(|row| survey[0].add(field(row), false, line(row), entry));
    let habits = Habits::of(&survey, Some(b','), precedent);
    let [survey] = survey;
    let Ok(mut builder) = Builder::new(&column.name, survey, &habits, table.rows, entry) else { return };
    if let Store::Unreadable(problem) = &builder.store
        && (entry.is_thesis() || !builder.survey.is_more_than_labels())
    {
        builder.notices.push(Notice::warning(format!("{}; until then it is categorical", problem.message)));
        builder.store = Store::Categories(Interner::default());
    }
    (0..table.rows).for_each(|row| builder.push(field(row), false, entry));
    table.columns[index] = builder.take(&column.name, Origin::Plain, entry, &mut table.precedent);
}

/// Visits the rows of data, and gives the notices about what was passed over.
fn scan_data(
    file: &dyn Rows,
    layout: &Layout,
    entry: &DatasetEntry,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<Vec<Notice>> {
    let width = layout.names.len();
    let mut checked = |row: &Record| {
        let is_short = row.width() < width && file.delimiter().is_some();
        if is_short || (width..row.width()).any(|extra| !row.get(extra).is_empty()) {
            let cure = match is_short {
                true => "complete the row, or set `skip_footer` if it is a note below the table",
                false => "put quotes around a value that contains the delimiter, or set `quote` or `escape`",
            };
            let message = format!(
                "the row has {} and the table has {}; {cure}",
                counted(row.width(), "value"),
                counted(width, "column")
            );
            return Err(Problem::at(row.line, message));
        }
        visit(row)
    };
    let (mut held_back, mut repeated_headers) = (VecDeque::new(), 0);
    file.scan(Some(layout.data_after), &mut |row| {
        match entry.skip_footer {
            _ if row.line <= layout.data_after => {}
            _ if layout.header.as_ref().is_some_and(|header| header.has_fields_of(row)) => repeated_headers += 1,
            None => checked(row)?,
            Some(footer) => {
                held_back.push_back(row.clone());
                if held_back.len() > footer {
                    held_back.pop_front().iter().try_for_each(&mut checked)?;
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let repeats =
        (repeated_headers > 0).then(|| format!("skipped {} of the header", counted(repeated_headers, "repeat")));
    Ok(layout.notices.iter().cloned().chain(repeats).map(Notice::note).collect())
}

impl Builder {
    fn new(name: &str, mut survey: Survey, habits: &Habits, rows: usize, entry: &DatasetEntry) -> Result<Self> {
        let decision = match holds_labels(entry, name) {
            true => Ok((Reading::Categories, Vec::new())),
            false => survey.decide(name, habits, entry),
        };
        let is_verbatim = habits.precedent.is_for_prediction && holds_labels(entry, name);
        let (store, notices) = match decision {
            _ if is_verbatim => (Store::Verbatim(Interner::with_room(rows)?), Vec::new()),
            Ok((Reading::Categories, notices)) => (Store::Categories(Interner::with_room(rows)?), notices),
            Ok((reading, notices)) => (Store::Numbers(limits::room_for(rows)?, reading), notices),
            Err(problem) => (Store::Unreadable(problem), Vec::new()),
        };
        let merges = matches!(store, Store::Numbers(..)) && survey.spellings.twins().is_some();
        Ok(Self { survey, store, labels: merges.then(Interner::default), notices })
    }

    fn shows_guess(&self, mark: DecimalMark) -> bool {
        matches!(self.store, Store::Numbers(_, Reading::Numbers(used)) if used == mark) && self.survey.shows_guess(mark)
    }

    fn push(&mut self, field: &str, is_number: bool, entry: &DatasetEntry) {
        let typed = Some(field).filter(|field| !field.is_empty());
        let field = typed.filter(|field| !words::is_missing(field, entry));
        match &mut self.store {
            Store::Numbers(numbers, reading) => {
                let number = field.and_then(|field| if is_number { field.parse().ok() } else { reading.value(field) });
                numbers.push(number.unwrap_or(f64::NAN));
                if let Some(labels) = &mut self.labels {
                    labels.push(field.filter(|_| number.is_some()));
                }
            }
            // Only all of the levels can show whether NA is one of them.
            Store::Categories(categories) => {
                categories.push(field.or(typed.filter(|&typed| Some(typed) == self.survey.missing_code)))
            }
            Store::Verbatim(labels) => labels.push(typed),
            Store::Unreadable(_) => {}
        }
    }

    /// The fields that were pushed since the last call.
    fn take(&mut self, name: &str, origin: Origin, entry: &DatasetEntry, precedent: &mut Precedent) -> Column {
        let (Self { survey, store, labels, .. }, mut notices) = (&mut *self, Vec::new());
        let mut missing_as_level = None;
        let values = match store {
            Store::Numbers(numbers, reading) => {
                survey.set_precedent(name, *reading, entry, precedent);
                Ok(Values::Numbers(std::mem::take(numbers), reading.unit()))
            }
            Store::Categories(categories) => {
                let mut values = std::mem::take(categories).finish();
                if let (Some(word), Values::Categories(categories)) = (survey.missing_code, &mut values) {
                    let evidence = evidence_of_level(word, &categories.levels, survey.has_empty_fields);
                    let is_level = evidence.is_some_and(|evidence| {
                        let found = format!("column {} has {} {evidence}", quoted(name), quoted(word));
                        let is_boolean = entry.boolean.iter().any(|listed| same_name(listed, name));
                        !is_boolean && loss::avoid(entry, &mut notices, &found, "it is a category (`missing`)")
                    });
                    if is_level {
                        missing_as_level = Some(word.to_owned());
                    } else {
                        let place = categories.levels.iter().position(|level| level == word);
                        categories.merge(|code| if Some(code as usize) == place { MISSING } else { code });
                        values = Values::Categories(values.to_categories());
                    }
                }
                Ok(values)
            }
            Store::Verbatim(labels) => Ok(std::mem::take(labels).finish()),
            Store::Unreadable(problem) => Err(problem.clone()),
        };
        let labels = labels.as_mut().map(|labels| std::mem::take(labels).finish());
        let (spellings, notices) = (survey.spellings.clone(), [self.notices.clone(), notices].concat());
        Column { notices, spellings, labels, missing_as_level, ..Column::new(name, values, origin) }
    }
}

/// Why a word such as NA may be a value in this column.
fn evidence_of_level(word: &str, levels: &[String], has_empty_fields: bool) -> Option<String> {
    let others = || levels.iter().filter(|level| *level != word);
    let codes = || {
        others().filter(|level| (2..=6).contains(&level.len()) && level.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    match codes().count() {
        count if count > 0 && count as f64 >= CODES_SHARE * others().count() as f64 => {
            Some(format!("among codes such as {}", listed(codes().take(3))))
        }
        _ => (has_empty_fields && others().next().is_some()).then(|| "as well as empty values".to_owned()),
    }
}
