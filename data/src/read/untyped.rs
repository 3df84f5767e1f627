//! Tables from rows of text that declare no types.
//!
//! The rows are read twice: once to decide what each column holds, and once to convert it. Keeping the text between
//! the two would take several times the memory of the table.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use coppice_study::file::{DatasetEntry, DecimalMark};

use super::holds_labels;
use super::layout::Layout;
use super::survey::{Habits, Reading, Survey};
use crate::error::{Problem, Result, counted, listed};
use crate::limits;
use crate::table::{Column, Interner, Origin, Table, Values};
use crate::text::fields::Record;
use crate::text::words;

pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<ControlFlow<()>>;

pub trait Rows {
    /// Visits each row that is not blank, from the top, and gives a notice about how they were read.
    fn scan(&self, visit: Visit) -> Result<Option<String>>;

    /// Refuses a file past the limits on size, where that can be told far faster than by a scan.
    fn check_size(&self, _layout: &Layout) -> Result<()> {
        Ok(())
    }

    /// `None` for a sheet.
    fn delimiter(&self) -> Option<u8>;
}

enum Builder {
    Numbers(Vec<f64>, Reading),
    Categories(Interner),
    Unreadable(Problem),
}

pub fn read(file: &dyn Rows, entry: &DatasetEntry) -> Result<Table> {
    let layout = Layout::guess(file, entry)?;
    file.check_size(&layout)?;
    let mut surveys: Vec<Survey> = layout.names.iter().map(|_| Survey::default()).collect();
    let mut table = Table::default();
    table.notices = scan_data(file, &layout, entry, |row| {
        table.lines.push(row.line as u32);
        surveys.iter_mut().zip(row.fields()).for_each(|(survey, field)| survey.add(field, row.line, entry));
        limits::check_shape(table.lines.len(), surveys.len())
    })?;
    table.rows = table.lines.len();

    let habits = Habits::of(&surveys, file.delimiter());
    let (mut builders, mut notices, mut guessed) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    for (name, survey) in layout.names.iter().zip(&surveys) {
        let decision = if holds_labels(entry, name) {
            Ok((Reading::Categories, None))
        } else {
            survey.decide(name, &habits, entry)
        };
        notices.push(decision.as_ref().ok().and_then(|(_, notice)| notice.clone()));
        builders.push(match decision {
            Ok((Reading::Categories, _)) => Builder::Categories(Interner::with_room(table.rows)?),
            Ok((reading, _)) => {
                if let Reading::Numbers(mark) = reading
                    && entry.decimal.is_none()
                    && survey.shows_guess(mark)
                {
                    guessed[usize::from(mark == DecimalMark::Comma)].push(name);
                }
                Builder::Numbers(limits::room_for(table.rows)?, reading)
            }
            Err(problem) => Builder::Unreadable(problem),
        });
    }
    for (names, meaning) in guessed.iter().zip(["separates thousands", "is the decimal mark"]) {
        if !names.is_empty() {
            table.notices.push(format!("a comma {meaning} in {} (`decimal`)", listed(names)));
        }
    }

    let mut rows = 0;
    scan_data(file, &layout, entry, |row| {
        builders.iter_mut().enumerate().for_each(|(index, builder)| builder.push(row.get(index), entry));
        rows += 1;
        Ok(())
    })?;
    if rows != table.rows {
        return Err(Problem::new("the file changed while it was read; try again once it is complete"));
    }
    for (index, ((name, builder), notice)) in layout.names.iter().zip(builders).zip(notices).enumerate() {
        let origin = match () {
            () if index == 0 && layout.has_row_names => Origin::Index,
            () if name.is_empty() => Origin::Unnamed,
            () => Origin::Plain,
        };
        table.columns.push(Column { notice, ..Column::new(name, builder.finish(), origin) });
    }
    Ok(table)
}

/// Visits the rows of data, and gives the notices about what was passed over.
fn scan_data(
    file: &dyn Rows,
    layout: &Layout,
    entry: &DatasetEntry,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<Vec<String>> {
    let width = layout.names.len();
    let mut checked = |row: &Record| {
        let is_short = row.width() < width && file.delimiter().is_some();
        if is_short || (width..row.width()).any(|extra| !row.get(extra).is_empty()) {
            let cure = match is_short {
                true => "complete the row, or set `skip_footer` if it is a note below the table",
                false => "put quotes around a value that contains the delimiter",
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
    let encoding = file.scan(&mut |row| {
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
    Ok(encoding.into_iter().chain(layout.notices.iter().cloned()).chain(repeats).collect())
}

impl Builder {
    fn push(&mut self, field: &str, entry: &DatasetEntry) {
        let field = Some(field).filter(|field| !words::is_missing(field, entry));
        match self {
            Self::Numbers(numbers, reading) => {
                numbers.push(field.and_then(|field| reading.value(field)).unwrap_or(f64::NAN))
            }
            Self::Categories(categories) => categories.push(field),
            Self::Unreadable(_) => {}
        }
    }

    fn finish(self) -> Result<Values> {
        match self {
            Self::Numbers(numbers, reading) => Ok(Values::Numbers(numbers, reading.unit())),
            Self::Categories(categories) => Ok(categories.finish()),
            Self::Unreadable(problem) => Err(problem),
        }
    }
}
