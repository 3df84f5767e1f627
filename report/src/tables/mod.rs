//! The tables.

pub mod collection;
pub mod cost;
pub mod scenario;
pub mod tuning;
pub mod verdicts;

use coppice_analysis::{Estimate, Measure};

use crate::table::Cell;
use crate::text;

/// The first cell of a row: its text on the first row of a run, and empty on the rest.
fn leading(index: usize, text: impl FnOnce() -> String) -> Cell {
    Cell::new(if index == 0 { text() } else { String::new() })
}

fn optional(value: Option<f64>, write: impl FnOnce(f64) -> String) -> Cell {
    Cell::new(text::optional(value, write))
}

fn count(number: usize) -> Cell {
    Cell::new(text::human_count(number as u64))
}

fn words(text: Option<String>) -> Cell {
    Cell::new(text.unwrap_or_else(|| text::MISSING.to_owned()))
}

/// A comparable gain, and its interval.
fn gain(measure: &Measure, gain: Option<Estimate>) -> [Cell; 2] {
    let texts = [gain.map(|gain| measure.gain(gain.value)), gain.and_then(|gain| measure.gain_interval(&gain))];
    texts.map(|text| words(text.map(text::with_minus)))
}
