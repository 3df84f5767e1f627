//! Each saving saves work, counted in rounds and binnings.

use coppice_study::{Params, Task};
use coppice_worker::train::{Event, Trainer, fit};

use crate::support::*;

#[test]
fn one_run_serves_every_tree_count() {
    let (_, work) = assert_exact(&noisy(Task::Binary, 400, 1), &[run("num_leaves=6", &[1, 7, 20, 30])]);
    assert_eq!((work.rounds, work.boosters), (30, 1));
}

#[test]
fn depths_that_no_tree_reaches_cost_nothing() {
    let (_, work) = assert_exact(&noisy(Task::Binary, 200, 1), &depths("", 9..=12, &[10, 30]));
    assert_eq!(work.rounds, 30);
}

#[test]
fn runs_that_part_late_share_their_first_trees() {
    for task in Task::ALL {
        let (split, runs) = (noisy(task, 500, 3), depths("learning_rate=0.05", 8..=11, &[60, 150]));
        let (results, work) = assert_exact(&split, &runs);
        assert_ne!(results[&(runs[0].params.clone(), 150)], results[&(runs[3].params.clone(), 150)]);
        assert!(work.rounds < work.boosters * 150, "{task}: every branch started afresh");
    }
}

#[test]
fn rows_are_binned_once_for_each_binning() {
    let runs = ["", "learning_rate=0.2", "min_data_in_leaf=5", "lambda_l2=1.0 min_data_in_leaf=5", "max_bin=9"];
    let (_, work) = assert_exact(&noisy(Task::Binary, 300, 1), &runs.map(|params| run(params, &[5])));
    assert_eq!(work.binnings, 3);
}

#[test]
fn a_bad_run_fails_for_good_and_the_others_go_on() {
    let bad = [run("boosting=rf", &[5]), run("forcedsplits_filename=x", &[5]), run("", &[5, 5]), run("", &[])];
    for bad in bad {
        let mut finished = Vec::new();
        let runs = [bad, run("num_leaves=4", &[5])];
        let outcome = Trainer::new(noisy(Task::Binary, 200, 1)).train(&runs, &mut |event| {
            if let Event::Finished(run) = event {
                finished.push(run.params);
            }
        });
        assert!(outcome.unwrap_err().is_bad_parameter());
        assert_eq!(finished, ["num_leaves=4"]);
    }
}

#[test]
fn a_fitted_model_file_predicts_as_plain_training_does() {
    let split = noisy(Task::Binary, 3000, 1);
    let model = fit(&split, &Params::parse("max_depth=12 num_estimators=15", split.task).unwrap()).unwrap();
    assert!(model.contains("[num_leaves: 4095]"));
    let booster = lightgbm3::Booster::from_string(&model).unwrap();
    let [train, test] = [&split.train, &split.test].map(|part| booster.predict(&part.values, 5, false).unwrap());
    assert_eq!(coppice_study::metrics::score(&split, &train, &test), plain(&split, "max_depth=12 num_leaves=4095", 15));
}
