//! Ranking and survival tables, and LIBSVM files.

use std::collections::BTreeSet;

use coppice_prepare::LoadedDataset;
use coppice_study::file::SplitSettings;
use coppice_study::{Metric, Part, Task, metrics};

use crate::support::*;

const RANKING: &str = "task = 'ranking'\nquery = 'q'";
const SURVIVAL: &str = "task = 'survival'\nevent = 'e'";

/// The queries' rows are dealt in turn, with the relevant ones first. `same` repeats the query as a feature.
fn searches(queries: usize) -> String {
    csv("same,q,y", queries * 12, |row| format!("{},q{0},{}", row % queries + 5, usize::from(row < 2 * queries)))
}

fn queries_in(part: &Part, rows: std::ops::Range<usize>) -> BTreeSet<u64> {
    part.values[rows].iter().map(|&query| query as u64).collect()
}

#[test]
fn a_querys_rows_stay_together_in_every_part_half_and_fold() {
    let dataset = load(searches(40), RANKING);
    for (folds, index) in [(None, 0), (Some(3), 0), (Some(3), 2)] {
        let settings = SplitSettings { folds, validation_fraction: Some(0.2), ..SplitSettings::default() };
        let split = dataset.split(&settings, 1, index).unwrap();
        split.check().unwrap();
        let parts = [&split.train, split.valid.as_ref().unwrap(), &split.test];
        let queries = parts
            .into_iter()
            .flat_map(|part| part.queries.iter().flat_map(|all| all.rows()).map(move |rows| (part, rows)));
        let each = Vec::from_iter(queries.map(|(part, rows)| (rows.len(), queries_in(part, rows).len())));
        assert_eq!((each, split.half_a_rows % 12), (vec![(12, 1); 40], 0));
    }
    let sampled = load(searches(40), &format!("{RANKING}\nsample_rows = 100")).validation_split(1).unwrap();
    assert_eq!(sampled.train.queries.unwrap().sizes, [12; 6]);
}

#[test]
fn the_files_order_does_not_make_a_constant_look_good() {
    let test = load(searches(200), RANKING).validation_split(1).unwrap().test;
    let ndcg = metrics::measure(Task::Ranking, Metric::Ndcg, &test, &vec![0.0; test.rows()]).unwrap();
    assert!((0.4..0.55).contains(&ndcg), "{ndcg}");
}

#[test]
fn the_cutoff_is_part_of_a_splits_hash() {
    let [usual, ten, three] =
        ["", "cutoff = 10", "cutoff = 3"].map(|key| essence(&load(searches(9), &format!("{RANKING}\n{key}"))));
    assert!(usual == ten && usual != three);
}

#[test]
fn a_ranking_that_cannot_be_used_is_refused_by_its_cause() {
    assert_refused("x,q,y\n5,a,1\n2,a,0.5\n", RANKING, &["line 3", "\"0.5\"", "whole number from 0 to 30"]);
    assert_refused("x,q,y\n5,a,1\n2,a,-1\n", RANKING, &["\"-1\"", "whole number"]);
    assert_refused("x,q,y\n5,a,1\n2,b,0\n", RANKING, &["nothing to rank"]);
    assert_refused(searches(9), "task = 'ranking'", &["needs its `query` column"]);
    assert_refused(searches(9), "query = 'q'", &["`query` is for task = \"ranking\""]);
    assert_refused("x,g,q,y\n5,c,a,1\n2,d,a,0\n", &format!("{RANKING}\ngroup = 'g'"), &["two groups"]);
    assert_says(&load(searches(2), RANKING).validation_split(1).unwrap_err().to_string(), &["too few queries"]);
}

