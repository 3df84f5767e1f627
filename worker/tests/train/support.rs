//! Synthetic splits, and a trainer with no savings to hold the fast path to.

use std::collections::BTreeMap;

use coppice_study::{Params, Part, Random, Run, Scores, Split, Task, metrics};
use coppice_worker::train::lightgbm::{Booster, Dataset};
use coppice_worker::train::{Event, Trainer, Work};

pub type Results = BTreeMap<(String, u32), Scores>;

/// A split of `rows` rows, of which 70% train. `row` gives each one's features and label.
pub fn split_of(task: Task, rows: usize, mut row: impl FnMut(usize) -> (Vec<f64>, f64)) -> Split {
    let all: Vec<_> = (0..rows).map(&mut row).collect();
    let features = all[0].0.len();
    let part = |rows: &[(Vec<f64>, f64)]| Part {
        values: (0..features).flat_map(|feature| rows.iter().map(move |row| row.0[feature])).collect(),
        labels: rows.iter().map(|row| row.1).collect(),
        weights: None,
    };
    let (train, test) = all.split_at(rows * 7 / 10);
    let classes = [2, 3, 0][task as usize];
    Split {
        task,
        classes,
        features,
        categorical: vec![],
        train: part(train),
        test: part(test),
        half_a_rows: test.len() / 2,
    }
}

/// A noisy interaction of two numbers, beside a category, a sparse column and one with missing values.
pub fn noisy(task: Task, rows: usize, seed: u64) -> Split {
    let mut random = Random::new(seed, "noisy");
    split_of(task, rows, |_| {
        let (a, b, category) = (random.unit() - 0.5, random.unit() - 0.5, random.below(6) as f64);
        let sparse = if random.unit() < 0.15 { random.unit() } else { 0.0 };
        let patchy = if random.unit() < 0.2 { f64::NAN } else { random.unit() };
        let signal = a + 4.0 * a * b + sparse + category % 2.0 / 4.0 + random.unit() - 0.7;
        let label = match task {
            Task::Binary => f64::from(signal > 0.0),
            Task::Multiclass => f64::from(signal > -0.2) + f64::from(signal > 0.3),
            Task::Regression => signal.exp(),
        };
        (vec![a, b, category, sparse, patchy], label)
    })
}

pub fn run(params: impl Into<String>, trees: &[u32]) -> Run {
    Run { params: params.into(), trees: trees.to_vec() }
}

/// One run for each depth, with the thesis's leaves.
pub fn depths(common: &str, depths: impl IntoIterator<Item = u32>, trees: &[u32]) -> Vec<Run> {
    let leaves = |depth: u32| ((1 << depth) - 1).clamp(2, 32768);
    depths
        .into_iter()
        .map(|depth| run(format!("{common} max_depth={depth} num_leaves={}", leaves(depth)), trees))
        .collect()
}

pub fn fast(split: &Split, runs: &[Run]) -> (Results, Work) {
    let (mut trainer, mut results) = (Trainer::new(split.clone()), Results::new());
    let mut collect = |event| {
        if let Event::Finished(run) = event {
            for (trees, scores) in run.by_trees {
                assert!(results.insert((run.params.clone(), trees), scores).is_none(), "a result came twice");
            }
        }
    };
    trainer.train(runs, &mut collect).unwrap();
    assert_eq!(results.len(), runs.iter().map(|run| run.trees.len()).sum::<usize>());
    (results, trainer.work())
}

/// What `lightgbm.train` and `predict` do: new bins, a new booster, every round, all the leaves.
pub fn plain(split: &Split, params: &str, trees: u32) -> Scores {
    let params = Params::parse(params, split.task).unwrap().for_lightgbm(split.task, split.classes, &split.categorical);
    let train = Dataset::new(&split.train, split.features, &params, None).unwrap();
    let mut booster = Booster::new(&train, &[], &params, &[]).unwrap();
    for _ in 0..trees {
        booster.step().unwrap();
    }
    metrics::score(split, &booster.predict(&split.train).unwrap(), &booster.predict(&split.test).unwrap())
}

/// Checks the fast path against [`plain`], bit for bit.
pub fn assert_exact(split: &Split, runs: &[Run]) -> (Results, Work) {
    let (results, work) = fast(split, runs);
    for ((params, trees), scores) in &results {
        assert_eq!(*scores, plain(split, params, *trees), "{params} at {trees} trees");
    }
    (results, work)
}

pub fn assert_close(found: &Scores, expected: &Scores, what: &str) {
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{what}");
    for ((name, found), expected) in found.iter().zip(expected.values()) {
        let (found, expected) = (found.clone().unwrap(), expected.clone().unwrap());
        assert!((found - expected).abs() <= 1e-9, "{what}: {name} is {found}, not {expected}");
    }
}
