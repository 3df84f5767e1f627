//! The calls of a registered worker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use coppice_study::{RunResults, SplitHash, Tool};

use super::studies::LONG_TIMEOUT;
use super::{CALL_TIMEOUT, Client, Transport};
use crate::wire::work_client::WorkClient;
use crate::{CHUNK_BYTES, Claimed, ClientError, Ending, Held, Lease, MAX_MESSAGE_BYTES, Offer, PROTOCOL, wire};

#[derive(Clone, Debug)]
pub struct WorkerInfo {
    /// The same across restarts, and different for any two workers that run at once. At most 200 bytes.
    pub id: String,
    /// Different for each process. At most 200 bytes.
    pub incarnation: String,
    pub host: String,
    pub slots: u32,
    /// The bytes that its trainers may use together.
    pub memory: u64,
    /// Confines the worker to this study.
    pub study: Option<String>,
    pub lightgbm_version: String,
    /// The other learners, and the functions of its user's, that it can run.
    pub tools: Vec<Tool>,
}

/// Cheap to clone, and its calls may overlap. It stays good across restarts of the coordinator, and registers again by
/// itself if the coordinator has forgotten the worker.
#[derive(Clone)]
pub struct Session {
    client: Client,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    registration: wire::RegisterRequest,
    heartbeat_ms: AtomicU64,
    checkpoint_ms: AtomicU64,
    knows_none_left: AtomicBool,
}

impl Client {
    /// Fails with [`ClientError::Refused`] if the worker's protocol or LightGBM is not the coordinator's.
    pub async fn register(&self, info: &WorkerInfo) -> Result<Session, ClientError> {
        let WorkerInfo { id, incarnation, host, slots, memory, study, lightgbm_version, tools } = info.clone();
        let registration = wire::RegisterRequest {
            worker: Some(wire::Worker { id, incarnation }),
            protocol: PROTOCOL,
            coppice_version: env!("CARGO_PKG_VERSION").to_owned(),
            lightgbm_version,
            tools: tools.into_iter().map(String::from).collect(),
            host,
            slots,
            memory,
            study,
        };
        let shared = Arc::new(Shared { registration, ..Shared::default() });
        let session = Session { client: self.clone(), shared };
        session.register().await?;
        Ok(session)
    }
}

impl Session {
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// How often to call [`Self::heartbeat`]. Read it anew each time: a restarted coordinator may want another pace.
    pub fn heartbeat_interval(&self) -> Duration {
        Duration::from_millis(self.shared.heartbeat_ms.load(Ordering::Relaxed))
    }

    /// How often to save a checkpoint of a long job.
    pub fn checkpoint_interval(&self) -> Duration {
        Duration::from_millis(self.shared.checkpoint_ms.load(Ordering::Relaxed))
    }

    /// Leases one job that fits the offer.
    ///
    /// It waits up to `wait` for one, but gives [`Claimed::NoWorkLeft`] at once when that is news. Do not drop a claim
    /// in flight except before [`Self::leave`]: a job that it has just leased would stay idle until the lease ran out.
    pub async fn claim(&self, offer: &Offer, wait: Duration) -> Result<Claimed, ClientError> {
        let (free_memory, vacated) = (offer.free_memory, offer.vacated.iter().map(|&lease| lease.into()).collect());
        let held_splits = offer.splits.iter().map(SplitHash::to_string).collect();
        let wait_ms = u64::try_from(wait.as_millis()).unwrap_or(u64::MAX);
        let knows_none_left = self.shared.knows_none_left.load(Ordering::Relaxed);
        let request =
            wire::ClaimRequest { worker: self.worker(), free_memory, held_splits, wait_ms, knows_none_left, vacated };
        let reply = self.registered(|| async { self.work().claim(request.clone()).await }).await?;
        self.shared.knows_none_left.store(!reply.work_left, Ordering::Relaxed);
        Ok(reply.try_into()?)
    }

    /// Renews `leases`, and returns those of them to abandon. `benched` says why the worker takes no jobs.
    pub async fn heartbeat(&self, leases: &[Held], benched: Option<&str>) -> Result<Vec<Lease>, ClientError> {
        let leases = leases.iter().map(|&lease| lease.into()).collect();
        let request = wire::HeartbeatRequest { worker: self.worker(), leases, benched: benched.map(str::to_owned) };
        let reply = self.registered(|| async { self.work().heartbeat(request.clone()).await }).await?;
        self.keep_pace(reply.pace.unwrap_or_default());
        Ok(reply.abandon.into_iter().map(Lease::from).collect())
    }

