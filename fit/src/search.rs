//! Trying candidates on every core, for as long as there is time.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use coppice_learner::ParamError;
use coppice_study::{Learner, Params, Task};
use coppice_train::Engine;

use crate::conclusion::{Choice, MOST_AVERAGED, conclude};
use crate::extras;
use crate::folds::Folds;
use crate::problem::{Problem, Progress};
use crate::queue::Queue;
use crate::trial::{MOST_TREES, Pace, Trees, TrialError, try_out};

const MOST_CANDIDATES: usize = 500;
/// The share of a time budget after which no more extras are tried.
const SHARE_FOR_EXTRAS: f64 = 0.25;
/// What averaging, stretching and describing the model take for each held-out prediction.
const SECONDS_TO_CONCLUDE_A_PREDICTION: f64 = 6e-7;
const SECONDS_BETWEEN_REPORTS: f64 = 5.0;
/// Until a candidate has ended, each is taken to cost so many times what the defaults did.
const CANDIDATE_OVER_DEFAULTS: f64 = 4.0;

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error(transparent)]
    Trial(#[from] TrialError),
}

struct Search<'a> {
    folds: Folds,
    queue: Mutex<Queue>,
    start: Instant,
    /// By when the trials and the final fits must have ended.
    seconds: Option<f64>,
    slots: usize,
    fewest_candidates: usize,
    timings: Mutex<Timings>,
    report: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Default)]
struct Timings {
    last_report: f64,
    of_defaults: Option<f64>,
    /// The longest that a trial has taken to give its first round.
    first_round: f64,
}

