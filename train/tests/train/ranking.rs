//! A ranking's savings are exact, and its stopping watches the split's cut-off.

use coppice_study::{Part, Queries, Split, Task};

use crate::support::*;

fn ranking(cutoff: u32) -> Split {
    let ranked = |part: Part| {
        let labels = Vec::from_iter(part.labels.iter().map(|label| (1.5 * label).floor().min(4.0)));
        Part { queries: Some(Queries { sizes: vec![15; labels.len() / 15], cutoff }), labels, ..part }
    };
    let split = with_validation(Task::Regression, 1500, 1);
    let (train, valid, test) = (ranked(split.train), split.valid.map(ranked), ranked(split.test));
    Split { task: Task::Ranking, train, valid, test, ..split }
}

#[test]
fn shared_trees_and_early_stopping_give_plain_lightgbms_results() {
    ranking(10).check().unwrap();
    for settings in ["", "feature_fraction=0.6", "lambdarank_truncation_level=5", "early_stopping_round=5"] {
        let (_, works) = assert_exact(&ranking(10), &depths(settings, [2, 6, 9, 12], &[3, 40]));
        assert_eq!(works.grower.grower_rounds, 0);
    }
}

#[test]
fn a_ranking_stops_at_the_round_with_the_highest_ndcg_at_its_cutoff() {
    for cutoff in [3, 10] {
        let split = ranking(cutoff);
        let on_valid = Split { test: split.valid.clone().unwrap(), ..split.clone() };
        let ndcg = Vec::from_iter((1..=12).map(|trees| plain(&on_valid, "", trees)["test_ndcg"].clone().unwrap()));
        let best = (1..=12).rev().max_by(|&a, &b| ndcg[a as usize - 1].total_cmp(&ndcg[b as usize - 1]));
        assert_eq!(coppice_train::plain::outcome(&split, "early_stopping_round=50", 12).unwrap().trees_used, best);
    }
}
