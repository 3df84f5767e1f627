//! Feather, which is Arrow's own file format, and Arrow's streams.

use std::fs::File;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use coppice_study::file::DatasetEntry;

use super::cells::Kind;
use super::table::{Declared, Layout};
use crate::error::{Problem, Result};
use crate::formats::batches::Batches;
use crate::formats::guard::{damaged, without_panic};
use crate::limits;
use crate::precedent::Precedent;
use crate::table::Table;

pub fn read_feather(file: File, is_stream: bool, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    without_panic("Feather", || {
        let reader: Box<dyn RecordBatchReader> = match is_stream {
            true => Box::new(StreamReader::try_new_buffered(file, None).map_err(broken)?),
            false => Box::new(FileReader::try_new_buffered(file, None).map_err(broken)?),
        };
        let schema = reader.schema();
        let columns = Vec::from_iter(schema.fields().iter().map(|field| Declared::new(field, Kind::of(field))));
        // The file does not say how many rows it has until they are read.
        let (mut batches, mut rows) = (Vec::<RecordBatch>::new(), 0usize);
        for batch in reader {
            let batch = batch.map_err(broken)?;
            rows = rows.saturating_add(batch.num_rows());
            limits::check_shape(rows, columns.len())?;
            batches.push(batch);
        }
        let layout = Layout { columns: &columns, rows, pandas: schema.metadata().get("pandas").map(String::as_str) };
        layout.read(entry, precedent, &mut Batches::default(), |wanted, visit| {
            batches.into_iter().try_for_each(|batch| visit(&batch.project(wanted).map_err(broken)?))
        })
    })
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    damaged("Feather", cause)
}
