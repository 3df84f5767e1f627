//! One whole model from the grower.

use coppice_grower::model::{Feature, Model};
use coppice_grower::{Booster, InstructionSet, Rule};
use coppice_learner::lightgbm;
use coppice_study::{Params, Split, Value};

use super::{Bins, settings};
use crate::GoOn;
use crate::library::LightgbmError;
use crate::member::bounds;

/// `None` if the grower declines the run.
pub fn fit(
    instructions: InstructionSet,
    split: &Split,
    (run, rounds): (&Params, u32),
    go_on: GoOn,
) -> Result<Option<Model>, LightgbmError> {
    let (bins, settings) = (Bins::new(instructions, split, lightgbm::binning(run))?, settings(split, run));
    let unbin = |rule: Rule| {
        let bounds = &bins.bounds[rule.feature as usize];
        (bounds.column, bounds.test(rule))
    };
    let (mut booster, mut trees) = (Booster::new(instructions, &bins.table, &settings), Vec::new());
    for done in 1..=rounds {
        let Ok(round) = booster.step_keeping(bounds(lightgbm::limits(run)), &unbin, &mut trees) else {
            return Ok(None);
        };
        if round.is_last || !go_on(done) {
            break;
        }
    }

    let unused = |column: usize| Feature { name: format!("Column_{column}"), values: "none".to_owned() };
    let mut features = Vec::from_iter((0..split.features).map(unused));
    for bounds in &bins.bounds {
        features[bounds.column].values = format!("[{:?}:{:?}]", bounds.range[0], bounds.range[1]);
    }
    let mut params = lightgbm::complete(run, split.task, split.classes, &[]);
    params.set("num_iterations", Value::Int(rounds.into()));
    let line = |(name, value): (&str, &Value)| match value {
        Value::Bool(flag) => format!("[{name}: {}]\n", u8::from(*flag)),
        value => format!("[{name}: {value}]\n"),
    };
    Ok(Some(Model {
        features,
        objective: settings.objective.saved(),
        outputs: settings.objective.trees_per_round(),
        is_forest: false,
        trees,
        parameters: params.iter().map(line).collect(),
    }))
}
