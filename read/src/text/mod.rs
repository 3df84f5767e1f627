//! Text as people and programs write it: lines, fields, and the spellings of values.

pub mod date;
pub mod decode;
pub mod duration;
pub mod fields;
pub mod lines;
pub mod number;
pub mod period;
pub mod terse;
pub mod unit;
pub mod words;
