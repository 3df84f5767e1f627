//! What `--fit` prints holds on new rows, and the model that it saves is sound.

use coppice_study::{Metric, Part, Random, Task, metrics};
use serde_json::Value;

use crate::Place;
use crate::fit::{numbers, predict, with_rows};
use crate::recommend::recommend;

/// They come after any training row, and are so many that their own luck is small beside any bound here.
const LATER_ROWS: std::ops::Range<usize> = 10_000..20_000;

/// Uniform on [-1, 1), and the same for the same arguments.
fn noise(index: usize, purpose: &str) -> f64 {
    2.0 * Random::new(index as u64, purpose).unit() - 1.0
}

/// The features of a row, and its target.
type Row<'a> = &'a dyn Fn(usize) -> (String, f64);

fn table(header: &str, rows: std::ops::Range<usize>, row: Row) -> String {
    format!("{header},y\n{}", String::from_iter(rows.map(row).map(|(features, y)| format!("{features},{y}\n"))))
}

struct Fit<'a> {
    place: Place,
    header: &'a str,
    document: Value,
}

impl<'a> Fit<'a> {
    fn new(header: &'a str, rows: usize, row: Row, flags: &[&str]) -> Self {
        let place = with_rows(table(header, 0..rows, row));
        let document = recommend(&place, &[&["--fit"], flags].concat());
        Self { place, header, document }
    }

    fn printed(&self, key: &str) -> f64 {
        self.document["fit"][key].as_f64().unwrap()
    }

    /// The predictions for [`LATER_ROWS`].
    fn predicted(&self, row: Row, column: &str) -> Vec<f64> {
        self.place.write("later.csv", table(self.header, LATER_ROWS, row));
        numbers(&predict(&self.place, "later.csv", &[]), column)
    }

    fn fresh(&self, row: Row, metric: Metric) -> f64 {
        let is_binary = Task::Binary.metrics().contains(&metric);
        let (task, column) = if is_binary { (Task::Binary, "p_1") } else { (Task::Regression, "prediction") };
        let part = Part { labels: (LATER_ROWS).map(|index| row(index).1).collect(), ..Part::default() };
        metrics::measure(task, metric, &part, &self.predicted(row, column)).unwrap()
    }
}

fn weak_signal(case: usize) -> (String, f64) {
    let [a, b, c] = ["a", "b", "c"].map(|name| noise(case, name));
    (format!("{a},{b},{c}"), f64::from(a + 2.0 * noise(case, "y") > 0.0))
}

#[test]
fn copies_do_not_flatter_the_score() {
    let fit = Fit::new("a,b,c", 2700, &|row| weak_signal(row % 900), &[]);
    assert!((fit.printed("score") - fit.fresh(&weak_signal, Metric::Auc)).abs() < 0.07, "{}", fit.document["fit"]);
    assert!(fit.fresh(&weak_signal, Metric::Logloss) < 0.67);
}

#[test]
fn new_people_and_known_ones_each_get_their_own_score_and_model() {
    let visit = |person: usize, row: usize| {
        let (height, x) = (noise(person, "height") + noise(row, "ruler") / 50.0, noise(row, "x"));
        (format!("p{person},{height},{x}"), x + 3.0 * noise(person, "y") + noise(row, "visit") / 2.0)
    };
    let (known, new) = (|row| visit(row % 120, row), |row| visit(row, row));
    let fit = Fit::new("patient,height,x", 720, &known, &[]);
    let (on_known, on_new) = (fit.fresh(&known, Metric::Rmse), fit.fresh(&new, Metric::Rmse));
    assert!(on_known < 0.5 && on_new < 1.9, "{on_known}, {on_new}");
    for ratio in [fit.printed("score") / on_new, fit.printed("familiar_score") / on_known] {
        assert!((0.85..1.4).contains(&ratio), "{ratio}");
    }
}

#[test]
fn the_printed_score_on_noise_is_a_half() {
    let scores = (1..=12).map(|table| {
        let fit = Fit::new("a,b,c", 100, &|row| (weak_signal(1000 * table + row).0, (row % 2) as f64), &[]);
        let is_warned_of = fit.document["warnings"].to_string().contains("no better than predicting the same");
        assert_eq!(is_warned_of, fit.printed("score") <= 0.5);
        (fit.printed("score") / 12.0, fit.printed("score_on_folds") / 12.0)
    });
    let (printed, on_folds) = scores.fold((0.0, 0.0), |sums, scores| (sums.0 + scores.0, sums.1 + scores.1));
    assert!((printed - 0.5).abs() < 0.04 && on_folds > printed + 0.02, "{printed}, {on_folds}");
}

