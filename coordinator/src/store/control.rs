//! Pausing, resuming, cancelling, retrying and deleting a study.

use std::collections::{BTreeMap, BTreeSet};

use coppice_proto::ControlReply;
use coppice_proto::status::StudyState;
use coppice_study::plan::needed_runs;
use coppice_study::{SplitHash, Study};

use super::results::run_key;
use super::sql::{Dialect, Transaction, sql};
use super::{Store, named};
use crate::error::{Error, Result};

pub(super) async fn set_state(transaction: &mut Transaction, study: i64, state: StudyState) -> Result<()> {
    let update = sql("UPDATE studies SET state = :state, analyses = 0 WHERE id = :study");
    transaction.run(update.bind("state", state.name()).bind("study", study)).await.map(drop)
}

/// Makes a study's outputs stale, both those that are stored and any that are being made.
pub(super) async fn reopen(transaction: &mut Transaction, study: i64, state: StudyState) -> Result<()> {
    for statement in [
        "UPDATE studies SET revision = revision + 1, analysis_error = NULL, analysis_failure = NULL WHERE id = :study",
        "DELETE FROM outputs WHERE study_id = :study",
    ] {
        transaction.run(sql(statement).bind("study", study)).await?;
    }
    set_state(transaction, study, state).await
}

impl Store {
    /// Returns the study's id.
    pub async fn steer(&self, name: &str, to: StudyState) -> Result<i64> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let study = named(studies, name)?;
        if study.state == StudyState::Finished {
            return Err(Error::Unfit(format!(
                "the study {name:?} has finished, so there is nothing to stop or resume"
            )));
        }
        set_state(&mut transaction, study.id, to).await?;
        transaction.commit().await.map(|()| study.id)
    }

    /// Returns the number of jobs queued again. A paused or cancelled study stays so.
    pub async fn retry(&self, name: &str) -> Result<u64> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let study = named(studies, name)?;
        let queue = sql("UPDATE jobs SET state = 'queued', crashes = 0, losses = 0, not_before = 0, reason = NULL
                         WHERE study_id = :study AND state = 'failed' AND reason IS NOT NULL");
        let jobs = transaction.run(queue.bind("study", study.id)).await?;
        // Release 0.1.0 took a failed analysis for a good one, and then only the lack of a report shows it.
        let report = sql("SELECT chunk FROM outputs WHERE study_id = :study AND path = 'report.html'");
        let has_report = transaction.row::<i64>(report.bind("study", study.id)).await?.is_some();
        if jobs > 0 || study.state == StudyState::Finished && !has_report {
            let state = if study.state == StudyState::Finished { StudyState::Running } else { study.state };
            reopen(&mut transaction, study.id, state).await?;
        }
        transaction.commit().await.map(|()| jobs)
    }

    pub async fn delete(&self, name: &str) -> Result<ControlReply> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let id = named(studies, name)?.id;
        let own_splits = sql("SELECT hash FROM study_splits WHERE study_id = :id").bind("id", id);
        let mut shared: BTreeSet<SplitHash> = transaction.rows(own_splits).await?.into_iter().collect();
        // Jobs first: that waits for reports under way, and stops any more from adding results.
        for statement in [
            "DELETE FROM jobs WHERE study_id = :id",
            "DELETE FROM attempts WHERE study_id = :id",
            "DELETE FROM studies WHERE id = :id",
            "UPDATE meta SET deletions = deletions + 1",
        ] {
            transaction.run(sql(statement).bind("id", id)).await?;
        }
        let unused = sql("DELETE FROM splits WHERE keep_until < :now
                          AND NOT EXISTS (SELECT 1 FROM study_splits WHERE study_splits.hash = splits.hash)
                          RETURNING hash");
        let mut freed = ControlReply::default();
        for split in transaction.rows::<SplitHash>(unused).await? {
            freed.splits += 1;
            freed.results +=
                transaction.run(sql("DELETE FROM results WHERE split = :split").bind("split", split.as_str())).await?;
            shared.remove(&split);
        }
        for split in shared {
            freed.results += delete_unused_results(&mut transaction, split).await?;
        }
        transaction.commit().await?;
        if self.bulk_write.dialect == Dialect::Sqlite {
            sqlx::raw_sql("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint").execute(&self.bulk_write.pool).await?;
        }
        Ok(freed)
    }
}

/// Of a split that other studies use, deletes the results that none of them asks for.
async fn delete_unused_results(transaction: &mut Transaction, split: SplitHash) -> Result<u64> {
    let users = sql("SELECT lightgbm, definition FROM studies
                     WHERE id IN (SELECT study_id FROM study_splits WHERE hash = :split)");
    let users = transaction.rows(users.bind("split", split.as_str())).await?;
    let hash = split.clone();
    let needed = tokio::task::spawn_blocking(move || needed_results(users, &hash)).await??;
    let stored = sql("SELECT DISTINCT lightgbm, run FROM results WHERE split = :split").bind("split", split.as_str());
    let mut deleted = 0;
    for key in transaction.rows::<(String, String)>(stored).await? {
        let delete = sql("DELETE FROM results WHERE split = :split AND lightgbm = :lightgbm AND run = :run
                          AND trees NOT IN (SELECT CAST(value ->> 0 AS BIGINT) FROM :kept)");
        let delete = delete.bind("split", split.as_str()).bind("lightgbm", &key.0).bind("run", &key.1);
        let kept = delete.table("kept", needed.get(&key).into_iter().flatten().map(|trees| [trees]));
        deleted += transaction.run(kept).await?;
    }
    Ok(deleted)
}

/// The tree counts that studies need on a split, by LightGBM version and run.
fn needed_results(users: Vec<(String, String)>, split: &SplitHash) -> Result<BTreeMap<(String, String), Vec<u32>>> {
    let mut needed: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for (lightgbm, definition) in users {
        let study: Study = serde_json::from_str(&definition).map_err(Error::damaged)?;
        for dataset in study.datasets.iter().filter(|dataset| dataset.splits.iter().any(|own| own.hash == *split)) {
            for (params, run) in needed_runs(&study, dataset) {
                needed.entry((lightgbm.clone(), run_key(&params))).or_default().extend(run.rows.into_keys());
            }
        }
    }
    Ok(needed)
}
