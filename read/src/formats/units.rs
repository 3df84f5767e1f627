//! The units that one column's numbers are written with.

use crate::error::{Problem, listed, quoted};
use crate::text::unit;

/// With more different words, a column holds names or addresses.
const FEW_UNITS: usize = 4;

/// Each unit with its first number, as it was typed. A bare number has the empty unit.
#[derive(Default)]
pub struct Units {
    first: Vec<(String, String)>,
    has_fractions: bool,
}

impl Units {
    pub fn add(&mut self, value: f64, unit: &str, field: &str) {
        self.has_fractions = self.has_fractions || value.fract() != 0.0;
        // With AVX-512, the C library takes longer to compare two empty strings than it takes to read the number.
        let differs = |seen: &str| if unit.is_empty() { !seen.is_empty() } else { seen != unit };
        if value != 0.0 && self.first.len() <= FEW_UNITS + 1 && self.first.iter().all(|(seen, _)| differs(seen)) {
            self.first.push((unit.to_owned(), field.to_owned()));
        }
    }

    fn named(&self) -> impl Iterator<Item = &str> {
        self.first.iter().map(|(unit, _)| unit.as_str()).filter(|unit| !unit.is_empty())
    }

    pub fn first(&self) -> Option<&str> {
        self.named().next()
    }

    /// Whether the words beside the numbers pass for units.
    pub fn are_plausible(&self) -> bool {
        match self.named().count() {
            0 | 1 => true,
            count => count <= FEW_UNITS && (self.has_fractions || self.named().all(unit::is_known)),
        }
    }

    pub fn mixture(&self, column: &str) -> Option<Problem> {
        // A bare amount is in the unit of the others, but a bare number beside 5% may be 100 times off.
        let counts_bare = self.named().any(unit::is_scale);
        let examples =
            self.first.iter().filter(|(unit, _)| counts_bare || !unit.is_empty()).map(|(_, example)| example);
        (examples.clone().count() > 1).then(|| {
            Problem::new(format!(
                "column {} mixes units, as in {}; convert them to one unit, or list it under `categorical` or `drop`",
                quoted(column),
                listed(examples)
            ))
        })
    }
}
