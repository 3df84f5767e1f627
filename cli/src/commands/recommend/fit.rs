//! `--fit`: choosing a model among the recommended configurations, and saving it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use coppice_analysis::Advice;
use coppice_analysis::text::{count, score};
use coppice_fit::{ENCODING, Fitted, MODEL, PARAMS, Plan, Progress, READING, Trial};
use coppice_prepare::{LoadedDataset, Reading};
use coppice_study::params::NUM_ESTIMATORS;
use coppice_study::{Metric, Params};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome, fit_failure};
use crate::terminal::note;
use crate::units;

const HEADING: &str = "Fitting";

#[derive(clap::Args)]
#[group(id = "fitting")]
pub struct Args {
    /// Cross-validate the configurations, fit the best few on all rows, and save their average as one model
    #[arg(long, help_heading = HEADING)]
    pub fit: bool,
    /// The folder for the model [default: NAME-model]
    #[arg(long, value_name = "DIR", requires = "fit", help_heading = HEADING)]
    pub out: Option<PathBuf>,
    /// About how long to take, such as 90, 90s, 10m or 2h. More time tries more candidates [default: try five]
    #[arg(long, value_name = "TIME", value_parser = units::time_above_zero, requires = "fit", help_heading = HEADING)]
    time_budget: Option<Duration>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", requires = "fit", help_heading = HEADING)]
    slots: Option<NonZeroUsize>,
    /// The seed of the folds
    #[arg(long, value_name = "N", default_value_t = 42, requires = "fit", help_heading = HEADING)]
    seed: u64,
}

impl Args {
    /// `start` is when the command began.
    pub fn choose(&self, dataset: &LoadedDataset, advice: &Advice, start: Instant) -> Outcome<Fitted> {
        let (name, title) = (&advice.metric.name, &advice.metric.title);
        let unknown = || Failure::bad_input(format!("--fit cannot compute {name}; choose another --metric"));
        let tuned = advice.tuning.iter().filter(|tuning| tuning.parameter != NUM_ESTIMATORS);
        let plan = Plan {
            metric: Metric::from_name(name).ok_or_else(unknown)?,
            candidates: advice.configurations.iter().map(|configuration| configuration.params.clone()).collect(),
            defaults: advice.defaults.clone(),
            ranges: tuned.map(|tuning| (tuning.parameter.clone(), tuning.values.clone())).collect(),
            seed: self.seed,
            budget: self.time_budget,
            start,
            slots: self.slots.map_or_else(std::thread::available_parallelism, Ok)?,
        };
        note(format_args!("Cross-validating on {}", count(plan.slots.get(), "core")));
        let mut show = |progress| {
            let what = match progress {
                Progress::Tried { candidate, trial } => {
                    let (mean, trees) = (score(trial.scores.mean(), None), count(trial.trees() as usize, "tree"));
                    format!("candidate {}: {title} {mean} with {trees}", candidate + 1)
                }
                Progress::Failed { candidate, cause } => format!("candidate {} failed: {cause}", candidate + 1),
                Progress::FittingOnAllRows { models } => format!("fitting {} on all rows", count(models, "model")),
            };
            note(format_args!("{:>6.1} s  {what}", start.elapsed().as_secs_f64()));
        };
        coppice_fit::fit(dataset, &plan, &mut show).map_err(fit_failure)
    }
}

/// `params` are those of the best single model.
pub fn save(folder: &Path, dataset: &LoadedDataset, reading: &Reading, fitted: &Fitted, params: &Params) -> Outcome {
    let files = [
        (MODEL.to_owned(), fitted.choice.model.clone().into_bytes()),
        (ENCODING.to_owned(), serde_json::to_vec_pretty(&dataset.all_rows().1)?),
        (READING.to_owned(), serde_json::to_vec_pretty(reading)?),
        (PARAMS.to_owned(), serde_json::to_vec_pretty(params)?),
    ];
    Ok(coppice_outputs::write(folder, &files)?)
}

pub fn json(fitted: &Fitted, folder: &Path, for_python: &dyn Fn(&Params) -> Params) -> Value {
    let choice = &fitted.choice;
    let of_trials = |read: &dyn Fn(&Trial) -> Value| {
        Vec::from_iter(choice.trials.iter().map(|trial| trial.as_ref().map_or(Value::Null, read)))
    };
    let defaults = choice.defaults.as_ref().map(|trial| &trial.scores);
    json!({
        "validation_rows": fitted.validation_rows,
        "folds": fitted.folds,
        "scores": of_trials(&|trial| json!(trial.scores.mean())),
        "spreads": of_trials(&|trial| json!(trial.scores.spread())),
        "trees": of_trials(&|trial| json!(trial.trees())),
        "defaults_score": defaults.map(|scores| scores.mean()),
        "defaults_spread": defaults.and_then(|scores| scores.spread()),
        "best": choice.averaged.first(),
        "averaged": choice.averaged,
        "score": choice.scores.mean(),
        "spread": choice.scores.spread(),
        "params": choice.members.first().map(for_python),
        "members": Vec::from_iter(choice.members.iter().map(for_python)),
        "model": folder.join(MODEL).display().to_string(),
        "encoding": folder.join(ENCODING).display().to_string(),
    })
}
