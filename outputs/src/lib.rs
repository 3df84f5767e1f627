//! The output folder: its names, and writing and reading its tables in batches. Nothing here knows of SQL or gRPC.
//!
//! A coordinator hands its rows to a [`FolderPublisher`], which writes the tables and runs [`serve_as_analyst`] in a
//! child process. A client puts the files in place with a [`FolderWriter`], and [`read`] opens them again.
//! A ledger in each folder says which files are Coppice's, and no other is replaced or removed.

mod analysis;
mod analyst;
mod destination;
mod error;
mod folder;
mod frame;
mod ledger;
mod model;
pub mod names;
mod parquet;
pub mod prepared;
mod publisher;
mod read;
mod scratch;
pub mod study_file;
mod table_writer;
mod tables;
mod token_file;

pub use self::analysis::{of_analysis, of_comparison, of_trials};
pub use self::analyst::{AnalystCommand, serve_as_analyst};
pub use self::destination::Destination;
pub use self::error::OutputError;
pub use self::folder::{Files, FolderWriter, check_room_for_study, check_room_for_tables, write};
pub use self::frame::read_frame;
pub use self::model::{ModelFolder, read_model};
pub use self::names::folder_name;
pub use self::parquet::{has_column, write_frame};
pub use self::publisher::FolderPublisher;
pub use self::read::{Tables, read, read_record};
pub use self::scratch::Scratch;
pub use self::table_writer::TableWriter;
pub use self::token_file::write_token;
