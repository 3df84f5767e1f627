//! A Postgres that is up and takes no writes.

use coppice_proto::{Assignment, ClientError, Session};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::fixture;
use crate::lab::{Lab, claim, drain, eventually};

/// Runs a statement as the superuser, from another database. `NAME` stands for the lab's.
async fn administer(lab: &Lab, statement: &str) {
    let (server, name) = lab.database_url.rsplit_once('/').unwrap();
    let mut connection = AnyConnection::connect(&format!("{server}/postgres")).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statement.replace("NAME", name))).execute(&mut connection).await.unwrap();
}

const DISCONNECT: &str = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = 'NAME'";

async fn begin(lab: &Lab) -> (Session, Assignment) {
    lab.queue(2).await;
    let worker = lab.worker("w").await;
    let job = claim(&worker).await;
    (worker, job)
}

async fn assert_healthz_says(lab: &Lab, words: &str) {
    eventually(async || {
        Some(lab.get("/healthz", &[]).await).filter(|(code, body)| *code == 503 && body.contains(words))
    })
    .await;
}

async fn assert_recovers(lab: &Lab, worker: &Session, job: &Assignment) {
    assert!(eventually(async || worker.report(job.lease, &[fixture::results(&job.runs[0])]).await.ok()).await);
    eventually(async || (lab.get("/healthz", &[]).await.0 == 200).then_some(())).await;
    assert_eq!(drain(worker).await.len(), 1);
    let study = lab.finished("s").await;
    assert_eq!((study.results_done, study.stalled, lab.count("attempts").await), (6, None, 2));
}

#[tokio::test]
async fn a_read_only_database_is_named_and_its_successor_is_found() {
    let lab = Lab::postgres().await;
    let (worker, job) = begin(&lab).await;
    administer(&lab, "ALTER DATABASE NAME SET default_transaction_read_only = on").await;
    administer(&lab, DISCONNECT).await;
    assert_healthz_says(&lab, "read-only transaction").await;
    let stalled = eventually(async || lab.client.status_of("s").await.ok()?.studies.remove(0).stalled).await;
    assert!(stalled.starts_with("the database cannot be written: cannot execute"), "{stalled}");
    assert!(lab.read("/").await.1.contains("read-only transaction"));
    // As after a failover, the connections that are open stay read-only, and only new ones can write.
    administer(&lab, "ALTER DATABASE NAME RESET default_transaction_read_only").await;
    assert_recovers(&lab, &worker, &job).await;
}

#[tokio::test]
async fn a_database_that_fails_only_its_inserts_is_named() {
    let lab = Lab::postgres().await;
    let (worker, job) = begin(&lab).await;
    let raise = "RAISE disk_full USING MESSAGE = ''could not extend file: No space left on device''";
    lab.sql(&format!("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {raise}; END'")).await;
    lab.sql("CREATE TRIGGER no_room BEFORE INSERT ON results EXECUTE FUNCTION no_room()").await;
    // A worker keeps trying.
    eventually(async || {
        let report = worker.report(job.lease, &[fixture::results(&job.runs[0])]).await;
        assert!(matches!(report, Err(ClientError::Database { .. })), "{report:?}");
        let is_named = lab.status("s").await.stalled?.contains("No space left on device");
        (is_named && lab.get("/healthz", &[]).await.0 == 503).then_some(())
    })
    .await;
    lab.sql("DROP TRIGGER no_room ON results").await;
    assert_recovers(&lab, &worker, &job).await;
}

#[tokio::test]
async fn a_database_that_is_out_of_connections_is_named() {
    let mut lab = Lab::postgres().await;
    // The superuser has no limit.
    administer(&lab, "CREATE ROLE NAME LOGIN IN ROLE coppice").await;
    let role = lab.database_url.rsplit('/').next().unwrap();
    let url = lab.database_url.replace("coppice@", &format!("{role}@"));
    lab.restart(|config| config.database = url.parse().unwrap()).await;
    let (worker, job) = begin(&lab).await;
    administer(&lab, "ALTER ROLE NAME CONNECTION LIMIT 0").await;
    administer(&lab, DISCONNECT).await;
    let is_named = |error: &ClientError| {
        matches!(error, ClientError::Database { .. }) && error.to_string().contains("too many connections")
    };
    tokio::join!(
        eventually(async || lab.client.status().await.err().filter(is_named)),
        assert_healthz_says(&lab, "too many connections")
    );
    administer(&lab, "ALTER ROLE NAME CONNECTION LIMIT -1").await;
    assert_recovers(&lab, &worker, &job).await;
}
