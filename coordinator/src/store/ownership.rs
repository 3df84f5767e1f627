//! Whose each study is, and what becomes of a study when another is submitted under its name.

use std::collections::HashMap;
use std::sync::Arc;

use coppice_proto::KeptStudy;
use coppice_proto::status::StudyState;
use coppice_study::Study;

use super::lane::Transaction;
use super::results::to_json;
use super::sql::{row, sql};
use super::{Store, StudyRow, control, members};
use crate::error::{Error, Result};
use crate::succession::{Submitter, free_name, holds_all_of};

row! {
    #[derive(Clone, Default)]
    pub struct Submission {
        study_id: i64,
        owner: Option<String>,
        priority: i64,
        /// 0 where it is not known.
        submitted_at: i64,
        finished_at: i64,
        steered_by: Option<String>,
    }
}

row! {
    /// Milliseconds for which a study's jobs have kept trainers busy.
    pub struct SlotTime {
        total_ms: i64,
        /// Those of its present jobs alone, up to their latest reports.
        since_planned_ms: i64,
    }
}

row! {
    struct Defined {
        id: i64,
        revision: i64,
        lightgbm: String,
        definition: String,
    }
}

/// The study that has the name under which another is being submitted.
pub(super) struct Namesake {
    id: i64,
    revision: i64,
    pub fate: Fate,
}

pub(super) enum Fate {
    /// The submission is the same study.
    Resumes,
    /// The submission asks for all of its results, and takes its place.
    Grows,
    /// It moves to another name.
    IsKept(Box<Study>),
}

impl Namesake {
    /// Whether `found` still says how things stand with `present`, the study that has the name now.
    pub fn is_current(found: Option<&Self>, present: Option<&StudyRow>) -> bool {
        found.map(|namesake| (namesake.id, namesake.revision)) == present.map(|study| (study.id, study.revision))
    }
}

impl Store {
    /// By study id.
    pub async fn submissions(&self) -> Result<HashMap<i64, Submission>> {
        let all = sql("SELECT study_id, owner, priority, submitted_at, finished_at, steered_by FROM submissions");
        let rows: Vec<Submission> = self.read.rows(all).await?;
        Ok(rows.into_iter().map(|submission| (submission.study_id, submission)).collect())
    }

    /// It reads each of the study's attempts, so its callers keep the answer for a while.
    pub async fn slot_time(&self, study: i64) -> Result<SlotTime> {
        let sum = sql("SELECT CAST(COALESCE(sum(ms), 0) AS BIGINT) AS total_ms,
                 CAST(COALESCE(sum(reported_ms) FILTER (WHERE started >= planned_at), 0) AS BIGINT) AS since_planned_ms
             FROM submissions, (
                 SELECT started, ended - started - idle_ms AS ms, ended - started - idle_ms AS reported_ms
                 FROM attempts WHERE study_id = :study
                 UNION ALL SELECT started, busy_ms, reported_ms FROM jobs WHERE state = 'running' AND study_id = :study
             ) AS leases
             WHERE submissions.study_id = :study");
        self.read.row(sum.bind("study", study)).await?.ok_or(Error::Changed)
    }

    /// Comparing two large studies is slow, so this holds no lock. See [`Namesake::is_current`].
    pub(super) async fn namesake(&self, study: &Arc<Study>) -> Result<Option<Namesake>> {
        let find = sql("SELECT id, revision, lightgbm, definition FROM studies WHERE name = :name");
        let Some(defined) = self.bulk_read.row::<Defined>(find.bind("name", &study.name)).await? else {
            return Ok(None);
        };
        let study = study.clone();
        let compare = move || {
            let earlier: Study = serde_json::from_str(&defined.definition).map_err(Error::damaged)?;
            let fate = match defined.lightgbm == study.toolset().to_string() {
                true if to_json(&earlier) == to_json(&*study) => Fate::Resumes,
                true if holds_all_of(&study, &earlier) => Fate::Grows,
                _ => Fate::IsKept(Box::new(earlier)),
            };
            Ok(Some(Namesake { id: defined.id, revision: defined.revision, fate }))
        };
        tokio::task::spawn_blocking(compare).await?
    }
}

async fn owner_of(transaction: &mut Transaction, study: i64) -> Result<Option<String>> {
    let owner = sql("SELECT owner FROM submissions WHERE study_id = :study").bind("study", study);
    Ok(transaction.row::<Option<String>>(owner).await?.flatten())
}

/// A member may submit only over their own study. The admin may resume any, but change none of another member's.
pub(super) async fn check_right(
    transaction: &mut Transaction,
    earlier: &StudyRow,
    fate: &Fate,
    submitter: &Submitter,
) -> Result<()> {
    let owner = owner_of(transaction, earlier.id).await?;
    let allowed = match &owner {
        Some(owner) if submitter.name.as_ref() == Some(owner) => true,
        _ if submitter.is_member => false,
        Some(owner) => matches!(fate, Fate::Resumes) || !members::is_member(transaction, owner).await?,
        None => true,
    };
    if allowed {
        return Ok(());
    }
    let (name, owner) = (&earlier.name, owner.as_deref().unwrap_or("the admin"));
    Err(Error::Forbidden(format!("the study {name:?} belongs to {owner}; submit yours under another --name")))
}

/// Moves a study to a free name. The submitter's own is cancelled, since they have moved on; anyone else's goes on.
pub(super) async fn keep_aside(
    transaction: &mut Transaction,
    earlier: &StudyRow,
    mut definition: Study,
    studies: &[StudyRow],
    submitter: &Submitter,
) -> Result<KeptStudy> {
    definition.name = free_name(&earlier.name, |name| studies.iter().any(|study| study.name == name));
    let rename = sql("UPDATE studies SET name = :name, definition = :definition WHERE id = :study");
    let rename = rename.bind("name", &definition.name).bind("definition", &to_json(&definition));
    transaction.run(rename.bind("study", earlier.id)).await?;
    let owner = owner_of(transaction, earlier.id).await?;
    let cancelled = earlier.state != StudyState::Finished && (owner.is_none() || owner == submitter.name);
    if cancelled {
        control::set_state(transaction, earlier.id, StudyState::Cancelled).await?;
    }
    Ok(KeptStudy { name: definition.name, owner, cancelled })
}

/// Notes that a study's jobs have just been made. A study that grows keeps its owner and its first time.
pub(super) async fn record_plan(transaction: &mut Transaction, study: i64, submitter: &Submitter) -> Result<()> {
    let upsert = sql("INSERT INTO submissions (study_id, owner, submitted_at, planned_at)
                      VALUES (:study, :owner, :now, :now)
                      ON CONFLICT (study_id) DO UPDATE SET planned_at = :now, owner = COALESCE(submissions.owner, :owner)");
    transaction.run(upsert.bind("study", study).bind("owner", submitter.name.as_deref())).await.map(drop)
}

pub(super) async fn set_priority(transaction: &mut Transaction, study: i64, priority: i32) -> Result<()> {
    let update = sql("UPDATE submissions SET priority = :priority WHERE study_id = :study");
    transaction.run(update.bind("priority", i64::from(priority)).bind("study", study)).await.map(drop)
}

pub(super) async fn record_finish(transaction: &mut Transaction, study: i64) -> Result<()> {
    let update = sql("UPDATE submissions SET finished_at = :now WHERE study_id = :study");
    transaction.run(update.bind("study", study)).await.map(drop)
}
