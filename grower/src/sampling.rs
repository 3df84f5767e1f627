//! The random choices of rows and of features, drawn as LightGBM draws them.

use serde::{Deserialize, Serialize};

use crate::instructions::{Vectors, kernel};
use crate::random::{LONGEST_JUMP, Lcg, SHORT_RANGE};
use crate::rows::RowList;
use crate::{Bagging, Settings, Table};

/// Each block of this many rows has a stream of its own.
const ROWS_PER_STREAM: usize = LONGEST_JUMP;

/// Everything random about a run, between two rounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draws {
    row_streams: Vec<Lcg>,
    /// For each training row, 1 if the bag leaves it out and otherwise 0. Empty until the first bag is drawn.
    left_out: Vec<u8>,
    feature_stream: Lcg,
    /// One for each feature under `extra_trees`.
    pub threshold_streams: Vec<Lcg>,
}

impl Draws {
    pub fn new(table: &Table, settings: &Settings) -> Self {
        let seeds = settings.seeds;
        let blocks = if settings.bagging.is_some() { table.training_rows().div_ceil(ROWS_PER_STREAM) } else { 0 };
        let with_thresholds = table.features.iter().filter(|_| settings.extra_trees);
        let mut draws = Self {
            row_streams: (0..blocks).map(|block| Lcg::numbered(seeds.bagging, block)).collect(),
            left_out: Vec::new(),
            feature_stream: Lcg::new(seeds.feature_fraction),
            threshold_streams: with_thresholds
                .map(|feature| Lcg::numbered(seeds.extra_trees, feature.stream))
                .collect(),
        };
        // LightGBM draws features once while it sets itself up, and no tree uses those.
        draws.features(table, settings);
        draws
    }

    /// Whether these could be the draws of a run on the table that `fresh` was made for.
    pub fn fits(&self, fresh: &Self, table: &Table) -> bool {
        self.row_streams.len() == fresh.row_streams.len()
            && self.threshold_streams.len() == fresh.threshold_streams.len()
            && [0, table.training_rows()].contains(&self.left_out.len())
    }

    /// The features of the next tree, in rising order. `None` if every tree has them all.
    pub fn features(&mut self, table: &Table, settings: &Settings) -> Option<Vec<usize>> {
        let total = table.features.len();
        let wanted = ((total as f64 * settings.feature_fraction + 0.5) as usize).max(1).min(total);
        (wanted < total).then(|| self.feature_stream.sample(total, wanted))
    }

    /// LightGBM counts only the rounds that found a split, and keeps for ever a bag that holds every row.
    pub fn bag_is_due(&self, bagging: Bagging, fruitful_rounds: u32) -> bool {
        self.left_out.is_empty() || (fruitful_rounds.is_multiple_of(bagging.every) && self.left_out.contains(&1))
    }

    pub fn draw_bag<S: Vectors>(&mut self, simd: S, bagging: Bagging, labels: &[f32]) {
        let bound = |fraction: f64| (fraction * f64::from(SHORT_RANGE)).ceil() as u32;
        let (positive_bound, negative_bound) = (bound(bagging.positive_fraction), bound(bagging.negative_fraction));
        self.left_out.resize(labels.len(), 0);
        kernel!(simd, {
            let mut draws = [0; ROWS_PER_STREAM];
            let blocks = self.left_out.chunks_mut(ROWS_PER_STREAM).zip(labels.chunks(ROWS_PER_STREAM));
            for ((left_out, labels), stream) in blocks.zip(&mut self.row_streams) {
                stream.shorts(&mut draws[..labels.len()]);
                for ((left_out, &label), &draw) in left_out.iter_mut().zip(labels).zip(&draws) {
                    *left_out = u8::from(draw >= if label > 0.0 { positive_bound } else { negative_bound });
                }
            }
        });
    }

    /// Lists every row of the table with those of the bag first, and returns the number of those.
    pub fn list_rows<S: Vectors>(&self, simd: S, table: &Table, list: &mut RowList, spare: &mut [u32]) -> usize {
        list.reset(table.training_rows());
        let bag_rows = match self.left_out.as_slice() {
            [] => table.training_rows(),
            left_out => list.rows().partition_by_codes(simd, left_out, (0, 0), spare),
        };
        list.extend_to(table.rows());
        bag_rows
    }
}
