//! Early stopping, as `lightgbm.train` does it with the `early_stopping` callback.

use coppice_grower::Objective;
use coppice_learner::lightgbm::{self, EARLY_STOPPING_ROUND};
use coppice_study::{Params, Part, Split, Task, Value};
use serde::{Deserialize, Serialize};

use crate::library::{Booster, LightgbmError, narrow};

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

/// Has LightGBM watch a ranking's NDCG at the split's cut-off, and not at each of the first five places.
pub fn watching_cutoff(mut params: Params, split: &Split) -> Params {
    if let Some(queries) = &split.train.queries {
        params.set("eval_at", Value::Int(queries.cutoff.into()));
    }
    params
}

/// The loss on a booster's first dataset after the training rows.
pub fn loss_on_lightgbm(booster: &Booster, task: Task) -> Result<f64, LightgbmError> {
    booster.evaluate(1).map(|value| if task == Task::Ranking { -value } else { value })
}

/// LightGBM's own metric for the objective, bit for bit. Predictions hold one class after another.
pub fn validation_loss(objective: Objective, part: &Part, predictions: &[f64]) -> f64 {
    const LEAST_MEAN: f64 = 1e-10_f32 as f64;
    const LEAST_LIKELIHOOD: f32 = 1e-15;
    let surprise = |likelihood: f64| match likelihood > f64::from(LEAST_LIKELIHOOD) {
        true => -likelihood.ln(),
        false => -f64::from(LEAST_LIKELIHOOD.ln()),
    };
    let (mut sum, mut total_weight) = (0.0, 0.0);
    for (row, &label) in part.labels.iter().enumerate() {
        let (predicted, target) = (predictions[row], f64::from(narrow(label)));
        let loss = match objective {
            Objective::Binary { .. } => surprise(if label > 0.0 { predicted } else { 1.0 - predicted }),
            Objective::Multiclass { .. } => surprise(predictions[label as usize * part.rows() + row]),
            Objective::Regression => (predicted - target).powi(2),
            Objective::Huber { alpha } => match (predicted - target).abs() {
                size if size <= alpha => 0.5 * size * size,
                size => alpha * (size - 0.5 * alpha),
            },
            Objective::Poisson { .. } => predicted.max(LEAST_MEAN) - target * predicted.max(LEAST_MEAN).ln(),
            Objective::Gamma => {
                // LightGBM takes the label's logarithm twice, in two precisions.
                let (slope, residue) = (-1.0 / predicted, target.ln() - f64::from(narrow(label).ln()));
                -(target * slope + (-slope).ln() + residue)
            }
            Objective::Tweedie { variance_power } => {
                let power = |exponent: f64| (exponent * predicted.max(LEAST_MEAN).ln()).exp();
                let (lower, upper) = (1.0 - variance_power, 2.0 - variance_power);
                -(target * power(lower) / lower) + power(upper) / upper
            }
        };
        let weight = part.weights.as_ref().map_or(1.0, |weights| f64::from(narrow(weights[row])));
        sum += loss * weight;
        total_weight += weight;
    }
    sum / total_weight
}
