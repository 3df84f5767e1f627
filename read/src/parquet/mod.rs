//! Parquet, through the `parquet` crate: datasets as tables, and results as frames.

mod cells;
mod file;
mod frame;
mod table;

pub use self::frame::{FrameWriter, read_frame, write_frame};
pub(crate) use self::table::read_table;
