//! Connecting, and bringing the schema up to date.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, Connection, Executor, SqlSafeStr};

use super::Store;
use super::health::Health;
use super::pooling::{LaneSizes, require_own_sessions};
use super::sql::{Dialect, Lane};
use crate::{Database, SetupError};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Each with the one dialect that it is for, if it is not for both.
const MIGRATIONS: [(&str, Option<Dialect>, &str); 6] = [
    ("schema", None, include_str!("../../../migrations/0001_schema.sql")),
    ("vacuum", Some(Dialect::Postgres), include_str!("../../../migrations/0002_vacuum.postgres.sql")),
    ("service", None, include_str!("../../../migrations/0003_service.sql")),
    ("members", None, include_str!("../../../migrations/0004_members.sql")),
    ("results view", Some(Dialect::Postgres), include_str!("../../../migrations/0005_results_view.postgres.sql")),
    ("results view", Some(Dialect::Sqlite), include_str!("../../../migrations/0006_results_view.sqlite.sql")),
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
    /// Creates the schema or migrates it. A database from a newer release is refused before anything is written.
    pub async fn open(database: &Database) -> Result<Self, SetupError> {
        if let Some(path) = database.file() {
            create_private_file(path)?;
            warn_of_network_filesystem(path);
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
        let (options, dialect) = (database.options()?, dialect(database));
        let health = Arc::new(Health::default());
        let (lane, recent) = (|size, work| lane(&options, dialect, size, work, &health), Default::default());
        let sizes = LaneSizes::of(database.connections());
        Ok(match dialect {
            Dialect::Postgres => Self {
                write: lane(sizes.write, Work::Quick),
                pulse: lane(sizes.pulse, Work::Fleeting),
                read: lane(sizes.read, Work::Quick),
                bulk_write: lane(sizes.bulk_write, Work::Any),
                bulk_read: lane(sizes.bulk_read, Work::Any),
                recent,
            },
            // SQLite has one writer at a time. Queueing for one connection is faster and fairer than its busy loop.
            Dialect::Sqlite => {
                let write = lane(1, Work::Any);
                let (read, bulk_read) = (lane(2, Work::Any), lane(2, Work::Any));
                Self { pulse: write.clone(), bulk_write: write.clone(), write, read, bulk_read, recent }
            }
        })
    }
}

fn dialect(database: &Database) -> Dialect {
    if database.file().is_some() { Dialect::Sqlite } else { Dialect::Postgres }
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Any,
    Quick,
    /// Quick, and not worth waiting for the disk.
    Fleeting,
}

fn lane(options: &AnyConnectOptions, dialect: Dialect, size: u32, work: Work, health: &Arc<Health>) -> Lane {
    let judge = health.clone();
    let quick = work != Work::Any;
    let setup = if dialect == Dialect::Sqlite { SQLITE_SETUP } else { POSTGRES_SETUP };
    let pool = AnyPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(Duration::from_secs(if quick { 5 } else { 45 }))
        // A ping before every statement would double the round trips. One that sat idle may predate a restart.
        .test_before_acquire(false)
        .before_acquire(move |connection, about| {
            let is_trusted = !judge.distrusts(about.age);
            Box::pin(async move {
                if is_trusted && about.idle_for > Duration::from_secs(1) {
                    connection.ping().await?;
                }
                Ok(is_trusted)
            })
        })
        .after_connect(move |connection, _| {
            Box::pin(async move {
                if work == Work::Fleeting {
                    connection.execute("SET synchronous_commit = off").await?;
                }
                connection.execute(setup).await.map(drop)
            })
        });
    let turns = quick.then(|| tokio::sync::Semaphore::new(size as usize).into());
    Lane { pool: pool.connect_lazy_with(options.clone()), dialect, turns, health: health.clone() }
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
    let late = |_| Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()));
    match tokio::time::timeout(CONNECT_TIMEOUT, look).await.unwrap_or_else(late) {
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
    let migrations = MIGRATIONS.into_iter().zip(1..).map(|((name, only, text), version)| {
        let text = if only.is_none_or(|only| only == dialect(database)) { text } else { "SELECT 1" };
        Migration::new(version, name.into(), MigrationType::Simple, text.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    migrator.dangerous_set_table_name("coppice_migrations");
    // `run` is not `Send`, which a caller that spawns the start needs.
    migrator.run_direct(None, connection, false).await.map_err(|error| unusable(error.into()))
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

fn warn_of_network_filesystem(path: &Path) {
    if let Some(kind) = rustix::fs::statfs(path).ok().as_ref().and_then(network_filesystem) {
        tracing::warn!(
            "{} is on {kind}, where SQLite's locks are not reliable and the file can be corrupted; \
             use a local disk, or Postgres",
            path.display()
        );
    }
}

#[cfg(target_os = "linux")]
fn network_filesystem(about: &rustix::fs::StatFs) -> Option<&'static str> {
    match about.f_type as u32 {
        0x6969 => Some("NFS"),
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => Some("SMB"),
        0x0bd0_0bd0 => Some("Lustre"),
        0x4750_4653 => Some("GPFS"),
        0x00c3_6400 => Some("CephFS"),
        _ => None,
    }
}

#[cfg(not(target_os = "linux"))]
fn network_filesystem(about: &rustix::fs::StatFs) -> Option<&'static str> {
    match about.f_fstypename.map(|byte| byte as u8) {
        name if name.starts_with(b"nfs") => Some("NFS"),
        name if name.starts_with(b"smbfs") => Some("SMB"),
        _ => None,
    }
}
