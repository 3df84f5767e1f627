//! Rows to predict, encoded as the model expects.

use std::collections::BTreeMap;
use std::path::Path;

use coppice_read::{Categories, DataError, Values, counted, listed, quoted};
use coppice_study::file::DatasetEntry;
use coppice_study::{Notice, Part};

use crate::encode::{Encoding, ValueEncoding};
use crate::new_table::{Expected, NewTable};
use crate::reading::Reading;

pub struct NewRows {
    /// The model's features. Every label is 0.
    pub part: Part,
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
        let room = coppice_read::limits::room_for(rows * columns.len());
        let mut values = room.map_err(|problem| problem.of(path.display()))?;
        for (feature, column) in encoding.features.iter().zip(columns) {
            values.extend(match (column, &feature.values) {
                (Values::Numbers(numbers, _), _) => numbers,
                (Values::Categories(categories), ValueEncoding::Category { codes }) => {
                    notices.extend(unseen(&feature.name, &categories, codes));
                    let code_of = |level: &str| Some(codes.get(level).map_or(f64::NAN, |&code| code.into()));
                    categories.parse(code_of).unwrap_or_default()
                }
                (Values::Categories(_), _) => unreachable!("only a category is read as categories"),
            });
        }
        Ok(Self { part: Part { values, labels: vec![0.0; rows], weights: None }, kept, notices })
    }
}

fn expected(encoding: &ValueEncoding) -> Expected<'_> {
    match encoding {
        ValueEncoding::Number => Expected::Number,
        ValueEncoding::Boolean => Expected::Boolean,
        ValueEncoding::UnixSeconds => Expected::Seconds,
        ValueEncoding::Category { codes } => Expected::Category(codes.keys().map(String::as_str).collect()),
    }
}

fn unseen(column: &str, categories: &Categories, codes: &BTreeMap<String, u32>) -> Option<Notice> {
    let levels = categories.levels.iter().zip(categories.counts());
    let unseen = Vec::from_iter(levels.filter(|(level, _)| !codes.contains_key(*level)));
    (!unseen.is_empty()).then(|| {
        Notice::warning(format!(
            "in column {}, {} of {} had a category that the model never saw, which counts as missing: {}",
            quoted(column),
            unseen.iter().map(|(_, rows)| rows).sum::<usize>(),
            counted(categories.codes.len(), "row"),
            listed(unseen.iter().map(|(level, _)| level))
        ))
    })
}
