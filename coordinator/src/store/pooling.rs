//! How many connections to Postgres each kind of work gets, and making sure that each is a session of its own.

use sqlx::{AnyConnection, Connection, Row};

use crate::database::SESSION_POOLING;
use crate::error::in_time;
use crate::{Database, SetupError};

#[derive(Debug, PartialEq, Eq)]
pub struct LaneSizes {
    pub write: u32,
    pub pulse: u32,
    pub read: u32,
    pub bulk_write: u32,
    pub bulk_read: u32,
}

impl LaneSizes {
    /// Claims and reports get what the other lanes leave. `connections` is at least one for each lane.
    pub fn of(connections: u32) -> Self {
        let share = |of_default: u32| (connections * of_default / Database::DEFAULT_CONNECTIONS).max(1);
        let (pulse, read, bulk) = (share(4), share(6), share(3));
        Self { write: connections - pulse - read - 2 * bulk, pulse, read, bulk_write: bulk, bulk_read: bulk }
    }
}

/// Refuses a pooler in transaction mode. It would lend a heartbeat's session, which does not wait for the disk, to a
/// report, and an acknowledged result could then be lost.
///
/// Two connections that take turns are served by one process of Postgres there, and never anywhere else.
pub async fn require_own_sessions(database: &Database) -> Result<(), SetupError> {
    const TURNS: usize = 4;
    let options = database.options()?;
    let shares_sessions = async {
        let mut pair = [AnyConnection::connect_with(&options).await?, AnyConnection::connect_with(&options).await?];
        let mut processes: Vec<[i64; 2]> = vec![[0; 2]; TURNS];
        for turn in &mut processes {
            for (process, connection) in turn.iter_mut().zip(&mut pair) {
                *process = sqlx::raw_sql("SELECT pg_backend_pid()::bigint").fetch_one(connection).await?.try_get(0)?;
            }
        }
        for connection in pair {
            connection.close().await?;
        }
        Ok(processes.iter().any(|turn| turn[0] == turn[1] || *turn != processes[0]))
    };
    match in_time(2 * database.connect_timeout(), shares_sessions).await {
        Ok(false) => Ok(()),
        Ok(true) => Err(SetupError::Database { database: database.to_string(), cause: SESSION_POOLING.to_owned() }),
        Err(error) => Err(database.unusable(error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lane_has_a_connection_and_all_are_dealt() {
        assert_eq!(LaneSizes::of(28), LaneSizes { write: 12, pulse: 4, read: 6, bulk_write: 3, bulk_read: 3 });
        for connections in Database::CONNECTIONS {
            let LaneSizes { write, pulse, read, bulk_write, bulk_read } = LaneSizes::of(connections);
            let sizes = [write, pulse, read, bulk_write, bulk_read];
            assert!(!sizes.contains(&0) && sizes.iter().sum::<u32>() == connections, "{sizes:?}");
        }
    }
}
