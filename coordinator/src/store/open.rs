//! Connecting, and bringing the schema up to date.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, Connection, Executor, SqlSafeStr};

use super::Store;
use super::health::Health;
use super::lane::Lane;
use super::pool::{Opener, Pool};
use super::pooling::{LaneSizes, require_own_sessions};
use super::sql::Dialect;
use super::watchdog::{Patience, Watchdog};
use crate::error::in_time;
use crate::{Database, SetupError};

/// Each with the one dialect that it is for, if it is not for both.
const MIGRATIONS: &[(&str, Option<Dialect>, &str)] = &[
    ("schema", None, include_str!("../../../migrations/0001_schema.sql")),
    ("vacuum", Some(Dialect::Postgres), include_str!("../../../migrations/0002_vacuum.postgres.sql")),
    ("service", None, include_str!("../../../migrations/0003_service.sql")),
    ("members", None, include_str!("../../../migrations/0004_members.sql")),
    ("results view", Some(Dialect::Postgres), include_str!("../../../migrations/0005_results_view.postgres.sql")),
    ("results view", Some(Dialect::Sqlite), include_str!("../../../migrations/0006_results_view.sqlite.sql")),
    ("endings", None, include_str!("../../../migrations/0007_endings.sql")),
    ("slot time", None, include_str!("../../../migrations/0008_slot_time.sql")),
    ("certificate", None, include_str!("../../../migrations/0009_certificate.sql")),
    ("losses", Some(Dialect::Postgres), include_str!("../../../migrations/0010_losses.postgres.sql")),
    ("losses", Some(Dialect::Sqlite), include_str!("../../../migrations/0011_losses.sqlite.sql")),
    ("tools", None, include_str!("../../../migrations/0012_tools.sql")),
];

pub const SCHEMA_VERSION: i64 = MIGRATIONS.len() as i64;

const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 60000; PRAGMA synchronous = FULL; \
    PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16000";

/// A prepared statement keeps the plan that it got while the tables were empty, so rule out plans that only suit
/// empty tables. The keepalives free the locks of a coordinator whose machine has vanished.
const POSTGRES_SETUP: &str = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; \
    SET enable_bitmapscan = off; SET jit = off; SET default_transaction_isolation = 'read committed'; \
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4";

impl Store {
    /// The caller has [claimed](Database::claim) the database.
    ///
    /// Creates the schema or migrates it. A database from a newer release is refused before anything is written.
    pub async fn open(database: &Database) -> Result<Self, SetupError> {
        if let Some(path) = database.file() {
            create_private_file(path)?;
        } else {
            sqlx::any::install_default_drivers();
            require_own_sessions(database).await?;
        }
        let (mut connection, version) = connect(database).await?;
        if version < SCHEMA_VERSION {
            migrate(database, &mut connection, version).await?;
        }
        if database.file().is_some() {
            connection.execute("PRAGMA journal_mode = WAL").await.map_err(|error| database.unusable(error))?;
        }
        connection.close().await.map_err(|error| database.unusable(error))?;
        let (options, dialect, health) = (database.options()?, dialect(database), Arc::new(Health::default()));
        let pool = |size, setup: &str| {
            let (is_postgres, timeout) = (dialect == Dialect::Postgres, database.connect_timeout());
            Pool::new(
                Opener { options: options.clone(), is_postgres, timeout, setup: setup.to_owned() },
                size,
                health.clone(),
            )
        };
        let sizes = LaneSizes::of(database.connections());
        let reading =
            if dialect == Dialect::Postgres { pool(sizes.read, POSTGRES_SETUP) } else { pool(2, SQLITE_SETUP) };
        let watchdog = Arc::new(Watchdog::new(reading.clone(), health.clone()));
        let lane =
            |pool, patience| Lane { pool, dialect, patience, watchdog: watchdog.clone(), health: health.clone() };
        let recent = Default::default();
        Ok(match dialect {
            Dialect::Postgres => Self {
                write: lane(pool(sizes.write, POSTGRES_SETUP), Patience::QUICK),
                pulse: lane(
                    pool(sizes.pulse, &format!("{POSTGRES_SETUP}; SET synchronous_commit = off")),
                    Patience::QUICK,
                ),
                read: lane(reading, Patience::QUICK),
                bulk_write: lane(pool(sizes.bulk_write, POSTGRES_SETUP), Patience::BULK),
                bulk_read: lane(pool(sizes.bulk_read, POSTGRES_SETUP), Patience::BULK),
                recent,
            },
            // SQLite has one writer at a time. Queueing for one connection is faster and fairer than its busy loop.
            Dialect::Sqlite => {
                let write = lane(pool(1, SQLITE_SETUP), Patience::BULK);
                let (read, bulk_read) = (lane(reading, Patience::BULK), lane(pool(2, SQLITE_SETUP), Patience::BULK));
                Self { pulse: write.clone(), bulk_write: write.clone(), write, read, bulk_read, recent }
            }
        })
    }
}

