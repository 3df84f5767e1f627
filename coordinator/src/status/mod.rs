//! Building the status document, and saying why a study does not move.

mod failures;
mod meter;
mod time_left;
mod usage;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use coppice_proto::StudyKey;
use coppice_proto::status::{
    DatasetStatus, RunningJob, Status, StudyState, StudyStatus, WorkerState, WorkerStatus, human_bytes, human_seconds,
    timestamp,
};

use self::meter::{Meter, Sample};
use self::time_left::{Remaining, seconds_left, seconds_left_of_job};
use self::usage::Usage;
use crate::command_line::Address;
use crate::error::{Error, Result};
use crate::policy::Policy;
use crate::store::{DatasetRow, RunningRow, Store, StudyOverview, Submission};
use crate::sync::lock;

/// A worker that left in good order is listed for this long.
const SHOW_LEFT_SECONDS: f64 = 600.0;

pub struct Monitor {
    store: Arc<Store>,
    policy: Policy,
    started: Instant,
    /// By study id and revision.
    meters: Mutex<HashMap<(i64, i64), Meter>>,
    usage: Usage,
}

impl Monitor {
    pub fn new(store: Arc<Store>, policy: Policy) -> Self {
        Self { store, policy, started: Instant::now(), meters: Mutex::default(), usage: Usage::default() }
    }

    /// Notes how far the unfinished studies are, for their rates.
    pub fn sample(&self, studies: &[StudyOverview]) {
        let seconds = self.started.elapsed().as_secs_f64();
        let mut meters = lock(&self.meters);
        let mut previous = std::mem::take(&mut *meters);
        let lab_is_busy = studies.iter().any(|overview| overview.jobs().running > 0);
        for overview in studies {
            let sample = Sample { seconds, results: overview.sum(|dataset| dataset.results_done) as f64 };
            let key = (overview.study.id, overview.study.revision);
            let is_busy = overview.jobs().running > 0 || lab_is_busy && overview.study.state == StudyState::Running;
            let mut meter = previous.remove(&key).unwrap_or_else(|| Meter::new(sample));
            meter.add(sample, is_busy);
            meters.insert(key, meter);
        }
    }

    /// The commands that it suggests name the coordinator by `address`.
    pub async fn status(&self, only: Option<&StudyKey>, address: &Address) -> Result<Status> {
        let overviews = self.store.overview(true).await?;
        let running = self.store.running_jobs().await?;
        let workers = self.workers(&overviews, &running).await?;
        let mut status = Status { studies: Vec::new(), workers, database_error: self.store.health().trouble() };
        let mut submissions = self.store.submissions().await?;
        let usage = self.usage.of(&self.store, &overviews).await?;
        for (overview, used) in overviews.iter().zip(&usage) {
            let submission = submissions.remove(&overview.study.id).unwrap_or_default();
            let mut study = self.study_status(overview, submission, &status.workers, address);
            study.cpu_hours = used.slot_seconds / 3600.0;
            study.waiting = is_waiting(&study, &status.workers);
            if only.is_none_or(|key| overview.study.is(key)) {
                study.failures = self.store.failures(overview).await?;
                study.failure_groups = failures::grouped(self.store.troubles(overview).await?, overview, address);
            }
            status.studies.push(study);
        }
        let paces = usage::paces(&usage);
        let studies = status.studies.iter().zip(&overviews).zip(paces);
        let remaining = studies
            .map(|((study, overview), pace)| remaining(study, cost_left(overview), pace, &running, &status.workers));
        let ends = seconds_left(&Vec::from_iter(remaining), slots(&status.workers, None));
        for (study, end) in status.studies.iter_mut().zip(ends) {
            if study.stalled.is_none() && study.jobs.queued + study.jobs.running > 0 {
                study.eta_seconds = end;
            }
        }
        if let Some(key) = only {
            let Some(index) = overviews.iter().position(|overview| overview.study.is(key)) else {
                return self.store.study(key).await.and(Err(Error::Changed));
            };
            status.studies = vec![status.studies.swap_remove(index)];
        }
        Ok(status)
    }

