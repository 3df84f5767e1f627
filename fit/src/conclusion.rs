//! From the trials to one choice: which to average, how to stretch the average, and what it will score on new rows.

use coppice_learner::Learner;
use coppice_learner::lightgbm::{self, NUM_ESTIMATORS};
use coppice_prepare::Extra;
use coppice_study::{Metric, Notice, Params, Task, Value};
use serde::{Deserialize, Serialize};

use crate::folds::{Folds, OutOfFold, Scores, loss, raised};
use crate::link::{Link, Stretch};
use crate::queue::Queue;
use crate::trial::{Trial, TrialError, Tried};
use crate::{average, luck};

pub const MOST_AVERAGED: usize = 3;
/// A further member costs a fit on all rows, so it must lower the loss by this share.
const LEAST_GAIN: f64 = 0.0005;
/// These bend the probabilities on purpose, so a stretch would undo them.
const CLASS_WEIGHTS: [&str; 2] = ["is_unbalance", "scale_pos_weight"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Choice {
    /// The kinds of added column that the model has.
    pub extras: Vec<Extra>,
    /// The plan's candidates, and then their variations.
    pub candidates: Vec<Params>,
    /// For each candidate. `None` if it failed, if there was no time for it, or if it differs from an earlier one only
    /// in its tree count.
    pub trials: Vec<Option<Trial>>,
    pub defaults: Option<Trial>,
    /// The trials that the model averages, the best first. There are none if the defaults did best.
    pub averaged: Vec<usize>,
    /// What is fitted on all rows, in the same order, with the tree counts for so many rows.
    pub members: Vec<Params>,
    pub stretch: Option<Stretch>,
    /// Of the model, on the folds that chose it.
    pub scores: Scores,
    /// Their mean, less the luck of having been chosen on them.
    pub estimate: f64,
    /// The score of the best prediction that is the same for every row.
    pub constant: Option<f64>,
    /// Of the model, for the folds' test rows.
    #[serde(skip)]
    pub predictions: OutOfFold,
}

impl Choice {
    pub fn tried_no_candidate(&self) -> bool {
        self.trials.iter().all(Option::is_none)
    }

    pub fn warning(&self, metric: Metric) -> Option<Notice> {
        let constant = self.constant.filter(|&constant| loss(metric, constant) <= loss(metric, self.estimate))?;
        Some(Notice::warning(format!(
            "this model is no better than predicting the same for every row: its {metric} on new rows is about {:.4}, \
             and a constant's is {constant:.4}; do not use it without more rows or better features",
            self.estimate
        )))
    }
}

/// Some trials, and how their average does.
struct Average {
    members: Vec<usize>,
    predictions: OutOfFold,
    scores: Scores,
    on_halves: Vec<f64>,
}

impl Average {
    fn of_one(members: Vec<usize>, tried: &Tried) -> Self {
        let Tried { predictions, on_halves, trial, .. } = tried;
        Self { members, predictions: predictions.clone(), scores: trial.scores.clone(), on_halves: on_halves.clone() }
    }
}

pub fn conclude(
    folds: &Folds,
    queue: &Queue,
    defaults: Result<Tried, TrialError>,
    extras: Vec<Extra>,
    seed: u64,
    has_time: &dyn Fn() -> bool,
) -> Result<Choice, TrialError> {
    let (metric, mut other_averages) = (folds.metric, Vec::new());
    let beats_defaults = |average: &Average| {
        !defaults.as_ref().is_ok_and(|defaults| defaults.trial.scores.loss(metric) < average.scores.loss(metric))
    };
    let (mut members, average, defaults) =
        match best_average(folds, queue, &mut other_averages, has_time).filter(beats_defaults) {
            Some(average) => (
                Vec::from_iter(average.members.iter().map(|index| queue.tried[index].trial.params.clone())),
                average,
                defaults.ok(),
            ),
            None => {
                let defaults = defaults?;
                (vec![defaults.trial.params.clone()], Average::of_one(Vec::new(), &defaults), Some(defaults))
            }
        };
    let singles = queue.tried.values().chain(&defaults).flat_map(|tried| &tried.contenders);
    let contenders = Vec::from_iter(singles.chain(&other_averages).map(Vec::as_slice));
    let luck = luck::of(&average.on_halves, &contenders, seed);
    let (stretch, scores, predictions) = match stretched(folds, &members[0], &average.predictions) {
        Some((stretch, scores, predictions)) => (Some(stretch), scores, predictions),
        None => (None, average.scores, average.predictions),
    };
    // A stretch suits the trees that it was fitted to, and the defaults have their own number.
    for member in members.iter_mut().filter(|_| stretch.is_none() && !average.members.is_empty()) {
        let trees = folds.trees_on_all_rows(lightgbm::number(member, NUM_ESTIMATORS) as u32);
        member.set(NUM_ESTIMATORS, Value::Int(trees.into()));
    }
    Ok(Choice {
        extras,
        candidates: queue.candidates.clone(),
        trials: (0..queue.candidates.len()).map(|index| Some(queue.tried.get(&index)?.trial.clone())).collect(),
        defaults: defaults.map(|defaults| defaults.trial),
        averaged: average.members,
        members,
        stretch,
        estimate: loss(metric, scores.loss(metric) + luck),
        scores,
        constant: folds.score_of_a_constant().map(|scores| scores.mean()),
        predictions: match folds.least_prediction {
            Some(least) => predictions.iter().map(|of_fold| raised(of_fold, least)).collect(),
            None => predictions,
        },
    })
}

/// Starts from the best trial, and keeps adding the one that most lowers the loss of the average. `contenders` gets
/// the losses on the folds' halves of every average that was looked at.
fn best_average(
    folds: &Folds,
    queue: &Queue,
    contenders: &mut Vec<Vec<f64>>,
    has_time: &dyn Fn() -> bool,
) -> Option<Average> {
    let mut others = queue.ranking(folds.metric);
    let first = *others.first()?;
    let (trial, mut best) = (&queue.tried[&first].trial, Average::of_one(vec![first], &queue.tried[&first]));
    let Some(link) = Link::of(&trial.params, folds.task()) else { return Some(best) };
    others.retain(|index| Link::of(&queue.tried[index].trial.params, folds.task()) == Some(link));
    let loss = |average: &Average| average.scores.loss(folds.metric);
    while best.members.len() < MOST_AVERAGED {
        let with = |&other: &usize| {
            let members = [&best.members[..], &[other]].concat();
            let on_fold = |fold: usize| {
                let each = Vec::from_iter(members.iter().map(|index| &*queue.tried[index].predictions[fold]));
                average::of_predictions(link, folds.splits[fold].test.rows(), &each)
            };
            let predictions = Vec::from_iter((0..folds.splits.len()).map(on_fold));
            let (scores, on_halves) = folds.judge(folds.metric, &predictions).ok()?;
            contenders.push(on_halves.clone());
            Some(Average { members, predictions, scores, on_halves })
        };
        let options = others.iter().filter(|other| !best.members.contains(other) && has_time()).filter_map(with);
        match options.min_by(|a, b| loss(a).total_cmp(&loss(b))) {
            Some(larger) if loss(&larger) < loss(&best) * (1.0 - LEAST_GAIN) => best = larger,
            _ => break,
        }
    }
    Some(best)
}

fn stretched(folds: &Folds, params: &Params, predictions: &[Vec<f64>]) -> Option<(Stretch, Scores, OutOfFold)> {
    let run = Learner::Lightgbm.run_and_trees(params, folds.task()).0;
    if folds.task() == Task::Regression || CLASS_WEIGHTS.iter().any(|name| run.get(name).is_some()) {
        return None;
    }
    let (stretch, predictions) = Stretch::fit(folds, Link::of(params, folds.task())?, predictions)?;
    Some((stretch, folds.score(&predictions).ok()?, predictions))
}
