//! Faults of workers, the coordinator, the database and the network.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use coppice_proto::status::WorkerState;
use coppice_testkit::postgres::Postgres;
use rustix::process::Signal;

use crate::lab::{Lab, Process, Study, wait_for};
use crate::{JOBS, LEASE, LEASE_TIME, STUDY, lab};

/// Checks that the worker trained each job once and delivered all of it, so no finished result was dropped.
fn assert_nothing_repeated(lab: &Lab, mut worker: Process) {
    lab.assert_undisturbed();
    assert_eq!(lab.setbacks(), []);
    let runs: Vec<(i64,)> = lab.query("SELECT count(DISTINCT (split, run)) FROM results");
    worker.signal(Signal::TERM);
    assert!(worker.wait().success());
    assert!(worker.logged("worker ends; ").starts_with(&format!("jobs: {JOBS}, runs: {},", runs[0].0)));
}

#[test]
fn a_killed_workers_job_runs_elsewhere_within_30_seconds_at_the_defaults() {
    let lab = lab(&[]);
    let (mut doomed, trainer) = lab.worker_held_midway("doomed", &[]);
    let job = lab.job_of("doomed");
    let _other = lab.worker("other", &[]);
    // The worst moment is just after a heartbeat.
    lab.wait_for_worker("doomed", |worker| worker.last_seen_seconds < 1.0);
    trainer.signal(Signal::STOP);
    let killed_at: Vec<(i64,)> = lab.query("SELECT (extract(epoch FROM now()) * 1000)::bigint");
    doomed.signal(Signal::KILL);
    assert!(!doomed.wait().success());
    trainer.wait_until_gone();

    lab.assert_undisturbed();
    lab.assert_only_setback(job, "doomed", "lost");
    let retried: Vec<(i64, String, i64)> = lab.query("SELECT job, worker, started FROM attempts WHERE attempt = 2");
    assert_eq!((retried[0].0, &*retried[0].1), (job, "other"));
    let milliseconds = retried[0].2 - killed_at[0].0;
    println!("the job ran elsewhere after {milliseconds} ms");
    assert!(milliseconds < 30_000);
}

#[test]
fn a_worker_frozen_past_its_lease_changes_nothing_when_it_wakes() {
    let lab = lab(&[LEASE]);
    let (sleeper, trainer) = lab.worker_held_midway("sleeper", &[]);
    let job = lab.job_of("sleeper");
    sleeper.signal(Signal::STOP);
    // So it wakes to results that are no longer its to report.
    trainer.signal(Signal::CONT);
    let mut other = lab.worker("other", &["--exit-when-idle"]);
    assert!(other.wait().success());
    lab.wait_for_worker("sleeper", |worker| worker.state == WorkerState::Lost);
    let results = || lab.query::<(String, String)>("SELECT worker, scores FROM results ORDER BY split, run, trees");
    let before = results();

    sleeper.signal(Signal::CONT);
    sleeper.logged("is no longer this worker's");
    lab.wait_for_worker("sleeper", |worker| worker.state == WorkerState::Idle);
    assert!(results() == before);
    lab.assert_only_setback(job, "sleeper", "lost");
    lab.assert_undisturbed();
}

#[test]
fn a_killed_trainer_costs_one_attempt() {
    let lab = lab(&["--backoff=0.1"]);
    let (_worker, trainer) = lab.worker_held_midway("worker", &[]);
    let job = lab.job_of("worker");
    trainer.signal(Signal::KILL);
    lab.assert_undisturbed();
    assert!(lab.assert_only_setback(job, "worker", "crashed").contains("SIGKILL"));
}

#[test]
fn a_killed_coordinator_resumes_from_another_folder() {
    let mut lab = lab(&[LEASE]);
    let (worker, trainer) = lab.worker_held_midway("worker", &[]);
    lab.kill_coordinator();
    trainer.signal(Signal::CONT);
    worker.logged("is not available");
    sleep(LEASE_TIME);
    lab.start_coordinator();
    worker.logged("the coordinator answers again");
    assert_nothing_repeated(&lab, worker);
}

