//! The losses: where scores start, and each row's gradient and hessian.

mod exp;
mod logistic;
mod regression;
mod softmax;

use crate::instructions::Vectors;
use crate::model::{Link, read_number, saved_sigmoid};
use crate::sums::{Derivatives, EPSILON};
use crate::{Objective, Targets};

/// Gradients are estimated for this many rows together, and redone with the C library if one of them is in doubt.
const CHUNK_ROWS: usize = 64;
const UNIT_WEIGHTS: [f32; CHUNK_ROWS] = [1.0; CHUNK_ROWS];

/// An objective on some targets.
pub struct Loss<'a> {
    objective: Objective,
    targets: &'a Targets,
    /// Of a binary task: the weights of the negative and of the positive class.
    class_weights: [f64; 2],
    pub classes: Vec<Class>,
}

/// One column of scores.
pub struct Class {
    pub first_score: f64,
    /// False if all rows or none belong to the class. It then gets no trees.
    pub is_trained: bool,
}

impl<'a> Loss<'a> {
    pub fn new(objective: Objective, targets: &'a Targets) -> Self {
        let mut class_weights = [1.0; 2];
        let classes = match objective {
            Objective::Binary { sigmoid, scale_pos_weight, is_unbalance } => {
                let positives = targets.labels.iter().filter(|&&label| label > 0.0).count() as f64;
                let negatives = targets.labels.len() as f64 - positives;
                if is_unbalance {
                    class_weights = [(positives / negatives).max(1.0), (negatives / positives).max(1.0)];
                }
                class_weights[1] *= scale_pos_weight;
                let share = weighted_mean(targets, |label| f64::from(label > 0.0)).clamp(EPSILON, 1.0 - EPSILON);
                vec![Class::new((share / (1.0 - share)).ln() / sigmoid, positives > 0.0 && negatives > 0.0)]
            }
            Objective::Multiclass { classes } => (0..classes)
                .map(|class| weighted_mean(targets, |label| f64::from(label as usize == class)))
                .map(|share| Class::new(share.clamp(EPSILON, f64::MAX).ln(), share > EPSILON && share < 1.0 - EPSILON))
                .collect(),
            Objective::Regression | Objective::Huber { .. } => {
                vec![Class::new(weighted_mean(targets, f64::from), true)]
            }
            Objective::Poisson { .. } | Objective::Gamma | Objective::Tweedie { .. } => {
                // LightGBM has the words for a label that is out of range, so the booster must decline.
                let fits = |&label: &f32| label > 0.0 || (label == 0.0 && objective != Objective::Gamma);
                let mean = if targets.labels.iter().all(fits) { weighted_mean(targets, f64::from) } else { f64::NAN };
                vec![Class::new(mean.ln(), true)]
            }
        };
        Self { objective, targets, class_weights, classes }
    }

    /// Fills `derivatives` for the training rows, one class after another. `scores` holds every row of each class.
    pub fn differentiate<S: Vectors>(&self, simd: S, scores: &[f64], derivatives: &mut [Derivatives]) {
        match self.objective {
            Objective::Binary { sigmoid, .. } => {
                logistic::differentiate(simd, self.targets, sigmoid, self.class_weights, scores, derivatives);
            }
            Objective::Multiclass { classes } => {
                softmax::differentiate(simd, self.targets, classes, scores, derivatives)
            }
            objective => regression::differentiate(simd, self.targets, objective, scores, derivatives),
        }
    }
}

impl Class {
    fn new(first_score: f64, is_trained: bool) -> Self {
        Self { first_score: if first_score.abs() <= EPSILON { 0.0 } else { first_score }, is_trained }
    }
}

impl Objective {
    /// What LightGBM applies to raw scores while it trains.
    pub fn training_link(self) -> Link {
        match self {
            Self::Binary { sigmoid, .. } => Link::Sigmoid(sigmoid),
            Self::Multiclass { classes } => Link::Softmax { classes },
            Self::Regression | Self::Huber { .. } => Link::Identity,
            Self::Poisson { .. } | Self::Gamma | Self::Tweedie { .. } => Link::Exp,
        }
    }

    /// What the finished model applies.
    pub fn link(self) -> Link {
        match self.training_link() {
            Link::Sigmoid(slope) => Link::Sigmoid(read_number(&saved_sigmoid(slope))),
            link => link,
        }
    }

    /// As a model file has it.
    pub fn saved(self) -> String {
        match self {
            Self::Binary { sigmoid, .. } => format!("binary sigmoid:{}", saved_sigmoid(sigmoid)),
            Self::Multiclass { classes } => format!("multiclass num_class:{classes}"),
            Self::Regression => "regression".to_owned(),
            Self::Huber { .. } => "huber".to_owned(),
            Self::Poisson { .. } => "poisson".to_owned(),
            Self::Gamma => "gamma".to_owned(),
            Self::Tweedie { .. } => "tweedie".to_owned(),
        }
    }
}

fn weighted_mean(targets: &Targets, of_label: impl Fn(f32) -> f64) -> f64 {
    let (mut sum, mut total_weight) = (0.0, 0.0);
    for (&label, &weight) in chunks(targets).flat_map(|chunk| chunk.labels.iter().zip(chunk.weights)) {
        sum += of_label(label) * f64::from(weight);
        total_weight += f64::from(weight);
    }
    sum / total_weight
}

/// Up to [`CHUNK_ROWS`] rows. Multiplying by a weight of 1 is exact, so unweighted rows need no code of their own.
struct Chunk<'a> {
    first_row: usize,
    labels: &'a [f32],
    weights: &'a [f32],
}

#[inline(always)]
fn chunks(targets: &Targets) -> impl Iterator<Item = Chunk<'_>> {
    targets.labels.chunks(CHUNK_ROWS).enumerate().map(|(index, labels)| {
        let first_row = index * CHUNK_ROWS;
        let weights = targets.weights.as_ref().map_or(&UNIT_WEIGHTS[..], |weights| &weights[first_row..]);
        Chunk { first_row, labels, weights: &weights[..labels.len()] }
    })
}
