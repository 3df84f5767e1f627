//! The calls of workers.

use std::time::Duration;

use coppice_proto::wire::work_server::Work;
use coppice_proto::{Ending, Lease, PROTOCOL, wire};
use coppice_study::{LIGHTGBM_VERSION, RunResults, SplitHash, Study};
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tonic::{Request, Response, Streaming};

use super::{Reply, Service, split_hashes};
use crate::app::App;
use crate::claims::Wish;
use crate::error::{Error, Result, clipped};
use crate::policy::Setback;
use crate::store::{Extent, Holder, Registration, Report};

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const MOST_HELD_SPLITS: usize = 16;
const LONGEST_NAME: usize = 200;
const LONGEST_REASON: usize = 2000;

fn holder(worker: Option<wire::Worker>) -> Result<Holder> {
    let wire::Worker { id, incarnation } = worker.unwrap_or_default();
    let fits = |text: &str| (1..=LONGEST_NAME).contains(&text.len()) && !text.contains(char::is_control);
    if fits(&id) && fits(&incarnation) {
        return Ok(Holder { id, incarnation });
    }
    Err(Error::Invalid(format!("a worker's id and incarnation need 1 to {LONGEST_NAME} bytes of printable text")))
}

fn lease(lease: Option<wire::Lease>) -> Result<Lease> {
    lease.map(Lease::from).ok_or_else(|| Error::invalid("the request names no lease"))
}

fn pace(app: &App) -> wire::Pace {
    wire::Pace {
        heartbeat_ms: app.policy.heartbeat.as_millis() as u64,
        lease_ms: app.policy.lease.as_millis() as u64,
        checkpoint_ms: app.checkpoint_every.as_millis().max(1) as u64,
    }
}

fn registration(request: wire::RegisterRequest) -> Result<Registration> {
    let version = clipped(&request.coppice_version, LONGEST_NAME);
    let turn_away = |what, theirs: &str, ours: &str| {
        Err(Error::Unfit(format!(
            "this worker (Coppice {version}) has {what} {theirs}, and the coordinator has {ours}; \
             run the coordinator's release, {}, on the worker",
            env!("CARGO_PKG_VERSION")
        )))
    };
    if request.protocol != PROTOCOL {
        return turn_away("protocol", &request.protocol.to_string(), &PROTOCOL.to_string());
    }
    if request.lightgbm_version != LIGHTGBM_VERSION {
        return turn_away("LightGBM", &request.lightgbm_version, LIGHTGBM_VERSION);
    }
    request.study.as_deref().map(Study::check_name).transpose().map_err(Error::invalid)?;
    let wire::RegisterRequest { worker, host, slots, memory, study, .. } = request;
    Ok(Registration { holder: holder(worker)?, host: clipped(&host, LONGEST_NAME), version, slots, memory, study })
}

#[tonic::async_trait]
impl Work for Service {
    async fn register(&self, request: Request<wire::RegisterRequest>) -> Reply<wire::Pace> {
        let worker = registration(request.into_inner())?;
        self.to_the_end(|app| async move { app.register(&worker).await.map(|()| pace(&app)) }).await
    }

    async fn claim(&self, request: Request<wire::ClaimRequest>) -> Reply<wire::ClaimReply> {
        let request = request.into_inner();
        let wish = Wish {
            holder: holder(request.worker)?,
            free_memory: request.free_memory,
            held: split_hashes(request.held_splits.into_iter().take(MOST_HELD_SPLITS))?,
            wait: Duration::from_millis(request.wait_ms).min(LONGEST_WAIT),
            knows_none_left: request.knows_none_left,
        };
        Ok(Response::new(self.0.claim(wish).await?.into()))
    }

    async fn heartbeat(&self, request: Request<wire::HeartbeatRequest>) -> Reply<wire::HeartbeatReply> {
        let wire::HeartbeatRequest { worker, leases, benched } = request.into_inner();
        let (holder, leases) = (holder(worker)?, Vec::from_iter(leases.into_iter().map(Lease::from)));
        let benched = benched.map(|reason| clipped(&reason, LONGEST_REASON));
        // An idle worker's heartbeat changes nothing in the database, so it needs no task of its own.
        if leases.is_empty() && self.0.presence.hear(&holder, benched.as_deref()) {
            return Ok(Response::new(wire::HeartbeatReply { abandon: Vec::new(), pace: Some(pace(&self.0)) }));
        }
        self.to_the_end(|app| async move {
            let abandon = app.heartbeat(&holder, leases, benched.as_deref()).await?;
            let abandon = abandon.into_iter().map(Into::into).collect();
            Ok(wire::HeartbeatReply { abandon, pace: Some(pace(&app)) })
        })
        .await
    }

