//! The numbers that the recipe makes of a table.

use coppice_prepare::{Encoding, LoadedDataset, ValueEncoding};
use coppice_study::{Metric, Part, Task, metrics};

use crate::honesty::{day, noise};
use crate::support::*;

const AT_RANDOM: &str = "random_split = true";

fn column<'a>(dataset: &LoadedDataset, part: &'a Part, name: &str) -> &'a [f64] {
    let names = Vec::from_iter(dataset.profile.matrix_columns().map(|(name, _)| name));
    assert_eq!(part.values.len(), names.len() * part.rows());
    let index = names.iter().position(|&other| other == name).unwrap_or_else(|| panic!("no {name} in {names:?}"));
    &part.values[index * part.rows()..][..part.rows()]
}

fn auc(part: &Part, scores: &[f64]) -> f64 {
    let as_probabilities = Vec::from_iter(scores.iter().map(|score| 1.0 / (1.0 + (-score).exp())));
    metrics::measure(Task::Binary, Metric::Auc, part, &as_probabilities).unwrap()
}

/// What a saved model makes of new rows.
fn encoded(dataset: &LoadedDataset, text: &str) -> Part {
    let saved = serde_json::to_string(&dataset.with_extras(|extra| extra.is_usual()).all_rows().1).unwrap();
    let encoding: Encoding = serde_json::from_str(&saved).unwrap();
    let (values, _) = new_matrix(text, (&encoding, &dataset.reading(&entry("")))).unwrap();
    Part { labels: vec![0.0; values.len() / encoding.sources().len()], values, ..Part::default() }
}

#[test]
fn codes_follow_counts_and_not_the_order_of_rows() {
    let mut rows = ["once,0", "b,0", "b,0", "a,1", "a,1", "c,1", "c,1", "c,1", "alone,1"];
    for _ in 0..2 {
        let dataset = load(format!("shop,y\n{}\n", rows.join("\n")), AT_RANDOM);
        let feature = dataset.all_rows().1.features.remove(0);
        let ValueEncoding::Category { codes } = feature.values else { panic!("{feature:?}") };
        assert_eq!(["c", "a", "b"].map(|level| codes[level]), [0, 1, 2]);
        assert_eq!(encoded(&dataset, "shop\nc\nonce\nalone\nnew\n").values, [0.0, 3.0, 3.0, 3.0]);
        rows.reverse();
    }
}

#[test]
fn a_date_gets_its_calendar_parts() {
    let dataset = load(csv("at,y", 800, |row| format!("{} {:02}:00,{}", day(row), row % 24, row % 2)), AT_RANDOM);
    let new = encoded(&dataset, "at\n2024-12-25 18:30\n");
    let parts = ["hour", "weekday", "day_of_month", "month_and_day"]
        .map(|part| column(&dataset, &new, &format!("{part}(at)"))[0]);
    assert_eq!(parts, [18.5, 2.0, 25.0, 1225.0]);
    let months = load(csv("at,y", 40, |row| format!("{},{}", day(28 * row), row % 2)), AT_RANDOM);
    assert_eq!(Vec::from_iter(months.profile.added.iter().map(|(name, _)| name)), ["month_and_day(at)"]);
}

/// Of 200 shops; `effect` is how much the shop decides the target.
fn shops(effect: f64, copies: usize) -> String {
    let row = |row: usize| {
        let (case, shop) = (row / copies, row / copies % 200);
        let is_sold = effect * noise(shop, "shop") + (1.0 - effect) * noise(case, "y") < 0.5;
        format!("s{shop},{},{}", noise(case, "x"), u8::from(is_sold))
    };
    csv("shop,x,y", 1200 * copies, row)
}

#[test]
fn target_means_carry_a_real_effect_and_never_a_rows_own_target() {
    let aucs = |text: String| {
        let dataset = load(text, "");
        let split = dataset.validation_split(1).unwrap();
        ["mean(shop)", "text_score(shop)"]
            .map(|name| [&split.train, &split.test].map(|part| auc(part, column(&dataset, part, name))))
    };
    let [means, _] = aucs(shops(0.6, 1));
    assert!(means.iter().all(|&auc| auc > 0.8), "{means:?}");
    for copies in [1, 3] {
        let on_noise = aucs(shops(0.0, copies));
        assert!(on_noise.as_flattened().iter().all(|&auc| auc < 0.57), "{on_noise:?}");
    }
}

#[test]
fn nothing_is_learnt_from_the_test_rows() {
    let keys = "split_column = 'side'\ntask = 'regression'";
    let training_matrix = |purpose: &str| {
        let row = |row: usize| {
            let (side, draw) = if row < 400 { ("train", noise(row, "")) } else { ("test", noise(row, purpose)) };
            format!("{side},s{},{draw},about {draw},{},{draw}", (draw * 40.0) as u8, 1.0 + draw)
        };
        let dataset = load(csv("side,shop,x,note,w,y", 600, row), &format!("{keys}\nweight = 'w'"));
        assert_eq!(dataset.profile.added.len(), 3);
        let train = dataset.validation_split(0).unwrap().train;
        (train.values, train.weights)
    };
    assert!(training_matrix("one") == training_matrix("another"));
}

#[test]
fn free_text_gives_a_score_and_ids_are_still_dropped() {
    let row = |row: usize| {
        let is_broken = noise(row, "y") < 0.4;
        let word = if is_broken { ["Leaking", "cracked"] } else { ["spotless", "FINE"] }[row % 2];
        format!("T-{:05},pump {row} is {word} today,{}", row * 7919 % 10007, u8::from(is_broken))
    };
    let text = csv("ticket,note,y", 400, row);
    let dataset = load(&text, "");
    assert_eq!(features(&dataset), ["note"]);
    let new = encoded(&dataset, "note\nthe valve was leaking\nall fine here\n");
    let scores = column(&dataset, &new, "text_score(note)");
    assert!(scores[0] > 0.1 && scores[1] < -0.1, "{scores:?}");
    assert_eq!(column(&dataset, &new, "note"), [21.0, 13.0]);
    assert_refused(&text, "preparation = 'thesis'", &["no feature is left"]);
}

#[test]
fn a_blank_is_the_median_unless_training_had_enough_blanks() {
    let blank = |blanks: usize| {
        let age = |row: usize| if row < blanks { String::new() } else { (20 + row % 41).to_string() };
        let dataset = load(csv("age,x,y", 410, |row| format!("{},{},{}", age(row), noise(row, "x"), row % 2)), "");
        encoded(&dataset, "age,x\n,1\n").values[0]
    };
    assert_eq!([blank(0), blank(2)], [40.0; 2]);
    assert!(blank(40).is_nan());
}

#[test]
fn the_scale_of_the_weights_changes_no_split() {
    let hash = |scale: f64| {
        let row = |row: usize| {
            format!("s{},{:e},{}", row % 30, (1 + row % 7) as f64 * scale, u8::from(noise(row, "y") < 0.5))
        };
        essence(&load(csv("shop,w,y", 300, row), "weight = 'w'")).0
    };
    assert_eq!([hash(1e-7), hash(3e5)], [hash(1.0), hash(1.0)]);
}
