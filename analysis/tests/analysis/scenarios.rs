//! How scenarios are formed: baselines, levels, repeats, tasks and parameters of every kind.

use std::fmt::Write;

use coppice_analysis::{Analysis, Scenario, Verdict};
use coppice_learner::lightgbm;
use coppice_study::file::Levels;
use coppice_study::{Column, Task, Value};

use crate::tables::*;

fn scenario<'a>(analysis: &'a Analysis, node: &str) -> &'a Scenario {
    let part = &analysis.parts[0];
    part.scenario(0, part.nodes.iter().position(|known| known.name == node).unwrap(), 0).unwrap()
}

fn labels(scenario: &Scenario) -> Vec<String> {
    (0..scenario.levels.len()).map(|level| scenario.label(level)).collect()
}

fn baseline(scenario: &Scenario) -> String {
    scenario.label(scenario.series[0].baseline)
}

/// Cluster 3, learning rate, AUC. The deltas were model-read from the thesis's figure 6.7.
#[test]
fn the_published_scenario_gives_the_p_value_of_table_b3() {
    let published: [(f64, &[f64]); 5] = [
        (0.0333, &[-0.0050, -0.0055, -0.0175, -0.0012, 0.0, -0.0456, -0.0045]),
        (0.05, &[-0.0047, -0.0042, -0.0126, -0.0002, 0.0, -0.0040, -0.0209, -0.0333, -0.0024]),
        (0.1, &[0.0; 9]),
        (0.2, &[0.0029, 0.0032, 0.0088, 0.0003, 0.0, 0.0052, 0.0186, 0.0202, 0.0036]),
        (0.3, &[0.0047, 0.0035, 0.0108, 0.0005, 0.0, 0.0273, 0.0043]),
    ];
    let mut file = "dataset,node,learning_rate,test_auc".to_owned();
    for (rate, deltas) in published {
        deltas
            .iter()
            .enumerate()
            .for_each(|(dataset, delta)| write!(file, "\n{dataset},learning_rate,{rate},{delta}").unwrap());
    }
    let analysis = analysed_with(&from_csv(&file), |settings| settings.levels = Levels::Value);
    let scenario = scenario(&analysis, "learning_rate");
    assert_eq!(format!("{:.6e}", scenario.kruskal.unwrap().p), "1.767196e-6");
    assert_eq!(format!("{:.4} {:.4}", scenario.shapiro.unwrap().p, scenario.levene.unwrap().p), "0.3577 0.1649");
    assert!(scenario.significant);
    assert_eq!(scenario.label(scenario.extremes.unwrap().worst), "0.0333");
}

#[test]
fn levels_are_in_the_thesiss_order() {
    let rows = ["3,500", "20,100", "5,200", "10,400", "5,100"]
        .map(|values| format!("\nd,num_estimators+max_depth,{values},0.5"));
    let analysis = analysed(&from_csv(&format!("dataset,node,max_depth,num_estimators,test_auc{}", rows.concat())));
    let scenario = scenario(&analysis, "max_depth+num_estimators");
    // The first is the baseline, which the thesis's example leaves out.
    assert_eq!(labels(scenario), ["5, 100", "5, 200", "3, 500", "20, 100", "10, 400"]);
}

#[test]
fn levels_match_by_position_or_by_value() {
    let study = study("[space]\nlearning_rate = 'thesis'", [(Task::Binary, 1000), (Task::Binary, 50_000)]);
    let folder = run(&study, |_, params| Some(lightgbm::number(params, "learning_rate")));
    let by_position = analysed(&folder);
    assert_eq!(labels(scenario(&by_position, "learning_rate"))[4], "3 psi: 0.03 to 0.3");
    assert!(by_position.parts[0].grid_varies());
    let by_value = analysed_with(&folder, |settings| settings.levels = Levels::Value);
    assert_eq!(scenario(&by_value, "learning_rate").levels.len(), 10);
    assert_says(&findings(&by_value), "could not be tested: no dataset has every level, as levels are by value");
}

#[test]
fn baselines_are_nearest_to_the_reference_for_parameters_of_any_kind() {
    let space = "[space]\nlearning_rate = [0.05, 0.15]\nmax_depth = [2, 4, 6]\nboosting = ['dart', 'gbdt']\n\
                 extra_trees = [true, false]\nmax_node_size = 2";
    let analysis = analysed(&run(&study(space, [(Task::Binary, 1000)]), |_, params| {
        Some(lightgbm::number(params, "max_depth") / 10.0)
    }));
    assert_eq!(baseline(scenario(&analysis, "learning_rate+max_depth")), "0.05, 4");
    assert_eq!(baseline(scenario(&analysis, "boosting+extra_trees")), "gbdt, false");
    assert_eq!(analysis.parts[0].nodes.len(), 1 + 4 + 6);
}

