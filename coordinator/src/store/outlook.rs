//! What the unfinished studies have for a worker, read once for all the workers that wait.

use coppice_study::Toolset;

use super::sql::{row, sql};
use super::{Profile, Store};
use crate::error::Result;

row! {
    /// The memory of a study's smallest job of each kind, if it has one of that kind.
    #[derive(PartialEq, Eq)]
    struct Opening {
        id: i64,
        name: String,
        toolset: Toolset,
        /// Of those that could start now.
        least_ready: Option<i64>,
        least_queued: Option<i64>,
        least_running: Option<i64>,
    }
}

impl Opening {
    fn has_job_for(&self, worker: &Profile, least: Option<i64>, memory: u64) -> bool {
        worker.study.as_ref().is_none_or(|name| *name == self.name)
            && self.toolset.lacking(&worker.tools).is_none()
            && least.is_some_and(|least| least as u64 <= memory)
    }
}

/// It only says where a claim is worth trying. The claim's own statement decides what may run.
#[derive(Default, PartialEq, Eq)]
pub struct Outlook(Vec<Opening>);

impl Outlook {
    /// The studies that have no job for such a claim; `None` if that is all of them.
    pub fn hopeless(&self, worker: &Profile, free_memory: u64) -> Option<Vec<i64>> {
        let has_job = |study: &&Opening| study.has_job_for(worker, study.least_ready, free_memory);
        self.0.iter().find(has_job)?;
        Some(self.0.iter().filter(|study| !has_job(study)).map(|study| study.id).collect())
    }

    /// As [`Standing::has_work_left`](super::Standing::has_work_left).
    pub fn has_work_left(&self, worker: &Profile) -> bool {
        let is_open = |study: &Opening| {
            let fits = |least| study.has_job_for(worker, least, worker.memory);
            fits(study.least_queued) || fits(study.least_running)
        };
        worker.has_left == 0 && self.0.iter().any(is_open)
    }
}

impl Store {
    pub async fn outlook(&self) -> Result<Outlook> {
        const QUEUED: &str =
            "SELECT memory FROM jobs WHERE study_id = studies.id AND jobs.state = 'queued' AND memory >= 0";
        let outlook = sql(format!(
            "SELECT id, name, lightgbm AS toolset, running.least_running, ({QUEUED} ORDER BY memory LIMIT 1) AS least_queued,
                 CASE WHEN state = 'running' THEN ({QUEUED} AND not_before <= :now ORDER BY memory LIMIT 1) END
                     AS least_ready
             FROM studies
             LEFT JOIN (SELECT study_id, min(memory) AS least_running FROM jobs WHERE state = 'running' GROUP BY 1)
                 AS running ON running.study_id = studies.id
             WHERE state IN ('running', 'paused') ORDER BY id"
        ));
        self.read.rows(outlook).await.map(Outlook)
    }
}
