//! Sorting runs into families, and giving each family to an engine.

use std::collections::BTreeMap;

use coppice_learner::lightgbm;
use coppice_study::{Params, Run, Split};

use crate::family::{Family, Work, check};
use crate::library::LightgbmError;
use crate::member::Member;
use crate::on_grower::{self, Bins, Saved};
use crate::on_lightgbm::{self, Binned};
use crate::{Engine, Observer, TrainError, checkpoint};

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

    /// Reports each tree count as it is passed. A run that fails does not stop the others; the first error is returned
    /// at the end.
    pub fn train_observed(&mut self, runs: &[Run], observer: &mut dyn Observer) -> Result<(), TrainError> {
        let mut errors = Vec::new();
        let mut families = BTreeMap::new();
        for run in runs {
            match check(&self.split, run) {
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
