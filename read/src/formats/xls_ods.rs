//! Excel's old xls workbooks and OpenDocument's ods, which the library reads whole.

use std::fs::File;
use std::io::BufReader;

use calamine::{Data, DataRef, Dimensions, Ods, Reader, Sheets, Xls};
use coppice_study::file::DatasetEntry;

use super::guard::{damaged, without_panic};
use super::sheet::{self, SheetCell, VisitCell, Workbook};
use crate::error::Result;
use crate::precedent::Precedent;
use crate::table::Table;

pub fn read_xls(file: File, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    // A workbook with a password has the same container, whatever its format.
    let format = "xls or password-protected";
    without_panic(format, || {
        let workbook = Xls::new(BufReader::new(file)).map_err(|cause| damaged(format, cause))?;
        Ok(sheet::read(&mut Sheets::Xls(workbook), entry, precedent)?.0)
    })
}

pub fn read_ods(file: File, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    without_panic("ods", || {
        let workbook = Ods::new(BufReader::new(file)).map_err(|cause| damaged("ods", cause))?;
        Ok(sheet::read(&mut Sheets::Ods(workbook), entry, precedent)?.0)
    })
}

impl Workbook for Sheets<BufReader<File>> {
    fn sheets(&self) -> Vec<calamine::Sheet> {
        self.sheets_metadata().to_vec()
    }

    fn merged_ranges(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        match self {
            Self::Xls(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(|cause| damaged("xls", cause)),
            _ => Ok(Vec::new()),
        }
    }

    fn scan(&mut self, sheet: &str, visit: VisitCell) -> Result<()> {
        let cells = self.worksheet_range(sheet).map_err(|cause| damaged("spreadsheet", cause))?;
        let (top, left) = cells.start().unwrap_or_default();
        for (row, column, value) in cells.used_cells() {
            let value = &match value {
                Data::Int(number) => DataRef::Int(*number),
                Data::Float(number) => DataRef::Float(*number),
                Data::Bool(flag) => DataRef::Bool(*flag),
                Data::DateTime(time) => DataRef::DateTime(*time),
                Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
                Data::Error(_) | Data::Empty => DataRef::Empty,
            };
            let position = (top + row as u32, left + column as u32);
            if visit(SheetCell { position, value, shows_only_time: false })?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
