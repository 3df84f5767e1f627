//! The places where a saving would go wrong. Each test first shows that its data springs the trap.

use coppice_learner::{Learner, lightgbm};
use coppice_study::{Random, Split, Task};
use coppice_train::Trainer;
use coppice_train::library::{Booster, Dataset};

use crate::support::*;

/// Calls `check` with a plain booster that keeps running scores of train and test.
fn with_booster<T>(split: &Split, params: &str, check: impl FnOnce(&mut Booster) -> T) -> T {
    let params =
        lightgbm::complete(&Learner::Lightgbm.parse(params, split.task).unwrap(), split.task, split.classes, &[]);
    let train = Dataset::new(&split.train, split.features, &params, None).unwrap();
    let test = [Dataset::new(&split.test, split.features, &params, Some(&train)).unwrap()];
    check(&mut Booster::new(&train, &test, &params, &[]).unwrap())
}

fn steps(booster: &mut Booster, rounds: usize) -> Vec<bool> {
    (0..rounds).map(|_| booster.step().unwrap()).collect()
}

#[test]
fn with_sampling_a_finished_booster_can_split_again() {
    let mut random = Random::new(1, "");
    let split =
        split_of(Task::Binary, 300, |row| (vec![(row % 2) as f64, random.unit(), random.unit()], (row % 2) as f64));
    let params = "feature_fraction=0.34 min_gain_to_split=15.0";
    let finished = with_booster(&split, params, |booster| steps(booster, 30));
    assert!(finished.windows(2).any(|pair| pair == [true, false]));
    assert_exact(&split, &[run(params, &[3, 30])]);
}

#[test]
fn bundled_features_that_clash_misplace_training_rows() {
    let mut random = Random::new(1, "");
    let split = split_of(Task::Binary, 30_000, |row| {
        let (first, second) = (row % 2 == 0, row % 2 == 1 || row == 10);
        let (a, b) =
            (f64::from(first) * (1 + random.below(5)) as f64, f64::from(second) * (1 + random.below(5)) as f64);
        let (a, b) = if row == 10 { (5.0, 5.0) } else { (a, b) };
        (vec![a, b], f64::from(random.unit() < 0.1 + a / 6.0 - b / 60.0))
    });
    with_booster(&split, "", |booster| {
        steps(booster, 5);
        assert_ne!(booster.running_scores(0).unwrap(), booster.predict(&split.train).unwrap());
    });
    assert_exact(&split, &depths("", [2, 3, 6], &[5, 20]));
}

/// With a clean boundary, a few doubtful rows soon hold most of the hessian.
fn clean_boundary() -> Split {
    let mut split = noisy(Task::Binary, 1500, 1);
    split.train.labels =
        (0..1050).map(|row| f64::from(split.train.values[row] > split.train.values[1050 + row])).collect();
    split
}

#[test]
fn a_failure_in_a_deep_run_spares_the_runs_that_shared_its_trees() {
    let (split, mut gathered) = (clean_boundary(), Gathered::default());
    let runs = depths("learning_rate=0.3 min_sum_hessian_in_leaf=0.0", [2, 30], &[60]);
    let outcome = Trainer::new(split.clone()).train(&runs, &mut gathered);
    assert!(outcome.unwrap_err().to_string().contains("no rows on one side"));
    let finished = Vec::from_iter(gathered.0.into_values().map(|outcome| outcome.scores));
    assert_eq!(finished, [plain(&split, &runs[0].params, 60)]);
}

#[test]
fn a_tree_can_have_more_leaves_than_rows_over_min_data_in_leaf() {
    let (split, params) = (clean_boundary(), "learning_rate=0.3 min_sum_hessian_in_leaf=1e-8 num_leaves=2000");
    let most = with_booster(&split, params, |booster| {
        steps(booster, 60);
        let sizes = booster.text_from(0).unwrap().lines().filter_map(|line| line.strip_prefix("num_leaves="));
        sizes.map(|size| size.parse::<usize>().unwrap()).max().unwrap()
    });
    assert!(most > split.train.rows() / 20 + 2, "the largest tree has {most} leaves");
    let (_, Works { lightgbm: work, .. }) = assert_exact(&split, &[run(params, &[20, 60])]);
    assert!(work.boosters > 1);
}

