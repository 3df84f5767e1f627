//! What a study refuses or warns of is what LightGBM fails on or ignores.

use coppice_learner::{Data, Learner};
use coppice_study::{Split, Task, Value};
use coppice_train::plain;

use crate::support::noisy;

fn data(split: &Split) -> Data<'_> {
    Data {
        task: split.task,
        training_rows: split.train.rows(),
        features: split.features,
        categorical: &split.categorical,
    }
}

/// Some values of a parameter that are within its range, the extremes among them.
fn probes(name: &str, task: Task) -> Vec<String> {
    let choices = "rf dart goss intermediate advanced cross_entropy multiclassova regression_l1 huber fair poisson \
                   quantile mape gamma tweedie true false 0 1 2 3 100 0.4 1.7 0,1,0,0,0 2,3,4,5,6 [0,1],[2]";
    let Ok(parameter) = Learner::Lightgbm.parameter(name) else { return Vec::new() };
    let values = choices.split_whitespace().filter_map(|text| parameter.check(&Value::from_text(text), &[task]).ok());
    values.filter(|value| *value != parameter.default(task)).map(|value| format!("{name}={value}")).collect()
}

#[test]
fn every_parameter_trains_unless_it_is_refused_and_changes_nothing_if_it_is_idle() {
    let contexts = [
        "",
        "bagging_fraction=0.6 bagging_freq=1 boosting=rf",
        "data_sample_strategy=goss learning_rate=0.9",
        "linear_tree=true",
        "is_unbalance=true",
        "monotone_constraints=1,0,0,0,0",
    ];
    let (mut refused, mut idle) = (0, 0);
    for (task, context) in Task::BY_ROW.into_iter().flat_map(|task| contexts.map(|context| (task, context))) {
        let split = noisy(task, 150, 1);
        let without = plain::raw_scores(&split, context, 3).unwrap();
        for name in Learner::Lightgbm
            .all_names()
            .into_iter()
            .map(|names| names[0])
            .filter(|name| !["early_stopping_round"].contains(name))
        {
            for setting in probes(name, task) {
                let text = format!("{context} {setting}");
                let params = Learner::Lightgbm.parse(&text, task).unwrap();
                if Learner::Lightgbm.check_on(&params, data(&split)).is_err() {
                    refused += 1;
                    continue;
                }
                let scores = plain::raw_scores(&split, &text, 3).unwrap_or_else(|error| panic!("{task}: {error}"));
                if Learner::Lightgbm.idleness(&params, name, data(&split)).is_some() && !context.contains(name) {
                    assert_eq!(scores, without, "{task} with {text}");
                    idle += 1;
                }
            }
        }
    }
    assert!(refused > 100 && idle > 100, "{refused} were refused, and {idle} idle");
}

#[test]
fn what_lightgbm_fails_on_is_refused_with_its_cause() {
    let cases = [
        ("boosting=rf", "needs sampling"),
        ("boosting=goss bagging_fraction=0.5 bagging_freq=1", "goss draws its own rows"),
        ("data_sample_strategy=goss top_rate=0.95", "together at most 1"),
        ("monotone_constraints=1,1", "has 2 values for 5 features"),
        ("feature_contri=1", "has 1 value for 5 features"),
        ("cegb_penalty_feature_lazy=1,1", "has 2 values for 5 features"),
        ("max_bin_by_feature=1,9,9,9,9", "from 2"),
        ("objective=quantile alpha=1.5", "under 1"),
        ("objective=mape monotone_constraints=1,0,0,0,0", "cannot keep `monotone_constraints`"),
        ("linear_tree=true zero_as_missing=true", "`linear_tree` works neither"),
    ];
    let split = noisy(Task::Regression, 150, 1);
    for (text, cause) in cases {
        let refusal = Learner::Lightgbm
            .check_on(&Learner::Lightgbm.parse(text, split.task).unwrap(), data(&split))
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(cause), "{text}: {refusal}");
        let failure = plain::raw_scores(&split, text, 3).unwrap_err().to_string();
        assert!(
            !failure.contains(".cpp") && !failure.contains(".hpp") && !failure.contains("Check failed"),
            "{failure}"
        );
    }
}

#[test]
fn a_setting_that_is_not_called_idle_changes_the_model() {
    let mut split = noisy(Task::Binary, 900, 1);
    split.categorical = vec![2];
    let cases = [
        ("min_data_per_group=5", "cat_smooth", "500.0"),
        ("", "scale_pos_weight", "3.0"),
        ("", "sigmoid", "3.0"),
        ("bagging_freq=1", "pos_bagging_fraction", "0.5"),
        ("feature_fraction=0.5", "seed", "8"),
        ("bin_construct_sample_cnt=50", "seed", "8"),
        ("use_quantized_grad=true", "seed", "8"),
        ("", "interaction_constraints", "[0],[1]"),
    ];
    for (context, name, value) in cases {
        let text = format!("{context} {name}={value}");
        assert_eq!(
            Learner::Lightgbm.idleness(&Learner::Lightgbm.parse(&text, split.task).unwrap(), name, data(&split)),
            None,
            "{text}"
        );
        assert_ne!(
            plain::raw_scores(&split, &text, 5).unwrap(),
            plain::raw_scores(&split, context, 5).unwrap(),
            "{text}"
        );
    }
}
