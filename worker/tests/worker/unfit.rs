//! A worker whose trainers cannot work says so, and never registers.

use std::net::TcpListener;
use std::time::Duration;

use coppice_proto::{Client, Connection};
use coppice_worker::{Config, TrainerCommand, WorkerError};
use tokio_util::sync::CancellationToken;

async fn complaint(trainer: TrainerCommand, hung_after: Duration) -> String {
    let (cache, coordinator) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let client = Client::new(&Connection::new(coordinator.local_addr().unwrap().to_string(), None)).unwrap();
    let config = Config { trainer, hung_after, ..Config::new(cache.path().to_owned()).unwrap() };
    match coppice_worker::run(config, client, CancellationToken::new()).await {
        Err(WorkerError::Unfit(cause)) => cause,
        other => panic!("{other:?}"),
    }
}

fn shell(script: &str) -> TrainerCommand {
    TrainerCommand::new("sh", ["-c", script])
}

const PATIENT: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_missing_program_is_named_as_the_cause() {
    let cause = complaint(TrainerCommand::new("/no/such/program", ["trainer"]), PATIENT).await;
    assert!(cause.starts_with("cannot start a trainer process"), "{cause}");
}

#[tokio::test]
async fn a_crash_comes_with_the_end_of_the_output() {
    let cause = complaint(shell("yes noise | head -n 100000 >&2; echo std::bad_alloc >&2; exit 134"), PATIENT).await;
    assert!(
        cause.starts_with("the trainer crashed (exit status: 134)") && cause.ends_with("std::bad_alloc"),
        "{cause}"
    );
    assert!(cause.len() < 2000);
}

#[tokio::test]
async fn a_trainer_of_another_release_is_not_used() {
    let cause = complaint(shell("echo coppice trainer 999.999.999; exec sleep 600"), PATIENT).await;
    assert!(cause.contains("not from this release"), "{cause}");
}

#[tokio::test]
async fn a_trainer_that_sleeps_is_hung() {
    let cause = complaint(shell("exec sleep 600"), Duration::from_millis(200)).await;
    assert!(cause.ends_with("it used no CPU for 0.2 s"), "{cause}");
}

#[tokio::test]
async fn a_silent_trainer_that_computes_gets_ten_times_as_long() {
    let cause = complaint(shell("while :; do :; done"), Duration::from_millis(100)).await;
    assert!(cause.ends_with("it spent over 1 s of CPU on one step"), "{cause}");
}
