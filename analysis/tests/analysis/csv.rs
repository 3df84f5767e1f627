//! CSV that is safe in a spreadsheet and reads back unchanged.

use coppice_analysis::csv::{read, write};
use coppice_learner::Learner;
use coppice_study::{Column, Frame, StudyRecord, Task};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::folder::Folder;
use crate::tables::{assert_says, from_csv, study};

fn frame(names: &[String], numbers: &[f64]) -> Frame {
    let names = Column::Text(names.iter().cloned().map(Some).collect());
    let numbers = Column::Float(numbers.to_vec());
    Frame { columns: vec![("dataset".to_owned(), names), ("-x".to_owned(), numbers)] }
}

#[test]
fn the_results_table_has_a_sorted_row_for_each_node_that_holds_a_model() {
    let mut study = study("[space]\nlearning_rate = [0.1, 0.2]\nmax_depth = [3]", [(Task::Binary, 1000); 2]);
    study.datasets.reverse();
    let Folder { results, input } = Folder::of_study(study, |_, _, params| {
        let key = Learner::Lightgbm.run_and_trees(params, Task::Binary).0.to_string();
        let scores = [("test_auc", Ok(key.len() as f64)), ("half_a_auc", Err("one class".to_owned()))];
        (key != "learning_rate=0.2").then(|| scores.map(|(name, score)| (name.to_owned(), score)).into())
    });
    let names = Vec::from_iter(results.columns.iter().map(|(name, _)| name.as_str()).take(8));
    assert_eq!(names.join(" "), "dataset repeat node learning_rate max_depth num_leaves train_auc test_auc");
    let twice = |cells: [f64; 5]| Column::Float(cells.repeat(2));
    assert_eq!(results.column("learning_rate"), Some(&twice([0.1, 0.1, 0.1, 0.2, 0.1])));
    assert_eq!(results.column("test_auc"), Some(&twice([0.0, 0.0, 24.0, 42.0, 24.0])));
    assert_eq!(results.column("max_depth"), Some(&twice([-1.0, -1.0, 3.0, 3.0, 3.0])));
    let record = input.record.unwrap();
    assert_eq!((record.results_done, record.results_total), (10, 12));
    assert_eq!((record.undefined_metrics[0].dataset.as_str(), record.undefined_metrics[0].results), ("d00", 5));
    assert_eq!(serde_json::from_str::<StudyRecord>(&serde_json::to_string(&record).unwrap()).unwrap(), record);
}

#[test]
fn text_that_would_run_as_a_formula_gets_an_apostrophe() {
    let names = ["=1+1", " @x", "-2+3", "-1", "'=a", "'a", "a;=b", "\tc", "NA"].map(str::to_owned);
    let file = String::from_utf8(write(&frame(&names, &[-0.5; 9]))).unwrap();
    assert_eq!(file.replace(",-0.5\n", "|"), "dataset,'-x\n'=1+1|' @x|'-2+3|-1|''=a|'a|\"a;=b\"|\"'\tc\"|NA|");
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    assert_says(&read("a,b\n1,2\n3".as_bytes()).unwrap_err().to_string(), "line 3 has 1 fields, and the header has 2");
    assert_says(&read(&b"a,b\n1,\xff"[..]).unwrap_err().to_string(), "line 2 is not UTF-8");
    assert_says(&read("a,a\n1,2".as_bytes()).unwrap_err().to_string(), "two columns are named `a`");
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    assert_eq!(read("\u{feff}dataset,b\r\nx,2\r\n".as_bytes()).unwrap(), read("dataset,b\nx,2".as_bytes()).unwrap());
}

/// More distinct scores than are kept as codes, with a gap, and a depth that is spelt in two ways.
fn large_table() -> String {
    let mut file = "dataset,node,max_depth,test_auc\n".to_owned();
    for row in 0..3000 {
        let score = if row == 2000 { "NA".to_owned() } else { format!("0.{}", 500_003 + row * 7919 % 400_000) };
        file += &format!("d{},max_depth,{}{},{score}\n", row / 30, 1 + row % 30, if row % 7 == 0 { ".0" } else { "" });
    }
    file
}

#[test]
fn many_scores_are_kept_as_floats_with_their_gaps() {
    let file = large_table();
    let frame = read(file.as_bytes()).unwrap();
    let scores = frame.column("test_auc").unwrap();
    assert!(matches!(scores, Column::Float(_)));
    let written = file.lines().skip(1).map(|line| line.rsplit(',').next()?.parse().ok());
    assert!(scores.numbers().eq(written));
}

#[test]
fn a_word_far_down_a_column_of_scores_is_named_with_its_row() {
    let refusal = from_csv(&(large_table() + "z,max_depth,3,high\n")).analyze(&Default::default()).unwrap_err();
    assert_says(&refusal.to_string(), "row 3001 of the results table has \"high\" in column `test_auc`");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn names_and_numbers_read_back_unchanged(
        rows in prop::collection::vec(("[-=+@'\" ,;\t\r\n1.eé＝]{1,5}", prop::num::f64::NORMAL | prop::num::f64::ZERO), 1..20),
    ) {
        let (names, numbers): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let frame = frame(&names, &numbers);
        prop_assert_eq!(read(&write(&frame)[..]).unwrap(), frame);
    }
}
