//! Agreement with SciPy, scikit-posthocs, scikit-learn and pandas, on the values of `scripts/reference/generate.py`.

use std::collections::{BTreeMap, BTreeSet};

use coppice_analysis::{Analysis, Input};
use coppice_study::file::{ClusteringMethod, Levels};
use coppice_study::{CHARACTERISTICS, Column, Frame};
use serde::Deserialize;

use crate::folder::Folder;
use crate::tables::{Recipe, analysed_with, assert_close, curves, numbers, table};

type Row = BTreeMap<String, f64>;

#[derive(Deserialize)]
struct Reference {
    scenarios: Vec<ScenarioCase>,
    tuning: Vec<TuningCase>,
    clusters: Vec<ClusterCase>,
}

#[derive(Deserialize)]
struct ScenarioCase {
    recipe: Recipe,
    nodes: BTreeMap<String, Expected>,
}

#[derive(Deserialize)]
struct Expected {
    row: Row,
    level_mean: Vec<f64>,
    unclipped_mean: Vec<f64>,
    conover: Option<Vec<f64>>,
    #[serde(default)]
    intervals: Vec<(f64, f64)>,
}

#[derive(Deserialize)]
struct TuningCase {
    recipe: Recipe,
    importance: Vec<Row>,
    tunability: Vec<Row>,
    evidence: Vec<Row>,
}

