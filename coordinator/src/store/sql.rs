//! Statements with named parameters, and all that differs between Postgres and SQLite when one runs.
//!
//! In a statement, `:name` is a bound value, `:now` is the database's clock and `:skip_locked` ends a subquery that
//! picks rows to update. A name bound with [`Sql::table`] stands for a table whose column `value` holds JSON arrays,
//! and `:each(column)` does the same for a column that holds a JSON array.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use coppice_proto::CHUNK_BYTES;
use serde::Serialize;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Connection, Row};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Semaphore;

use super::health::Health;
use crate::error::{Error, Result};

/// Ends the wait on a connection to Postgres that has gone silent, which TCP alone takes a quarter of an hour to do.
const QUICK_TIMEOUT: Duration = Duration::from_secs(30);
/// For a server to say why it takes no connection.
const EXCUSE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    Sqlite,
}

#[derive(Clone)]
pub enum Value {
    Int(i64),
    Float(f64),
    Text(Option<String>),
    Bytes(Vec<u8>),
    Table(String),
}

macro_rules! values {
    ($($name:ident: $from:ty => $value:expr;)*) => {
        $(impl From<$from> for Value {
            fn from($name: $from) -> Self {
                $value
            }
        })*
    };
}

values! {
    number: i64 => Self::Int(number);
    number: u32 => Self::Int(number.into());
    number: u64 => Self::Int(number.try_into().unwrap_or(i64::MAX));
    number: usize => (number as u64).into();
    time: Duration => (time.as_millis() as u64).into();
    number: f64 => Self::Float(number);
    text: &str => Self::Text(Some(text.to_owned()));
    text: &String => text.as_str().into();
    text: Option<&str> => Self::Text(text.map(str::to_owned));
    bytes: Vec<u8> => Self::Bytes(bytes);
}

impl Value {
    pub fn bind_to(self, query: Query<'_, Any, AnyArguments>) -> Query<'_, Any, AnyArguments> {
        match self {
            Self::Int(number) => query.bind(number),
            Self::Float(number) => query.bind(number),
            Self::Text(text) => query.bind(text),
            Self::Bytes(bytes) => query.bind(bytes),
            Self::Table(json) => query.bind(json),
        }
    }
}

#[derive(Clone)]
pub struct Sql {
    text: String,
    values: Vec<(&'static str, Value)>,
}

/// The text must be ours alone: everything from outside is bound.
pub fn sql(text: impl Into<String>) -> Sql {
    Sql { text: text.into(), values: Vec::new() }
}

impl Sql {
    pub fn bind(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.values.push((name, value.into()));
        self
    }

    /// Binds any number of tuples as one value, so that the statement is prepared once.
    pub fn table(self, name: &'static str, rows: impl IntoIterator<Item = impl Serialize>) -> Self {
        let json = serde_json::to_string(&Vec::from_iter(rows)).expect("tuples of text and numbers are valid JSON");
        self.bind(name, Value::Table(json))
    }

    fn query(self, dialect: Dialect) -> Query<'static, Any, AnyArguments> {
        let postgres = dialect == Dialect::Postgres;
        let mut pieces = self.text.split(':');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) =
                piece.split_at(piece.find(|c: char| !c.is_ascii_lowercase() && c != '_').unwrap_or(piece.len()));
            let mut rest = Cow::Borrowed(rest);
            let bound = self.values.iter().zip(1..).find(|((bound_name, _), _)| *bound_name == name);
            let _ = match (name, bound) {
                (_, Some(((_, Value::Table(_)), n))) if postgres => write!(text, "jsonb_array_elements(${n}::jsonb)"),
                (_, Some(((_, Value::Table(_)), n))) => write!(text, "json_each(${n})"),
                (_, Some((_, n))) => write!(text, "${n}"),
                ("now", _) if postgres => write!(text, "(date_part('epoch', statement_timestamp()) * 1000)::bigint"),
                ("now", _) => write!(text, "CAST(unixepoch('subsec') * 1000 AS INTEGER)"),
                ("each", _) if postgres => {
                    rest = rest.replacen(')', "::jsonb)", 1).into();
                    text.write_str("jsonb_array_elements")
                }
                ("each", _) => text.write_str("json_each"),
                ("skip_locked", _) => text.write_str(if postgres { "FOR UPDATE SKIP LOCKED" } else { "" }),
                // SQLite would take a parameter that was never bound for NULL.
                _ => write!(text, "unbound_parameter({name})"),
            };
            text.push_str(&rest);
        }
        self.values.into_iter().fold(sqlx::query(AssertSqlSafe(text)), |query, (_, value)| value.bind_to(query))
    }
}

/// A type that a column can be read as.
pub trait Cell: Sized {
    fn read(row: &AnyRow, column: usize) -> sqlx::Result<Self>;
}

pub trait FromRow: Sized {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self>;
}

macro_rules! cells {
    ($($type:ty = $stored:ty),*) => {
        $(impl Cell for $type {
            fn read(row: &AnyRow, column: usize) -> sqlx::Result<Self> {
                Self::try_from(row.try_get::<$stored, _>(column)?).map_err(|error| sqlx::Error::Decode(error.into()))
            }
        })*
    };
}

cells!(i64 = i64, u64 = i64, u32 = i64, f64 = f64, String = String, Option<String> = Option<String>, Vec<u8> = Vec<u8>);
cells!(Option<i64> = Option<i64>, coppice_study::SplitHash = String);

impl<T: Cell> FromRow for T {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        T::read(row, 0)
    }
}

