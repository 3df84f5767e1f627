//! `recommend --fit` and `predict`.

use coppice_study::{Column, Frame, Metric, Part, Random, Task, metrics};
use serde_json::{Value, json};

use crate::recommend::{place, recommend};
use crate::{Place, rows};

pub fn predict(place: &Place, file: &str, flags: &[&str]) -> Frame {
    place.succeed(&[&["predict", "new-model", file, "--out", "predicted.csv"], flags].concat());
    coppice_analysis::csv::read(place.read("predicted.csv").as_bytes()).unwrap()
}

pub fn numbers(frame: &Frame, name: &str) -> Vec<f64> {
    frame.column(name).unwrap().numbers().map(Option::unwrap).collect()
}

pub fn with_rows(text: String) -> Place {
    let place = Place::empty();
    place.write("new.csv", text);
    place
}

#[test]
fn fit_saves_the_average_of_the_best_and_does_not_depend_on_the_cores() {
    let place = place();
    let advice = recommend(&place, &["--from", "out", "--fit", "--slots", "3"]);
    let fit = &advice["fit"];
    let scores = fit["scores"].as_array().unwrap();
    assert_eq!(scores.len(), advice["configurations"].as_array().unwrap().len());
    let best = scores[fit["best"].as_u64().unwrap() as usize].as_f64();
    assert_eq!(best, scores.iter().filter_map(Value::as_f64).reduce(f64::max));
    assert!(
        fit["score_on_folds"].as_f64() >= best && best > fit["defaults_score"].as_f64() && best > Some(0.9),
        "{fit}"
    );
    assert_eq!((&fit["folds"], &fit["validation_rows"]), (&json!(4), &json!(3000)));

    let model = place.read("new-model/model.txt");
    let trees = fit["members"].as_array().unwrap().iter().map(|member| member["num_iterations"].as_u64().unwrap());
    assert_eq!(model.matches("\nTree=").count() as u64, trees.sum::<u64>());
    assert!(model.contains("internal_count=3000 "));
    assert_eq!(serde_json::from_str::<Value>(&place.read("new-model/params.json")).unwrap(), advice["params"]);

    let text = place.succeed(&["recommend", "new.csv", "--from", "out", "--fit", "--slots", "1"]);
    assert_eq!(place.read("new-model/model.txt"), model);
    assert!(["the defaults", "standard deviation", "optimistic"].iter().all(|words| text.contains(words)), "{text}");
}

#[test]
fn a_budget_buys_more_candidates_and_a_spent_one_still_gives_a_model() {
    let place = with_rows(rows(150));
    let tried = |budget: &str| {
        let advice = recommend(&place, &["--fit", "--time-budget", budget]);
        assert_eq!(predict(&place, "new.csv", &[]).rows(), 150);
        advice["fit"]["scores"].as_array().unwrap().iter().filter(|score| score.is_f64()).count()
    };
    assert_eq!(tried("0.000001"), 0);
    // No machine needs this long, so the search ends at its limit on candidates.
    assert!(tried("1h") > 5);
}

#[test]
fn folds_keep_groups_together() {
    // Each group has one random label and a feature that identifies it, so only leaking folds can score.
    let (mut random, mut text) = (Random::new(1, "groups"), "site,x,y\n".to_owned());
    for group in 0..100 {
        let (x, y) = (random.unit(), random.below(2));
        (0..8).for_each(|_| text += &format!("s{group},{},{y}\n", x + random.unit() / 1e4));
    }
    let place = with_rows(text);
    let score = |flags: [&str; 2]| recommend(&place, &["--fit", flags[0], flags[1]])["fit"]["score"].as_f64().unwrap();
    assert!(score(["--drop", "site"]) > 0.9 && score(["--group", "site"]) < 0.75);
}