#[test]
fn a_random_run_that_outgrows_its_budget_starts_again() {
    let runs = [run("feature_fraction=0.8 min_data_in_leaf=1 num_leaves=5000", &[1, 4])];
    let (_, Works { lightgbm: work, .. }) = assert_exact(&noisy(Task::Regression, 5000, 1), &runs);
    assert!(work.boosters > 1 && work.rounds > 4);
}

#[test]
fn min_data_in_leaf_changes_the_bins() {
    let split =
        split_of(Task::Binary, 300, |row| (vec![f64::from(row % 20 == 0), (row % 7) as f64], f64::from(row % 10 == 0)));
    let features_kept =
        |params| with_booster(&split, params, |booster| !booster.text_from(0).unwrap().contains("infos=none"));
    assert!(features_kept("min_data_in_leaf=2") && !features_kept(""));
    assert_exact(&split, &[run("", &[10]), run("min_data_in_leaf=2", &[10])]);
}

#[test]
fn inverting_the_sigmoid_does_not_give_the_raw_scores_back() {
    let split = noisy(Task::Binary, 500, 3);
    let probabilities = with_booster(&split, "", |booster| {
        steps(booster, 10);
        booster.running_scores(0).unwrap()
    });
    assert!(probabilities.iter().any(|&p| 1.0 / (1.0 + (-(p / (1.0 - p)).ln()).exp()) != p));
    let (_, Works { lightgbm: work, .. }) = assert_exact(&split, &depths("learning_rate=0.05", [8, 11], &[150]));
    assert!(work.boosters > 1 && work.rounds < 300, "no run went on from saved scores");
}

#[test]
fn nothing_random_shares_trees() {
    let random =
        ["extra_trees=true", "feature_fraction_bynode=0.6", "bagging_fraction=0.7 bagging_freq=1", "boosting=dart"];
    for params in random {
        let (_, Works { lightgbm: work, .. }) =
            assert_exact(&noisy(Task::Binary, 300, 1), &depths(params, [3, 9, 10], &[4, 12]));
        assert_eq!(work.rounds, 36, "{params}");
    }
}

#[test]
fn dart_rewrites_the_trees_behind_an_earlier_count() {
    let (split, params) = (noisy(Task::Binary, 300, 1), "boosting=dart drop_rate=0.5 skip_drop=0.0");
    with_booster(&split, params, |booster| {
        let mut first_tree = |rounds| {
            steps(booster, rounds);
            booster.text_from(0).unwrap().lines().find(|line| line.starts_with("leaf_value=")).unwrap().to_owned()
        };
        assert_ne!(first_tree(2), first_tree(10));
    });
    assert_exact(&split, &[run(params, &[2, 12])]);
}

#[test]
fn extreme_values_take_the_same_path_by_bin_and_by_value() {
    let extremes = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, -1e301, 1e-36, -1e-36, 1e-34, 0.0, 2.0, -1.0];
    for positive in 0..extremes.len() {
        let split = split_of(Task::Binary, 500, |row| {
            (vec![extremes[row % 11]], f64::from(row % 11 == positive || row % 7 == 0))
        });
        assert_exact(&split, &depths("", [1, 4], &[5, 9]));
    }
}

#[test]
fn a_first_round_without_a_split_is_not_the_end() {
    let (split, params) = (noisy(Task::Regression, 225, 1), "boost_from_average=false objective=regression_l1");
    assert_eq!(with_booster(&split, params, |booster| steps(booster, 2)), [true, false]);
    assert_exact(&split, &[run(params, &[1, 2, 10])]);
}

#[test]
fn rows_too_few_for_any_split_give_a_constant_model() {
    for task in Task::BY_ROW {
        let (_, Works { lightgbm: work, .. }) = assert_exact(&noisy(task, 10, 1), &depths("", [2, 5], &[1, 2, 50]));
        assert_eq!(work.rounds, 2);
    }
}