impl<A: Cell, B: Cell> FromRow for (A, B) {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok((A::read(row, 0)?, B::read(row, 1)?))
    }
}

/// Declares a struct whose fields are read from the columns of the same names.
macro_rules! row {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])* $vis struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::store::sql::FromRow for $name {
            fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
                let column = |name: &str| sqlx::Row::try_column(row, name).map(sqlx::Column::ordinal);
                Ok(Self { $($field: $crate::store::sql::Cell::read(row, column(stringify!($field))?)?,)* })
            }
        }
    };
}
pub(super) use row;

async fn fetch<T: FromRow>(connection: &mut AnyConnection, dialect: Dialect, sql: Sql) -> Result<Vec<T>> {
    // Always to the end: SQLite commits a statement only once its last row has been stepped past.
    let rows = sql.query(dialect).fetch_all(connection).await?;
    rows.iter().map(T::from_row).collect::<sqlx::Result<_>>().map_err(Error::damaged)
}

/// A pool of connections for one kind of work, so that one kind cannot starve another.
#[derive(Clone)]
pub struct Lane {
    pub pool: AnyPool,
    pub dialect: Dialect,
    /// For a lane whose statements are all short. They queue here and not in the pool, whose short timeout then means
    /// that the database is away, and never that it is busy.
    pub turns: Option<Arc<Semaphore>>,
    pub health: Arc<Health>,
}

impl Lane {
    pub async fn rows<T: FromRow>(&self, sql: Sql) -> Result<Vec<T>> {
        self.health.observe(self.fetch_in_turn(sql).await)
    }

    async fn fetch_in_turn<T: FromRow>(&self, sql: Sql) -> Result<Vec<T>> {
        let Some(turns) = &self.turns else { return fetch(&mut *self.acquire().await?, self.dialect, sql).await };
        let _turn =
            tokio::time::timeout(QUICK_TIMEOUT, turns.acquire()).await.map_err(|_| sqlx::Error::PoolTimedOut)?;
        let mut connection = self.acquire().await?;
        let fetched = tokio::time::timeout(QUICK_TIMEOUT, fetch(&mut connection, self.dialect, sql)).await;
        fetched.unwrap_or_else(|_| {
            drop(connection.detach());
            Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()).into())
        })
    }

    async fn acquire(&self) -> Result<PoolConnection<Any>> {
        match self.pool.acquire().await {
            Err(error) => Err(self.explain(error).await),
            Ok(connection) => Ok(connection),
        }
    }

    /// The pool keeps trying a server that is full or starting, and then reports only that its time is up.
    async fn explain(&self, error: sqlx::Error) -> Error {
        if !matches!(error, sqlx::Error::PoolTimedOut) || self.dialect == Dialect::Sqlite {
            return error.into();
        }
        let options = self.pool.connect_options();
        let excuse = tokio::time::timeout(EXCUSE_TIMEOUT, AnyConnection::connect_with(&options)).await;
        excuse.ok().and_then(Result::err).unwrap_or(error).into()
    }

    pub async fn row<T: FromRow>(&self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    pub async fn run(&self, sql: Sql) -> Result<()> {
        self.rows::<i64>(sql).await.map(drop)
    }

    /// Runs `guard`, an UPDATE, and only if it changes a row, `followers` too, all in one commit. They share the
    /// guard's values, and each must select from `guard`. On Postgres this is one statement and one round trip.
    pub async fn guarded(&self, guard: Sql, followers: &[&str]) -> Result<bool> {
        let Sql { text, values } = guard;
        if self.dialect == Dialect::Postgres {
            let steps: String = followers.iter().zip(0..).map(|(step, n)| format!(", step{n} AS ({step})")).collect();
            let text = format!("WITH guard AS ({text} RETURNING 1){steps} SELECT 1 FROM guard");
            return Ok(self.row::<i64>(Sql { text, values }).await?.is_some());
        }
        let mut transaction = self.begin().await?;
        if transaction.run(Sql { text, values: values.clone() }).await? == 0 {
            return Ok(false);
        }
        for step in followers {
            transaction.run(Sql { text: format!("WITH guard AS (SELECT 1) {step}"), values: values.clone() }).await?;
        }
        transaction.commit().await.map(|()| true)
    }

    /// Call this only from a task that runs to its end: a cancelled `begin` can leave its transaction open.
    pub async fn begin(&self) -> Result<Transaction> {
        // SQLite fails at once, without waiting, when a transaction that began by reading finds another writer.
        let begin = if self.dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
        match self.pool.begin_with(begin).await {
            Ok(inner) => Ok(Transaction { inner, dialect: self.dialect, health: self.health.clone() }),
            Err(error) => self.health.observe(Err(self.explain(error).await)),
        }
    }
}

/// Rolls back unless it is committed.
pub struct Transaction {
    pub inner: sqlx::Transaction<'static, Any>,
    dialect: Dialect,
    health: Arc<Health>,
}

impl Transaction {
    pub async fn rows<T: FromRow>(&mut self, sql: Sql) -> Result<Vec<T>> {
        self.health.observe(fetch(&mut self.inner, self.dialect, sql).await)
    }

    pub async fn row<T: FromRow>(&mut self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    /// Returns the number of rows changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        let outcome = sql.query(self.dialect).execute(&mut *self.inner).await;
        Ok(self.health.observe(outcome.map_err(Error::from))?.rows_affected())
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

    pub async fn commit(self) -> Result<()> {
        self.health.observe(self.inner.commit().await.map_err(Error::from))
    }
}
