//! Opening a Parquet file, and reading chosen columns of it in batches.

use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use coppice_study::file::DatasetEntry;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetStatisticsPolicy;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::cells::Kind;
use super::table::{Declared, Layout};
use crate::error::{Problem, Result};
use crate::formats::batches::{BATCH_CELLS, Batches};
use crate::formats::guard::{damaged, without_panic};
use crate::limits;
use crate::precedent::Precedent;
use crate::table::Table;

const LEAST_BATCH_ROWS: usize = 64;

pub struct ParquetFile {
    file: File,
    metadata: ArrowReaderMetadata,
    pub columns: Vec<Declared>,
    pub rows: usize,
}

pub fn read_parquet(file: File, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    without_panic("Parquet", || {
        let file = ParquetFile::open(file)?;
        let layout = Layout { columns: &file.columns, rows: file.rows, pandas: file.remark("pandas") };
        layout.read(entry, precedent, batches, |wanted, visit| file.read(wanted, visit))
    })
}

impl ParquetFile {
    pub fn open(file: File) -> Result<Self> {
        let declared = ArrowReaderMetadata::load(&file, options()).map_err(broken)?;
        let stored = declared.parquet_schema().root_schema().get_fields();
        let fields = || declared.schema().fields().iter().zip(stored);
        let columns: Vec<_> = fields().map(|(field, stored)| declare(field, stored)).collect();

        // Some writers leave the footer's own count at 0.
        let groups = declared.metadata().row_groups();
        let total = |size: fn(&_) -> i64| groups.iter().map(|group| size(group) as u64).fold(0, u64::saturating_add);
        let rows = total(|group| group.num_rows()) as usize;
        limits::check_shape(rows, columns.len())?;
        if total(|group| group.total_byte_size()) > limits::UNPACKED_BYTES {
            let limit = limits::UNPACKED_BYTES >> 30;
            return Err(Problem::new(format!("the file unpacks to more than the limit of {limit} GiB")));
        }

        let wanted = Schema::new(Vec::from_iter(fields().map(|(field, stored)| as_decoded(field, stored))));
        let mut metadata = declared.clone();
        if wanted.fields() != declared.schema().fields() {
            let options = options().with_schema(Arc::new(wanted));
            let options = options.with_parquet_schema(with_raw_intervals(stored).map_err(broken)?);
            metadata = ArrowReaderMetadata::load(&file, options).map_err(broken)?;
        }
        Ok(Self { file, metadata, columns, rows })
    }

    /// The value that the writer stored under `key`.
    pub fn remark(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.metadata().file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
    }

    /// Visits all rows of the columns at `wanted`, which must be ascending. No other column is decoded.
    pub fn read(&self, wanted: &[usize], mut visit: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
        if wanted.is_empty() || self.rows == 0 {
            return Ok(());
        }
        let file = self.file.try_clone().map_err(broken)?;
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), wanted.iter().copied());
        let mut reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone()).with_projection(mask);
        // The library cuts a batch size down to the footer's count of rows.
        if self.metadata.metadata().file_metadata().num_rows() > 0 {
            reader = reader.with_batch_size((BATCH_CELLS / wanted.len()).max(LEAST_BATCH_ROWS));
        }
        let miscounted = || broken("its counts of rows disagree");
        let mut rows_left = self.rows;
        for batch in reader.build().map_err(broken)? {
            let batch = batch.map_err(broken)?;
            rows_left = rows_left.checked_sub(batch.num_rows()).ok_or_else(miscounted)?;
            visit(&batch)?;
        }
        if rows_left == 0 { Ok(()) } else { Err(miscounted()) }
    }
}

fn declare(field: &Field, stored: &Type) -> Declared {
    let kind = match stored.get_basic_info().logical_type_ref() {
        _ if is_interval(stored) => Kind::MonthsDaysMillis,
        Some(LogicalType::Uuid) if field.data_type() == &DataType::FixedSizeBinary(16) => Kind::Uuid,
        _ => Kind::of(&as_decoded(field, stored)),
    };
    Declared::new(field, kind)
}

pub fn broken(cause: impl std::fmt::Display) -> Problem {
    damaged("Parquet", cause)
}

/// Statistics are of no use here, and writers have often got them wrong.
fn options() -> ArrowReaderOptions {
    ArrowReaderOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
}

/// The type to decode a column as, where the library's own choice would lose values.
fn as_decoded(field: &Field, stored: &Type) -> Field {
    let data_type = match field.data_type() {
        // Keys of 8 bits overflow where row groups have different dictionaries.
        DataType::Dictionary(_, values) => values.as_ref().clone(),
        // Spark's timestamps reach the year 9999, and nanoseconds only 2262.
        DataType::Timestamp(_, zone) if stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96 => {
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        _ if is_interval(stored) => DataType::FixedSizeBinary(12),
        other => other.clone(),
    };
    field.clone().with_data_type(data_type)
}

fn is_interval(stored: &Type) -> bool {
    stored.is_primitive() && stored.get_basic_info().converted_type() == ConvertedType::INTERVAL
}

/// The file's schema with each INTERVAL as its plain 12 bytes, because the library would drop the months.
fn with_raw_intervals(columns: &[TypePtr]) -> Result<Arc<SchemaDescriptor>, ParquetError> {
    let raw = |stored: &TypePtr| match is_interval(stored) {
        true => Type::primitive_type_builder(stored.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY)
            .with_repetition(stored.get_basic_info().repetition())
            .with_id(stored.get_basic_info().has_id().then(|| stored.get_basic_info().id()))
            .with_length(12)
            .build()
            .map(Arc::new),
        false => Ok(stored.clone()),
    };
    let root = Type::group_type_builder("schema").with_fields(columns.iter().map(raw).collect::<Result<_, _>>()?);
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root.build()?))))
}