    /// Records the tree counts that runs have passed; the job ends with its last one. Sending them again is safe.
    ///
    /// `Ok(true)` means that they are durable, and `Ok(false)` that the lease is gone and the job should be abandoned.
    pub async fn report(&self, lease: impl Into<Held>, runs: &[RunResults]) -> Result<bool, ClientError> {
        let runs = runs.iter().map(Into::into).collect();
        let request = wire::ReportRequest { worker: self.worker(), lease: Some(lease.into().into()), runs };
        Ok(self.client.within(CALL_TIMEOUT, self.work().report(request)).await?.accepted)
    }

    /// Replaces the job's checkpoint. `number` counts those of this lease, from 1. Returns false if the lease is gone or
    /// has stored a later one.
    pub async fn save_checkpoint(&self, lease: Lease, number: u32, state: Arc<[u8]>) -> Result<bool, ClientError> {
        let (worker, size) = (self.worker(), state.len());
        let chunks = (0..size.max(1)).step_by(CHUNK_BYTES).map(move |start| wire::CheckpointChunk {
            worker: worker.clone(),
            lease: Some(lease.into()),
            number,
            size: size as u64,
            data: state[start..size.min(start + CHUNK_BYTES)].to_vec(),
        });
        let mut work = WorkClient::new(self.client.bulk.clone());
        Ok(self.client.within(LONG_TIMEOUT, work.save_checkpoint(futures_util::stream::iter(chunks))).await?.accepted)
    }

    /// The checkpoint that an earlier attempt left, if any. Nothing has checked it.
    pub async fn fetch_checkpoint(&self, lease: Lease) -> Result<Option<Vec<u8>>, ClientError> {
        let mut work = WorkClient::new(self.client.bulk.clone());
        let request = wire::FetchCheckpointRequest { worker: self.worker(), lease: Some(lease.into()) };
        let (mut chunks, mut state) =
            (self.client.within(CALL_TIMEOUT, work.fetch_checkpoint(request)).await?, Vec::new());
        let next = async |chunks: &mut tonic::Streaming<wire::Chunk>| chunks.message().await.map(tonic::Response::new);
        while let Some(chunk) = self.client.within(CALL_TIMEOUT, next(&mut chunks)).await? {
            state.extend(chunk.data);
        }
        Ok(Some(state).filter(|state| !state.is_empty()))
    }

    /// Ends a lease whose job has runs left. It does nothing if the lease is gone.
    pub async fn release(&self, lease: impl Into<Held>, ending: Ending, reason: &str) -> Result<(), ClientError> {
        let (lease, ending, reason) = (Some(lease.into().into()), ending.into(), reason.to_owned());
        let request = wire::ReleaseRequest { worker: self.worker(), lease, ending, reason };
        self.client.within(CALL_TIMEOUT, self.work().release(request)).await.map(drop)
    }

    /// Hands back every lease at no cost to the jobs. The session claims nothing afterwards.
    pub async fn leave(&self) -> Result<(), ClientError> {
        self.client.within(CALL_TIMEOUT, self.work().leave(self.worker().unwrap_or_default())).await.map(drop)
    }

    fn work(&self) -> WorkClient<Transport> {
        WorkClient::new(self.client.calls.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    fn worker(&self) -> Option<wire::Worker> {
        self.shared.registration.worker.clone()
    }

    async fn register(&self) -> Result<(), ClientError> {
        let pace = self.client.within(CALL_TIMEOUT, self.work().register(self.shared.registration.clone())).await?;
        self.keep_pace(pace);
        Ok(())
    }

    fn keep_pace(&self, pace: wire::Pace) {
        self.shared.heartbeat_ms.store(pace.heartbeat_ms.max(10), Ordering::Relaxed);
        self.shared.checkpoint_ms.store(pace.checkpoint_ms, Ordering::Relaxed);
    }

    async fn registered<T, F>(&self, call: impl Fn() -> F) -> Result<T, ClientError>
    where
        F: Future<Output = tonic::Result<tonic::Response<T>>>,
    {
        match self.client.within(CALL_TIMEOUT, call()).await {
            Err(ClientError::NotFound(_)) => {
                self.register().await?;
                self.client.within(CALL_TIMEOUT, call()).await
            }
            outcome => outcome,
        }
    }
}
