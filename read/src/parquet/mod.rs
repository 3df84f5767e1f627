//! Parquet files as tables, through the `parquet` crate.

mod cells;
mod file;
mod table;

pub(crate) use self::table::read_table;
