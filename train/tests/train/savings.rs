//! Each saving saves work, counted in rounds and binnings.

use coppice_study::Task;
use coppice_train::{Blame, InstructionSet, Trainer, checkup};

use crate::support::*;

#[test]
fn one_run_serves_every_tree_count() {
    let (_, works) = assert_exact(&noisy(Task::Binary, 400, 1), &[run("num_leaves=6", &[1, 7, 20, 30])]);
    assert_eq!(works.both().map(|work| (work.rounds, work.boosters)), [(30, 1); 2]);
}

#[test]
fn depths_that_no_tree_reaches_cost_nothing() {
    let (_, works) = assert_exact(&noisy(Task::Binary, 200, 1), &depths("", 9..=12, &[10, 30]));
    assert_eq!(works.both().map(|work| work.rounds), [30; 2]);
}

#[test]
fn the_grower_shares_trees_between_runs_that_sample() {
    let sampling = "bagging_fraction=0.7 bagging_freq=1 extra_trees=true feature_fraction=0.8";
    let (_, works) = assert_exact(&noisy(Task::Binary, 200, 1), &depths(sampling, 9..=12, &[10, 30]));
    assert_eq!(works.both().map(|work| work.rounds), [30, 120]);
}

#[test]
fn runs_that_part_late_share_their_first_trees() {
    for task in Task::BY_ROW {
        let (split, runs) = (noisy(task, 500, 3), depths("learning_rate=0.05", 8..=11, &[60, 150]));
        let (results, works) = assert_exact(&split, &runs);
        assert_ne!(results[&(runs[0].params.clone(), 150)], results[&(runs[3].params.clone(), 150)]);
        assert!(works.both().iter().all(|work| work.rounds < work.boosters * 150), "{task}: all started afresh");
    }
}

#[test]
fn rows_are_binned_once_for_each_binning() {
    let runs = ["", "learning_rate=0.2", "min_data_in_leaf=5", "lambda_l2=1.0 min_data_in_leaf=5", "max_bin=9"];
    let (_, works) = assert_exact(&noisy(Task::Binary, 300, 1), &runs.map(|params| run(params, &[5])));
    assert_eq!(works.both().map(|work| work.binnings), [3; 2]);
}

#[test]
fn the_grower_trains_what_it_covers_and_nothing_else() {
    let mut split = noisy(Task::Binary, 300, 1);
    let runs = ["lambda_l1=0.5", "path_smooth=2.0", "max_bin=70000"].map(|params| run(params, &[5]));
    assert_eq!(assert_exact(&split, &runs).1.both().map(|work| (work.rounds, work.grower_rounds)), [(15, 5), (15, 0)]);
    split.categorical = vec![2];
    assert_eq!(assert_exact(&split, &runs).1.grower.grower_rounds, 0);
}

#[test]
fn the_engines_agree_on_the_checkup() {
    assert!(
        InstructionSet::available().into_iter().all(|instructions| checkup::first_difference(instructions).is_none())
    );
}

#[test]
fn a_bad_run_fails_for_good_and_the_others_go_on() {
    let bad = [run("boosting=rf", &[5]), run("forcedsplits_filename=x", &[5]), run("", &[5, 5]), run("", &[])];
    for bad in bad {
        let mut gathered = Gathered::default();
        let runs = [bad, run("num_leaves=4", &[5])];
        let outcome = Trainer::new(noisy(Task::Binary, 200, 1)).train(&runs, &mut gathered);
        assert_eq!(outcome.unwrap_err().blame(), Blame::Run);
        assert_eq!(Vec::from_iter(gathered.0.into_keys()), [("num_leaves=4".to_owned(), 5)]);
    }
}
