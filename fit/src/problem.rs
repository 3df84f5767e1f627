//! What the fitter is given: folds of a size that suits the dataset, and the candidates. And what it says on the way.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use coppice_learner::lightgbm::{self, LEARNING_RATE, NUM_LEAVES};
use coppice_prepare::{Extra, LoadedDataset, Separation};
use coppice_study::decision::Goal;
use coppice_study::{Learner, Metric, Notice, Params, Split, Task, Value};
use coppice_words::text::human_count;
use serde::{Deserialize, Serialize};

use crate::error::FitError;
use crate::trial::Trial;

const FOLDS: u32 = 4;
/// From this many rows, two folds of a fifth each judge as surely as four do on smaller data.
const MANY_ROWS: u64 = 8000;
/// Without a time budget, a large table learns at this rate or faster: a slower one costs several times as much.
const LEAST_RATE: f64 = 0.06;
/// A table of fewer rows and this many cells learns at half of it.
const MANY_CELLS: usize = 150_000;
/// Variations make up the number where the advice has fewer distinct candidates.
const FEWEST_CANDIDATES: usize = 5;
const FEW_LEAVES: u8 = 7;
const MOST_ROWS_IN_A_FOLD: usize = 100_000;
/// From this many classes, each one's rows weigh so little in a leaf that its value explodes unless it is penalised.
const MANY_CLASSES: usize = 20;
/// Under a time budget, the folds are made small enough to be binned in this share of it, at so many seconds a cell.
const SHARE_FOR_BINNING: f64 = 0.05;
const SECONDS_TO_BIN_A_CELL: f64 = 1.5e-7;
const FEWEST_ROWS_IN_A_FOLD: usize = 500;
/// No further fold is made once this share of a budget has gone.
const SHARE_FOR_FOLDS: f64 = 0.3;
const PENALTY: &str = "lambda_l2";

/// How to choose a model.
pub struct Plan {
    pub metric: Metric,
    /// In the order in which to try them. Their tree counts are chosen anew.
    pub candidates: Vec<Params>,
    /// Scored at their own tree count.
    pub defaults: Params,
    /// What the user has set, which holds for the defaults and for every candidate.
    pub fixed: Params,
    /// The values that further candidates may take, for each parameter.
    pub ranges: Vec<(String, Vec<Value>)>,
    pub seed: u64,
    /// What a binary model's threshold is chosen for. Without it, the likeliest class is predicted.
    pub goal: Option<Goal>,
    /// The time to use, counted from `start`. Without it, the result does not depend on the machine's speed.
    pub budget: Option<Duration>,
    pub start: Instant,
    pub slots: NonZeroUsize,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Progress {
    /// The folds have chosen among the extras that were in doubt.
    Chose {
        extras: Vec<Extra>,
    },
    /// Candidates are numbered from 0.
    Tried {
        candidate: usize,
        trial: Trial,
    },
    Failed {
        candidate: usize,
        cause: String,
    },
    /// Every few seconds. `candidate` is `None` for the defaults.
    Boosting {
        candidate: Option<usize>,
        trees: u32,
        seconds_left: Option<f64>,
    },
    FittingOnAllRows {
        models: usize,
        /// About how long that will take.
        seconds: f64,
    },
    /// All that follows is about the second model.
    ForFamiliarRows,
}

/// A [`Plan`] with its rows. Settings travel as text.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    /// With every column that the recipe can add.
    pub folds: Vec<Split>,
    /// The kind of each of those, which are the last columns.
    pub extras: Vec<Extra>,
    pub all_rows: usize,
    pub metric: Metric,
    /// On the scale of the labels.
    pub least_prediction: Option<f64>,
    pub candidates: Vec<String>,
    /// How many to try without a time budget, if so many are not given.
    pub fewest_candidates: usize,
    pub defaults: String,
    pub fixed: String,
    pub ranges: Vec<(String, Vec<String>)>,
    pub seed: u64,
    pub seconds_left: Option<f64>,
    pub slots: usize,
}

/// `params` with every setting of `fixed`.
pub fn overridden(params: &Params, fixed: &Params) -> Params {
    let mut params = params.clone();
    fixed.iter().for_each(|(name, value)| params.set(name, value.clone()));
    params
}

