//! Synthetic splits, and ways to hold both engines to plain LightGBM.

use std::collections::BTreeMap;

use coppice_study::results::{Cost, Outcome};
use coppice_study::{Part, Random, Run, Scores, Split, Task};
use coppice_train::{Engine, Observer, Trainer, Work};

pub type Results = BTreeMap<(String, u32), Scores>;

/// A split of `rows` rows, of which 70% train. `row` gives each one's features and label.
pub fn split_of(task: Task, rows: usize, mut row: impl FnMut(usize) -> (Vec<f64>, f64)) -> Split {
    let all: Vec<_> = (0..rows).map(&mut row).collect();
    let features = all[0].0.len();
    let part = |rows: &[(Vec<f64>, f64)]| Part {
        values: (0..features).flat_map(|feature| rows.iter().map(move |row| row.0[feature])).collect(),
        labels: rows.iter().map(|row| row.1).collect(),
        weights: None,
        queries: None,
    };
    let (train, test) = all.split_at(rows * 7 / 10);
    let classes = [2, 3, 0][task as usize];
    Split {
        task,
        classes,
        features,
        categorical: vec![],
        train: part(train),
        valid: None,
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
            _ => signal.exp(),
        };
        (vec![a, b, category, sparse, patchy], label)
    })
}

/// The same, with validation rows from another draw.
pub fn with_validation(task: Task, rows: usize, seed: u64) -> Split {
    Split { valid: Some(noisy(task, rows, !seed).test), ..noisy(task, rows, seed) }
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

/// Gathers what a trainer reports.
#[derive(Default)]
pub struct Gathered(pub BTreeMap<(String, u32), Outcome>);

impl Observer for Gathered {
    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome) {
        assert!(self.0.insert((run.params.clone(), trees), untimed(outcome.clone())).is_none(), "a result came twice");
    }
}

pub fn untimed(outcome: Outcome) -> Outcome {
    Outcome { cost: outcome.cost.map(|cost| Cost { seconds: 0.0, ..cost }), ..outcome }
}

pub fn trainer(split: &Split, engine: Engine) -> Trainer {
    let mut trainer = Trainer::new(split.clone());
    trainer.set_engine(engine);
    trainer
}

pub fn train_on(engine: Engine, split: &Split, runs: &[Run]) -> (Gathered, Work) {
    let (mut trainer, mut gathered) = (trainer(split, engine), Gathered::default());
    trainer.train(runs, &mut gathered).unwrap();
    assert_eq!(gathered.0.len(), runs.iter().map(|run| run.trees.len()).sum::<usize>());
    (gathered, trainer.work())
}

/// The work of each engine on the same runs.
pub struct Works {
    pub grower: Work,
    pub lightgbm: Work,
}

impl Works {
    pub fn both(&self) -> [Work; 2] {
        [self.grower, self.lightgbm]
    }
}

fn train_on_both(split: &Split, runs: &[Run]) -> (Gathered, Works) {
    let (on_grower, grower) = train_on(Engine::default(), split, runs);
    let (on_lightgbm, lightgbm) = train_on(Engine::Lightgbm, split, runs);
    for ((key, found), expected) in on_grower.0.iter().zip(on_lightgbm.0.values()) {
        assert_eq!(found, expected, "the engines differ on {key:?}");
    }
    (on_grower, Works { grower, lightgbm })
}

fn metrics_of(gathered: Gathered) -> Results {
    gathered.0.into_iter().map(|(key, outcome)| (key, outcome.scores)).collect()
}

/// Trains on both engines, which must agree.
pub fn fast(split: &Split, runs: &[Run]) -> (Results, Works) {
    let (gathered, works) = train_on_both(split, runs);
    (metrics_of(gathered), works)
}

pub fn plain(split: &Split, params: &str, trees: u32) -> Scores {
    coppice_train::plain::outcome(split, params, trees).unwrap().scores
}

/// Checks both engines against plain LightGBM, bit for bit.
pub fn assert_exact(split: &Split, runs: &[Run]) -> (Results, Works) {
    let (gathered, works) = train_on_both(split, runs);
    for ((params, trees), outcome) in &gathered.0 {
        let expected = untimed(coppice_train::plain::outcome(split, params, *trees).unwrap());
        assert_eq!(*outcome, expected, "{params} at {trees} trees");
    }
    (metrics_of(gathered), works)
}

pub fn assert_close(found: &Scores, expected: &Scores, what: &str) {
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{what}");
    for ((name, found), expected) in found.iter().zip(expected.values()) {
        let (found, expected) = (found.clone().unwrap(), expected.clone().unwrap());
        assert!((found - expected).abs() <= 1e-9, "{what}: {name} is {found}, not {expected}");
    }
}
