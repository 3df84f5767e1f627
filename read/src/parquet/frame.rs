//! Frames of results, to Parquet and back.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch};
use arrow_schema::{Field, Schema};
use coppice_study::{Column, Frame};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use super::cells::{self, Kind};
use super::file::ParquetFile;
use crate::error::{DataError, Problem, Result, quoted};
use crate::formats::guard::without_panic;
use crate::formats::input::Input;

/// The writer holds this many rows in memory, encoded.
const ROW_GROUP: usize = 1 << 18;

/// Writes one file from frames that all have the columns of the first.
pub struct FrameWriter<W: Write + Send>(ArrowWriter<W>);

impl<W: Write + Send> FrameWriter<W> {
    /// Starts the file with the rows of `first`, which may have none.
    pub fn new(sink: W, first: &Frame) -> Result<Self, DataError> {
        let batch = batch_of(first)?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_max_row_group_row_count(Some(ROW_GROUP));
        let mut writer = ArrowWriter::try_new(sink, batch.schema(), Some(properties.build())).map_err(unwritable)?;
        writer.write(&batch).map_err(unwritable)?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, frame: &Frame) -> Result<(), DataError> {
        self.0.write(&batch_of(frame)?).map_err(unwritable)
    }

    pub fn finish(self) -> Result<W, DataError> {
        self.0.into_inner().map_err(unwritable)
    }
}

/// Equal frames give equal bytes. NaN stays NaN, and `None` is null.
pub fn write_frame(frame: &Frame) -> Result<Vec<u8>, DataError> {
    FrameWriter::new(Vec::new(), frame)?.finish()
}

/// Any type but integers, floats and booleans comes back as text.
pub fn read_frame(path: &Path) -> Result<Frame, DataError> {
    let read = || {
        let file = ParquetFile::open(Input::File(path).seekable()?)?;
        let empty = |kind: &Kind| match kind {
            Kind::Boolean => Column::Bool(Vec::new()),
            Kind::Integer => Column::Int(Vec::new()),
            Kind::Real => Column::Float(Vec::new()),
            _ => Column::Text(Vec::new()),
        };
        let mut columns: Vec<_> =
            file.columns.iter().map(|column| (column.name.clone(), empty(&column.kind))).collect();
        file.read(&Vec::from_iter(0..columns.len()), |batch| {
            for (((name, column), declared), array) in columns.iter_mut().zip(&file.columns).zip(batch.columns()) {
                let nested = || Problem::new(format!("column {} holds nested values; remove it", quoted(name)));
                append(column, array, &declared.kind).ok_or_else(nested)?;
            }
            Ok(())
        })?;
        Ok(Frame { columns })
    };
    without_panic("Parquet", read).map_err(|problem| problem.of(path.display()))
}

fn append(column: &mut Column, array: &dyn Array, kind: &Kind) -> Option<()> {
    match column {
        Column::Bool(flags) => flags.extend(array.as_boolean_opt()?),
        Column::Int(wholes) => wholes.extend(cells::integers(array)?.iter().map(|&whole| whole?.try_into().ok())),
        Column::Float(floats) => {
            let (mut numbers, nulls) = (Vec::new(), array.logical_nulls());
            cells::push_numbers(array, &mut numbers)?;
            let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            floats.extend(numbers.into_iter().enumerate().map(|(row, number)| is_valid(row).then_some(number)));
        }
        Column::Text(texts) => {
            texts.extend(cells::labels(array, kind)?.into_iter().map(|text| text.map(Cow::into_owned)))
        }
    }
    Some(())
}

fn batch_of(frame: &Frame) -> Result<RecordBatch, DataError> {
    let array = |(_, column): &(String, Column)| -> ArrayRef {
        match column {
            Column::Int(cells) => Arc::new(Int64Array::from_iter(cells)),
            Column::Float(cells) => Arc::new(Float64Array::from_iter(cells)),
            Column::Bool(cells) => Arc::new(BooleanArray::from_iter(cells)),
            Column::Text(cells) => Arc::new(LargeStringArray::from_iter(cells)),
        }
    };
    let arrays: Vec<_> = frame.columns.iter().map(array).collect();
    let fields = frame.columns.iter().zip(&arrays);
    let fields = fields.map(|((name, _), array)| Field::new(name, array.data_type().clone(), true));
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    if arrays.is_empty() { Ok(RecordBatch::new_empty(schema)) } else { RecordBatch::try_new(schema, arrays) }
        .map_err(unwritable)
}

fn unwritable(error: impl std::fmt::Display) -> DataError {
    Problem::environment(format!("it cannot be written: {error}")).of("a Parquet file")
}