#[test]
fn new_rows_are_read_as_the_training_file_was() {
    let mut random = Random::new(1, "shops");
    let mut row = || {
        let (shop, day) = (random.below(6), 1 + random.below(28));
        let sold = if (shop % 2 == 0) == (day > 14) { "=sold" } else { "kept" };
        [if shop == 5 { String::new() } else { format!("{}", 10 * shop) }, format!("{day:02}/03/2024"), sold.to_owned()]
    };
    let training = String::from_iter((0..600).map(|_| row().join(",") + "\n"));
    let place = with_rows(format!("shop,day,outcome\n{training}"));
    recommend(&place, &["--fit", "--categorical", "shop"]);

    // Another order and delimiter, whole numbers as pandas writes them beside blanks, and days that could be months.
    let new = Vec::from_iter((0..400).map(|_| row()).filter(|[_, day, _]| day.as_str() < "13"));
    let line = |(id, [shop, day, _]): (usize, &[String; 3])| {
        format!("{day};r{id};{shop}{}\n", if shop.is_empty() { "" } else { ".0" })
    };
    place.write("later.csv", format!("day;id;shop\n{}", String::from_iter(new.iter().enumerate().map(line))));
    let predicted = predict(&place, "later.csv", &["--keep", "id"]);
    let mut names = Vec::from_iter(predicted.columns.iter().map(|(name, _)| name.as_str()));
    names[2..].sort_unstable();
    assert_eq!(names, ["id", "prediction", "p_=sold", "p_kept"]);
    let outcomes = Column::Text(new.iter().map(|[.., outcome]| Some(outcome.clone())).collect());
    assert_eq!(predicted.column("prediction"), Some(&outcomes));
    assert!(place.read("predicted.csv").contains(",'=sold,"));
    let labels = new.iter().map(|[.., outcome]| f64::from(outcome == "kept")).collect();
    let part = Part { values: Vec::new(), labels, weights: None, queries: None };
    assert_eq!(metrics::measure(Task::Binary, Metric::Auc, &part, &numbers(&predicted, "p_kept")), Ok(1.0));
}

#[test]
fn a_regression_gets_its_offset_back_and_many_classes_get_a_column_each() {
    let lines = (0..300).map(|row| format!("{},{}\n", row % 50, 1e9 + f64::from(row % 50) / 4.0));
    let place = with_rows(format!("x,y\n{}", String::from_iter(lines)));
    recommend(&place, &["--fit", "--target-offset", "1000000000"]);
    assert!((numbers(&predict(&place, "new.csv", &[]), "prediction")[20] - 1_000_000_005.0).abs() < 0.3);

    place.write("new.csv", rows(300));
    recommend(&place, &["--fit", "--target", "colour", "--native-categorical"]);
    let predicted = predict(&place, "new.csv", &[]);
    let total: f64 = ["p_red", "p_green", "p_blue"].iter().map(|name| numbers(&predicted, name)[0]).sum();
    assert!((total - 1.0).abs() < 1e-12);
}

#[test]
fn what_cannot_be_predicted_is_refused_and_nothing_is_lost() {
    let place = with_rows(rows(200));
    recommend(&place, &["--fit"]);
    let refuse = |model, file, out, words| place.refuse(&["predict", model, file, "--out", out], words);
    place.write("narrow.csv", "a,colour\n0.5,red\n");
    refuse("new-model", "narrow.csv", "p.csv", "the model needs \"b\"");
    refuse("new-model", "new.csv", "./new.csv", "would be lost");
    refuse("nowhere", "new.csv", "p.csv", "name a folder that `coppice recommend --fit` wrote");

    let (model, expected) = (place.read("new-model/model.txt"), predict(&place, "new.csv", &[]));
    place.write("new-model/model.txt", model.replace('\n', "\r\n"));
    assert_eq!(predict(&place, "new.csv", &[]), expected);
    // Without its ledger, as from an older release, the model itself must be found wanting.
    std::fs::remove_file(place.path("new-model/.coppice-model")).unwrap();
    for damaged in [model[..model.len() / 2].to_owned(), model.replace("num_leaves=", "leaves=")] {
        place.write("new-model/model.txt", damaged);
        refuse("new-model", "new.csv", "p.csv", "model.txt");
    }
}

#[test]
fn no_candidate_ends_before_its_predictions_have_left_the_prior() {
    let advice = recommend(&with_rows(rows(120)), &["--fit"]);
    let trees = advice["fit"]["trees"].as_array().unwrap();
    for (candidate, trees) in advice["configurations"].as_array().unwrap().iter().zip(trees) {
        let rate = candidate["params"]["learning_rate"].as_f64().unwrap_or(0.1);
        assert!(trees.as_f64().unwrap() >= rate.recip().floor(), "{trees} trees at the rate {rate}");
    }
}
