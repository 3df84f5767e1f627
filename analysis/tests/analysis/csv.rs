//! CSV that is safe in a spreadsheet and reads back unchanged.

use coppice_analysis::csv::{read, write};
use coppice_study::{Column, Frame};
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
