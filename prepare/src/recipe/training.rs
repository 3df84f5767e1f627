//! The rows that a recipe learns from, and their inner folds.

use coppice_study::Random;

use crate::examples::{Examples, Outcome};

/// A training row gets what is learnt from the target from the rows of the other inner folds, as a new row would.
pub const INNER_FOLDS: usize = 10;

/// Each list has an item for each training row. A row's position in them is its *place*.
pub struct Training<'a> {
    pub rows: &'a [u32],
    /// Copies of a row, and the rows of a group, are one unit. It counts once, and lies in one inner fold.
    pub(super) units: Vec<u32>,
    pub(super) folds: Vec<u8>,
    pub(super) labels: Vec<f64>,
    /// Their mean is 1.
    pub(super) weights: Vec<f64>,
    /// What the weights were divided by.
    pub(super) mean_weight: f64,
}

impl<'a> Training<'a> {
    /// `units` has one for each row of the dataset.
    pub fn new(examples: &Examples, rows: &'a [u32], units: Option<&[u32]>) -> Self {
        let units = Vec::from_iter(rows.iter().map(|&row| units.map_or(row, |units| units[row as usize])));
        let mut distinct = units.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let mut fold_of_unit = vec![0; distinct.last().map_or(0, |&last| last as usize + 1)];
        Random::new(0, "inner folds").shuffle(&mut distinct);
        distinct.iter().enumerate().for_each(|(turn, &unit)| fold_of_unit[unit as usize] = (turn % INNER_FOLDS) as u8);

        let weight = |&row: &u32| examples.weights.as_ref().map_or(1.0, |weights| weights[row as usize]);
        let mean_weight = Some(rows.iter().map(weight).sum::<f64>() / rows.len() as f64).filter(|&mean| mean > 0.0);
        let mean_weight = mean_weight.unwrap_or(1.0);
        Self {
            rows,
            folds: units.iter().map(|&unit| fold_of_unit[unit as usize]).collect(),
            units,
            labels: examples.averaged_labels(rows),
            weights: rows.iter().map(|row| scaled(weight(row), mean_weight)).collect(),
            mean_weight,
        }
    }

    pub(super) fn mean(&self, outcome: Outcome) -> f64 {
        let terms = self.labels.iter().zip(&self.weights).map(|(&label, weight)| outcome.of(label) * weight);
        terms.sum::<f64>() / self.rows.len() as f64
    }
}

/// Rounded as LightGBM will round it, so that the same weights in another unit give the same number.
pub fn scaled(weight: f64, mean_weight: f64) -> f64 {
    f64::from((weight / mean_weight).min(f32::MAX.into()) as f32)
}
