//! Predicts how long jobs will take on this machine, by training a few of them in miniature.
//!
//! A run's first rounds are a poor sample: trees grow or shrink as the fit improves, runs part, and boosters finish.
//! But a run at k times the learning rate passes through much the same stages in 1/k of the rounds.

use coppice_learner::Role;
use coppice_study::{Job, Run, Value};
use serde::{Deserialize, Serialize};

use crate::Trainer;
use crate::library::thread_seconds;
use crate::observer::Unread;

/// Past this rate, boosting overshoots and no longer resembles the slow run.
const HIGHEST_RATE: f64 = 0.7;
const FEWEST_ROUNDS: f64 = 12.0;
/// The estimated seconds of one miniature, where the limits above allow it.
const PROBE_SECONDS: f64 = 0.3;
const PROBES: usize = 5;
/// A miniature that would take longer than this is not worth a place after the first.
const LONGEST_PROBING_SECONDS: f64 = 6.0;

/// A job that stands for a share of a dataset's cost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    runs: Vec<Run>,
    cost: f64,
}

impl Probe {
    /// Some of the jobs, spread evenly over their cost, and the one in the middle first.
    pub fn choose(jobs: &[Job]) -> Vec<Self> {
        let total: f64 = jobs.iter().map(|job| job.cost).sum();
        let (mut elapsed, mut probes) = (0.0, Vec::new());
        for job in jobs {
            elapsed += job.cost;
            // A job may stand for several.
            let due = (elapsed / total * PROBES as f64).round() as usize;
            if due > probes.len() {
                probes.resize(due, Self { runs: job.runs.clone(), cost: job.cost });
            }
        }
        let middle = probes.len() / 2;
        probes.rotate_left(middle);
        probes
    }
}

/// The seconds that a unit of [`Job::cost`] takes. `alive` is called after every round.
pub fn seconds_per_cost(trainer: &mut Trainer, probes: &[Probe], alive: &mut dyn FnMut()) -> f64 {
    let (start, mut ratios) = (thread_seconds(), Vec::new());
    for probe in probes {
        ratios.push(whole_seconds(trainer, probe, alive) / probe.cost);
        if thread_seconds() - start > LONGEST_PROBING_SECONDS {
            break;
        }
    }
    ratios.iter().sum::<f64>() / ratios.len().max(1) as f64
}

fn whole_seconds(trainer: &mut Trainer, probe: &Probe, alive: &mut dyn FnMut()) -> f64 {
    let full_rounds = |run: &Run| f64::from(run.trees.last().copied().unwrap_or(1));
    let longest = probe.runs.iter().map(full_rounds).fold(1.0, f64::max);
    let speedup = (probe.cost / PROBE_SECONDS).min(longest / FEWEST_ROUNDS).max(1.0);
    let learner = trainer.learner();
    let shorten = |run: &Run| {
        let mut params = learner.parse(&run.params, trainer.split.task).ok()?;
        let in_effect = |role| learner.name_of(role).zip(learner.number_of(&params, role));
        let (rate, patience) = (in_effect(Role::Rate), in_effect(Role::Patience));
        if let Some((name, rate)) = rate {
            params.set(name, Value::Float((rate * speedup).min(HIGHEST_RATE.max(rate))));
        }
        if let Some((name, patience)) = patience {
            params.set(name, Value::Int((patience / speedup).ceil() as i64));
        }
        Some(Run { params: params.to_string(), trees: vec![(full_rounds(run) / speedup).ceil() as u32] })
    };
    let runs: Vec<_> = probe.runs.iter().filter_map(shorten).collect();
    let before = trainer.work();
    // A run that LightGBM refuses here will fail as quickly in the study, which is the place to report it.
    let _ = trainer.train(&runs, &mut Unread(alive));
    let after = trainer.work();
    let counts = probe.runs.iter().map(|run| run.trees.len()).sum::<usize>() as f64 / runs.len().max(1) as f64;
    (after.boosting_seconds - before.boosting_seconds) * speedup
        + (after.scoring_seconds - before.scoring_seconds) * counts
}
