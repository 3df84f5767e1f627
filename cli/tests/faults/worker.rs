//! What a worker promises on its own: orderly stops, hung trainers, benching, memory and secrets.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use coppice_proto::status::WorkerState;
use coppice_proto::{Client, Connection};
use coppice_worker::{Config, TrainerCommand};
use rustix::process::Signal;
use tokio_util::sync::CancellationToken;

use crate::lab::{Study, TOKEN, wait_for};
use crate::{BINARY, JOBS, lab};

/// Any attempt that a fault costs now fails the study.
const NO_SECOND_CHANCE: [&str; 2] = ["--attempts=1", "--losses=1"];

#[test]
fn a_signal_to_the_whole_group_hands_the_job_back_at_no_cost() {
    let lab = lab(&NO_SECOND_CHANCE);
    lab.submit();
    let signals = [Signal::INT, Signal::TERM, Signal::USR1, Signal::HUP];
    for (index, signal) in signals.into_iter().enumerate() {
        let name = format!("worker{index}");
        lab.coppice(&["pause", Study::NAME]);
        let mut worker = lab.worker(&name, &[]);
        let trainer = worker.trainer();
        // Slurm and systemd may reach the trainer first. Had it died, the job would not stay with a frozen one.
        trainer.signal(signal);
        trainer.signal(Signal::STOP);
        lab.coppice(&["resume", Study::NAME]);
        lab.job_of(&name);
        assert_eq!(worker.trainer(), trainer);
        worker.signal_group(signal);
        assert!(worker.wait().success(), "{signal:?}");
        trainer.wait_until_gone();
        lab.wait_for_worker(&name, |worker| worker.state == WorkerState::Left);
    }
    let outcomes: Vec<_> = lab.setbacks().into_iter().map(|attempt| attempt.outcome).collect();
    assert_eq!(outcomes, ["returned"; 4]);
    assert!(lab.spawn_worker("last", &["--exit-when-idle", "--slots=3"]).wait().success());
    lab.assert_undisturbed();
}

#[test]
fn a_worker_stops_even_when_its_coordinator_is_gone() {
    let mut lab = lab(&[]);
    let (mut worker, trainer) = lab.worker_held_midway("worker", &[]);
    lab.kill_coordinator();
    worker.signal(Signal::TERM);
    assert!(worker.wait().success());
    worker.logged("left without the coordinator's answer");
    trainer.wait_until_gone();

    // It also waits for one that is not there yet, and its name frees the old lease at once.
    let worker = lab.spawn_worker("worker", &[]);
    worker.logged("is not available");
    lab.start_coordinator();
    lab.assert_undisturbed();
    assert!(!lab.setbacks()[0].reason.contains("stopped answering"));
}

#[test]
fn a_hung_trainer_is_stopped() {
    let lab = lab(&["--backoff=0.1"]);
    let worker = lab.worker("worker", &["--hung-after=3"]);
    let trainer = worker.trainer();
    trainer.signal(Signal::STOP);
    lab.submit();
    let job = lab.job_of("worker");
    trainer.wait_until_gone();
    lab.assert_undisturbed();
    assert!(lab.assert_only_setback(job, "worker", "crashed").contains("hung"));
}

#[test]
fn cancelling_a_study_stops_its_trainers() {
    let lab = lab(&["--heartbeat=0.5"]);
    let (_worker, trainer) = lab.worker_held_midway("worker", &[]);
    lab.coppice(&["cancel", Study::NAME]);
    trainer.wait_until_gone();
    lab.coppice(&["resume", Study::NAME]);
    lab.assert_undisturbed();
}

#[test]
fn a_worker_whose_trainers_crash_benches_itself_at_no_cost_to_the_jobs() {
    let lab = lab(&NO_SECOND_CHANCE);
    let (broken, started) = (lab.path("broken"), lab.path("started"));
    let script = r#"[ -e "$1" ] && { echo illegal instruction >&2; exit 3; }; echo $$ > "$2"; exec "$0" trainer"#;
    let arguments = ["-c".as_ref(), script.as_ref(), BINARY.as_ref(), broken.as_os_str(), started.as_os_str()];
    let config = Config {
        id: "worker".to_owned(),
        trainer: TrainerCommand::new("sh", arguments),
        ..Config::new(lab.path("cache")).unwrap()
    };
    let connection = Connection::new(lab.proxy.address.to_string(), Some(TOKEN.parse().unwrap()));
    let (runtime, stop) = (tokio::runtime::Runtime::new().unwrap(), CancellationToken::new());
    let client = runtime.block_on(async { Client::new(&connection).unwrap() });
    let worker = runtime.spawn(coppice_worker::run(config, client, stop.clone()));
    lab.wait_for_worker("worker", |_| true);
    fs::write(&broken, "").unwrap();
    let first = fs::read_to_string(&started).unwrap().trim().parse().unwrap();
    rustix::process::kill_process(rustix::process::Pid::from_raw(first).unwrap(), Signal::KILL).unwrap();
    lab.submit();

    let benched = lab.wait_for_worker("worker", |worker| worker.state == WorkerState::Benched).benched.unwrap();
    assert!(benched.contains("exit status: 3") && benched.contains("illegal instruction"), "{benched}");
    let study = lab.wait_for_study(|study| study.jobs.running == 0 && study.stalled.is_some());
    assert_eq!(study.jobs.queued, JOBS as u64);
    fs::remove_file(broken).unwrap();
    lab.assert_undisturbed();
    stop.cancel();
    let summary = runtime.block_on(worker).unwrap().unwrap();
    assert!(summary.jobs == JOBS as u64 && summary.boosting_seconds > 0.0, "{summary:?}");
}

