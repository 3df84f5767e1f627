//! One configuration's whole model, from whichever engine can grow it.

use coppice_grower::model::Model;
use coppice_learner::{Learner, lightgbm};
use coppice_study::{Params, Split};

use crate::{Engine, GoOn, TrainError, on_grower, on_lightgbm};

/// Trains on the split's training rows.
pub fn fit(engine: Engine, split: &Split, configuration: &Params, go_on: GoOn) -> Result<Model, TrainError> {
    let (run, rounds) =
        Learner::Lightgbm.run_and_trees(&lightgbm::with_leaves_for_depth(configuration.clone()), split.task);
    let attempt = || {
        if let Engine::Grower(instructions) = engine
            && on_grower::covers(split, &run)
            && let Some(model) = on_grower::fit(instructions, split, (&run, rounds), go_on)?
        {
            return Ok(model);
        }
        on_lightgbm::fit(split, (&run, rounds), go_on)
    };
    attempt().map_err(|source| TrainError::Lightgbm { params: configuration.to_string(), source })
}
