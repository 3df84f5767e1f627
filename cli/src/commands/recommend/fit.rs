//! `--fit`: choosing a model among the recommended configurations, and saving it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use coppice_analysis::Advice;
use coppice_analysis::text::{counted, score};
use coppice_fit::{
    ENCODING, FAMILIAR_MODEL, Fitted, MODEL, OUT_OF_FOLD, PAGE, PARAMS, Plan, Progress, READING, SCORES, Trial,
};
use coppice_learner::Data;
use coppice_learner::lightgbm::{EARLY_STOPPING_ROUND, NUM_ESTIMATORS};
use coppice_outputs::ModelFolder;
use coppice_prepare::{LoadedDataset, Reading};
use coppice_study::decision::Goal;
use coppice_study::{Learner, Metric, Params, Task};
use serde_json::{Value, json};

use crate::failure::{BadInput, Failure, Outcome, fit_failure};
use crate::terminal::note;
use crate::units;

const HEADING: &str = "Fitting";
const OBJECTIVE: &str = "objective";
/// Asking for the loss of one of these, and for no objective, asks for that objective.
const OBJECTIVES_WITH_A_LOSS: [&str; 7] = ["quantile", "poisson", "gamma", "tweedie", "mape", "huber", "fair"];

#[derive(clap::Args)]
#[group(id = "fitting")]
pub struct Args {
    /// Cross-validate the configurations, fit the best few on all rows, and save their average as one model
    #[arg(long, help_heading = HEADING)]
    pub fit: bool,
    /// The folder for the model [default: NAME-model]
    #[arg(long, value_name = "DIR", requires = "fit", help_heading = HEADING)]
    out: Option<PathBuf>,
    /// The most time to take, such as 90, 90s, 10m or 2h. More time tries more candidates [default: try five]
    #[arg(long, value_name = "TIME", value_parser = units::time_above_zero, requires = "fit", help_heading = HEADING)]
    time_budget: Option<Duration>,
    /// Choose a binary model's threshold for f1, balanced_accuracy, precision=P or recall=R [default: the likeliest class]
    #[arg(long, value_name = "GOAL", requires = "fit", help_heading = HEADING)]
    threshold: Option<Goal>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", requires = "fit", help_heading = HEADING)]
    slots: Option<NonZeroUsize>,
    /// The seed of the folds
    #[arg(long, value_name = "N", default_value_t = 42, requires = "fit", help_heading = HEADING)]
    seed: u64,
    /// A LightGBM setting for every candidate, such as objective=poisson or is_unbalance=true; may be repeated
    #[arg(long, value_name = "NAME=VALUE", requires = "fit", help_heading = HEADING)]
    set: Vec<String>,
}

/// The loss of the objective that these settings name.
pub fn own_metric(settings: &Params, task: Task) -> Option<Metric> {
    Learner::Lightgbm.losses(settings, task).first().map(|loss| loss.metric())
}

impl Args {
    /// With `--fit`, the model's folder, which is found to have room before any time is spent.
    pub fn folder(&self, dataset: &str) -> Outcome<Option<ModelFolder>> {
        let folder = self.out.clone().unwrap_or_else(|| format!("{dataset}-model").into());
        let names = [MODEL, FAMILIAR_MODEL, ENCODING, READING, PARAMS, PAGE, SCORES, OUT_OF_FOLD];
        self.fit.then(|| ModelFolder::check(&folder, &names)).transpose().bad_input()
    }

    /// The settings of `--set`, checked against the dataset.
    pub fn fixed(&self, dataset: &mut LoadedDataset) -> Outcome<Params> {
        let refuse = |why: String| Failure::bad_input(format!("--set: {why}"));
        let pairs = Vec::from_iter(self.set.iter().map(|pair| pair.replace(char::is_whitespace, "")));
        if let Some(pair) = pairs.iter().find(|pair| !pair.contains('=')) {
            return Err(refuse(format!("{pair:?} has no value; write NAME=VALUE, as in objective=poisson")));
        }
        let fixed =
            Learner::Lightgbm.parse(&pairs.join(" "), dataset.task).map_err(|error| refuse(error.to_string()))?;
        if [NUM_ESTIMATORS, EARLY_STOPPING_ROUND].iter().any(|name| fixed.get(name).is_some()) {
            return Err(refuse("the folds choose the number of trees; leave that setting out".to_owned()));
        }
        if let Some((name, _)) =
            fixed.iter().find(|(name, _)| Learner::Lightgbm.parameter(name).is_ok_and(|parameter| parameter.is_list()))
        {
            dataset.add_no_columns(name);
        }
        let (training_rows, features) = (dataset.profile.rows as usize, dataset.profile.columns.len());
        let data = Data { task: dataset.task, training_rows, features, categorical: &dataset.native_features() };
        Learner::Lightgbm.check_on(&fixed, data).map_err(|conflict| refuse(conflict.to_string()))?;
        Ok(fixed)
    }

