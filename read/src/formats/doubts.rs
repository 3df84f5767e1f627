//! Watching a column's fields for guesses that can lose information.

use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use crate::error::{listed, quoted};
use crate::text::date::{self, Calendar};
use crate::text::number;
use crate::values::Categories;

/// Two-digit years past this one are more likely a century early than in the future.
const LAST_LIKELY_YEAR: i32 = 2029;
const LIKE_CODES_SHARE: f64 = 0.8;
/// The first number in each unit: each currency, per cent, and none.
#[derive(Default)]
pub struct Units(Vec<(&'static str, String)>);

impl Units {
    pub fn add(&mut self, value: f64, field: &str) {
        let unit = number::unit(field);
        if value != 0.0 && self.0.iter().all(|(seen, _)| *seen != unit) {
            self.0.push((unit, field.to_owned()));
        }
    }

    pub fn warning(&self, column: &str) -> Option<Notice> {
        // An amount without a currency is in that of the others; a number without a per cent sign may be 100 times off.
        let has_percent = self.0.iter().any(|(unit, _)| *unit == "%");
        let examples = self.0.iter().filter(|(unit, _)| has_percent || !unit.is_empty()).map(|(_, example)| example);
        (examples.clone().count() > 1).then(|| {
            Notice::warning(format!(
                "column {} mixes units, as in {}, and is read as plain numbers; \
                 convert them to one unit, or list it under `categorical` or `drop`",
                quoted(column),
                listed(examples)
            ))
        })
    }
}

/// The first date whose two-digit year is read as one far in the future.
#[derive(Default)]
pub struct Century(Option<(String, f64)>);

impl Century {
    /// `read` gives the field's value for a `latest_year`.
    pub fn add(&mut self, moment: f64, field: &str, entry: &DatasetEntry, read: impl Fn(i32) -> Option<f64>) {
        let is_late = || date::midnight(LAST_LIKELY_YEAR + 1, 1, 1).is_some_and(|start| moment >= start);
        if self.0.is_none() && entry.latest_year.is_none() && is_late() && read(LAST_LIKELY_YEAR) != Some(moment) {
            self.0 = Some((field.to_owned(), moment));
        }
    }

    pub fn warning(&self, column: &str) -> Option<Notice> {
        let (field, moment) = self.0.as_ref()?;
        Some(Notice::warning(format!(
            "{} in column {} is read as {}, because two-digit years run up to {}; set `latest_year`",
            quoted(field),
            quoted(column),
            date::spell(*moment),
            Calendar::USUAL_LATEST_YEAR
        )))
    }
}

/// Whether a word for missing is in capitals alone, as NA is, and so could be a code.
pub fn could_be_code(word: &str, entry: &DatasetEntry) -> bool {
    is_capitals(word) && !entry.missing.iter().any(|listed| listed == word)
}

fn is_capitals(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// NA among EU and AS is North America.
pub fn missing_among_codes(word: &str, categories: &Categories, column: &str) -> Option<Notice> {
    let alike = categories.levels.iter().filter(|level| level.len() == word.len() && is_capitals(level));
    let count = alike.clone().count();
    (count > 1 && count as f64 >= LIKE_CODES_SHARE * categories.levels.len() as f64).then(|| {
        Notice::warning(format!(
            "{} is read as missing in column {}, among codes such as {}; list it under `not_missing` or `missing`",
            quoted(word),
            quoted(column),
            listed(alike.take(3))
        ))
    })
}
