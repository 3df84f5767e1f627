//! Which database to use, named in a way that is safe to print.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use sqlx::any::AnyConnectOptions;

use crate::SetupError;
use crate::error::Error;

/// Parses from `postgres://...`, `sqlite:PATH` or a plain path. `Display` and `Debug` leave the password out.
#[derive(Clone)]
pub struct Database(Kind);

#[derive(Clone)]
enum Kind {
    Sqlite(PathBuf),
    Postgres(Box<AnyConnectOptions>),
}

impl Database {
    /// The file is created, with its folder, when a coordinator starts.
    pub fn sqlite(path: impl Into<PathBuf>) -> Self {
        Self(Kind::Sqlite(path.into()))
    }

    pub fn has_password(&self) -> bool {
        let Kind::Postgres(options) = &self.0 else { return false };
        let url = &options.database_url;
        url.password().is_some() || url.query_pairs().any(|(key, _)| key == "password")
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Kind::Sqlite(path) = &self.0 { Some(path) } else { None }
    }

    /// A SQLite file must exist by now.
    pub(crate) fn options(&self) -> Result<AnyConnectOptions, SetupError> {
        match &self.0 {
            Kind::Postgres(options) => Ok((**options).clone()),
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
        let cause = match error.into() {
            Error::Database(sqlx::Error::Database(error)) => error.message().to_owned(),
            Error::Database(error) => error.to_string(),
            error => error.to_string(),
        };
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
        if text.starts_with("postgres://") || text.starts_with("postgresql://") {
            let options: AnyConnectOptions = text.parse().map_err(|_| bad())?;
            // A `/` or `#` in a password ends the host early, and the rest would be printed as the database's name.
            let url = &options.database_url;
            let stray = url.path().contains('@') || url.fragment().is_some();
            return if stray { Err(bad()) } else { Ok(Self(Kind::Postgres(Box::new(options)))) };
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
        match &self.0 {
            Kind::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Kind::Postgres(options) => {
                let mut url = options.database_url.clone();
                let _ = url.set_password(None);
                url.set_query(None);
                url.fmt(f)
            }
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
