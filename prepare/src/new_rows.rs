//! Rows to predict, with a column for each of a model's features.

use std::collections::HashSet;
use std::ops::ControlFlow;

use coppice_read::{Cell, Input, Result, Values, counted, listed, quoted};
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
}

/// So many of a column's unseen categories are told apart. Any more are only counted by their rows.
const MOST_UNSEEN: usize = 10_000;

/// The categories of one column that the model never saw.
#[derive(Clone, Default)]
struct Unseen {
    rows: usize,
    in_order: Vec<String>,
    distinct: HashSet<String>,
}

impl NewRows {
    /// Gives `take` the rows, a batch at a time, and returns the notices about them all. `stated` has the keys that the
    /// user gave for this file.
    pub fn read(
        input: Input,
        stated: &DatasetEntry,
        (encoding, reading): (&Encoding, &Reading),
        take: &mut dyn FnMut(Self) -> ControlFlow<()>,
    ) -> Result<Vec<Notice>> {
        let features = &encoding.features;
        let wanted = Vec::from_iter(features.iter().map(|feature| (feature.name.as_str(), expected(&feature.values))));
        let (mut all_notices, mut all_rows, mut unseen) = (Vec::new(), 0, vec![Unseen::default(); features.len()]);
        NewTable::read(input, stated, &wanted, reading, &mut |NewTable { rows, columns, kept, mut notices }| {
            notices.retain(|notice| !all_notices.contains(notice));
            all_notices.append(&mut notices);
            all_rows += rows;
            unseen
                .iter_mut()
                .zip(features)
                .zip(&columns)
                .for_each(|((unseen, feature), column)| unseen.add(feature, column));
            take(Self { rows, columns, kept })
        })?;
        all_notices
            .extend(unseen.iter().zip(features).filter_map(|(unseen, feature)| unseen.notice(feature, all_rows)));
        Ok(all_notices)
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

impl Unseen {
    fn add(&mut self, feature: &FeatureEncoding, column: &Values) {
        let (ValueEncoding::Category { codes }, Values::Categories(categories)) = (&feature.values, column) else {
            return;
        };
        let levels = categories.levels.iter().zip(categories.counts());
        for (level, rows) in levels.filter(|(level, rows)| *rows > 0 && !codes.contains_key(*level)) {
            self.rows += rows;
            if self.in_order.len() < MOST_UNSEEN && self.distinct.insert(level.clone()) {
                self.in_order.push(level.clone());
            }
        }
    }

    fn notice(&self, feature: &FeatureEncoding, all_rows: usize) -> Option<Notice> {
        let text = |treatment: &str| {
            format!(
                "in column {}, {} of {} had a category that the model never saw, which {treatment}: {}{}",
                quoted(&feature.name),
                self.rows,
                counted(all_rows, "row"),
                listed(&self.in_order),
                if self.in_order.len() == MOST_UNSEEN { " at least" } else { "" }
            )
        };
        match (feature.other, feature.stand_ins.is_empty()) {
            _ if self.rows == 0 => None,
            (None, _) => Some(Notice::warning(text("counts as missing"))),
            (Some(_), false) => Some(Notice::warning(text("gets the mean prediction of those that it saw"))),
            // Many were seen only once, so new ones are to be expected.
            (Some(_), true) => Some(Notice::note(text("counts as a rare one"))),
        }
    }
}
