//! Pausing, resuming, cancelling and retrying a study.

use coppice_proto::StudyKey;
use coppice_proto::status::StudyState;

use super::lane::Transaction;
use super::sql::sql;
use super::{Store, find};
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
    pub async fn steer(&self, key: &StudyKey, to: StudyState, by: &str) -> Result<i64> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let study = find(studies, key)?;
        if study.state == StudyState::Finished {
            return Err(Error::Unfit(format!(
                "the study {:?} has finished, so there is nothing to stop or resume",
                study.name
            )));
        }
        set_state(&mut transaction, study.id, to).await?;
        let sign = sql("UPDATE submissions SET steered_by = :by WHERE study_id = :study");
        transaction.run(sign.bind("by", by).bind("study", study.id)).await?;
        transaction.commit().await.map(|()| study.id)
    }

    /// Returns the number of jobs queued again. A paused or cancelled study stays so.
    pub async fn retry(&self, key: &StudyKey) -> Result<u64> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let study = find(studies, key)?;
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
}
