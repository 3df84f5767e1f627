//! Submitting a study: planning what is not recorded, and queueing it.

use std::collections::BTreeSet;
use std::sync::Arc;

use coppice_proto::status::StudyState;
use coppice_proto::{Change, Submitted};
use coppice_study::{LIGHTGBM_VERSION, SplitHash, Study};

use super::planning::Planned;
use super::results::to_json;
use super::sql::{Dialect, Transaction, sql};
use super::{Store, StudyRow, control, splits};
use crate::error::{Error, Result};

pub(super) fn splits_of(study: &Study) -> BTreeSet<&SplitHash> {
    study.datasets.iter().flat_map(|dataset| &dataset.splits).map(|split| &split.hash).collect()
}

impl Store {
    /// The caller has checked the study.
    pub async fn submit(&self, study: Arc<Study>, dry_run: bool) -> Result<Submitted> {
        let definition = to_json(&*study);
        let compare = sql("SELECT CASE WHEN definition = :definition AND lightgbm = :lightgbm THEN 1 ELSE 0 END
                           FROM studies WHERE name = :name")
        .bind("definition", &definition)
        .bind("lightgbm", LIGHTGBM_VERSION)
        .bind("name", &study.name);
        let change = |same: Option<i64>| match same {
            None => Change::Created,
            Some(0) => Change::Replaced,
            Some(_) => Change::Unchanged,
        };
        loop {
            // Planning can take a minute, so it holds no lock. What is recorded meanwhile is found at claim time.
            let deletions: Option<i64> = self.read.row(sql("SELECT deletions FROM meta")).await?;
            let planned = self.plan(&study).await?;
            if dry_run {
                return Ok(Submitted {
                    change: change(self.bulk_read.row(compare).await?),
                    datasets: planned.datasets,
                });
            }
            let (mut transaction, studies) = self.lock_studies().await?;
            if transaction.row(sql("SELECT deletions FROM meta")).await? != deletions {
                continue;
            }
            let change = change(transaction.row(compare).await?);
            match studies.iter().find(|own| own.name == study.name) {
                Some(own) if change == Change::Unchanged => resume(&mut transaction, own).await?,
                previous => define(&mut transaction, previous, &study, &definition, &planned).await?,
            }
            if change != Change::Unchanged && self.write.dialect == Dialect::Postgres && planned.job_count() > 1000 {
                transaction.run(sql("ANALYZE (SKIP_LOCKED) jobs")).await?;
            }
            return transaction.commit().await.map(|()| Submitted { change, datasets: planned.datasets });
        }
    }
}

async fn resume(transaction: &mut Transaction, study: &StudyRow) -> Result<()> {
    match (study.state, &study.analysis_error) {
        (StudyState::Finished, None) => Ok(()),
        (StudyState::Finished, Some(_)) => control::reopen(transaction, study.id, StudyState::Running).await,
        _ => control::set_state(transaction, study.id, StudyState::Running).await,
    }
}

async fn define(
    transaction: &mut Transaction,
    previous: Option<&StudyRow>,
    study: &Study,
    definition: &str,
    planned: &Planned,
) -> Result<()> {
    if let Some(hash) = transaction.row(splits::missing(splits_of(study))).await? {
        return Err(Error::NoSplit(hash));
    }
    let take_ids = sql("UPDATE meta SET next_id = next_id + :count RETURNING next_id - :count");
    let first_id: i64 = transaction.row(take_ids.bind("count", planned.job_count() + 1)).await?.unwrap_or_default();
    let id = previous.map_or(first_id, |previous| previous.id);
    if previous.is_some() {
        // Jobs before counters, as a report locks them.
        for table in ["jobs", "datasets", "study_splits"] {
            transaction.run(sql(format!("DELETE FROM {table} WHERE study_id = :id")).bind("id", id)).await?;
        }
        control::reopen(transaction, id, StudyState::Running).await?;
    }
    let upsert = sql("INSERT INTO studies (id, name, state, revision, lightgbm, definition)
                      VALUES (:id, :name, 'running', 1, :lightgbm, :definition)
                      ON CONFLICT (id) DO UPDATE SET lightgbm = :lightgbm, definition = :definition");
    let upsert = upsert.bind("id", id).bind("name", &study.name).bind("lightgbm", LIGHTGBM_VERSION);
    transaction.run(upsert.bind("definition", definition)).await?;
    for statement in [
        "INSERT INTO study_splits SELECT :id, used.value ->> 0 FROM :used AS used",
        "UPDATE splits SET keep_until = 0 WHERE hash IN (SELECT used.value ->> 0 FROM :used AS used)",
    ] {
        let used = splits_of(study).into_iter().map(|hash| [hash]);
        transaction.run(sql(statement).bind("id", id).table("used", used)).await?;
    }
    planned.insert_counters(transaction, id).await?;
    planned.insert_jobs(transaction, id, first_id + 1).await
}
