//! Early stopping, on both engines.

use coppice_study::{Random, Task};
use coppice_train::{Engine, Trainer};

use crate::support::*;

#[test]
fn stopping_early_gives_plain_lightgbms_results() {
    let others =
        ["", "bagging_fraction=0.5 bagging_freq=1 feature_fraction=0.6", "path_smooth=1.0", "min_gain_to_split=9.0"];
    for (seed, (task, other)) in (0..).zip(Task::BY_ROW.into_iter().flat_map(|task| others.map(|other| (task, other))))
    {
        let (mut split, mut random) = (with_validation(task, 400, seed), Random::new(seed, "weights"));
        for part in [&mut split.train].into_iter().chain(&mut split.valid).filter(|_| seed % 3 == 1) {
            part.weights = Some((0..part.rows()).map(|_| 0.1 + random.unit()).collect());
        }
        assert_exact(
            &split,
            &depths(&format!("early_stopping_round=4 learning_rate=0.3 {other}"), [2, 5, 9], &[3, 15, 200]),
        );
    }
}

#[test]
fn the_smooth_objectives_stop_on_the_grower_as_they_do_on_lightgbm() {
    for (seed, objective) in (0..).zip(["huber", "poisson", "gamma", "tweedie"]) {
        let runs =
            depths(&format!("early_stopping_round=4 learning_rate=0.3 objective={objective}"), [2, 9], &[3, 200]);
        let (_, works) = assert_exact(&with_validation(Task::Regression, 400, seed), &runs);
        assert_eq!(works.grower.grower_rounds, works.grower.rounds, "{objective}");
    }
}

#[test]
fn a_run_ends_once_its_patience_has_run_out() {
    let (split, params) = (with_validation(Task::Binary, 400, 1), "early_stopping_round=7 learning_rate=0.4");
    for engine in Engine::available() {
        let (gathered, work) = train_on(engine, &split, &[run(params, &[500])]);
        let trees_used = gathered.0[&(params.to_owned(), 500)].trees_used.unwrap();
        assert_eq!(work.rounds, u64::from(trees_used) + 7, "{engine}");
        assert_eq!(gathered.0[&(params.to_owned(), 500)].scores, plain(&split, "learning_rate=0.4", trees_used));
    }
}

#[test]
fn stopping_early_needs_validation_rows() {
    let outcome = Trainer::new(noisy(Task::Binary, 200, 1))
        .train(&[run("early_stopping_round=3", &[9])], &mut Gathered::default());
    assert!(outcome.unwrap_err().to_string().contains("no validation rows"));
}
