//! The client. It connects on first use and again after any failure; it repeats no call by itself but an
//! upload that was cut off.

mod members;
mod session;
mod studies;
mod upload;

use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri};

pub use self::session::{Session, WorkerInfo};
pub use self::studies::ExportStream;
use crate::wire::watch_client::WatchClient;
use crate::wire::work_client::WorkClient;
use crate::{ClientError, DEFAULT_ADDRESS, MAX_MESSAGE_BYTES, Malformed, Status, StudyKey, Token, wire};

/// It is longer than the usual pause between heartbeats, so that a worker whose link is sound sends no pings.
const PING_AFTER: Duration = Duration::from_secs(6);
/// A connection that has gone silent is dropped after this and [`PING_AFTER`] together, which is less than a lease.
const PING_TIMEOUT: Duration = Duration::from_secs(8);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
/// For calls that do little work. It ends the wait for a coordinator that answers pings while its database hangs.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Where a coordinator is, and how to be let in.
#[derive(Clone, Debug)]
pub struct Connection {
    /// `HOST`, `HOST:PORT`, `http://HOST:PORT` or `https://HOST:PORT`. Without a scheme the port defaults to 7420, and
    /// TLS is used if there is a `tls_ca`.
    pub url: String,
    pub token: Option<Token>,
    /// A PEM file of the certificates to trust, in place of the system's.
    pub tls_ca: Option<PathBuf>,
}

impl Connection {
    pub fn new(url: impl Into<String>, token: Option<Token>) -> Self {
        Self { url: url.into(), token, tls_ca: None }
    }

    /// The URL with its scheme and port spelled out.
    pub fn full_url(&self) -> Result<String, ClientError> {
        // The URL is not quoted, because a mistaken one may hold a password.
        let bad = || ClientError::BadSettings(format!("the coordinator's URL must look like http://{DEFAULT_ADDRESS}"));
        let uri: Uri = self.url.trim().trim_end_matches('/').parse().map_err(|_| bad())?;
        let authority = uri.authority().ok_or_else(bad)?;
        let port_fits = authority.port().is_some() || authority.as_str() == authority.host();
        if !port_fits || authority.as_str().contains('@') || !matches!(uri.path(), "" | "/") || uri.query().is_some() {
            return Err(bad());
        }
        match (uri.scheme_str(), self.tls_ca.is_some()) {
            (Some("http"), true) => Err(ClientError::BadSettings(format!(
                "a CA certificate is given, but http://{authority} would not use TLS; write https://{authority}"
            ))),
            (Some(scheme @ ("http" | "https")), _) => Ok(format!("{scheme}://{authority}")),
            (Some(_), _) => Err(bad()),
            (None, tls) => {
                let (scheme, port) = (if tls { "https" } else { "http" }, authority.port_u16().unwrap_or(7420));
                Ok(format!("{scheme}://{}:{port}", authority.host()))
            }
        }
    }

    fn endpoint(&self, url: &str) -> Result<Endpoint, ClientError> {
        let unusable = |error: tonic::transport::Error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            ClientError::BadSettings(format!("cannot set up a connection to {url}: {cause}"))
        };
        let endpoint = Endpoint::from_shared(url.to_owned())
            .map_err(unusable)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_TIMEOUT)
            .keep_alive_while_idle(true);
        if !url.starts_with("https:") {
            return Ok(endpoint);
        }
        let tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        let Some(path) = &self.tls_ca else { return endpoint.tls_config(tls.with_native_roots()).map_err(unusable) };
        let bad = |cause: &str| ClientError::BadSettings(format!("cannot use {} as a CA: {cause}", path.display()));
        let pem = std::fs::read_to_string(path).map_err(|error| bad(&error.to_string()))?;
        if !pem.contains("BEGIN CERTIFICATE") {
            return Err(bad("it holds no PEM certificate"));
        }
        endpoint.tls_config(tls.ca_certificate(Certificate::from_pem(pem))).map_err(unusable)
    }
}

#[derive(Clone)]
struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: tonic::Request<()>) -> tonic::Result<tonic::Request<()>> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

type Transport = InterceptedService<Channel, Bearer>;

/// Cheap to clone; clones share their connections.
#[derive(Clone)]
pub struct Client {
    url: String,
    calls: Transport,
    /// Splits and files have a connection of their own, so that no heartbeat queues behind them.
    bulk: Transport,
}

impl Client {
    /// Must be called inside a tokio runtime. Nothing is sent yet.
    pub fn new(connection: &Connection) -> Result<Self, ClientError> {
        let url = connection.full_url()?;
        let endpoint = connection.endpoint(&url)?;
        let header = |token: &Token| {
            let mut value: AsciiMetadataValue = format!("Bearer {}", token.reveal()).parse().ok()?;
            value.set_sensitive(true);
            Some(value)
        };
        let bearer = Bearer(connection.token.as_ref().and_then(header));
        let calls = InterceptedService::new(endpoint.connect_lazy(), bearer.clone());
        Ok(Self { url, calls, bulk: InterceptedService::new(endpoint.connect_lazy(), bearer) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Of every study and worker.
    pub async fn status(&self) -> Result<Status, ClientError> {
        self.ask_status(wire::StatusRequest::default()).await
    }

    /// `studies` holds exactly that study, or the error is [`ClientError::NotFound`].
    pub async fn status_of(&self, study: impl Into<StudyKey>) -> Result<Status, ClientError> {
        let (study, study_id) = study.into().into_wire();
        self.ask_status(wire::StatusRequest { study, study_id }).await
    }

    async fn ask_status(&self, request: wire::StatusRequest) -> Result<Status, ClientError> {
        let mut watch = WatchClient::new(self.calls.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let reply = self.within(CALL_TIMEOUT, watch.status(request)).await?;
        Ok(serde_json::from_str(&reply.json).map_err(|error| Malformed(error.to_string()))?)
    }

    /// Writes a split's stored form from `offset` on, and flushes it. `Split::read` verifies it.
    pub async fn fetch_split(
        &self,
        hash: &coppice_study::SplitHash,
        offset: u64,
        out: &mut (impl AsyncWrite + Unpin),
    ) -> Result<(), ClientError> {
        let mut work = WorkClient::new(self.bulk.clone());
        let request = wire::FetchSplitRequest { hash: hash.to_string(), offset };
        let mut chunks = self.within(CALL_TIMEOUT, work.fetch_split(request)).await?;
        while let Some(chunk) = chunks.message().await.map_err(|status| self.error(&status))? {
            out.write_all(&chunk.data).await?;
        }
        Ok(out.flush().await?)
    }

    fn error(&self, status: &tonic::Status) -> ClientError {
        ClientError::from_status(&self.url, status)
    }

    async fn within<T>(
        &self,
        limit: Duration,
        call: impl Future<Output = tonic::Result<tonic::Response<T>>>,
    ) -> Result<T, ClientError> {
        let late = |_| Err(tonic::Status::deadline_exceeded(format!("no answer in {} s", limit.as_secs())));
        let reply = tokio::time::timeout(limit, call).await.unwrap_or_else(late);
        reply.map(tonic::Response::into_inner).map_err(|status| self.error(&status))
    }
}
