//! Building the status document, and saying why a study does not move.

use std::collections::HashMap;

use coppice_proto::status::{
    DatasetStatus, RunningJob, Status, StudyState, StudyStatus, WorkerState, WorkerStatus, human_bytes, human_seconds,
};
use coppice_study::LIGHTGBM_VERSION;

use crate::app::App;
use crate::error::Result;
use crate::store::{DatasetRow, StudyOverview};
use crate::sync::lock;

/// A worker that left in good order is listed for this long.
const SHOW_LEFT_SECONDS: f64 = 600.0;

impl App {
    pub async fn status(&self, only: Option<&str>) -> Result<Status> {
        let overviews = self.store.overview(true).await?;
        let workers = self.workers(&overviews).await?;
        let mut studies = Vec::new();
        for overview in overviews.iter().filter(|own| only.is_none_or(|name| own.study.name == name)) {
            let failures = self.store.failures(overview).await?;
            studies.push(StudyStatus { failures, ..self.study_status(overview, &workers) });
        }
        if let (Some(name), true) = (only, studies.is_empty()) {
            self.store.study(name).await?;
            return Err(crate::error::Error::Changed);
        }
        Ok(Status { studies, workers })
    }

    async fn workers(&self, studies: &[StudyOverview]) -> Result<Vec<WorkerStatus>> {
        let mut running: HashMap<String, Vec<RunningJob>> = HashMap::new();
        for job in self.store.running_jobs().await? {
            let Some(own) = studies.iter().find(|own| own.study.id == job.study_id) else { continue };
            running.entry(job.worker).or_default().push(RunningJob {
                job: job.id,
                attempt: job.attempt,
                study: own.study.name.clone(),
                dataset: own.datasets.get(job.dataset as usize).map(|own| own.name.clone()).unwrap_or_default(),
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
        Ok(workers.filter(|own| own.state != WorkerState::Left || own.last_seen_seconds < SHOW_LEFT_SECONDS).collect())
    }

    fn study_status(&self, overview: &StudyOverview, workers: &[WorkerStatus]) -> StudyStatus {
        let (study, jobs) = (&overview.study, overview.jobs());
        let serves = |worker: &&WorkerStatus| worker.study.as_ref().is_none_or(|name| *name == study.name);
        let workers: Vec<_> = workers.iter().filter(serves).collect();
        let most_memory = workers.iter().filter(|own| own.state.takes_jobs()).map(|own| own.memory).max();
        let dataset = |row: &DatasetRow| DatasetStatus {
            name: row.name.clone(),
            results_done: row.results_done,
            results_total: row.results_total,
            jobs: row.jobs(),
            memory: row.memory,
            fits_no_worker: row.jobs().queued > 0 && most_memory.is_some_and(|most| row.memory > most),
        };
        let cost_total = overview.sum(|own| own.cost_total);
        let cost_left = (cost_total - overview.sum(|own| own.cost_done + own.cost_failed)).max(0.0);
        let ended = jobs.queued + jobs.running == 0;
        let mut status = StudyStatus {
            name: study.name.clone(),
            state: study.state,
            analysing: ended && study.state == StudyState::Running,
            results_done: overview.sum(|own| own.results_done),
            results_total: overview.sum(|own| own.results_total),
            work_done: if ended { 1.0 } else { 1.0 - cost_left / cost_total.max(f64::MIN_POSITIVE) },
            jobs,
            analysis_error: study.failure().map(|failure| failure.to_string()),
            report: overview.has_report.then(|| format!("/studies/{}/report.html", study.id)),
            datasets: overview.datasets.iter().map(dataset).collect(),
            eta_seconds: ended.then_some(0.0),
            ..StudyStatus::default()
        };
        let trouble = self.database_trouble().filter(|_| study.state != StudyState::Finished);
        status.stalled = trouble.or_else(|| stalled(overview, &status, &workers, most_memory));
        if let Some(meter) = lock(&self.meters).get(&(study.id, study.revision)) {
            status.throughput = meter.throughput(self.started.elapsed().as_secs_f64());
            status.results_per_second = meter.results_per_second();
            if !ended && status.stalled.is_none() {
                status.eta_seconds = meter.seconds_for(cost_left);
            }
        }
        status
    }
}

/// `workers` are those that may serve the study, and `most_memory` is that of the largest one that takes jobs.
fn stalled(
    overview: &StudyOverview,
    study: &StudyStatus,
    workers: &[&WorkerStatus],
    most_memory: Option<u64>,
) -> Option<String> {
    match study.state {
        StudyState::Paused | StudyState::Cancelled => {
            return Some(format!("it is {}; `coppice resume` goes on with it", study.state));
        }
        _ if study.jobs.queued + study.jobs.running == 0 => return None,
        _ => {}
    }
    if overview.study.lightgbm != LIGHTGBM_VERSION {
        let old = &overview.study.lightgbm;
        return Some(format!("it began on LightGBM {old}, and this release has {LIGHTGBM_VERSION}; submit it again"));
    }
    let present = || workers.iter().filter(|own| own.state != WorkerState::Lost);
    if present().flat_map(|own| &own.running).any(|job| job.study == study.name) {
        return None;
    }
    let Some(most_memory) = most_memory else {
        let last_seen = workers.iter().map(|own| own.last_seen_seconds).reduce(f64::min);
        return Some(match (present().find_map(|own| own.benched.as_ref()), last_seen) {
            (Some(reason), _) => format!("every worker has benched itself: {reason}"),
            (None, Some(seconds)) => format!(
                "no worker is left; the last was seen {} ago. Start one with `coppice worker`",
                human_seconds(seconds)
            ),
            (None, None) => "no worker has joined; start one with `coppice worker` or `coppice launch`".to_owned(),
        });
    };
    let mut queued = study.datasets.iter().filter(|own| own.jobs.queued > 0);
    if study.jobs.running > 0 {
        None
    } else if queued.clone().all(|own| own.fits_no_worker) {
        let DatasetStatus { name, memory, .. } = queued.next()?;
        let (needed, most) = (human_bytes(*memory), human_bytes(most_memory));
        Some(format!(
            "jobs of {name:?} need about {needed} of memory, and the largest worker has {most}; add a larger one"
        ))
    } else if overview.sum(|own| own.jobs_waiting) == study.jobs.queued {
        Some("the jobs that are left have failed before, and are waiting to be tried again".to_owned())
    } else {
        let full = present().filter(|own| own.state.takes_jobs()).all(|own| own.running.len() >= own.slots as usize);
        full.then(|| "every slot is busy with another study; it gets the next one that is free".to_owned())
    }
}
