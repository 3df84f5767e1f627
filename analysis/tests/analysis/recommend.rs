//! Portfolios, their evidence, and the advice that a summary gives.

use coppice_analysis::{Summary, Trial};
use coppice_learner::lightgbm;
use coppice_study::{Params, Random, Study, Task, Value};

use crate::folder::Folder;
use crate::tables::*;

const SPACE: &str = "[space]\nlearning_rate = 'thesis'\nmax_depth = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]\n\
                     [fixed]\nmin_data_in_leaf = 5\n[analysis]\nclusters = 2\nmetrics = ['logloss']";

fn summary(folder: &Folder) -> Summary {
    Summary::from_json(Summary::new(&folder.input, &analysed(folder)).to_json().unwrap().as_bytes()).unwrap()
}

/// Twelve datasets of about 2,000 rows, and twelve of about 8,000.
fn two_sizes() -> Study {
    study(SPACE, (0..24).map(|index| (Task::Binary, if index < 12 { 2000 } else { 8000 } + 10 * index)))
}

/// The highest rate is best everywhere, and each dataset has its own best depth.
fn loss(best_depth: usize, params: &Params) -> Option<f64> {
    let rate = params.get("learning_rate").and_then(Value::as_number).unwrap_or(0.0);
    Some(0.5 + (lightgbm::number(params, "max_depth") - best_depth as f64).abs() / 100.0 - rate / 100.0)
}

#[test]
fn a_clusters_portfolio_is_used_where_it_is_better_and_positions_become_the_new_datasets_values() {
    let summary =
        summary(&run(&two_sizes(), |dataset, params| loss(if dataset < 12 { 2 } else { 9 } + dataset % 4, params)));
    let advice = summary.advise(Task::Binary, &profile(2050), None).unwrap();
    let cluster = advice.cluster.unwrap();
    assert!(cluster.used && cluster.regret < cluster.overall_regret && !advice.unlike_any, "{cluster:?}");
    assert_eq!(cluster.nearest.unwrap(), "d05");
    assert_eq!(
        advice.configurations[0].params.to_string(),
        "learning_rate=0.0615 max_depth=4 min_data_in_leaf=5 num_estimators=100 num_leaves=15"
    );
    assert_eq!((&*advice.tuning[0].parameter, &*advice.tuning[0].range), ("max_depth", "2 to 5"));
    assert!(advice.tuning[0].worth_tuning && !advice.tuning[1].worth_tuning);
    let evidence = advice.evidence[4];
    assert!(evidence.regret < evidence.overall_regret && evidence.regret < evidence.random_regret, "{evidence:?}");
    assert_eq!((evidence.against_defaults.wins, evidence.against_random.losses), (24, 0));
}

#[test]
fn a_range_to_tune_is_given_in_the_new_datasets_own_values() {
    let summary = summary(&run(&two_sizes(), |_, params| loss(4, params)));
    // The highest rate of the thesis's rule is 0.03 for each 1,000 rows.
    for (rows, highest_rate) in [(2500, "0.075"), (7000, "0.21")] {
        let advice = summary.advise(Task::Binary, &profile(rows), None).unwrap();
        let rates = advice.tuning.iter().find(|tuning| tuning.parameter == "learning_rate").unwrap();
        assert_eq!(rates.range, highest_rate);
    }
}

#[test]
fn the_overall_portfolio_serves_where_clusters_tell_nothing() {
    let summary = summary(&run(&two_sizes(), |dataset, params| loss(2 + dataset % 3, params)));
    assert!(!summary.advise(Task::Binary, &profile(2055), None).unwrap().cluster.unwrap().used);
}

#[test]
fn a_dataset_unlike_any_is_told_so() {
    let summary = summary(&run(&two_sizes(), |dataset, params| loss(2 + dataset / 3, params)));
    let warnings = |rows| summary.advise(Task::Binary, &profile(rows), None).unwrap().warnings.concat();
    assert_says(
        &warnings(1_000_000),
        "unlike any in the study, so the evidence may not hold for it: num_rows is 1,000,000",
    );
    assert_says(&warnings(5000), "further from its nearest dataset");
    assert_says(&warnings(2010), "This looks like the study's own d01");
    assert_eq!(warnings(2015), "");
}

#[test]
fn a_held_out_dataset_and_its_family_have_no_influence_on_its_recommendation() {
    // Changes the results of the first `changed` datasets, and the characteristics of all of those but the very first.
    let trials = |changed: usize, family: Option<&str>| -> Vec<Trial> {
        let mut study = two_sizes();
        study.datasets[..6].iter_mut().for_each(|dataset| dataset.family = family.map(str::to_owned));
        study.datasets[1..changed.max(1)].iter_mut().for_each(|dataset| dataset.profile = profile(500_000));
        let noise = |dataset: usize, params: &Params| Random::new(dataset as u64, &params.to_string()).unit();
        let folder = run(
            &study,
            |dataset, params| if dataset < changed { loss(12, params) } else { Some(noise(dataset, params)) },
        );
        analysed(&folder).parts[0].portfolios[0].trials.clone()
    };
    let (before, after) = (trials(0, Some("kin")), trials(6, Some("kin")));
    assert_eq!(before[0].picks, after[0].picks);
    assert_ne!(before[10].picks, after[10].picks, "the change should reach other datasets");
    assert_eq!(trials(0, None)[0].picks, trials(1, None)[0].picks);
    assert_ne!(trials(0, None)[0].picks, trials(6, None)[0].picks, "the change should reach it from outside a family");
}

#[test]
fn a_summary_that_cannot_serve_says_why() {
    let summary = summary(&run(&two_sizes(), |_, params| loss(3, params)));
    let refusal = |task, metric| summary.advise(task, &profile(100), metric).unwrap_err().to_string();
    assert_says(&refusal(Task::Regression, None), "no results for a regression task, only for binary");
    assert_says(&refusal(Task::Binary, Some("auc")), "not analysed on \"auc\"; choose one of logloss");
    assert_says(&Summary::from_json(b"{\"format\": 99}").unwrap_err().to_string(), "upgrade Coppice");
}
