//! Running statements, alone or in a transaction. Each is watched, so that none can hang.

use std::sync::Arc;

use coppice_proto::CHUNK_BYTES;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, Executor};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::health::{Backend, Health};
use super::pool::{Pool, Session};
use super::sql::{Dialect, FromRow, Sql};
use super::watchdog::{Patience, Watchdog};
use crate::error::{Error, Result, in_time, silence};

/// The time limit frees the locks of a transaction that was cut off silently, when its coordinator did not live to end it.
const BEGIN_ON_POSTGRES: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '20s'";
const ALLOW_PAUSES: &str = "SET LOCAL idle_in_transaction_session_timeout = '10min'";
/// A larger statement could take longer than that limit to cross a slow link.
const LARGEST_PROMPT_STATEMENT: usize = 2 * CHUNK_BYTES;

/// The connections for one kind of work, so that one kind cannot starve another.
#[derive(Clone)]
pub struct Lane {
    pub pool: Arc<Pool>,
    pub dialect: Dialect,
    pub patience: Patience,
    pub watchdog: Arc<Watchdog>,
    pub health: Arc<Health>,
}

impl Lane {
    pub async fn rows<T: FromRow>(&self, sql: Sql) -> Result<Vec<T>> {
        self.fetch(&mut self.lend().await?, sql).await
    }

    pub async fn row<T: FromRow>(&self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    pub async fn run(&self, sql: Sql) -> Result<()> {
        self.rows::<i64>(sql).await.map(drop)
    }

    /// Statements without values.
    pub async fn run_script(&self, script: &'static str) -> Result<()> {
        self.script(&mut self.lend().await?, script).await
    }

    /// Runs `guard`, an UPDATE, and only if it changes a row, `followers` too, all in one commit. They share the
    /// guard's values, and each must select from `guard`. On Postgres this is one statement and one round trip.
    pub async fn guarded(&self, guard: Sql, followers: &[&str]) -> Result<bool> {
        if self.dialect == Dialect::Postgres {
            let steps: String = followers.iter().zip(0..).map(|(step, n)| format!(", step{n} AS ({step})")).collect();
            let all = guard.reworded(|text| format!("WITH guard AS ({text} RETURNING 1){steps} SELECT 1 FROM guard"));
            return Ok(self.row::<i64>(all).await?.is_some());
        }
        let mut transaction = self.begin().await?;
        if transaction.run(guard.clone()).await? == 0 {
            return Ok(false);
        }
        for step in followers {
            transaction.run(guard.reworded(|_| format!("WITH guard AS (SELECT 1) {step}"))).await?;
        }
        transaction.commit().await.map(|()| true)
    }

    pub async fn begin(&self) -> Result<Transaction> {
        // SQLite fails at once, without waiting, when a transaction that began by reading finds another writer.
        let begin = if self.dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { BEGIN_ON_POSTGRES };
        let mut session = self.lend().await?;
        self.script(&mut session, begin).await?;
        session.is_in_transaction = true;
        Ok(Transaction { session: Some(session), lane: self.clone() })
    }

    async fn lend(&self) -> Result<Session> {
        self.health.observe(self.pool.lend().await)
    }

    async fn fetch<T: FromRow>(&self, session: &mut Session, sql: Sql) -> Result<Vec<T>> {
        let (backend, bytes) = (session.backend(), sql.bytes());
        // Always to the end: SQLite commits a statement only once its last row has been stepped past.
        let rows = self.watched(backend, bytes, sql.query(self.dialect).fetch_all(session.ask()?)).await;
        let rows: Vec<AnyRow> = self.health.observe(session.answered(rows))?;
        rows.iter().map(T::from_row).collect::<sqlx::Result<_>>().map_err(Error::damaged)
    }

    async fn script(&self, session: &mut Session, script: &'static str) -> Result<()> {
        let done = self.watched(session.backend(), 0, session.ask()?.execute(script)).await;
        self.health.observe(session.answered(done)).map(drop)
    }

    /// Commits or rolls back.
    async fn end(&self, mut session: Session, script: &'static str) -> Result<()> {
        self.script(&mut session, script).await.map(|()| session.is_in_transaction = false)
    }

    async fn watched<T>(
        &self,
        backend: Option<Backend>,
        bytes: usize,
        answer: impl Future<Output = sqlx::Result<T>>,
    ) -> sqlx::Result<T> {
        tokio::select! {
            biased;
            answer = in_time(self.patience.at_most, answer) => answer,
            () = Box::pin(self.watchdog.gives_up_on(backend, bytes, self.patience)) => Err(silence()),
        }
    }
}

/// Rolls back unless it is committed.
pub struct Transaction {
    /// Until it ends.
    session: Option<Session>,
    lane: Lane,
}

impl Transaction {
    /// For one that computes for long between its statements.
    pub async fn allow_pauses(&mut self) -> Result<()> {
        let session = self.session.as_mut().ok_or_else(silence)?;
        if self.lane.dialect == Dialect::Postgres { self.lane.script(session, ALLOW_PAUSES).await } else { Ok(()) }
    }

    pub async fn rows<T: FromRow>(&mut self, sql: Sql) -> Result<Vec<T>> {
        self.lane.fetch(self.session.as_mut().ok_or_else(silence)?, sql).await
    }

    pub async fn row<T: FromRow>(&mut self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    /// Returns the number of rows changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        self.execute(sql.bytes(), sql.query(self.lane.dialect)).await
    }

    /// [`Self::run`] for a query whose values take `bytes`.
    pub async fn execute(&mut self, bytes: usize, query: Query<'_, Any, AnyArguments>) -> Result<u64> {
        if bytes > LARGEST_PROMPT_STATEMENT {
            self.allow_pauses().await?;
        }
        let session = self.session.as_mut().ok_or_else(silence)?;
        let done = self.lane.watched(session.backend(), bytes, query.execute(session.ask()?)).await;
        Ok(self.lane.health.observe(session.answered(done))?.rows_affected())
    }

    /// Runs `insert` with `:chunk` and `:data` for each piece of `contents`. Empty contents have one piece.
    pub async fn insert_chunks(&mut self, insert: Sql, mut contents: impl AsyncRead + Unpin) -> Result<()> {
        for chunk in 0u64.. {
            let mut data = Vec::with_capacity(CHUNK_BYTES);
            if (&mut contents).take(CHUNK_BYTES as u64).read_to_end(&mut data).await? == 0 && chunk > 0 {
                break;
            }
            self.run(insert.clone().bind("chunk", chunk).bind("data", data)).await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        let session = self.session.take().ok_or_else(silence)?;
        self.lane.end(session, "COMMIT").await
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // If this cannot run or fails, the connection is closed, which rolls back too.
        if let (Some(session), Ok(runtime)) = (self.session.take(), tokio::runtime::Handle::try_current()) {
            let lane = self.lane.clone();
            runtime.spawn(async move { lane.end(session, "ROLLBACK").await });
        }
    }
}
