//! Sampled designs: what they estimate, how often they are wrong, and what they recommend.

use coppice_analysis::{Input, Layout, Part, Summary, Verdict};
use coppice_learner::lightgbm;
use coppice_study::{Column, Params, Random, Study, Task};

use crate::folder::Folder;
use crate::tables::*;

const TEN: [&str; 10] = [
    "cat_l2",
    "cat_smooth",
    "lambda_l1",
    "lambda_l2",
    "learning_rate",
    "linear_lambda",
    "max_delta_step",
    "min_gain_to_split",
    "min_sum_hessian_in_leaf",
    "path_smooth",
];

/// The first `parameters` of ten, each with the values 1 to 4. `more` continues the table `[space]`.
fn wide(parameters: usize, more: &str, seed: u64, task: Task, datasets: u64) -> Study {
    let axes: String = TEN[..parameters].iter().map(|name| format!("{name} = [1, 2, 3, 4]\n")).collect();
    let metric = if task == Task::Regression { "rmse" } else { "logloss" };
    let tables = format!("[space]\n{axes}{more}\n[analysis]\nclusters = 1\nmetrics = ['{metric}']");
    seeded_study(seed, &tables, (0..datasets).map(|dataset| (task, 1000 + dataset)))
}

/// From -1.5 to 1.5.
fn level(params: &Params, parameter: usize) -> f64 {
    lightgbm::number(params, TEN[parameter]).clamp(1.0, 4.0) - 2.5
}

fn noise(purpose: &str, dataset: usize, params: &Params) -> f64 {
    Random::new(dataset as u64, &format!("{purpose} {params}")).unit() - 0.5
}

fn part(folder: &Folder) -> Part {
    folder.analyze(&folder.input.settings()).unwrap().parts.remove(0)
}

fn agreement(part: &Part, parameter: usize) -> Verdict {
    part.scenario(0, part.node_of(&[parameter]).unwrap(), 0).unwrap().agreement
}

#[test]
fn sampled_main_effects_are_near_the_exact_ones_and_their_intervals_hold_them() {
    let loss = |dataset: usize, params: &Params| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|parameter| level(params, parameter));
        Some(
            1.0 + (0.4 * a + 0.2 * b).exp() / 10.0
                + c * c / 40.0
                + a * b * d / 100.0
                + noise("", dataset, params) / 20.0,
        )
    };
    let exact = part(&run(&wide(6, "", 0, Task::Binary, 1), loss));
    let (mut errors, mut held) = (Vec::new(), 0);
    for seed in 0..30 {
        let sampled = part(&run(&wide(6, "sample = 64", seed, Task::Binary, 1), loss));
        assert_eq!(sampled.layout, Layout::Sampled { runs: 64 });
        for parameter in 0..6 {
            let [truth, estimate] = [&exact, &sampled].map(|part| part.main_effects(0, parameter).next().unwrap());
            let (truth, interval) = (truth.share.unwrap(), estimate.interval.unwrap());
            errors.push((estimate.share.unwrap() - truth).abs());
            held += usize::from((interval.low..=interval.high).contains(&truth));
        }
    }
    let (error, coverage) = (errors.iter().sum::<f64>() / 180.0, held as f64 / 180.0);
    assert!(error < 0.02 && (0.88..1.0).contains(&coverage), "error {error}, coverage {coverage}");
}

#[test]
fn with_ten_parameters_and_twelve_datasets_a_planted_effect_is_found_and_idle_ones_are_not() {
    // The pair's interaction is the same on every dataset, so in 64 runs it mimics an effect on which they all agree.
    for (runs, studies) in [(64, 40), (256, 8)] {
        let (mut found, mut wrong) = (0, 0);
        for seed in 0..studies {
            let loss = |dataset: usize, params: &Params| {
                let shared = level(params, 0) / 50.0 + level(params, 1) * level(params, 2) / 100.0;
                Some(0.5 + shared + noise(&seed.to_string(), dataset, params) / 10.0)
            };
            let part = part(&run(&wide(10, &format!("sample = {runs}"), seed, Task::Binary, 12), loss));
            found += u64::from(agreement(&part, 0) == Verdict::Agree && part.answers[0].ranking[0].parameter == 0);
            wrong += (3..10).filter(|&idle| agreement(&part, idle) == Verdict::Agree).count();
        }
        let rate = wrong as f64 / (7 * studies) as f64;
        println!("{runs} runs: found {found} of {studies}, false {rate}");
        assert!(found >= studies * 9 / 10 && rate <= 0.05, "{runs} runs: found {found}, false {rate}");
    }
}