#[test]
fn probabilities_are_usable_when_auc_chose_the_model() {
    let easy = |row: usize| {
        let is_positive = row.is_multiple_of(5);
        (format!("{},{}", 3.0 * f64::from(is_positive) + noise(row, "a"), noise(row, "b")), f64::from(is_positive))
    };
    let logloss = |metric: &str| Fit::new("a,b", 400, &easy, &["--metric", metric]).fresh(&easy, Metric::Logloss);
    let (by_auc, by_logloss) = (logloss("auc"), logloss("logloss"));
    assert!(by_auc < 1.25 * by_logloss, "{by_auc}, {by_logloss}");
}

#[test]
fn an_unknown_value_gets_the_mean_prediction_and_a_count_is_never_negative() {
    let sale = |row: usize| {
        let (region, age) = ([0, 0, 1, 2][row % 4], 50.0 + 30.0 * noise(row, "age"));
        let sold = [60.0, 0.0, 0.0][region] + (age - 50.0).powi(2) / 10.0 + 5.0 * noise(row, "y") - 5.0;
        (format!("r{region},{age}"), sold.max(0.0))
    };
    let fit = Fit::new("region,age", 600, &sale, &[]);
    let truth = (LATER_ROWS).map(|row| sale(row).1).sum::<f64>() / LATER_ROWS.len() as f64;
    let new_region = |row: usize| (format!("r9,{}", 50.0 + 30.0 * noise(row, "age")), 0.0);
    let no_age = |row: usize| (format!("r{},", [0, 0, 1, 2][row % 4]), 0.0);
    for row in [&new_region as Row, &no_age] {
        let mean = fit.predicted(row, "prediction").iter().sum::<f64>() / LATER_ROWS.len() as f64;
        assert!((mean - truth).abs() < 5.0, "{mean} for {truth}");
    }
    assert_eq!(fit.predicted(&sale, "prediction").into_iter().reduce(f64::min), Some(0.0));
}

#[test]
fn the_folds_find_that_numbers_are_ids() {
    let click = |row: usize| {
        let ad = (300.0 * (1.0 + noise(row, "ad"))) as usize;
        (format!("{},{}", 7 * ad, noise(row, "x")), f64::from(2.0 * noise(ad, "y") + noise(row, "y") > 0.0))
    };
    let fit = Fit::new("ad,x", 2400, &click, &["--random-split"]);
    assert_eq!(fit.document["fit"]["added"], serde_json::json!(["ids"]));
    assert!(fit.fresh(&click, Metric::Auc) > 0.85);
}

#[test]
fn many_rare_classes_do_no_worse_than_guessing() {
    let row =
        |row: usize| (format!("{},{}", (row % 40) as f64 / 10.0 + noise(row, "a"), noise(row, "b")), (row % 40) as f64);
    let fit = Fit::new("a,b", 240, &row, &["--task", "multiclass"]);
    let predicted = predict(&fit.place, "new.csv", &[]);
    assert!(fit.printed("score") < 40f64.ln() && numbers(&predicted, "p_7").iter().all(|&p| p > 1e-6));
}

#[test]
fn a_setting_holds_for_the_whole_model() {
    let wavy = |row: usize| {
        let x = noise(row, "x");
        (format!("{x},s{}", row % 20), 3.0 + x + (9.0 * x).sin() + noise(row, "y"))
    };
    let fit = Fit::new("x,shop", 500, &wavy, &["--set", "monotone_constraints=1,0"]);
    let rising = fit.predicted(&|row| (format!("{},s3", (row - 10_000) as f64 / 500.0 - 1.0), 0.0), "prediction");
    assert!(rising.is_sorted() && rising[999] > rising[0] + 1.0);
    for (setting, words) in [
        ("monotone_constraints=1", "monotone_constraints"),
        ("objectiv=l1", "did you mean"),
        ("n_estimators=5", "folds choose"),
    ] {
        fit.place.refuse(&["recommend", "new.csv", "--fit", "--set", setting], words);
    }
}

#[test]
fn an_objective_and_its_loss_each_bring_the_other() {
    let spread = |row: usize| (noise(row, "x").to_string(), 10.0 + 3.0 * noise(row, "x") + 5.0 * noise(row, "y"));
    for flags in [["--set", "objective=quantile"], ["--metric", "pinball"]] {
        let fit = Fit::new("x", 400, &spread, &[&flags[..], &["--set", "alpha=0.8"]].concat());
        assert_eq!([&fit.document["fit"]["metric"], &fit.document["params"]["objective"]], ["pinball", "quantile"]);
        let predicted = fit.predicted(&spread, "prediction");
        let covered = predicted.iter().zip(LATER_ROWS).filter(|&(&bound, row)| spread(row).1 <= bound).count();
        // The least pinball loss of a uniform noise of width 10 is 10 x 0.8 x 0.2 / 2.
        assert!(
            (7400..8600).contains(&covered) && (fit.printed("score") - 0.8).abs() < 0.12,
            "{covered}, {}",
            fit.document["fit"]
        );
    }
}
