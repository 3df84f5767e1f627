//! Submitting a study: planning what is not recorded, and queueing it.

use std::collections::BTreeSet;
use std::sync::Arc;

use coppice_proto::status::StudyState;
use coppice_proto::{Change, Submitted};
use coppice_study::{SplitHash, Study};

use super::lane::Transaction;
use super::ownership::{self, Fate, Namesake};
use super::planning::Planned;
use super::results::to_json;
use super::sql::{Dialect, sql};
use super::{Store, StudyRow, control, splits, view};
use crate::error::{Error, Result};
use crate::succession::Submitter;

pub(super) fn splits_of(study: &Study) -> BTreeSet<&SplitHash> {
    study.datasets.iter().flat_map(|dataset| &dataset.splits).map(|split| &split.hash).collect()
}

impl Store {
    /// The caller has checked the study. A dry run checks no rights, and renames nothing.
    pub async fn submit(&self, study: Arc<Study>, submitter: &Submitter, dry_run: bool) -> Result<Submitted> {
        loop {
            // Planning can take a minute, so it holds no lock. What is recorded meanwhile is found at claim time.
            let deletions: Option<i64> = self.read.row(sql("SELECT deletions FROM meta")).await?;
            let namesake = self.namesake(&study).await?;
            let planned = self.plan(&study).await?;
            let change = match namesake.as_ref().map(|namesake| &namesake.fate) {
                None => Change::Created,
                Some(Fate::Resumes) => Change::Unchanged,
                Some(Fate::Grows | Fate::IsKept(_)) => Change::Replaced,
            };
            if dry_run {
                return Ok(Submitted { study_id: 0, change, datasets: planned.datasets, kept: None });
            }
            let (mut transaction, studies) = self.lock_studies().await?;
            let earlier = studies.iter().find(|row| row.name == study.name);
            if transaction.row(sql("SELECT deletions FROM meta")).await? != deletions
                || !Namesake::is_current(namesake.as_ref(), earlier)
            {
                continue;
            }
            let earlier = earlier.zip(namesake.map(|namesake| namesake.fate));
            if let Some((row, fate)) = &earlier {
                ownership::check_right(&mut transaction, row, fate, submitter).await?;
            }
            let mut kept = None;
            let id = match earlier {
                Some((row, Fate::Resumes)) => resume(&mut transaction, row).await.map(|()| row.id)?,
                Some((row, Fate::Grows)) => define(&mut transaction, Some(row), &study, &planned).await?,
                Some((row, Fate::IsKept(definition))) => {
                    kept = Some(ownership::keep_aside(&mut transaction, row, *definition, &studies, submitter).await?);
                    define(&mut transaction, None, &study, &planned).await?
                }
                None => define(&mut transaction, None, &study, &planned).await?,
            };
            if change != Change::Unchanged {
                ownership::record_plan(&mut transaction, id, submitter).await?;
                view::list_study(&mut transaction, id, study.clone()).await?;
            }
            if let Some(priority) = submitter.priority {
                ownership::set_priority(&mut transaction, id, priority).await?;
            }
            if change != Change::Unchanged && self.write.dialect == Dialect::Postgres && planned.job_count() > 1000 {
                transaction.run(sql("ANALYZE (SKIP_LOCKED) jobs")).await?;
            }
            transaction.commit().await?;
            return Ok(Submitted { study_id: id, change, datasets: planned.datasets, kept });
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

/// Returns the study's id.
async fn define(
    transaction: &mut Transaction,
    previous: Option<&StudyRow>,
    study: &Study,
    planned: &Planned,
) -> Result<i64> {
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
    let upsert = upsert.bind("id", id).bind("name", &study.name).bind("lightgbm", &study.toolset().to_string());
    transaction.run(upsert.bind("definition", &to_json(study))).await?;
    for statement in [
        "INSERT INTO study_splits SELECT :id, used.value ->> 0 FROM :used AS used",
        "UPDATE splits SET keep_until = 0 WHERE hash IN (SELECT used.value ->> 0 FROM :used AS used)",
    ] {
        let used = splits_of(study).into_iter().map(|hash| [hash]);
        transaction.run(sql(statement).bind("id", id).table("used", used)).await?;
    }
    planned.insert_counters(transaction, id).await?;
    planned.insert_jobs(transaction, id, first_id + 1).await.map(|()| id)
}
