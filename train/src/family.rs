//! What a trainer hands to an engine.

use coppice_learner::{Learner, ParamError, Role};
use coppice_study::{Params, Run, Scores, Split, metrics};

use crate::{Observer, TrainError};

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

/// Runs that differ only in their limits, and what an engine needs to train them.
pub(crate) struct Family<'a> {
    pub split: &'a Split,
    /// The settings that the runs share.
    pub params: &'a Params,
    pub work: &'a mut Work,
    pub observer: &'a mut dyn Observer,
}

impl Family<'_> {
    /// Every metric of one of its models, from the predictions for the training rows and the test rows.
    pub fn score(&mut self, [train, test]: [&[f64]; 2]) -> Scores {
        let mut scores =
            metrics::score(self.split, &Learner::Lightgbm.losses(self.params, self.split.task), train, test);
        scores.extend(self.observer.own_scores([train, test]));
        scores
    }
}

/// The coordinator has checked the run too. Checking here keeps a worker safe from whatever it connects to.
pub(crate) fn check(learner: &Learner, split: &Split, run: &Run) -> Result<Params, TrainError> {
    if run.trees.first().is_none_or(|&first| first == 0) || !run.trees.is_sorted_by(|a, b| a < b) {
        return Err(TrainError::BadCounts);
    }
    learner.check_task(split.task)?;
    let params = learner.run_and_trees(&learner.parse(&run.params, split.task)?, split.task).0;
    if let Some(name) =
        learner.name_of(Role::Patience).filter(|_| learner.stops_early(&params) && split.valid.is_none())
    {
        let reason = "this split has no validation rows to stop on; set it under [fixed], which cuts them";
        return Err(ParamError::Refused { name, reason }.into());
    }
    Ok(params)
}
