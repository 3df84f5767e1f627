//! Sampled designs, and what a study file says of early stopping.

use std::collections::HashMap;

use coppice_study::{Axis, Learner, Sample, StudyFile, Value, design, tree};

use crate::support::*;

fn draw(levels: &[usize], runs: usize, seed: u64) -> Vec<Vec<usize>> {
    let axis = |(index, &count): (usize, &usize)| Axis {
        name: format!("x{index:02}"),
        values: (0..count as i64).map(Value::Int).collect(),
        rules: Vec::new(),
    };
    let drawn = Sample::draw(&Learner::Lightgbm, &Vec::from_iter(levels.iter().enumerate().map(axis)), runs, seed).runs;
    assert!(drawn.len() == runs && drawn.is_sorted_by(|a, b| a < b), "{levels:?} in {runs}");
    drawn
}

/// Over every set of `size` columns, the most by which two combinations of levels differ in how often they occur.
fn imbalance(runs: &[Vec<usize>], levels: &[usize], size: u32) -> usize {
    let of_set = |set: u32| {
        let columns = Vec::from_iter((0..levels.len()).filter(|column| set >> column & 1 == 1));
        let mut counts: HashMap<Vec<usize>, usize> = HashMap::new();
        runs.iter()
            .for_each(|run| *counts.entry(columns.iter().map(|&column| run[column]).collect()).or_default() += 1);
        let has_all = counts.len() == columns.iter().map(|&column| levels[column]).product::<usize>();
        counts.values().max().unwrap() - if has_all { counts.values().min().unwrap() } else { &0 }
    };
    (0..1u32 << levels.len()).filter(|set| set.count_ones() == size).map(of_set).max().unwrap()
}

#[test]
fn arrays_reach_the_known_strengths() {
    let cases: [(&[usize], usize, u32); 10] = [
        (&[4; 6], 64, 3),
        (&[4; 10], 64, 2),
        (&[4; 10], 128, 2),
        (&[4; 10], 256, 3),
        (&[4; 17], 256, 3),
        (&[4; 10], 1024, 4),
        (&[4, 4, 2, 4, 2, 4, 4, 4], 256, 3),
        (&[2; 9], 32, 3),
        (&[3; 10], 81, 3),
        (&[5; 6], 125, 3),
    ];
    for (levels, runs, strength) in cases {
        assert_eq!(imbalance(&draw(levels, runs, 1), levels, strength), 0, "{levels:?} in {runs}");
    }
}

#[test]
fn without_an_array_each_parameter_is_balanced_and_each_pair_nearly() {
    let cases: [(&[usize], usize); 3] = [(&[5, 4, 3, 3, 2, 6, 1], 120), (&[20, 5, 3], 77), (&[4; 10], 100)];
    for (levels, runs) in cases {
        let drawn = draw(levels, runs, 1);
        let [singles, pairs] = [1, 2].map(|size| imbalance(&drawn, levels, size));
        assert!(singles <= 2 && pairs <= 4, "{levels:?}: {singles} and {pairs}");
    }
    draw(&[3, 2, 5], 29, 1);
    draw(&[4, 2, 2, 2, 2], 63, 1);
}

#[test]
fn a_larger_sample_keeps_the_smaller_and_the_seed_changes_it() {
    for levels in [&[4; 10][..], &[4; 9], &[5, 4, 3, 3, 2, 6]] {
        let samples = [64, 100, 128, 256, 512].map(|runs| draw(levels, runs, 1));
        for pair in samples.windows(2) {
            assert!(pair[0].iter().all(|run| pair[1].contains(run)), "{levels:?} from {}", pair[0].len());
        }
        assert_ne!(samples[0], draw(levels, 64, 2));
    }
}

const SPACE: &str = "[space]\nlearning_rate = 'thesis'\nnum_leaves = [4, 8, 16]\nlambda_l2 = [0, 1, 2, 3]\n\
                     num_estimators = [10, 20]\n";

