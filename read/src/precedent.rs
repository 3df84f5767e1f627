//! How one file was read, kept so that a later file of a few rows need not show it all again.

use std::collections::BTreeMap;

use coppice_study::file::{DateOrder, DecimalMark, TextEncoding};
use serde::{Deserialize, Serialize};

use crate::names::same_name;

/// It settles only what the later file leaves in doubt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precedent {
    /// Unless it was Unicode.
    pub encoding: Option<TextEncoding>,
    pub delimiter: Option<char>,
    /// By column, for those whose values showed one.
    pub decimal: BTreeMap<String, DecimalMark>,
    pub date_order: BTreeMap<String, DateOrder>,
    /// By column, for numbers that were written with one.
    pub unit: BTreeMap<String, String>,
    /// The least and the greatest value of each column of numbers or times. A model of release 0.2.0 has none.
    pub range: BTreeMap<String, [f64; 2]>,
    /// Each row to predict must keep its place, so one of empty values between others is a row. Labels stay as they
    /// are typed, since the model may know NA as one.
    #[serde(skip)]
    pub is_for_prediction: bool,
}

pub fn of_column<T: Clone>(by_column: &BTreeMap<String, T>, name: &str) -> Option<T> {
    let alike = || by_column.iter().find(|(earlier, _)| same_name(earlier, name)).map(|(_, value)| value);
    by_column.get(name).or_else(alike).cloned()
}