#[test]
fn libsvm_with_qid_or_a_side_file_gives_the_split_of_the_same_csv() {
    let folder = tempfile::tempdir().unwrap();
    let row = |row: usize| (row % 3, row / 6, row * 7 % 5, row * 3 % 11);
    let sparse = |with_qid: bool| {
        String::from_iter((0..60).map(row).map(|(y, query, a, b)| {
            let pairs = [(1, a), (3, b)]
                .into_iter()
                .filter(|pair| pair.1 > 0)
                .map(|(index, value)| format!(" {index}:{value}"));
            format!(
                "{y}{}{} # a remark\r\n",
                if with_qid { format!(" qid:{query}") } else { String::new() },
                String::from_iter(pairs)
            )
        }))
    };
    let loaded = |name: &str, text: String| {
        std::fs::write(folder.path().join(name), text).unwrap();
        LoadedDataset::load(&folder.path().join(name), &entry(""), Task::Ranking).map_err(|error| error.to_string())
    };
    let dense = csv("a,none,b,q,y", 60, |index| {
        let (y, query, a, b) = row(index);
        format!("{a},0,{b},{query},{y}")
    });
    let expected = essence(&load(dense, RANKING));
    assert_eq!(essence(&loaded("qid.txt", sparse(true)).unwrap()), expected);
    std::fs::write(folder.path().join("sized.txt.query"), "6\n".repeat(10)).unwrap();
    assert_eq!(essence(&loaded("sized.txt", sparse(false)).unwrap()), expected);
    std::fs::write(folder.path().join("short.txt.group"), "6\n".repeat(9)).unwrap();
    assert_says(&loaded("short.txt", sparse(false)).unwrap_err(), &["short.txt.group", "add up to 54", "60 rows"]);
    assert_says(&loaded("bad.txt", "1 1:2\n0 1:x\n".to_owned()).unwrap_err(), &["line 2", "\"1:x\""]);
    assert_says(&loaded("some.txt", "1 qid:1 1:2\n0 1:3\n".to_owned()).unwrap_err(), &["line 2", "qid"]);
}

fn patients(marks: [&str; 2]) -> String {
    csv("x,e,t", 200, |row| format!("{},{},{}", row * 7 % 13, marks[usize::from(row % 10 == 3)], row * 11 % 50))
}

#[test]
fn survival_splits_are_stratified_by_event_however_it_is_marked() {
    let dataset = load(patients(["0", "1"]), SURVIVAL);
    for seed in 0..5 {
        let split = dataset.validation_split(seed).unwrap();
        split.check().unwrap();
        let events = |labels: &[f64]| labels.iter().filter(|&&label| label > 0.0).count();
        assert_eq!(
            [&split.train.labels[..], &split.test.labels, &split.test.labels[..split.half_a_rows]].map(events),
            [14, 6, 3]
        );
    }
    for (marks, key) in [
        (["no", "yes"], ""),
        (["FALSE", "True"], ""),
        (["alive", "dead"], "positive = 'dead'"),
        (["1", "2"], "positive = 2"),
    ] {
        assert_eq!(essence(&load(patients(marks), &format!("{SURVIVAL}\n{key}"))), essence(&dataset));
    }
}

#[test]
fn a_survival_table_that_cannot_be_used_is_refused_by_its_cause() {
    assert_refused("x,e,t\n5,1,3\n2,0,-4\n", SURVIVAL, &["line 3", "\"-4\"", "a time from 0"]);
    assert_refused("x,e,t\n5,1,3\n2,0,4\n7,2,4\n", SURVIVAL, &["\"e\"", "give it two values"]);
    assert_refused(patients(["1", "2"]), SURVIVAL, &["set `positive`"]);
    assert_refused(patients(["0", "0"]), SURVIVAL, &["some row must have the event"]);
    assert_refused(patients(["0", "1"]), "task = 'survival'", &["needs its `event` column"]);
}

#[test]
fn a_column_that_is_filled_in_only_at_the_event_is_dropped() {
    let text = csv("x,cause,e,t", 200, |row| {
        format!("{},{},{},{}", row * 7 % 13, ["", "", "a", "b"][row % 4], row / 2 % 2, row * 11 % 50)
    });
    assert_eq!(features(&load(text, SURVIVAL)), ["x"]);
}

#[test]
fn a_categorys_mean_follows_its_hazard_and_not_how_long_it_was_watched() {
    // Every ward's rows have the event at the same rate, but for ward 0's, whose is five times that. The odd wards are
    // watched for a tenth as long, so they have fewer events and shorter times.
    let mut random = coppice_study::Random::new(1, "times");
    let times = Vec::from_iter((0..8000).map(|row| -random.unit().ln() / if row % 20 == 0 { 5.0 } else { 1.0 }));
    let text = csv("ward,e,t", times.len(), |row| {
        let watched = if row % 2 == 1 { 0.3 } else { 3.0 };
        format!("w{},{},{}", row % 20, u8::from(times[row] < watched), times[row].min(watched))
    });
    let dataset = load(text, &format!("{SURVIVAL}\nrandom_split = true"));
    let (all, column) =
        (dataset.all_rows().0, dataset.column_names().iter().position(|name| name == "mean(ward)").unwrap());
    let means = &all.values[column * all.rows()..][..20];
    assert!(means[0] > 0.6 && means[1..].iter().all(|mean| mean.abs() < 0.2), "{means:?}");
}