#[test]
fn a_restart_of_postgres_loses_nothing() {
    let postgres = Postgres::new();
    let lab = Lab::new(Arc::clone(&STUDY), postgres.fresh_database(), &[LEASE]);
    let (worker, trainer) = lab.worker_held_midway("worker", &[]);
    postgres.stop();
    trainer.signal(Signal::CONT);
    lab.coordinator().logged("the coordinator is waiting");
    sleep(LEASE_TIME);
    postgres.start();
    lab.coordinator().logged("the database is back");
    assert_nothing_repeated(&lab, worker);
}

#[test]
fn keepalives_find_a_link_that_was_cut_silently() {
    let lab = lab(&[]);
    let (worker, trainer) = lab.worker_held_midway("worker", &[]);
    lab.proxy.cut_silently();
    trainer.signal(Signal::CONT);
    // Not "no answer in 60 s", which is what a call says when no keepalive has ended it.
    assert!(worker.logged("is not available").contains("timed out"), "{}", worker.log());
    assert_nothing_repeated(&lab, worker);
}

#[test]
fn a_link_that_keeps_breaking_in_the_middle_of_calls_doubles_nothing() {
    let lab = lab(&[LEASE]);
    let (worker, trainer) = lab.worker_held_midway("worker", &[]);
    trainer.signal(Signal::CONT);
    let start = Instant::now();
    while !worker.log().contains("is not available") || start.elapsed() < Duration::from_secs(2) {
        lab.proxy.reset();
        sleep(Duration::from_millis(3));
        assert!(start.elapsed() < Duration::from_secs(120), "no call was broken");
    }
    lab.assert_undisturbed();
}

#[test]
fn a_worker_with_every_slot_busy_keeps_its_leases() {
    let lab = lab(&[LEASE]);
    let (busy, trainer) = lab.worker_held_midway("busy", &[]);
    let _eager = lab.worker("eager", &[]);
    let start = Instant::now();
    let held = lab.wait_for_worker("busy", |worker| worker.running.is_empty() || start.elapsed() > 3 * LEASE_TIME);
    assert_eq!((held.slots, held.running.len(), held.running[0].attempt), (1, 1, 1));
    assert!(Duration::from_secs_f64(held.running[0].seconds) > 2 * LEASE_TIME);
    trainer.signal(Signal::CONT);
    lab.assert_undisturbed();
    assert_eq!(lab.setbacks(), [], "{}", busy.log());
}

#[test]
fn a_job_that_always_crashes_fails_and_the_study_gets_its_report() {
    let lab = lab(&["--backoff=0.1"]);
    let worker = lab.worker("worker", &[]);
    lab.submit_part(JOBS - 1);
    lab.export();
    let mut trainer = worker.trainer();
    trainer.signal(Signal::STOP);
    lab.submit();
    for attempt in 1..=3 {
        lab.wait_for_worker("worker", |worker| worker.running.iter().any(|job| job.attempt == attempt));
        // Paused, so that the next trainer is frozen before the job reaches it.
        lab.coppice(&["pause", Study::NAME]);
        trainer.signal(Signal::KILL);
        wait_for("the crash", || (lab.setbacks().len() == attempt as usize).then_some(()));
        trainer = worker.trainer();
        trainer.signal(Signal::STOP);
        lab.coppice(&["resume", Study::NAME]);
    }

    let out = lab.export();
    let study = lab.wait_for_study(|_| true);
    let last = format!("d{}", JOBS - 1);
    assert_eq!((study.jobs.failed, study.failures[0].attempts, &study.failures[0].dataset), (1, 3, &last));
    assert!(std::fs::read_to_string(out.join("study.json")).unwrap().contains("SIGKILL"));
    let others = STUDY.undisturbed.lines().filter(|row| !row.starts_with(&last));
    assert!(std::fs::read_to_string(out.join("results.csv")).unwrap().lines().eq(others));
    assert_eq!(lab.try_coppice(&["submit", "study.toml", "--wait"]).status.code(), Some(1));

    trainer.signal(Signal::CONT);
    lab.coppice(&["retry", Study::NAME]);
    lab.wait_for_study(|study| study.results_done == study.results_total);
    lab.assert_undisturbed();
}
