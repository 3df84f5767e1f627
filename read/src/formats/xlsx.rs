//! Excel workbooks. Cells are spelt out as text, so that a sheet gets the same guesses as the CSV saved from it.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx};
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use super::guard::{damaged, without_panic};
use super::merges::Merges;
use super::rows::{Rows, Visit};
use super::untyped;
use crate::error::{Problem, Result, listed, quoted};
use crate::limits;
use crate::names::same_name;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::fields::Record;
use crate::values::Cell;

/// A time of more days than this is a date with its day hidden, and not a duration.
const LONGEST_DURATION_DAYS: f64 = 10_000.0;

struct Sheet {
    workbook: RefCell<Xlsx<BufReader<File>>>,
    name: String,
    skipped_rows: u64,
    /// In the order of their first rows.
    merged: Vec<Dimensions>,
}

pub fn read(file: File, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    without_panic("xlsx", || {
        check_archive(&file)?;
        let workbook = Xlsx::new(BufReader::new(file)).map_err(broken)?;
        let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets = sheets.filter(|sheet| entry.sheet.is_some() || sheet.visible == SheetVisible::Visible);
        let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
        let mut sheet = Sheet {
            workbook: workbook.into(),
            name: String::new(),
            skipped_rows: entry.skip_rows.unwrap_or(0),
            merged: Vec::new(),
        };
        for name in &names {
            sheet.name.clone_from(name);
            let is_wanted = match &entry.sheet {
                Some(wanted) => same_name(wanted, name),
                None => names.len() == 1 || super::layout::head(&sheet).0.iter().any(|row| row.width() > 1),
            };
            if is_wanted {
                sheet.merged = sheet.workbook.get_mut().merge_cells_by_sheet_name(name).map_err(broken)?;
                sheet.merged.sort_by_key(|range| range.start);
                let mut table = untyped::read(&sheet, entry, precedent)?;
                sheet.doubt_formulas(&mut table)?;
                if entry.sheet.is_none() && names.len() > 1 {
                    table.notices.insert(
                        0,
                        Notice::note(format!("read sheet {} of {} (`sheet`)", quoted(name), listed(&names))),
                    );
                }
                return Ok(table);
            }
        }
        let wanted = entry.sheet.as_ref().map_or("with a table".to_owned(), |name| format!("named {}", quoted(name)));
        Err(Problem::new(format!("the workbook has no sheet {wanted}; its sheets are {}", listed(&names))))
    })
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    damaged("xlsx", cause)
}

/// Unpacks every part once, because the sizes that an archive declares can be false.
fn check_archive(file: &File) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(broken)?;
    let mut left = limits::WORKBOOK_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(broken)?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(broken)?,
        };
        let limit = limits::WORKBOOK_BYTES >> 30;
        let too_large =
            || Problem::new(format!("the workbook unpacks to more than the limit of {limit} GiB; save it as CSV"));
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

impl Sheet {
    /// A program that writes formulas but cannot calculate them leaves 0, or nothing, as their values.
    fn doubt_formulas(&self, table: &mut Table) -> Result<()> {
        let is_void = |cell| matches!(cell, Cell::Missing | Cell::Number(0.0));
        let void_columns = table.columns.iter().map(|column| {
            column.values.as_ref().is_ok_and(|values| (0..table.rows).all(|row| is_void(values.cell(row))))
        });
        let mut suspects: Vec<bool> = void_columns.collect();
        if !suspects.contains(&true) {
            return Ok(());
        }
        let mut workbook = self.workbook.borrow_mut();
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(broken)?;
        while let Some(cell) = cells.next_cell_with_formula().map_err(broken)? {
            let (line, index) = (cell.pos.0.saturating_add(1), cell.pos.1 as usize);
            let is_suspect = suspects.get(index) == Some(&true) && table.lines.binary_search(&line).is_ok();
            if let Some(formula) = cell.formula.filter(|_| is_suspect) {
                suspects[index] = false;
                let column = &mut table.columns[index];
                column.notices.push(Notice::warning(format!(
                    "column {} has formulas such as {}, and every saved result is 0 or empty, as if they were never \
                     calculated; open the workbook in a spreadsheet and save it, or list the column under `drop`",
                    quoted(&column.name),
                    quoted(&format!("={formula}"))
                )));
            }
        }
        Ok(())
    }
}

impl Rows for Sheet {
    fn scan(&self, data_after: Option<u64>, visit: Visit) -> Result<()> {
        let mut workbook = self.workbook.borrow_mut();
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(broken)?;
        let shows_only_time: Vec<bool> = cells.styles().iter().map(shows_only_time).collect();
        // A title or a heading that spans columns names none of them, so above the data few ranges are filled.
        let is_filled = |range: &&Dimensions| match u64::from(range.start.0) + 1 {
            line if line <= self.skipped_rows => range.start.1 == range.end.1,
            line => data_after.is_some_and(|header| line > header),
        };
        let mut merges = Merges::new(self.merged.iter().filter(is_filled).copied());
        let mut record = Record::default();
        loop {
            let cell = cells.next_cell_with_style_id().map_err(broken)?;
            let line = cell.as_ref().map(|(cell, _)| u64::from(cell.get_position().0) + 1);
            if line != Some(record.line) {
                if !record.is_blank() {
                    merges.fill(&mut record)?;
                    if record.line > self.skipped_rows && visit(&record)?.is_break() {
                        return Ok(());
                    }
                }
                record.start(line.unwrap_or(0));
            }
            let Some((cell, style)) = cell else { return Ok(()) };
            let column = cell.get_position().1 as usize;
            let text = spell(cell.get_value(), shows_only_time.get(style) == Some(&true));
            limits::check_shape(0, column)?;
            if column < record.width() {
                return Err(broken("its cells are out of order"));
            }
            if !text.is_empty() {
                (record.width()..column).for_each(|_| record.push(""));
                record.push(&text);
            }
        }
    }

    fn delimiter(&self) -> Option<u8> {
        None
    }
}

/// Whether a cell's format, such as `h:mm:ss`, has no day, month name or year.
fn shows_only_time(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        // Brackets and quotes hold locales, colours and literal text.
        let tokens = String::from_iter(format.format_code.split(['"', '[', ']']).step_by(2)).to_lowercase();
        tokens.contains(['h', 's']) && !tokens.contains(['d', 'y']) && !tokens.contains("mmm")
    })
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
