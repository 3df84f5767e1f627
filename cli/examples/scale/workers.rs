//! Many simulated workers, each on connections of its own.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use coppice_proto::status::{WorkerState, human_bytes};
use coppice_proto::{Claimed, Held, Offer, Session};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::fixture;
use crate::rig::Rig;

const IDLE_WORKERS: usize = 2000;
const STUDIES: u64 = 20;
const MEASURED: Duration = Duration::from_secs(50);
/// As a real worker that has nothing to do.
const IDLE_CLAIM: Duration = Duration::from_secs(25);
const DOWNLOADS: usize = 100;

async fn keep_beating(worker: Session, leases: Vec<Held>) -> Result<()> {
    loop {
        ensure!(worker.heartbeat(&leases, None).await?.is_empty(), "a lease was lost");
        sleep(worker.heartbeat_interval()).await;
    }
}

async fn keep_waiting(worker: Session) -> Result<()> {
    while worker.claim(&Offer::of_memory(u64::MAX), IDLE_CLAIM).await? == Claimed::Wait {}
    bail!("an idle worker was not told to wait")
}

/// Each study is running, and its one job is with a worker that never ends it.
pub async fn idle(rig: Rig) -> Result<String> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let (busy, mut leases, mut tasks) = (rig.worker("busy").await?, Vec::new(), JoinSet::new());
    for number in 0..STUDIES {
        let study = fixture::study(&format!("study {number}"), &[("a", number)], 0, &[10], rig.folder.path());
        rig.client.submit(&study, rig.folder.path(), &Default::default()).await?;
        let Claimed::Job(job) = busy.claim(&Offer::of_memory(u64::MAX), Duration::ZERO).await? else {
            bail!("there is no job")
        };
        leases.push(job.lease.into());
    }
    tasks.spawn(keep_beating(busy, leases));
    for number in 0..IDLE_WORKERS {
        let worker = rig.worker(&format!("idle-{number}")).await?;
        tasks.spawn(keep_beating(worker.clone(), Vec::new()));
        tasks.spawn(keep_waiting(worker));
    }
    sleep(Duration::from_secs(10)).await;
    let commits = "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()";
    let (commits_before, before, start) = (rig.sql(commits).await?[0], rig.cpu_seconds().await?, Instant::now());
    if let Ok(Some(ended)) = tokio::time::timeout(MEASURED, tasks.join_next()).await {
        ended??;
    }
    let (after, seconds) = (rig.cpu_seconds().await?, start.elapsed().as_secs_f64());
    let idle = rig.client.status().await?.workers.iter().filter(|worker| worker.state == WorkerState::Idle).count();
    Ok(format!(
        "{idle} idle workers and {STUDIES} studies: {:.1}% of a core in the coordinator and {:.1}% in Postgres; \
         {:.0} transactions a second; the coordinator peaked at {}",
        100.0 * (after.coordinator - before.coordinator) / seconds,
        100.0 * (after.postgres - before.postgres) / seconds,
        (rig.sql(commits).await?[0] - commits_before) as f64 / seconds,
        human_bytes(rig.peak_bytes()),
    ))
}

pub async fn downloads(rig: Rig) -> Result<String> {
    let mut study = fixture::study("s", &[("large", 1)], 4999, &[10], rig.folder.path());
    study.datasets[0].splits = vec![fixture::split(1, 2_000_000, rig.folder.path())];
    rig.client.submit(&study, rig.folder.path(), &Default::default()).await?;
    let hash = &study.datasets[0].splits[0].hash;
    let (claimer, mut fetches, mut waits) = (rig.worker("claimer").await?, JoinSet::new(), Vec::new());
    let before = rig.cpu_seconds().await?;
    for number in 0..DOWNLOADS {
        let (worker, hash) = (rig.worker(&format!("fetcher-{number}")).await?, hash.clone());
        fetches.spawn(async move { worker.client().fetch_split(&hash, 0, &mut tokio::io::sink()).await });
    }
    while !fetches.is_empty() {
        let start = Instant::now();
        ensure!(
            matches!(claimer.claim(&Offer::of_memory(u64::MAX), Duration::ZERO).await?, Claimed::Job(_)),
            "there is no job"
        );
        waits.push(start.elapsed());
        while let Some(fetched) = fetches.try_join_next() {
            fetched??;
        }
        sleep(Duration::from_millis(100)).await;
    }
    waits.sort();
    Ok(format!(
        "{DOWNLOADS} workers fetching one split of {}: claims took {} ms at the median and {} ms at worst; \
         Postgres used {:.1} s of CPU, and the coordinator peaked at {}",
        human_bytes(rig.folder.path().join(hash.as_str()).metadata()?.len()),
        waits[waits.len() / 2].as_millis(),
        waits[waits.len() - 1].as_millis(),
        rig.cpu_seconds().await?.postgres - before.postgres,
        human_bytes(rig.peak_bytes()),
    ))
}
