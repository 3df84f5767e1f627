//! `coppice recommend`: what to try first on a new dataset, from a finished study or the built-in one.

mod fit;
mod show;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use coppice_analysis::{Summary, analyze, configuration};
use coppice_learner::{Learner, lightgbm};
use coppice_prepare::LoadedDataset;
use coppice_read::DataError;
use coppice_read::sources::dataset_name;
use coppice_study::file::DatasetEntry;
use coppice_study::{Metric, Notice, Params, Task};
use serde_json::json;

use crate::dataset_flags::DatasetFlags;
use crate::failure::{BadInput, Failure, Outcome, data_failure};
use crate::terminal::{note, print};

/// The summary that serves when `--from` is absent. `scripts/rebuild-knowledge` writes it.
const BUILT_IN: &[u8] = include_bytes!("../../../../findings/summary.json");

/// Say which LightGBM settings to try first on a dataset, and which are worth tuning
///
/// Places the dataset among a study's clusters. Prints a few configurations, ready to paste into Python, with how such
/// recommendations did on datasets that were held out.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice recommend churn.csv --target churned
  coppice recommend churn.csv --target churned --group customer --fit --time-budget 2m")]
pub struct Args {
    /// The dataset
    file: PathBuf,
    /// A study's output folder, or a summary from `coppice analyze --summary` [default: the built-in study]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The metric to do well on [default: auc, logloss or rmse, by task; with --from, the study's first]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Print JSON, in which each `params` is ready for lightgbm.train
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fitting: fit::Args,
    #[command(flatten)]
    dataset: DatasetFlags,
}

pub fn run(args: Args) -> Outcome {
    let start = Instant::now();
    let summary = match &args.from {
        Some(path) => summary_at(path, args.metric.as_deref())
            .or_else(|error| if args.fitting.fit { summary_at(path, None) } else { Err(error) })
            .bad_input()?,
        None => Summary::from_json(BUILT_IN)?,
    };
    let (name, entry) = (dataset_name(&args.file), args.dataset.entry(&args.file));
    let folder = args.fitting.folder(&name)?;
    let mut dataset =
        load(&args.file, &entry, args.from.as_ref().map(|_| summary.first_task())).map_err(data_failure)?;
    let learner = summary.learner();
    refuse_uncovered(&args, learner, dataset.task)?;
    let fixed = args.fitting.fixed(&mut dataset)?;
    let mut notices = dataset.notices.clone();
    notices.iter().for_each(|notice| note(notice.about(&name)));
    let is_built_in_multiclass = args.from.is_none() && dataset.task == Task::Multiclass;
    let usual = is_built_in_multiclass.then_some(Metric::Logloss.name());
    let metric = args.metric.as_deref().or(fit::own_metric(&fixed, dataset.task).map(Metric::name));
    let advise = |metric: Option<&str>| summary.advise(dataset.task, &dataset.profile, metric.or(usual));
    // The folds judge by any metric, so candidates that a study found for another will serve.
    let advice =
        advise(metric).or_else(|error| if args.fitting.fit { advise(None) } else { Err(error) }).bad_input()?;

    let categorical = dataset.native_features();
    // A study gives each model one thread and only the leaves that it uses. A user's own fit has neither limit.
    let for_python = |params: &Params| {
        let complete = configuration::complete(learner, params, dataset.task, dataset.classes.len(), &categorical);
        match learner.is_lightgbm() {
            true => lightgbm::with_histogram_pool(complete.filter(|name, _| name != "num_threads")),
            false => complete,
        }
    };
    let fitted =
        args.fitting.fit.then(|| args.fitting.choose(&dataset, &advice, (metric, fixed), start)).transpose()?;
    let first = for_python(
        fitted.as_ref().map_or(&advice.configurations[0].params, |fitted| &fitted.leading.choice.members[0]),
    );
    if let Some((fitted, folder)) = fitted.as_ref().zip(folder.as_ref()) {
        fit::save(folder, (&name, &dataset, &dataset.reading(&entry)), fitted, &first)?;
        fitted.notices.iter().for_each(|notice| note(notice.about(&name)));
        notices.extend(fitted.notices.iter().cloned());
    }
    if !args.json {
        return print(match fitted.zip(folder) {
            Some((fitted, folder)) => show::fit(&name, &dataset, &fitted, folder.path(), &first),
            None => show::advice(&name, &dataset, &advice, &for_python),
        });
    }

    let labels = advice.configurations.iter().map(|configuration| &*configuration.label);
    let candidates = match &fitted {
        Some(fitted) => Vec::from_iter(&fitted.leading.choice.candidates),
        None => advice.configurations.iter().map(|configuration| &configuration.params).collect(),
    };
    let configurations = labels.chain(std::iter::repeat("a variation")).zip(candidates);
    let data_warnings = notices.iter().filter(|notice| notice.is_warning()).map(|notice| &notice.text);
    let mut document = serde_json::to_value(&advice)?;
    document["dataset"] = json!(name);
    document["params"] = json!(learner.arguments(&first));
    document["configurations"] = configurations
        .map(|(label, params)| json!({"label": label, "params": learner.arguments(&for_python(params))}))
        .collect();
    document["data_warnings"] = data_warnings.clone().cloned().collect();
    document["warnings"] = data_warnings.chain(&advice.warnings).cloned().collect();
    document["notices"] = notices.iter().map(Notice::to_string).collect();
    document["fit"] =
        json!(fitted.zip(folder).map(|(fitted, folder)| fit::json(&dataset, &fitted, folder.path(), &for_python)));
    print(serde_json::to_string_pretty(&document)?)
}

fn refuse_uncovered(args: &Args, learner: &Learner, task: Task) -> Outcome {
    let why = match () {
        () if args.fitting.fit && !task.is_by_row() => {
            format!("--fit makes no {task} models; leave it out, and give --from with a {task} study for its settings")
        }
        () if args.from.is_none() && !task.is_by_row() => format!(
            "the built-in advice does not cover {task} tasks; study some {task} datasets with `coppice run`, and give \
             that folder as --from"
        ),
        () if args.fitting.fit && !learner.is_lightgbm() => {
            format!(
                "--fit makes LightGBM models, and that study is of {}; leave out one of --fit and --from",
                learner.title()
            )
        }
        () => return Ok(()),
    };
    Err(Failure::bad_input(why))
}

/// The task of a user's own study holds wherever the target suits it. Otherwise the target must show the task.
fn load(path: &Path, entry: &DatasetEntry, of_study: Option<Task>) -> Result<LoadedDataset, DataError> {
    let as_in_study = |task| LoadedDataset::load(path, &DatasetEntry { infer_task: false, ..entry.clone() }, task).ok();
    of_study.and_then(as_in_study).map_or_else(|| LoadedDataset::load(path, entry, Task::default()), Ok)
}

/// A folder holds every metric, so any of them can be asked for. A summary holds those that were analysed.
fn summary_at(path: &Path, metric: Option<&str>) -> anyhow::Result<Summary> {
    if !path.is_dir() {
        let read = || Ok::<_, anyhow::Error>(Summary::from_json(&std::fs::read(path)?)?);
        return read().with_context(|| format!("cannot recommend from {}", path.display()));
    }
    let coppice_outputs::Tables { results, input } = coppice_outputs::read(path)?;
    let mut settings = input.settings();
    if let Some(metric) = metric {
        settings.metrics = vec![metric.to_owned()];
    }
    Ok(Summary::new(&input, &analyze(results, &input, &settings)?))
}
