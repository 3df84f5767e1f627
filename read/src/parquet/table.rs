//! A Parquet file as a table, with the types and the index that it declares.

use std::fs::File;

use arrow_array::Array;
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;
use serde_json::Value;

use super::cells::{self, Kind};
use super::file::{Declared, ParquetFile, broken};
use crate::error::{Problem, Result, quoted};
use crate::formats::guard::without_panic;
use crate::formats::untyped::judge_text;
use crate::limits;
use crate::names::holds_labels;
use crate::table::{Column, Origin, Table};
use crate::values::{Interner, Unit, Values};

/// So few numbers may well be codes.
const FEW_LEVELS: usize = 20;

enum Builder {
    Numbers(Vec<f64>, Unit),
    Labels(Interner),
}

pub fn read_table(file: File, entry: &DatasetEntry) -> Result<Table> {
    without_panic("Parquet", || {
        let file = ParquetFile::open(file)?;
        let mut table = undecoded(&file);
        let dropped: Vec<usize> = entry.drop.iter().filter_map(|name| table.find("drop", name).ok()).collect();
        let is_wanted =
            |index: &usize| !dropped.contains(index) && !matches!(file.columns[*index].kind, Kind::Nested(_));
        let wanted: Vec<usize> = (0..file.columns.len()).filter(is_wanted).collect();
        let builders = wanted.iter().map(|&index| Builder::new(&file.columns[index], file.rows, entry));
        let mut builders = builders.collect::<Result<Vec<_>>>()?;
        file.read(&wanted, |batch| {
            let mut columns = builders.iter_mut().zip(&wanted).zip(batch.columns());
            let pushed =
                columns.try_for_each(|((builder, &index), array)| builder.push(array, &file.columns[index].kind));
            pushed.ok_or_else(|| broken("a column is not of the type that it declares"))
        })?;
        for (builder, index) in builders.into_iter().zip(wanted) {
            let (column, values) = (&mut table.columns[index], builder.finish());
            let is_text = column.origin == Origin::Plain && file.columns[index].kind == Kind::Text;
            if is_text && !entry.parse_text && !holds_labels(entry, &column.name) && is_mostly_numbers(&values) {
                column.notices.push(Notice::warning(format!(
                    "column {} holds numbers stored as text, which count as categories (`parse_text`, `categorical`)",
                    quoted(&column.name)
                )));
            }
            column.values = Ok(values);
            if is_text && entry.parse_text {
                judge_text(&mut table, index, entry);
            }
        }
        Ok(table)
    })
}

/// The file's columns, each with the reason why it has no values unless it is decoded.
fn undecoded(file: &ParquetFile) -> Table {
    let pandas: Value = file.remark("pandas").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let index_columns = pandas["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
    let column = |declared: &Declared| {
        let name = declared.name.as_str();
        let origin = match () {
            () if name.starts_with("__index_level_") || index_columns.iter().any(|index| index == name) => {
                Origin::Index
            }
            () if declared.is_categorical() => Origin::Nominal,
            () => Origin::Plain,
        };
        let reason = match declared.kind {
            Kind::Nested(what) => format!("holds {what}, which cannot be used; flatten it, or list it under `drop`"),
            _ => "is under `drop`, so it was not read".to_owned(),
        };
        Column::new(name, Err(Problem::new(format!("column {} {reason}", quoted(name)))), origin)
    };
    let mut table = Table { columns: file.columns.iter().map(column).collect(), rows: file.rows, ..Table::default() };
    table.settle_names();
    table
}

/// What one stray word makes of a column of numbers in pandas.
fn is_mostly_numbers(values: &Values) -> bool {
    let Values::Categories(categories) = values else { return false };
    let numbers = categories.levels.iter().filter(|level| level.trim().parse::<f64>().is_ok()).count();
    numbers * 2 > categories.levels.len().max(FEW_LEVELS)
}

impl Declared {
    /// Ordered categories that are numbers stay numbers, which keeps their order.
    fn is_categorical(&self) -> bool {
        self.is_dictionary && (self.kind == Kind::Text || (self.kind == Kind::Integer && !self.is_ordered))
    }
}

impl Builder {
    fn new(declared: &Declared, rows: usize, entry: &DatasetEntry) -> Result<Self> {
        let holds_labels = declared.is_categorical() || holds_labels(entry, &declared.name);
        let unit = match declared.kind {
            Kind::Boolean => Unit::Boolean,
            Kind::Integer if !holds_labels => Unit::Plain,
            Kind::Real => Unit::Plain,
            Kind::Moment | Kind::Span | Kind::MonthsDaysMillis => Unit::Seconds,
            _ => return Interner::with_room(rows).map(Self::Labels),
        };
        Ok(Self::Numbers(limits::room_for(rows)?, unit))
    }

    fn push(&mut self, array: &dyn Array, kind: &Kind) -> Option<()> {
        match self {
            Self::Numbers(numbers, _) => cells::push_numbers(array, numbers)?,
            Self::Labels(labels) => cells::labels(array, kind)?.iter().for_each(|label| labels.push(label.as_deref())),
        }
        Some(())
    }

    fn finish(self) -> Values {
        match self {
            Self::Numbers(numbers, unit) => Values::Numbers(numbers, unit),
            Self::Labels(labels) => labels.finish(),
        }
    }
}
