//! Building the status document, and saying why a study does not move.

use std::collections::HashMap;

use coppice_proto::lab::{LabStatus, LabStudy};
use coppice_proto::status::{
    DatasetStatus, RunningJob, StudyState, StudyStatus, WorkerState, WorkerStatus, human_bytes, human_seconds,
};
use coppice_study::LIGHTGBM_VERSION;

use crate::app::App;
use crate::command_line::Address;
use crate::error::Result;
use crate::store::{DatasetRow, StudyOverview};
use crate::sync::lock;
use crate::time_left::{Remaining, seconds_left};
use crate::{failures, usage};

/// A worker that left in good order is listed for this long.
const SHOW_LEFT_SECONDS: f64 = 600.0;

impl App {
    /// The commands that it suggests name the coordinator by `address`.
    pub async fn status(&self, only: Option<&str>, address: &Address) -> Result<LabStatus> {
        let overviews = self.store.overview(true).await?;
        let mut status = LabStatus::default();
        status.workers = self.workers(&overviews).await?;
        status.database_error = self.database_trouble();
        let mut submissions = self.store.submissions().await?;
        let usage = self.usage.of(&self.store, &overviews).await?;
        for (overview, used) in overviews.iter().zip(&usage) {
            let submission = submissions.remove(&overview.study.id).unwrap_or_default();
            let mut study = LabStudy::default();
            study.status = self.study_status(overview, &status.workers, address);
            study.id = overview.study.id;
            (study.owner, study.priority) = (submission.owner, submission.priority);
            study.submitted_at = timestamp(submission.submitted_at);
            study.finished_at = timestamp(submission.finished_at).filter(|_| study.state == StudyState::Finished);
            study.cpu_hours = used.slot_seconds / 3600.0;
            study.waiting = is_waiting(&study, &status.workers);
            if only.is_none_or(|name| study.name == name) {
                study.failures = self.store.failures(overview).await?;
                study.failure_groups = failures::grouped(self.store.troubles(overview).await?, overview, address);
            }
            status.studies.push(study);
        }
        let slot_seconds =
            overviews.iter().zip(usage::paces(&usage)).map(|(overview, pace)| cost_left(overview) * pace);
        estimate_ends(&mut status.studies, slot_seconds, &status.workers);
        status.studies.retain(|study| only.is_none_or(|name| study.name == name));
        if let (Some(name), true) = (only, status.studies.is_empty()) {
            self.store.study(name).await?;
            return Err(crate::error::Error::Changed);
        }
        Ok(status)
    }

    async fn workers(&self, studies: &[StudyOverview]) -> Result<Vec<WorkerStatus>> {
        let mut running: HashMap<String, Vec<RunningJob>> = HashMap::new();
        for job in self.store.running_jobs().await? {
            let Some(overview) = studies.iter().find(|overview| overview.study.id == job.study_id) else { continue };
            running.entry(job.worker).or_default().push(RunningJob {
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
            let (study, benched) = (row.study, row.benched);
            WorkerStatus { id, host, state, slots, memory, version, study, last_seen_seconds, benched, running }
        });
        Ok(workers
            .filter(|worker| worker.state != WorkerState::Left || worker.last_seen_seconds < SHOW_LEFT_SECONDS)
            .collect())
    }

    fn study_status(&self, overview: &StudyOverview, workers: &[WorkerStatus], address: &Address) -> StudyStatus {
        let (study, jobs) = (&overview.study, overview.jobs());
        let serves = |worker: &&WorkerStatus| worker.study.as_ref().is_none_or(|name| *name == study.name);
        let workers: Vec<_> = workers.iter().filter(serves).collect();
        let most_memory = workers.iter().filter(|worker| worker.state.takes_jobs()).map(|worker| worker.memory).max();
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
            name: study.name.clone(),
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
        let trouble = self.database_trouble().filter(|_| study.state != StudyState::Finished);
        status.stalled = trouble.or_else(|| stalled(overview, &status, &workers, most_memory, address));
        if let Some(meter) = lock(&self.meters).get(&(study.id, study.revision)) {
            status.throughput = meter.throughput(self.started.elapsed().as_secs_f64());
            status.results_per_second = meter.results_per_second();
        }
        status
    }
}

/// A time of the database as RFC 3339 writes it; `None` for 0, which stands for a time that is not known.
pub fn timestamp(milliseconds: i64) -> Option<String> {
    let time = chrono::DateTime::from_timestamp_millis(milliseconds).filter(|_| milliseconds > 0)?;
    Some(time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true))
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

/// Gives each study that can move its time left. `slot_seconds` is what each would still take on one slot.
fn estimate_ends(studies: &mut [LabStudy], slot_seconds: impl Iterator<Item = f64>, workers: &[WorkerStatus]) {
    // A benched worker takes no more jobs, but it finishes those that it has.
    let slots_of = |worker: &WorkerStatus| match worker.state {
        WorkerState::Busy | WorkerState::Idle => u64::from(worker.slots),
        WorkerState::Benched => worker.running.len() as u64,
        WorkerState::Lost | WorkerState::Left => 0,
    };
    let slots = |confined_to: Option<&str>| {
        workers.iter().filter(|worker| worker.study.as_deref() == confined_to).map(slots_of).sum()
    };
    let (mut moving, mut remaining) = (Vec::new(), Vec::new());
    for (index, (study, slot_seconds)) in studies.iter().zip(slot_seconds).enumerate() {
        let jobs = study.jobs.queued + study.jobs.running;
        if study.stalled.is_none() && jobs > 0 {
            let (owner, confined_slots) = (study.owner.as_deref(), slots(Some(&study.name)));
            moving.push(index);
            remaining.push(Remaining { owner, priority: study.priority, slot_seconds, jobs, confined_slots });
        }
    }
    for (index, seconds) in moving.into_iter().zip(seconds_left(&remaining, slots(None))) {
        studies[index].eta_seconds = seconds;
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
            return Some(format!(
                "it is {}; `{}` goes on with it",
                study.state,
                address.command_on("resume", &study.name)
            ));
        }
        _ if study.jobs.queued + study.jobs.running == 0 => return None,
        _ => {}
    }
    if overview.study.lightgbm != LIGHTGBM_VERSION {
        let old = &overview.study.lightgbm;
        return Some(format!("it began on LightGBM {old}, and this release has {LIGHTGBM_VERSION}; submit it again"));
    }
    let present = || workers.iter().filter(|worker| worker.state != WorkerState::Lost);
    if present().flat_map(|worker| &worker.running).any(|job| job.study == study.name) {
        return None;
    }
    let Some(most_memory) = most_memory else {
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
