//! `coppice plan`.

use std::collections::HashMap;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use coppice_proto::status::{human_bytes, human_count, human_seconds};
use coppice_proto::{DatasetPlan, Submitted};
use coppice_study::{Dataset, Job, Split, Study, plan};
use coppice_worker::Resources;
use coppice_worker::train::{Trainer, estimate_seconds};
use serde::Serialize;

use crate::commands::run::Storage;
use crate::failure::{Failure, Outcome};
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
    datasets: Vec<DatasetForecast>,
    /// What the study will not be able to answer, or could answer for far less.
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct DatasetForecast {
    name: String,
    rows: u64,
    features: usize,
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
    let forecast = forecast(study, prepared.spool.path(), recorded, slots)?;
    print(if args.json { serde_json::to_string_pretty(&forecast)? } else { table(&forecast) })
}

fn forecast(study: &Study, spool: &Path, recorded: Option<Submitted>, slots: usize) -> Outcome<Forecast> {
    let mut jobs = vec![Vec::new(); study.datasets.len()];
    for job in plan::plan(study, |_, _, _| false).jobs {
        jobs[job.dataset].push(job);
    }
    let left = recorded.into_iter().flat_map(|recorded| recorded.datasets);
    let left: HashMap<_, _> = left.map(|dataset| (dataset.name.clone(), dataset)).collect();
    let datasets = on_each_core(study.datasets.len(), |index| {
        let dataset = &study.datasets[index];
        let amounts = amounts(study, dataset, &jobs[index], left.get(&dataset.name), spool, slots)?;
        let (name, rows, features) = (dataset.name.clone(), dataset.profile.rows, dataset.profile.columns.len());
        Ok(DatasetForecast { name, rows, features, amounts })
    })?;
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
    }
    Ok(Forecast { name: study.name.clone(), slots, all, datasets, warnings: study.advice() })
}

fn amounts(
    study: &Study,
    dataset: &Dataset,
    jobs: &[Job],
    left: Option<&DatasetPlan>,
    spool: &Path,
    slots: usize,
) -> Outcome<Amounts> {
    let cost: f64 = jobs.iter().map(|job| job.cost).sum();
    let runs = jobs.iter().map(|job| job.runs.len() as u64).sum();
    let (results_recorded, runs, job_count, cost_left) = left
        .map_or((0, runs, jobs.len() as u64, cost), |left| (left.results_recorded, left.runs, left.jobs, left.cost));
    let results_total = study.results_of(dataset);
    let counts = Amounts { results_total, results_recorded, ..Amounts::default() };
    let Some(first) = jobs.first().filter(|_| job_count > 0) else { return Ok(counts) };
    let split = Split::read(File::open(spool.join(first.split.as_str()))?, &first.split)?;
    let seconds_per_cost = estimate_seconds(&mut Trainer::new(split), jobs) / cost;
    let longest = jobs.iter().map(|job| job.cost).fold(0.0, f64::max).min(cost_left);
    Ok(Amounts {
        results_new: results_total - results_recorded,
        runs,
        jobs: job_count,
        cpu_seconds: seconds_per_cost * cost_left,
        // However many cores there are, a job has one.
        seconds: seconds_per_cost * longest.max(cost_left / slots as f64),
        memory_bytes: jobs.iter().map(|job| job.memory).max().unwrap_or(0),
        ..counts
    })
}

/// `work` for each of `0..count`, in order.
fn on_each_core<T: Send>(count: usize, work: impl Fn(usize) -> Outcome<T> + Sync) -> Outcome<Vec<T>> {
    let next = AtomicUsize::new(0);
    let take = || std::iter::from_fn(|| Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count));
    // Each thread holds a dataset in memory, so a machine with many cores does not use them all.
    let threads = Resources::detect().slots.get().min(4);
    let mut done = std::thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| take().map(|index| (index, work(index))).collect::<Vec<_>>());
        let threads: Vec<_> = (0..threads).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join()).collect::<Result<Vec<_>, _>>()
    })
    .map_err(|_| Failure::other("the calibration crashed"))?
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

fn table(Forecast { slots, all, datasets, .. }: &Forecast) -> String {
    let row = |name: &str, rows: String, features: String, own: &Amounts| {
        let [total, new, runs] = [own.results_total, own.results_new, own.runs].map(human_count);
        let [cpu, time] = [own.cpu_seconds, own.seconds].map(human_seconds);
        [name.to_owned(), rows, features, total, new, runs, cpu, time, human_bytes(own.memory_bytes)]
    };
    let headings = ["dataset", "rows", "features", "results", "new", "runs", "CPU time", "time", "memory"];
    let mut rows = vec![headings.map(String::from)];
    rows.extend(
        datasets.iter().map(|own| row(&own.name, human_count(own.rows), own.features.to_string(), &own.amounts)),
    );
    rows.push(row("all", String::new(), String::new(), all));
    format!(
        "{}\n\n{} of {} results are new: about {} with --slots {slots}, and up to {} of memory a slot",
        aligned(rows, 1),
        human_count(all.results_new),
        human_count(all.results_total),
        human_seconds(all.seconds),
        human_bytes(all.memory_bytes)
    )
}