    async fn workers(&self, studies: &[StudyOverview], jobs: &[RunningRow]) -> Result<Vec<WorkerStatus>> {
        let mut running: HashMap<String, Vec<RunningJob>> = HashMap::new();
        for job in jobs {
            let Some(overview) = studies.iter().find(|overview| overview.study.id == job.study_id) else { continue };
            running.entry(job.worker.clone()).or_default().push(RunningJob {
                job: job.id,
                attempt: job.attempt,
                study: overview.study.name.clone(),
                dataset: overview
                    .datasets
                    .get(job.dataset as usize)
                    .map(|dataset| dataset.name.clone())
                    .unwrap_or_default(),
                repeat: job.repeat,
                runs_left: job.runs_left,
                seconds: job.running_ms.max(0) as f64 / 1000.0,
            });
        }
        let workers = self.store.workers().await?.into_iter().map(|row| {
            let running = running.remove(&row.id).unwrap_or_default();
            let last_seen_seconds = row.silent_ms.max(0) as f64 / 1000.0;
            let state = match () {
                () if row.has_left != 0 => WorkerState::Left,
                () if last_seen_seconds > self.policy.lease.as_secs_f64() => WorkerState::Lost,
                () if row.benched.is_some() => WorkerState::Benched,
                () if running.is_empty() => WorkerState::Idle,
                () => WorkerState::Busy,
            };
            let (id, host, slots, memory, version) = (row.id, row.host, row.slots, row.memory, row.version);
            let (study, benched, tools) = (row.study, row.benched, row.tools);
            WorkerStatus { id, host, state, slots, memory, version, tools, study, last_seen_seconds, benched, running }
        });
        Ok(workers
            .filter(|worker| worker.state != WorkerState::Left || worker.last_seen_seconds < SHOW_LEFT_SECONDS)
            .collect())
    }

    fn study_status(
        &self,
        overview: &StudyOverview,
        submission: Submission,
        workers: &[WorkerStatus],
        address: &Address,
    ) -> StudyStatus {
        let (study, jobs) = (&overview.study, overview.jobs());
        let serves = |worker: &&WorkerStatus| worker.study.as_ref().is_none_or(|name| *name == study.name);
        let workers: Vec<_> = workers.iter().filter(serves).collect();
        let can_train =
            |worker: &&&WorkerStatus| worker.state.takes_jobs() && study.toolset.lacking(&worker.tools).is_none();
        let most_memory = workers.iter().filter(can_train).map(|worker| worker.memory).max();
        let dataset = |row: &DatasetRow| DatasetStatus {
            name: row.name.clone(),
            results_done: row.results_done,
            results_total: row.results_total,
            jobs: row.jobs(),
            memory: row.memory,
            fits_no_worker: row.jobs().queued > 0 && most_memory.is_some_and(|most| row.memory > most),
        };
        let cost_total = overview.sum(|dataset| dataset.cost_total);
        let ended = jobs.queued + jobs.running == 0;
        let mut status = StudyStatus {
            id: study.id,
            name: study.name.clone(),
            owner: submission.owner,
            priority: submission.priority,
            submitted_at: timestamp(submission.submitted_at),
            finished_at: timestamp(submission.finished_at).filter(|_| study.state == StudyState::Finished),
            stopped_by: submission
                .steered_by
                .filter(|_| matches!(study.state, StudyState::Paused | StudyState::Cancelled)),
            state: study.state,
            analysing: ended && study.state == StudyState::Running,
            results_done: overview.sum(|dataset| dataset.results_done),
            results_total: overview.sum(|dataset| dataset.results_total),
            work_done: if ended { 1.0 } else { 1.0 - cost_left(overview) / cost_total.max(f64::MIN_POSITIVE) },
            jobs,
            analysis_error: study.failure().map(|failure| failure.to_string()),
            report: overview.has_report.then(|| format!("/studies/{}/report.html", study.id)),
            datasets: overview.datasets.iter().map(dataset).collect(),
            eta_seconds: ended.then_some(0.0),
            ..StudyStatus::default()
        };
        let trouble = self.store.health().trouble().filter(|_| study.state != StudyState::Finished);
        status.stalled = trouble.or_else(|| stalled(overview, &status, &workers, most_memory, address));
        if let Some(meter) = lock(&self.meters).get(&(study.id, study.revision)) {
            status.throughput = meter.throughput(self.started.elapsed().as_secs_f64());
            status.results_per_second = meter.results_per_second();
        }
        status
    }
}

fn cost_left(overview: &StudyOverview) -> f64 {
    overview.sum(|dataset| dataset.cost_total - dataset.cost_done - dataset.cost_failed).max(0.0)
}

fn is_waiting(study: &StudyStatus, workers: &[WorkerStatus]) -> bool {
    let has_room = |worker: &WorkerStatus| {
        let serves = worker.study.as_ref().is_none_or(|name| *name == study.name);
        serves && worker.state.takes_jobs() && worker.running.len() < worker.slots as usize
    };
    study.stalled.is_none() && study.jobs.queued > 0 && study.jobs.running == 0 && !workers.iter().any(has_room)
}