pub fn run(problem: Problem, engine: Engine, report: &(dyn Fn(Progress) + Sync)) -> Result<Choice, SearchError> {
    let Problem { metric, least_prediction, all_rows, seconds_left, slots, seed, fewest_candidates, .. } = problem;
    let (start, task) = (Instant::now(), problem.folds[0].task);
    let parse = |text: &String| Learner::Lightgbm.parse(text, task);
    let (defaults, fixed) = (parse(&problem.defaults)?, parse(&problem.fixed)?);
    let objective_loss = Learner::Lightgbm.loss(&defaults, metric);
    let outputs = if task == Task::Multiclass { problem.folds[0].classes } else { 1 };
    let predictions = outputs * problem.folds.iter().map(|fold| fold.test.rows()).sum::<usize>();
    let seconds = seconds_left.map(|seconds| seconds - predictions as f64 * SECONDS_TO_CONCLUDE_A_PREDICTION);
    let mut folds = Folds { splits: problem.folds, metric, objective_loss, least_prediction, all_rows, engine };
    let queue = Queue::new(task, problem.candidates.iter().map(parse).collect::<Result<_, _>>()?, problem.ranges, seed);

    let has_time = || seconds.is_none_or(|seconds| start.elapsed().as_secs_f64() < SHARE_FOR_EXTRAS * seconds);
    let extras = Vec::from_iter(extras::choose(&mut folds, &problem.extras, (&defaults, &fixed), &has_time));
    if !problem.extras.is_empty() {
        report(Progress::Chose { extras: extras.clone() });
    }

    let (queue, timings) = (Mutex::new(queue), Mutex::default());
    let search = Search { folds, queue, start, seconds, slots, fewest_candidates, timings, report };
    let of_defaults = std::thread::scope(|threads| {
        let most_at_once =
            if seconds.is_some() { MOST_CANDIDATES } else { fewest_candidates.max(problem.candidates.len()) + 1 };
        for _ in 1..slots.min(most_at_once) {
            threads.spawn(|| search.work(&defaults));
        }
        let of_defaults = try_out(&search.folds, &defaults, Trees::AsGiven, &search.pacer(None));
        locked(&search.timings).of_defaults = of_defaults.as_ref().ok().map(|tried| tried.seconds);
        search.work(&defaults);
        of_defaults
    });
    let queue = locked(&search.queue);
    let final_seconds = search.final_seconds(&queue, 0.0);
    let has_time = || seconds_left.is_none_or(|seconds| start.elapsed().as_secs_f64() + final_seconds / 2.0 < seconds);
    let choice = conclude(&search.folds, &queue, of_defaults, extras, seed, &has_time)?;
    report(Progress::FittingOnAllRows { models: choice.members.len(), seconds: final_seconds });
    Ok(choice)
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Search<'_> {
    /// How long the final fits would take, were there one more that took `another`.
    fn final_seconds(&self, queue: &Queue, another: f64) -> f64 {
        let leaders = queue.ranking(self.folds.metric).into_iter().take(MOST_AVERAGED);
        let fits = Vec::from_iter(leaders.map(|index| queue.tried[&index].final_seconds).chain([another]));
        let spread_out = fits.iter().sum::<f64>() / self.slots as f64;
        fits.into_iter().fold(spread_out, f64::max)
    }

    fn has_time(&self, final_seconds: f64) -> bool {
        self.seconds.is_none_or(|seconds| {
            self.start.elapsed().as_secs_f64() + self.final_seconds(&locked(&self.queue), final_seconds) < seconds
        })
    }

    /// What one trial asks after each round. Now and then it reports how that trial is doing.
    fn pacer(&self, candidate: Option<usize>) -> impl Fn(Pace) -> bool {
        let began = Instant::now();
        move |Pace { trees, final_seconds }| {
            let (now, mut timings) = (self.start.elapsed().as_secs_f64(), locked(&self.timings));
            if trees == 1 {
                timings.first_round = timings.first_round.max(began.elapsed().as_secs_f64());
            }
            if now - timings.last_report >= SECONDS_BETWEEN_REPORTS {
                timings.last_report = now;
                let seconds_left = self.seconds.map(|seconds| seconds - now).or_else(|| self.estimate(&timings));
                (self.report)(Progress::Boosting { candidate, trees, seconds_left });
            }
            drop(timings);
            self.has_time(final_seconds)
        }
    }

    /// The seconds that are left without a budget; `None` until some trial has ended.
    fn estimate(&self, timings: &Timings) -> Option<f64> {
        let queue = locked(&self.queue);
        let each = match queue.tried.len() {
            0 => CANDIDATE_OVER_DEFAULTS * timings.of_defaults?,
            ended => queue.tried.values().map(|tried| tried.seconds).sum::<f64>() / ended as f64,
        };
        let waiting = queue.candidates.len().max(self.fewest_candidates) - queue.tried.len();
        Some(each * waiting.div_ceil(self.slots) as f64 + self.final_seconds(&queue, 0.0))
    }

    fn next(&self, defaults: &Params) -> Option<(usize, Params)> {
        // A trial cannot be stopped before its first round, and one that wins needs a final fit too.
        let first_round = locked(&self.timings).first_round;
        let has_time = self.has_time(2.0 * first_round);
        let mut queue = locked(&self.queue);
        // Without a budget, what is tried must not depend on which thread ends first.
        let (leader, most) = match self.seconds {
            Some(_) => (queue.ranking(self.folds.metric).first().copied().unwrap_or(0), MOST_CANDIDATES),
            None => (0, self.fewest_candidates),
        };
        let parent = queue.candidates.get(leader).unwrap_or(defaults).clone();
        has_time.then(|| queue.take(&parent, most))?
    }

    fn work(&self, defaults: &Params) {
        while let Some((candidate, params)) = self.next(defaults) {
            match try_out(&self.folds, &params, Trees::UpTo(MOST_TREES), &self.pacer(Some(candidate))) {
                Ok(tried) => {
                    (self.report)(Progress::Tried { candidate, trial: tried.trial.clone() });
                    locked(&self.queue).tried.insert(candidate, tried);
                }
                Err(TrialError::Undefined { .. }) => {}
                Err(error) => (self.report)(Progress::Failed { candidate, cause: error.to_string() }),
            }
        }
    }
}
