//! Parquet, through polars. Calls into it take whole columns, because it is compiled without optimisation.

use std::fs::File;
use std::path::Path;

use coppice_study::file::DatasetEntry;
use coppice_study::{self as study, Frame};
use polars::prelude::{
    Column as PolarsColumn, DataFrame, DataType, ParallelStrategy, ParquetReader, ParquetWriter, PolarsError,
    PolarsResult, SerReader, TimeUnit,
};

use crate::error::{DataError, Problem, Result, quoted};
use crate::limits;
use crate::read::guard::{damaged, without_panic};
use crate::read::{Input, holds_labels};
use crate::table::{Column, Interner, Origin, Table, Unit, Values};
use crate::text::lines::unreadable;

/// How many cells polars holds at once, beside the table that is being built.
const BATCH_CELLS: usize = 2_000_000;
/// So few numbers may well be codes.
const FEW_LEVELS: usize = 20;
/// Fixed, so that the bytes do not depend on the number of cores.
const ROW_GROUP: usize = 1 << 18;

/// Equal frames give equal bytes. NaN stays NaN, and `None` is null.
pub fn write_frame(frame: &Frame) -> Result<Vec<u8>, DataError> {
    let columns = frame.columns.iter().map(|(name, column)| match column {
        study::Column::Int(cells) => PolarsColumn::new(name.into(), cells),
        study::Column::Float(cells) => PolarsColumn::new(name.into(), cells),
        study::Column::Bool(cells) => PolarsColumn::new(name.into(), cells),
        study::Column::Text(cells) => PolarsColumn::new(name.into(), cells),
    });
    let mut bytes = Vec::new();
    DataFrame::new(frame.rows(), columns.collect())
        .and_then(|mut frame| ParquetWriter::new(&mut bytes).with_row_group_size(Some(ROW_GROUP)).finish(&mut frame))
        .map_err(|error| Problem::environment(format!("it cannot be written: {error}")).of("a Parquet file"))?;
    Ok(bytes)
}

/// Any type but integers, floats and booleans comes back as text.
pub fn read_frame(path: &Path) -> Result<Frame, DataError> {
    let mut frame = Frame::default();
    let add = |column: &PolarsColumn| {
        let cells = match column.dtype() {
            DataType::Boolean => study::Column::Bool(column.bool()?.iter().collect()),
            kind if kind.is_integer() => study::Column::Int(column.cast(&DataType::Int64)?.i64()?.iter().collect()),
            kind if kind.is_float() || kind.is_decimal() || kind.is_null() => {
                study::Column::Float(column.cast(&DataType::Float64)?.f64()?.iter().collect())
            }
            _ => study::Column::Text(
                column.cast(&DataType::String)?.str()?.iter().map(|text| text.map(str::to_owned)).collect(),
            ),
        };
        frame.columns.push((column.name().to_string(), cells));
        Ok(())
    };
    Input::File(path)
        .seekable()
        .and_then(|file| for_each_column(&file, add))
        .map_err(|problem| problem.of(path.display()))?;
    Ok(frame)
}

pub(crate) fn read_table(file: File, entry: &DatasetEntry) -> Result<Table> {
    let mut columns = Vec::new();
    let rows = for_each_column(&file, |column| {
        let (name, kind) = (column.name().as_str(), column.dtype());
        let origin = match () {
            () if name.starts_with("__index_level_") => Origin::Index,
            () if kind.is_categorical() || kind.is_enum() => Origin::Nominal,
            () => Origin::Plain,
        };
        let unusable = || {
            Problem::new(format!(
                "column {} has the type {kind}, which cannot be used; list it under `drop`",
                quoted(name)
            ))
        };
        let values = values(column, holds_labels(entry, name))?;
        let is_suspect =
            kind.is_string() && !holds_labels(entry, name) && values.as_ref().is_some_and(is_mostly_numbers);
        let notice = is_suspect.then(|| {
            format!(
                "warning: column {} holds numbers stored as text, which count as categories (`categorical`)",
                quoted(name)
            )
        });
        columns.push(Column { notice, ..Column::new(name, values.ok_or_else(unusable), origin) });
        Ok(())
    })?;
    Ok(Table { columns, rows, ..Table::default() })
}

