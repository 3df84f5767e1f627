//! Early stopping, as `lightgbm.train` does it with the `early_stopping` callback.

use coppice_learner::lightgbm::{self, EARLY_STOPPING_ROUND};
use coppice_study::{Params, Part, Task};
use serde::{Deserialize, Serialize};

use crate::library::narrow;

/// Follows the loss on the validation rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Watch {
    patience: u32,
    best_loss: f64,
    /// Counted from 1. It is 0 before the first round.
    pub best_round: u32,
}

impl Watch {
    /// `None` if the run does not stop early.
    pub fn of(params: &Params) -> Option<Self> {
        let patience = lightgbm::number(params, EARLY_STOPPING_ROUND) as u32;
        (patience > 0).then_some(Self { patience, best_loss: f64::INFINITY, best_round: 0 })
    }

    /// Takes the loss after `round`, and returns whether that round is the best so far.
    pub fn improves(&mut self, round: u32, loss: f64) -> bool {
        let is_best = self.best_round == 0 || loss < self.best_loss;
        if is_best {
            (self.best_loss, self.best_round) = (loss, round);
        }
        is_best
    }

    pub fn stops_after(&self, round: u32) -> bool {
        round - self.best_round >= self.patience
    }
}

/// LightGBM's `binary_logloss`, `multi_logloss` or `l2`, bit for bit. Predictions hold one class after another.
pub fn validation_loss(task: Task, part: &Part, predictions: &[f64]) -> f64 {
    const LEAST_LIKELIHOOD: f32 = 1e-15;
    let surprise = |likelihood: f64| match likelihood > f64::from(LEAST_LIKELIHOOD) {
        true => -likelihood.ln(),
        false => -f64::from(LEAST_LIKELIHOOD.ln()),
    };
    let (mut sum, mut total_weight) = (0.0, 0.0);
    for (row, &label) in part.labels.iter().enumerate() {
        let loss = match task {
            Task::Binary => surprise(if label > 0.0 { predictions[row] } else { 1.0 - predictions[row] }),
            Task::Multiclass => surprise(predictions[label as usize * part.rows() + row]),
            Task::Regression => (predictions[row] - f64::from(narrow(label))).powi(2),
        };
        let weight = part.weights.as_ref().map_or(1.0, |weights| f64::from(narrow(weights[row])));
        sum += loss * weight;
        total_weight += weight;
    }
    sum / total_weight
}
