//! The answer: its sentences against the tables, its one meaning of "best", and its length in a terminal.

use coppice_analysis::text::share;
use coppice_analysis::{Analysis, Edge, Verdict};
use coppice_learner::lightgbm;
use coppice_study::{Frame, Params, Random, Task};

use crate::folder::Folder;
use crate::tables::*;

/// The rows of a table whose text columns have these values.
fn rows(frame: &Frame, wanted: &[(&str, &str)]) -> Vec<usize> {
    let columns: Vec<_> = wanted.iter().map(|&(name, value)| (texts(frame, name), value)).collect();
    (0..frame.rows()).filter(|&row| columns.iter().all(|(cells, value)| cells[row] == *value)).collect()
}

/// AUC follows the depth, and the other metrics follow the rate.
fn metrics_that_disagree() -> Folder {
    let study = study(
        "[space]\nmax_depth = [3, 5, 8]\nlearning_rate = [0.02, 0.1, 0.3]",
        (0..10).map(|index| (Task::Binary, 1000 + index)),
    );
    let led_by = |name: &'static str, weight: f64| {
        run(&study, move |dataset, params| {
            let noise = Random::new(dataset as u64, &params.to_string()).unit() / 200.0;
            Some(0.3 - lightgbm::number(params, name) * weight * (1.0 + dataset as f64 / 10.0) + noise)
        })
    };
    let (mut folder, by_depth) = (led_by("learning_rate", -0.2), led_by("max_depth", 0.01));
    for (name, column) in folder.results.columns.iter_mut().filter(|(name, _)| name.ends_with("_auc")) {
        *column = by_depth.results.column(name).unwrap().clone();
    }
    folder
}

#[test]
fn the_sentences_hold_to_the_tables_for_each_metric() {
    let analysis = analysed(&metrics_that_disagree());
    let part = &analysis.parts[0];
    let [importance, tunability, scenarios, best, evidence] =
        ["importance.csv", "tunability.csv", "scenarios.csv", "best.csv", "evidence.csv"]
            .map(|path| table(&analysis, path));
    for (metric, measure) in part.metrics.iter().enumerate() {
        // No depth lies beyond the default, which is unlimited.
        let (leader, value, edge) =
            if metric == 0 { ("max_depth", "8", None) } else { ("learning_rate", "0.02", Some(Edge::Lowest)) };
        let of_metric = ("metric", &*measure.name);
        let mean = |frame: &Frame, set: &str, column: &str| {
            rows(frame, &[of_metric, ("parameters", set)])
                .iter()
                .map(|&row| numbers(frame, column)[row].unwrap())
                .sum::<f64>()
                / 10.0
        };
        let said: String = analysis
            .findings()
            .into_iter()
            .filter(|finding| finding.metric == Some(metric))
            .map(|finding| finding.text + " ")
            .collect();
        let explained = share(mean(&importance, leader, "value"));
        assert_says(
            &said,
            &format!(
                "A poor value of {leader} hurts most: it explains {explained} of the variation in {}",
                measure.title
            ),
        );
        let gain = measure.gain(mean(&tunability, "learning_rate+max_depth", "held_out"));
        assert_says(&said, &format!("Tuning them all gains {gain} (95% interval"));

        let answer = &part.answers[metric];
        let first = &answer.ranking[0];
        assert_close(first.gain.unwrap().value, mean(&tunability, leader, "held_out"), 1e-9, "gain");
        assert_eq!(
            (part.chosen_in_words(first).as_deref(), first.values.as_ref().unwrap().edge, first.agreement),
            (Some(value), edge, Some(Verdict::Agree))
        );
        assert!(rows(&best, &[of_metric]).iter().all(|&row| texts(&best, leader)[row] == value));
        assert_eq!(
            rows(&scenarios, &[of_metric, ("cluster", "all"), ("node", leader), ("agreement", "agree")]).len(),
            1
        );
        let wins = numbers(&evidence, "defaults_wins")[rows(&evidence, &[of_metric])[0]].unwrap();
        assert_says(&part.statements(answer)[0].detail, &format!("the choice won {wins} and lost 0"));
    }
}

#[test]
fn a_best_configuration_is_complete_and_in_lightgbms_names() {
    let study =
        study("[space]\nmax_depth = [3, 8]\nnum_estimators = [50, 400]\n[fixed]\nmax_bin = 63", [(Task::Binary, 1000)]);
    let analysis = analysed(&run(&study, |_, params| {
        Some(0.3 - lightgbm::number(params, "max_depth") / 100.0 - lightgbm::number(params, "num_estimators") / 1e4)
    }));
    let expected = r#"{"deterministic":true,"force_row_wise":true,"max_bin":63,"max_depth":8,"num_iterations":400,"num_leaves":255,"num_threads":1,"objective":"binary","verbosity":-1}"#;
    assert_eq!(texts(&table(&analysis, "best.csv"), "params")[0], expected);
    let text = one_line(&analysis.answer_text());
    assert_says(&text, "scores a test AUC of 0.8200, against 0.7000 for the defaults");
    assert_says(&text, "Start with max_depth 8, num_iterations 400 and num_leaves 255, with the study's max_bin 63.");
    let whole = analysis.findings_text();
    assert!(
        ["median dataset", "too few", "Kendall", "cluster", "num_estimators"]
            .iter()
            .all(|words| !whole.contains(words)),
        "{whole}"
    );
}

#[test]
fn a_default_that_beats_the_grid_is_the_value_to_use() {
    let study = study("[space]\nlearning_rate = [0.01, 0.03]", (0..3).map(|index| (Task::Binary, 1000 + index)));
    let analysis = analysed(&run(&study, |_, params| Some(0.3 - lightgbm::number(params, "learning_rate"))));
    let text = one_line(&analysis.answer_text());
    assert_says(&text, "Start with The defaults. No other configuration ranks higher.");
    assert_says(&text, "The gain is still rising at the highest learning_rate tried");
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn ten_parameters(tasks: &[Task], datasets: u64) -> Analysis {
    let names = "lambda_l1 lambda_l2 learning_rate max_delta_step min_gain_to_split min_sum_hessian_in_leaf path_smooth cat_l2 cat_smooth linear_lambda";
    let axes: String = names.split(' ').map(|name| format!("{name} = [0.015, 0.125]\n")).collect();
    let sizes = tasks.iter().flat_map(|&task| (0..datasets).map(move |index| (task, 1000 + index)));
    let mut study = study(&format!("[space]\nsample = 32\n{axes}"), sizes);
    for dataset in &mut study.datasets {
        dataset
            .notices
            .push(coppice_study::Notice::warning(format!("a column of {} gives away the target", dataset.name)));
    }
    let loss =
        |dataset: usize, params: &Params| Some(0.2 + Random::new(dataset as u64, &params.to_string()).unit() / 10.0);
    analysed(&run(&study, loss))
}

#[test]
fn the_terminals_answer_fits_one_screen_and_keeps_a_warning() {
    for (tasks, datasets) in [(&Task::BY_ROW[..1], 1), (&Task::BY_ROW[..1], 5), (&Task::BY_ROW[..], 5)] {
        let analysis = ten_parameters(tasks, datasets);
        let text = analysis.answer_text();
        assert!(text.lines().count() <= 28 && text.lines().all(|line| line.chars().count() <= 100), "{text}");
        assert_says(&text, "Warning: d00: a column of d00 gives away the target.");
        assert_eq!(one_line(&text).matches("Start with").count(), tasks.len(), "{text}");
        assert_eq!(one_line(&analysis.findings_text()).contains("With 10 parameters, that takes 9"), datasets > 1);
    }
}