/// What one stray word makes of a column of numbers in pandas.
fn is_mostly_numbers(values: &Values) -> bool {
    let Values::Categories(own) = values else { return false };
    own.levels.iter().filter(|level| level.trim().parse::<f64>().is_ok()).count() * 2 > own.levels.len().max(FEW_LEVELS)
}

/// Gives the number of rows.
fn for_each_column(file: &File, mut visit: impl FnMut(&PolarsColumn) -> PolarsResult<()>) -> Result<usize> {
    let broken = |error: PolarsError| damaged("Parquet", error);
    let open = || file.try_clone().map(ParquetReader::new).map_err(unreadable);
    without_panic("Parquet", || {
        let mut reader = open()?;
        let (width, metadata) =
            (reader.schema().map_err(broken)?.len(), reader.get_metadata().map_err(broken)?.clone());
        let rows = metadata.num_rows;
        limits::check_shape(rows, width)?;
        let sum = |size: fn(&_) -> usize| metadata.row_groups.iter().map(size).fold(0, usize::saturating_add);
        if sum(|group| group.num_rows()) != rows {
            return Err(damaged("Parquet", "its counts of rows disagree"));
        }
        if sum(|group| group.total_byte_size()) as u64 > limits::UNPACKED_BYTES {
            return Err(Problem::new(format!(
                "the file unpacks to more than the limit of {} GiB",
                limits::UNPACKED_BYTES >> 30
            )));
        }
        for batch in Vec::from_iter(0..width).chunks((BATCH_CELLS / rows.max(1)).max(1)) {
            let mut reader = open()?.read_parallel(ParallelStrategy::None).with_projection(Some(batch.to_vec()));
            reader.set_metadata(metadata.clone());
            let frame = reader.finish().map_err(broken)?;
            if frame.width() != batch.len() || frame.columns().iter().any(|column| column.len() != rows) {
                return Err(damaged("Parquet", "its columns differ in length"));
            }
            frame.columns().iter().try_for_each(&mut visit).map_err(broken)?;
        }
        Ok(rows)
    })
}

/// `None` for lists, structs and bytes.
fn values(column: &PolarsColumn, holds_labels: bool) -> PolarsResult<Option<Values>> {
    let seconds = |ticks_a_second: i64| -> PolarsResult<Values> {
        // Whole seconds and the fraction apart, as for dates in text, so that both give the same bits.
        let convert = |ticks: i64| {
            ticks.div_euclid(ticks_a_second) as f64 + ticks.rem_euclid(ticks_a_second) as f64 / ticks_a_second as f64
        };
        let ticks = column.to_physical_repr();
        Ok(Values::Numbers(ticks.i64()?.iter().map(|ticks| ticks.map_or(f64::NAN, convert)).collect(), Unit::Seconds))
    };
    Ok(Some(match column.dtype() {
        DataType::Boolean => Values::Numbers(floats(column)?, Unit::Boolean),
        DataType::Date => Values::Numbers(
            floats(&column.to_physical_repr())?.into_iter().map(|days| days * 86_400.0).collect(),
            Unit::Seconds,
        ),
        DataType::Datetime(TimeUnit::Milliseconds, _) | DataType::Duration(TimeUnit::Milliseconds) => seconds(1000)?,
        DataType::Datetime(TimeUnit::Microseconds, _) | DataType::Duration(TimeUnit::Microseconds) => {
            seconds(1_000_000)?
        }
        DataType::Datetime(..) | DataType::Duration(_) | DataType::Time => seconds(1_000_000_000)?,
        kind if kind.is_string() || kind.is_categorical() || kind.is_enum() || (kind.is_integer() && holds_labels) => {
            let mut categories = Interner::default();
            column.cast(&DataType::String)?.str()?.iter().for_each(|text| categories.push(text));
            categories.finish()
        }
        kind if kind.is_primitive_numeric() || kind.is_decimal() || kind.is_null() => {
            Values::Numbers(floats(column)?, Unit::Plain)
        }
        _ => return Ok(None),
    }))
}

fn floats(column: &PolarsColumn) -> PolarsResult<Vec<f64>> {
    let mut numbers = Vec::with_capacity(column.len());
    for chunk in column.cast(&DataType::Float64)?.f64()?.downcast_iter() {
        match chunk.validity() {
            None => numbers.extend_from_slice(chunk.values()),
            Some(_) => numbers.extend(chunk.iter().map(|number| number.copied().unwrap_or(f64::NAN))),
        }
    }
    Ok(numbers)
}
