//! `coppice recommend`: what to try first on a new dataset, from a finished study or the built-in one.

mod fit;
mod show;

use std::path::{Path, PathBuf};

use anyhow::Context;
use coppice_analysis::{Summary, analyze_packed};
use coppice_data::{LoadedDataset, dataset_name};
use coppice_study::{Params, Value};
use serde_json::json;

use crate::dataset_flags::DatasetFlags;
use crate::failure::{BadInput, Outcome};
use crate::terminal::{note, print};

/// The summary that serves when `--from` is absent. `scripts/rebuild-findings` writes it.
const BUILT_IN: &[u8] = include_bytes!("../../../../findings/summary.json");

/// LightGBM reserves a histogram for every leaf that `num_leaves` allows, which takes gigabytes at a great depth.
/// Past this many leaves, the parameters that users paste hold it to `HISTOGRAM_MEGABYTES`.
const MANY_LEAVES: f64 = 1024.0;
const HISTOGRAM_MEGABYTES: f64 = 512.0;

/// Say which LightGBM settings to try first on a dataset, and which are worth tuning
///
/// Places the dataset among a study's clusters. Prints a few configurations, ready to paste into Python, with how such
/// recommendations did on datasets that were held out.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice recommend churn.csv --target churned
  coppice recommend churn.csv --target churned --from out --group customer --fit")]
pub struct Args {
    /// The dataset
    file: PathBuf,
    /// A study's output folder, or a summary from `coppice analyze --summary` [default: the built-in study of binary tasks]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The metric to do well on [default: the first that the study analysed]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Try the configurations on a validation split, then fit the best on all rows and save it
    #[arg(long)]
    fit: bool,
    /// The folder for the model, its encoding and its parameters [default: NAME-model]
    #[arg(long, value_name = "DIR", requires = "fit")]
    out: Option<PathBuf>,
    /// The seed of the validation split
    #[arg(long, value_name = "N", default_value_t = 42, requires = "fit")]
    seed: u64,
    /// Print JSON, in which each `params` is ready for lightgbm.train
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    dataset: DatasetFlags,
}

pub fn run(args: Args) -> Outcome {
    let summary = match &args.from {
        Some(path) => summary_at(path, args.metric.as_deref()).bad_input()?,
        None => Summary::from_json(BUILT_IN)?,
    };
    let dataset = LoadedDataset::load(&args.file, &args.dataset.entry(&args.file), summary.first_task()).bad_input()?;
    let name = dataset_name(&args.file);
    dataset.notices.iter().for_each(|notice| note(format_args!("{name}: {notice}")));
    let advice = summary.advise(dataset.task, &dataset.profile, args.metric.as_deref()).bad_input()?;

    let categorical = if args.dataset.native_categorical { dataset.all_rows().1.categorical } else { Vec::new() };
    let for_python =
        |params: &Params| for_one_fit(&params.for_lightgbm(dataset.task, dataset.classes.len(), &categorical));
    let out = args.out.unwrap_or_else(|| format!("{name}-model").into());
    let fitted = args.fit.then(|| fit::best_of(&dataset, &advice, args.seed, &out, &for_python)).transpose()?;
    let first = fitted.as_ref().map_or(for_python(&advice.configurations[0].params), |own| own.params.clone());
    if !args.json {
        return print(show::advice(&name, &dataset, &advice, fitted.as_ref(), &first, &for_python));
    }
    let configurations = advice.configurations.iter();
    let mut document = serde_json::to_value(&advice)?;
    document["dataset"] = json!(name);
    document["params"] = json!(first);
    document["configurations"] =
        configurations.map(|own| json!({"label": own.label, "params": for_python(&own.params)})).collect();
    document["fit"] = json!(fitted);
    print(serde_json::to_string_pretty(&document)?)
}

/// A study gives each model one thread and only the leaves that it uses. A user's own fit has neither limit.
fn for_one_fit(params: &Params) -> Params {
    let mut params = params.filter(|name, _| name != "num_threads");
    if params.number("num_leaves") > MANY_LEAVES && params.get("histogram_pool_size").is_none() {
        params.set("histogram_pool_size", Value::Float(HISTOGRAM_MEGABYTES));
    }
    params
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
    Ok(Summary::new(&input, &analyze_packed(results, &input, &settings)?))
}
