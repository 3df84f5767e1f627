//! Recommending from a folder or a summary, and fitting.

use serde_json::{Value, json};

use crate::{Place, rows};

fn place() -> Place {
    let place = Place::with(|path| path.parent().is_some_and(|folder| folder.as_os_str().is_empty()));
    place.write("new.csv", rows(3000));
    place
}

fn recommend(place: &Place, flags: &[&str]) -> Value {
    serde_json::from_str(&place.succeed(&[&["recommend", "new.csv", "--json"], flags].concat())).unwrap()
}

#[test]
fn a_folder_and_its_summary_give_the_same_advice_in_the_new_datasets_own_values() {
    let place = place();
    place.succeed(&["analyze", "out", "--summary", "summary.json"]);
    let advice = recommend(&place, &["--from", "out", "--metric", "logloss"]);
    assert_eq!(advice, recommend(&place, &["--from", "summary.json", "--metric", "logloss"]));
    assert_eq!((&advice["unlike_any"], &advice["evidence"][4]["datasets"]), (&json!(true), &json!(5)));
    assert_eq!(advice["params"], advice["configurations"][0]["params"]);
    assert_eq!((&advice["params"]["objective"], &advice["params"]["num_iterations"]), (&json!("binary"), &json!(20)));
    let tuning = advice["tuning"].as_array().unwrap();
    let rates = tuning.iter().find(|tuning| tuning["parameter"] == "learning_rate").unwrap();
    // Twenty trees are too few, so 3 psi wins everywhere. It is 0.03 in the study, and 0.09 on 3,000 rows.
    assert_eq!(rates["values"], json!([0.09]));
    let text = place.succeed(&["recommend", "new.csv", "--from", "summary.json"]);
    assert!(text.contains("unlike any in the study") && text.contains("\"deterministic\": True"), "{text}");
}

#[test]
fn the_built_in_study_serves_without_from_and_limits_the_memory_of_deep_trees() {
    let place = place();
    let mut deep = 0;
    for metric in ["auc", "brier", "logloss"] {
        let advice = recommend(&place, &["--metric", metric]);
        let datasets = include_str!("../../../findings/study.toml").matches("[[datasets]]").count();
        assert_eq!((&advice["study"], &advice["datasets"]), (&json!("public-binary"), &json!(datasets)));
        for configuration in advice["configurations"].as_array().unwrap() {
            let is_deep = configuration["params"]["num_leaves"].as_u64() > Some(1024);
            assert_eq!(
                configuration["params"]["histogram_pool_size"].as_f64(),
                is_deep.then_some(512.0),
                "{configuration}"
            );
            deep += usize::from(is_deep);
        }
    }
    assert!(deep > 0);
    place.refuse(&["recommend", "new.csv", "--task", "regression", "--target", "a"], "give --from");
}

#[test]
fn fit_saves_the_best_model_with_its_encoding() {
    let place = place();
    let advice = recommend(&place, &["--from", "out", "--fit"]);
    let fit = &advice["fit"];
    let scores = fit["scores"].as_array().unwrap().iter().chain([&fit["defaults_score"]]);
    let best = fit["best"].as_u64().map_or(&fit["defaults_score"], |index| &fit["scores"][index as usize]);
    assert_eq!(best.as_f64(), scores.filter_map(Value::as_f64).reduce(f64::max));
    assert!(best.as_f64() > Some(0.9), "{fit}");
    let model = place.read("new-model/model.txt");
    assert!(model.matches("\nTree=").count() == 20 && model.contains("internal_count=3000 "));
    assert_eq!(serde_json::from_str::<Value>(&place.read("new-model/params.json")).unwrap(), advice["params"]);
    let encoding: Value = serde_json::from_str(&place.read("new-model/encoding.json")).unwrap();
    assert_eq!(encoding["features"][2]["codes"].as_object().unwrap().len(), 3);
}

#[test]
fn what_cannot_be_recommended_is_refused() {
    let place = place();
    place.refuse(&["recommend", "absent.csv", "--from", "out"], "absent.csv");
    place.refuse(&["recommend", "new.csv", "--from", "new.csv"], "it is not a summary");
    place.refuse(&["recommend", "new.csv", "--from", "out", "--metric", "rmse"], "choose one of auc, brier, logloss");
    place
        .refuse(&["recommend", "new.csv", "--from", "out", "--task", "regression", "--target", "a"], "only for binary");
}
