//! Connections for one kind of work, none of which is ever waited on for good.
//!
//! sqlx's own pool pings each connection that comes back, and rolls back each dropped transaction, with no time limit.
//! A link that has gone silent would keep its place in that pool for ever.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use backon::{ConstantBuilder, Retryable};
use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::health::{Backend, Health};
use crate::error::{in_time, is_silence, silence};
use crate::sync::lock;

/// The longest wait for a free connection.
const TURN_TIMEOUT: Duration = Duration::from_secs(45);
/// A ping before every statement would double the round trips. A connection that sat idle may predate a restart.
const PING_IF_IDLE_FOR: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
/// A server that refuses a connection may be restarting, or full for a moment.
const CONNECT_AGAIN: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_millis(500)).with_max_times(8);
/// Gives the server its memory back now and then.
const LONGEST_LIFE: Duration = Duration::from_secs(1800);

/// How to open a connection.
#[derive(Clone)]
pub struct Opener {
    pub options: AnyConnectOptions,
    pub is_postgres: bool,
    pub timeout: Duration,
    /// Statements that each new connection runs first.
    pub setup: String,
}

pub struct Pool {
    opener: Opener,
    size: u32,
    turns: Arc<Semaphore>,
    /// The most recently used last.
    idle: Mutex<Vec<Open>>,
    health: Arc<Health>,
}

struct Open {
    connection: AnyConnection,
    backend: Option<Backend>,
    opened: Instant,
    /// When it last gave a good answer; `None` after an error, which may have been the server's last word.
    answered: Option<Instant>,
}

/// One connection, on loan. It goes back when this is dropped, unless it is in the middle of something.
pub struct Session {
    open: Option<Open>,
    pool: Arc<Pool>,
    turn: Option<OwnedSemaphorePermit>,
    is_awaited: bool,
    pub is_in_transaction: bool,
}

impl Pool {
    pub fn new(opener: Opener, size: u32, health: Arc<Health>) -> Arc<Self> {
        Arc::new(Self { opener, size, turns: Semaphore::new(size as usize).into(), idle: Mutex::default(), health })
    }

    pub async fn lend(self: &Arc<Self>) -> sqlx::Result<Session> {
        let turn = timeout(TURN_TIMEOUT, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| sqlx::Error::PoolTimedOut)?.map_err(|_| sqlx::Error::PoolClosed)?;
        let open = match self.take_idle().await {
            Some(open) => open,
            None => {
                let may_pass = |error: &sqlx::Error| self.opener.is_postgres && !is_silence(error);
                (|| self.open()).retry(CONNECT_AGAIN).when(may_pass).await?
            }
        };
        Ok(self.session(open, Some(turn)))
    }

    /// It waits for no other loan to end, since all of those may be stuck, and so may open one connection too many.
    pub async fn lend_at_once(self: &Arc<Self>) -> sqlx::Result<Session> {
        let turn = self.turns.clone().try_acquire_owned().ok();
        let open = match self.take_idle().await {
            Some(open) => open,
            None => self.open().await?,
        };
        Ok(self.session(open, turn))
    }

    /// Waits for every loan to end.
    pub async fn close(&self) {
        let _all_turns = self.turns.acquire_many(self.size).await;
        self.turns.close();
        let idle = std::mem::take(&mut *lock(&self.idle));
        for open in idle {
            let _ = open.connection.close().await;
        }
    }

    fn session(self: &Arc<Self>, open: Open, turn: Option<OwnedSemaphorePermit>) -> Session {
        Session { open: Some(open), pool: self.clone(), turn, is_awaited: false, is_in_transaction: false }
    }

    async fn take_idle(&self) -> Option<Open> {
        loop {
            let mut open = lock(&self.idle).pop()?;
            if open.opened.elapsed() < LONGEST_LIFE && !self.health.distrusts(open.opened) {
                if open.answered.is_some_and(|then| then.elapsed() < PING_IF_IDLE_FOR) || !self.opener.is_postgres {
                    return Some(open);
                }
                match timeout(PING_TIMEOUT, open.connection.ping()).await {
                    Ok(Ok(())) => return Some(open),
                    Ok(Err(_)) => {}
                    Err(_) => self.health.distrust_connections(),
                }
            }
            self.health.abandon(open.backend);
        }
    }

    async fn open(&self) -> sqlx::Result<Open> {
        let opened = Instant::now();
        let open = async {
            let mut connection = AnyConnection::connect_with(&self.opener.options).await?;
            connection.execute(AssertSqlSafe(self.opener.setup.as_str())).await?;
            let mut backend = None;
            if self.opener.is_postgres {
                let own = format!("SELECT {} FROM pg_stat_activity WHERE pid = pg_backend_pid()", Backend::COLUMN);
                backend = Some(Backend(connection.fetch_one(AssertSqlSafe(own)).await?.try_get(0)?));
            }
            Ok(Open { connection, backend, opened, answered: Some(Instant::now()) })
        };
        in_time(self.opener.timeout, open).await
    }
}

impl Session {
    pub fn backend(&self) -> Option<Backend> {
        self.open.as_ref()?.backend.clone()
    }

    /// The connection, for one statement. Unless [`Self::answered`] follows, it is not used again.
    pub fn ask(&mut self) -> sqlx::Result<&mut AnyConnection> {
        let is_stuck = std::mem::replace(&mut self.is_awaited, true);
        self.open.as_mut().filter(|_| !is_stuck).map(|open| &mut open.connection).ok_or_else(silence)
    }

    pub fn answered<T>(&mut self, outcome: sqlx::Result<T>) -> sqlx::Result<T> {
        self.is_awaited = outcome.as_ref().is_err_and(|error| error.as_database_error().is_none());
        if outcome.as_ref().is_err_and(is_silence) {
            // Whatever cut this link has most likely cut the others.
            self.pool.health.distrust_connections();
        }
        if let Some(open) = &mut self.open {
            open.answered = outcome.is_ok().then(Instant::now);
        }
        outcome
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(open) = self.open.take() else { return };
        if self.is_awaited || self.is_in_transaction || self.turn.is_none() {
            self.pool.health.abandon(open.backend);
        } else {
            lock(&self.pool.idle).push(open);
        }
    }
}