#[test]
fn a_sample_is_crossed_with_tree_counts_and_seeds() {
    for (more, nodes, results) in [
        ("sample = 24", 6, 1 + 14 + 24 * 2),
        ("sample = 24\nseed = [1, 2]", 12, 3 * (1 + 14 + 24 * 2)),
        ("sample = 999", 6, 1 + 14 + 60 * 2),
    ] {
        let study = study(&format!("{SPACE}{more}"), &[1000]);
        let listed = tree::nodes(&study, &study.datasets[0]);
        assert!(
            listed.iter().all(|node| (0..node.len()).map(|index| node.positions(index)).is_sorted_by(|a, b| a < b))
        );
        let configurations: usize = listed.iter().map(|node| node.configurations(&study.fixed).count()).sum();
        assert_eq!((listed.len(), configurations, study.results_total()), (nodes, results, results as u64), "{more}");
    }
}

#[test]
fn only_a_study_that_an_older_release_would_misread_has_the_newer_format() {
    let format = |tables: &str| study(tables, &[1000]).format;
    assert_eq!([SPACE, "[space]\nsample = 64", "[fixed]\nearly_stopping = 5"].map(format), [1, 2, 2]);
    let mut damaged = study("[space]\nsample = 64", &[1000]);
    let stored = serde_json::to_value(&damaged).unwrap();
    assert_eq!(stored["sample"]["runs"].as_array().unwrap().len(), 64);
    assert_eq!(serde_json::from_value::<coppice_study::Study>(stored).unwrap(), damaged);
    damaged.sample.as_mut().unwrap().runs[63][0] = 5;
    assert!(damaged.check().unwrap_err().to_string().contains("sample does not fit"));
}

#[test]
fn mistakes_name_their_cure() {
    for (tables, cure) in [
        (format!("{SPACE}sample = 8"), "must be from 20 to 16384"),
        (format!("{SPACE}sample = 0.5"), "is a number of runs"),
        (format!("{SPACE}sample = 64\nmax_node_size = 2"), "keep one"),
        ("[space]\nearly_stopping_round = [5, 10]".to_owned(), "under [fixed]"),
        ("[split]\nvalidation_fraction = 1".to_owned(), "below 1"),
    ] {
        let error = StudyFile::parse(&format!("{HEAD}{tables}")).unwrap_err().to_string();
        assert!(error.contains(cure), "{error}");
    }
}

#[test]
fn validation_rows_are_cut_only_to_stop_early() {
    let parse = |tables: &str| StudyFile::parse(&format!("{HEAD}{tables}")).unwrap();
    assert_eq!(parse("[fixed]\nearly_stopping_rounds = 9").split.validation_fraction, Some(0.2));
    let idle = parse("[split]\nvalidation_fraction = 0.1");
    assert!(idle.split.validation_fraction.is_none() && idle.warnings[0].contains("does nothing alone"));
}

#[test]
fn a_study_is_told_beforehand_of_too_few_datasets_and_too_large_a_tree() {
    assert_eq!([1, 3, 10].map(design::datasets_needed), [6, 7, 9]);
    let rows = Vec::from_iter(1000..1008);
    assert!(
        study(SPACE, &rows[..7]).advice()[0].contains("at least 8 of one task, and this one has 7 binary datasets")
    );
    assert_eq!(study(SPACE, &rows).advice(), [""; 0]);
    let wide = format!("{SPACE}max_depth = 'thesis'\nlambda_l1 = [0, 1, 2, 3]");
    assert!(study(&wide, &rows).advice()[0].contains("37,800 configurations a dataset. With `sample = 256`"));
}

#[test]
fn named_configurations_are_trained_as_they_stand() {
    let named = "[[configurations]]\nname = 'ours'\neta = 0.05\nmax_depth = 8\nn_estimators = 300\n";
    let study = study(&format!("[space]\nlambda = [1, 2]\n[fixed]\nmax_bin = 63\n{named}"), &[1000]);
    let nodes = tree::nodes(&study, &study.datasets[0]);
    let ours = nodes.iter().find(|node| node.name == "named:ours").unwrap().configuration(&study.fixed, 0);
    assert_eq!(ours.to_string(), "learning_rate=0.05 max_bin=63 max_depth=8 num_estimators=300 num_leaves=31");
    assert_eq!((study.results_total(), study.format), (4, 2));
    for (tables, cause) in [
        (format!("{named}{named}"), "two configurations are named"),
        (format!("{named}learning_rate = 0.1"), "set twice in this configuration"),
        (format!("{named}early_stopping = 5"), "put it under [fixed]"),
        ("[[configurations]]\neta = 0.1".to_owned(), "needs a name"),
    ] {
        let refusal = StudyFile::parse(&format!("name = 'x'\n[[datasets]]\npath = 'x'\n{tables}")).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
