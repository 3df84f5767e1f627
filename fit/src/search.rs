//! Trying candidates on every core, choosing those to average, and fitting them on all rows.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use coppice_study::params::{NUM_ESTIMATORS, ParamError};
use coppice_study::{Params, Random, Split, Task, Value};
use coppice_train::{Engine, TrainError, checkup};
use serde::{Deserialize, Serialize};

use crate::average;
use crate::problem::Problem;
use crate::trial::{Folds, Scores, Trees, Trial, TrialError, Tried};

/// Variations make up the number where the advice has fewer distinct candidates.
const FEWEST_CANDIDATES: usize = 5;
const MOST_CANDIDATES: usize = 500;
const MOST_AVERAGED: usize = 3;
/// The chance that a variation draws a parameter anew.
const CHANGE: f64 = 0.35;
/// So many draws in a row that give nothing new show that the ranges are used up.
const DRAWS: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
pub enum Progress {
    /// Candidates are numbered from 0.
    Tried {
        candidate: usize,
        trial: Trial,
    },
    Failed {
        candidate: usize,
        cause: String,
    },
    FittingOnAllRows {
        models: usize,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Choice {
    /// The plan's candidates, and then their variations.
    pub candidates: Vec<Params>,
    /// For each candidate. `None` if it failed, if there was no time for it, or if it differs from an earlier one only
    /// in its tree count.
    pub trials: Vec<Option<Trial>>,
    pub defaults: Option<Trial>,
    /// The trials that the model averages, the best first. There are none if the defaults did best.
    pub averaged: Vec<usize>,
    /// What was fitted on all rows, in the same order, with the tree counts for so many rows.
    pub members: Vec<Params>,
    /// Of the model, on the folds that chose it.
    pub scores: Scores,
    /// A LightGBM model file.
    pub model: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error(transparent)]
    Trial(#[from] TrialError),
    #[error(transparent)]
    Training(#[from] TrainError),
    #[error("LightGBM wrote a model file that cannot be averaged")]
    NotAveraged,
}

/// What the threads share.
struct Queue {
    task: Task,
    candidates: Vec<Params>,
    next: usize,
    /// The runs that have been handed out.
    taken: HashSet<String>,
    tried: BTreeMap<usize, Tried>,
    ranges: Vec<(String, Vec<String>)>,
    random: Random,
}

impl Queue {
    fn is_new(&self, candidate: &Params) -> bool {
        !self.taken.contains(&candidate.run_and_trees(self.task).0.to_string())
    }

    /// The next candidate that is a run of its own. After the plan's, they are variations of `parent`, up to `most`.
    fn take(&mut self, parent: &Params, most: usize) -> Option<(usize, Params)> {
        self.next += self.candidates[self.next..].iter().take_while(|candidate| !self.is_new(candidate)).count();
        if self.next == self.candidates.len() {
            let variation = (self.taken.len() < most).then(|| self.variation(parent))??;
            self.candidates.push(variation);
        }
        let (index, candidate) = (self.next, self.candidates[self.next].clone());
        self.next += 1;
        self.taken.insert(candidate.run_and_trees(self.task).0.to_string());
        Some((index, candidate))
    }

    fn variation(&mut self, parent: &Params) -> Option<Params> {
        (0..DRAWS).find_map(|_| {
            let mut variation = parent.clone();
            for (name, values) in &self.ranges {
                if let Some(value) = values.get(self.random.below(values.len()))
                    && self.random.unit() < CHANGE
                {
                    variation.set(name, Value::from_text(value));
                }
            }
            self.is_new(&variation).then_some(variation)
        })
    }

    /// The best first.
    fn ranking(&self, folds: &Folds) -> Vec<usize> {
        let loss = |index: &usize| self.tried[index].trial.scores.loss(folds.metric);
        let mut ranking = Vec::from_iter(self.tried.keys().copied());
        ranking.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
        ranking
    }
}

struct Search<'a> {
    folds: Folds,
    queue: Mutex<Queue>,
    start: Instant,
    seconds: Option<f64>,
    slots: usize,
    report: &'a (dyn Fn(Progress) + Sync),
}

pub fn run(problem: Problem, report: &(dyn Fn(Progress) + Sync)) -> Result<Choice, SearchError> {
    let (start, all_rows) = (Instant::now(), problem.all_rows);
    let parse = |text: &String| Params::parse(text, all_rows.task);
    let queue = Queue {
        task: all_rows.task,
        candidates: problem.candidates.iter().map(parse).collect::<Result<_, _>>()?,
        next: 0,
        taken: HashSet::new(),
        tried: BTreeMap::new(),
        ranges: problem.ranges,
        random: Random::new(problem.seed, "variations"),
    };
    let engine = match Engine::default() {
        Engine::Grower(instructions) if checkup::first_difference(instructions).is_some() => Engine::Lightgbm,
        engine => engine,
    };
    let splits = problem.folds;
    let folds = Folds { splits, metric: problem.metric, all_rows: all_rows.train.rows(), engine };
    let search =
        Search { folds, queue: Mutex::new(queue), start, seconds: problem.seconds_left, slots: problem.slots, report };

    let defaults = parse(&problem.defaults)?;
    let of_defaults = std::thread::scope(|threads| {
        let most_at_once = if search.seconds.is_some() { MOST_CANDIDATES } else { FEWEST_CANDIDATES + 1 };
        for _ in 1..search.slots.min(most_at_once) {
            threads.spawn(|| search.work(&defaults));
        }
        let of_defaults = search.folds.try_out(&defaults, Trees::AsGiven, &|_| true);
        search.work(&defaults);
        of_defaults
    });
    search.conclude(&all_rows, of_defaults.map(|tried| tried.trial))
}

impl Search<'_> {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the final fits would still end in time, were one of them to take `final_seconds`.
    fn has_time(&self, final_seconds: f64) -> bool {
        self.seconds.is_none_or(|seconds| {
            let queue = self.queue();
            let leaders = queue.ranking(&self.folds).into_iter().take(MOST_AVERAGED);
            let fits = Vec::from_iter(leaders.map(|index| queue.tried[&index].final_seconds).chain([final_seconds]));
            let spread_out = fits.iter().sum::<f64>() / self.slots as f64;
            self.start.elapsed().as_secs_f64() + fits.into_iter().fold(spread_out, f64::max) < seconds
        })
    }

    fn next(&self, defaults: &Params) -> Option<(usize, Params)> {
        let has_time = self.has_time(0.0);
        let mut queue = self.queue();
        // Without a budget, what is tried must not depend on which thread ends first.
        let (leader, most) = match self.seconds {
            Some(_) => (queue.ranking(&self.folds).first().copied().unwrap_or(0), MOST_CANDIDATES),
            None => (0, FEWEST_CANDIDATES),
        };
        let parent = queue.candidates.get(leader).unwrap_or(defaults).clone();
        has_time.then(|| queue.take(&parent, most))?
    }

    fn work(&self, defaults: &Params) {
        while let Some((candidate, params)) = self.next(defaults) {
            match self.folds.try_out(&params, Trees::Chosen, &|final_seconds| self.has_time(final_seconds)) {
                Ok(tried) => {
                    (self.report)(Progress::Tried { candidate, trial: tried.trial.clone() });
                    self.queue().tried.insert(candidate, tried);
                }
                Err(TrialError::Undefined { .. }) => {}
                Err(error) => (self.report)(Progress::Failed { candidate, cause: error.to_string() }),
            }
        }
    }

    /// Starts from the best trial, and keeps adding the one that most lowers the loss of the average.
    fn choose_average(&self, queue: &Queue) -> Option<(Vec<usize>, Scores)> {
        let mut others = queue.ranking(&self.folds);
        let best = *others.first()?;
        let (mut chosen, mut scores) = (vec![best], queue.tried[&best].trial.scores.clone());
        let can_join = |index: &usize| average::is_possible(&queue.tried[index].trial.params, queue.task);
        others.retain(|index| *index != best && can_join(index) && can_join(&best));
        while chosen.len() < MOST_AVERAGED {
            let with = |other: usize| {
                let on_fold = |(fold, split): (usize, &coppice_study::Split)| {
                    let members = chosen.iter().chain([&other]).map(|index| &*queue.tried[index].predictions[fold]);
                    average::of_predictions(queue.task, split.test.rows(), &Vec::from_iter(members))
                };
                let predictions = Vec::from_iter(self.folds.splits.iter().enumerate().map(on_fold));
                Some((other, self.folds.score(&predictions).ok()?))
            };
            let loss = |scores: &Scores| scores.loss(self.folds.metric);
            let options = others.iter().filter(|other| !chosen.contains(other)).filter_map(|&other| with(other));
            match options.min_by(|(_, a), (_, b)| loss(a).total_cmp(&loss(b))) {
                Some((other, together)) if loss(&together) < loss(&scores) => {
                    chosen.push(other);
                    scores = together;
                }
                _ => break,
            }
        }
        Some((chosen, scores))
    }

    fn conclude(&self, all_rows: &Split, defaults: Result<Trial, TrialError>) -> Result<Choice, SearchError> {
        let (mut queue, metric) = (self.queue(), self.folds.metric);
        let beats_defaults = |(_, scores): &(Vec<usize>, Scores)| {
            !defaults.as_ref().is_ok_and(|defaults| defaults.scores.loss(metric) < scores.loss(metric))
        };
        let on_all_rows = |index: &usize| {
            let trial = &queue.tried[index].trial;
            let mut params = trial.params.clone();
            params.set(NUM_ESTIMATORS, Value::Int(self.folds.trees_on_all_rows(trial.trees()).into()));
            params
        };
        let (members, averaged, scores, defaults) = match self.choose_average(&queue).filter(beats_defaults) {
            Some((averaged, scores)) => (averaged.iter().map(on_all_rows).collect(), averaged, scores, defaults.ok()),
            None => {
                let defaults = defaults?;
                (vec![defaults.params.clone()], Vec::new(), defaults.scores.clone(), Some(defaults))
            }
        };
        (self.report)(Progress::FittingOnAllRows { models: members.len() });
        let model = average::of_files(&fit_each(all_rows, &members, self.slots)?).ok_or(SearchError::NotAveraged)?;
        let trials = (0..queue.candidates.len()).map(|index| Some(queue.tried.remove(&index)?.trial)).collect();
        Ok(Choice { candidates: queue.candidates.clone(), trials, defaults, averaged, members, scores, model })
    }
}

/// With several slots they all run at once, which ends sooner than taking turns would.
fn fit_each(all_rows: &Split, members: &[Params], slots: usize) -> Result<Vec<String>, TrainError> {
    if slots == 1 {
        return members.iter().map(|params| coppice_train::fit(all_rows, params)).collect();
    }
    std::thread::scope(|threads| {
        let fits = Vec::from_iter(members.iter().map(|params| threads.spawn(|| coppice_train::fit(all_rows, params))));
        fits.into_iter().map(|fit| fit.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
