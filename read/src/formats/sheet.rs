//! A workbook's sheet as a table. Cells are spelt out as text, so that it gets the same guesses as the CSV saved from it.

use std::cell::RefCell;
use std::ops::ControlFlow;

use calamine::{DataRef, Dimensions, ExcelDateTime, SheetType, SheetVisible};
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use super::batches::Batches;
use super::guard::damaged;
use super::merges::Merges;
use super::rows::{Rows, Visit};
use super::{layout, untyped};
use crate::error::{Problem, Result, listed, quoted};
use crate::limits;
use crate::names::same_name;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::fields::Record;

/// A time of more days than this is a date with its day hidden, and not a duration.
const LONGEST_DURATION_DAYS: f64 = 10_000.0;

pub struct SheetCell<'a> {
    /// The row and the column, from 0.
    pub position: (u32, u32),
    pub value: &'a DataRef<'a>,
    /// Its format, such as `h:mm:ss`, has no day, month name or year.
    pub shows_only_time: bool,
}

pub type VisitCell<'a> = &'a mut dyn FnMut(SheetCell) -> Result<ControlFlow<()>>;

pub trait Workbook {
    fn sheets(&self) -> Vec<calamine::Sheet>;

    fn merged_ranges(&mut self, sheet: &str) -> Result<Vec<Dimensions>>;

    /// Visits the cells row by row, from the top left.
    fn scan(&mut self, sheet: &str, visit: VisitCell) -> Result<()>;
}

struct Sheet<'a> {
    workbook: RefCell<&'a mut dyn Workbook>,
    name: &'a str,
    skipped_rows: u64,
    /// In the order of their first rows.
    merged: Vec<Dimensions>,
    keeps_empty_rows: bool,
}

/// The table, and the name of the sheet that has it.
pub fn read(workbook: &mut dyn Workbook, entry: &DatasetEntry, precedent: &Precedent) -> Result<(Table, String)> {
    let sheets = workbook.sheets().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| entry.sheet.is_some() || sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = sheets.map(|sheet| sheet.name).collect();
    for name in &names {
        let mut sheet = Sheet {
            workbook: RefCell::new(&mut *workbook),
            name,
            skipped_rows: entry.skip_rows.unwrap_or(0),
            merged: Vec::new(),
            keeps_empty_rows: precedent.is_for_prediction && entry.skip_footer.is_none(),
        };
        let is_wanted = match &entry.sheet {
            Some(wanted) => same_name(wanted, name),
            None => names.len() == 1 || layout::head(&sheet).0.iter().any(|row| row.width() > 1),
        };
        if is_wanted {
            sheet.merged = sheet.workbook.get_mut().merged_ranges(name)?;
            sheet.merged.sort_by_key(|range| range.start);
            let mut table = untyped::read(&sheet, entry, precedent, &mut Batches::default())?;
            if entry.sheet.is_none() && names.len() > 1 {
                let choice = format!("read sheet {} of {} (`sheet`)", quoted(name), listed(&names));
                table.notices.insert(0, Notice::note(choice));
            }
            return Ok((table, name.clone()));
        }
    }
    let wanted = entry.sheet.as_ref().map_or("with a table".to_owned(), |name| format!("named {}", quoted(name)));
    Err(Problem::new(format!("the workbook has no sheet {wanted}; its sheets are {}", listed(&names))))
}

impl Rows for Sheet<'_> {
    fn scan(&self, data_after: Option<u64>, visit: Visit) -> Result<()> {
        // A title or a heading that spans columns names none of them, so above the data few ranges are filled.
        let is_filled = |range: &&Dimensions| match u64::from(range.start.0) + 1 {
            line if line <= self.skipped_rows => range.start.1 == range.end.1,
            line => data_after.is_some_and(|header| line > header),
        };
        let mut merges = Merges::new(self.merged.iter().filter(is_filled).copied());
        let mut last_line = data_after.filter(|_| self.keeps_empty_rows);
        let mut hand_over = |record: &mut Record| {
            if record.is_blank() {
                return Ok(ControlFlow::Continue(()));
            }
            merges.fill(record)?;
            if let Some(last_line) = &mut last_line {
                for line in *last_line + 1..record.line {
                    if visit(&Record::empty(line))?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                *last_line = record.line.max(*last_line);
            }
            if record.line > self.skipped_rows { visit(record) } else { Ok(ControlFlow::Continue(())) }
        };
        let mut record = Record::default();
        self.workbook.borrow_mut().scan(self.name, &mut |cell| {
            let (line, column) = (u64::from(cell.position.0) + 1, cell.position.1 as usize);
            if line != record.line {
                let flow = hand_over(&mut record)?;
                record.start(line);
                if flow.is_break() {
                    return Ok(flow);
                }
            }
            limits::check_shape(0, column)?;
            if column < record.width() {
                return Err(damaged("spreadsheet", "its cells are out of order"));
            }
            let text = spell(cell.value, cell.shows_only_time);
            if !text.is_empty() {
                let is_number = match cell.value {
                    DataRef::DateTime(time) => time.is_duration(),
                    value => matches!(value, DataRef::Float(_)),
                };
                (record.width()..column).for_each(|_| record.push(""));
                record.push_cell(&text, is_number);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        hand_over(&mut record).map(drop)
    }

    fn delimiter(&self) -> Option<u8> {
        None
    }
}

/// Hours, however many, with minutes and seconds.
fn spell_elapsed(time: &ExcelDateTime) -> String {
    let (sign, millis) =
        (if time.as_f64() < 0.0 { "-" } else { "" }, (time.as_f64().abs() * 86_400_000.0).round() as u64);
    let seconds = millis / 1000;
    format!("{sign}{:02}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, millis % 1000)
}

fn spell(value: &DataRef, shows_only_time: bool) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::DateTime(time) if time.is_duration() => ((time.as_f64() * 86_400_000.0).round() / 1000.0).to_string(),
        DataRef::DateTime(time) if shows_only_time && time.as_f64() < LONGEST_DURATION_DAYS => spell_elapsed(time),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            match time.as_f64() {
                0.0..1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}
