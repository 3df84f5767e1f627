//! Excel workbooks. Cells are spelt out as text, so that a sheet gets the same guesses as the CSV saved from it.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use coppice_study::file::DatasetEntry;

use super::guard::{damaged, without_panic};
use super::untyped::{self, Rows, Visit};
use crate::error::{Problem, Result, listed, quoted};
use crate::limits;
use crate::table::{Table, same_name};
use crate::text::fields::Record;

struct Sheet {
    workbook: RefCell<Xlsx<BufReader<File>>>,
    name: String,
    skipped_rows: u64,
}

pub fn read(file: File, entry: &DatasetEntry) -> Result<Table> {
    without_panic("xlsx", || {
        check_archive(&file)?;
        let workbook = Xlsx::new(BufReader::new(file)).map_err(broken)?;
        let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets = sheets.filter(|sheet| entry.sheet.is_some() || sheet.visible == SheetVisible::Visible);
        let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
        let mut sheet =
            Sheet { workbook: workbook.into(), name: String::new(), skipped_rows: entry.skip_rows.unwrap_or(0) };
        for name in &names {
            sheet.name.clone_from(name);
            let is_wanted = match &entry.sheet {
                Some(wanted) => same_name(wanted, name),
                None => names.len() == 1 || super::layout::head(&sheet).0.iter().any(|row| row.width() > 1),
            };
            if is_wanted {
                let mut table = untyped::read(&sheet, entry)?;
                if entry.sheet.is_none() && names.len() > 1 {
                    table.notices.insert(0, format!("read sheet {} of {} (`sheet`)", quoted(name), listed(&names)));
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
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Problem::new(
            "this is a zip archive, not an xlsx workbook; unpack it, or save the sheet as xlsx or CSV",
        ));
    }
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

impl Rows for Sheet {
    fn scan(&self, visit: Visit) -> Result<Option<String>> {
        let mut workbook = self.workbook.borrow_mut();
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(broken)?;
        let mut record = Record::default();
        loop {
            let cell = cells.next_cell().map_err(broken)?;
            let line = cell.as_ref().map(|cell| u64::from(cell.get_position().0) + 1);
            if line != Some(record.line) {
                if record.line > self.skipped_rows && !record.is_blank() && visit(&record)?.is_break() {
                    return Ok(None);
                }
                record.start(line.unwrap_or(0));
            }
            let Some(cell) = cell else { return Ok(None) };
            let (column, text) = (cell.get_position().1 as usize, spell(cell.get_value()));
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

fn spell(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::DateTime(time) if time.is_duration() => ((time.as_f64() * 86_400_000.0).round() / 1000.0).to_string(),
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
