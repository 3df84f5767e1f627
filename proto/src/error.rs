//! How a call to the coordinator fails.

use std::error::Error;
use std::io;

use rustls::CertificateError;
use tonic::Code;

use crate::Malformed;

/// The metadata key that marks the `UNAVAILABLE` of a coordinator that is running while its database fails.
pub const DATABASE_FAULT: &str = "coppice-database-fault";

pub(crate) const NO_FINGERPRINT: &str = "\
    hint: give a token that ends with the coordinator's fingerprint, in COPPICE_TOKEN or --token-file. To the end of one \
    from release 0.2.0 or earlier, or one of your own making, add the `@sha256:...` that `coppice serve` prints when it \
    starts. For a coordinator with a certificate from your own authority, give --tls-ca";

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
    /// The token is missing, wrong, too weak for this call, or for another coordinator.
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
        let causes = std::iter::successors(status.source(), |&error| error.source());
        if let Some(refusal) = causes.clone().find_map(tls_error).and_then(|error| untrusted(url, error)) {
            return Self::Unauthorized(refusal);
        }
        if let Some(root) = causes.last() {
            return Self::Unavailable { url: url.to_owned(), cause: root.to_string() };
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

/// An I/O error leaves what it wraps out of its chain of sources.
fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    error.downcast_ref().or_else(|| tls_error(error.downcast_ref::<io::Error>()?.get_ref()?))
}

/// The message for a handshake that trying again will not mend.
fn untrusted(url: &str, error: &rustls::Error) -> Option<String> {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure) => Some(format!(
            "the certificate at {url} is not the one that the token names, so nothing was sent\n\
             hint: the token is another coordinator's, or someone stands in between. If the admin has changed the \
             certificate, ask for the token's new ending"
        )),
        rustls::Error::InvalidCertificate(why) => {
            Some(format!("the certificate at {url} is not trusted ({why}), so nothing was sent\n{NO_FINGERPRINT}"))
        }
        rustls::Error::InvalidMessage(_) => Some(format!(
            "what listens at {url} does not speak TLS, so nothing was sent\n\
             hint: check the address, and upgrade a coordinator of release 0.2.0 or earlier"
        )),
        _ => None,
    }
}
