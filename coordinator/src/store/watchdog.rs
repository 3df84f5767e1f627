//! Telling a statement that is slow from one whose link has gone silent, by asking Postgres over another connection.
//!
//! TCP alone takes a quarter of an hour to notice a cut, and never notices one behind a proxy that stays up. A fixed
//! time limit would fail the deletion of a large study for good.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::{AssertSqlSafe, Row};
use tokio::time::sleep;

use super::health::{Backend, Health};
use super::pool::Pool;
use crate::error::in_time;

const LOOK_EVERY: Duration = Duration::from_secs(1);
const LOOK_TIMEOUT: Duration = Duration::from_secs(3);
/// For a server that waits for another's lock, or for a large answer to be taken.
const HELD_UP_FOR: Duration = Duration::from_secs(600);
/// For a server that cannot be asked.
const UNKNOWN_FOR: Duration = Duration::from_secs(30);
/// A statement is given the time to cross a link as slow as this.
const BYTES_A_SECOND: f64 = 100_000.0;

/// How long a lane waits for an answer.
#[derive(Clone, Copy)]
pub struct Patience {
    /// While the server is not at work on the statement.
    unattended: Duration,
    /// Whatever the server is doing.
    pub at_most: Duration,
}

impl Patience {
    /// Well within a lease, so that a heartbeat can be sent again in time.
    pub const QUICK: Self = Self { unattended: Duration::from_secs(3), at_most: Duration::from_secs(30) };
    /// An answer of a megabyte may still be on its way when the server has finished.
    pub const BULK: Self = Self { unattended: Duration::from_secs(10), at_most: Duration::from_secs(3600) };
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Working,
    HeldUp,
    /// It waits for a statement, or is gone.
    Unattended,
    Unknown,
}

/// The server's processes that are busy at one moment; `None` if it could not be asked.
struct Look {
    began: Instant,
    busy: Option<HashMap<Backend, Activity>>,
}

pub struct Watchdog {
    pool: Arc<Pool>,
    health: Arc<Health>,
    /// It is locked during a look, so that statements that wait together share one.
    latest: tokio::sync::Mutex<Option<Look>>,
}

impl Watchdog {
    pub fn new(pool: Arc<Pool>, health: Arc<Health>) -> Self {
        Self { pool, health, latest: None.into() }
    }

    /// Ends when the statement that has just been sent to `backend` should be given up. SQLite has no link to lose.
    pub async fn gives_up_on(&self, backend: Option<Backend>, bytes: usize, patience: Patience) {
        let Some(backend) = backend else { return std::future::pending().await };
        let sending = Duration::from_secs_f64(bytes as f64 / BYTES_A_SECOND);
        let (mut last, mut since) = (Activity::Working, Instant::now());
        let mut attended = since;
        loop {
            sleep(LOOK_EVERY).await;
            let activity = self.activity_of(&backend).await;
            let is_lasting = std::mem::replace(&mut last, activity) == activity;
            since = if is_lasting { since } else { Instant::now() };
            let is_over = match activity {
                Activity::Working => false,
                Activity::HeldUp => since.elapsed() > HELD_UP_FOR,
                // A single look may fall between an answer and its arrival.
                Activity::Unattended => is_lasting && attended.elapsed() > patience.unattended + sending,
                Activity::Unknown => attended.elapsed() > UNKNOWN_FOR + sending,
            };
            if is_over {
                return;
            } else if matches!(activity, Activity::Working | Activity::HeldUp) {
                attended = Instant::now();
            }
        }
    }

    async fn activity_of(&self, backend: &Backend) -> Activity {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        let look = match latest.take_if(|look| look.began >= asked) {
            Some(look) => look,
            None => Look { began: Instant::now(), busy: self.look().await.ok() },
        };
        let busy = latest.insert(look).busy.as_ref();
        busy.map_or(Activity::Unknown, |busy| busy.get(backend).copied().unwrap_or(Activity::Unattended))
    }

    /// It first ends the processes behind abandoned connections. They have not heard of it, and may hold locks.
    async fn look(&self) -> sqlx::Result<HashMap<Backend, Activity>> {
        self.end_abandoned().await?;
        let busy = format!(
            "SELECT {}, COALESCE(wait_event_type = 'Lock' OR wait_event = 'ClientWrite', false) FROM pg_stat_activity
             WHERE state NOT LIKE 'idle%' AND wait_event IS DISTINCT FROM 'ClientRead'",
            Backend::COLUMN
        );
        let mut session = self.pool.lend_at_once().await?;
        let rows = in_time(LOOK_TIMEOUT, sqlx::query(AssertSqlSafe(busy)).fetch_all(session.ask()?)).await;
        let activity = |is_held_up| if is_held_up { Activity::HeldUp } else { Activity::Working };
        session.answered(rows)?.iter().map(|row| Ok((Backend(row.try_get(0)?), activity(row.try_get(1)?)))).collect()
    }

    pub async fn end_abandoned(&self) -> sqlx::Result<()> {
        if self.health.abandoned().is_empty() {
            return Ok(());
        }
        let mut session = self.pool.lend_at_once().await?;
        let abandoned = self.health.abandoned();
        let ages = Vec::from_iter(abandoned.iter().map(|(backend, then)| (&backend.0, then.elapsed().as_secs_f64())));
        // One that has begun anything since then has been handed on by a pooler.
        let end = format!(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity, jsonb_array_elements($1::jsonb) AS abandoned
             WHERE {} = abandoned ->> 0
                 AND extract(epoch FROM now() - COALESCE(xact_start, state_change)) >= (abandoned ->> 1)::float8",
            Backend::COLUMN
        );
        let end = sqlx::query(AssertSqlSafe(end)).bind(serde_json::json!(ages).to_string());
        let ended = in_time(LOOK_TIMEOUT, end.execute(session.ask()?)).await;
        match session.answered(ended) {
            // A role that may not end its own processes leaves them to the server's own time limits.
            Ok(_) | Err(sqlx::Error::Database(_)) => self.health.forget_abandoned(&abandoned),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
