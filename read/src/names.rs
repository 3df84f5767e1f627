//! Matching the names of columns.

use coppice_study::file::DatasetEntry;
use unicode_normalization::UnicodeNormalization;

/// Equal but for letter case, Unicode's choice of spellings, the spaces around them and a comment's mark.
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.trim().trim_start_matches("# ").nfd().flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// Whether a column's values are labels. Those keep their spelling: as numbers, long ids would run together.
pub(crate) fn holds_labels(entry: &DatasetEntry, column: &str) -> bool {
    entry.categorical.iter().chain(&entry.group).any(|name| same_name(name, column))
}