#[test]
fn missing_results_shift_no_position_and_a_missing_baseline_leaves_the_scenario() {
    let study = study("[space]\nmax_depth = [3, 5, 8]", [(Task::Binary, 1000); 3]);
    let folder = run(&study, |dataset, params| {
        let depth = lightgbm::number(params, "max_depth");
        (depth != [0.0, 3.0, 5.0][dataset]).then_some(depth / 100.0)
    });
    let analysis = analysed(&folder);
    let scenario = scenario(&analysis, "max_depth");
    assert_eq!(labels(scenario), ["3", "5", "8"]);
    assert_eq!(Vec::from_iter(scenario.levels.iter().map(|level| level.count)), [1, 2, 2]);
    assert_eq!(scenario.permutation.unwrap().datasets, 1);
    assert_says(&scenario.notes.join("; "), "left out for lack of a baseline: d02");
    assert_says(
        &findings(&analysis),
        "The study is partial: it has 10 of 12 results (83.3%). Incomplete: d01 and d02.",
    );
}

#[test]
fn every_configuration_is_averaged_over_the_same_repeats() {
    let whole =
        "dataset,repeat,node,max_depth,test_auc\nd,0,max_depth,5,0.5\nd,0,max_depth,8,0.75\nd,1,max_depth,5,0.25";
    let delta = |analysis: &Analysis| scenario(analysis, "max_depth").series[0].deltas[1].1;
    assert_eq!(delta(&analysed(&from_csv(&format!("{whole}\nd,1,max_depth,8,0.25")))), 0.125);
    let uneven = analysed(&from_csv(whole));
    assert_eq!(delta(&uneven), 0.25);
    assert_says(&findings(&uneven), "Only the most complete repeats of d are used");
}

#[test]
fn tasks_are_analysed_apart_and_regression_does_not_depend_on_units() {
    let datasets = [Task::Regression, Task::Binary, Task::Regression, Task::Multiclass].map(|task| (task, 1000));
    let study = study("[space]\nmax_depth = [3, 5]", datasets);
    let units = [1.0, 0.1, 1024.0, 0.1];
    let analysis = analysed(&run(&study, |dataset, params| {
        Some(units[dataset] * if lightgbm::number(params, "max_depth") == 3.0 { 1.5 } else { 1.0 })
    }));
    assert_eq!(
        Vec::from_iter(analysis.parts.iter().map(|part| (part.task, part.datasets.len()))),
        [(Task::Binary, 1), (Task::Multiclass, 1), (Task::Regression, 2)]
    );
    let rmse = &analysis.parts[2].scenarios[0];
    assert_eq!((rmse.series[0].deltas[0].1, rmse.series[1].deltas[0].1), (0.5, 0.5));
    assert_eq!(rmse.label(rmse.extremes.unwrap().best), "5");
    assert_says(&findings(&analysis), "max_depth moves RMSE by 50%");
}

#[test]
fn excluded_datasets_are_clustered_and_then_left_out() {
    let study = study(
        "[space]\nmax_depth = [3, 5]\n[analysis]\nclusters = 2",
        (0..8).map(|index| (Task::Binary, if index < 3 { 1000 } else { 9000 })),
    );
    let folder = run(&study, |dataset, params| Some(lightgbm::number(params, "max_depth") * dataset as f64 / 100.0));
    let analysis = analysed_with(&folder, |settings| settings.exclude = vec!["d00".to_owned(), "nobody".to_owned()]);
    let part = &analysis.parts[0];
    assert_eq!(part.clustering, analysed(&folder).parts[0].clustering);
    assert_eq!(Vec::from_iter(part.groups.iter().map(|group| group.datasets.len())), [7, 5, 2]);
    assert_eq!((part.scenarios[0].series.len(), part.portfolios[0].datasets), (7, 7));
    assert_says(&findings(&analysis), "`exclude` names \"nobody\", which is not a dataset");
    assert_says(&findings(&analysis), "Cluster 2 (2 datasets) has low num_rows (mean 1,000 against 6,000 overall)");
}

