//! From files and OpenML to prepared splits.
//!
//! `read` turns a file into a table of typed columns, with the help of `text`. `prepare` gives each column its role,
//! describes the dataset and splits it. `study` does that for every dataset of a study file.

mod error;
pub mod limits;
mod memo;
pub mod openml;
#[cfg(feature = "parquet")]
pub mod parquet;
mod prepare;
mod read;
mod sources;
mod study;
mod table;
mod text;
mod values;

pub use self::error::{DataError, Problem};
pub use self::memo::Memo;
pub use self::prepare::{
    Encoding, FeatureEncoding, LoadedDataset, NewRows, Proposal, Reading, Separation, ValueEncoding,
};
pub use self::read::{Input, read_table};
pub use self::sources::dataset_name;
pub use self::study::{prepare_study, prepare_study_with};
pub use self::table::{Cell, Table};
