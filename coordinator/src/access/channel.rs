//! How a request travelled.

use axum::http::HeaderMap;

/// The server adds it to every request.
#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Encrypted,
    /// Plain HTTP from this machine, or from a proxy that the admin vouches for.
    Private,
    /// Plain HTTP from another machine. It is only told to use TLS.
    Exposed,
}

impl Channel {
    /// Behind a proxy that ends TLS, only the proxy knows the scheme. A false one misleads its sender alone.
    pub(super) fn is_https(self, headers: &HeaderMap) -> bool {
        self == Self::Encrypted || headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
    }
}
