//! Between a model's raw scores, which add up, and its predictions.

use coppice_learner::Learner;
use coppice_study::{Metric, Params, Task};
use serde::{Deserialize, Serialize};

use crate::folds::{Folds, OutOfFold, means};

/// A stretch never turns the ranking round, nor makes rows that happened to separate look certain.
const FACTORS: (f64, f64) = (0.02, 12.0);
const SEARCH_STEPS: usize = 12;
const NEWTON_STEPS: usize = 8;
/// A stretch must lower the log loss by this share.
const LEAST_GAIN: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Identity,
    Log,
    Logit,
    Softmax,
}

impl Link {
    /// `None` unless a model with these settings is a plain sum of constant leaves.
    pub fn of(params: &Params, task: Task) -> Option<Self> {
        let run = Learner::Lightgbm.run_and_trees(params, task).0;
        if ["boosting", "linear_tree", "sigmoid", "reg_sqrt"].iter().any(|name| run.get(name).is_some()) {
            return None;
        }
        match (task, run.get("objective").and_then(|objective| objective.as_text())) {
            (Task::Binary, _) => Some(Self::Logit),
            (Task::Multiclass, objective) => objective.is_none().then_some(Self::Softmax),
            (Task::Regression, Some("poisson" | "gamma" | "tweedie")) => Some(Self::Log),
            (Task::Regression, _) => Some(Self::Identity),
            (Task::Ranking | Task::Survival, _) => None,
        }
    }

    pub fn raw(self, prediction: f64) -> f64 {
        match self {
            Self::Identity => prediction,
            Self::Log | Self::Softmax => prediction.max(f64::MIN_POSITIVE).ln(),
            Self::Logit => {
                let probability = prediction.clamp(f64::MIN_POSITIVE, 1.0 - f64::EPSILON);
                (probability / (1.0 - probability)).ln()
            }
        }
    }

    /// From the class-major raw scores of so many rows.
    pub fn predictions(self, rows: usize, raw: impl Iterator<Item = f64>) -> Vec<f64> {
        match self {
            Self::Identity => raw.collect(),
            Self::Log => raw.map(f64::exp).collect(),
            Self::Logit => raw.map(|score| 1.0 / (1.0 + (-score).exp())).collect(),
            Self::Softmax => {
                let (odds, mut totals) = (Vec::from_iter(raw.map(f64::exp)), vec![0.0; rows]);
                odds.iter().enumerate().for_each(|(index, odds)| totals[index % rows] += odds);
                odds.iter().enumerate().map(|(index, odds)| odds / totals[index % rows]).collect()
            }
        }
    }
}

/// Scaling the raw scores, as Platt's method does for two classes; for more, about those of the prior. It makes
/// probabilities of a model that was chosen for how it ranks, and tames one that has run away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub factor: f64,
    /// What is then added, for each class that has scores.
    pub shifts: Vec<f64>,
}

impl Stretch {
    /// The one with the least log loss on the folds, and its predictions; `None` if they are as good without.
    pub fn fit(folds: &Folds, link: Link, predictions: &[Vec<f64>]) -> Option<(Self, OutOfFold)> {
        let centres = Vec::from_iter(means(&folds.splits[0]).into_iter().map(|share| link.raw(share)));
        let raw = Vec::from_iter(predictions.iter().map(|fold| Vec::from_iter(fold.iter().map(|&p| link.raw(p)))));
        let stretched = |factor: f64| {
            let mut shifts = Vec::from_iter(centres.iter().map(|centre| (1.0 - factor) * centre));
            if link == Link::Logit {
                shifts[0] = best_shift(folds, &raw, factor, shifts[0]);
            }
            let of_fold = |raw: &Vec<f64>| {
                let rows = raw.len() / shifts.len();
                link.predictions(rows, raw.iter().enumerate().map(|(index, raw)| factor * raw + shifts[index / rows]))
            };
            let predictions = Vec::from_iter(raw.iter().map(of_fold));
            (Self { factor, shifts }, predictions)
        };
        let loss = |predictions: &[Vec<f64>]| {
            folds.judge(Metric::Logloss, predictions).map_or(f64::MAX, |(scores, _)| scores.mean())
        };
        let (stretch, changed) =
            stretched(least(FACTORS.0.ln(), FACTORS.1.ln(), |log| loss(&stretched(log.exp()).1)).exp());
        (loss(&changed) < loss(predictions) * (1.0 - LEAST_GAIN)).then_some((stretch, changed))
    }
}

/// The shift with which the mean probability is the share of positives, by Newton's method from `shift`.
fn best_shift(folds: &Folds, raw: &[Vec<f64>], factor: f64, mut shift: f64) -> f64 {
    for _ in 0..NEWTON_STEPS {
        let (mut shortfall, mut slope) = (0.0, f64::MIN_POSITIVE);
        for (test, raw) in folds.splits.iter().map(|fold| &fold.test).zip(raw) {
            let probabilities = Link::Logit.predictions(raw.len(), raw.iter().map(|raw| factor * raw + shift));
            for (row, probability) in probabilities.into_iter().enumerate() {
                let weight = test.weights.as_ref().map_or(1.0, |weights| weights[row]);
                shortfall += weight * (test.labels[row] - probability);
                slope += weight * probability * (1.0 - probability);
            }
        }
        shift += (shortfall / slope).clamp(-1.5, 1.5);
    }
    shift
}

/// Where a function with one dip is least, by golden-section search.
fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.381_966_011_250_105;
    let mut best = low + GOLDEN * (high - low);
    let mut at_best = function(best);
    for _ in 0..SEARCH_STEPS {
        let other = low + high - best;
        let at_other = function(other);
        let worse = if at_other < at_best { std::mem::replace(&mut best, other) } else { other };
        at_best = at_best.min(at_other);
        *(if worse < best { &mut low } else { &mut high }) = worse;
    }
    best
}
