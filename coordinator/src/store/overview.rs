//! What status is made from. No statement here reads a job that is done or waiting for its first attempt.

use coppice_proto::status::{JobCounts, JobFailure};

use super::sql::{FromRow, row, sql};
use super::{Store, StudyRow};
use crate::error::Result;

row! {
    pub struct DatasetRow {
        name: String,
        results_total: u64,
        results_done: u64,
        jobs_total: u64,
        jobs_done: u64,
        jobs_running: u64,
        jobs_failed: u64,
        /// Queued again after a crash or a loss.
        jobs_waiting: u64,
        /// Those of any state that have crashed or lost a worker, and are not done.
        jobs_troubled: u64,
        cost_total: f64,
        cost_done: f64,
        cost_failed: f64,
        memory: u64,
    }
}

impl DatasetRow {
    pub fn jobs(&self) -> JobCounts {
        let (running, done, failed) = (self.jobs_running, self.jobs_done, self.jobs_failed);
        JobCounts { queued: self.jobs_total.saturating_sub(running + done + failed), running, done, failed }
    }
}

pub struct StudyOverview {
    pub study: StudyRow,
    pub has_report: bool,
    pub datasets: Vec<DatasetRow>,
}

impl StudyOverview {
    pub fn sum<T: std::iter::Sum>(&self, of: impl Fn(&DatasetRow) -> T) -> T {
        self.datasets.iter().map(of).sum()
    }

    pub fn jobs(&self) -> JobCounts {
        JobCounts {
            queued: self.sum(|dataset| dataset.jobs().queued),
            running: self.sum(|dataset| dataset.jobs_running),
            done: self.sum(|dataset| dataset.jobs_done),
            failed: self.sum(|dataset| dataset.jobs_failed),
        }
    }
}

/// One row for each dataset.
impl FromRow for StudyOverview {
    fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
        let Extra { reports, dataset_name } = Extra::from_row(row)?;
        let dataset = DatasetRow { name: dataset_name, ..DatasetRow::from_row(row)? };
        Ok(Self { study: StudyRow::from_row(row)?, has_report: reports > 0, datasets: vec![dataset] })
    }
}

row! {
    struct Extra {
        reports: i64,
        dataset_name: String,
    }
}

row! {
    pub struct WorkerRow {
        id: String,
        host: String,
        version: String,
        tools: Vec<coppice_study::Tool>,
        slots: u32,
        memory: u64,
        study: Option<String>,
        benched: Option<String>,
        has_left: i64,
        silent_ms: i64,
    }
}

row! {
    pub struct RunningRow {
        id: i64,
        attempt: u32,
        worker: String,
        study_id: i64,
        dataset: u32,
        repeat: u32,
        runs_left: u32,
        running_ms: i64,
        busy_ms: i64,
        leased_cost: f64,
    }
}

row! {
    struct TroubledRow {
        id: i64,
        dataset: u32,
        repeat: u32,
        attempts: u32,
        failed_on: String,
        reason: String,
        state: String,
    }
}

impl Store {
    /// The oldest study first. One statement, so that a study's state and its counts are of the same moment.
    pub async fn overview(&self, with_finished: bool) -> Result<Vec<StudyOverview>> {
        let overview =
            sql("SELECT studies.id, studies.name, studies.state, revision, lightgbm AS toolset, analysis_error,
                 analysis_failure,
                 (SELECT count(*) FROM outputs WHERE outputs.study_id = studies.id AND path = 'report.html') AS reports,
                 datasets.name AS dataset_name, results_total, results_done, jobs_total, jobs_done, cost_total,
                 cost_done, memory, COALESCE(running.jobs, 0) AS jobs_running,
                 COALESCE(troubled.jobs, 0) AS jobs_troubled, COALESCE(troubled.failed, 0) AS jobs_failed,
                 COALESCE(troubled.waiting, 0) AS jobs_waiting, COALESCE(troubled.cost, 0.0) AS cost_failed
             FROM studies JOIN datasets ON datasets.study_id = studies.id
             LEFT JOIN (SELECT study_id, dataset, count(*) AS jobs FROM jobs WHERE state = 'running' GROUP BY 1, 2)
                 AS running ON running.study_id = studies.id AND running.dataset = datasets.dataset
             LEFT JOIN (SELECT study_id, dataset, count(*) AS jobs,
                            count(*) FILTER (WHERE state = 'failed') AS failed,
                            count(*) FILTER (WHERE state = 'queued') AS waiting,
                            sum(run_cost * runs_left) FILTER (WHERE state = 'failed') AS cost
                        FROM jobs WHERE reason IS NOT NULL GROUP BY 1, 2)
                 AS troubled ON troubled.study_id = studies.id AND troubled.dataset = datasets.dataset
             WHERE studies.state <> 'finished' OR :with_finished = 1
             ORDER BY studies.id, datasets.dataset");
        let mut studies: Vec<StudyOverview> = Vec::new();
        for row in self.read.rows::<StudyOverview>(overview.bind("with_finished", u32::from(with_finished))).await? {
            match studies.last_mut() {
                Some(last) if last.study.id == row.study.id => last.datasets.extend(row.datasets),
                _ => studies.push(row),
            }
        }
        Ok(studies)
    }

    pub async fn workers(&self) -> Result<Vec<WorkerRow>> {
        self.read.rows(sql("SELECT workers.*, :now - last_seen AS silent_ms FROM workers ORDER BY id")).await
    }

    pub async fn running_jobs(&self) -> Result<Vec<RunningRow>> {
        let running =
            sql("SELECT id, attempt, worker, study_id, dataset, repeat, runs_left, :now - started AS running_ms,
                               busy_ms, leased_cost
                           FROM jobs WHERE state = 'running' ORDER BY worker, started");
        self.read.rows(running).await
    }

    /// The first 20, with those that have failed for good first.
    pub async fn failures(&self, overview: &StudyOverview) -> Result<Vec<JobFailure>> {
        if overview.sum(|dataset| dataset.jobs_troubled) == 0 {
            return Ok(Vec::new());
        }
        let troubled =
            sql("SELECT id, dataset, repeat, crashes + losses AS attempts, failed_on, reason, state FROM jobs
                            WHERE study_id = :study AND reason IS NOT NULL ORDER BY state, turn LIMIT 20");
        let failure = |row: TroubledRow| JobFailure {
            job: row.id,
            dataset: overview
                .datasets
                .get(row.dataset as usize)
                .map(|dataset| dataset.name.clone())
                .unwrap_or_default(),
            repeat: row.repeat,
            attempts: row.attempts,
            worker: row.failed_on,
            reason: row.reason,
            will_retry: row.state != "failed",
        };
        Ok(self.read.rows(troubled.bind("study", overview.study.id)).await?.into_iter().map(failure).collect())
    }
}
