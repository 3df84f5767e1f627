//! Writing tables as Parquet files. Equal tables give equal bytes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch};
use arrow_schema::{Field, Schema};
use coppice_study::{Column, Frame};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};

/// The writer holds this many rows in memory, encoded.
const ROW_GROUP: usize = 1 << 18;
const ROW_GROUP_CELLS: usize = 2_000_000;
/// Each column has a compressor, whose memory follows the size of a page.
const PAGE_BYTES: usize = 1 << 16;

/// Writes one file from batches that all have the columns of the first.
pub(crate) struct ParquetWriter<W: Write + Send>(ArrowWriter<W>);

impl<W: Write + Send> ParquetWriter<W> {
    /// Starts the file with the rows of `first`, which may have none.
    pub fn new(sink: W, first: &RecordBatch) -> io::Result<Self> {
        Self::with(WriterProperties::builder().set_max_row_group_row_count(Some(ROW_GROUP)), sink, first)
    }

    /// The same for a table of any width whose numbers seldom repeat.
    pub fn of_measurements(sink: W, first: &RecordBatch) -> io::Result<Self> {
        let rows = (ROW_GROUP_CELLS / first.num_columns().max(1)).max(1);
        let properties = WriterProperties::builder().set_dictionary_enabled(false).set_data_page_size_limit(PAGE_BYTES);
        Self::with(properties.set_max_row_group_row_count(Some(rows)), sink, first)
    }

    fn with(properties: WriterPropertiesBuilder, sink: W, first: &RecordBatch) -> io::Result<Self> {
        let properties = properties.set_compression(Compression::ZSTD(ZstdLevel::default()));
        let mut writer = Self(ArrowWriter::try_new(sink, first.schema(), Some(properties.build()))?);
        writer.write(first).map(|()| writer)
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        Ok(self.0.write(batch)?)
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.into_inner()?)
    }
}

/// Whether a Parquet file has a column of this name. It reads no rows.
pub fn has_column(path: &Path, name: &str) -> bool {
    let reader = File::open(path).ok().and_then(|file| ParquetRecordBatchReaderBuilder::try_new(file).ok());
    reader.is_some_and(|reader| reader.schema().column_with_name(name).is_some())
}

/// A whole file. An empty cell is null.
pub fn write_frame(frame: &Frame) -> io::Result<Vec<u8>> {
    ParquetWriter::new(Vec::new(), &batch_of(frame)?)?.finish()
}

/// A whole file of a learner's input, in which NaN stays NaN.
pub(crate) fn write_matrix<'a>(columns: impl IntoIterator<Item = (&'a str, &'a [f64])>) -> io::Result<Vec<u8>> {
    let array = |values: &[f64]| -> ArrayRef { Arc::new(Float64Array::from(values.to_vec())) };
    let batch = batch(columns.into_iter().map(|(name, values)| (name, array(values))))?;
    ParquetWriter::new(Vec::new(), &batch)?.finish()
}

pub(crate) fn batch_of(frame: &Frame) -> io::Result<RecordBatch> {
    batch(frame.columns.iter().map(|(name, column)| (name.as_str(), array_of(column))))
}

fn array_of(column: &Column) -> ArrayRef {
    match column {
        Column::Int(cells) => Arc::new(Int64Array::from_iter(cells)),
        Column::Bool(cells) => Arc::new(BooleanArray::from_iter(cells)),
        Column::Float(_) => Arc::new(Float64Array::from_iter(column.numbers())),
        Column::Text(_) | Column::Coded { .. } => {
            Arc::new(LargeStringArray::from_iter(column.values().map(|value| Some(value?.to_string()))))
        }
    }
}

fn batch<'a>(columns: impl Iterator<Item = (&'a str, ArrayRef)>) -> io::Result<RecordBatch> {
    let (fields, arrays): (Vec<_>, _) =
        columns.map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array)).unzip();
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map_err(io::Error::other)
}
