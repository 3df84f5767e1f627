//! One long run, which samples, passed from worker to worker.

use std::sync::{Arc, LazyLock};
use std::thread::sleep;
use std::time::Duration;

use coppice_testkit::postgres::Postgres;
use rustix::process::Signal;

use crate::lab::{Lab, Process, Study, Trainer, wait_for};
use crate::{BINARY, LEASE};

const SPACE: &str = "[space]\nnum_estimators = [100, 2500]\n\
    [fixed]\nlearning_rate = 0.01\nbagging_fraction = 0.7\nbagging_freq = 3\nfeature_fraction = 0.8\n";
const RESUMED: &str = "goes on from its checkpoint";

static STUDY: LazyLock<Arc<Study>> = LazyLock::new(|| Arc::new(Study::with_space(BINARY.as_ref(), 1, 4000, SPACE)));

fn paused_lab(flags: &[&str]) -> Lab {
    let lab = Lab::new(Arc::clone(&STUDY), Postgres::shared().fresh_database(), flags);
    lab.submit();
    lab.coppice(&["pause", Study::NAME]);
    lab
}

/// A worker that has the job, and whose trainer is frozen before its first round. The study stays paused.
fn worker_at_the_start(lab: &Lab, name: &str) -> (Process, Trainer) {
    let worker = lab.worker(name, &[]);
    let trainer = worker.trainer();
    trainer.signal(Signal::STOP);
    lab.coppice(&["resume", Study::NAME]);
    lab.job_of(name);
    lab.coppice(&["pause", Study::NAME]);
    (worker, trainer)
}

fn checkpoints(lab: &Lab) -> i64 {
    lab.query::<(i64,)>("SELECT count(DISTINCT serial) FROM checkpoints")[0].0
}

/// Kills a worker once the run has recorded its smaller tree count and has a checkpoint.
fn kill_midway(lab: &Lab) {
    let (mut worker, trainer) = worker_at_the_start(lab, "killed");
    wait_for("a result and a checkpoint", || {
        (0..5).for_each(|_| trainer.step());
        (lab.progress()?.results_done > 0 && checkpoints(lab) == 1).then_some(())
    });
    worker.signal_group(Signal::KILL);
    worker.wait();
    let study = lab.wait_for_study(|study| study.jobs.queued == 1);
    assert_eq!((study.results_done, study.results_total), (2, 3));
    lab.coppice(&["resume", Study::NAME]);
}

#[test]
fn allocations_that_are_shorter_than_the_run_finish_it() {
    let (lab, mut resumed) = (paused_lab(&[]), 0);
    let is_done = || lab.wait_for_study(|_| true).jobs.done == 1;
    for allocation in 0.. {
        assert!(allocation < 20, "the run does not get on");
        let (mut worker, trainer) = worker_at_the_start(&lab, &format!("allocation{allocation}"));
        let end = trainer.cpu_seconds() + STUDY.longest_seconds / 3.0;
        trainer.signal(Signal::CONT);
        while trainer.cpu_seconds() < end && !is_done() {
            sleep(Duration::from_millis(5));
        }
        worker.signal_group(Signal::TERM);
        assert!(worker.wait().success());
        resumed += usize::from(worker.log().contains(RESUMED));
        if is_done() {
            break;
        }
    }
    lab.coppice(&["resume", Study::NAME]);
    lab.assert_undisturbed();
    assert!(resumed > 0 && checkpoints(&lab) == 0);
}

#[test]
fn another_worker_goes_on_from_the_checkpoint_of_a_killed_one() {
    let lab = paused_lab(&[LEASE, "--checkpoint-every=0.05"]);
    kill_midway(&lab);
    let heir = lab.worker("heir", &[]);
    heir.logged(RESUMED);
    lab.assert_undisturbed();
    assert_eq!(checkpoints(&lab), 0);
}

#[test]
fn a_damaged_checkpoint_is_ignored() {
    let lab = paused_lab(&[LEASE, "--checkpoint-every=0.05"]);
    kill_midway(&lab);
    lab.query::<(i64,)>("UPDATE checkpoints SET data = set_byte(data, 900, get_byte(data, 900) # 1) RETURNING chunk");
    let heir = lab.worker("heir", &[]);
    heir.logged("starts afresh: its checkpoint is damaged");
    lab.assert_undisturbed();
}
