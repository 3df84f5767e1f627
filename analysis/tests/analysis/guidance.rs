//! What to use: the configuration, the box of values around it, and what is said of each parameter.

use coppice_analysis::{Analysis, Answer, Edge, Handling, Question};
use coppice_learner::lightgbm;
use coppice_study::{Params, Random, Task};

use crate::tables::*;

const RATE_AND_TREES: &str = "[space]\nlearning_rate = [0.01, 0.03, 0.1, 0.3]\nnum_estimators = [30, 100, 300, 1000]\n\
                              lambda_l2 = [0, 1, 10]\n[analysis]\nmetrics = ['logloss']";

fn analysis_of(space: &str, datasets: u64, loss: impl Fn(usize, &Params) -> f64) -> Analysis {
    let study = study(space, (0..datasets).map(|index| (Task::Binary, 1000 + index)));
    analysed(&run(&study, |dataset, params| Some(loss(dataset, params))))
}

fn said(analysis: &Analysis, question: Question) -> String {
    let part = &analysis.parts[0];
    let statement =
        part.statements(&part.answers[0]).into_iter().find(|statement| statement.question == question).unwrap();
    format!("{} {}", statement.lead, statement.detail)
}

fn handled(analysis: &Analysis, handling: Handling) -> Vec<&str> {
    let part = &analysis.parts[0];
    part.answers[0].handled(handling).map(|row| part.parameter_name(row.parameter)).collect()
}

/// The loss is least where the rate times the trees is 3. The defaults have 10. Each dataset likes another rate best.
fn ridge(dataset: usize, params: &Params) -> f64 {
    let (rate, trees) = (lightgbm::number(params, "learning_rate"), lightgbm::number(params, "num_estimators"));
    let liked = [0.01, 0.03, 0.1][dataset % 3];
    0.3 + (rate * trees / 3.0).log10().powi(2) / 10.0 + (rate / liked).log10().abs() / 1000.0
}

#[test]
fn the_values_to_use_never_mix_a_high_rate_with_many_trees() {
    let analysis = analysis_of(RATE_AND_TREES, 12, ridge);
    let ranges = table(&analysis, "ranges.csv");
    // The best configurations have rates from 0.01 to 0.1 and from 30 to 300 trees, and both far corners are poor.
    assert_eq!((numbers(&ranges, "low")[1], numbers(&ranges, "high")[1]), (Some(0.01), Some(0.1)));
    let ends = |column| texts(&ranges, column)[..3].to_vec();
    assert_eq!([ends("use_low"), ends("use_high")], [["0.0", "0.03", "100"], ["10.0", "0.03", "100"]]);
    assert_says(&said(&analysis, Question::Use), "learning_rate 0.03");
    assert_says(&said(&analysis, Question::Use), "won 12 and lost 0");
    assert_eq!(handled(&analysis, Handling::Leave), ["lambda_l2"]);
}

#[test]
fn an_interaction_that_outweighs_every_parameter_is_named() {
    let analysis = analysis_of(RATE_AND_TREES, 6, ridge);
    assert_says(&said(&analysis, Question::Importance), "Choose learning_rate and num_iterations together");
}

#[test]
fn a_configuration_that_wins_narrowly_and_fails_badly_gives_way_to_the_defaults() {
    let analysis = analysis_of("[space]\nlambda_l2 = [0, 1]", 10, |dataset, params| {
        0.3 + lightgbm::number(params, "lambda_l2") * if dataset == 0 { 0.2 } else { -0.001 }
    });
    let guidance = analysis.parts[0].answers[0].guidance.as_ref().unwrap();
    assert!(guidance.first.pick.positions.is_empty() && guidance.passed_over.as_ref().unwrap().gain < 0.0);
    assert!(said(&analysis, Question::Use).starts_with("The defaults. Another configuration ranks higher"));
    assert_says(&said(&analysis, Question::Range), "Only those");
}

