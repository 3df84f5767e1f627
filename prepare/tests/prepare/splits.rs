//! Which rows go where. The feature `row` carries each row's number through the split.

use std::collections::BTreeSet;

use coppice_prepare::LoadedDataset;
use coppice_study::file::SplitSettings;
use coppice_study::{Part, Random};

use crate::support::*;

/// 1,000 rows, a fifth of them positive; customers of ten rows; days of four rows, latest first.
fn dataset(keys: &str) -> LoadedDataset {
    let row = |row: usize| {
        format!(
            "{row},c{},{},{},{}",
            row % 100,
            (999 - row) / 4,
            row % 3,
            u8::from(row.is_multiple_of(7) || row % 17 == 1)
        )
    };
    load(csv("row,customer,day,w,y", 1000, row), &format!("keep = ['row']\npreparation = 'thesis'\n{keys}"))
}

fn rows(part: &Part) -> Vec<usize> {
    part.values[..part.rows()].iter().map(|&row| row as usize).collect()
}

/// Train, half A and half B, which must hold every row once.
fn sides(dataset: &LoadedDataset, settings: &SplitSettings, index: u32) -> [Vec<usize>; 3] {
    let split = dataset.split(settings, 42, index).unwrap();
    split.check().unwrap();
    let mut half_a = rows(&split.test);
    let half_b = half_a.split_off(split.half_a_rows);
    let sides = [rows(&split.train), half_a, half_b];
    let mut all = sides.concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..dataset.profile.rows as usize));
    sides
}

fn positives(rows: &[usize]) -> usize {
    rows.iter().filter(|&row| row % 7 == 0 || row % 17 == 1).count()
}

#[test]
fn a_split_and_its_halves_are_stratified() {
    let dataset = dataset("");
    for index in 0..5 {
        let sides = sides(&dataset, &SplitSettings::default(), index);
        assert_eq!(sides.map(|side| (side.len(), positives(&side))), [(700, 135), (150, 29), (150, 29)]);
    }
    let plain = SplitSettings { stratify: false, ..SplitSettings::default() };
    let counts: BTreeSet<_> = (0..5).map(|index| positives(&sides(&dataset, &plain, index)[0])).collect();
    assert!(counts.len() > 1);
}

/// Stored results are found by these hashes, so a change to either orphans every user's results.
#[test]
fn splits_never_change() {
    let hash = |keys, folds| {
        let split = dataset(keys).split(&SplitSettings { folds, ..SplitSettings::default() }, 42, 1).unwrap();
        split.write(std::io::sink()).unwrap().hash.as_str()[..12].to_owned()
    };
    let hashes = [hash("", None), hash("", Some(5)), hash("group = 'customer'", None), hash("time = 'day'", None)];
    assert_eq!(hashes, ["ce5146389498", "231da33801de", "64fcb322c604", "b314998d497c"]);
}

#[test]
fn more_repeats_leave_the_earlier_ones_alone() {
    let dataset = dataset("");
    for folds in [None, Some(3)] {
        let all = |repeats| {
            let settings = SplitSettings { repeats, folds, ..SplitSettings::default() };
            (0..dataset.split_count(&settings)).map(|index| sides(&dataset, &settings, index)).collect::<Vec<_>>()
        };
        let (two, three) = (all(2), all(3));
        assert!(three.starts_with(&two) && three.len() * 2 == two.len() * 3);
        assert_eq!(BTreeSet::from_iter(&three).len(), three.len());
    }
    assert_ne!(rows(&dataset.validation_split(1).unwrap().test), rows(&dataset.validation_split(2).unwrap().test));
}

#[test]
fn folds_test_every_row_once() {
    for keys in ["", "group = 'customer'"] {
        let (dataset, settings) = (dataset(keys), SplitSettings { folds: Some(5), ..SplitSettings::default() });
        let tests: Vec<_> = (0..5).map(|fold| sides(&dataset, &settings, fold)[1..].concat()).collect();
        assert_eq!(tests.iter().map(Vec::len).collect::<Vec<_>>(), [200; 5]);
        assert_eq!(BTreeSet::from_iter(tests.concat()).len(), 1000);
        assert!(!keys.is_empty() || tests.iter().all(|test| (38..=39).contains(&positives(test))));
    }
}

#[test]
fn a_group_stays_on_one_side_and_in_one_half() {
    for (keys, folds) in [("", None), ("", Some(4)), ("time = 'day'", None)] {
        let dataset = dataset(&format!("group = 'customer'\n{keys}"));
        let sides = sides(&dataset, &SplitSettings { folds, ..SplitSettings::default() }, 0);
        let customers = sides.map(|side| BTreeSet::from_iter(side.iter().map(|row| row % 100)).len());
        assert_eq!(customers.iter().sum::<usize>(), 100);
        assert!((68..=75).contains(&customers[0]) && customers[1] >= 12 && customers[2] >= 12, "{customers:?}");
        assert!(!features(&dataset).contains(&"customer"));
    }
}

#[test]
fn time_tests_on_the_latest_rows_and_never_cuts_a_day() {
    let (dataset, settings) =
        (dataset("time = 'day'"), SplitSettings { test_fraction: 0.303, repeats: 3, ..SplitSettings::default() });
    assert_eq!(sides(&dataset, &settings, 0), [304..1000, 152..304, 0..152].map(Vec::from_iter));
    assert_eq!(dataset.split_count(&settings), 1);
}

