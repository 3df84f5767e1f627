//! A SQLite file that cannot grow. A limit on the size of files stands in for the full disk.

use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::server::{Running, serve};
use crate::support::{Desk, SMALL_SPACE, datasets};

const TROUBLE: &str = "the database cannot be written: disk I/O error";

/// Its writes past the limit fail, where by default they would kill it.
fn limitable(desk: &Desk, line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"trap '' XFSZ; exec "$@""#, "sh", env!("CARGO_BIN_EXE_coppice")]).args(line.split(' '));
    command.current_dir(desk.path("")).env_clear().env("XDG_STATE_HOME", desk.path("state"));
    command
}

fn limit_files(process: &Child, bytes: Option<u64>) {
    let maximum = rustix::process::getrlimit(Resource::Fsize).maximum;
    prlimit(Some(Pid::from_child(process)), Resource::Fsize, Rlimit { current: bytes.or(maximum), maximum }).unwrap();
}

#[test]
fn a_coordinator_says_that_its_disk_is_full_and_goes_on_when_it_is_not() {
    let desk = Desk::with(&format!("{SMALL_SPACE}{}", datasets(&["cmc"])));
    let (server, url) = serve(&mut limitable(&desk, "serve --listen 127.0.0.1:0"));
    let call = |line: &str| desk.coppice(&format!("{line} --coordinator {url}"));
    call("submit study.toml").exits(0);
    // That leaves room for the worker to register and claim, and none for its results.
    limit_files(&server.0, Some(desk.path("coppice.db-wal").metadata().unwrap().len() + 45_000));
    let mut worker = desk.command(&format!("worker --cache-dir cache --coordinator {url}"));
    let _worker = Running(worker.stderr(File::create(desk.path("worker.log")).unwrap()).spawn().unwrap());
    let deadline = Instant::now() + Duration::from_secs(180);
    while !call("status s").stdout.contains(TROUBLE) {
        assert!(Instant::now() < deadline, "{}", call("status s").stdout);
        std::thread::sleep(Duration::from_millis(200));
    }
    limit_files(&server.0, None);
    call("status s --watch").exits(0);
    call("export s --out coppice-s").exits(0);
    desk.assert_equal_to_a_fresh_run();
}

#[test]
fn a_run_gives_up_on_a_full_disk_and_loses_nothing() {
    let desk = Desk::with(&datasets(&["cmc", "yeast"]));
    let mut command = limitable(&desk, "run study.toml --slots 1");
    let mut run = Running(command.stderr(File::create(desk.path("log")).unwrap()).spawn().unwrap());
    desk.wait_for_results(1);
    // The log file and the cached splits fit, and the database's write-ahead log is past it already.
    limit_files(&run.0, Some(100_000));
    assert_eq!(run.0.wait().unwrap().code(), Some(1));
    assert!(desk.read("log").contains(&format!("error: {TROUBLE}")), "{}", desk.read("log"));
    let counts = desk.coppice("plan study.toml --json").exits(0).stdout;
    let counts: serde_json::Value = serde_json::from_str(&counts).unwrap();
    assert!(counts["results_new"].as_u64().unwrap() < counts["results_total"].as_u64().unwrap());
}
