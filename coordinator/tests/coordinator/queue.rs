//! Which worker gets which job, and what status says when none does.

use std::collections::BTreeSet;
use std::time::Duration;

use coppice_proto::status::WorkerState;
use coppice_proto::{Claimed, ClientError, Offer, WorkerInfo};
use coppice_study::{OwnMetric, Study};

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain, try_claim};

on_both_databases!(
    studies_share_the_slots_equally,
    a_worker_prefers_the_splits_that_it_holds,
    a_confined_worker_sees_only_its_study,
    a_job_goes_only_where_it_fits,
    a_waiting_claim_hears_of_new_work_and_of_the_end,
    status_says_why_nothing_moves,
    a_worker_with_another_lightgbm_is_turned_away,
    a_job_goes_only_to_a_worker_that_has_each_of_its_tools,
    a_forgotten_worker_registers_again,
    two_coordinators_hand_out_each_job_once,
);

async fn studies_share_the_slots_equally(lab: Lab) {
    lab.submit(&lab.study("first", &[("a", 1)], 20)).await;
    let worker = lab.worker("w").await;
    for _ in 0..4 {
        claim(&worker).await;
    }
    lab.submit(&lab.study("second", &[("a", 2)], 20)).await;
    assert!(lab.status("second").await.waiting && lab.status("second").await.stalled.is_none());
    for _ in 0..12 {
        claim(&worker).await;
    }
    let (first, second) = (lab.status("first").await.jobs.running, lab.status("second").await.jobs.running);
    assert_eq!((first, second), (8, 8));
}

async fn a_worker_prefers_the_splits_that_it_holds(lab: Lab) {
    let study = lab.study("s", &[("a", 1), ("b", 2), ("c", 3)], 1);
    lab.submit(&study).await;
    let held = [2, 1].map(|index| study.datasets[index].splits[0].hash.clone());
    let (worker, mut order) = (lab.worker("w").await, String::new());
    while let Claimed::Job(job) =
        worker.claim(&Offer { splits: held.to_vec(), ..Offer::of_memory(u64::MAX) }, Duration::ZERO).await.unwrap()
    {
        order += &job.dataset;
    }
    assert_eq!(order, "ccbbaa");
}

async fn a_confined_worker_sees_only_its_study(lab: Lab) {
    lab.submit(&lab.study("other", &[("a", 2)], 1)).await;
    let confined = WorkerInfo { study: Some("s".to_owned()), ..fixture::worker("w") };
    let worker = lab.client.register(&confined).await.unwrap();
    assert_eq!(try_claim(&worker).await, Claimed::NoWorkLeft);
    lab.queue(2).await;
    assert_eq!(Vec::from_iter(drain(&worker).await.iter().map(|job| &job.study)), ["s", "s"]);
    assert!(lab.status("other").await.stalled.unwrap().contains("no worker has joined"));
}

async fn a_job_goes_only_where_it_fits(lab: Lab) {
    let mut study = lab.study("s", &[("large", 1), ("small", 2)], 0);
    study.datasets[1].splits[0].train_rows = 1_000_000;
    lab.submit(&study).await;
    let small = lab.client.register(&WorkerInfo { memory: 1_000_000_000, ..fixture::worker("small") }).await.unwrap();
    assert_eq!(small.claim(&Offer::of_memory(1), Duration::ZERO).await.unwrap(), Claimed::Wait);
    let Claimed::Job(job) = small.claim(&Offer::of_memory(1_000_000_000), Duration::ZERO).await.unwrap() else {
        panic!("no job")
    };
    assert!(job.dataset == "small" && complete(&small, &job).await);
    assert_eq!(small.claim(&Offer::of_memory(1_000_000_000), Duration::ZERO).await.unwrap(), Claimed::NoWorkLeft);
    let status = lab.status("s").await;
    assert!(status.datasets[0].fits_no_worker && !status.datasets[1].fits_no_worker);
    assert!(status.stalled.unwrap().contains("the largest worker has 1.0 GB"));
    // Half of the results are in, but little of the work is done.
    assert!(status.results_done * 2 == status.results_total && status.work_done < 0.1);
    let large = lab.worker("large").await;
    assert_eq!(lab.status("s").await.stalled, None);
    assert_eq!(claim(&large).await.dataset, "large");
}

async fn a_waiting_claim_hears_of_new_work_and_of_the_end(lab: Lab) {
    let (worker, other) = (lab.worker("w").await, lab.worker("other").await);
    let wait = async |worker: &coppice_proto::Session| {
        worker.claim(&Offer::of_memory(u64::MAX), Duration::from_secs(30)).await.unwrap()
    };
    assert_eq!(wait(&worker).await, Claimed::NoWorkLeft);
    let (claimed, ()) = tokio::join!(wait(&worker), lab.queue(1));
    let Claimed::Job(job) = claimed else { panic!("the claim was answered with {claimed:?}") };
    assert_eq!(try_claim(&other).await, Claimed::Wait);
    assert_eq!(tokio::join!(wait(&other), complete(&worker, &job)), (Claimed::NoWorkLeft, true));
}

