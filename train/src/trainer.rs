//! Sorting runs into families, and giving each family to an engine.

use std::collections::BTreeMap;

use coppice_learner::lightgbm;
use coppice_study::{Learner, Params, Run, Split, Toolset};

use crate::family::{Family, Work, check};
use crate::library::LightgbmError;
use crate::member::Member;
use crate::on_grower::{self, Bins, Saved};
use crate::on_lightgbm::{self, Binned};
use crate::on_python::{self, Blame, Interpreter, Python, WithOwnMetrics};
use crate::{Engine, Observer, TrainError, checkpoint, plain};

/// Trains runs on one split, and keeps its bins from one call to the next.
pub struct Trainer {
    pub(crate) split: Split,
    engine: Engine,
    toolset: Toolset,
    interpreter: Interpreter,
    python: Python,
    grower_bins: Option<Bins>,
    lightgbm_bins: Option<Binned>,
    checkpoint_key: String,
    saved: Vec<Saved>,
    work: Work,
}

impl Trainer {
    pub fn new(split: Split) -> Self {
        Self {
            split,
            engine: Engine::default(),
            toolset: Toolset::default(),
            interpreter: Interpreter::default(),
            python: Python::default(),
            grower_bins: None,
            lightgbm_bins: None,
            checkpoint_key: String::new(),
            saved: Vec::new(),
            work: Work::default(),
        }
    }

    /// Takes over the Python of a trainer that is done: see [`Self::into_python`].
    pub fn with_python(self, python: Python) -> Self {
        Self { python, ..self }
    }

    /// Frees the split, and keeps the Python for the next one.
    pub fn into_python(mut self) -> Python {
        self.python.forget_split();
        self.python
    }

    /// Without this, it trains LightGBM and computes only Coppice's own metrics.
    pub fn set_tools(&mut self, toolset: Toolset, interpreter: Interpreter) {
        (self.toolset, self.interpreter) = (toolset, interpreter);
    }

    pub(crate) fn learner(&self) -> &Learner {
        &self.toolset.learner.name
    }

    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn boosting_seconds(&self) -> f64 {
        self.work.boosting_seconds
    }

    /// Names the split in the checkpoints to come, and lets the next call go on from `checkpoint`. Returns whether that
    /// is sound and has the same key. If not, it is ignored and the runs start from their first round.
    pub fn resume(&mut self, key: &str, checkpoint: Option<&[u8]>) -> bool {
        key.clone_into(&mut self.checkpoint_key);
        let saved = checkpoint.and_then(|bytes| checkpoint::open(key, bytes));
        let is_sound = saved.is_some();
        self.saved = saved.unwrap_or_default();
        is_sound
    }

    /// Reports each tree count as it is passed. A run that fails does not stop the others; the first error is returned
    /// at the end.
    pub fn train(&mut self, runs: &[Run], observer: &mut dyn Observer) -> Result<(), TrainError> {
        if self.learner().is_lightgbm() {
            return self.with_own_metrics(observer, |trainer, observer| trainer.train_lightgbm(runs, observer));
        }
        let mut outcome = Ok(());
        for run in runs {
            let child = self.python.child(&self.interpreter, &self.toolset, &self.split)?;
            match on_python::train(child, &self.toolset, &self.split, run, &mut self.work, observer) {
                Err(error) if error.blame() != Blame::Run => return Err(error),
                trained => outcome = outcome.and(trained),
            }
        }
        outcome
    }

    /// The definition of a right result: one plain fit of the learner's for each tree count, with nothing shared.
    pub fn train_plainly(&mut self, run: &Run, observer: &mut dyn Observer) -> Result<(), TrainError> {
        run.trees.iter().try_for_each(|&trees| {
            let alone = Run { params: run.params.clone(), trees: vec![trees] };
            if !self.learner().is_lightgbm() {
                return self.train(&[alone], observer);
            }
            self.with_own_metrics(observer, |trainer, observer| {
                let outcome = plain::observed_outcome(&trainer.split, &alone.params, trees, observer)?;
                observer.passed(&alone, trees, &outcome);
                Ok(())
            })
        })
    }

    /// Gives `train` an observer that also computes the user's own metrics, if there are any.
    fn with_own_metrics(
        &mut self,
        observer: &mut dyn Observer,
        train: impl FnOnce(&mut Self, &mut dyn Observer) -> Result<(), TrainError>,
    ) -> Result<(), TrainError> {
        if self.toolset.metrics.is_empty() {
            return train(self, observer);
        }
        let (mut python, toolset) = (std::mem::take(&mut self.python), self.toolset.clone());
        let child = python.child(&self.interpreter, &toolset, &self.split)?;
        let mut scoring = WithOwnMetrics { child, toolset: &toolset, observer, failure: None };
        let trained = train(self, &mut scoring);
        let outcome = scoring.failure.map_or(trained, |failure| Err(failure.into()));
        self.python = python;
        outcome
    }

    fn train_lightgbm(&mut self, runs: &[Run], observer: &mut dyn Observer) -> Result<(), TrainError> {
        let mut errors = Vec::new();
        let mut families = BTreeMap::new();
        for run in runs {
            match check(&Learner::Lightgbm, &self.split, run) {
                Ok(params) => {
                    let key = (lightgbm::binning(&params).to_string(), lightgbm::family(&params).to_string());
                    let (_, members) = families.entry(key).or_insert_with(|| (lightgbm::family(&params), Vec::new()));
                    members.push(Member::new(run, lightgbm::limits(&params)));
                }
                Err(error) => errors.push(error),
            }
        }
        for ((_, name), (params, members)) in families {
            if let Err(source) = self.train_family(&params, members, observer) {
                errors.push(TrainError::Lightgbm { params: name, source });
            }
        }
        self.saved.clear();
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    fn train_family(
        &mut self,
        params: &Params,
        mut members: Vec<Member>,
        observer: &mut dyn Observer,
    ) -> Result<(), LightgbmError> {
        let binning = lightgbm::binning(params);
        // Dropped before new ones are made, so that two binnings are never in memory at once.
        self.grower_bins.take_if(|bins| bins.binning != binning);
        self.lightgbm_bins.take_if(|bins| bins.binning != binning);
        let mut family = Family { split: &self.split, params, work: &mut self.work, observer };
        if let Engine::Grower(instructions) = self.engine
            && on_grower::covers(&self.split, params)
        {
            let bins = match &mut self.grower_bins {
                Some(bins) => bins,
                vacant => {
                    family.work.binnings += 1;
                    vacant.insert(Bins::new(instructions, &self.split, binning.clone())?)
                }
            };
            members =
                on_grower::train(&mut family, instructions, bins, members, (&self.checkpoint_key, &mut self.saved));
        }
        if members.is_empty() {
            return Ok(());
        }
        let binned = match &mut self.lightgbm_bins {
            Some(binned) => binned,
            vacant => {
                family.work.binnings += 1;
                vacant.insert(Binned::new(&self.split, binning)?)
            }
        };
        on_lightgbm::train(&mut family, binned, members)
    }
}
