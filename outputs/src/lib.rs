//! The output folder: its names, and writing and reading its tables in batches. Nothing here knows of SQL or gRPC.
//!
//! A coordinator hands its rows to a [`FolderPublisher`], which writes the tables and runs [`serve_as_analyst`] in a
//! child process. A client puts the files in place with a [`FolderWriter`], and [`read`] opens them again.

mod analysis;
mod analyst;
mod error;
mod folder;
mod frame;
pub mod names;
mod parquet;
pub mod prepared;
mod publisher;
mod read;
mod scratch;
mod tables;

pub use self::analysis::of_analysis;
pub use self::analyst::{AnalystCommand, serve_as_analyst};
pub use self::error::OutputError;
pub use self::folder::{Files, FolderWriter, replace, write};
pub use self::frame::read_frame;
pub use self::names::folder_name;
pub use self::parquet::write_frame;
pub use self::publisher::FolderPublisher;
pub use self::read::{Tables, read, read_record};
pub use self::scratch::Scratch;