#[test]
fn no_default_cluster_is_too_small_to_test() {
    let sizes = |rows: &[(u64, u64)]| {
        let datasets = rows.iter().flat_map(|&(rows, count)| (0..count).map(move |index| (Task::Binary, rows + index)));
        let study = study("[space]\nmax_depth = [3, 5]\nlambda_l2 = [0, 1]", datasets);
        let part = analysed(&run(&study, |_, params| {
            Some(lightgbm::number(params, "max_depth") + lightgbm::number(params, "lambda_l2"))
        }))
        .parts
        .remove(0);
        assert!(part.scenarios.iter().all(|scenario| scenario.agreement == Verdict::Agree));
        Vec::from_iter(part.groups[1..].iter().map(|group| group.datasets.len()))
    };
    assert_eq!(sizes(&[(1000, 6), (9000, 6)]), [12]);
    assert_eq!(sizes(&[(1000, 8), (9000, 7), (90_000, 2)]), [9, 8]);
}

#[test]
fn holm_corrects_within_a_group_and_the_findings_name_what_matters() {
    let space =
        "[space]\nmax_depth = [3, 5, 8]\nlearning_rate = [0.05, 0.1]\n[analysis]\nclusters = 2\nmetrics = ['logloss']";
    let folder = run(&study(space, (0..8).map(|index| (Task::Binary, 1000 + index))), |dataset, params| {
        let rate = lightgbm::number(params, "learning_rate") * if dataset % 2 == 0 { 0.01 } else { -0.01 };
        Some(0.5 - lightgbm::number(params, "max_depth").max(3.0) * (1 + dataset) as f64 / 450.0 + rate)
    });
    let analysis = analysed(&folder);
    let depth = scenario(&analysis, "max_depth");
    assert_eq!(depth.agreement, Verdict::Agree);
    assert_eq!(scenario(&analysis, "learning_rate").agreement, Verdict::NotShown);
    let text = findings(&analysis);
    assert_says(&text, "max_depth hurts most: it explains 100% of the variation in log loss.");
    assert_says(&text, "On the median dataset, max_depth moves log loss by 0.05. The datasets agree");
    assert_says(&text, "max_depth helps log loss most at 8 (a gain of +0.03, 95% interval");
    assert_eq!(depth.agreement_p, Some(2.0 * 2.0 / 256.0));
    let by_size = table(&analysis, "tables/6.2-by-node-size.csv");
    assert_eq!(numbers(&by_size, "scenarios"), [Some(4.0), Some(2.0)]);
    let significant =
        analysis.parts[0].scenarios.iter().filter(|scenario| scenario.group > 0 && scenario.significant).count();
    assert_eq!(numbers(&table(&analysis, "tables/6.4-by-metric.csv"), "significant"), [Some(significant as f64)]);
}

#[test]
fn another_tools_table_needs_only_its_nodes_and_test_columns() {
    let file = ",dataset,node,n_estimators,gamma_x,shuffle,test_f1,test_hinge_loss\n0,007,defaults,,2,True,0.5,0.5\n\
                1,007,n_estimators,100.0,NA,,0.5,0.5\n2,007,n_estimators,300.0,,,0.6,0.4\n\
                3,007,gamma_x,,2,,0.5,0.5\n4,007,gamma_x,,4,,0.5,0.5\n5,007,gamma_x,,8,,0.4,0.6\n";
    let analysis = analysed(&from_csv(file));
    let part = &analysis.parts[0];
    assert_eq!((&*part.datasets[0].name, part.groups.len()), ("007", 1));
    assert_eq!([baseline(scenario(&analysis, "gamma_x")), baseline(scenario(&analysis, "n_estimators"))], ["2", "100"]);
    assert!(part.best.iter().all(|best| best.values == [Value::Int(300)]) && part.best.len() == 2);
    assert_says(&findings(&analysis), "hinge_loss, and takes it that lower is better");
}

#[test]
fn values_that_lost_their_last_digits_still_match_the_study() {
    let mut folder = run(&study("[space]\nlearning_rate = 'thesis'", [(Task::Binary, 3196)]), |_, params| {
        Some(lightgbm::number(params, "learning_rate"))
    });
    let exact = table(&analysed(&folder), "effects.csv");
    let (_, rates) = folder.results.columns.iter_mut().find(|(name, _)| name == "learning_rate").unwrap();
    *rates = Column::floats(rates.numbers().map(|rate| Some(rate? * (1.0 + 1e-13))));
    assert_eq!(table(&analysed(&folder), "effects.csv"), exact);
}
