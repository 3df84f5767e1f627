//! How a coordinator fails to start, and how a request fails.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use coppice_proto::DATABASE_FAULT;
use coppice_study::SplitHash;
use tonic::Code;

/// A failure to start, back up or restore. No message holds a password.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("{0}")]
    BadSettings(String),
    #[error("cannot listen on {address}: {source}; stop what is using it, or choose another address with --listen")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("cannot use the database {database}: {cause}")]
    Database { database: String, cause: String },
    #[error("the database {0} was written by a newer release of Coppice, and was left untouched; upgrade Coppice")]
    NewerDatabase(String),
    #[error("cannot use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("the system gives no random numbers for a token: {0}")]
    Random(getrandom::Error),
    #[error("cannot make a certificate: {0}")]
    Certificate(rcgen::Error),
}

impl SetupError {
    /// Whether the cure is for the user to change what they gave.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::BadSettings(_) | Self::NewerDatabase(_) | Self::File { .. })
    }

    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its database failed: {}", database_words(.0))]
    Database(#[from] sqlx::Error),
    #[error("the study changed while it was being read; try again")]
    Changed,
    #[error("the upload was cut off; try again")]
    CutOff,
    #[error("{0}")]
    Invalid(String),
    /// The request is well formed, but not for this coordinator or this study's state.
    #[error("{0}")]
    Unfit(String),
    /// The caller's token is good, but not for this study.
    #[error("{0}")]
    Forbidden(String),
    #[error("there is no member named {0:?}; `coppice token list` shows them")]
    NoMember(String),
    #[error("there is no study named {name:?}{hint}")]
    NoStudy { name: String, hint: String },
    #[error("the study has been deleted")]
    Deleted,
    #[error("the coordinator has no split {0}")]
    NoSplit(SplitHash),
    #[error("the coordinator does not know the worker {0:?}")]
    NoWorker(String),
    #[error("another process has joined as the worker {0:?}; give each worker that runs at once an id of its own")]
    Superseded(String),
    #[error("the analysis failed: {0}")]
    Analysis(String),
    #[error("the database holds a record that cannot be read: {0}")]
    Damaged(String),
    #[error("the coordinator cannot use its temporary folder: {0}; free some space, or set TMPDIR for it")]
    Spool(#[from] io::Error),
    #[error("a task of the coordinator ended early: {0}")]
    Task(#[from] tokio::task::JoinError),
}

impl Error {
    pub fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    /// The one place that says whether a client should try again: only after `Unavailable`.
    pub fn code(&self) -> Code {
        match self {
            Self::Database(_) | Self::Changed | Self::CutOff => Code::Unavailable,
            Self::Task(error) if error.is_cancelled() => Code::Unavailable,
            Self::Invalid(_) => Code::InvalidArgument,
            Self::Unfit(_) => Code::FailedPrecondition,
            Self::Forbidden(_) => Code::PermissionDenied,
            Self::NoMember(_) | Self::NoStudy { .. } | Self::Deleted | Self::NoSplit(_) | Self::NoWorker(_) => {
                Code::NotFound
            }
            Self::Superseded(_) => Code::AlreadyExists,
            Self::Analysis(_) | Self::Damaged(_) | Self::Spool(_) | Self::Task(_) => Code::DataLoss,
        }
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> Self {
        // The message travels in a header, and a client drops the connection over one that is too long.
        let message = clipped(&error.to_string(), 1000);
        if matches!(error, Error::Database(_)) { database_fault(message) } else { Self::new(error.code(), message) }
    }
}

pub fn database_fault(message: impl Into<String>) -> tonic::Status {
    let mut status = tonic::Status::unavailable(message);
    status.metadata_mut().insert(DATABASE_FAULT, 1.into());
    status
}

/// The error of a statement or a connection that was given up.
pub fn silence() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "it gave no answer in time").into()
}

pub fn is_silence(error: &sqlx::Error) -> bool {
    matches!(error, sqlx::Error::Io(error) if error.kind() == io::ErrorKind::TimedOut)
}

pub async fn in_time<T>(limit: Duration, answer: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    tokio::time::timeout(limit, answer).await.unwrap_or_else(|_| Err(silence()))
}

/// What the database itself said, where it said anything.
pub fn database_words(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}

/// Text from outside, made fit to store: Postgres refuses NUL.
pub fn clipped(text: &str, most_chars: usize) -> String {
    text.chars().take(most_chars).map(|c| if c == '\0' { '\u{fffd}' } else { c }).collect()
}