impl Problem {
    /// Also gives the place in the file of each fold's test rows, one fold after another.
    pub fn new(
        dataset: &LoadedDataset,
        plan: &Plan,
        budget: Option<Duration>,
    ) -> Result<(Self, Vec<u32>, Vec<Notice>), FitError> {
        let is_a_loss = dataset.task == Task::Regression && Learner::Lightgbm.loss(&plan.fixed, plan.metric).is_some();
        if !is_a_loss && !dataset.task.metrics().contains(&plan.metric) {
            return Err(FitError::WrongMetric { metric: plan.metric, task: dataset.task });
        }
        let is_large = dataset.profile.rows >= MANY_ROWS && dataset.separation() != Separation::SplitColumn;
        let (cut, used) = if is_large { (5, 2) } else { (FOLDS, FOLDS as usize) };
        let (columns, began) = (dataset.profile.columns.len() + dataset.extras().len(), plan.start.elapsed());
        let (used, most_rows) = budget.map_or((used, MOST_ROWS_IN_A_FOLD), |budget| {
            let rows = (budget.as_secs_f64() * SHARE_FOR_BINNING / SECONDS_TO_BIN_A_CELL) as usize / columns;
            // Fewer folds judge less surely, but smaller ones would judge another problem.
            let folds = (rows / (dataset.profile.rows as usize).min(MOST_ROWS_IN_A_FOLD)).clamp(1, used);
            (folds, rows.clamp(FEWEST_ROWS_IN_A_FOLD, MOST_ROWS_IN_A_FOLD))
        });
        let (mut folds, mut places) = (Vec::new(), Vec::new());
        for (fold, its_places) in dataset.folds(cut, most_rows, plan.seed).take(used) {
            folds.push(fold);
            places.extend(its_places);
            if budget.is_some_and(|budget| plan.start.elapsed() > budget.mul_f64(SHARE_FOR_FOLDS)) {
                break;
            }
        }
        // The recipe has yet to be fitted on all rows, and those have to reach the fitter.
        let rows_encoded: usize = folds.iter().map(|fold| fold.train.rows() + fold.test.rows()).sum();
        let share_to_come = 2.0 * dataset.profile.rows as f64 / rows_encoded.max(1) as f64;
        let to_come = (plan.start.elapsed() - began).mul_f64(share_to_come);
        let first = folds.first().ok_or(FitError::NoFolds)?;
        let mut notices = dataset.leak_warnings(first);
        if first.train.rows() == most_rows {
            let rows = human_count(most_rows as u64);
            notices.push(Notice::note(format!("candidates are compared on samples of {rows} rows")));
        }
        let least_rate = match budget {
            None if dataset.profile.rows >= MANY_ROWS => LEAST_RATE,
            None if dataset.profile.rows as usize * dataset.profile.columns.len() >= MANY_CELLS => LEAST_RATE / 2.0,
            _ => 0.0,
        };
        let candidate = |params: &Params| {
            let mut params = params.clone();
            if lightgbm::number(&params, LEARNING_RATE) < least_rate {
                params.set(LEARNING_RATE, Value::Float(least_rate));
            }
            if dataset.classes.len() >= MANY_CLASSES && lightgbm::number(&params, PENALTY) < 1.0 {
                params.set(PENALTY, Value::Float(1.0));
            }
            overridden(&params, &plan.fixed).to_string()
        };
        let mut candidates = plan.candidates.clone();
        // The faster rates leave time for small trees, which suit a noisy target and add variety to an average.
        if least_rate > 0.0
            && candidates.iter().all(|params| lightgbm::number(params, NUM_LEAVES) > f64::from(FEW_LEAVES))
        {
            let mut small = Params::default();
            small.set(NUM_LEAVES, Value::Int(FEW_LEAVES.into()));
            candidates.extend(plan.candidates.first().map(|first| overridden(first, &small)));
        }
        let open_ranges = plan.ranges.iter().filter(|(name, _)| plan.fixed.get(name).is_none());
        let texts = |values: &[Value]| values.iter().map(Value::to_string).collect();
        let problem = Self {
            folds,
            extras: dataset.extras(),
            all_rows: dataset.profile.rows as usize,
            metric: plan.metric,
            least_prediction: dataset.least_prediction().map(|least| least - dataset.target_offset),
            candidates: candidates.iter().map(candidate).collect(),
            fewest_candidates: if least_rate > 0.0 { 0 } else { FEWEST_CANDIDATES },
            defaults: overridden(&plan.defaults, &plan.fixed).to_string(),
            fixed: plan.fixed.to_string(),
            ranges: open_ranges.map(|(name, values)| (name.clone(), texts(values))).collect(),
            seed: plan.seed,
            seconds_left: budget.map(|budget| budget.saturating_sub(plan.start.elapsed() + to_come).as_secs_f64()),
            slots: plan.slots.get(),
        };
        Ok((problem, places, notices))
    }
}
