//! A study that changes under its name.

use crate::support::*;

fn assert_trains_nothing(desk: &Desk) {
    let ran = desk.coppice("run study.toml").exits(0);
    assert_eq!(ran.number_after("are recorded and "), 0);
    assert!(!ran.stderr.contains("spent growing trees"), "{}", ran.stderr);
}

#[test]
fn a_grown_study_retrains_nothing_that_it_had() {
    let desk = Desk::with(&(datasets(&["car"]) + SMALL_SPACE));
    assert_eq!(desk.coppice("run study.toml").exits(0).number_after("trained "), 3);
    assert_trains_nothing(&desk);

    // A depth, a dataset and a repeat: of 2 x 2 x 4 runs, 3 are there.
    let space = SMALL_SPACE.replace("[3, 6]", "[3, 4, 6]");
    desk.edit(&(datasets(&["cmc", "car"]) + "[split]\nrepeats = 2\n" + &space));
    let plan: serde_json::Value =
        serde_json::from_str(&desk.coppice("plan study.toml --json").exits(0).stdout).unwrap();
    assert_eq!(
        ["results_total", "results_recorded", "results_new", "runs"].map(|key| plan[key].as_u64()),
        [48, 9, 39, 13].map(Some)
    );
    assert!(plan["seconds"].as_f64() > Some(0.0) && plan["datasets"][1]["memory_bytes"].as_u64() > Some(0));
    assert_eq!(desk.coppice("run study.toml").exits(0).number_after("trained "), 13);
    desk.assert_equal_to_a_fresh_run();

    desk.edit(&(datasets(&["cmc", "car"]) + "[split]\nrepeats = 2\n" + &space.replace("[10, 20]", "[10, 15, 20]")));
    assert_eq!(desk.coppice("run study.toml").exits(0).number_after("trained "), 16);
    desk.assert_equal_to_a_fresh_run();
}

#[test]
fn a_changed_study_never_mixes_its_results_with_the_old_ones() {
    let study = datasets(&["car"]) + SMALL_SPACE;
    let desk = Desk::with(&study);
    desk.coppice("run study.toml --prepared").exits(0);
    let first = desk.read("coppice-s/results.csv");
    for changed in [format!("seed = 1\n{study}"), format!("{study}[fixed]\nlambda_l2 = 5")] {
        desk.edit(&changed);
        assert_eq!(desk.coppice("run study.toml").exits(0).number_after("trained "), 3);
        assert_ne!(desk.read("coppice-s/results.csv"), first);
        assert!(!desk.path("coppice-s/prepared/car").exists(), "the old split is still beside the new results");
        desk.assert_equal_to_a_fresh_run();
    }
}

#[test]
fn a_dataset_that_is_read_otherwise_is_named_before_it_trains_and_its_old_results_stay() {
    let file = format!("[[datasets]]\npath = '{EXAMPLES}/../read/tests/fixtures/awkward/stata-dates.csv'\n");
    let as_labels = format!("{file}categorical = 'visit'\n{SMALL_SPACE}");
    let desk = Desk::with(&as_labels);
    assert!(!desk.coppice("run study.toml").exits(0).stderr.contains("splits have changed"));
    desk.edit(&(file + SMALL_SPACE));
    let said = desk.coppice("run study.toml").exits(0).stderr;
    let (before_training, _) = said.split_once("are to train").unwrap();
    assert!(before_training.contains("warning: stata-dates: its splits have changed"), "{said}");
    assert!(before_training.contains("column \"visit\" is read as numeric, not categorical"), "{said}");
    desk.edit(&as_labels);
    assert_trains_nothing(&desk);
}
