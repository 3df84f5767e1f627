//! A metric, as the analysis speaks of it and compares it between datasets.

use coppice_study::Metric;
use serde::{Deserialize, Serialize};

use crate::text;

/// A metric. Another tool's table may hold one that Coppice does not compute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// As in column names: `logloss`.
    pub name: String,
    /// As in a sentence: `log loss`.
    pub title: String,
    pub higher_is_better: bool,
    /// The metric is in the target's units, so its deltas and gains are shares of the baseline: -0.1 is 10% lower.
    pub relative: bool,
}

impl Measure {
    /// An unknown metric counts as a loss if its name suggests one, and otherwise as a score.
    pub fn new(name: &str) -> Self {
        let known = Metric::from_name(name);
        let lower = name.to_lowercase();
        let in_units = ["mse", "mae", "squared_error", "absolute_error"].iter().any(|x| lower.contains(x))
            || ["l1", "l2"].contains(&name);
        let loss = ["loss", "err", "mape", "msle", "deviance", "entropy", "brier"].iter().any(|x| lower.contains(x));
        let higher_is_better = known.map_or(lower.starts_with("neg_") || !(in_units || loss), Metric::higher_is_better);
        Self {
            name: name.to_owned(),
            title: known.map_or(name, |metric| metric.title()).to_owned(),
            higher_is_better,
            relative: known.map_or(in_units && !higher_is_better, Metric::is_relative),
        }
    }

    /// A delta or a comparable gain, for people: a percentage if the metric is relative.
    pub fn amount(&self, amount: f64) -> String {
        if self.relative { text::percent(amount) } else { text::number(amount) }
    }

    /// What a difference from this score is divided by, to make datasets comparable.
    pub fn unit(&self, score: f64) -> f64 {
        if self.relative && score > 1e-50 { score } else { 1.0 }
    }

    /// Lower is better: 1 - AUC for AUC.
    pub fn loss(&self, score: f64) -> f64 {
        if self.higher_is_better { 1.0 - score } else { score }
    }
}
