//! Predicts how long jobs will take on this machine, by training a few of them in miniature.
//!
//! A run's first rounds are a poor sample: trees grow or shrink as the fit improves, runs part, and boosters finish.
//! But a run at k times the learning rate passes through much the same stages in 1/k of the rounds.

use coppice_study::params::LEARNING_RATE;
use coppice_study::{Job, Params, Run, Value};

use super::Trainer;

/// Past this rate, boosting overshoots and no longer resembles the slow run.
const HIGHEST_RATE: f64 = 0.7;
const FEWEST_ROUNDS: f64 = 12.0;
/// The estimated seconds of one miniature, where the limits above allow it.
const PROBE_SECONDS: f64 = 0.25;
const PROBES: usize = 3;
/// Metrics, reading trees and the worker's own work, over the time in boosting calls.
const OVERHEAD: f64 = 1.15;

/// Seconds on one core for `jobs`, which must be jobs on the trainer's split or on another split of the same dataset.
pub fn estimate_seconds(trainer: &mut Trainer, jobs: &[Job]) -> f64 {
    let total: f64 = jobs.iter().map(|job| job.cost).sum();
    let (mut elapsed, mut ratios) = (0.0, Vec::new());
    for job in jobs {
        elapsed += job.cost;
        // The probes are spread evenly over the estimated cost, so a job may stand for several.
        let due = (elapsed / total * PROBES as f64).round() as usize;
        if due > ratios.len() {
            ratios.resize(due, probe(trainer, job) / job.cost);
        }
    }
    total * OVERHEAD * ratios.iter().sum::<f64>() / ratios.len().max(1) as f64
}

fn probe(trainer: &mut Trainer, job: &Job) -> f64 {
    let full_rounds = |run: &Run| f64::from(run.trees.last().copied().unwrap_or(1));
    let longest = job.runs.iter().map(full_rounds).fold(1.0, f64::max);
    let speedup = (job.cost / PROBE_SECONDS).min(longest / FEWEST_ROUNDS).max(1.0);
    let shorten = |run: &Run| {
        let mut params = Params::parse(&run.params, trainer.split.task).ok()?;
        let rate = params.number(LEARNING_RATE);
        params.set(LEARNING_RATE, Value::Float((rate * speedup).min(HIGHEST_RATE.max(rate))));
        Some(Run { params: params.to_string(), trees: vec![(full_rounds(run) / speedup).ceil() as u32] })
    };
    let runs: Vec<_> = job.runs.iter().filter_map(shorten).collect();
    let before = trainer.work.boosting_seconds;
    // A run that LightGBM refuses here will fail as quickly in the study, which is the place to report it.
    let _ = trainer.train(&runs, &mut |_| {});
    (trainer.work.boosting_seconds - before) * speedup
}
