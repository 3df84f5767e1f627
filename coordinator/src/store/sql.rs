//! Statements with named parameters, and all that differs between Postgres and SQLite when one runs.
//!
//! In a statement, `:name` is a bound value, `:now` is the database's clock and `:skip_locked` ends a subquery that
//! picks rows to update. A name bound with [`Sql::table`] stands for a table whose column `value` holds JSON arrays,
//! and `:each(column)` does the same for a column that holds a JSON array.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use coppice_study::{SplitHash, Tool, Toolset};
use serde::Serialize;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AssertSqlSafe, Row};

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
    pub fn bytes(&self) -> usize {
        match self {
            Self::Int(_) | Self::Float(_) | Self::Text(None) => 8,
            Self::Text(Some(text)) | Self::Table(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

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

    /// Other text, with the same values.
    pub fn reworded(&self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { text: reword(&self.text), values: self.values.clone() }
    }

    /// The size of its values.
    pub fn bytes(&self) -> usize {
        self.values.iter().map(|(_, value)| value.bytes()).sum()
    }

    pub fn query(self, dialect: Dialect) -> Query<'static, Any, AnyArguments> {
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
cells!(Option<i64> = Option<i64>, SplitHash = String);

impl Cell for Toolset {
    fn read(row: &AnyRow, column: usize) -> sqlx::Result<Self> {
        String::read(row, column)?.parse().map_err(|error| sqlx::Error::Decode(Box::new(error)))
    }
}

impl Cell for Vec<Tool> {
    fn read(row: &AnyRow, column: usize) -> sqlx::Result<Self> {
        serde_json::from_str(&String::read(row, column)?).map_err(|error| sqlx::Error::Decode(error.into()))
    }
}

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
