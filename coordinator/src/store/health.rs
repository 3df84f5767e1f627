//! Whether the database takes writes, judged from how real statements fare.
//!
//! No probe could tell: on a full disk, a small update in place succeeds while every insert fails.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::error::{Error, Result, database_words, is_silence};
use crate::sync::lock;

/// Workers repeat a failed call within two seconds, so a refusal that has not come again by now is over.
const REFUSAL_LASTS: Duration = Duration::from_secs(5);
/// Keeps a crowd of failing statements from becoming a crowd of new connections.
const RECONNECT_AT_MOST_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Health(Mutex<State>);

#[derive(Default)]
struct State {
    last_refusal: Option<(Instant, String)>,
    /// Why the last sweep failed.
    outage: Option<String>,
    /// Connections from before this are closed.
    reconnect_from: Option<Instant>,
    abandoned: Vec<(Backend, Instant)>,
}

/// The process of Postgres that serves a connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Backend(pub String);

impl Backend {
    /// Selects it from `pg_stat_activity`. After a restart or a failover, the process id alone could be another's.
    pub const COLUMN: &str = "pid || ' ' || extract(epoch FROM backend_start)";
}

#[derive(Debug, PartialEq, Eq)]
enum Refusal {
    NoConnection,
    NoWrite,
}

impl Refusal {
    /// Takes Postgres's SQLSTATE, which has five characters, or SQLite's extended result code, which has fewer.
    fn of(code: &str) -> Option<Self> {
        const SQLITE_CODES: [u32; 5] = [8, 10, 11, 13, 14]; // Read-only, I/O error, corrupt, full, cannot open.
        let is_refused = match (code.len(), code) {
            (_, "53300") => return Some(Self::NoConnection),
            // A read-only transaction, no privilege, and then the classes of resources, system errors and corruption.
            (5, _) => ["25006", "42501", "53", "58", "XX"].iter().any(|start| code.starts_with(start)),
            _ => code.parse::<u32>().is_ok_and(|code| SQLITE_CODES.contains(&(code & 0xff))),
        };
        is_refused.then_some(Self::NoWrite)
    }
}

impl Health {
    /// Takes note of how a statement ended.
    pub fn observe<T>(&self, outcome: sqlx::Result<T>) -> Result<T> {
        if let Err(error) = &outcome {
            let refusal = error.as_database_error().and_then(|error| Refusal::of(&error.code()?));
            if refusal.is_some() || is_silence(error) {
                lock(&self.0).last_refusal = Some((Instant::now(), database_words(error)));
            }
            if refusal == Some(Refusal::NoWrite) {
                self.distrust_connections();
            }
        }
        Ok(outcome?)
    }

    pub fn sweep_ended(&self, outcome: &Result<()>) {
        lock(&self.0).outage = outcome.as_ref().err().map(|error| match error {
            Error::Database(error) => database_words(error),
            error => error.to_string(),
        });
    }

    /// The database's own words, if it has just refused a statement.
    pub fn refusal(&self) -> Option<String> {
        lock(&self.0).last_refusal.clone().filter(|(when, _)| when.elapsed() < REFUSAL_LASTS).map(|(_, words)| words)
    }

    /// A sentence with the database's own words, while it cannot be written or reached.
    pub fn trouble(&self) -> Option<String> {
        let words = self.refusal().or_else(|| lock(&self.0).outage.clone())?;
        Some(format!("the database cannot be written: {words}"))
    }

    /// After a failover, an older connection may lead to a server that stays read-only, and a new one to its successor.
    pub fn distrust_connections(&self) {
        let mut state = lock(&self.0);
        if state.reconnect_from.is_none_or(|then| then.elapsed() > RECONNECT_AT_MOST_EVERY) {
            state.reconnect_from = Some(Instant::now());
        }
    }

    pub fn distrusts(&self, opened: Instant) -> bool {
        lock(&self.0).reconnect_from.is_some_and(|then| opened < then)
    }

    /// Notes a connection that was dropped, perhaps without the server hearing of it.
    pub fn abandon(&self, backend: Option<Backend>) {
        lock(&self.0).abandoned.extend(backend.map(|backend| (backend, Instant::now())));
    }

    pub fn abandoned(&self) -> Vec<(Backend, Instant)> {
        lock(&self.0).abandoned.clone()
    }

    pub fn forget_abandoned(&self, ended: &[(Backend, Instant)]) {
        lock(&self.0).abandoned.retain(|abandoned| !ended.contains(abandoned));
    }
}

#[cfg(test)]
mod tests {
    use super::Refusal;

    #[test]
    fn a_deadlock_or_a_broken_constraint_says_nothing_of_the_database() {
        for code in ["40P01", "23505", "5", "2067"] {
            assert_eq!(Refusal::of(code), None, "{code}");
        }
        for code in ["53100", "25006", "13", "778"] {
            assert_eq!(Refusal::of(code), Some(Refusal::NoWrite), "{code}");
        }
    }
}
