//! Inputs on which little can be computed, and inputs that are wrong.

use coppice_analysis::{Summary, Verdict, csv};
use coppice_learner::lightgbm;
use coppice_study::file::{ClusteringMethod, Levels};
use coppice_study::results::FailedJob;
use coppice_study::{Skipped, Task};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::tables::*;

const SPACE: &str = "[space]\nmax_depth = [3, 5, 8]\nlearning_rate = [0.05, 0.1]";

#[test]
fn one_dataset_explains_what_it_cannot_show() {
    let analysis = analysed(&run(&study(SPACE, [(Task::Binary, 1000)]), |_, params| {
        Some(lightgbm::number(params, "max_depth") / 10.0)
    }));
    let scenario = analysis.parts[0].scenario(0, 2, 0).unwrap();
    assert_eq!((scenario.kruskal, scenario.shapiro, scenario.significant), (None, None, false));
    assert_says(&scenario.notes.join("; "), "fewer than two levels have two observations");
    assert_eq!(scenario.agreement, Verdict::TooFewDatasets);
    assert!(analysis.parts[0].portfolios[0].evidence.is_empty());
}

#[test]
fn flat_metrics_are_called_flat() {
    let analysis = analysed(&run(&study(SPACE, (0..9).map(|index| (Task::Binary, 1000 + index))), |_, _| Some(0.1)));
    let part = &analysis.parts[0];
    assert!(part.scenarios.iter().all(|scenario| scenario.agreement == Verdict::Flat
        && scenario.anova.is_none()
        && scenario.extremes.is_none()));
    assert!(!part.importance.is_empty() && part.importance.iter().all(|importance| importance.share.is_none()));
    assert_says(&findings(&analysis), "max_depth does not move AUC at all.");
}

#[test]
fn there_are_never_more_clusters_than_distinct_datasets() {
    let folder = run(&study(SPACE, [1000, 1000, 2000].map(|rows| (Task::Binary, rows))), |_, _| Some(0.1));
    for method in [ClusteringMethod::Kmeans, ClusteringMethod::Hierarchical] {
        let analysis =
            analysed_with(&folder, |settings| (settings.clusters, settings.clustering) = (Some(usize::MAX), method));
        assert_eq!(
            Vec::from_iter(analysis.parts[0].datasets.iter().map(|dataset| dataset.cluster)),
            [1, 1, 2].map(Some)
        );
        assert_says(&findings(&analysis), "the datasets differ enough for only 2 clusters");
    }
}

#[test]
fn a_study_with_no_results_says_what_was_skipped_and_what_failed() {
    let mut folder = run(&study(SPACE, [(Task::Binary, 1000)]), |_, _| None);
    let record = folder.input.record.as_mut().unwrap();
    let (dataset, reason) = ("d00".to_owned(), "out of memory".to_owned());
    record.failed_jobs = vec![FailedJob { dataset, repeat: 0, runs: Vec::new(), attempts: 3, reason }; 2];
    record.study.skipped =
        vec![Skipped { name: "odd".to_owned(), source: String::new(), reason: "one class".to_owned() }];
    assert_eq!(
        findings(&analysed(&folder)),
        "There is nothing to analyse yet. The study is partial: it has 0 of 12 results (0%). The study skipped odd: \
         one class. Jobs failed on d00: out of memory. No binary dataset has a test score yet. "
    );
}

#[test]
fn a_wrong_table_is_refused_with_its_row_and_column() {
    let cases = [
        ("node,test_auc\ndefaults,1", "the results table has no column `dataset`"),
        ("dataset,node,auc\nd,defaults,1", "no column `test_...`"),
        ("dataset,node,test_auc\nd,max_depth,1", "no column `max_depth`"),
        ("dataset,node,max_depth,test_auc\nd,defaults,,1\nd,max_depth,,1", "row 2 of the results table has nothing in"),
        ("dataset,node,test_auc\nd,defaults,\"0,5\"", "row 1 of the results table has \"0,5\" in column `test_auc`"),
        ("dataset,node,test_auc\n,defaults,1", "nothing in column `dataset`"),
        (
            "dataset,repeat,node,test_auc\nd,0,defaults,1\nd,0,defaults,1",
            "rows 1 and 2 of the results table are the same",
        ),
    ];
    for (file, message) in cases {
        assert_says(&from_csv(file).analyze(&Default::default()).unwrap_err().to_string(), message);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_sparse_table_is_analysed_without_a_panic_or_a_nan(
        rows in prop::collection::vec((0..5u8, 0..4usize, 0..3u8, 0..3usize, 0..9usize, 0..9usize), 0..60),
        sizes in prop::collection::vec(0..3u8, 0..6),
        (clusters, by_value, metric) in (1..7usize, any::<bool>(), prop::sample::select(vec!["auc", "rmse"])),
    ) {
        let nodes = ["defaults", "max_depth", "boosting", "boosting+max_depth"];
        let scores = ["", "0", "0.1", "0.3", "0.3", "-1e49", "1e-49", "1e-320", "inf"];
        let mut file = format!("dataset,node,max_depth,boosting,test_{metric},half_a_{metric},half_b_{metric}");
        for (dataset, node, depth, kind, test, half) in rows {
            let (node, kind, test, half) = (nodes[node], ["gbdt", "dart", "rf"][kind], scores[test], scores[half]);
            file += &format!("\nd{dataset},{node},{depth},{kind},{test},{half},{test}");
        }
        let described = sizes.iter().enumerate().map(|(index, size)| format!("\nd{index},{size},f{}", index % 3));
        let characteristics = csv::read(format!("dataset,num_rows,family{}", String::from_iter(described)).as_bytes()).ok();
        let mut folder = from_csv(&file);
        folder.input.characteristics = characteristics;
        let levels = if by_value { Levels::Value } else { Levels::Position };
        let analysis = analysed_with(&folder, |settings| (settings.clusters, settings.levels) = (Some(clusters), levels));
        let summary = Summary::new(&folder.input, &analysis);
        let read_back = Summary::from_json(summary.to_json().unwrap().as_bytes()).unwrap();
        let advise = |summary: &Summary| summary.advise(summary.first_task(), &profile(100), None).map_err(|error| error.to_string());
        prop_assert_eq!(advise(&read_back), advise(&summary));
        prop_assert!(!advise(&summary).is_err_and(|error| error.contains("damaged")));
    }
}
