use coppice_learner::{Learner, ParamError, lightgbm};
use coppice_study::{StudyFile, Task, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn refusal(tables: &str) -> String {
    let error = StudyFile::parse(&format!("{HEAD}{tables}")).unwrap_err();
    format!("{}: {}", error.line, error.message.split(" (valid here").next().unwrap())
}

fn warnings(tables: &str) -> Vec<String> {
    StudyFile::parse(&format!("{HEAD}{tables}")).unwrap().warnings
}

#[test]
fn mistakes_are_refused_with_their_line_and_cure() {
    let mistakes = [
        "targt = \"y\"",
        "task = \"regresion\"",
        "[spcae]",
        "[split]\nrepeat = 2",
        "[space]\nlearning_rte = [0.1]",
        "[space]\nmax_node = 2",
        "[space]\neta = [0.1, 0]",
        "[space]\neta = [nan]",
        "[space]\nmax_depth = [2.5]",
        "[space]\nmax_depth = 3",
        "[space]\nnum_leaves = \"thesis\"",
        "[space]\nnum_leaves = []",
        "[space]\nmax_depth = { from = 1, to = 5, cuont = 3 }",
        "[space]\nmax_depth = { from = 9, to = 5, count = 3 }",
        "[space]\nlambda_l2 = { from = 0, to = 5, count = 3, scale = \"log\" }",
        "[space]\nnum_threads = [1, 2]",
        "[space]\nsubsample = [0.5]\n[fixed]\nbagging_fraction = 0.5",
        "[fixed]\nboosting = \"dirt\"",
        "[fixed]\nobjective = \"huber\"",
        "[fixed]\nfirst_metric_only = true",
        "[fixed]\nmonotone_constraints = \"1 machines=a\"",
        "[space]\neta = { from = 0.1, to = 1, count = 2000 }\nlambda = { from = 0, to = 1, count = 2000 }",
    ];
    insta::assert_snapshot!(mistakes.map(refusal).join("\n"));
}

#[test]
fn an_error_shows_its_line() {
    let error = StudyFile::parse("\u{feff}name = \"s\"\r\nsede = 1\r\n").unwrap_err().to_string();
    assert!(
        error.starts_with("line 2: unknown key `sede`; did you mean `seed`?") && error.ends_with("2 | sede = 1"),
        "{error}"
    );
    assert!(StudyFile::parse("name = \"s\"").unwrap_err().message.contains("[[datasets]]"));
}

#[test]
fn ranges_and_aliases_resolve_to_canonical_values() {
    let tables = "[space]\neta = { from = 0.001, to = 1, count = 4, scale = \"log\" }\n\
        n_estimators = { from = 50, to = 400, count = 8 }\nmax_depth = [8, 0, -5, 3.0]\nreg_lambda = [1, 0]\n\
        extra_tree = [true, false]\nboost = [\"GBRT\", \"dart\"]\n[fixed]\nmc = [1, 0, -1]";
    let study = study(tables, &[1000]);
    assert_eq!(values(&study, "learning_rate"), ["0.001", "0.01", "0.1", "1.0"]);
    assert_eq!(values(&study, "num_estimators"), ["50", "100", "150", "200", "250", "300", "350", "400"]);
    assert_eq!(values(&study, "max_depth"), ["-1", "3", "8"]);
    assert_eq!(values(&study, "lambda_l2"), ["0.0", "1.0"]);
    assert_eq!(values(&study, "extra_trees"), ["false", "true"]);
    assert_eq!(values(&study, "boosting"), ["dart", "gbdt"]);
    assert_eq!(study.fixed.to_string(), "monotone_constraints=1,0,-1");
    assert_eq!(serde_json::from_str::<coppice_study::Study>(&serde_json::to_string(&study).unwrap()).unwrap(), study);
}

#[test]
fn a_fixed_parameter_leaves_the_default_space() {
    assert_eq!(study("[fixed]\neta = 0.05", &[1000]).results_total(), 21 * 21);
}

#[test]
fn settings_that_do_nothing_get_a_warning() {
    assert_eq!(
        warnings("[fixed]\nsubsample = 0.5"),
        ["`bagging_fraction` does nothing alone; add bagging_freq = 1 under [fixed]"]
    );
    assert_eq!(warnings("[space]\nsubsample = [0.5, 1]\n[fixed]\nbagging_freq = 1"), [""; 0]);
    assert!(
        warnings("[space]\ndrop_rate = [0.2]\nboosting = [\"gbdt\", \"dart\"]")[0]
            .contains("in nodes without `boosting`")
    );
    assert!(warnings("[fixed]\nn_jobs = 8")[0].contains("`num_threads` is ignored"));
}

#[test]
fn file_and_network_parameters_are_refused_under_every_alias() {
    let reaches_out = |name: &str| {
        ["file", "machine", "port", "input_model", "output_model", "save_binary"].iter().any(|word| name.contains(word))
            && !name.contains("importance")
    };
    let dangerous: Vec<_> = Learner::Lightgbm
        .all_names()
        .into_iter()
        .filter(|names| names.iter().any(|name| reaches_out(name)))
        .flatten()
        .collect();
    assert!(dangerous.len() > 40);
    for name in dangerous {
        assert!(matches!(Learner::Lightgbm.parameter(name), Err(ParamError::Refused { .. })), "{name}");
        assert!(Learner::Lightgbm.parse(&format!("{name}=x"), Task::Binary).is_err(), "{name}");
    }
}

#[test]
fn an_uploaded_study_cannot_smuggle_a_parameter() {
    for (name, value) in [("fs", "x"), ("boosting", "gbdt machines=a"), ("feature_contri", "1\nfs=x"), ("eta", "0.1")] {
        let mut study = study("", &[1000]);
        study.fixed.set(name, Value::from_text(value));
        assert!(study.check().is_err(), "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_range_is_read_or_refused(from in any::<f64>(), to in any::<f64>(), count in 0..40, log in any::<bool>()) {
        let scale = if log { "log" } else { "linear" };
        let tables = format!("[space]\nmax_delta_step = {{ from = {from:?}, to = {to:?}, count = {count}, scale = \"{scale}\" }}");
        if StudyFile::parse(&format!("{HEAD}{tables}")).is_ok() {
            prop_assert!((1..=count).contains(&(values(&study(&tables, &[1000]), "max_delta_step").len() as i32)));
        }
    }

    #[test]
    fn a_key_reads_back_as_the_same_settings(rate in 1e-12..1e6f64, depth in 1..100i64) {
        let params = Learner::Lightgbm.parse(&format!("eta={rate} max_depth={depth}"), Task::Binary).unwrap();
        prop_assert_eq!(lightgbm::number(&params, "learning_rate"), rate);
        prop_assert_eq!(Learner::Lightgbm.parse(&params.to_string(), Task::Binary).unwrap(), params);
    }
}
