//! Who the workers are, and whether any work is left for one.

use std::time::Duration;

use coppice_study::LIGHTGBM_VERSION;

use super::sql::{row, sql};
use super::{Holder, Store};
use crate::error::{Error, Result};

pub struct Registration {
    pub holder: Holder,
    pub host: String,
    pub version: String,
    pub slots: u32,
    pub memory: u64,
    pub study: Option<String>,
}

row! {
    struct Standing {
        incarnation: String,
        open_studies: i64,
    }
}

impl Store {
    pub async fn register(&self, worker: &Registration) -> Result<()> {
        let upsert =
            sql("INSERT INTO workers (id, incarnation, host, version, lightgbm, slots, memory, study, last_seen)
             VALUES (:worker, :incarnation, :host, :version, :lightgbm, :slots, :memory, :study, :now)
             ON CONFLICT (id) DO UPDATE SET incarnation = :incarnation, host = :host, version = :version,
                 lightgbm = :lightgbm, slots = :slots, memory = :memory, study = :study, last_seen = :now,
                 benched = NULL, has_left = 0");
        let upsert = worker.holder.bind(upsert).bind("host", &worker.host).bind("version", &worker.version);
        let upsert =
            upsert.bind("lightgbm", LIGHTGBM_VERSION).bind("slots", worker.slots).bind("memory", worker.memory);
        self.write.run(upsert.bind("study", worker.study.as_deref())).await
    }

    /// Notes a sign of life. It fails for a worker that is unknown or superseded.
    pub async fn touch(&self, holder: &Holder, benched: Option<&str>) -> Result<()> {
        let touch = sql("UPDATE workers SET last_seen = :now, benched = :benched
                         WHERE id = :worker AND incarnation = :incarnation AND lightgbm = :lightgbm RETURNING 1");
        let touch = holder.bind(touch).bind("benched", benched).bind("lightgbm", LIGHTGBM_VERSION);
        match self.pulse.row::<i64>(touch).await? {
            Some(_) => Ok(()),
            None => self.has_work_left(holder).await.map(drop),
        }
    }

    pub async fn mark_left(&self, holder: &Holder) -> Result<()> {
        let mark =
            sql("UPDATE workers SET has_left = 1, last_seen = :now WHERE id = :worker AND incarnation = :incarnation");
        self.write.run(holder.bind(mark)).await
    }

    pub async fn forget_workers(&self, unseen_for: Duration) -> Result<()> {
        self.write.run(sql("DELETE FROM workers WHERE last_seen < :now - :age").bind("age", unseen_for)).await
    }

    /// Whether a job that the worker could ever take is queued, paused or running. It fails for a worker that is unknown
    /// or superseded. One that registered before an upgrade of LightGBM is unknown, so that it is checked again.
    pub async fn has_work_left(&self, holder: &Holder) -> Result<bool> {
        let standing = sql("SELECT incarnation, (
                 SELECT count(*) FROM studies
                 WHERE studies.state IN ('running', 'paused') AND studies.lightgbm = :lightgbm AND workers.has_left = 0
                     AND COALESCE(workers.study, studies.name) = studies.name
                     AND ((SELECT turn FROM jobs
                           WHERE jobs.state = 'queued' AND study_id = studies.id AND jobs.memory <= workers.memory
                           ORDER BY turn LIMIT 1) IS NOT NULL
                         OR EXISTS (SELECT 1 FROM jobs
                           WHERE jobs.state = 'running' AND study_id = studies.id AND jobs.memory <= workers.memory))
             ) AS open_studies
             FROM workers WHERE id = :worker AND lightgbm = :lightgbm");
        match self.read.row::<Standing>(standing.bind("worker", &holder.id).bind("lightgbm", LIGHTGBM_VERSION)).await? {
            None => Err(Error::NoWorker(holder.id.clone())),
            Some(own) if own.incarnation != holder.incarnation => Err(Error::Superseded(holder.id.clone())),
            Some(own) => Ok(own.open_studies > 0),
        }
    }
}