#[test]
fn a_worker_that_fails_job_after_job_rests_although_its_checkups_pass() {
    let lab = lab(&["--backoff=600"]);
    lab.submit();
    // No trainer can read these, and none of it is the worker's fault.
    lab.query::<(i64,)>("UPDATE split_chunks SET data = 'damaged' RETURNING chunk");
    let _worker = lab.worker("worker", &[]);
    let benched = lab.wait_for_worker("worker", |worker| worker.benched.is_some()).benched.unwrap();
    assert!(benched.contains("jobs in a row failed here"), "{benched}");
    let setbacks = wait_for("the third failure", || Some(lab.setbacks()).filter(|all| all.len() >= 3));
    assert!(setbacks.len() < JOBS && setbacks.iter().all(|setback| setback.outcome == "crashed"), "{setbacks:?}");
}

#[test]
fn a_worker_takes_only_the_jobs_that_fit_its_memory() {
    let lab = lab(&[]);
    let worker = lab.worker("one-job", &["--slots=4", "--memory=40M"]);
    let trainer = worker.trainer();
    trainer.signal(Signal::STOP);
    lab.submit();
    let needed = lab.wait_for_study(|study| study.jobs.running > 0).datasets[0].memory;
    assert!((20_000_001..40_000_000).contains(&needed), "the sizes in this test do not suit jobs of {needed} bytes");
    assert!(lab.spawn_worker("too-small", &["--memory=20M", "--exit-when-idle"]).wait().success());
    sleep(Duration::from_secs(2));
    let jobs = lab.wait_for_study(|_| true).jobs;
    assert_eq!((jobs.running, jobs.done), (1, 0));
    trainer.signal(Signal::CONT);
    lab.assert_undisturbed();
    assert_eq!(worker.trainer(), trainer, "one process trains every job");
}

#[test]
fn trainers_run_nicely_without_secrets_and_outlast_an_upgrade() {
    let lab = lab(&[]);
    let binary = lab.path("coppice");
    // Copied by another process, since a file that this one has open for writing could not be run.
    assert!(std::process::Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    let mut command = lab.command(&binary);
    command.args(["worker", "--name=worker", "--slots=1", "--nice=19"]).env("RUST_BACKTRACE", "1");
    let worker = lab.start(command.env("COPPICE_DATABASE_URL", "secret").env("PGPASSWORD", "secret"), "worker");
    lab.wait_for_worker("worker", |_| true);
    let trainer = worker.trainer();
    let environment = trainer.environment();
    assert!(environment.contains("RUST_BACKTRACE") && !environment.contains("secret") && !environment.contains(TOKEN));
    assert_eq!(rustix::process::getpriority_process(Some(trainer.pid())).unwrap(), 19);
    if fs::read_to_string("/proc/sys/kernel/sched_autogroup_enabled").is_ok_and(|flag| flag.trim() == "1") {
        let autogroup = |process: &str| fs::read_to_string(format!("/proc/{process}/autogroup")).unwrap();
        let trainers = autogroup(&trainer.pid().as_raw_nonzero().to_string());
        assert!(trainers.trim().ends_with(" nice 19"), "{trainers}");
        assert_ne!(trainers.split(' ').next(), autogroup("self").split(' ').next(), "the worker's own group stays");
    }
    trainer.signal(Signal::KILL);
    trainer.wait_until_gone();
    if cfg!(target_os = "linux") {
        fs::remove_file(&binary).unwrap();
        fs::write(&binary, "half of an upgrade").unwrap();
    }
    lab.submit();
    lab.assert_undisturbed();
    assert_eq!(lab.setbacks(), [], "a trainer that died while idle costs no job anything");
    assert!(lab.path(".cache/coppice/splits").is_dir());
}

#[test]
fn a_worker_that_is_turned_away_says_why() {
    let lab = lab(&[]);
    let mut command = lab.command(BINARY.as_ref());
    let mut stranger = lab.start(command.arg("worker").env("COPPICE_TOKEN", "not-the-token-of-this-lab"), "stranger");
    assert_eq!(stranger.wait().code(), Some(2));
    assert!(stranger.logged("turned this worker away").contains("token"));

    let mut first = lab.worker("twin", &[]);
    let _second = lab.spawn_worker("twin", &[]);
    assert_eq!(first.wait().code(), Some(1));
    assert!(first.logged("turned this worker away").contains("twin"));
}

#[test]
fn sizes_take_units_and_bad_flags_are_refused() {
    let lab = lab(&[]);
    for (size, bytes) in [("50000000", 50_000_000), ("16G", 16_000_000_000), ("1.5 GiB", 3 << 29), ("64mb", 64_000_000)]
    {
        let _worker = lab.worker(size, &["--memory", size]);
        assert_eq!(lab.wait_for_worker(size, |_| true).memory, bytes);
    }
    for flag in
        ["--memory=16", "--memory=NaN", "--cache-size=-1G", "--cache-size=1X", "--slots=0", "--nice=20", "--name="]
    {
        let output = lab.try_coppice(&["worker", "--exit-when-idle", flag]);
        assert_eq!(output.status.code(), Some(2), "{flag}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(flag.split('=').next().unwrap()), "{flag}");
    }
}
