//! What the fitter is given: folds of a size that suits the dataset, and the candidates.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use coppice_prepare::{LoadedDataset, Separation};
use coppice_study::text::human_count;
use coppice_study::{Metric, Notice, Params, Split, Value};
use serde::{Deserialize, Serialize};

use crate::FitError;

const FOLDS: u32 = 4;
/// From this many rows, two folds of a fifth each judge as surely as four do on smaller data.
const MANY_ROWS: u64 = 20_000;
const MOST_ROWS_IN_A_FOLD: usize = 100_000;

/// How to choose a model.
pub struct Plan {
    pub metric: Metric,
    /// In the order in which to try them. Their tree counts are chosen anew.
    pub candidates: Vec<Params>,
    /// Scored at their own tree count.
    pub defaults: Params,
    /// The values that further candidates may take, for each parameter.
    pub ranges: Vec<(String, Vec<Value>)>,
    pub seed: u64,
    /// The time to use, counted from `start`. Without it, the result does not depend on the machine's speed.
    pub budget: Option<Duration>,
    pub start: Instant,
    pub slots: NonZeroUsize,
}

/// A [`Plan`] with its rows. Settings travel as text.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub folds: Vec<Split>,
    /// It has no test rows.
    pub all_rows: Split,
    pub metric: Metric,
    pub candidates: Vec<String>,
    pub defaults: String,
    pub ranges: Vec<(String, Vec<String>)>,
    pub seed: u64,
    pub seconds_left: Option<f64>,
    pub slots: usize,
}

impl Problem {
    pub fn new(dataset: &LoadedDataset, plan: &Plan) -> Result<(Self, Vec<Notice>), FitError> {
        if !dataset.task.metrics().contains(&plan.metric) {
            return Err(FitError::WrongMetric { metric: plan.metric, task: dataset.task });
        }
        let is_large = dataset.profile.rows >= MANY_ROWS && dataset.separation() != Separation::SplitColumn;
        let (cut, used) = if is_large { (5, 2) } else { (FOLDS, FOLDS as usize) };
        let folds = Vec::from_iter(dataset.folds(cut, MOST_ROWS_IN_A_FOLD, plan.seed).take(used));
        let first = folds.first().ok_or(FitError::NoFolds)?;
        let mut notices = dataset.leak_warnings(first);
        if first.train.rows() == MOST_ROWS_IN_A_FOLD {
            let rows = human_count(MOST_ROWS_IN_A_FOLD as u64);
            notices.push(Notice::note(format!("candidates are compared on samples of {rows} rows")));
        }
        let Split { task, classes, features, .. } = *first;
        let (train, encoding) = dataset.all_rows();
        let categorical = encoding.categorical;
        let texts = |values: &[Value]| values.iter().map(Value::to_string).collect();
        let problem = Self {
            all_rows: Split {
                task,
                classes,
                features,
                categorical,
                train,
                valid: None,
                test: Default::default(),
                half_a_rows: 0,
            },
            folds,
            metric: plan.metric,
            candidates: plan.candidates.iter().map(Params::to_string).collect(),
            defaults: plan.defaults.to_string(),
            ranges: plan.ranges.iter().map(|(name, values)| (name.clone(), texts(values))).collect(),
            seed: plan.seed,
            seconds_left: plan.budget.map(|budget| budget.saturating_sub(plan.start.elapsed()).as_secs_f64()),
            slots: plan.slots.get(),
        };
        Ok((problem, notices))
    }
}
