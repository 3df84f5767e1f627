//! The coordinator's own outages, and its database's.

use std::time::{Duration, Instant};

use coppice_testkit::postgres::Postgres;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain, eventually};

on_both_databases!(
    a_restarted_coordinator_waits_one_lease,
    a_lease_from_before_an_upgrade_of_lightgbm_records_under_the_old_one,
    a_silent_worker_loses_its_job_by_the_clock
);

async fn a_restarted_coordinator_waits_one_lease(mut lab: Lab) {
    lab.queue(2).await;
    let job = claim(&lab.worker("w").await).await;
    lab.stop().await;
    assert!(lab.client.status().await.unwrap_err().is_retryable());
    lab.sql("UPDATE jobs SET deadline = 0").await;
    lab.restart(|_| ()).await;
    assert_eq!(lab.count("jobs WHERE state = 'running' AND deadline >= started + 3600000").await, 1);
    let worker = lab.worker("w").await;
    assert_eq!(worker.heartbeat(&[job.lease.into()], None).await.unwrap(), []);
    assert!(complete(&worker, &job).await);
}

async fn a_lease_from_before_an_upgrade_of_lightgbm_records_under_the_old_one(mut lab: Lab) {
    lab.queue(1).await;
    let job = claim(&lab.worker("w").await).await;
    lab.sql("UPDATE studies SET lightgbm = '4.6.0'").await;
    lab.restart(|_| ()).await;
    assert!(complete(&lab.worker("w").await, &job).await);
    assert_eq!(lab.count("results WHERE lightgbm = '4.7.0'").await, 0);
    assert_ne!(lab.count("results WHERE lightgbm = '4.6.0'").await, 0);
}

async fn a_silent_worker_loses_its_job_by_the_clock(mut lab: Lab) {
    lab.restart(|config| {
        (config.policy.lease, config.policy.heartbeat) = (Duration::from_secs(2), Duration::from_secs(1))
    })
    .await;
    lab.queue(1).await;
    claim(&lab.worker("w").await).await;
    lab.wait_for("s", |study| study.jobs.queued == 1).await;
    assert_eq!(lab.count("attempts WHERE outcome = 'lost' AND ended >= started + 2000").await, 1);
}

#[tokio::test]
async fn a_busy_postgres_makes_calls_wait_and_not_fail() {
    let lab = Lab::postgres().await;
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    let leases = [claim(&worker).await.lease.into()];
    // Each renewal takes a second, so the last of these waits seven for one of four connections.
    lab.sql("CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'")
        .await;
    lab.sql("CREATE TRIGGER slow BEFORE UPDATE OF deadline ON jobs EXECUTE FUNCTION slow()").await;
    let began = Instant::now();
    let abandoned = futures_util::future::try_join_all((0..32).map(|_| worker.heartbeat(&leases, None))).await.unwrap();
    assert!(abandoned.iter().all(Vec::is_empty));
    assert!(began.elapsed() >= Duration::from_secs(8), "nothing waited");
}

#[tokio::test]
async fn a_statement_that_is_only_slow_is_waited_for() {
    let lab = Lab::postgres().await;
    lab.sql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(14); RETURN NULL; END'",
    )
    .await;
    lab.sql("CREATE TRIGGER slow BEFORE INSERT ON studies EXECUTE FUNCTION slow()").await;
    let began = Instant::now();
    lab.queue(1).await;
    assert!(began.elapsed() >= Duration::from_secs(14), "nothing waited");
}

#[tokio::test]
async fn a_lease_outlives_a_crash_of_postgres_that_is_longer_than_it() {
    let postgres = Postgres::new();
    let mut lab = Lab::on(postgres.fresh_database(), tempfile::tempdir().unwrap()).await;
    let lease = Duration::from_secs(8);
    lab.restart(|config| (config.policy.lease, config.policy.heartbeat) = (lease, lease / 4)).await;
    lab.queue(3).await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let job = claim(&worker).await;
    let channel = tonic::transport::Endpoint::new(lab.url("")).unwrap().connect_lazy();
    let health = async |wanted: ServingStatus| {
        let check = async || HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
        eventually(async || (check().await.get_ref().status() == wanted).then_some(())).await;
    };
    health(ServingStatus::Serving).await;

    postgres.stop();
    let results = [fixture::results(&job.runs[0])];
    let (report, healthz, (), ()) = tokio::join!(
        worker.report(job.lease, &results),
        lab.get("/healthz", &[]),
        health(ServingStatus::NotServing),
        tokio::time::sleep(lease)
    );
    assert!(report.unwrap_err().is_retryable());
    assert_eq!(healthz.0, 503);
    postgres.start();

    assert_eq!(eventually(async || worker.heartbeat(&[job.lease.into()], None).await.ok()).await, []);
    assert!(eventually(async || worker.report(job.lease, &results).await.ok()).await);
    health(ServingStatus::Serving).await;
    assert_eq!(drain(&worker).await.len(), 1);
    assert_eq!(lab.finished("s").await.results_done, 9);
    assert_eq!(lab.count("attempts").await, 3);
}
