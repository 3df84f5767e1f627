//! Recommending from a folder or a summary, and fitting.

use serde_json::{Value, json};

use crate::{Place, rows};

pub fn place() -> Place {
    let place = Place::with(|path| path.parent().is_some_and(|folder| folder.as_os_str().is_empty()));
    place.write("new.csv", rows(3000));
    place
}

pub fn recommend(place: &Place, flags: &[&str]) -> Value {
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
    // Twenty trees are too few, so the highest rate wins everywhere. That is the default, since the grid ends at 0.03.
    assert_eq!(rates["values"], json!([0.1]));
    let text = place.succeed(&["recommend", "new.csv", "--from", "summary.json"]);
    assert!(text.contains("unlike any in the study") && text.contains("\"deterministic\": True"), "{text}");
}

#[test]
fn the_built_in_study_serves_every_task_and_tells_it_from_the_target() {
    let place = place();
    let study = include_str!("../../../findings/knowledge.toml");
    let mut datasets = 0;
    for (target, task, metric) in
        [("y", "binary", "auc"), ("colour", "multiclass", "logloss"), ("a", "regression", "rmse")]
    {
        let advice = recommend(&place, &["--target", target]);
        assert_eq!((&advice["task"], &advice["metric"]["name"]), (&json!(task), &json!(metric)));
        assert_eq!(advice["notices"].to_string().contains(&format!("the task is {task}")), task != "binary");
        assert!(advice["params"]["num_iterations"].is_u64() && advice["params"]["objective"] == task);
        datasets += advice["datasets"].as_u64().unwrap() as usize;
    }
    assert_eq!(datasets, study.matches("[[datasets]]").count());
    for metric in ["brier", "logloss"] {
        assert_eq!(recommend(&place, &["--metric", metric])["metric"]["name"], metric);
    }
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
