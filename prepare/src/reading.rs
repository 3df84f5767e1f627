//! How a model's training file was read, so that new rows are read alike.

use std::num::NonZeroUsize;

use coppice_read::Precedent;
use coppice_study::ColumnProfile;
use coppice_study::file::{DatasetEntry, DateOrder, Delimiter, Escape, Preparation, Quote};
use serde::{Deserialize, Serialize};

use crate::dataset::LoadedDataset;

/// How a model's training file was read. The default serves a model that has no such record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The classes as the file spelt them, in the order of their labels.
    pub labels: Vec<String>,
    /// What was taken from every value of a regression target.
    pub target_offset: f64,
    /// Releases 0.1.0 and 0.2.0 recorded none, and had only the thesis's.
    preparation: Option<Preparation>,
    missing: Vec<String>,
    not_missing: Vec<String>,
    latest_year: Option<u16>,
    date_order: Option<DateOrder>,
    layout: StatedLayout,
    /// The columns that had no value in training. The model cannot use them, whatever they hold now.
    pub(crate) empty: Vec<String>,
    pub(crate) precedent: Precedent,
}

/// Keys that describe one file, and are tried on another only if it cannot be read without them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct StatedLayout {
    delimiter: Option<Delimiter>,
    quote: Option<Quote>,
    escape: Option<Escape>,
    skip_rows: Option<u64>,
    header_rows: Option<NonZeroUsize>,
    sheet: Option<String>,
}

impl LoadedDataset {
    /// `entry` is the one that this dataset was loaded with.
    pub fn reading(&self, entry: &DatasetEntry) -> Reading {
        let DatasetEntry { missing, not_missing, latest_year, date_order, .. } = entry.clone();
        let DatasetEntry { delimiter, quote, escape, skip_rows, header_rows, sheet, .. } = entry.clone();
        let columns = || self.profile.columns.iter();
        let range =
            |column: &ColumnProfile| column.percentiles.map(|[least, .., most]| (column.name.clone(), [least, most]));
        Reading {
            labels: self.typed_classes.clone(),
            target_offset: self.target_offset,
            preparation: Some(entry.preparation.unwrap_or_default()),
            missing,
            not_missing,
            latest_year,
            date_order,
            layout: StatedLayout { delimiter, quote, escape, skip_rows, header_rows, sheet },
            empty: columns()
                .filter(|column| column.missing == self.profile.rows)
                .map(|column| column.name.clone())
                .collect(),
            precedent: Precedent { range: columns().filter_map(range).collect(), ..self.precedent.clone() },
        }
    }
}

impl Reading {
    /// The entries to try in turn: `stated`, with what the training file adds to it.
    ///
    /// `labels` are the columns to leave as they are typed. `is_numbered` says that the model's columns had no names.
    pub(crate) fn entries(&self, stated: &DatasetEntry, labels: &[String], is_numbered: bool) -> Vec<DatasetEntry> {
        let guessing = DatasetEntry {
            categorical: labels.to_vec(),
            preparation: self.preparation.or(Some(Preparation::Thesis)),
            missing: [&stated.missing[..], &self.missing].concat(),
            not_missing: [&stated.not_missing[..], &self.not_missing].concat(),
            latest_year: stated.latest_year.or(self.latest_year),
            // No file shows this order by itself.
            date_order: stated.date_order.or(self.date_order.filter(|&order| order == DateOrder::Ymd)),
            // A few rows are too few to tell a header by.
            header: stated.header.or((!is_numbered).then_some(true)),
            ..stated.clone()
        };
        let layout = self.layout.clone();
        let following = DatasetEntry {
            delimiter: stated.delimiter.or(layout.delimiter),
            quote: stated.quote.or(layout.quote),
            escape: stated.escape.or(layout.escape),
            skip_rows: stated.skip_rows.or(layout.skip_rows),
            header_rows: stated.header_rows.or(layout.header_rows),
            sheet: stated.sheet.clone().or(layout.sheet),
            ..guessing.clone()
        };
        // A single column of sentences shows no delimiter, and its spaces would be taken for one.
        let one_column = DatasetEntry { delimiter: stated.delimiter.or(",".parse().ok()), ..guessing.clone() };
        let mut entries = vec![guessing, following, one_column];
        entries.dedup();
        entries
    }
}
