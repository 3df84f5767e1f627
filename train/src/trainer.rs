//! Sorting runs into families, and giving each family to an engine.

use std::collections::{BTreeMap, HashMap};

use coppice_study::params::{EARLY_STOPPING_ROUND, ParamError};
use coppice_study::{Params, Run, Split};

use crate::lightgbm::LightgbmError;
use crate::member::Member;
use crate::observer::WholeRuns;
use crate::on_grower::{self, Bins, Saved};
use crate::on_lightgbm::{self, Binned};
use crate::{Engine, Event, Observer, TrainError, checkpoint};

/// What a trainer has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// CPU time spent growing trees, on either engine.
    pub boosting_seconds: f64,
    pub rounds: u64,
    pub boosters: u64,
    pub binnings: u64,
    /// Those of the rounds that the grower did.
    pub grower_rounds: u64,
    /// CPU time spent on metrics.
    pub scoring_seconds: f64,
}

/// Trains runs on one split, and keeps its bins from one call to the next.
pub struct Trainer {
    pub(crate) split: Split,
    engine: Engine,
    grower_bins: Option<Bins>,
    lightgbm_bins: Option<Binned>,
    checkpoint_key: String,
    saved: Vec<Saved>,
    work: Work,
}

/// Runs that differ only in their limits, and what an engine needs to train them.
pub(crate) struct Family<'a> {
    pub split: &'a Split,
    /// The settings that the runs share.
    pub params: &'a Params,
    pub work: &'a mut Work,
    pub observer: &'a mut dyn Observer,
}

impl Trainer {
    pub fn new(split: Split) -> Self {
        Self {
            split,
            engine: Engine::default(),
            grower_bins: None,
            lightgbm_bins: None,
            checkpoint_key: String::new(),
            saved: Vec::new(),
            work: Work::default(),
        }
    }

    pub fn split(&self) -> &Split {
        &self.split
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

    /// Reports each run as it ends. A run that fails does not stop the others; the first error is returned at the end.
    pub fn train(&mut self, runs: &[Run], on: &mut dyn FnMut(Event)) -> Result<(), TrainError> {
        self.train_observed(runs, &mut WholeRuns { on, unfinished: HashMap::new() })
    }

    /// Like [`Self::train`], but reports each tree count as it is passed.
    pub fn train_observed(&mut self, runs: &[Run], observer: &mut dyn Observer) -> Result<(), TrainError> {
        let mut errors = Vec::new();
        let mut families = BTreeMap::new();
        for run in runs {
            match check(&self.split, run) {
                Ok(params) => {
                    let key = (params.binning().to_string(), params.family().to_string());
                    let (_, members) = families.entry(key).or_insert_with(|| (params.family(), Vec::new()));
                    members.push(Member::new(run, params.limits()));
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
        let binning = params.binning();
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

/// The coordinator has checked the run too. Checking here keeps a worker safe from whatever it connects to.
pub(crate) fn check(split: &Split, run: &Run) -> Result<Params, TrainError> {
    if run.trees.first().is_none_or(|&first| first == 0) || !run.trees.is_sorted_by(|a, b| a < b) {
        return Err(TrainError::BadCounts);
    }
    let params = Params::parse(&run.params, split.task)?.run_and_trees(split.task).0;
    if params.get(EARLY_STOPPING_ROUND).is_some() && split.valid.is_none() {
        let reason = "this split has no validation rows to stop on; set it under [fixed], which cuts them";
        return Err(ParamError::Refused { name: EARLY_STOPPING_ROUND, reason }.into());
    }
    Ok(params)
}
