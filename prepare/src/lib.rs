//! From a table to what a learner sees: each column's role, the dataset's description, its splits and its matrices.
//!
//! `dataset` does that for one table, and `study` for every dataset of a study file.

mod dataset;
mod describe;
mod encode;
mod features;
mod filter;
mod folds;
mod leaks;
mod memo;
mod new_rows;
mod new_table;
mod partition;
mod proposal;
mod reading;
mod repair;
mod roles;
mod sample;
mod study;
mod target;
mod task;
mod totals;

pub use self::dataset::LoadedDataset;
pub use self::encode::{Encoding, FeatureEncoding, ValueEncoding};
pub use self::folds::Separation;
pub use self::memo::Memo;
pub use self::new_rows::NewRows;
pub use self::proposal::Proposal;
pub use self::reading::Reading;
pub use self::study::{prepare_study, prepare_study_with};
