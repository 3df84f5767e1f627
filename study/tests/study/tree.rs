use coppice_learner::{Learner, lightgbm};
use coppice_study::{Params, Task, tree};

use crate::support::*;

#[test]
fn the_thesis_grid_has_the_published_values() {
    let cases = [
        (1000, ["0.00333333333333333", "0.005", "0.01", "0.02", "0.03"], ["50", "68", "86", "381", "400"]),
        (3196, ["0.0106533333333333", "0.01598", "0.03196", "0.06392", "0.09588"], ["50", "68", "86", "381", "400"]),
        (48842, ["0.0333333333333333", "0.05", "0.1", "0.2", "0.3"], ["50", "79", "109", "588", "618"]),
        (1_000_000, ["0.0333333333333333", "0.05", "0.1", "0.2", "0.3"], ["50", "136", "223", "1613", "1700"]),
    ];
    for (rows, rates, counts) in cases {
        let study = study("", &[rows]);
        assert_eq!(values(&study, "learning_rate"), rates);
        assert_eq!([0, 1, 2, 18, 19].map(|index| values(&study, "num_estimators")[index].clone()), counts);
        assert_eq!(study.results_total(), 2646);
    }
    assert_eq!(values(&study("", &[100]), "num_estimators")[0], "25");
}

#[test]
fn the_tree_holds_every_subset_up_to_its_cap() {
    let nodes = |tables| {
        let study = study(tables, &[1000]);
        let nodes = tree::nodes(&study, &study.datasets[0]);
        let listed: usize = nodes.iter().map(|node| node.configurations(&study.fixed).count()).sum();
        assert_eq!(listed as u64, study.results_total());
        nodes.into_iter().map(|node| node.name).collect::<Vec<_>>()
    };
    assert_eq!(nodes("").len(), 8);
    assert_eq!(nodes("")[3], "learning_rate+max_depth+num_estimators");
    assert_eq!(nodes("[space]\nmax_node_size = 1"), ["defaults", "learning_rate", "max_depth", "num_estimators"]);
}

fn parsed(text: &str) -> Params {
    Learner::Lightgbm.parse(text, Task::Binary).unwrap()
}

#[test]
fn leaves_follow_from_depth_unless_they_are_set() {
    let leaves = |text| lightgbm::number(&lightgbm::with_leaves_for_depth(parsed(text)), "num_leaves");
    let cases =
        ["max_depth=1", "max_depth=3", "max_depth=15", "max_depth=99", "max_depth=0", "max_depth=9 num_leaves=5"];
    assert_eq!(cases.map(leaves), [2.0, 7.0, 32767.0, 32768.0, 31.0, 5.0]);
}

#[test]
fn equal_models_have_equal_keys() {
    let key = |text| {
        let (run, trees) =
            Learner::Lightgbm.run_and_trees(&lightgbm::with_leaves_for_depth(parsed(text)), Task::Binary);
        format!("{run}/{trees}")
    };
    assert_eq!(key("eta=0.1 max_depth=0 objective=binary lambda_l2=-0.0 n_estimators=100"), "/100");
    assert_eq!(key("max_depth=4 eta=0.00001 num_trees=7"), "learning_rate=1e-5 max_depth=4 num_leaves=15/7");
    // A seed of 0 replaces LightGBM's other default seeds.
    assert_eq!(key("seed=0"), "seed=0/100");
}

#[test]
fn only_very_many_leaves_get_a_pool_of_histograms() {
    let pool = |text| lightgbm::number(&lightgbm::with_histogram_pool(parsed(text)), "histogram_pool_size");
    assert_eq!(
        ["num_leaves=1024", "num_leaves=1025", "num_leaves=9999 hist_pool_size=8"].map(pool),
        [-1.0, 512.0, 8.0]
    );
}
