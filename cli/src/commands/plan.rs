//! `coppice plan`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use coppice_proto::status::{human_bytes, human_count, human_seconds};
use coppice_words::text::counted;
use coppice_worker::Resources;
use coppice_worker::forecast::{Amounts, DatasetForecast, Forecast, forecast};
use coppice_worker::train::Engine;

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

pub async fn run(args: Args) -> Outcome {
    let mut input = args.input.read()?;
    let toolset = input.file.toolset();
    let trainer = input.python.trainer_of(&toolset, args.engine.engine)?;
    let (coordinator, client) = match args.connect.coordinator.is_empty() {
        true => args.storage.open(&input.file.name).await?.unzip(),
        false => (None, Some(args.connect.client()?)),
    };
    if let Some(client) = &client {
        input = input.resuming(client).await;
    }
    let prepared = input.prepare(&std::env::temp_dir())?;
    let study = &prepared.study;
    let recorded = match &client {
        Some(client) => Some(client.dry_run(study).await.map_err(connect::failure)?),
        None => None,
    };
    if let Some(coordinator) = coordinator {
        coordinator.shutdown().await;
    }
    let slots = args.slots.unwrap_or_else(|| Resources::detect().slots).get();
    study.advice().iter().for_each(|advice| note(format_args!("warning: {advice}")));
    note("calibrating on this machine");
    let forecast = forecast(study, prepared.spool.path(), recorded, slots, trainer).await?;
    let who_trains = match toolset.learner.name.is_lightgbm() {
        true => engine_sentence(&forecast.datasets, args.engine.engine),
        false => format!("{} will train, in Python.", toolset.learner.title()),
    };
    print(if args.json { serde_json::to_string_pretty(&forecast)? } else { table(&forecast, &who_trains) })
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

fn table(Forecast { slots, all, analysis_memory_bytes, datasets, .. }: &Forecast, who_trains: &str) -> String {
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
        "{}\n\n{who_trains}\nThe longest run takes about {}, and the analysis needs about {} of memory.\n\
         {} of {} results are new: about {} with --slots {slots}, and up to {} of memory a slot",
        aligned(rows, 1),
        human_seconds(all.longest_run_seconds),
        human_bytes(*analysis_memory_bytes),
        human_count(all.results_new),
        human_count(all.results_total),
        human_seconds(all.seconds),
        human_bytes(all.memory_bytes)
    )
}
