//! Planning: from a study's configurations to runs, and from runs to jobs in the order they should start.

mod parts;
mod stream;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::parts::RunParts;
pub use self::stream::{PlanIo, PlannedJob, stream_plan};
use crate::cost::Sizes;
use crate::params::Params;
use crate::{Dataset, SplitHash, Study, tree};

/// A job gathers whole families until it is worth the round trip to the database.
const SHORTEST_JOB_SECONDS: f64 = 1.0;
/// A family is cut here, so that a lost worker costs minutes and one large dataset fills a lab.
const LONGEST_JOB_SECONDS: f64 = 120.0;
/// Keeps a job's message far below gRPC's size limit.
const MOST_RUNS_IN_JOB: usize = 200;
/// Long jobs start early enough to end with the rest on this many slots.
const LAB_SLOTS: f64 = 64.0;

/// One boosting sequence. It yields every configuration that differs only in its tree count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The canonical text of the settings in effect, less the tree count. With the split's hash, the LightGBM version
    /// and a tree count, it is the key of a result. It is empty for LightGBM's defaults.
    pub params: String,
    /// The tree counts to report, ascending.
    pub trees: Vec<u32>,
}

/// What a worker leases: runs on one split.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// An index into the study's datasets.
    pub dataset: usize,
    pub repeat: usize,
    pub split: SplitHash,
    pub runs: Vec<Run>,
    /// Estimated seconds on one core.
    pub cost: f64,
    /// The trainer's estimated peak memory in bytes.
    pub memory: u64,
}

/// A run that a dataset's tree calls for, on each of its splits.
#[derive(Clone, Debug)]
pub struct Needed {
    pub params: Params,
    /// For each tree count, the rows of the results table that it fills: two nodes can hold the same model.
    pub rows: BTreeMap<u32, u32>,
}

/// A dataset's runs, by [`Run::params`].
pub fn needed_runs(study: &Study, dataset: &Dataset) -> BTreeMap<String, Needed> {
    let mut runs = BTreeMap::new();
    for node in tree::nodes(study, dataset) {
        for configuration in node.configurations(&study.fixed) {
            let (params, trees) = configuration.run_and_trees(dataset.task);
            let run = runs.entry(params.to_string()).or_insert(Needed { params, rows: BTreeMap::new() });
            *run.rows.entry(trees).or_default() += 1;
        }
    }
    runs
}

/// The most that any one of a dataset's runs needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peaks {
    pub seconds: f64,
    pub bytes: u64,
    /// On a worker that has the grower turned off.
    pub bytes_on_lightgbm: u64,
}

pub fn peaks(study: &Study, dataset: &Dataset) -> Peaks {
    let Some(split) = dataset.splits.first() else { return Peaks::default() };
    let (sizes, on_lightgbm) = (Sizes::of(dataset, split), Sizes::of(dataset, split).on_lightgbm());
    RunParts::of(study, dataset).flatten().fold(Peaks::default(), |peaks, (_, Needed { params, rows })| {
        let rounds = rows.keys().last().copied().unwrap_or(0);
        Peaks {
            seconds: peaks.seconds.max(sizes.seconds(&params, rounds)),
            bytes: peaks.bytes.max(sizes.bytes(&params, rounds)),
            bytes_on_lightgbm: peaks.bytes_on_lightgbm.max(on_lightgbm.bytes(&params, rounds)),
        }
    })
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// In the order in which they should start.
    pub jobs: Vec<Job>,
    /// For each dataset, the rows of the results table that are recorded already.
    pub recorded: Vec<u64>,
}

/// Plans what is not recorded yet. `is_recorded` takes a split, a run's parameters and a tree count.
///
/// Two datasets with equal rows have one split. Each gets its own jobs, so that either can finish alone; the later
/// ones find their results recorded.
pub fn plan(study: &Study, is_recorded: impl Fn(&SplitHash, &str, u32) -> bool) -> Plan {
    let mut plan = Plan::default();
    for (index, dataset) in study.datasets.iter().enumerate() {
        let needed = needed_runs(study, dataset);
        let (mut jobs, mut recorded) = (Vec::new(), 0);
        for (repeat, split) in dataset.splits.iter().enumerate() {
            let is_recorded = |params: &str, trees| is_recorded(&split.hash, params, trees);
            let (split_jobs, split_recorded) = plan_split(study, index, repeat, &needed, is_recorded);
            jobs.extend(split_jobs.into_iter().map(|planned| planned.job));
            recorded += split_recorded;
        }
        jobs.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        plan.jobs.extend(jobs);
        plan.recorded.push(recorded);
    }
    plan.jobs = start_long_jobs_early(plan.jobs);
    plan
}

