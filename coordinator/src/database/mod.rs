//! Which database to use, named in a way that is safe to print.

mod advice;
mod claim;
mod libpq;
mod postgres;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use sqlx::any::AnyConnectOptions;

pub use self::advice::SESSION_POOLING;
pub use self::claim::Claim;
use self::postgres::Postgres;
use crate::SetupError;
use crate::error::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Parses from `postgres://...`, `sqlite:PATH` or a plain path. `Display` and `Debug` leave the password out.
#[derive(Clone)]
pub struct Database {
    kind: Kind,
    connections: u32,
}

#[derive(Clone)]
enum Kind {
    Sqlite(PathBuf),
    Postgres(Box<Postgres>),
}

impl Database {
    pub const DEFAULT_CONNECTIONS: u32 = 28;
    /// Each of the five kinds of work needs one, so that none can hold up another.
    pub const CONNECTIONS: RangeInclusive<u32> = 5..=1000;

    fn of(kind: Kind) -> Self {
        Self { kind, connections: Self::DEFAULT_CONNECTIONS }
    }

    /// The file is created, with its folder, when a coordinator starts.
    pub fn sqlite(path: impl Into<PathBuf>) -> Self {
        Self::of(Kind::Sqlite(path.into()))
    }

    /// Sets the most connections that a coordinator opens to Postgres. It makes no difference to SQLite.
    pub fn with_connections(self, connections: u32) -> Result<Self, SetupError> {
        if !Self::CONNECTIONS.contains(&connections) {
            let (least, most) = Self::CONNECTIONS.into_inner();
            return Err(SetupError::BadSettings(format!(
                "the database's connections must number from {least} to {most}"
            )));
        }
        Ok(Self { connections, ..self })
    }

    pub(crate) fn connections(&self) -> u32 {
        self.connections
    }

    pub fn has_password(&self) -> bool {
        matches!(&self.kind, Kind::Postgres(postgres) if postgres.has_password_in_url)
    }

    pub(crate) fn connect_timeout(&self) -> Duration {
        let Kind::Postgres(postgres) = &self.kind else { return CONNECT_TIMEOUT };
        postgres.connect_timeout.unwrap_or(CONNECT_TIMEOUT)
    }

    /// Keeps other machines from a SQLite file while the claim lasts. Postgres needs none.
    pub(crate) fn claim(&self) -> Result<Option<Claim>, SetupError> {
        self.file().map(Claim::of).transpose()
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Kind::Sqlite(path) = &self.kind { Some(path) } else { None }
    }

    /// A SQLite file must exist by now.
    pub(crate) fn options(&self) -> Result<AnyConnectOptions, SetupError> {
        match &self.kind {
            Kind::Postgres(postgres) => Ok(postgres.options.clone()),
            Kind::Sqlite(path) => {
                let path = path.canonicalize().map_err(SetupError::file(path))?;
                let escape = |&byte: &u8| match byte {
                    b'/' => "/".to_owned(),
                    _ => format!("%{byte:02x}"),
                };
                let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
                format!("sqlite://{escaped}").parse().map_err(|error: sqlx::Error| self.unusable(error))
            }
        }
    }

    pub(crate) fn unusable(&self, error: impl Into<Error>) -> SetupError {
        let error = error.into();
        let cure = if let Error::Database(error) = &error { advice::cure(error) } else { None };
        let mut cause = match error {
            Error::Database(sqlx::Error::Database(error)) => error.message().to_owned(),
            Error::Database(error) => error.to_string(),
            error => error.to_string(),
        };
        cause.extend(cure.map(|cure| format!("\nhint: {cure}")));
        SetupError::Database { database: self.to_string(), cause }
    }
}

impl FromStr for Database {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        // The text is never quoted, because it may hold a password.
        let bad = || {
            let forms = "postgres://USER@HOST:PORT/NAME, with special characters percent-encoded, or sqlite:FILE";
            SetupError::BadSettings(format!("the database's URL must look like {forms}"))
        };
        if let Some(url) = text.strip_prefix("postgres://").or_else(|| text.strip_prefix("postgresql://")) {
            let refuse = |problem| SetupError::BadSettings(format!("the database cannot be used: {problem}"));
            let postgres = Postgres::resolve(url, &|name| std::env::var(name).ok()).map_err(refuse)?;
            return Ok(Self::of(Kind::Postgres(Box::new(postgres))));
        }
        match text.strip_prefix("sqlite://").or_else(|| text.strip_prefix("sqlite:")) {
            Some("" | ":memory:") => Err(bad()),
            Some(path) => Ok(Self::sqlite(path.split_once("?mode=").map_or(path, |(path, _)| path))),
            None if text.is_empty() || text.contains([':', '=', '@']) => Err(bad()),
            None => Ok(Self::sqlite(text)),
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Kind::Postgres(postgres) => postgres.fmt(f),
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
