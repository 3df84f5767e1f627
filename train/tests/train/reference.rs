//! Against two LightGBMs that share no code with our wrapper: PyPI's, through committed values, and the `lightgbm3` crate's.

use std::collections::BTreeMap;

use coppice_learner::{Learner, lightgbm};
use coppice_study::{Part, Split, Task, metrics};
use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
struct Reference {
    lightgbm: String,
    train_rows: usize,
    half_a_rows: usize,
    columns: Vec<Vec<Option<f64>>>,
    weights: Vec<f64>,
    labels: BTreeMap<Task, Vec<f64>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    task: Task,
    params: String,
    weighted: bool,
    native: bool,
    results: Vec<(u32, BTreeMap<String, f64>)>,
}

#[test]
fn results_equal_those_of_pypi_lightgbm_and_scikit_learn() {
    let reference: Reference = serde_json::from_str(include_str!("reference.json")).unwrap();
    assert_eq!(reference.lightgbm, coppice_learner::LIGHTGBM_VERSION);
    assert!(reference.cases.len() > 30);
    for case in &reference.cases {
        let part = |rows: std::ops::Range<usize>| Part {
            values: reference
                .columns
                .iter()
                .flat_map(|all| &all[rows.clone()])
                .map(|x| x.unwrap_or(f64::NAN))
                .collect(),
            labels: reference.labels[&case.task][rows.clone()].to_vec(),
            weights: case.weighted.then(|| reference.weights[rows].to_vec()),
            queries: None,
        };
        let split = Split {
            categorical: if case.native { vec![4] } else { vec![] },
            train: part(0..reference.train_rows),
            test: part(reference.train_rows..reference.weights.len()),
            half_a_rows: reference.half_a_rows,
            ..noisy(case.task, 10, 0)
        };
        let counts: Vec<_> = case.results.iter().map(|&(trees, _)| trees).collect();
        let (results, _) = fast(&split, &[run(&case.params, &counts)]);
        for (trees, expected) in &case.results {
            let expected = expected.iter().map(|(name, &value)| (name.clone(), Ok(value))).collect();
            assert_close(
                &results[&(case.params.clone(), *trees)],
                &expected,
                &format!("{} {}", case.task, case.params),
            );
        }
    }
}

/// Checks each result against `lightgbm3`'s training of that configuration alone.
fn assert_equal_to_the_crate(split: &Split, results: &Results) {
    let features = split.features as i32;
    for ((params, trees), scores) in results {
        let mut params = Learner::Lightgbm.parse(params, split.task).unwrap();
        params.set("num_estimators", coppice_study::Value::Int((*trees).into()));
        let labels: Vec<f32> = split.train.labels.iter().map(|&label| label as f32).collect();
        let rows = lightgbm3::Dataset::from_slice(&split.train.values, &labels, features, false).unwrap();
        let settings = serde_json::to_value(lightgbm::complete(&params, split.task, split.classes, &[])).unwrap();
        let booster = lightgbm3::Booster::train(rows, &settings).unwrap();
        let predict = |part: &Part| booster.predict(&part.values, features, false).unwrap();
        assert_close(
            scores,
            &metrics::score(
                split,
                &coppice_study::Learner::Lightgbm.losses(&params, split.task),
                &predict(&split.train),
                &predict(&split.test),
            ),
            &params.to_string(),
        );
    }
}

#[test]
fn a_family_of_depths_equals_the_crates_training() {
    let split = noisy(Task::Binary, 900, 1);
    let mut runs = depths("learning_rate=0.03", [3, 6, 9, 10, 12], &[5, 18, 40]);
    runs.push(run("learning_rate=0.03", &[18, 100]));
    assert_equal_to_the_crate(&split, &fast(&split, &runs).0);
}

#[test]
fn a_run_that_outgrows_its_first_budget_equals_the_crates_training() {
    let split = noisy(Task::Binary, 7000, 2);
    let (results, Works { lightgbm: work, .. }) = fast(&split, &depths("learning_rate=0.3", [12], &[3, 30]));
    assert!(work.boosters > 1, "the first budget was enough");
    assert_equal_to_the_crate(&split, &results);
}

#[test]
fn a_run_that_stops_early_equals_the_crates_training() {
    let split = split_of(Task::Binary, 300, |row| (vec![(row % 10) as f64, (row % 7) as f64], f64::from(row % 10 < 4)));
    let (results, Works { lightgbm: work, .. }) = fast(&split, &depths("learning_rate=0.5", [3, 8], &[10, 200, 400]));
    assert!(work.rounds < 200, "it boosted {} rounds", work.rounds);
    assert_equal_to_the_crate(&split, &results);
}