/// The jobs for those of the `needed` runs that one split lacks, and the rows that it has of them.
fn plan_split(
    study: &Study,
    index: usize,
    repeat: usize,
    needed: &BTreeMap<String, Needed>,
    is_recorded: impl Fn(&str, u32) -> bool,
) -> (Vec<PlannedJob>, u64) {
    let dataset = &study.datasets[index];
    let split = &dataset.splits[repeat];
    let (mut missing, mut recorded) = (Vec::new(), 0);
    for (key, run) in needed {
        let (had, wanted): (Vec<u32>, _) = run.rows.keys().partition(|&&trees| is_recorded(key, trees));
        recorded += had.iter().map(|trees| u64::from(run.rows[trees])).sum::<u64>();
        if !wanted.is_empty() {
            missing.push((run, Run { params: key.clone(), trees: wanted }));
        }
    }
    let empty = Job { dataset: index, repeat, split: split.hash.clone(), runs: Vec::new(), cost: 0.0, memory: 0 };
    (cut_into_jobs(missing, &Sizes::of(dataset, split), &empty), recorded)
}

/// Keeps together the runs that can share a binned dataset, and within those the runs that can share trees.
/// Work that runs share is counted once.
fn cut_into_jobs(mut runs: Vec<(&Needed, Run)>, sizes: &Sizes, empty: &Job) -> Vec<PlannedJob> {
    runs.sort_by_cached_key(|(Needed { params, .. }, _)| {
        (params.binning().to_string(), params.family().to_string(), Reverse(params.limits()))
    });
    let mut jobs: Vec<PlannedJob> = Vec::new();
    // The run before, and the seconds of the trees that its job grows for it.
    let mut previous: Option<(&Params, f64)> = None;
    for (Needed { params, rows }, run) in runs {
        let rounds = run.trees.last().copied().unwrap_or(0);
        let alone = sizes.seconds(params, rounds) + sizes.scoring_seconds(run.trees.len());
        let relative = previous.filter(|(other, _)| sizes.can_share(params) && other.family() == params.family());
        let shared = relative.filter(|(other, _)| sizes.grow_alike(other, params)).map_or(0.0, |(_, seconds)| seconds);
        let is_binned = previous.is_some_and(|(other, _)| other.binning() == params.binning());
        let binning = if is_binned { 0.0 } else { sizes.binning_seconds() };
        let added = (alone - shared).max(0.0);
        let has_room = |PlannedJob { job, .. }: &PlannedJob| {
            let worth_adding = relative.is_some() || job.cost < SHORTEST_JOB_SECONDS;
            worth_adding
                && (added == 0.0 || job.cost + added <= LONGEST_JOB_SECONDS)
                && job.runs.len() < MOST_RUNS_IN_JOB
        };
        let joins_last = jobs.last().is_some_and(has_room);
        if !joins_last {
            jobs.push(PlannedJob { job: empty.clone(), rows: Vec::new(), run_costs: Vec::new() });
        }
        if let Some(planned) = jobs.last_mut() {
            let cost = binning + if joins_last { added } else { alone };
            planned.run_costs.push(cost);
            planned.rows.push(run.trees.iter().map(|trees| rows[trees]).collect());
            let job = &mut planned.job;
            job.cost += cost;
            job.memory = job.memory.max(sizes.bytes(params, rounds));
            job.runs.push(run);
        }
        previous = Some((params, if joins_last { alone.max(shared) } else { alone }));
    }
    jobs
}

/// Datasets finish one after another, so that a partial study is usable. Only a run too long to cut is moved ahead.
fn start_long_jobs_early(jobs: Vec<Job>) -> Vec<Job> {
    let total: f64 = jobs.iter().map(|job| job.cost).sum();
    let mut elapsed = 0.0;
    let mut starts = Vec::with_capacity(jobs.len());
    for job in jobs {
        let start = start_of(job.cost, elapsed, total);
        elapsed += job.cost;
        starts.push((start, job));
    }
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    starts.into_iter().map(|(_, job)| job).collect()
}

/// When a job should start, in seconds of the study's `total` work, if the jobs before it take `elapsed`.
pub fn start_of(cost: f64, elapsed: f64, total: f64) -> f64 {
    if cost > LONGEST_JOB_SECONDS { elapsed.min(total - LAB_SLOTS * cost) } else { elapsed }
}
