//! Cross-validating one candidate. Its tree count is chosen jointly: the one with the best mean over the folds.

use std::ops::ControlFlow;
use std::time::Instant;

use coppice_study::params::{LEARNING_RATE, NUM_ESTIMATORS};
use coppice_study::{Metric, Params, Split, Value, metrics};
use coppice_train::side_by_side::{self, Predict};
use coppice_train::{Engine, TrainError};
use serde::{Deserialize, Serialize};

const MOST_TREES: u32 = 5000;
/// A candidate ends once it has half as many trees again, and this many more, since it last gained. A slow one waits
/// for one over its learning rate instead.
const PATIENCE: u32 = 30;
const FEWEST_TREES: u32 = 5;
/// A smaller share of the loss does not count as a gain worth waiting for.
const LEAST_GAIN: f64 = 0.002;
/// The final fit is LightGBM's own, which takes about this much longer than the grower.
const FINAL_FIT_SLOWDOWN: f64 = 4.0;

/// A metric on each fold where it is defined. There is at least one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores(pub Vec<f64>);

impl Scores {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The standard deviation over the folds, if there are several.
    pub fn spread(&self) -> Option<f64> {
        let squares: f64 = self.0.iter().map(|score| (score - self.mean()).powi(2)).sum();
        (self.0.len() > 1).then(|| (squares / (self.0.len() - 1) as f64).sqrt())
    }

    /// The mean's distance from a perfect score.
    pub fn loss(&self, metric: Metric) -> f64 {
        if metric.higher_is_better() { 1.0 - self.mean() } else { self.mean() }
    }
}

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
        self.params.number(NUM_ESTIMATORS) as u32
    }
}

/// A trial, with what it takes to average it with others.
pub struct Tried {
    pub trial: Trial,
    /// For each fold's test rows.
    pub predictions: Vec<Vec<f64>>,
    /// About how long fitting it on all rows would take.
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
    Chosen,
    AsGiven,
}

pub struct Folds {
    pub splits: Vec<Split>,
    pub metric: Metric,
    pub all_rows: usize,
    pub engine: Engine,
}

impl Folds {
    pub fn score(&self, predictions: &[Vec<f64>]) -> Result<Scores, TrialError> {
        let on_folds = self.splits.iter().zip(predictions);
        let outcomes = Vec::from_iter(
            on_folds.map(|(fold, predicted)| metrics::measure(fold.task, self.metric, &fold.test, predicted)),
        );
        let scores = Vec::from_iter(outcomes.iter().flatten().copied());
        match outcomes.into_iter().find_map(Result::err) {
            Some(why) if scores.is_empty() => Err(TrialError::Undefined { metric: self.metric, why }),
            _ => Ok(Scores(scores)),
        }
    }

    /// More rows bear more trees. The square root of the ratio gives 15% more after four folds.
    pub fn trees_on_all_rows(&self, trees: u32) -> u32 {
        let rows_in_a_fold = self.training_rows() / self.splits.len() as f64;
        (f64::from(trees) * (self.all_rows as f64 / rows_in_a_fold).sqrt()).round() as u32
    }

    fn training_rows(&self) -> f64 {
        self.splits.iter().map(|fold| fold.train.rows() as f64).sum()
    }

    /// `has_time` is told how long the final fit would take with the trees so far, and says whether to go on.
    pub fn try_out(
        &self,
        candidate: &Params,
        trees: Trees,
        has_time: &dyn Fn(f64) -> bool,
    ) -> Result<Tried, TrialError> {
        let (run, given) = candidate.run_and_trees(self.splits[0].task);
        // With fewer trees, predictions have hardly left the prior, however well they happen to rank the rows.
        let warm_up = (run.number(LEARNING_RATE).recip() as u32).clamp(FEWEST_TREES, MOST_TREES);
        let patience = PATIENCE.max(warm_up);
        let (mut next_count, most) = if trees == Trees::AsGiven { (given, given) } else { (warm_up, MOST_TREES) };
        let mut best: Result<Tried, TrialError> =
            Err(TrialError::Undefined { metric: self.metric, why: "no tree grew" });
        let (mut last_gain, mut loss_to_beat, mut first_round_ended) = (0, f64::INFINITY, None);
        let mut visit = |rounds: u32, predict: Predict| {
            // Binning comes before the first round, and does not grow with the trees.
            let seconds = first_round_ended.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
            let seconds_a_tree = seconds / f64::from(rounds) * self.all_rows as f64 / self.training_rows();
            let final_seconds = FINAL_FIT_SLOWDOWN * seconds_a_tree * f64::from(self.trees_on_all_rows(rounds));
            let is_out_of_time = trees == Trees::Chosen && rounds >= FEWEST_TREES && !has_time(final_seconds);
            if rounds < next_count && !is_out_of_time {
                return Ok(ControlFlow::Continue(()));
            }
            next_count = (rounds + rounds / 8 + 2).min(most);
            let predictions = predict()?;
            let scores = match self.score(&predictions) {
                Ok(scores) => scores,
                Err(undefined) => {
                    if best.is_err() {
                        best = Err(undefined);
                    }
                    return Ok(ControlFlow::Break(()));
                }
            };
            let loss = scores.loss(self.metric);
            if loss < loss_to_beat {
                (last_gain, loss_to_beat) = (rounds, loss * (1.0 - LEAST_GAIN));
            }
            if !best.as_ref().is_ok_and(|best| best.trial.scores.loss(self.metric) <= loss) {
                let mut params = candidate.clone();
                params.set(NUM_ESTIMATORS, Value::Int(rounds.into()));
                best = Ok(Tried { trial: Trial { params, scores, cut_short: false }, predictions, final_seconds });
            }
            let has_ended = rounds >= most || rounds >= last_gain + last_gain / 2 + patience;
            if let Ok(best) = &mut best {
                best.trial.cut_short = is_out_of_time && !has_ended;
            }
            Ok(if has_ended || is_out_of_time { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        side_by_side::boost(self.engine, &self.splits, &run, &mut visit)?;
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_have_a_mean_a_spread_and_a_loss() {
        let scores = Scores(vec![0.5, 0.75, 1.0]);
        assert_eq!((scores.mean(), scores.spread()), (0.75, Some(0.25)));
        assert_eq!((scores.loss(Metric::Auc), scores.loss(Metric::Logloss)), (0.25, 0.75));
        assert_eq!(Scores(vec![0.5]).spread(), None);
    }
}