#[test]
fn validation_rows_come_from_the_training_rows_by_the_same_rule() {
    let stopping = SplitSettings { validation_fraction: Some(0.2), ..SplitSettings::default() };
    let cut = |keys| {
        let dataset = dataset(keys);
        let (plain, split) = (dataset.validation_split(42).unwrap(), dataset.split(&stopping, 42, 0).unwrap());
        let (train, valid) = (rows(&split.train), rows(split.valid.as_ref().unwrap()));
        assert_eq!(Vec::from_iter(BTreeSet::from_iter([&train[..], &valid].concat())), rows(&plain.train));
        assert_eq!((train.len() + valid.len(), rows(&split.test)), (plain.train.rows(), rows(&plain.test)));
        (train, valid)
    };
    let (_, valid) = cut("");
    assert_eq!((valid.len(), positives(&valid)), (140, 27));
    assert_eq!(cut("time = 'day'").1, Vec::from_iter(300..440));
    let (train, valid) = cut("group = 'customer'");
    assert!(valid.iter().all(|row| train.iter().all(|other| row % 100 != other % 100)));
}

#[test]
fn a_split_column_decides() {
    let [train, ..] = sides(&dataset("split_column = 'w'\ntest_value = 2"), &SplitSettings::default(), 0);
    assert_eq!(train, Vec::from_iter((0..1000).filter(|row| row % 3 != 2)));
    let text = "x,g,s,y\n5,u,0,a\n3,u,1,b\n";
    assert_refused(text, "split_column = 's'", &["`test_value`", "\"0\", \"1\""]);
    assert_refused(text, "split_column = 's'\ntest_value = 1\ngroup = 'g'", &["line 3", "both sides"]);
    assert_refused("x,g,y\n5,u,a\n3,,b\n", "group = 'g'", &["line 3", "missing"]);
}

#[test]
fn weights_follow_their_rows() {
    let split = dataset("weight = 'w'").validation_split(0).unwrap();
    for part in [split.train, split.test] {
        assert_eq!(part.weights, Some(rows(&part).iter().map(|row| (row % 3) as f64).collect()));
    }
}

#[test]
fn a_rare_class_is_on_both_sides_or_the_split_is_refused() {
    let with_rare = |count| load(csv("x,y", 200, |row| format!("{},{}", row % 9, u8::from(row < count))), "");
    for test_fraction in [0.05, 0.3, 0.95] {
        let split = with_rare(2).split(&SplitSettings { test_fraction, ..SplitSettings::default() }, 0, 0).unwrap();
        assert_eq!([split.train, split.test].map(|part| part.labels.iter().sum::<f64>()), [1.0, 1.0]);
    }
    assert_says(&with_rare(1).validation_split(0).unwrap_err().to_string(), &["class \"1\" has 1 row", "test rows"]);
    let folds = SplitSettings { folds: Some(5), ..SplitSettings::default() };
    assert_says(&with_rare(4).split(&folds, 0, 4).unwrap_err().to_string(), &["fewer `folds`"]);
}

#[test]
fn leaks_are_warned_of_and_honest_data_is_not() {
    let noise = |row: usize| Random::new(row as u64, "noise").unit();
    let warnings = |text: &str, keys: &str| {
        let dataset = load(text, keys);
        dataset.leak_warnings(&dataset.validation_split(0).unwrap())
    };
    let customers = csv("who,x,y", 1000, |row| format!("{},{},{}", row / 10, noise(row / 10), row / 10 % 2));
    assert_notice(
        &warnings(&customers, "drop = ['who']\nrandom_split = true"),
        &["warning: 100% of the test rows", "`group`"],
    );
    assert_eq!(warnings(&customers, "group = 'who'"), []);
    let refunds = csv("x,refund,y", 1000, |row| {
        format!("{},{},{}", noise(row), (row % 20 / 19) as f64 * 2.0 + noise(row + 1), row % 20 / 19)
    });
    assert_notice(&warnings(&refunds, ""), &["gives the target away: \"refund\";"]);
    assert_eq!(warnings(&refunds, "drop = ['refund']"), []);
    let prices = csv("x,taxed,y", 1000, |row| format!("{},{},{}", noise(row + 1), noise(row) * 1.2, noise(row)));
    assert_notice(&warnings(&prices, "task = 'regression'"), &["gives the target away: \"taxed\";"]);
}

#[test]
fn a_sample_of_rows_keeps_a_rare_class_and_says_so() {
    let file = csv("x,y", 5000, |row| format!("{},{}", row % 97, u8::from(row % 400 == 0)));
    let sampled = load(&file, "sample_rows = 300");
    assert!((300..=310).contains(&sampled.profile.rows), "{}", sampled.profile.rows);
    assert_notice(&sampled.notices, &["took a sample", "`sample_rows`"]);
    let split = sampled.split(&SplitSettings::default(), 42, 0).unwrap();
    assert_eq!(split.train.labels.iter().chain(&split.test.labels).sum::<f64>(), 10.0);
    assert_eq!(essence(&load(&file, "sample_rows = 5000")), essence(&load(&file, "")));
}