async fn status_says_why_nothing_moves(lab: Lab) {
    lab.queue(3).await;
    let check = async |state, reason: Option<&str>| {
        let mut status = lab.client.status().await.unwrap();
        let stalled = status.studies.remove(0).stalled;
        assert_eq!(status.workers.first().map(|worker| worker.state), state);
        assert!(stalled.is_some() == reason.is_some() && stalled.unwrap_or_default().contains(reason.unwrap_or("")));
    };
    check(None, Some("no worker has joined")).await;
    let worker = lab.worker("w").await;
    check(Some(WorkerState::Idle), None).await;
    worker.heartbeat(&[], Some("its disk is full")).await.unwrap();
    check(Some(WorkerState::Benched), Some("benched itself: its disk is full")).await;
    worker.heartbeat(&[], None).await.unwrap();
    claim(&worker).await;
    check(Some(WorkerState::Busy), None).await;
    lab.sql("UPDATE workers SET last_seen = last_seen - 7200000").await;
    check(Some(WorkerState::Lost), Some("the last was seen 2 h")).await;
    worker.leave().await.unwrap();
    check(Some(WorkerState::Left), Some("no worker is left")).await;
    lab.sql("UPDATE studies SET lightgbm = '4.6.0'").await;
    check(Some(WorkerState::Left), Some("no worker has LightGBM 4.6.0; submit the study again")).await;
    assert_eq!(try_claim(&lab.worker("w").await).await, Claimed::NoWorkLeft);
}

async fn a_job_goes_only_to_a_worker_that_has_each_of_its_tools(lab: Lab) {
    let metric =
        OwnMetric { function: "python:m:f".parse().unwrap(), higher_is_better: true, version: "abc".to_owned() };
    lab.submit(&Study { metrics: vec![metric], ..lab.study("s", &[("d", 1000)], 1) }).await;
    let worker_with = async |name: &str, tools: &[&str]| {
        let tools = tools.iter().map(|tool| tool.parse().unwrap()).collect();
        lab.client.register(&WorkerInfo { tools, ..fixture::worker(name) }).await.unwrap()
    };
    let edited = worker_with("edited", &["python:m:f abcd", "xgboost 3.2.0"]).await;
    assert_eq!(try_claim(&edited).await, Claimed::NoWorkLeft);
    let stalled = lab.client.status().await.unwrap().studies.remove(0).stalled.unwrap();
    assert!(stalled.contains("--allow python:m:f"), "{stalled}");
    let able = worker_with("able", &["xgboost 3.2.0", "python:m:f abc"]).await;
    let job = claim(&able).await;
    assert!(complete(&able, &job).await);
    assert_eq!(lab.count("results WHERE lightgbm = '4.7.0 + python:m:f abc'").await, lab.count("results").await);
}

async fn a_worker_with_another_lightgbm_is_turned_away(lab: Lab) {
    let old = WorkerInfo { lightgbm_version: "4.6.0".to_owned(), ..fixture::worker("w") };
    let Err(ClientError::Refused(message)) = lab.client.register(&old).await else { panic!("it was let in") };
    assert!(message.contains("has LightGBM 4.6.0, and the coordinator has 4.7.0"), "{message}");
    let mut raw = coppice_proto::wire::work_client::WorkClient::new(lab.channel().await);
    let refusal = raw.register(coppice_proto::wire::RegisterRequest { protocol: 1, ..Default::default() }).await;
    let refusal = refusal.unwrap_err();
    assert!(refusal.message().contains("has protocol 1, and the coordinator has 2; upgrade"), "{refusal}");
    assert_eq!(lab.count("workers").await, 0);
}

async fn a_forgotten_worker_registers_again(lab: Lab) {
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    lab.sql("DELETE FROM workers").await;
    assert_eq!(drain(&worker).await.len(), 1);
}

async fn two_coordinators_hand_out_each_job_once(lab: Lab) {
    lab.queue(120).await;
    let second = Lab::on(lab.database_url.clone(), tempfile::tempdir().unwrap()).await;
    let labs = [&lab, &second];
    let work = async |number: usize| drain(&labs[number % 2].worker(&format!("w{number}")).await).await;
    let done = futures_util::future::join_all((0..8).map(work)).await;
    assert!(done.iter().step_by(2).flatten().count() > 0 && done.iter().skip(1).step_by(2).flatten().count() > 0);
    let jobs: Vec<_> = done.iter().flatten().map(|job| job.lease.job).collect();
    assert_eq!((jobs.len(), BTreeSet::from_iter(&jobs).len()), (120, 120));
    assert_eq!(second.finished("s").await.results_done, 360);
    assert_eq!((lab.count("results").await, lab.count("outputs").await), (360, 6));
}