#[test]
fn noise_alone_seldom_displaces_the_defaults_and_never_gets_a_box_that_loses() {
    let displaced = (0..40).filter(|seed| {
        let noise =
            |dataset: usize, params: &Params| 0.3 + Random::new(*seed, &format!("{dataset} {params}")).unit() / 100.0;
        let analysis = analysis_of(RATE_AND_TREES, 10, noise);
        let guidance = analysis.parts[0].answers[0].guidance.clone().unwrap();
        assert!(guidance.least_gain >= 0.0);
        !guidance.first.pick.positions.is_empty() && !said(&analysis, Question::Use).contains("That may be chance")
    });
    assert!(displaced.count() <= 4);
}

#[test]
fn only_a_gain_that_is_still_rising_points_beyond_the_grid() {
    let space = "[space]\nlearning_rate = [0.02, 0.05, 0.1, 0.2]\nlambda_l2 = [1, 5, 10]";
    let analysis =
        analysis_of(space, 8, |dataset, params| 0.3 - lightgbm::number(params, "learning_rate") / (2 + dataset) as f64);
    let edge = |parameter| analysis.parts[0].answers[0].values_of(parameter).unwrap().edge;
    assert_eq!([edge(0), edge(1)], [None, Some(Edge::Highest)]);
    assert_says(&said(&analysis, Question::Range), "still rising at the highest learning_rate tried");
    assert_eq!(handled(&analysis, Handling::Tune), ["learning_rate"]);
}

#[test]
fn parameters_that_cannot_be_told_apart_share_a_rank() {
    let space = "[space]\nlambda_l1 = [0, 1]\nlambda_l2 = [0, 1]\ncat_l2 = [10, 11]";
    let analysis = analysis_of(space, 9, |dataset, params| {
        let (first, second) = if dataset % 2 == 0 { (0.03, 0.02) } else { (0.02, 0.03) };
        0.3 + first * lightgbm::number(params, "lambda_l1")
            + second * lightgbm::number(params, "lambda_l2")
            + lightgbm::number(params, "cat_l2") / 1000.0
    });
    let Answer { ranking, .. } = &analysis.parts[0].answers[0];
    assert_eq!(Vec::from_iter(ranking.iter().map(|row| row.rank)), [1, 1, 3].map(Some));
    assert_says(&said(&analysis, Question::Importance), "cannot tell which of lambda_l1 (52%) and lambda_l2 (48%)");
}

#[test]
fn unlimited_depth_is_the_highest_depth() {
    let analysis = analysis_of("[space]\nmax_depth = [-1, 3, 8, 12]", 6, |_, params| {
        match lightgbm::number(params, "max_depth") {
            3.0 => 0.4,
            _ => 0.3,
        }
    });
    assert_says(&said(&analysis, Question::Range), "max_depth 8 to -1 (no limit).");
    assert_eq!(texts(&table(&analysis, "effects.csv"), "level")[..4], ["3", "8", "12", "-1"]);
}

#[test]
fn every_corner_of_a_samples_box_beats_the_defaults_though_few_were_trained() {
    let names = ["cat_l2", "cat_smooth", "lambda_l1", "lambda_l2", "max_delta_step", "path_smooth"];
    let weights = [0.03, 0.01, 0.004, 0.002, 0.001, 0.0];
    let loss = |values: [f64; 6]| {
        0.3 + values.iter().zip(weights).map(|(value, weight)| weight * (value - 3.0).abs().min(3.0)).sum::<f64>()
    };
    let axes = names.map(|name| format!("{name} = [1, 2, 3, 4]\n")).concat();
    let analysis = analysis_of(&format!("[space]\nsample = 64\n{axes}"), 8, |dataset, params| {
        loss(names.map(|name| lightgbm::number(params, name)))
            + Random::new(dataset as u64, &params.to_string()).unit() / 1000.0
    });
    let answer = &analysis.parts[0].answers[0];
    let ends = |parameter: usize| {
        answer.values_of(parameter).unwrap().safe_ends().map(|end| end.unwrap().as_number().unwrap())
    };
    let defaults = loss(names.map(|name| lightgbm::number(&Params::default(), name)));
    for corner in 0..64 {
        assert!(loss(std::array::from_fn(|parameter| ends(parameter)[corner >> parameter & 1])) < defaults);
    }
    assert_eq!([ends(0), ends(5)], [[3.0, 3.0], [1.0, 4.0]]);
    assert_says(&said(&analysis, Question::Range), "The rest are judged by each parameter's fitted effect.");
}
