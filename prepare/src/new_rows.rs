//! Rows to predict, with a column for each of a model's features.

use std::path::Path;

use coppice_read::{Cell, DataError, Values, counted, listed, quoted};
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use crate::caution::Familiar;
use crate::new_table::{Expected, NewTable};
use crate::reading::Reading;
use crate::recipe::{Encoding, FeatureEncoding, ValueEncoding};

pub struct NewRows {
    pub rows: usize,
    /// For [`crate::Recipe::matrix`].
    pub columns: Vec<Values>,
    /// The columns under the entry's `keep`, as text.
    pub kept: Vec<(String, Vec<Option<String>>)>,
    pub notices: Vec<Notice>,
}

impl NewRows {
    /// `stated` has the keys that the user gave for this file.
    pub fn read(path: &Path, stated: &DatasetEntry, encoding: &Encoding, reading: &Reading) -> Result<Self, DataError> {
        let wanted =
            Vec::from_iter(encoding.features.iter().map(|feature| (feature.name.as_str(), expected(&feature.values))));
        let NewTable { rows, columns, kept, mut notices } = NewTable::read(path, stated, &wanted, reading)?;
        notices.extend(encoding.features.iter().zip(&columns).filter_map(|(feature, column)| unseen(feature, column)));
        Ok(Self { rows, columns, kept, notices })
    }

    /// `encoding` is that of the model whose training rows count.
    pub fn is_familiar(&self, row: usize, familiar: &Familiar, encoding: &Encoding) -> bool {
        let (Familiar::Group { feature } | Familiar::Time { feature, .. }) = familiar;
        let Some((column, encoded)) = self.columns.get(*feature).zip(encoding.features.get(*feature)) else {
            return false;
        };
        match (familiar, column.cell(row), &encoded.values) {
            (Familiar::Group { .. }, Cell::Text(group), ValueEncoding::Category { codes }) => codes.contains_key(group),
            (&Familiar::Time { first, last, .. }, Cell::Number(time), _) => (first..=last).contains(&time),
            _ => false,
        }
    }
}

fn expected(encoding: &ValueEncoding) -> Expected<'_> {
    match encoding {
        ValueEncoding::Number => Expected::Number,
        ValueEncoding::Boolean => Expected::Boolean,
        ValueEncoding::UnixSeconds => Expected::Seconds,
        ValueEncoding::Category { codes } => Expected::Category(codes.keys().map(String::as_str).collect()),
        ValueEncoding::Text => Expected::Category(Vec::new()),
    }
}

fn unseen(feature: &FeatureEncoding, column: &Values) -> Option<Notice> {
    let (ValueEncoding::Category { codes }, Values::Categories(categories)) = (&feature.values, column) else {
        return None;
    };
    let levels = categories.levels.iter().zip(categories.counts());
    let unseen = Vec::from_iter(levels.filter(|(level, rows)| *rows > 0 && !codes.contains_key(*level)));
    let text = |treatment: &str| {
        format!(
            "in column {}, {} of {} had a category that the model never saw, which {treatment}: {}",
            quoted(&feature.name),
            unseen.iter().map(|(_, rows)| rows).sum::<usize>(),
            counted(categories.codes.len(), "row"),
            listed(unseen.iter().map(|(level, _)| level))
        )
    };
    match (feature.other, feature.stand_ins.is_empty()) {
        _ if unseen.is_empty() => None,
        (None, _) => Some(Notice::warning(text("counts as missing"))),
        (Some(_), false) => Some(Notice::warning(text("gets the mean prediction of those that it saw"))),
        // Many were seen only once, so new ones are to be expected.
        (Some(_), true) => Some(Notice::note(text("counts as a rare one"))),
    }
}
