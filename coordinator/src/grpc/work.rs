//! The calls of workers.

use std::time::Duration;

use coppice_learner::LIGHTGBM_VERSION;
use coppice_proto::wire::work_server::Work;
use coppice_proto::{Ending, Held, Lease, Offer, PROTOCOL, wire};
use coppice_study::{RunResults, SplitHash, Study, Tool};
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tonic::{Request, Response, Streaming};

use super::{Reply, split_hashes};
use crate::error::{Error, Result, clipped};
use crate::policy::{Policy, Setback};
use crate::scheduler::Wish;
use crate::services::Services;
use crate::store::{Holder, Registration, Report};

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

fn lease<T: From<wire::Lease>>(lease: Option<wire::Lease>) -> Result<T> {
    lease.map(T::from).ok_or_else(|| Error::invalid("the request names no lease"))
}

fn pace(policy: &Policy) -> wire::Pace {
    wire::Pace {
        heartbeat_ms: policy.heartbeat.as_millis() as u64,
        lease_ms: policy.lease.as_millis() as u64,
        checkpoint_ms: policy.checkpoint_every.as_millis() as u64,
    }
}

fn registration(request: wire::RegisterRequest) -> Result<Registration> {
    let version = clipped(&request.coppice_version, LONGEST_NAME);
    let turn_away = |what, theirs: &str, ours: &str| {
        Err(Error::Unfit(format!(
            "this worker (Coppice {version}) has {what} {theirs}, and the coordinator has {ours}; \
             upgrade the older of the two, so that the worker runs the coordinator's release, {}",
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
    let wire::RegisterRequest { worker, host, slots, memory, study, tools, .. } = request;
    let tools = tools.iter().map(|tool| tool.parse::<Tool>()).collect::<Result<_, _>>().map_err(Error::invalid)?;
    Ok(Registration {
        holder: holder(worker)?,
        host: clipped(&host, LONGEST_NAME),
        version,
        slots,
        memory,
        study,
        tools,
    })
}

#[tonic::async_trait]
impl Work for Services {
    async fn register(&self, request: Request<wire::RegisterRequest>) -> Reply<wire::Pace> {
        let worker = registration(request.into_inner())?;
        self.to_the_end(|services| async move {
            services.scheduler.register(&worker).await.map(|()| pace(&services.scheduler.policy))
        })
        .await
    }

    async fn claim(&self, request: Request<wire::ClaimRequest>) -> Reply<wire::ClaimReply> {
        let request = request.into_inner();
        let wish = Wish {
            holder: holder(request.worker)?,
            offer: Offer {
                free_memory: request.free_memory,
                splits: split_hashes(request.held_splits.into_iter().take(MOST_HELD_SPLITS))?,
                vacated: request.vacated.into_iter().map(Lease::from).collect(),
            },
            wait: Duration::from_millis(request.wait_ms).min(LONGEST_WAIT),
            knows_none_left: request.knows_none_left,
        };
        Ok(Response::new(self.scheduler.claim(wish).await?.into()))
    }

    async fn heartbeat(&self, request: Request<wire::HeartbeatRequest>) -> Reply<wire::HeartbeatReply> {
        let wire::HeartbeatRequest { worker, leases, benched } = request.into_inner();
        let (holder, leases) = (holder(worker)?, Vec::from_iter(leases.into_iter().map(Held::from)));
        let benched = benched.map(|reason| clipped(&reason, LONGEST_REASON));
        // An idle worker's heartbeat changes nothing in the database, so it needs no task of its own.
        if leases.is_empty() && self.scheduler.hear_idle(&holder, benched.as_deref()) {
            return Ok(Response::new(wire::HeartbeatReply {
                abandon: Vec::new(),
                pace: Some(pace(&self.scheduler.policy)),
            }));
        }
        self.to_the_end(|services| async move {
            let abandon = services.scheduler.heartbeat(&holder, &leases, benched.as_deref()).await?;
            let abandon = abandon.into_iter().map(Into::into).collect();
            Ok(wire::HeartbeatReply { abandon, pace: Some(pace(&services.scheduler.policy)) })
        })
        .await
    }

    async fn report(&self, request: Request<wire::ReportRequest>) -> Reply<wire::ReportReply> {
        let request = request.into_inner();
        let (holder, lease) = (holder(request.worker)?, lease(request.lease)?);
        let runs: Result<Vec<RunResults>, _> = request.runs.into_iter().map(TryInto::try_into).collect();
        let report = Report { holder, held: lease, runs: runs.map_err(Error::invalid)? };
        self.to_the_end(|services| async move {
            Ok(wire::ReportReply { accepted: services.scheduler.report(&report).await? })
        })
        .await
    }

    async fn release(&self, request: Request<wire::ReleaseRequest>) -> Reply<wire::Empty> {
        let request = request.into_inner();
        let setback = match request.ending() {
            Ending::Returned => Setback::Returned,
            Ending::Crashed => Setback::Crashed,
            Ending::OutOfMemory => Setback::OutOfMemory,
            Ending::Hung => Setback::Hung,
            Ending::Failed => Setback::Failed,
            Ending::Rejected => Setback::Rejected,
            Ending::Unspecified => return Err(Error::invalid("the request does not say how the lease ended").into()),
        };
        let (holder, lease) = (holder(request.worker)?, lease(request.lease)?);
        let reason = clipped(&request.reason, LONGEST_REASON);
        self.to_the_end(|services| async move {
            services.scheduler.release(&holder, lease, setback, &reason).await.map(|()| wire::Empty {})
        })
        .await
    }

    async fn leave(&self, request: Request<wire::Worker>) -> Reply<wire::Empty> {
        let holder = holder(Some(request.into_inner()))?;
        self.to_the_end(|services| async move { services.scheduler.leave(&holder).await.map(|()| wire::Empty {}) })
            .await
    }

    type FetchSplitStream = BoxStream<'static, tonic::Result<wire::Chunk>>;

    async fn fetch_split(&self, request: Request<wire::FetchSplitRequest>) -> Reply<Self::FetchSplitStream> {
        let wire::FetchSplitRequest { hash, offset } = request.into_inner();
        let (store, hash) = (self.store.clone(), SplitHash::try_from(hash).map_err(Error::invalid)?);
        let copy = self.transfers.copy(&hash, store.split_chunks(&hash).await?);
        let pieces = stream::try_unfold(offset, move |offset| {
            let (store, copy) = (store.clone(), copy.clone());
            async move {
                let data = copy.piece(&store, offset).await?;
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
        if size > self.transfers.max_bytes {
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
        self.to_the_end(|services| async move {
            spool.flush().await?;
            spool.rewind().await?;
            let accepted = services
                .store
                .save_checkpoint((&holder, lease), first.number, spool, || services.scheduler.lenient())
                .await?;
            Ok(wire::ReportReply { accepted })
        })
        .await
    }

    type FetchCheckpointStream = BoxStream<'static, tonic::Result<wire::Chunk>>;

    async fn fetch_checkpoint(
        &self,
        request: Request<wire::FetchCheckpointRequest>,
    ) -> Reply<Self::FetchCheckpointStream> {
        let (store, request) = (self.store.clone(), request.into_inner());
        let Some(checkpoint) = store.checkpoint(&holder(request.worker)?, lease(request.lease)?).await? else {
            return Ok(Response::new(stream::empty().boxed()));
        };
        // One statement for each chunk, so that a slow worker holds no connection to the database.
        let chunks = stream::iter(0..checkpoint.chunks).then(move |chunk| {
            let store = store.clone();
            async move { Ok(wire::Chunk { data: store.checkpoint_chunk(checkpoint, chunk).await? }) }
        });
        Ok(Response::new(chunks.boxed()))
    }
}