#[derive(Deserialize)]
struct ClusterCase {
    rows: Vec<Vec<f64>>,
    clusters: usize,
    first_z_scores: Vec<f64>,
    inertia: f64,
    heights: Vec<f64>,
    cut: Vec<usize>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn follow(recipe: &Recipe) -> Analysis {
    let levels = if recipe.by_value { Levels::Value } else { Levels::Position };
    analysed_with(&recipe.input(), |settings| (settings.clip, settings.levels) = (recipe.clip, levels))
}

/// A mean of deltas can cancel to nothing but rounding error, which has no relative accuracy.
fn assert_same_mean(actual: f64, expected: f64, what: &str) {
    assert!((actual - expected).abs() <= 1e-15 + 1e-9 * expected.abs(), "{what}: {actual:e} is not {expected:e}");
}

#[test]
fn scenarios_agree_with_scipy_and_scikit_posthocs() {
    const TESTS: [&str; 5] = ["shapiro_p", "levene_p", "anova_p", "kruskal_p", "permutation_p"];
    let mut least_p = 1.0f64;
    for ScenarioCase { recipe, nodes } in reference().scenarios {
        let analysis = follow(&recipe);
        let (part, rows) = (&analysis.parts[0], table(&analysis, "scenarios.csv"));
        assert_eq!(part.scenarios.len(), nodes.len());
        for (index, scenario) in part.scenarios.iter().enumerate() {
            let node = &part.nodes[scenario.node].name;
            let (expected, case) = (&nodes[node], format!("{} at {node}", recipe.name));
            for test in TESTS {
                assert_eq!(numbers(&rows, test)[index].is_some(), expected.row.contains_key(test), "{test} of {case}");
            }
            for (column, &value) in &expected.row {
                let (actual, what) = (numbers(&rows, column)[index].unwrap(), format!("{column} of {case}"));
                match column.as_str() {
                    "shapiro_p" => assert_close(actual, value, 1e-3, &what),
                    // Four standard errors of 20,000 draws.
                    "permutation_p" if scenario.series.len() > 16 => {
                        assert!((actual - value).abs() <= 4.0 * (value / 10_000.0).sqrt(), "{what}: {actual}, {value}");
                    }
                    _ => assert_close(actual, value, 1e-6, &what),
                }
                if TESTS.contains(&column.as_str()) && value > 0.0 {
                    least_p = least_p.min(value);
                }
            }
            for (index, level) in scenario.levels.iter().enumerate().take(25) {
                assert_same_mean(level.mean, expected.level_mean[index], &case);
                assert_same_mean(level.unclipped_mean, expected.unclipped_mean[index], &case);
            }
            for (level, &(low, high)) in scenario.levels.iter().zip(&expected.intervals) {
                let interval = level.interval.unwrap();
                assert!(
                    (interval.0 - low).abs().max((interval.1 - high).abs()) <= 0.1 * (high - low),
                    "{case}: {interval:?}"
                );
            }
            let pairs =
                scenario.conover.as_ref().map(|conover| (0..conover.p.len()).flat_map(|row| &conover.p[row][..row]));
            assert_eq!(pairs.clone().map(Iterator::count), expected.conover.as_ref().map(Vec::len), "{case}");
            for (&actual, &value) in pairs.into_iter().flatten().zip(expected.conover.iter().flatten()) {
                // Below this, a float has too few digits left.
                assert_close(actual.max(1e-300), value.max(1e-300), 1e-6, &format!("Conover of {case}"));
            }
        }
    }
    assert!(least_p < 1e-290, "the cases reach only {least_p:e}");
}

#[test]
fn importance_tunability_and_evidence_agree_with_their_definitions_in_pandas() {
    for TuningCase { recipe, importance, tunability, evidence } in reference().tuning {
        let analysis = follow(&recipe);
        for (path, rows) in [("importance.csv", importance), ("tunability.csv", tunability), ("evidence.csv", evidence)]
        {
            let actual = table(&analysis, path);
            // A capped tree's importance is an estimate, which `samples.rs` checks against the full tree's.
            if path == "importance.csv" && matches!(analysis.parts[0].layout, coppice_analysis::Layout::Capped { .. }) {
                continue;
            }
            assert_eq!(actual.rows(), rows.len(), "{path} of {}", recipe.name);
            for (index, row) in rows.iter().enumerate() {
                for (column, &value) in row {
                    let what = format!("{column} in row {index} of {path} of {}", recipe.name);
                    assert_same_mean(numbers(&actual, column)[index].unwrap(), value, &what);
                }
            }
        }
    }
}

fn with_characteristics(rows: &[Vec<f64>]) -> Folder {
    let names = Column::Text((0..rows.len()).map(|index| Some(format!("d{index:03}"))).collect());
    let column = |index: usize| Column::Float(rows.iter().map(|row| row[index]).collect());
    let columns = CHARACTERISTICS.iter().enumerate().map(|(index, name)| (name.to_string(), column(index)));
    let characteristics = Some(Frame { columns: columns.chain([("dataset".to_owned(), names)]).collect() });
    Folder { input: Input { characteristics, record: None }, ..curves(&vec![vec![0.5, 0.6]; rows.len()]) }
}

#[test]
fn clusters_agree_with_scikit_learn_and_scipy() {
    for case in reference().clusters {
        let folder = with_characteristics(&case.rows);
        let cluster = |method| {
            let analysis = analysed_with(&folder, |settings| {
                (settings.clusters, settings.clustering) = (Some(case.clusters), method)
            });
            analysis.parts[0].clustering.clone().unwrap()
        };
        let kmeans = cluster(ClusteringMethod::Kmeans);
        assert_close(kmeans.inertia, case.inertia, 0.01, "inertia");
        assert_eq!(kmeans.clusters.len(), case.clusters);
        assert!(kmeans.clusters.is_sorted_by(|a, b| a.size >= b.size));
        for (&actual, &value) in kmeans.points[0].z_scores.iter().zip(&case.first_z_scores) {
            assert_same_mean(actual, value, "z-score");
        }
        assert_eq!(kmeans.dendrogram.len(), case.heights.len());
        kmeans
            .dendrogram
            .iter()
            .zip(&case.heights)
            .for_each(|(merge, &h)| assert_close(merge.height, h, 1e-9, "height"));
        let points = cluster(ClusteringMethod::Hierarchical).points;
        let pairings: BTreeSet<_> = points.iter().map(|point| point.cluster).zip(&case.cut).collect();
        assert_eq!(pairings.len(), case.clusters, "the cuts differ");
    }
}

#[test]
fn the_map_keeps_separate_clusters_apart() {
    for count in [12, 60] {
        let mut random = coppice_study::Random::new(1, "blobs");
        let mut row =
            |dataset: usize| (0..10).map(|axis| random.unit() + f64::from(axis % 3 == dataset % 3) * 5.0).collect();
        let folder = with_characteristics(&(0..count).map(&mut row).collect::<Vec<_>>());
        let points =
            analysed_with(&folder, |settings| settings.clusters = Some(3)).parts[0].clustering.clone().unwrap().points;
        let distances = |same: bool| {
            let pairs = points.iter().flat_map(|a| points.iter().map(move |b| (a, b)));
            let pairs = pairs.filter(move |(a, b)| (a.dataset % 3 == b.dataset % 3) == same);
            pairs.map(|(a, b)| (a.map[0] - b.map[0]).hypot(a.map[1] - b.map[1]))
        };
        let (widest, nearest) = (distances(true).fold(0.0, f64::max), distances(false).fold(f64::MAX, f64::min));
        assert!(widest < nearest, "{count} datasets: {widest} within a cluster, {nearest} between two");
    }
}
