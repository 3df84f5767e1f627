//! The fast path: LightGBM's own results for many configurations, from a small part of the training.
//!
//! A result equals the one from `lightgbm.train` on that configuration alone, followed by `predict`. Each saving
//! switches itself off where that would not hold.

mod binned;
mod calibrate;
mod family;
pub mod lightgbm;
mod shape;

use std::collections::BTreeMap;

use coppice_study::params::{Limits, NUM_LEAVES, ParamError};
use coppice_study::{Params, Run, RunResults, Split};

use self::binned::Binned;
pub use self::calibrate::estimate_seconds;
use self::family::{Family, Member};
use self::lightgbm::{Booster, Dataset, LightgbmError};

use self::shape::Shape;

#[derive(Debug)]
pub enum Event {
    /// Training is moving. Sent after every boosting round.
    Alive,
    Finished(RunResults),
}

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error("the tree counts of a run must rise from 1 or more")]
    BadCounts,
    #[error("this trainer cannot stop early; remove `early_stopping_round`")]
    EarlyStopping,
    #[error("{source} (with {params:?})")]
    Lightgbm { params: String, source: LightgbmError },
}

impl TrainError {
    /// Whether another attempt would fail the same way. LightGBM is deterministic, so only a lack of memory may pass.
    pub fn is_bad_parameter(&self) -> bool {
        !matches!(self, Self::Lightgbm { source, .. } if source.0.contains("alloc"))
    }
}

/// What a trainer has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// CPU time inside LightGBM's boosting calls.
    pub boosting_seconds: f64,
    pub rounds: u64,
    pub boosters: u64,
    pub binnings: u64,
}

/// Trains runs on one split, and keeps its bins from one call to the next.
pub struct Trainer {
    split: Split,
    binned: Option<Binned>,
    work: Work,
}

impl Trainer {
    pub fn new(split: Split) -> Self {
        Self { split, binned: None, work: Work::default() }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn boosting_seconds(&self) -> f64 {
        self.work.boosting_seconds
    }

    /// Reports each run as it ends. A run that fails does not stop the others; the first error is returned at the end.
    pub fn train(&mut self, runs: &[Run], on: &mut dyn FnMut(Event)) -> Result<(), TrainError> {
        let mut errors = Vec::new();
        let mut families = BTreeMap::new();
        for run in runs {
            match self.check(run) {
                Ok(params) => {
                    let key = (params.binning().to_string(), params.family().to_string());
                    let (_, members) = families.entry(key).or_insert_with(|| (params.family(), Vec::new()));
                    members.push(Member::new(run, params.limits()));
                }
                Err(error) => errors.push(error),
            }
        }
        for ((_, name), (params, members)) in families {
            if let Err(source) = self.train_family(params, members, on) {
                errors.push(TrainError::Lightgbm { params: name, source });
            }
        }
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// The coordinator has checked the run too. Checking here keeps a worker safe from whatever it connects to.
    fn check(&self, run: &Run) -> Result<Params, TrainError> {
        if run.trees.first().is_none_or(|&first| first == 0) || !run.trees.is_sorted_by(|a, b| a < b) {
            return Err(TrainError::BadCounts);
        }
        let params = Params::parse(&run.params, self.split.task)?.run_and_trees(self.split.task).0;
        if params.get(coppice_study::params::EARLY_STOPPING_ROUND).is_some() {
            return Err(TrainError::EarlyStopping);
        }
        Ok(params)
    }

    fn train_family(
        &mut self,
        params: Params,
        members: Vec<Member>,
        on: &mut dyn FnMut(Event),
    ) -> Result<(), LightgbmError> {
        let binned = match self.binned.take().filter(|binned| binned.binning == params.binning()) {
            Some(binned) => binned,
            None => {
                self.work.binnings += 1;
                Binned::new(&self.split, params.binning())?
            }
        };
        let savings = params.savings();
        let (split, binned, work) = (&self.split, &*self.binned.insert(binned), &mut self.work);
        Family { split, binned, params, savings, work, on }.train(members)
    }
}

/// Trains one configuration on the split's training rows, and returns its LightGBM model file.
pub fn fit(split: &Split, configuration: &Params) -> Result<String, TrainError> {
    let (run, rounds) = configuration.clone().with_leaves_for_depth().run_and_trees(split.task);
    let limits = run.limits();
    let attempt = || {
        let params = run.for_lightgbm(split.task, split.classes, &split.categorical);
        let train = Dataset::new(&split.train, split.features, &params, None)?;
        let mut budget = family::first_budget(split, &run, false);
        loop {
            let grown = Limits { leaves: limits.leaves.min(budget), ..limits };
            let mut params = family::with_limits(split, &run, grown);
            params.set("num_iterations", coppice_study::Value::Int(rounds.into()));
            let mut booster = Booster::new(&train, &[], &params, &[])?;
            (0..rounds).try_for_each(|_| booster.step().map(drop))?;
            let model = booster.text_from(0)?;
            if Shape::of_model(model).serves(grown, limits) {
                // The file lists its parameters, and should show the limit that was asked for.
                let line = |leaves| format!("[{NUM_LEAVES}: {leaves}]");
                return Ok(model.replace(&line(grown.leaves), &line(limits.leaves)));
            }
            budget = family::larger_budget(budget, false);
        }
    };
    attempt().map_err(|source| TrainError::Lightgbm { params: configuration.to_string(), source })
}
