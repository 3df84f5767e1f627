//! Parquet, xlsx and gzip, with fixtures that other programs wrote.

use std::fs;

use coppice_outputs::write_frame;
use coppice_study::{Column, Frame};

use crate::support::*;

fn bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

#[test]
fn one_table_is_the_same_in_every_format() {
    let expected = load(bytes("customers.csv"), "");
    for format in ["csv", "arff", "parquet", "feather", "xlsx", "xls", "ods"] {
        let plain = bytes(&format!("customers.{format}"));
        for dataset in [load(gzip(&plain), ""), load(plain, "")] {
            assert_eq!(essence(&dataset), essence(&expected), "{format}");
            assert_eq!(
                (&dataset.profile, dataset.all_rows().1),
                (&expected.profile, expected.all_rows().1),
                "{format}"
            );
        }
    }
}

#[test]
fn parquet_types() {
    let types = table(bytes("types.parquet"), "");
    let columns: Vec<_> = (0..9).map(|index| column(&types, index)).collect();
    let rounded = "18446744073709552000 18446744073709552000";
    assert_eq!(columns, ["-1 ?", rounded, "0.5 ?", "1.25 ?", "86401.5 ?", "60 ?", "120 ?", "\"b\" ?", "? ?"]);
    let keys = "target = 'unsigned'\ncategorical = ['unsigned']";
    assert_refused(bytes("types.parquet"), keys, &["column \"list\"", "`drop`"]);
    let dataset = load(bytes("types.parquet"), &format!("{keys}\ndrop = ['list']"));
    assert_eq!((dataset.classes.len(), features(&dataset).last()), (2, Some(&"nothing")));
}

#[test]
fn text_in_parquet_may_be_dates_or_spoilt_numbers() {
    let text = |cell: fn(usize) -> String| Column::Text((0..90).map(|row| Some(cell(row))).collect());
    let columns = vec![
        ("day".into(), text(|row| format!("1970-01-{:02}", row % 3 + 1))),
        ("price".into(), text(|row| if row == 5 { "ask".into() } else { (row % 30).to_string() })),
        ("y".into(), text(|row| (row % 2).to_string())),
    ];
    let parquet = write_frame(&Frame { columns }).unwrap();
    assert_refused(&parquet, "", &["\"price\"", "\"ask\"", "missing"]);
    let columns = load(parquet, "missing = 'ask'").profile.columns;
    assert_eq!((columns[0].mean, columns[1].percentiles.unwrap()[4]), (Some(86400.0), 29.0));
}

#[test]
fn a_workbook_with_a_cover_a_title_and_a_margin() {
    let figures = table(bytes("report.xlsx"), "");
    assert_eq!([1, 2, 3].map(|index| column(&figures, index)), ["1.234 ?", "60 120", r#""a" "b""#]);
    assert_notice(&figures.notices, &["sheet \"Figures\"", "`sheet`"]);
    assert_eq!(features(&load(bytes("report.xlsx"), "")), ["x", "when"]);
    assert_eq!(column(&table(bytes("report.xlsx"), "sheet = 'other'"), 1), "86401");
    assert_refused(bytes("report.xlsx"), "sheet = 'Nope'", &["\"Nope\"", "\"Cover\", \"Figures\", \"Other\""]);
}

#[test]
fn damaged_and_foreign_files_are_named_for_what_they_are() {
    for (name, cause) in [("customers.parquet", "Parquet file is damaged"), ("customers.xlsx", "xlsx file is damaged")]
    {
        assert_refused(&bytes(name)[..1500], "", &[cause]);
    }
    let packed = gzip(bytes("customers.csv"));
    assert_refused(&packed[..packed.len() - 20], "", &["ends too soon"]);
    for (start, name) in [
        (&b"<!DOCTYPE html>\n<p>a,b"[..], "HTML"),
        (b"<table border=\"1\">\n<tr>", "HTML"),
        (b"[{\"a\": 1}]", "JSON"),
        (b"[\n {\n  \"a\": 1,", "JSON"),
        (b"<stata_dta><header>", "Stata"),
        (b"r\x02\x01\0\x04\0", "Stata"),
        (b"$FL2@(#) SPSS", "SPSS"),
        (b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60", "SAS"),
        (b"X\n\0\0\0\x03", "RDS"),
        (b"\x80\x04\x95", "pickle"),
        (b"SQLite format 3\0", "SQLite"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "xls"),
        (b"\x7fELF\x02\x01\x01\0\0\0", "not text"),
    ] {
        assert_refused(start, "", &[name]);
    }
    assert_eq!(table("[id],ORC\n1,2\n", "").rows, 1);
    assert_eq!(table("PAR1,PAR2\n1,2\n", "").rows, 1);
}
