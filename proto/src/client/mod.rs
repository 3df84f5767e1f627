//! The client. It connects on first use and again after any failure; it repeats no call by itself but an
//! upload that was cut off.

mod connection;
mod members;
mod pinning;
mod session;
mod studies;
mod upload;

use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;

pub use self::connection::{Address, Connection};
pub use self::session::{Session, WorkerInfo};
pub use self::studies::ExportStream;
use crate::wire::watch_client::WatchClient;
use crate::wire::work_client::WorkClient;
use crate::{ClientError, MAX_MESSAGE_BYTES, Malformed, Status, StudyKey, Token, wire};

/// For calls that do little work. It ends the wait for a coordinator that answers pings while its database hangs.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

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
        let url = connection.address()?.url;
        let endpoint = connection.endpoint(&url)?;
        let header = |token: &Token| {
            let mut value: AsciiMetadataValue = format!("Bearer {}", token.secret()).parse().ok()?;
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
        let status = self.ask_status(wire::StatusRequest { study, study_id }).await?;
        match &status.studies[..] {
            [only] if study_id.is_none_or(|id| id == only.id) => Ok(status),
            _ => {
                Err(Malformed("it is about other studies; run the coordinator's release of Coppice".to_owned()).into())
            }
        }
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
