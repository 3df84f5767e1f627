//! From a table to what a learner sees: each column's role, the dataset's description, its splits and its matrices.
//!
//! `dataset` does that for one table, and `study` for every dataset of a study file. `honesty` finds what would make a
//! score flatter, `partition` says which rows go where, and `recipe` turns them into numbers.

mod caution;
mod dataset;
mod describe;
mod examples;
mod features;
mod filter;
mod folds;
mod honesty;
mod leaks;
mod memo;
mod new_rows;
mod new_table;
mod partition;
mod proposal;
mod queries;
mod reading;
mod recipe;
mod repair;
mod roles;
mod sample;
mod study;
mod survival;
mod target;
mod task;
mod totals;
mod variance;

pub use self::caution::Familiar;
pub use self::dataset::LoadedDataset;
pub use self::memo::Memo;
pub use self::new_rows::NewRows;
pub use self::new_table::{Expected, NewTable};
pub use self::partition::Separation;
pub use self::proposal::Proposal;
pub use self::reading::Reading;
pub use self::recipe::{Encoding, Extra, FeatureEncoding, Recipe, STAND_INS, ValueEncoding};
pub use self::study::{prepare_study, prepare_study_with};