#[test]
fn pairs_are_reported_only_where_the_runs_separate_them() {
    let loss = |_, params: &Params| Some(1.0 + level(params, 0) / 10.0 + level(params, 1) * level(params, 2) / 10.0);
    let pairs = |runs| {
        let part = part(&run(&wide(10, &format!("sample = {runs}"), 1, Task::Binary, 1), loss));
        Vec::from_iter(part.importance.into_iter().filter(|importance| importance.parameters.len() == 2))
    };
    assert!(pairs(256).is_empty());
    let planted = pairs(1024).into_iter().find(|pair| pair.parameters == [1, 2]).unwrap();
    // Each level has a variance of 1.25, and so their product has 1.25 squared.
    assert_close(planted.share.unwrap(), 1.25 / 2.25, 1e-6, "the pair's share");
}

#[test]
fn a_capped_tree_has_the_full_trees_importance_where_no_larger_interaction_exists() {
    let loss =
        |_, params: &Params| Some(2.0 + level(params, 0) / 5.0 + (level(params, 1) + 1.0) * level(params, 2) / 10.0);
    let [full, capped] = ["", "max_node_size = 2"].map(|cap| part(&run(&wide(4, cap, 0, Task::Binary, 1), loss)));
    assert_eq!(capped.layout, Layout::Capped { size: 2 });
    for parameter in 0..4 {
        let [exact, implied] =
            [&full, &capped].map(|part| part.main_effects(0, parameter).next().unwrap().share.unwrap());
        assert!((exact - implied).abs() < 1e-9, "{exact} and {implied}");
    }
}

#[test]
fn a_sample_is_recognised_without_its_study() {
    let folder = run(&wide(6, "sample = 64", 0, Task::Binary, 2), |_, params| Some(1.0 + level(params, 3) / 10.0));
    let part = part(&Folder { input: Input { record: None, ..folder.input }, ..folder });
    assert_eq!((part.layout, part.answers[0].ranking[0].parameter), (Layout::Sampled { runs: 64 }, 3));
}

#[test]
fn the_first_pick_of_a_sample_is_one_fit_that_never_fails_badly_for_each_task() {
    // The first parameter's highest value wins on three datasets in four, and is the worst of all on the others.
    let loss = |dataset: usize, params: &Params| {
        let bold = if dataset.is_multiple_of(4) { 0.5 } else { -0.05 };
        let risk = if level(params, 0) > 1.0 { bold } else { 0.0 };
        Some(
            1.0 + risk - level(params, 1) / 50.0 - lightgbm::number(params, "num_estimators") / 1e4
                + noise("", dataset, params) / 100.0,
        )
    };
    for task in Task::BY_ROW {
        let folder = run(&wide(6, "sample = 64\nnum_estimators = [100, 1000]", 0, task, 16), loss);
        let advice = Summary::new(&folder.input, &analysed(&folder)).advise(task, &profile(1005), None).unwrap();
        let first = &advice.configurations[0].params;
        assert!(level(first, 0) < 1.0 && lightgbm::number(first, "num_estimators") == 1000.0, "{first}");
        assert!(advice.evidence[0].worst_gain.unwrap() > 0.0 && !advice.warnings.concat().contains("the defaults"));
    }
}

#[test]
fn advice_says_when_it_is_no_better_than_the_defaults_or_random_search() {
    // Whichever half a dataset is in, most of the others are in the other half, and want the opposite.
    let loss = |dataset: usize, params: &Params| {
        let sign = if dataset.is_multiple_of(2) { 1.0 } else { -1.0 };
        Some(1.0 + params.get(TEN[0]).map_or(0.0, |_| sign * level(params, 0) / 10.0))
    };
    let folder = run(&wide(1, "", 0, Task::Binary, 12), loss);
    let analysis = analysed(&folder);
    let advice = Summary::new(&folder.input, &analysis).advise(Task::Binary, &profile(1005), None).unwrap();
    assert_says(&advice.warnings.concat(), "the first of these was no better than the defaults");
    assert_says(&advice.warnings.concat(), "no better than trying 5 at random");
    assert_says(&analysis.answer_text(), "Start with     The defaults.");
}

#[test]
fn advice_from_a_study_that_stops_early_states_the_trees_that_it_kept() {
    let study = wide(2, "[fixed]\nearly_stopping_round = 20\nnum_estimators = 5000", 0, Task::Binary, 4);
    let mut folder = run(&study, |_, params| Some(1.0 + level(params, 0) / 10.0 + level(params, 1) / 10.0));
    let kept = Column::Int(vec![Some(321); folder.results.rows()]);
    folder.results.columns.iter_mut().find(|(name, _)| name == "trees_used").unwrap().1 = kept;
    let advice = Summary::new(&folder.input, &analysed(&folder)).advise(Task::Binary, &profile(1002), None).unwrap();
    assert_eq!(advice.configurations[0].params.to_string(), "cat_l2=1.0 cat_smooth=1.0 num_estimators=321");
    let part = &analysed(&folder).parts[0];
    assert_says(&part.statements(&part.answers[0])[0].detail, "Early stopping kept 321 trees.");
}
