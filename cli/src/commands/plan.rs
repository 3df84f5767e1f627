//! `coppice plan`.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::Path;

use coppice_proto::status::{human_bytes, human_count, human_seconds};
use coppice_proto::{DatasetPlan, Submitted};
use coppice_study::text::counted;
use coppice_study::{Dataset, Study, cost, plan};
use coppice_worker::train::Engine;
use coppice_worker::{LocalTrainer, Resources};
use serde::Serialize;

use crate::commands::run::Storage;
use crate::commands::worker::EngineArgs;
use crate::failure::Outcome;
use crate::table::aligned;
use crate::terminal::{note, print};
use crate::{connect, input};

/// Show what a study would train, and predict its time and memory
///
/// The prediction comes from a second or so of training on each dataset, on this machine. Results that are recorded
/// already are left out: those that `run` would find, or with --coordinator those of a coordinator.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coppice plan study.toml\n  coppice plan study.toml --slots 64 --coordinator head:7420 --json"
)]
#[command(mut_arg("coordinator", |arg| arg.default_value("").hide_default_value(true)))]
pub struct Args {
    /// Predict for this many cores, over all workers [default: this machine's]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    connect: connect::Args,
    #[command(flatten)]
    input: input::Args,
}

#[derive(Serialize)]
struct Forecast {
    name: String,
    slots: usize,
    #[serde(flatten)]
    all: Amounts,
    /// The peak of the process that analyses the results.
    analysis_memory_bytes: u64,
    datasets: Vec<DatasetForecast>,
    /// What the study will not be able to answer, or could answer for far less.
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct DatasetForecast {
    name: String,
    rows: u64,
    features: usize,
    /// `grower` if that trains every run, and otherwise `lightgbm`.
    engine: &'static str,
    /// The settings under which LightGBM itself must train.
    grower_ruled_out_by: Vec<String>,
    #[serde(flatten)]
    amounts: Amounts,
}

/// All but the first two are of what is left to train.
#[derive(Default, Serialize)]
struct Amounts {
    results_total: u64,
    results_recorded: u64,
    results_new: u64,
    runs: u64,
    jobs: u64,
    cpu_seconds: f64,
    /// On `slots` cores.
    seconds: f64,
    /// The peak of one trainer.
    memory_bytes: u64,
    longest_run_seconds: f64,
}

pub async fn run(args: Args) -> Outcome {
    let prepared = args.input.read()?.prepare(&std::env::temp_dir())?;
    let study = &prepared.study;
    let recorded = match args.connect.coordinator.is_empty() {
        true => args.storage.dry_run(study).await?,
        false => Some(args.connect.client()?.dry_run(study).await.map_err(connect::failure)?),
    };
    let slots = args.slots.unwrap_or_else(|| Resources::detect().slots).get();
    study.advice().iter().for_each(|advice| note(format_args!("warning: {advice}")));
    note("calibrating on this machine");
    let forecast = forecast(study, prepared.spool.path(), recorded, slots, args.engine.engine).await?;
    print(if args.json { serde_json::to_string_pretty(&forecast)? } else { table(&forecast, args.engine.engine) })
}

async fn forecast(
    study: &Study,
    spool: &Path,
    recorded: Option<Submitted>,
    slots: usize,
    engine: Engine,
) -> Outcome<Forecast> {
    let left = recorded.into_iter().flat_map(|recorded| recorded.datasets);
    let left: HashMap<_, _> = left.map(|dataset| (dataset.name.clone(), dataset)).collect();
    let (mut trainer, mut datasets) = (LocalTrainer::new(engine)?, Vec::new());
    for dataset in &study.datasets {
        let grower_ruled_out_by = study.grower_obstacles(dataset);
        let is_on_grower = matches!(engine, Engine::Grower(_)) && grower_ruled_out_by.is_empty();
        datasets.push(DatasetForecast {
            name: dataset.name.clone(),
            rows: dataset.profile.rows,
            features: dataset.profile.columns.len(),
            engine: if is_on_grower { "grower" } else { "lightgbm" },
            grower_ruled_out_by,
            amounts: amounts(study, dataset, left.get(&dataset.name), (&mut trainer, spool), slots).await?,
        });
    }
    let mut all = Amounts::default();
    for DatasetForecast { amounts, .. } in &datasets {
        all.results_total += amounts.results_total;
        all.results_recorded += amounts.results_recorded;
        all.results_new += amounts.results_new;
        all.runs += amounts.runs;
        all.jobs += amounts.jobs;
        all.cpu_seconds += amounts.cpu_seconds;
        all.seconds = all.seconds.max(amounts.seconds).max(all.cpu_seconds / slots as f64);
        all.memory_bytes = all.memory_bytes.max(amounts.memory_bytes);
        all.longest_run_seconds = all.longest_run_seconds.max(amounts.longest_run_seconds);
    }
    let analysis_memory_bytes = cost::analysis_bytes(all.results_total);
    Ok(Forecast { name: study.name.clone(), slots, all, analysis_memory_bytes, datasets, warnings: study.advice() })
}

async fn amounts(
    study: &Study,
    dataset: &Dataset,
    left: Option<&DatasetPlan>,
    (trainer, spool): (&mut LocalTrainer, &Path),
    slots: usize,
) -> Outcome<Amounts> {
    let jobs = plan::plan(&Study { datasets: vec![dataset.clone()], ..study.clone() }, |_, _, _| false).jobs;
    let cost: f64 = jobs.iter().map(|job| job.cost).sum();
    let runs = jobs.iter().map(|job| job.runs.len() as u64).sum();
    let (results_recorded, runs, job_count, cost_left) = left
        .map_or((0, runs, jobs.len() as u64, cost), |left| (left.results_recorded, left.runs, left.jobs, left.cost));
    let results_total = study.results_of(dataset);
    let counts = Amounts { results_total, results_recorded, ..Amounts::default() };
    let Some(first) = jobs.first().filter(|_| job_count > 0) else { return Ok(counts) };
    let seconds_per_cost = trainer.seconds_per_cost((&first.split, &spool.join(first.split.as_str())), &jobs).await?;
    let peaks = plan::peaks(study, dataset);
    let longest = jobs.iter().map(|job| job.cost).fold(0.0, f64::max).min(cost_left);
    Ok(Amounts {
        results_new: results_total - results_recorded,
        runs,
        jobs: job_count,
        cpu_seconds: seconds_per_cost * cost_left,
        // However many cores there are, a job has one.
        seconds: seconds_per_cost * longest.max(cost_left / slots as f64),
        memory_bytes: if matches!(trainer.engine(), Engine::Lightgbm) { peaks.bytes_on_lightgbm } else { peaks.bytes },
        longest_run_seconds: seconds_per_cost * peaks.seconds.min(longest),
        ..counts
    })
}

/// Which engine will train, and why if it is not the grower.
fn engine_sentence(datasets: &[DatasetForecast], engine: Engine) -> String {
    let Engine::Grower(instructions) = engine else {
        return "LightGBM itself will train, as --engine asks.".to_owned();
    };
    let affected = Vec::from_iter(datasets.iter().filter(|dataset| !dataset.grower_ruled_out_by.is_empty()));
    let obstacles = affected.iter().flat_map(|dataset| &dataset.grower_ruled_out_by).map(|name| format!("`{name}`"));
    let obstacles = Vec::from_iter(BTreeSet::from_iter(obstacles)).join(" or ");
    let place = match affected.as_slice() {
        [] => return format!("The grower will train every run ({instructions} on this machine)."),
        all if all.len() == datasets.len() => String::new(),
        [one] => format!(" on {}", one.name),
        some => format!(" on {}", counted(some.len() as u64, "dataset")),
    };
    format!(
        "LightGBM itself will train the runs with {obstacles}{place}, which the grower does not cover. That is slower."
    )
}

fn table(Forecast { slots, all, analysis_memory_bytes, datasets, .. }: &Forecast, engine: Engine) -> String {
    let row = |name: &str, rows: String, features: String, amounts: &Amounts| {
        let [total, new, runs] = [amounts.results_total, amounts.results_new, amounts.runs].map(human_count);
        let [cpu, time] = [amounts.cpu_seconds, amounts.seconds].map(human_seconds);
        [name.to_owned(), rows, features, total, new, runs, cpu, time, human_bytes(amounts.memory_bytes)]
    };
    let headings = ["dataset", "rows", "features", "results", "new", "runs", "CPU time", "time", "memory"];
    let mut rows = vec![headings.map(String::from)];
    rows.extend(
        datasets.iter().map(|dataset| {
            row(&dataset.name, human_count(dataset.rows), dataset.features.to_string(), &dataset.amounts)
        }),
    );
    rows.push(row("all", String::new(), String::new(), all));
    format!(
        "{}\n\n{}\nThe longest run takes about {}, and the analysis needs about {} of memory.\n\
         {} of {} results are new: about {} with --slots {slots}, and up to {} of memory a slot",
        aligned(rows, 1),
        engine_sentence(datasets, engine),
        human_seconds(all.longest_run_seconds),
        human_bytes(*analysis_memory_bytes),
        human_count(all.results_new),
        human_count(all.results_total),
        human_seconds(all.seconds),
        human_bytes(all.memory_bytes)
    )
}
