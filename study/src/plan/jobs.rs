//! Cutting a split's runs into jobs.

use std::collections::BTreeMap;

use coppice_learner::cost::{Placement, Sizes};
use coppice_learner::{Learner, Params, Task};
use serde::{Deserialize, Serialize};

use super::parts::{Needed, RunParts};
use crate::{Dataset, SplitHash, SplitInfo, Study};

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
    /// The canonical text of the settings in effect, less the tree count. With the split's hash, the learner's version
    /// and a tree count, it is the key of a result. It is empty for the learner's defaults.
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

pub struct PlannedJob {
    pub job: Job,
    /// For each of its runs and each tree count of that, the rows of the results table that it fills.
    pub rows: Vec<Vec<u32>>,
    /// What each of its runs adds to its cost.
    pub run_costs: Vec<f64>,
}

/// For a worker that uses the grower wherever it can.
fn sizes_of(dataset: &Dataset, split: &SplitInfo) -> Sizes {
    Sizes {
        train_rows: split.train_rows as f64,
        test_rows: split.test_rows as f64,
        trees_per_round: if dataset.task == Task::Multiclass { dataset.classes.len() as f64 } else { 1.0 },
        distinct: dataset.profile.matrix_columns().map(|(_, distinct)| distinct as f64).collect(),
        may_use_grower: split.categorical.is_empty() && dataset.task.is_by_row(),
    }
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
    let (learner, sizes) = (&study.learner, sizes_of(dataset, split));
    let on_lightgbm = Sizes { may_use_grower: false, ..sizes.clone() };
    RunParts::of(study, dataset).flatten().fold(Peaks::default(), |peaks, (_, Needed { params, rows })| {
        let rounds = rows.keys().last().copied().unwrap_or(0);
        Peaks {
            seconds: peaks.seconds.max(learner.seconds(&params, &Vec::from_iter(rows.into_keys()), &sizes)),
            bytes: peaks.bytes.max(learner.bytes(&params, rounds, &sizes)),
            bytes_on_lightgbm: peaks.bytes_on_lightgbm.max(learner.bytes(&params, rounds, &on_lightgbm)),
        }
    })
}

/// The jobs for those of the `needed` runs that one split lacks, and the rows that it has of them.
pub(super) fn plan_split(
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
    (cut_into_jobs(&study.learner, missing, &sizes_of(dataset, split), &empty), recorded)
}

/// Keeps together the runs that can share a binned dataset, and within those the runs that can share trees.
/// Work that runs share is counted once.
fn cut_into_jobs(learner: &Learner, runs: Vec<(&Needed, Run)>, sizes: &Sizes, empty: &Job) -> Vec<PlannedJob> {
    let mut runs =
        Vec::from_iter(runs.into_iter().map(|(needed, run)| (learner.placement(&needed.params), needed, run)));
    runs.sort_by(|a, b| a.0.cmp(&b.0));
    let mut jobs: Vec<PlannedJob> = Vec::new();
    // The run before, and the seconds of the trees that its job grows for it.
    let mut previous: Option<(Placement, &Params, f64)> = None;
    for (placement, Needed { params, rows }, run) in runs {
        let rounds = run.trees.last().copied().unwrap_or(0);
        let alone = learner.seconds(params, &run.trees, sizes) + sizes.scoring_seconds(run.trees.len());
        let relative = previous
            .as_ref()
            .filter(|(other, ..)| other.family == placement.family && learner.can_share(params, sizes));
        let shared = relative
            .filter(|(_, other, _)| learner.grow_alike([other, params], sizes))
            .map_or(0.0, |&(.., seconds)| seconds);
        let is_binned = previous.as_ref().is_some_and(|(other, ..)| other.binning == placement.binning);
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
            job.memory = job.memory.max(learner.bytes(params, rounds, sizes));
            job.runs.push(run);
        }
        previous = Some((placement, params, if joins_last { alone.max(shared) } else { alone }));
    }
    jobs
}

/// When a job should start, in seconds of the study's `total` work, if the jobs before it take `elapsed`.
/// Datasets finish one after another, so that a partial study is usable. Only a run too long to cut is moved ahead.
pub fn start_of(cost: f64, elapsed: f64, total: f64) -> f64 {
    if cost > LONGEST_JOB_SECONDS { elapsed.min(total - LAB_SLOTS * cost) } else { elapsed }
}