/// The slots of the workers that are confined to this study, or to none.
fn slots(workers: &[WorkerStatus], confined_to: Option<&str>) -> u64 {
    // A benched worker takes no more jobs, but it finishes those that it has.
    let slots_of = |worker: &WorkerStatus| match worker.state {
        WorkerState::Busy | WorkerState::Idle => u64::from(worker.slots),
        WorkerState::Benched => worker.running.len() as u64,
        WorkerState::Lost | WorkerState::Left => 0,
    };
    workers.iter().filter(|worker| worker.study.as_deref() == confined_to).map(slots_of).sum()
}

/// `pace` is the real seconds that one estimated second of the study's cost takes.
fn remaining<'a>(
    study: &'a StudyStatus,
    cost_left: f64,
    pace: f64,
    running: &[RunningRow],
    workers: &[WorkerStatus],
) -> Remaining<'a> {
    let its_jobs = || running.iter().filter(|job| job.study_id == study.id);
    let expected = |job: &RunningRow| (job.leased_cost * pace, job.busy_ms as f64 / 1000.0);
    let on_schedule: f64 = its_jobs().map(expected).map(|(whole, busy)| (whole - busy).max(0.0)).sum();
    // A study that cannot move starts nothing, but the jobs that it has running hold their slots all the same.
    let queued_jobs = if study.stalled.is_none() { study.jobs.queued } else { 0 };
    Remaining {
        owner: study.owner.as_deref(),
        priority: study.priority,
        running: its_jobs().map(expected).map(|(whole, busy)| seconds_left_of_job(whole, busy)).collect(),
        queued_seconds: if queued_jobs > 0 { (cost_left * pace - on_schedule).max(0.0) } else { 0.0 },
        queued_jobs,
        confined_slots: slots(workers, Some(&study.name)),
    }
}

/// `workers` are those that may serve the study, and `most_memory` is that of the largest one that takes jobs.
fn stalled(
    overview: &StudyOverview,
    study: &StudyStatus,
    workers: &[&WorkerStatus],
    most_memory: Option<u64>,
    address: &Address,
) -> Option<String> {
    match study.state {
        StudyState::Paused | StudyState::Cancelled => {
            let by = study.stopped_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
            let resume = address.command_on("resume", &study.name);
            return Some(format!("it was {}{by}; `{resume}` goes on with it", study.state));
        }
        _ if study.jobs.queued + study.jobs.running == 0 => return None,
        _ => {}
    }
    let present = || workers.iter().filter(|worker| worker.state != WorkerState::Lost);
    if present().flat_map(|worker| &worker.running).any(|job| job.study == study.name) {
        return None;
    }
    let Some(most_memory) = most_memory else {
        // With no worker at all, the first that starts must have the tools too.
        let toolset = &overview.study.toolset;
        let lacks = Vec::from_iter(
            present().filter(|worker| worker.state != WorkerState::Left).map(|worker| toolset.lacking(&worker.tools)),
        );
        if let Some(tool) = lacks.iter().copied().reduce(Option::and).unwrap_or_else(|| toolset.lacking(&[])) {
            return Some(format!("no worker has {}; {}", tool.title(), tool.cure()));
        }
        let last_seen = workers.iter().map(|worker| worker.last_seen_seconds).reduce(f64::min);
        let start = address.command("worker");
        return Some(match (present().find_map(|worker| worker.benched.as_ref()), last_seen) {
            (Some(reason), _) => format!("every worker has benched itself: {reason}"),
            (None, Some(seconds)) => {
                format!("no worker is left; the last was seen {} ago. Start one with `{start}`", human_seconds(seconds))
            }
            (None, None) => format!("no worker has joined; start one with `{start}`"),
        });
    };
    let mut queued = study.datasets.iter().filter(|dataset| dataset.jobs.queued > 0);
    if study.jobs.running > 0 {
        None
    } else if queued.clone().all(|dataset| dataset.fits_no_worker) {
        let DatasetStatus { name, memory, .. } = queued.next()?;
        let (needed, most) = (human_bytes(*memory), human_bytes(most_memory));
        Some(format!(
            "jobs of {name:?} need about {needed} of memory, and the largest worker has {most}; add a larger one"
        ))
    } else if overview.sum(|dataset| dataset.jobs_waiting) == study.jobs.queued {
        Some("the jobs that are left have failed before, and are waiting to be tried again".to_owned())
    } else {
        None
    }
}