    /// `metric` is the one that was asked for, and `start` is when the command began.
    pub fn choose(
        &self,
        dataset: &LoadedDataset,
        advice: &Advice,
        (metric, mut fixed): (Option<&str>, Params),
        start: Instant,
    ) -> Outcome<Fitted> {
        let name = metric.unwrap_or(&advice.metric.name);
        let unknown = || Failure::bad_input(format!("--fit cannot compute {name}; choose another --metric"));
        let metric = Metric::from_name(name).ok_or_else(unknown)?;
        if [&fixed, &advice.defaults].iter().all(|params| params.get(OBJECTIVE).is_none()) {
            let settings = OBJECTIVES_WITH_A_LOSS
                .map(|objective| Learner::Lightgbm.parse(&format!("{OBJECTIVE}={objective}"), dataset.task));
            let its_own = settings.iter().flatten().find(|settings| own_metric(settings, dataset.task) == Some(metric));
            its_own
                .iter()
                .flat_map(|settings| settings.iter())
                .for_each(|(name, value)| fixed.set(name, value.clone()));
        }
        let title = metric.title();
        let tuned = advice.tuning.iter().filter(|tuning| tuning.parameter != NUM_ESTIMATORS);
        let plan = Plan {
            metric,
            fixed,
            candidates: advice.configurations.iter().map(|configuration| configuration.params.clone()).collect(),
            defaults: advice.defaults.clone(),
            ranges: tuned.map(|tuning| (tuning.parameter.clone(), tuning.values.clone())).collect(),
            seed: self.seed,
            goal: self.threshold,
            budget: self.time_budget,
            start,
            slots: self.slots.map_or_else(std::thread::available_parallelism, Ok)?,
        };
        note(format_args!("Cross-validating on {}", counted(plan.slots.get(), "core")));
        let mut show = |progress| {
            let what = match progress {
                Progress::Chose { extras } => format!("the folds chose to add {}", super::show::extras(&extras)),
                Progress::ForFamiliarRows => "choosing a second model, on folds drawn at random".to_owned(),
                Progress::Tried { candidate, trial } => {
                    let (mean, trees) = (score(trial.scores.mean(), None), counted(trial.trees() as usize, "tree"));
                    format!("candidate {}: {title} {mean} with {trees}", candidate + 1)
                }
                Progress::Failed { candidate, cause } => format!("candidate {} failed: {cause}", candidate + 1),
                Progress::Boosting { candidate, trees, seconds_left } => {
                    let whose =
                        candidate.map_or("the defaults are".to_owned(), |index| format!("candidate {} is", index + 1));
                    format!("{whose} at {}{}", counted(trees as usize, "tree"), time_left(seconds_left))
                }
                Progress::FittingOnAllRows { models, seconds } => {
                    format!("fitting {} on all rows{}", counted(models, "model"), time_left(Some(seconds)))
                }
            };
            note(format_args!("{:>6.1} s  {what}", start.elapsed().as_secs_f64()));
        };
        coppice_fit::fit(dataset, &plan, &mut show).map_err(fit_failure)
    }
}

/// The end of a line of progress.
fn time_left(seconds: Option<f64>) -> String {
    let rounded = seconds.filter(|&seconds| seconds >= 1.0).map(|seconds| Duration::from_secs(seconds.round() as u64));
    rounded.map(|time| format!("; about {} left", humantime::format_duration(time))).unwrap_or_default()
}

/// `params` are those of the best single model.
pub fn save(
    folder: &ModelFolder,
    (name, dataset, reading): (&str, &LoadedDataset, &Reading),
    fitted: &Fitted,
    params: &Params,
) -> Outcome {
    let (mut files, card) = (fitted.files()?, fitted.card(dataset));
    let more = [
        (READING, serde_json::to_vec_pretty(reading)?),
        (PARAMS, serde_json::to_vec_pretty(params)?),
        (SCORES, serde_json::to_vec_pretty(&card)?),
        (PAGE, coppice_report::render_card(name, &card)),
        (OUT_OF_FOLD, coppice_analysis::csv::write(&fitted.out_of_fold(dataset))),
    ];
    files.extend(more.map(|(name, contents)| (name.to_owned(), contents)));
    Ok(folder.write(&files)?)
}

pub fn json(dataset: &LoadedDataset, fitted: &Fitted, folder: &Path, for_python: &dyn Fn(&Params) -> Params) -> Value {
    let choice = &fitted.leading.choice;
    let of_trials = |read: &dyn Fn(&Trial) -> Value| {
        Vec::from_iter(choice.trials.iter().map(|trial| trial.as_ref().map_or(Value::Null, read)))
    };
    let defaults = choice.defaults.as_ref().map(|trial| &trial.scores);
    json!({
        "metric": fitted.metric,
        "separation": dataset.separation(),
        "added": choice.extras,
        "validation_rows": fitted.leading.held_out.rows(),
        "folds": fitted.leading.held_out.folds(),
        "decision": fitted.leading.decision,
        "page": folder.join(PAGE).display().to_string(),
        "scores": of_trials(&|trial| json!(trial.scores.mean())),
        "spreads": of_trials(&|trial| json!(trial.scores.spread())),
        "trees": of_trials(&|trial| json!(trial.trees())),
        "defaults_score": defaults.map(|scores| scores.mean()),
        "defaults_spread": defaults.and_then(|scores| scores.spread()),
        "best": choice.averaged.first(),
        "averaged": choice.averaged,
        "score": choice.estimate,
        "score_on_folds": choice.scores.mean(),
        "constant_score": choice.constant,
        "familiar_score": fitted.familiar.as_ref().map(|(_, judged)| judged.choice.estimate),
        "spread": choice.scores.spread(),
        "params": choice.members.first().map(for_python),
        "members": Vec::from_iter(choice.members.iter().map(for_python)),
        "model": folder.join(MODEL).display().to_string(),
        "encoding": folder.join(ENCODING).display().to_string(),
    })
}
