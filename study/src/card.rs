//! What a fitted model's folder says of it: `scores.json`, from which its page is drawn.

use serde::Serialize;

use crate::decision::Cut;
use crate::{Metric, Task};

#[derive(Clone, Debug, Serialize)]
pub struct Card {
    pub task: Task,
    pub target: String,
    /// The class whose probability a binary model gives.
    pub positive: Option<String>,
    /// The one that chose the model.
    pub metric: Metric,
    /// What to expect of that metric, and on which rows, such as "later rows".
    pub score: f64,
    pub rows_scored: &'static str,
    pub constant_score: Option<f64>,
    pub held_out_rows: usize,
    /// Each metric's mean over the folds.
    pub on_folds: Vec<(Metric, f64)>,
    pub calibration: Vec<Band>,
    /// The threshold that `predict` uses, if one was asked for.
    pub decision: Option<Cut>,
    /// Some values of `--threshold`, and what each would choose. `none` is the likeliest class.
    pub thresholds: Vec<(String, Cut)>,
    /// Evenly spaced in recall.
    pub precision_and_recall: Vec<Cut>,
    /// Of a multiclass task.
    pub classes: Vec<OfClass>,
    /// The user's own columns, the most important first, with shares that add up to 1 unless all are 0.
    pub importance: Vec<(String, f64)>,
    pub warnings: Vec<String>,
}

/// Held-out rows with like predictions. For many classes, a prediction is the probability of the likeliest.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Band {
    pub rows: usize,
    pub predicted: f64,
    pub observed: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct OfClass {
    pub class: String,
    pub rows: usize,
    /// `None` for a class that was never predicted.
    pub precision: Option<f64>,
    pub recall: Option<f64>,
}
