//! The permutation test in simulated studies. Every simulation is seeded.

use std::f64::consts::TAU;

use coppice_analysis::Verdict;
use coppice_learner::lightgbm;
use coppice_study::{Params, Random, Task};

use crate::tables::{analysed, assert_says, curves, findings, run, study, table, texts};

/// The share of studies in which the uncorrected p is below 0.05.
fn rejections(studies: usize, datasets: usize, curve: impl Fn(&mut Random) -> Vec<f64>) -> f64 {
    let mut random = Random::new(7, "simulation");
    let rejects = |_: &usize| {
        let folder = curves(&(0..datasets).map(|_| curve(&mut random)).collect::<Vec<_>>());
        folder.analyze(&folder.input.settings()).unwrap().parts[0].scenarios[0].permutation.unwrap().p < 0.05
    };
    (0..studies).filter(rejects).count() as f64 / studies as f64
}

/// A few slow waves, so that neighbouring levels are nearly equal, as they are when they share trees.
fn smooth(random: &mut Random, levels: usize) -> Vec<f64> {
    let waves = [0.5, 1.0, 2.0].map(|cycles| (cycles, random.unit() / cycles, random.unit()));
    let at = |x: f64| waves.iter().map(|(cycles, size, phase)| size * (TAU * (cycles * x + phase)).sin()).sum::<f64>();
    (0..levels).map(|level| 0.7 + at(level as f64 / levels as f64) / 100.0).collect()
}

#[test]
fn a_planted_effect_is_found_more_often_as_datasets_are_added() {
    let planted = |random: &mut Random| {
        smooth(random, 10).into_iter().enumerate().map(|(level, noise)| noise + level as f64 * 0.0016).collect()
    };
    let power = [6, 10, 16, 40].map(|datasets| rejections(100, datasets, planted));
    println!("power: {power:?}");
    assert!(power.is_sorted_by(|a, b| a < b) && power[3] > 0.95, "{power:?}");
}

#[test]
fn without_a_common_effect_about_one_study_in_twenty_rejects() {
    let rough = |random: &mut Random| (0..8).map(|_| random.unit()).collect();
    let rates = [rejections(1000, 10, rough), rejections(1000, 24, |random| smooth(random, 8))];
    println!("rejections: {rates:?}");
    // Three standard errors.
    assert!(rates.iter().all(|rate| (rate - 0.05).abs() < 0.021), "{rates:?}");
}

#[test]
fn smooth_noise_over_2000_levels_holds_the_level_too() {
    let rate = rejections(200, 8, |random| smooth(random, 2000));
    println!("rejections: {rate}");
    assert!((0.015..0.09).contains(&rate), "{rate}");
}

#[test]
fn perfect_agreement_of_five_datasets_is_too_few_and_of_six_is_consistent() {
    for (datasets, p, verdict) in [(5, 2.0 / 32.0, Verdict::TooFewDatasets), (6, 2.0 / 64.0, Verdict::Agree)] {
        let analysis = analysed(&curves(&vec![vec![0.5, 0.6, 0.7]; datasets]));
        let scenario = &analysis.parts[0].scenarios[0];
        let test = scenario.permutation.unwrap();
        assert_eq!((test.p, test.least_p, test.kendall_w, scenario.agreement), (p, p, Some(1.0), verdict));
        assert_says(&findings(&analysis), if datasets == 5 { "too few datasets" } else { "The datasets agree" });
    }
}

#[test]
fn opposite_effects_have_a_range_and_no_agreement() {
    let scores: Vec<_> = (0..10).map(|index| if index % 2 == 0 { vec![0.5, 0.75] } else { vec![0.75, 0.5] }).collect();
    let analysis = analysed(&curves(&scores));
    let scenario = &analysis.parts[0].scenarios[0];
    let test = scenario.permutation.unwrap();
    assert_eq!((test.p, test.kendall_w, test.median_range), (1.0, Some(0.0), 0.25));
    assert_eq!(scenario.agreement, Verdict::NotShown);
}

#[test]
fn twenty_datasets_that_agree_on_nine_parameters_pass_in_every_family() {
    let names = [
        "cat_l2",
        "cat_smooth",
        "lambda_l1",
        "lambda_l2",
        "learning_rate",
        "linear_lambda",
        "max_delta_step",
        "min_gain_to_split",
        "path_smooth",
    ];
    let axes = names.map(|name| format!("{name} = [1, 2]\n")).concat();
    // With three metrics, these 381 nodes make more scenarios than 20,000 draws could correct for.
    let study =
        study(&format!("[space]\nmax_node_size = 5\n{axes}[analysis]\nclusters = 1"), [(Task::Binary, 1000); 20]);
    let mut folder =
        run(&study, |_, params| Some(names.iter().map(|name| lightgbm::number(params, name)).sum::<f64>() / 100.0));
    folder.input.characteristics = None;
    let analysis = folder.analyze(&Default::default()).unwrap();
    let scenarios = &analysis.parts[0].scenarios;
    assert!(scenarios.len() > 1000);
    assert!(scenarios.iter().all(|scenario| scenario.agreement == Verdict::Agree));
}

#[test]
fn agreement_corrects_only_within_a_metric_and_a_size_of_node() {
    let space = "[space]\nlambda_l1 = [1, 2]\nlambda_l2 = [1, 2]\ncat_l2 = [1, 2]";
    let loss = |_, params: &Params| {
        Some(
            ["lambda_l1", "lambda_l2", "cat_l2"].iter().map(|name| lightgbm::number(params, name)).sum::<f64>() / 100.0,
        )
    };
    let analysis = analysed(&run(&study(space, [(Task::Binary, 1000); 7]), loss));
    let first = &analysis.parts[0].scenarios[0];
    assert_eq!(first.agreement, Verdict::Agree);
    let scenarios = table(&analysis, "scenarios.csv");
    assert_eq!(
        ["agreement", "verdict", "note"].map(|column| texts(&scenarios, column)[0].contains("too few")),
        [false; 3]
    );
    assert_eq!(scenarios.column("permutation_p_holm"), scenarios.column("agreement_p"));
    assert_eq!(first.agreement_p, Some(3.0 * 2.0 / 128.0));
}
