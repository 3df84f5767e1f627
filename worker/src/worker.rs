//! A worker's life: check that it can train, register, work, and leave.

use std::sync::Arc;
use std::time::Duration;

use coppice_learner::LIGHTGBM_VERSION;
use coppice_proto::{Client, WorkerInfo};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::cache::Cache;
use crate::config::{self, Config};
use crate::context::{Context, PATIENCE};
use crate::dispatch::Dispatcher;
use crate::leases::Leases;
use crate::link::Link;
use crate::outcome::{Summary, WorkerError};
use crate::slot::Slot;
use crate::train::Engine;

const LEAVE_TIMEOUT: Duration = Duration::from_secs(3);

/// Trains jobs until `stop` is cancelled, and then hands back the unfinished ones at no cost to them.
///
/// It waits out any outage of the coordinator. Dropping the future kills the trainers and leaves the leases to run out.
pub async fn run(config: Config, client: Client, stop: CancellationToken) -> Result<Summary, WorkerError> {
    let link = Arc::new(Link::default());
    let exit_when_idle = config.exit_when_idle;
    let told_to_end = async {
        tokio::select! {
            () = stop.cancelled() => Ok(()),
            () = out_of_patience(&link), if exit_when_idle => Err(WorkerError::CoordinatorGone),
        }
    };
    tokio::pin!(told_to_end);
    let (context, slot) = tokio::select! {
        joined = join(config, &client, Arc::clone(&link)) => joined?,
        outcome = &mut told_to_end => return outcome.map(|()| Summary::default()),
    };

    let (benched, watched) = watch::channel(None);
    let mut dispatcher = Dispatcher::new(Arc::clone(&context), slot, benched);
    let mut heartbeats = AbortOnDropHandle::new(tokio::spawn({
        let context = Arc::clone(&context);
        async move { context.leases.renew(&context.session, &context.link, watched).await }
    }));
    let outcome = tokio::select! {
        biased;
        outcome = told_to_end => outcome,
        Ok(refusal) = &mut heartbeats => Err(refusal.into()),
        outcome = dispatcher.run() => outcome,
    };

    let summary = dispatcher.finish().await;
    drop(heartbeats);
    let leave = async { tokio::join!(link.persist(|| context.session.leave()), context.cache.trim()) };
    if timeout(LEAVE_TIMEOUT, leave).await.is_err() {
        tracing::warn!("left without the coordinator's answer; any leases will run out");
    }
    outcome.map(|()| summary)
}

async fn join(mut config: Config, client: &Client, link: Arc<Link>) -> Result<(Arc<Context>, Slot), WorkerError> {
    let (cache, mut slot) = (Cache::new(config.cache_dir.clone(), config.cache_size), Slot::new());
    let (wanted, comparison) = (config.trainer.engine(), slot.compare_engines(&config, &cache).await);
    if comparison.is_err() {
        config.trainer = config.trainer.with_engine(Engine::Lightgbm);
    }
    slot.checkup(&config, &cache).await.map_err(|fault| WorkerError::Unfit(fault.to_string()))?;
    if let Err(fault) = comparison {
        tracing::warn!(
            "the engine {wanted} failed its checkup on this machine: {fault}; training on LightGBM itself, which is \
             slower and is the definition of a right result"
        );
    }
    cache.trim().await;
    let info = WorkerInfo {
        id: config.id.clone(),
        incarnation: config::random_hex::<16>()?,
        host: config::host(),
        slots: u32::try_from(config.slots.get()).unwrap_or(u32::MAX),
        memory: config.memory,
        study: config.study.clone(),
        lightgbm_version: LIGHTGBM_VERSION.to_owned(),
        tools: config.trainer.tools().to_vec(),
    };
    let session = link.persist(|| client.register(&info)).await?;
    Ok((Arc::new(Context { config, session, link, cache, leases: Leases::default() }), slot))
}

async fn out_of_patience(link: &Link) {
    while let Some(left) = PATIENCE.checked_sub(link.down_for()) {
        sleep(left).await;
    }
}
