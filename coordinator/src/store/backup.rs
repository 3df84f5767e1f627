//! Backup and restore. A backup of either database is a SQLite database of the same schema, and restores into either.

use std::path::Path;
use std::time::Duration;

use futures_util::{TryFutureExt, TryStreamExt};
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{AnyConnection, AssertSqlSafe, Column, Connection, Executor, Row, ValueRef};

use super::Store;
use super::lane::Transaction;
use super::open::connect;
use super::sql::{Value, sql};
use crate::error::{Result, in_time};
use crate::{Database, SetupError};

/// For the next few rows of the source.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

/// Each table after those that it refers to, with its rows to an INSERT. Workers register again and checkpoints only
/// save time, so neither is copied.
const TABLES: [(&str, usize); 14] = [
    ("meta", 1),
    ("splits", 200),
    ("split_chunks", 1),
    ("studies", 1),
    ("study_splits", 200),
    ("datasets", 200),
    ("jobs", 200),
    ("attempts", 200),
    ("results", 200),
    ("outputs", 1),
    ("members", 200),
    ("submissions", 200),
    ("study_repeats", 200),
    ("study_runs", 200),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copied {
    pub studies: u64,
    pub splits: u64,
    pub results: u64,
}

/// Writes one moment of `database` to a new file, which appears only once it is whole. Coordinators may keep running.
///
/// Until then it is in `scratch`, an empty folder on the same disk.
pub async fn backup(database: &Database, file: &Path, scratch: &Path) -> Result<Copied, SetupError> {
    if file.symlink_metadata().is_ok() {
        return Err(SetupError::BadSettings(format!("{} exists already; choose another name", file.display())));
    }
    let _claim = database.file().filter(|file| file.is_file()).map(|_| database.claim()).transpose()?;
    let source = open_source(database).await?;
    let partial = scratch.join("partial");
    let copied = copy(source, database, &Database::sqlite(&partial)).await?;
    // Without a write-ahead log, the file is whole by itself and can be read from a read-only disk.
    let (mut connection, _) = connect(&Database::sqlite(&partial)).await?;
    let sealed = connection.execute("PRAGMA journal_mode = DELETE").await.map(drop).and(connection.close().await);
    sealed.map_err(|error| Database::sqlite(file).unusable(error))?;
    std::fs::rename(&partial, file).map_err(SetupError::file(file))?;
    Ok(copied)
}

/// Fills an empty `database` from a backup, wholly or not at all.
pub async fn restore(file: &Path, database: &Database) -> Result<Copied, SetupError> {
    let from = Database::sqlite(file);
    let source = open_source(&from).await?;
    let _claim = database.claim()?;
    copy(source, &from, database).await
}

/// An older schema will do: a migration only adds tables, and columns that have defaults.
async fn open_source(database: &Database) -> Result<AnyConnection, SetupError> {
    match connect(database).await? {
        (_, 0) => Err(SetupError::BadSettings(format!("{database} is not a database of Coppice"))),
        (connection, _) => Ok(connection),
    }
}

async fn copy(mut source: AnyConnection, from: &Database, to: &Database) -> Result<Copied, SetupError> {
    let store = Store::open(to).await?;
    let copy = async {
        let (mut target, studies) = store.lock_studies().await?;
        if !studies.is_empty() || target.row::<i64>(sql("SELECT 1 FROM splits LIMIT 1")).await?.is_some() {
            return Ok(None);
        }
        let postgres = from.file().is_none();
        let begin = if postgres { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" } else { "BEGIN" };
        in_time(READ_TIMEOUT, source.execute(begin)).await?;
        target.run(sql("DELETE FROM meta")).await?;
        target.run(sql("DELETE FROM members")).await?;
        let mut copied = Copied::default();
        for (table, batch) in TABLES {
            if !has_table(&mut source, table, postgres).await? {
                continue;
            }
            let rows = copy_table(&mut source, &mut target, table, batch).await?;
            match table {
                "studies" => copied.studies = rows,
                "splits" => copied.splits = rows,
                "results" => copied.results = rows,
                _ => {}
            }
        }
        // Workers may hold leases on jobs made after the backup. Their ids must not be given to other jobs.
        target.run(sql("UPDATE meta SET next_id = next_id + 1000000000")).await?;
        target.commit().await?;
        store.adopt_older_studies().await.map(|()| Some(copied))
    };
    let copied: Result<_> = copy.await;
    store.close().await;
    let _ = source.close().await;
    match copied.map_err(|error| to.unusable(error)) {
        Ok(Some(copied)) => Ok(copied),
        Ok(None) => Err(SetupError::BadSettings(format!("{to} is not empty; restore into a new database"))),
        Err(SetupError::Database { cause, .. }) => {
            Err(SetupError::Database { database: format!("{from} or {to}"), cause })
        }
        Err(error) => Err(error),
    }
}

/// An older release's database lacks some.
async fn has_table(source: &mut AnyConnection, table: &str, is_postgres: bool) -> Result<bool> {
    let count = match is_postgres {
        true => "SELECT count(to_regclass($1))",
        false => "SELECT count(*) FROM sqlite_schema WHERE name = $1",
    };
    Ok(in_time(READ_TIMEOUT, sqlx::query_scalar::<_, i64>(count).bind(table).fetch_one(source)).await? > 0)
}

async fn copy_table(source: &mut AnyConnection, target: &mut Transaction, table: &str, batch: usize) -> Result<u64> {
    let mut batches = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(source).try_chunks(batch);
    let mut count = 0;
    while let Some(rows) = in_time(READ_TIMEOUT, batches.try_next().map_err(|error| error.1)).await? {
        // The names come from the backup, so they are quoted.
        let names = rows[0].columns().iter().map(|column| format!("\"{}\"", column.name().replace('"', "\"\"")));
        let names: Vec<_> = names.collect();
        let marks: Vec<_> = (1..=rows.len() * names.len()).map(|number| format!("${number}")).collect();
        let tuples: Vec<_> = marks.chunks(names.len()).map(|marks| marks.join(",")).collect();
        let text = format!("INSERT INTO {table} ({}) VALUES ({})", names.join(","), tuples.join("),("));
        let (mut insert, mut bytes) = (sqlx::query(AssertSqlSafe(text)), 0);
        for row in &rows {
            for column in 0..names.len() {
                let value = value(row, column)?;
                bytes += value.bytes();
                insert = value.bind_to(insert);
            }
        }
        count += target.execute(bytes, insert).await?;
    }
    Ok(count)
}

fn value(row: &AnyRow, column: usize) -> sqlx::Result<Value> {
    Ok(match row.try_get_raw(column)?.type_info().kind() {
        AnyTypeInfoKind::Integer | AnyTypeInfoKind::BigInt => Value::Int(row.try_get(column)?),
        AnyTypeInfoKind::Double => Value::Float(row.try_get(column)?),
        AnyTypeInfoKind::Blob => Value::Bytes(row.try_get(column)?),
        _ => Value::Text(row.try_get(column)?),
    })
}
