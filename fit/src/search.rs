//! Trying candidates on every core, for as long as there is time.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use coppice_learner::ParamError;
use coppice_study::{Learner, Params};
use coppice_train::{Engine, checkup};

use crate::conclusion::{Choice, MOST_AVERAGED, conclude};
use crate::extras;
use crate::folds::Folds;
use crate::problem::{Problem, Progress};
use crate::queue::Queue;
use crate::trial::{MOST_TREES, Trees, TrialError, try_out};

const MOST_CANDIDATES: usize = 500;
/// The share of a time budget after which no more extras are tried.
const SHARE_FOR_EXTRAS: f64 = 0.25;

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
    seconds: Option<f64>,
    slots: usize,
    fewest_candidates: usize,
    report: &'a (dyn Fn(Progress) + Sync),
}

pub fn run(problem: Problem, report: &(dyn Fn(Progress) + Sync)) -> Result<Choice, SearchError> {
    let Problem { metric, least_prediction, all_rows, seconds_left: seconds, slots, seed, fewest_candidates, .. } =
        problem;
    let engine = match Engine::default() {
        Engine::Grower(instructions) if checkup::first_difference(instructions).is_some() => Engine::Lightgbm,
        engine => engine,
    };
    let (start, task) = (Instant::now(), problem.folds[0].task);
    let parse = |text: &String| Learner::Lightgbm.parse(text, task);
    let (defaults, fixed) = (parse(&problem.defaults)?, parse(&problem.fixed)?);
    let objective_loss = Learner::Lightgbm.loss(&defaults, metric);
    let mut folds = Folds { splits: problem.folds, metric, objective_loss, least_prediction, all_rows, engine };
    let queue = Queue::new(task, problem.candidates.iter().map(parse).collect::<Result<_, _>>()?, problem.ranges, seed);

    let has_time = || seconds.is_none_or(|seconds| start.elapsed().as_secs_f64() < SHARE_FOR_EXTRAS * seconds);
    let extras = Vec::from_iter(extras::choose(&mut folds, &problem.extras, (&defaults, &fixed), &has_time));
    if !problem.extras.is_empty() {
        report(Progress::Chose { extras: extras.clone() });
    }

    let search = Search { folds, queue: Mutex::new(queue), start, seconds, slots, fewest_candidates, report };
    let of_defaults = std::thread::scope(|threads| {
        let most_at_once =
            if seconds.is_some() { MOST_CANDIDATES } else { fewest_candidates.max(problem.candidates.len()) + 1 };
        for _ in 1..slots.min(most_at_once) {
            threads.spawn(|| search.work(&defaults));
        }
        let of_defaults = try_out(&search.folds, &defaults, Trees::AsGiven, &|_| true);
        search.work(&defaults);
        of_defaults
    });
    Ok(conclude(&search.folds, &search.queue(), of_defaults, extras, seed)?)
}

impl Search<'_> {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the final fits would still end in time, were one of them to take `final_seconds`.
    fn has_time(&self, final_seconds: f64) -> bool {
        self.seconds.is_none_or(|seconds| {
            let queue = self.queue();
            let leaders = queue.ranking(self.folds.metric).into_iter().take(MOST_AVERAGED);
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
            Some(_) => (queue.ranking(self.folds.metric).first().copied().unwrap_or(0), MOST_CANDIDATES),
            None => (0, self.fewest_candidates),
        };
        let parent = queue.candidates.get(leader).unwrap_or(defaults).clone();
        has_time.then(|| queue.take(&parent, most))?
    }

    fn work(&self, defaults: &Params) {
        while let Some((candidate, params)) = self.next(defaults) {
            match try_out(&self.folds, &params, Trees::UpTo(MOST_TREES), &|seconds| self.has_time(seconds)) {
                Ok(tried) => {
                    (self.report)(Progress::Tried { candidate, trial: tried.trial.clone() });
                    self.queue().tried.insert(candidate, tried);
                }
                Err(TrialError::Undefined { .. }) => {}
                Err(error) => (self.report)(Progress::Failed { candidate, cause: error.to_string() }),
            }
        }
    }
}
