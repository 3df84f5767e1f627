//! Numbers as they were typed.

use std::collections::HashMap;

/// Where each value occurs this often on average, numbers may be codes.
const REPEATS_OF_CODES: usize = 5;
/// Past this, not every whole number is an f64.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// How each of a column's first distinct values was typed.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    first: HashMap<u64, Box<str>>,
    room: usize,
    values: usize,
    /// Two spellings of one number that may be different labels, such as 1.1 and 1.10.
    twins: Option<[String; 2]>,
    /// They are padded with zeros or too long to be exact, as no measurement is.
    are_twins_codes: bool,
}

impl Spellings {
    /// Stops looking once it has seen `room` distinct values.
    pub fn with_room(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    pub fn add(&mut self, value: f64, field: &str) {
        if self.is_full() {
            return;
        }
        self.values += 1;
        let first = self.first.entry((value + 0.0).to_bits()).or_insert_with(|| field.into());
        if self.twins.is_none() && **first != *field && may_be_different_labels(first, field) {
            let is_padded = |text: &str| text.starts_with("00") && !text.contains('.');
            self.are_twins_codes = value.abs() >= EXACT_INTEGERS || is_padded(first) || is_padded(field);
            self.twins = Some([first.to_string(), field.to_owned()]);
        }
    }

    fn is_full(&self) -> bool {
        self.first.len() >= self.room
    }

    pub fn of(&self, value: f64) -> Option<&str> {
        self.first.get(&(value + 0.0).to_bits()).map(AsRef::as_ref)
    }

    /// Among measurements, 1.5 beside 1.50 is only untidy.
    pub fn twins(&self) -> Option<&[String; 2]> {
        let may_be_codes = !self.is_full() && self.values >= REPEATS_OF_CODES * self.first.len();
        self.twins.as_ref().filter(|_| may_be_codes || self.are_twins_codes)
    }
}

/// Not so for 1 and 1.0, or .5 and 0.5, which programs write for one label.
fn may_be_different_labels(first: &str, second: &str) -> bool {
    fn digits(text: &str) -> Option<(&str, &str)> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        let fraction = if fraction.bytes().all(|byte| byte == b'0') { "" } else { fraction };
        is_plain.then_some((if whole == "0" { "" } else { whole }, fraction))
    }
    digits(first).zip(digits(second)).is_some_and(|(first, second)| first != second)
}