    async fn report(&self, request: Request<wire::ReportRequest>) -> Reply<wire::ReportReply> {
        let request = request.into_inner();
        let (holder, lease) = (holder(request.worker)?, lease(request.lease)?);
        let runs: Result<Vec<RunResults>, _> = request.runs.into_iter().map(TryInto::try_into).collect();
        let extent = if request.partial { Extent::Partial } else { Extent::WholeRuns };
        let report = Report { holder, lease, runs: runs.map_err(Error::invalid)?, extent };
        self.to_the_end(|app| async move { Ok(wire::ReportReply { accepted: app.report(&report).await? }) }).await
    }

    async fn release(&self, request: Request<wire::ReleaseRequest>) -> Reply<wire::Empty> {
        let request = request.into_inner();
        let setback = match request.ending() {
            Ending::Returned => Setback::Returned,
            Ending::Crashed => Setback::Crashed,
            Ending::Rejected => Setback::Rejected,
            Ending::Unspecified => return Err(Error::invalid("the request does not say how the lease ended").into()),
        };
        let (holder, lease) = (holder(request.worker)?, lease(request.lease)?);
        let reason = clipped(&request.reason, LONGEST_REASON);
        self.to_the_end(
            |app| async move { app.release(&holder, lease, setback, &reason).await.map(|()| wire::Empty {}) },
        )
        .await
    }

    async fn leave(&self, request: Request<wire::Worker>) -> Reply<wire::Empty> {
        let holder = holder(Some(request.into_inner()))?;
        self.to_the_end(|app| async move { app.leave(&holder).await.map(|()| wire::Empty {}) }).await
    }

    type FetchSplitStream = BoxStream<'static, tonic::Result<wire::Chunk>>;

    async fn fetch_split(&self, request: Request<wire::FetchSplitRequest>) -> Reply<Self::FetchSplitStream> {
        let wire::FetchSplitRequest { hash, offset } = request.into_inner();
        let (app, hash) = (self.0.clone(), SplitHash::try_from(hash).map_err(Error::invalid)?);
        let copy = app.transfers.copy(&hash, app.store.split_chunks(&hash).await?);
        let pieces = stream::try_unfold(offset, move |offset| {
            let (app, copy) = (app.clone(), copy.clone());
            async move {
                let data = copy.piece(&app.store, offset).await?;
                let end = offset + data.len() as u64;
                Ok((end > offset).then_some((wire::Chunk { data }, end)))
            }
        });
        Ok(Response::new(pieces.boxed()))
    }

    /// It goes to a temporary file first, so that a slow worker holds no transaction open.
    async fn save_checkpoint(&self, request: Request<Streaming<wire::CheckpointChunk>>) -> Reply<wire::ReportReply> {
        let mut chunks = request.into_inner();
        let first = chunks.message().await?.ok_or(Error::CutOff)?;
        let (holder, lease, size) = (holder(first.worker)?, lease(first.lease)?, first.size);
        if size > self.0.max_split_bytes {
            return Err(Error::invalid("a checkpoint is larger than `coppice serve --max-split-mib` allows").into());
        }
        let mut spool = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::from)?);
        let (mut bytes, mut next) = (0, Some(first.data));
        while let Some(data) = next {
            bytes += data.len() as u64;
            if bytes > size {
                return Err(Error::invalid("a checkpoint is larger than it says").into());
            }
            spool.write_all(&data).await.map_err(Error::from)?;
            next = chunks.message().await?.map(|chunk| chunk.data);
        }
        if bytes < size {
            return Err(Error::CutOff.into());
        }
        self.to_the_end(|app| async move {
            spool.flush().await?;
            spool.rewind().await?;
            let accepted = app.store.save_checkpoint((&holder, lease), first.number, spool, || app.lenient()).await?;
            Ok(wire::ReportReply { accepted })
        })
        .await
    }

    type FetchCheckpointStream = BoxStream<'static, tonic::Result<wire::Chunk>>;

    async fn fetch_checkpoint(
        &self,
        request: Request<wire::FetchCheckpointRequest>,
    ) -> Reply<Self::FetchCheckpointStream> {
        let (app, request) = (self.0.clone(), request.into_inner());
        let Some(checkpoint) = app.store.checkpoint(&holder(request.worker)?, lease(request.lease)?).await? else {
            return Ok(Response::new(stream::empty().boxed()));
        };
        // One statement for each chunk, so that a slow worker holds no connection to the database.
        let chunks = stream::iter(0..checkpoint.chunks).then(move |chunk| {
            let app = app.clone();
            async move { Ok(wire::Chunk { data: app.store.checkpoint_chunk(checkpoint, chunk).await? }) }
        });
        Ok(Response::new(chunks.boxed()))
    }
}
