//! Several studies on one coordinator: their shares, their hours, and a name that passes from one to another.

use std::thread::sleep;
use std::time::Duration;

use coppice_proto::status::StudyState;
use rustix::process::Signal;

use crate::lab::{Study, wait_for};
use crate::{BINARY, lab};

#[test]
fn long_jobs_do_not_take_the_slot_that_short_ones_free() {
    let lab = lab(&[]);
    lab.submit();
    let datasets: String = (0..4).map(|index| format!("[[datasets]]\npath = 'd{index}.csv'\ntarget = 'y'\n")).collect();
    let space =
        "[space]\nnum_estimators = [100000]\n[fixed]\nlearning_rate = 0.0001\nnum_leaves = 255\nmin_data_in_leaf = 2\n";
    std::fs::write(lab.path("long.toml"), format!("name = 'long'\n{space}{datasets}")).unwrap();
    lab.coppice(&["submit", "long.toml"]);
    lab.query::<(i64,)>("UPDATE submissions SET owner = 'member ' || study_id RETURNING study_id");
    let _worker = lab.worker("worker", &["--slots=2"]);
    wait_for("the short jobs", || (lab.status()?.studies[0].jobs.queued == 0).then_some(()));

    let started_before: Vec<(i64,)> = lab.query(
        "SELECT count(*) FROM jobs JOIN studies ON studies.id = study_id
         WHERE name = 'long' AND jobs.state = 'running' AND started < (SELECT max(started) FROM jobs WHERE study_id <> studies.id)",
    );
    let done: Vec<(i64,)> =
        lab.query("SELECT count(*) FROM attempts JOIN studies ON id = study_id WHERE name = 'long'");
    assert_eq!((started_before[0].0, done[0].0), (1, 0), "the short study waited for a long job");
}

#[test]
fn a_submission_that_waits_follows_its_study_to_a_new_name() {
    let lab = lab(&[]);
    lab.study.write(&lab.path(""), usize::MAX);
    let mut waiting = lab.start(lab.command(BINARY.as_ref()).args(["submit", "study.toml", "--wait"]), "waiting");
    waiting.logged("are to train");
    lab.query::<(i64,)>("UPDATE submissions SET owner = 'someone else' RETURNING study_id");
    lab.submit_part(1);
    lab.coppice(&["pause", "faults.1"]);
    let _worker = lab.worker("worker", &[]);
    let other_answer = std::fs::read_to_string(lab.export().join("answer.txt")).unwrap();
    waiting.logged("is now named \"faults.1\"");
    assert!(waiting.is_running());

    lab.coppice(&["resume", "faults.1"]);
    assert!(waiting.wait().success(), "{}", waiting.log());
    lab.coppice(&["export", "faults.1", "--out", "own"]);
    let own_answer = std::fs::read_to_string(lab.path("own/answer.txt")).unwrap();
    assert!(own_answer != other_answer && waiting.log().contains(own_answer.trim_end()), "{}", waiting.log());
    assert_eq!(lab.status().unwrap().studies[1].name, Study::NAME);
}

#[test]
fn an_outage_adds_nothing_to_the_cpu_hours() {
    const OUTAGE: Duration = Duration::from_secs(10);
    let mut lab = lab(&[]);
    let (_worker, trainer) = lab.worker_held_midway("worker", &[]);
    lab.kill_coordinator();
    trainer.signal(Signal::CONT);
    let mut used = -1.0;
    wait_for("the trainer to finish its job", || {
        sleep(Duration::from_millis(500));
        (std::mem::replace(&mut used, trainer.cpu_seconds()) == used).then_some(())
    });
    sleep(OUTAGE);
    lab.start_coordinator();
    let counted = lab.wait_for_study(|study| study.state == StudyState::Finished).cpu_hours * 3600.0;
    let leased: Vec<(f64,)> = lab.query("SELECT sum(ended - started)::float8 / 1000 FROM attempts");
    // It was held in a job for most of a second, which does count.
    assert!(counted > 0.8 && counted < leased[0].0 - OUTAGE.as_secs_f64(), "{counted} of {leased:?}");
}
