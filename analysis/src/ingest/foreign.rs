//! The columns of tables that other tools and people wrote.

use coppice_study::{Column, Frame};

pub const DATASET_COLUMNS: [&str; 5] = ["dataset", "data set", "dataset_name", "dataset_id", "task_id"];
/// Rows that differ only in these are measurements of the same thing.
pub const REPLICATE_COLUMNS: [&str; 5] = ["repeat", "fold", "split", "run", "seed"];

/// The column with the first of these names that the table has, in any letter case.
pub fn find_column<'a>(table: &'a Frame, names: &[&str]) -> Option<&'a (String, Column)> {
    names.iter().find_map(|wanted| table.columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)))
}

/// Whether it is pandas' index, or R's row names.
pub fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
}

pub fn holds_numbers(column: &Column) -> bool {
    column.numbers().any(|number| number.is_some())
}
