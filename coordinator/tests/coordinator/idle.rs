//! Workers that wait for a job.

use std::time::Duration;

use coppice_proto::{Action, Claimed, Offer, Session};
use futures_util::future::{join_all, select_all};

use crate::lab::{Lab, claim, eventually};

const WAIT: Duration = Duration::from_secs(30);

async fn await_job(worker: &Session) {
    while !matches!(worker.claim(&Offer::of_memory(u64::MAX), WAIT).await.unwrap(), Claimed::Job(_)) {
        worker.heartbeat(&[], None).await.unwrap();
    }
}

#[tokio::test]
async fn waiting_workers_try_no_claim_until_there_is_a_job() {
    let lab = Lab::postgres().await;
    let busy = lab.worker("busy").await;
    for seed in 1..=3 {
        lab.submit(&lab.study(&format!("taken {seed}"), &[("a", seed)], 0)).await;
        claim(&busy).await;
    }
    lab.submit(&lab.study("s", &[("a", 9)], 0)).await;
    lab.client.control("s", Action::Pause).await.unwrap();
    lab.sql("CREATE SEQUENCE claims").await;
    lab.sql("CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('claims'); RETURN NULL; END$$").await;
    lab.sql("CREATE TRIGGER note BEFORE UPDATE OF attempt ON jobs EXECUTE FUNCTION note()").await;
    let workers = join_all((0..20).map(async |number| lab.worker(&format!("w{number}")).await)).await;

    let waits = join_all(
        workers.iter().map(async |worker| worker.claim(&Offer::of_memory(u64::MAX), Duration::from_millis(2500)).await),
    )
    .await;
    assert!(waits.into_iter().all(|claimed| claimed.unwrap() == Claimed::Wait));
    assert_eq!(lab.count("claims WHERE is_called").await, 0);

    let first_job = select_all(workers.iter().map(|worker| Box::pin(await_job(worker))));
    let (_, resumed) = tokio::join!(first_job, lab.client.control("s", Action::Resume));
    resumed.unwrap();
    assert_eq!(lab.count("claims WHERE is_called").await, 1);
}

on_both_databases!(gathered_heartbeats_are_stored_and_a_forgotten_worker_joins_again);

async fn gathered_heartbeats_are_stored_and_a_forgotten_worker_joins_again(lab: Lab) {
    let worker = lab.worker("w").await;
    worker.heartbeat(&[], None).await.unwrap();
    lab.sql("UPDATE workers SET last_seen = last_seen - 1000000").await;
    let before = lab.sql("SELECT last_seen FROM workers").await.unwrap();
    worker.heartbeat(&[], None).await.unwrap();
    eventually(async || (lab.count(&format!("workers WHERE last_seen > {before}")).await == 1).then_some(())).await;
    lab.sql("DELETE FROM workers").await;
    eventually(async || {
        worker.heartbeat(&[], None).await.unwrap();
        (lab.count("workers").await == 1).then_some(())
    })
    .await;
}
