//! What a study will take: the cost model's figures, scaled by a few miniature runs on this machine.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use coppice_proto::{DatasetPlan, Submitted};
use coppice_study::{Study, plan};
use serde::Serialize;

use crate::train::Engine;
use crate::{LocalTrainer, TrainerCommand};

/// Sending, storing, analysing and writing out one result. Only a short study notices it.
const SECONDS_PER_KEPT_RESULT: f64 = 200e-6;
const ANALYSIS_BYTES: u64 = 30_000_000;
const ANALYSIS_BYTES_PER_RESULT: u64 = 400;

#[derive(Serialize)]
pub struct Forecast {
    pub name: String,
    pub slots: usize,
    #[serde(flatten)]
    pub all: Amounts,
    /// The peak of the process that analyses the results.
    pub analysis_memory_bytes: u64,
    pub datasets: Vec<DatasetForecast>,
    /// What the study will not be able to answer, or could answer for far less.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct DatasetForecast {
    pub name: String,
    pub rows: u64,
    pub features: usize,
    /// `grower` if that trains every run, and otherwise the learner's name.
    pub engine: String,
    /// The settings under which LightGBM itself must train.
    pub grower_ruled_out_by: Vec<String>,
    #[serde(flatten)]
    pub amounts: Amounts,
}

/// All but the first two are of what is left to train.
#[derive(Default, Serialize)]
pub struct Amounts {
    pub results_total: u64,
    pub results_recorded: u64,
    pub results_new: u64,
    pub runs: u64,
    pub jobs: u64,
    pub cpu_seconds: f64,
    /// On `slots` cores.
    pub seconds: f64,
    /// The peak of one trainer.
    pub memory_bytes: u64,
    pub longest_run_seconds: f64,
}

/// `spool` holds each split under its hash. `recorded` says what a coordinator has left to train, if one has any.
pub async fn forecast(
    study: &Study,
    spool: &Path,
    recorded: Option<Submitted>,
    slots: usize,
    trainer: TrainerCommand,
) -> io::Result<Forecast> {
    let left = recorded.into_iter().flat_map(|recorded| recorded.datasets);
    let left: HashMap<_, _> = left.map(|dataset| (dataset.name.clone(), dataset)).collect();
    let engine = trainer.engine();
    let (mut trainer, mut datasets) = (LocalTrainer::new(trainer, study.toolset())?, Vec::new());
    for (index, dataset) in study.datasets.iter().enumerate() {
        let grower_ruled_out_by = study.grower_obstacles(dataset);
        let is_on_grower = matches!(engine, Engine::Grower(_)) && grower_ruled_out_by.is_empty();
        datasets.push(DatasetForecast {
            name: dataset.name.clone(),
            rows: dataset.profile.rows,
            features: dataset.profile.columns.len(),
            engine: if is_on_grower { "grower".to_owned() } else { study.learner.to_string() },
            grower_ruled_out_by,
            amounts: amounts(study, index, left.get(&dataset.name), (&mut trainer, spool), slots).await?,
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
    let analysis_memory_bytes = ANALYSIS_BYTES + ANALYSIS_BYTES_PER_RESULT * all.results_total;
    Ok(Forecast { name: study.name.clone(), slots, all, analysis_memory_bytes, datasets, warnings: study.advice() })
}

async fn amounts(
    study: &Study,
    index: usize,
    left: Option<&DatasetPlan>,
    (trainer, spool): (&mut LocalTrainer, &Path),
    slots: usize,
) -> io::Result<Amounts> {
    let (dataset, jobs) = (&study.datasets[index], plan::jobs_of(study, index));
    let cost: f64 = jobs.iter().map(|job| job.cost).sum();
    let runs = jobs.iter().map(|job| job.runs.len() as u64).sum();
    let (results_recorded, runs, job_count, cost_left) = left
        .map_or((0, runs, jobs.len() as u64, cost), |left| (left.results_recorded, left.runs, left.jobs, left.cost));
    let results_total = study.results_of(dataset);
    let counts = Amounts { results_total, results_recorded, ..Amounts::default() };
    let Some(first) = jobs.first().filter(|_| job_count > 0) else { return Ok(counts) };
    let seconds_per_cost = trainer
        .seconds_per_cost((&first.split, &spool.join(first.split.as_str())), &jobs)
        .await
        .map_err(io::Error::other)?;
    let peaks = plan::peaks(study, dataset);
    let longest = jobs.iter().map(|job| job.cost).fold(0.0, f64::max).min(cost_left);
    let results_new = results_total - results_recorded;
    let cpu_seconds = seconds_per_cost * cost_left + results_new as f64 * SECONDS_PER_KEPT_RESULT;
    Ok(Amounts {
        results_new,
        runs,
        jobs: job_count,
        cpu_seconds,
        // However many cores there are, a job has one.
        seconds: (seconds_per_cost * longest).max(cpu_seconds / slots as f64),
        memory_bytes: if matches!(trainer.engine(), Engine::Lightgbm) { peaks.bytes_on_lightgbm } else { peaks.bytes },
        longest_run_seconds: seconds_per_cost * peaks.seconds.min(longest),
        ..counts
    })
}
