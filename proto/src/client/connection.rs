//! Where a coordinator is, and how a client knows that it has reached the right one.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Uri};

use super::pinning::Pinned;
use crate::error::NO_FINGERPRINT;
use crate::{ClientError, DEFAULT_ADDRESS, Token};

/// It is longer than the usual pause between heartbeats, so that a worker whose link is sound sends no pings.
const PING_AFTER: Duration = Duration::from_secs(6);
/// A connection that has gone silent is dropped after this and [`PING_AFTER`] together, which is less than a lease.
const PING_TIMEOUT: Duration = Duration::from_secs(8);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const DEFAULT_PORT: u16 = 7420;

/// Only a token without a fingerprint, on its way to loopback, ever travels without TLS.
#[derive(Clone, Debug)]
pub struct Connection {
    /// `HOST`, `HOST:PORT`, `http://HOST:PORT` or `https://HOST:PORT`. Without a scheme the port defaults to 7420.
    pub url: String,
    pub token: Option<Token>,
    /// A PEM file of the certificates to trust in place of the system's, for a token without a fingerprint.
    pub tls_ca: Option<PathBuf>,
}

/// A checked [`Connection::url`].
pub struct Address {
    /// As a browser should open it: on loopback, `http://` spares it a warning.
    pub url: String,
    /// An IPv6 address is without its brackets.
    pub host: String,
    pub port: u16,
    /// Whether it means a different machine on each machine.
    pub is_loopback: bool,
}

impl Connection {
    pub fn new(url: impl Into<String>, token: Option<Token>) -> Self {
        Self { url: url.into(), token, tls_ca: None }
    }

    pub fn address(&self) -> Result<Address, ClientError> {
        // The URL is not quoted, because a mistaken one may hold a password.
        let bad = || ClientError::BadSettings(format!("the coordinator's address must look like {DEFAULT_ADDRESS}"));
        let uri: Uri = self.url.trim().trim_end_matches('/').parse().map_err(|_| bad())?;
        let authority = uri.authority().ok_or_else(bad)?;
        let port_fits = authority.port().is_some() || authority.as_str() == authority.host();
        if !port_fits || authority.as_str().contains('@') || !matches!(uri.path(), "" | "/") || uri.query().is_some() {
            return Err(bad());
        }
        let host = authority.host().trim_matches(['[', ']']).to_owned();
        let is_loopback = match host.parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => host.eq_ignore_ascii_case("localhost"),
        };
        let is_plain = is_loopback && self.tls_ca.is_none() && uri.scheme_str() != Some("https");
        let usual_port = match uri.scheme_str() {
            None => DEFAULT_PORT,
            Some("http") if is_plain => 80,
            Some("http" | "https") => 443,
            Some(_) => return Err(bad()),
        };
        let (scheme, port) = (if is_plain { "http" } else { "https" }, authority.port_u16().unwrap_or(usual_port));
        Ok(Address { url: format!("{scheme}://{}:{port}", authority.host()), host, port, is_loopback })
    }

    /// `url` is that of [`Self::address`].
    pub(super) fn endpoint(&self, url: &str) -> Result<Endpoint, ClientError> {
        let unusable = |error: tonic::transport::Error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            ClientError::BadSettings(format!("cannot set up a connection to {url}: {cause}"))
        };
        let fingerprint = self.token.as_ref().and_then(Token::fingerprint);
        // On loopback too, another user may have taken the port.
        let dialled = if fingerprint.is_some() { url.replacen("http:", "https:", 1) } else { url.to_owned() };
        let endpoint = Endpoint::from_shared(dialled)
            .map_err(unusable)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_TIMEOUT)
            .keep_alive_while_idle(true);
        let tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        match (fingerprint, &self.tls_ca) {
            (Some(fingerprint), _) => {
                endpoint.tls_config_with_verifier(tls, Arc::new(Pinned::new(fingerprint))).map_err(unusable)
            }
            (None, _) if url.starts_with("http:") => Ok(endpoint),
            (None, None) => endpoint
                .tls_config(tls.with_native_roots())
                .map_err(|error| ClientError::BadSettings(format!("{}\n{NO_FINGERPRINT}", unusable(error)))),
            (None, Some(path)) => {
                let bad = |why: &str| ClientError::BadSettings(format!("cannot use {} as a CA: {why}", path.display()));
                let pem = std::fs::read_to_string(path).map_err(|error| bad(&error.to_string()))?;
                if !pem.contains("BEGIN CERTIFICATE") {
                    return Err(bad("it holds no PEM certificate"));
                }
                endpoint.tls_config(tls.ca_certificate(Certificate::from_pem(pem))).map_err(unusable)
            }
        }
    }
}
