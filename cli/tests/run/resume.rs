//! An interrupted run goes on where it stopped.

use coppice_testkit::postgres::Postgres;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const RUNS: u64 = 2 * 6 * 5;

fn interrupt_often_then_finish(flags: &str) {
    let space = "[space]\nlearning_rate = 'thesis'\nmax_depth = [3, 4, 5, 6]\nnum_estimators = [50, 1200]\n";
    let desk = Desk::with(&(datasets(&["wine-quality-red", "abalone"]) + space));
    let line = format!("run study.toml --slots 1{flags}");
    let mut seen = 0;
    for signal in [Signal::KILL, Signal::INT, Signal::KILL, Signal::KILL, Signal::KILL] {
        let mut run = desk.start(&line);
        let before = seen;
        seen = desk.wait_for_results(before + 1);
        kill_process(Pid::from_child(&run), signal).unwrap();
        let status = run.wait().unwrap().code();
        let ended = Ran { status, stdout: String::new(), stderr: desk.read("log") };
        assert_eq!(status, (signal == Signal::INT).then_some(1), "{}", ended.stderr);
        assert_eq!(ended.stderr.contains("interrupted"), signal == Signal::INT);
        assert!(ended.number_after("of which ") >= before, "{}", ended.stderr);
    }
    let last = desk.coppice(&line).exits(0);
    let recorded = last.number_after("of which ");
    assert!((seen..3 * RUNS).contains(&recorded), "{}", last.stderr);
    assert_eq!(last.number_after("trained "), RUNS - recorded / 3, "a recorded run was trained again");
    assert!(!last.stderr.contains("stopped answering"), "it waited for an old lease: {}", last.stderr);
    desk.assert_equal_to_a_fresh_run();
}

#[test]
fn a_run_that_is_killed_often_ends_with_the_undisturbed_results() {
    interrupt_often_then_finish("");
}

#[test]
fn so_does_one_on_postgres() {
    interrupt_often_then_finish(&format!(" --database-url {}", Postgres::shared().fresh_database()));
}

#[test]
fn the_demo_starts_on_its_twelve_datasets_and_keeps_a_second_run_out() {
    let desk = Desk::with(&datasets(&["car"]));
    let mut demo = desk.start("demo --full --slots 1 --out here");
    desk.wait_for_results(0);
    let second = desk.coppice("run study.toml --out here");
    demo.kill().and_then(|()| demo.wait()).unwrap();
    assert!(second.exits(1).stderr.contains("another run is using here"));
    assert!(desk.read("log").contains("31,752 results"));
    assert!(desk.read("here/demo-input/data/manifest.csv").contains("H. Hofmann"));
}
