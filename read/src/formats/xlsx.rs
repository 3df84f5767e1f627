//! Excel's xlsx workbooks, read a cell at a time.

use std::fs::File;
use std::io::{BufReader, Read};

use calamine::{DataRef, Dimensions, Reader, Style, Xlsx};
use coppice_study::file::DatasetEntry;

use super::guard::{damaged, without_panic};
use super::sheet::{self, SheetCell, VisitCell, Workbook};
use crate::error::{Problem, Result, quoted};
use crate::loss;
use crate::precedent::Precedent;
use crate::table::Table;

type Book = Xlsx<BufReader<File>>;

/// What a column's formulas were saved with.
#[derive(Clone)]
enum Results {
    NoFormulas,
    /// Nothing but stand-ins, as in this formula.
    Uncalculated(String),
    Calculated,
}

pub fn read(file: File, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    without_panic("xlsx", || {
        let awaits_calculation = awaits_calculation(&file);
        let mut workbook = Xlsx::new(BufReader::new(file)).map_err(broken)?;
        let (mut table, sheet) = sheet::read(&mut workbook, entry, precedent)?;
        let results = formula_results(&mut workbook, &sheet, &table, awaits_calculation)?;
        for (column, results) in table.columns.iter_mut().zip(results) {
            let Results::Uncalculated(formula) = results else { continue };
            let problem = Problem::new(format!(
                "column {} has formulas such as {} that were never calculated; \
                 open the workbook in a spreadsheet and save it, or list the column under `drop`",
                quoted(&column.name),
                quoted(&format!("={formula}"))
            ));
            if let Err(problem) = loss::refuse(entry, &mut column.notices, problem) {
                column.values = Err(problem);
            }
        }
        Ok(table)
    })
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    damaged("xlsx", cause)
}

/// A program that cannot calculate formulas saves 0 or nothing for each, and asks the spreadsheet to do it on loading.
fn awaits_calculation(file: &File) -> bool {
    let settings = || {
        let (mut archive, mut text) = (zip::ZipArchive::new(BufReader::new(file)).ok()?, String::new());
        archive.by_name("xl/workbook.xml").ok()?.read_to_string(&mut text).ok()?;
        Some(text)
    };
    settings().is_some_and(|text| text.contains("fullCalcOnLoad=\"1\"") || text.contains("fullCalcOnLoad=\"true\""))
}

fn formula_results(workbook: &mut Book, sheet: &str, table: &Table, awaits_calculation: bool) -> Result<Vec<Results>> {
    let mut columns = vec![Results::NoFormulas; table.columns.len()];
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(broken)?;
    while let Some(cell) = cells.next_cell_with_formula().map_err(broken)? {
        let is_data = || table.lines.binary_search(&cell.pos.0.saturating_add(1)).is_ok();
        let (Some(formula), Some(results)) = (&cell.formula, columns.get_mut(cell.pos.1 as usize)) else { continue };
        let is_stand_in = cell.value == DataRef::Empty || (awaits_calculation && cell.value == DataRef::Float(0.0));
        match results {
            _ if !is_data() => {}
            Results::NoFormulas if is_stand_in => *results = Results::Uncalculated(formula.clone()),
            _ if is_stand_in => {}
            _ => *results = Results::Calculated,
        }
    }
    Ok(columns)
}

impl Workbook for Book {
    fn sheets(&self) -> Vec<calamine::Sheet> {
        self.sheets_metadata().to_vec()
    }

    fn merged_ranges(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        self.merge_cells_by_sheet_name(sheet).map_err(broken)
    }

    fn scan(&mut self, sheet: &str, visit: VisitCell) -> Result<()> {
        let mut cells = self.worksheet_cells_reader(sheet).map_err(broken)?;
        let only_time: Vec<bool> = cells.styles().iter().map(shows_only_time).collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(broken)? {
            let shows_only_time = only_time.get(style) == Some(&true);
            if visit(SheetCell { position: cell.get_position(), value: cell.get_value(), shows_only_time })?.is_break()
            {
                break;
            }
        }
        Ok(())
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
