//! Cross-validating one candidate. Its tree count is chosen jointly: the one with the best mean over the folds.

use std::ops::ControlFlow;
use std::time::Instant;

use coppice_learner::Learner;
use coppice_learner::lightgbm::{self, LEARNING_RATE, NUM_ESTIMATORS};
use coppice_study::{Metric, Params, Task, Value};
use coppice_train::TrainError;
use coppice_train::side_by_side::{self, Predict};
use serde::{Deserialize, Serialize};

use crate::folds::{Folds, OutOfFold, Scores};

pub const MOST_TREES: u32 = 5000;
/// A candidate ends once it has half as many trees again, and this many more, since it last gained. A slow one waits
/// for one over its learning rate instead.
const PATIENCE: u32 = 30;
const FEWEST_TREES: u32 = 5;
/// A smaller share of the loss does not count as a gain worth waiting for.
const LEAST_GAIN: f64 = 0.002;
/// Counting each node's rows and keeping the trees makes a final fit this much slower than a fold's.
const FINAL_FIT_SLOWDOWN: f64 = 1.3;

/// How a candidate did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// With the tree count that did best on the folds.
    pub params: Params,
    pub scores: Scores,
    /// Whether time ran out while it was still gaining.
    pub cut_short: bool,
}

impl Trial {
    pub fn trees(&self) -> u32 {
        lightgbm::number(&self.params, NUM_ESTIMATORS) as u32
    }
}

/// A trial, with what it takes to average it with others.
pub struct Tried {
    pub trial: Trial,
    pub predictions: OutOfFold,
    /// Their losses on the folds' halves.
    pub on_halves: Vec<f64>,
    /// The same for each tree count that could have been chosen.
    pub contenders: Vec<Vec<f64>>,
    /// About how long fitting it on all rows would take.
    pub final_seconds: f64,
    /// How long trying it took.
    pub seconds: f64,
}

/// How far a trial has come.
#[derive(Clone, Copy)]
pub struct Pace {
    pub trees: u32,
    /// About how long a fit on all rows would take with so many.
    pub final_seconds: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum TrialError {
    #[error("{metric} is undefined on the validation rows: {why}; choose another --metric")]
    Undefined { metric: Metric, why: &'static str },
    #[error(transparent)]
    Training(#[from] TrainError),
}

/// Whether a candidate's tree count is open.
#[derive(Clone, Copy, PartialEq)]
pub enum Trees {
    UpTo(u32),
    AsGiven,
}

/// `has_time` is asked after each round.
pub fn try_out(
    folds: &Folds,
    candidate: &Params,
    trees: Trees,
    has_time: &dyn Fn(Pace) -> bool,
) -> Result<Tried, TrialError> {
    let (metric, (run, given)) = (folds.metric, Learner::Lightgbm.run_and_trees(candidate, folds.task()));
    // With fewer trees, predictions have hardly left the prior, however well they happen to rank the rows.
    let warm_up = (lightgbm::number(&run, LEARNING_RATE).recip() as u32).clamp(FEWEST_TREES, MOST_TREES);
    let patience = PATIENCE.max(warm_up);
    let (mut next_count, most) = match trees {
        // No metric of a regression is a ranking, and on new groups its best model may be nearly a constant.
        Trees::UpTo(most) if folds.task() == Task::Regression => (FEWEST_TREES.min(most), most),
        Trees::UpTo(most) => (warm_up.min(most), most),
        Trees::AsGiven => (given, given),
    };
    let (mut best, mut contenders): (Result<Tried, _>, _) = (Err("no tree grew"), Vec::new());
    let (mut last_gain, mut loss_to_beat, mut binning_seconds, start) = (0, f64::INFINITY, None, Instant::now());
    let mut visit = |rounds: u32, predict: Predict| {
        // Binning comes before the first round, and does not grow with the trees.
        let seconds = start.elapsed().as_secs_f64();
        let binning = *binning_seconds.get_or_insert(seconds);
        let boosting = (seconds - binning) / f64::from(rounds) * f64::from(folds.trees_on_all_rows(rounds));
        let final_seconds = (binning + FINAL_FIT_SLOWDOWN * boosting) * folds.all_rows as f64 / folds.training_rows();
        let is_out_of_time = !has_time(Pace { trees: rounds, final_seconds });
        if rounds < next_count && !is_out_of_time {
            return Ok(ControlFlow::Continue(()));
        }
        next_count = (rounds + rounds / 6 + 3).min(if rounds < warm_up { warm_up.min(most) } else { most });
        let predictions = predict()?;
        let (scores, on_halves) = match folds.judge(metric, &predictions) {
            Ok(judged) => judged,
            Err(why) => {
                if best.is_err() {
                    best = Err(why);
                }
                return Ok(ControlFlow::Break(()));
            }
        };
        contenders.push(on_halves.clone());
        let loss = scores.loss(metric);
        if loss < loss_to_beat {
            (last_gain, loss_to_beat) = (rounds, loss * (1.0 - LEAST_GAIN));
        }
        if !best.as_ref().is_ok_and(|best| best.trial.scores.loss(metric) <= loss) {
            let mut params = candidate.clone();
            params.set(NUM_ESTIMATORS, Value::Int(rounds.into()));
            let trial = Trial { params, scores, cut_short: false };
            best = Ok(Tried { trial, predictions, on_halves, contenders: Vec::new(), final_seconds, seconds });
        }
        let has_ended = rounds >= most || rounds >= last_gain + last_gain / 2 + patience;
        if let Ok(best) = &mut best {
            best.trial.cut_short = is_out_of_time && !has_ended;
        }
        Ok(if has_ended || is_out_of_time { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    side_by_side::boost(folds.engine, &folds.splits, &run, &mut visit)?;
    best.map(|best| Tried { contenders, seconds: start.elapsed().as_secs_f64(), ..best })
        .map_err(|why| TrialError::Undefined { metric, why })
}
