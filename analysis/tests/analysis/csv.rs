//! CSV that is safe in a spreadsheet and reads back unchanged.

use coppice_analysis::csv::{read, read_packed, write};
use coppice_analysis::{Input, analyze, analyze_packed};
use coppice_study::{Column, Frame, PackedColumn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::tables::assert_says;

fn frame(names: &[String], numbers: &[f64]) -> Frame {
    let names = Column::Text(names.iter().cloned().map(Some).collect());
    let numbers = Column::Float(numbers.iter().copied().map(Some).collect());
    Frame { columns: vec![("dataset".to_owned(), names), ("-x".to_owned(), numbers)] }
}

#[test]
fn text_that_would_run_as_a_formula_gets_an_apostrophe() {
    let names = ["=1+1", " @x", "-2+3", "-1", "'=a", "'a", "a;=b", "\tc", "NA"].map(str::to_owned);
    let file = String::from_utf8(write(&frame(&names, &[-0.5; 9]))).unwrap();
    assert_eq!(file.replace(",-0.5\n", "|"), "dataset,'-x\n'=1+1|' @x|'-2+3|-1|''=a|'a|\"a;=b\"|\"'\tc\"|NA|");
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    assert_says(&read(b"a,b\n1,2\n3").unwrap_err().to_string(), "line 3 has 1 fields, and the header has 2");
    assert_says(&read(b"a,b\n1,\xff").unwrap_err().to_string(), "line 2 is not UTF-8");
    assert_says(&read(b"a,a\n1,2").unwrap_err().to_string(), "two columns are named `a`");
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    assert_eq!(read("\u{feff}dataset,b\r\nx,2\r\n".as_bytes()).unwrap(), read(b"dataset,b\nx,2").unwrap());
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
fn a_table_that_is_read_line_by_line_gives_the_same_analysis() {
    let file = large_table();
    let whole = Input { results: read(file.as_bytes()).unwrap(), ..Input::default() };
    let packed = read_packed(file.as_bytes()).unwrap();
    assert!(matches!(packed.column("test_auc"), Some(PackedColumn::Numbers(_))));
    let [expected, found] =
        [analyze(&whole, &whole.settings()), analyze_packed(packed, &Input::default(), &whole.settings())];
    assert_eq!(format!("{:?}", found.unwrap()), format!("{:?}", expected.unwrap()));
}

#[test]
fn a_word_far_down_a_column_of_scores_is_named_with_its_row() {
    let packed = read_packed((large_table() + "z,max_depth,3,high\n").as_bytes()).unwrap();
    let refusal = analyze_packed(packed, &Input::default(), &Default::default()).unwrap_err();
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
        prop_assert_eq!(read(&write(&frame)).unwrap(), frame);
    }
}
