//! Parquet files as tables, through the `parquet` crate.

mod cells;
mod feather;
mod file;
mod table;

pub(crate) use self::feather::read_feather;
pub(crate) use self::file::read_parquet;
