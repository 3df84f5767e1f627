//! The database, which is the coordinator's only state. One set of statements serves Postgres and SQLite.

pub mod backup;
mod checkpoints;
mod control;
mod delete;
mod health;
mod lane;
mod leases;
mod members;
mod open;
mod outlook;
mod outputs;
mod overview;
mod ownership;
mod pending;
mod planning;
mod pool;
mod pooling;
mod queue;
mod results;
mod splits;
mod sql;
mod submit;
mod troubles;
mod view;
mod watchdog;
mod workers;

use coppice_proto::status::StudyState;
use coppice_proto::{StudyKey, Token};
use coppice_study::results::{AnalysisFailure, FailureKind};

use self::lane::{Lane, Transaction};
pub use self::leases::{Holder, Leased, Report, Reported};
pub use self::outlook::Outlook;
pub use self::outputs::StoredFile;
pub use self::overview::{DatasetRow, RunningRow, StudyOverview};
pub use self::ownership::Submission;
use self::sql::{Cell, row, sql};
pub use self::troubles::TroubleRow;
pub use self::workers::{Profile, Registration, Sighting, Standing};
use crate::error::{Error, Result};

pub struct Store {
    /// Claims and reports. Both wait for the disk: a claim that a crash undid would have its job trained twice.
    write: Lane,
    /// Heartbeats and sweeps. On Postgres they do not wait for the disk, since leases are extended after any outage.
    pulse: Lane,
    /// Status, and the reads of claims and reports.
    read: Lane,
    /// Submissions, uploads, deletes and outputs.
    bulk_write: Lane,
    bulk_read: Lane,
    recent: leases::RecentJobs,
}

row! {
    #[derive(Clone)]
    pub struct StudyRow {
        id: i64,
        name: String,
        state: StudyState,
        revision: i64,
        toolset: coppice_study::Toolset,
        analysis_error: Option<String>,
        analysis_failure: Option<String>,
    }
}

impl StudyRow {
    pub fn is(&self, key: &StudyKey) -> bool {
        match key {
            StudyKey::Name(name) => self.name == *name,
            StudyKey::Id(id) => self.id == *id,
        }
    }

    /// How its analysis failed, if it has.
    pub fn failure(&self) -> Option<AnalysisFailure> {
        let kind = FailureKind::from_name(self.analysis_failure.as_deref().unwrap_or_default());
        self.analysis_error.as_ref().map(|cause| kind.because(cause))
    }
}

const STUDY_ROWS: &str =
    "SELECT id, name, state, revision, lightgbm AS toolset, analysis_error, analysis_failure FROM studies";

impl Cell for StudyState {
    fn read(row: &sqlx::any::AnyRow, column: usize) -> sqlx::Result<Self> {
        let name = String::read(row, column)?;
        Self::ALL.into_iter().find(|state| state.name() == name).ok_or_else(|| sqlx::Error::Decode(name.into()))
    }
}

/// Finds a study among all of them, so that the error can suggest another.
fn find(studies: Vec<StudyRow>, key: &StudyKey) -> Result<StudyRow> {
    studies.iter().find(|study| study.is(key)).cloned().ok_or_else(|| {
        let StudyKey::Name(name) = key else { return Error::Deleted };
        let names: Vec<_> = studies.iter().rev().take(8).map(|study| format!("{:?}", study.name)).collect();
        let hint = match names.is_empty() {
            true => "; none has been submitted".to_owned(),
            false => format!("; the latest are {}", names.join(", ")),
        };
        Error::NoStudy { name: name.to_owned(), hint }
    })
}

impl Store {
    pub async fn close(&self) {
        // The writer goes last, so that SQLite folds its log into the file.
        for lane in [&self.read, &self.bulk_read, &self.pulse, &self.bulk_write, &self.write] {
            lane.pool.close().await;
        }
    }

    /// Milliseconds on the database's clock. It waits behind the same writers as a heartbeat does.
    pub async fn now(&self) -> Result<i64> {
        Ok(self.pulse.row(sql("SELECT :now")).await?.unwrap_or(0))
    }

    pub fn health(&self) -> &health::Health {
        &self.write.health
    }

    /// Frees what the server still holds for connections that were given up.
    pub async fn end_abandoned(&self) -> Result<()> {
        Ok(self.read.watchdog.end_abandoned().await?)
    }

    pub async fn ping(&self) -> Result<()> {
        self.read.run(sql("SELECT next_id FROM meta")).await
    }

    /// The token that was generated first for this database, which is `fresh` if there was none.
    pub async fn keep_token(&self, fresh: Token) -> Result<Token> {
        let keep = sql("UPDATE meta SET generated_token = COALESCE(generated_token, :fresh) RETURNING generated_token");
        let kept: Option<String> = self.write.row(keep.bind("fresh", fresh.secret())).await?;
        kept.unwrap_or_default().parse().map_err(Error::damaged)
    }

    /// The same for the coordinator's certificate.
    pub async fn keep_certificate(&self, fresh: &str) -> Result<String> {
        let keep = sql("UPDATE meta SET certificate = COALESCE(certificate, :fresh) RETURNING certificate");
        Ok(self.write.row(keep.bind("fresh", fresh)).await?.unwrap_or_default())
    }

    async fn studies(&self) -> Result<Vec<StudyRow>> {
        self.read.rows(sql(format!("{STUDY_ROWS} ORDER BY id"))).await
    }

    pub async fn study(&self, key: &StudyKey) -> Result<StudyRow> {
        find(self.studies().await?, key)
    }

    pub async fn study_by_id(&self, id: i64) -> Result<Option<StudyRow>> {
        self.read.row(sql(format!("{STUDY_ROWS} WHERE id = :id")).bind("id", id)).await
    }

    /// A transaction that no other change to the studies overlaps, from any coordinator; and the studies.
    async fn lock_studies(&self) -> Result<(Transaction, Vec<StudyRow>)> {
        let mut transaction = self.bulk_write.begin().await?;
        transaction.run(sql("UPDATE meta SET next_id = next_id")).await?;
        // Storing outputs takes no lock but the study's row. Wait for it, or the state read here could be stale.
        transaction.run(sql("UPDATE studies SET state = state WHERE state = 'running'")).await?;
        let studies = transaction.rows(sql(format!("{STUDY_ROWS} ORDER BY id"))).await?;
        Ok((transaction, studies))
    }
}
