//! How a call to the coordinator fails.

use std::error::Error;
use std::io;

use tonic::Code;

use crate::Malformed;

/// The metadata key that marks the `UNAVAILABLE` of a coordinator that is running while its database fails.
pub const DATABASE_FAULT: &str = "coppice-database-fault";

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The URL or the CA certificate cannot be used.
    #[error("{0}")]
    BadSettings(String),
    /// The coordinator or the network is down. The same call may succeed later.
    #[error("the coordinator at {url} is not available: {cause}")]
    Unavailable { url: String, cause: String },
    /// The coordinator answered that its database fails. The same call may succeed later.
    #[error("the coordinator at {url} is not available: {cause}")]
    Database { url: String, cause: String },
    /// The token is missing, wrong, or too weak for this call.
    #[error("{0}")]
    Unauthorized(String),
    /// There is no such study, split or worker.
    #[error("{0}")]
    NotFound(String),
    /// Another process has registered under this worker's id.
    #[error("{0}")]
    Superseded(String),
    /// The request is wrong, and will stay so: a bad study, a message too large, an incompatible worker.
    #[error("{0}")]
    Refused(String),
    /// The coordinator could not do it, as when an analysis fails.
    #[error("{0}")]
    Failed(String),
    #[error("the coordinator's answer cannot be read: {0}")]
    Malformed(#[from] Malformed),
    /// A local file or writer failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ClientError {
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Unavailable { .. } | Self::Database { .. })
    }

    /// Whether the cure is for the user to change what they gave.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::BadSettings(_) | Self::Unauthorized(_) | Self::NotFound(_) | Self::Refused(_))
    }

    pub(crate) fn from_status(url: &str, status: &tonic::Status) -> Self {
        let message = status.message().to_owned();
        // A status with a source was made on this side, from a failure of the transport.
        let mut causes = std::iter::successors(status.source(), |&error| error.source());
        if let Some(root) = causes.clone().last() {
            let dropped = url.starts_with("http:") && !causes.any(<dyn Error>::is::<tonic::ConnectError>);
            let hint = if dropped { " (if it serves TLS, its URL starts with https://)" } else { "" };
            return Self::Unavailable { url: url.to_owned(), cause: format!("{root}{hint}") };
        }
        match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => Self::Unauthorized(message),
            Code::NotFound => Self::NotFound(message),
            Code::AlreadyExists => Self::Superseded(message),
            Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => Self::Refused(message),
            Code::Unimplemented => Self::Refused(format!("{url} is not a coordinator that this release can talk to")),
            Code::DataLoss => Self::Failed(message),
            _ if status.metadata().contains_key(DATABASE_FAULT) => {
                Self::Database { url: url.to_owned(), cause: message }
            }
            _ => Self::Unavailable { url: url.to_owned(), cause: message },
        }
    }
}
