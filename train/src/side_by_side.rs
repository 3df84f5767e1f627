//! One configuration on several splits, a round at a time, so that a cross-validation can stop them all together.

use std::ops::ControlFlow;

use coppice_grower::InstructionSet;
use coppice_learner::lightgbm;
use coppice_study::{Params, Split};

use crate::library::{Booster, Dataset, LightgbmError};
use crate::member::bounds;
use crate::on_grower::{self, Bins};
use crate::{Engine, TrainError};

/// Gives each split's predictions for its test rows, class-major.
pub type Predict<'a> = &'a dyn Fn() -> Result<Vec<Vec<f64>>, LightgbmError>;

/// Is told the number of rounds after each, and says whether to go on.
pub type Visit<'a> = &'a mut dyn FnMut(u32, Predict) -> Result<ControlFlow<()>, LightgbmError>;

/// Boosts until `visit` stops it. If the grower declines a round, LightGBM starts again from the first, and `visit`
/// sees the same rounds once more. `run` holds a run's settings, for splits of one dataset.
pub fn boost(engine: Engine, splits: &[Split], run: &Params, visit: Visit) -> Result<(), TrainError> {
    let mut attempt = || {
        if let Engine::Grower(instructions) = engine
            && splits.iter().all(|split| on_grower::covers(split, run))
            && boost_on_grower(instructions, splits, run, visit)?
        {
            return Ok(());
        }
        boost_on_lightgbm(splits, run, visit)
    };
    attempt().map_err(|source| TrainError::Lightgbm { params: run.to_string(), source })
}

/// False if the grower declined.
fn boost_on_grower(
    instructions: InstructionSet,
    splits: &[Split],
    run: &Params,
    visit: Visit,
) -> Result<bool, LightgbmError> {
    let prepare = |split: &Split| {
        Bins::new(instructions, split, lightgbm::binning(run)).map(|bins| (bins, on_grower::settings(split, run)))
    };
    let prepared = splits.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
    let mut boosters = Vec::from_iter(
        prepared.iter().map(|(bins, settings)| coppice_grower::Booster::new(instructions, &bins.table, settings)),
    );
    let limits = bounds(lightgbm::limits(run));
    for rounds in 1.. {
        if boosters.iter_mut().any(|booster| booster.step(limits).is_err()) {
            return Ok(false);
        }
        let predict = || {
            let of_splits = prepared.iter().zip(&boosters).map(|((bins, settings), booster)| {
                let mut scores = bins.test_scores(booster.state().scores());
                settings.objective.link().apply(&mut scores);
                scores
            });
            Ok(of_splits.collect())
        };
        if visit(rounds, &predict)?.is_break() {
            break;
        }
    }
    Ok(true)
}

fn boost_on_lightgbm(splits: &[Split], run: &Params, visit: Visit) -> Result<(), LightgbmError> {
    let Some(first) = splits.first() else { return Ok(()) };
    let params = lightgbm::with_histogram_pool(lightgbm::complete(run, first.task, first.classes, &first.categorical));
    let datasets = splits.iter().map(|split| Dataset::new(&split.train, split.features, &params, None));
    let datasets = datasets.collect::<Result<Vec<_>, _>>()?;
    let boosters = datasets.iter().map(|dataset| Booster::new(dataset, &[], &params, &[]));
    let mut boosters = boosters.collect::<Result<Vec<_>, _>>()?;
    for rounds in 1.. {
        boosters.iter_mut().try_for_each(|booster| booster.step().map(drop))?;
        let predict = || boosters.iter().zip(splits).map(|(booster, split)| booster.predict(&split.test)).collect();
        if visit(rounds, &predict)?.is_break() {
            break;
        }
    }
    Ok(())
}