fn dialect(database: &Database) -> Dialect {
    if database.file().is_some() { Dialect::Sqlite } else { Dialect::Postgres }
}

/// A connection that has written nothing, and the version of the schema: 0 if there is none.
pub async fn connect(database: &Database) -> Result<(AnyConnection, i64), SetupError> {
    sqlx::any::install_default_drivers();
    let options = database.options()?;
    let has_schema = match dialect(database) {
        Dialect::Sqlite => "SELECT count(*) FROM sqlite_schema WHERE name = 'coppice_migrations'",
        Dialect::Postgres => "SELECT count(to_regclass('coppice_migrations'))",
    };
    let look = async {
        let mut connection = AnyConnection::connect_with(&options).await?;
        let mut version: i64 = sqlx::query_scalar(has_schema).fetch_one(&mut connection).await?;
        if version > 0 {
            let latest = sqlx::query_scalar("SELECT COALESCE(max(version), 0) FROM coppice_migrations");
            version = latest.fetch_one(&mut connection).await?;
        }
        Ok((connection, version))
    };
    match in_time(database.connect_timeout(), look).await {
        Ok((_, version)) if version > SCHEMA_VERSION => Err(SetupError::NewerDatabase(database.to_string())),
        looked => looked.map_err(|error| database.unusable(error)),
    }
}

async fn migrate(database: &Database, connection: &mut AnyConnection, from: i64) -> Result<(), SetupError> {
    let unusable = |error: sqlx::Error| database.unusable(error);
    if let Some(path) = database.file() {
        if from > 0 {
            let copy = copy_before_migration(path, from)?;
            let into = sqlx::query("VACUUM INTO $1").bind(copy.to_string_lossy().into_owned());
            into.execute(&mut *connection).await.map_err(unusable)?;
            tracing::info!("copied the database to {} before migrating it", copy.display());
        }
        // This lets a delete shrink the file. It only has an effect before the first table is made.
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL").await.map_err(unusable)?;
    }
    let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, only, text), version)| {
        let text = if only.is_none_or(|only| only == dialect(database)) { text } else { "SELECT 1" };
        Migration::new(version, name.into(), MigrationType::Simple, text.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    migrator.dangerous_set_table_name("coppice_migrations");
    // `run` is not `Send`, which a caller that spawns the start needs.
    let run = async { Ok(migrator.run_direct(None, connection, false).await?) };
    in_time(Patience::BULK.at_most, run).await.map_err(unusable)
}

/// An empty file beside the database. An earlier copy is never overwritten.
fn copy_before_migration(path: &Path, version: i64) -> Result<PathBuf, SetupError> {
    let mut copy = path.with_added_extension(format!("schema-{version}.bak"));
    while copy.exists() {
        copy.add_extension("bak");
    }
    create_private_file(&copy).map(|()| copy)
}

/// The database holds the users' data and perhaps a token, so only its owner may read it.
fn create_private_file(path: &Path) -> Result<(), SetupError> {
    // Closing any handle on a database that this process has open would drop SQLite's locks on it.
    if path.is_file() {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(SetupError::file(folder))?;
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map(drop).map_err(SetupError::file(path))
}
