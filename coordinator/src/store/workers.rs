//! Who the workers are, and whether any work is left for one.

use std::time::Duration;

use coppice_learner::LIGHTGBM_VERSION;
use coppice_study::Tool;

use super::results::to_json;
use super::sql::{FromRow, row, sql};
use super::{Holder, Store};
use crate::error::{Error, Result};

pub struct Registration {
    pub holder: Holder,
    pub host: String,
    pub version: String,
    pub slots: u32,
    pub memory: u64,
    pub study: Option<String>,
    pub tools: Vec<Tool>,
}

/// The condition that a row of `workers`, under this name, has every tool of the row of `studies`.
pub(super) fn has_tools(worker: &str) -> String {
    format!(
        r#"(studies.lightgbm = {worker}.lightgbm OR NOT EXISTS (
            SELECT 1 FROM (SELECT '[["' || replace(studies.lightgbm, ' + ', '"],["') || '"]]' AS list) AS needs,
                :each(needs.list) AS tool
            WHERE tool.value ->> 0 <> {worker}.lightgbm
                AND replace({worker}.tools, '"' || (tool.value ->> 0) || '"', '') = {worker}.tools))"#
    )
}

row! {
    /// What decides which jobs a worker could take.
    #[derive(Clone)]
    pub struct Profile {
        memory: u64,
        /// The name of the study that it is confined to.
        study: Option<String>,
        tools: Vec<Tool>,
        has_left: i64,
    }
}

pub struct Standing {
    pub profile: Profile,
    /// Whether a job that the worker could ever take is queued, paused or running.
    pub has_work_left: bool,
}

/// A heartbeat that has not been stored yet.
pub struct Sighting {
    pub holder: Holder,
    pub benched: Option<String>,
}

row! {
    struct Extra {
        incarnation: String,
        open_studies: i64,
    }
}

struct StandingRow(Profile, Extra);

impl FromRow for StandingRow {
    fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
        Ok(Self(Profile::from_row(row)?, Extra::from_row(row)?))
    }
}

impl Store {
    pub async fn register(&self, worker: &Registration) -> Result<()> {
        let upsert = sql(
            "INSERT INTO workers (id, incarnation, host, version, lightgbm, slots, memory, study, tools, last_seen)
             VALUES (:worker, :incarnation, :host, :version, :lightgbm, :slots, :memory, :study, :tools, :now)
             ON CONFLICT (id) DO UPDATE SET incarnation = :incarnation, host = :host, version = :version,
                 lightgbm = :lightgbm, slots = :slots, memory = :memory, study = :study, last_seen = :now,
                 tools = :tools, benched = NULL, has_left = 0",
        );
        let upsert = worker.holder.bind(upsert).bind("host", &worker.host).bind("version", &worker.version);
        let upsert =
            upsert.bind("lightgbm", LIGHTGBM_VERSION).bind("slots", worker.slots).bind("memory", worker.memory);
        self.write.run(upsert.bind("study", worker.study.as_deref()).bind("tools", &to_json(&worker.tools))).await
    }

    /// Notes a sign of life. It fails for a worker that is unknown or superseded.
    pub async fn touch(&self, holder: &Holder, benched: Option<&str>) -> Result<Profile> {
        let touch = sql("UPDATE workers SET last_seen = :now, benched = :benched
                         WHERE id = :worker AND incarnation = :incarnation AND lightgbm = :lightgbm
                         RETURNING memory, study, tools, has_left");
        let touch = holder.bind(touch).bind("benched", benched).bind("lightgbm", LIGHTGBM_VERSION);
        match self.pulse.row(touch).await? {
            Some(profile) => Ok(profile),
            None => Ok(self.standing(holder).await?.profile),
        }
    }

    /// [`Self::touch`] for many workers, in one statement. Returns the ids of those whose rows were as expected.
    pub async fn touch_all(&self, sightings: &[Sighting]) -> Result<Vec<String>> {
        let touch = sql("UPDATE workers SET last_seen = :now
                         WHERE (id, incarnation, COALESCE(benched, '')) IN (
                                 SELECT value ->> 0, value ->> 1, COALESCE(value ->> 2, '') FROM :seen)
                             AND lightgbm = :lightgbm
                         RETURNING id");
        let seen = sightings.iter().map(|Sighting { holder, benched }| (&holder.id, &holder.incarnation, benched));
        self.pulse.rows(touch.bind("lightgbm", LIGHTGBM_VERSION).table("seen", seen)).await
    }

    pub async fn mark_left(&self, holder: &Holder) -> Result<()> {
        let mark =
            sql("UPDATE workers SET has_left = 1, last_seen = :now WHERE id = :worker AND incarnation = :incarnation");
        self.write.run(holder.bind(mark)).await
    }

    pub async fn forget_workers(&self, unseen_for: Duration) -> Result<()> {
        self.write.run(sql("DELETE FROM workers WHERE last_seen < :now - :age").bind("age", unseen_for)).await
    }

    /// It fails for a worker that is unknown or superseded. One that registered before an upgrade of LightGBM is
    /// unknown, so that it is checked again.
    pub async fn standing(&self, holder: &Holder) -> Result<Standing> {
        let has_tools = has_tools("workers");
        let standing = sql(format!(
            "SELECT incarnation, memory, study, tools, has_left, (
                 SELECT count(*) FROM studies
                 WHERE studies.state IN ('running', 'paused') AND {has_tools} AND workers.has_left = 0
                     AND COALESCE(workers.study, studies.name) = studies.name
                     AND ((SELECT turn FROM jobs
                           WHERE jobs.state = 'queued' AND study_id = studies.id AND jobs.memory <= workers.memory
                           ORDER BY turn LIMIT 1) IS NOT NULL
                         OR EXISTS (SELECT 1 FROM jobs
                           WHERE jobs.state = 'running' AND study_id = studies.id AND jobs.memory <= workers.memory))
             ) AS open_studies
             FROM workers WHERE id = :worker AND lightgbm = :lightgbm"
        ));
        match self
            .read
            .row::<StandingRow>(standing.bind("worker", &holder.id).bind("lightgbm", LIGHTGBM_VERSION))
            .await?
        {
            None => Err(Error::NoWorker(holder.id.clone())),
            Some(StandingRow(_, extra)) if extra.incarnation != holder.incarnation => {
                Err(Error::Superseded(holder.id.clone()))
            }
            Some(StandingRow(profile, extra)) => Ok(Standing { profile, has_work_left: extra.open_studies > 0 }),
        }
    }
}
