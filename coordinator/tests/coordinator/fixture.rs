//! Made-up studies, workers and scores. The tests of the binary and the load benchmark use them too.

use std::path::Path;

use coppice_learner::LIGHTGBM_VERSION;
use coppice_proto::WorkerInfo;
use coppice_study::{
    Axis, Dataset, Part, Profile, Random, Run, RunResults, Scores, Split, SplitInfo, Study, StudyFile, Task, Value,
};

/// A study over `rates` learning rates and these tree counts, in which each of a dataset's `rates + 1` runs is a job.
/// Each dataset is a name and the seed of its split, which is written to `spool`.
pub fn study(name: &str, datasets: &[(&str, u64)], rates: u32, trees: &[i64], spool: &Path) -> Study {
    let axis = |name: &str, values: Vec<Value>| Axis { name: name.to_owned(), values, rules: Vec::new() };
    let space = [
        axis("learning_rate", (1..=rates).map(|step| Value::Float(0.125 + f64::from(step) / 65536.0)).collect()),
        axis("num_estimators", trees.iter().copied().map(Value::Int).collect()),
    ];
    let dataset = |&(name, seed): &(&str, u64)| Dataset {
        name: name.to_owned(),
        source: format!("{name}.csv"),
        family: None,
        task: Task::Binary,
        target: "class".to_owned(),
        classes: vec!["no".to_owned(), "yes".to_owned()],
        profile: Profile::default(),
        notices: Vec::new(),
        space: space.iter().filter(|axis| !axis.values.is_empty()).cloned().collect(),
        // Said to be large, so that the planner does not gather its runs.
        splits: vec![SplitInfo { train_rows: 25_000_000, ..split(seed, 8, spool) }],
    };
    StudyFile::new(name.to_owned(), Vec::new()).resolve(datasets.iter().map(dataset).collect(), Vec::new())
}

pub fn split(seed: u64, rows: usize, spool: &Path) -> SplitInfo {
    let mut random = Random::new(seed, "fixture");
    let mut part = || Part {
        values: (0..rows).map(|_| random.unit()).collect(),
        labels: (0..rows).map(|row| (row % 2) as f64).collect(),
        weights: None,
        queries: None,
    };
    let (train, test, categorical) = (part(), part(), Vec::new());
    let split = Split {
        task: Task::Binary,
        classes: 2,
        features: 1,
        categorical,
        train,
        valid: None,
        test,
        half_a_rows: rows / 2,
    };
    let mut stored = Vec::new();
    let info = split.write(&mut stored).unwrap();
    std::fs::write(spool.join(info.hash.as_str()), stored).unwrap();
    info
}

pub fn worker(id: &str) -> WorkerInfo {
    WorkerInfo {
        id: id.to_owned(),
        incarnation: "first".to_owned(),
        host: "lab".to_owned(),
        slots: 2,
        memory: 16_000_000_000,
        study: None,
        lightgbm_version: LIGHTGBM_VERSION.to_owned(),
        tools: Vec::new(),
    }
}

/// Scores that depend only on the run and the tree count.
pub fn results(run: &Run) -> RunResults {
    let scores = |&trees: &u32| {
        (trees, Scores::from([("test_auc".to_owned(), Ok(Random::new(trees.into(), &run.params).unit()))]).into())
    };
    RunResults { params: run.params.clone(), by_trees: run.trees.iter().map(scores).collect() }
}
