//! New rows are read as the model's own were, however they are written, or are refused by column.

use coppice_prepare::{Expected, NewTable, Reading};
use coppice_read::{Cell, Input, Values};

use crate::support::*;

/// Sixty rows whose `x` takes these values in turn.
fn training(values: &[&str]) -> Reading {
    let text = csv("n,x,y", 60, |row| format!("{},\"{}\",{}", row % 7, values[row % values.len()], row / 30));
    serde_json::from_value(serde_json::json!(load(text, "").reading(&entry("")))).unwrap()
}

/// Column `x` on one line.
fn read(reading: &Reading, kind: Expected, bytes: impl AsRef<[u8]>) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut batches = Vec::new();
    let mut take = |batch| {
        batches.push(batch);
        std::ops::ControlFlow::Continue(())
    };
    NewTable::read(Input::File(file.path()), &entry(""), &[("x", kind)], reading, &mut take)
        .map_err(|error| error.to_string())?;
    let spell = |values: &Values, row| match values.cell(row) {
        Cell::Missing => "?".to_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => text.to_owned(),
    };
    let cells = batches.iter().flat_map(|batch| (0..batch.rows).map(|row| spell(&batch.columns[0], row)));
    Ok(Vec::from_iter(cells).join(" "))
}

fn rows(delimiter: char, values: &[&str]) -> String {
    csv(&format!("id{delimiter}x"), values.len(), |row| format!("r{delimiter}\"{}\"", values[row]))
}

#[track_caller]
fn assert_read(found: Result<String, String>, expected: Option<&str>) {
    match expected {
        Some(expected) => assert_eq!(found.as_deref(), Ok(expected)),
        None => assert_says(&found.unwrap_err(), &["column \"x\""]),
    }
}

#[test]
fn a_decimal_mark_follows_the_size_of_the_models_numbers() {
    for (learnt, delimiter, new, expected) in [
        (["1.085", "8.25"], ';', "4,437", Some("4.437")),
        (["1.085", "8.25"], ',', "4,437", Some("4.437")),
        (["1200", "8500.5"], ';', "4.437", Some("4437")),
        (["1200", "8500.5"], ',', "4,437", Some("4437")),
        (["1200", "8500.5"], ',', "4.437", Some("4.437")),
        (["0.5", "8500.5"], ';', "4.437", Some("4.437")),
        (["0.5", "8500.5"], ';', "4,437", None),
    ] {
        assert_read(read(&training(&learnt), Expected::Number, rows(delimiter, &[new])), expected);
    }
}

#[test]
fn a_unit_is_the_models_own() {
    let areas = Vec::from_iter((20..50).map(|area| format!("{area} m2")));
    let areas = Vec::from_iter(areas.iter().map(String::as_str));
    for (learnt, new, expected) in [
        (&["2%", "30%"][..], &["21", "7"][..], Some("0.21 0.07")),
        (&["2%", "30%"], &["0.21", "0.07"], Some("0.21 0.07")),
        (&["2%", "30%"], &["21%", "7%"], Some("0.21 0.07")),
        (&["2%", "30%"], &["21%", "7"], None),
        (&["2%", "30%"], &["2100"], None),
        (&["2%", "900%"], &["5"], None),
        (&["0", "30"], &["21%", "7%"], Some("21 7")),
        (&["0", "0.3"], &["21%", "0.2%"], Some("0.21 0.002")),
        (&["$5", "$9"], &["7"], Some("7")),
        (&["$5", "$9"], &["7 €"], None),
        (&["5", "9"], &["7k"], None),
        (&areas, &["35.5 m²", "40"], Some("35.5 40")),
        (&areas, &["350 ft2"], None),
    ] {
        assert_read(read(&training(learnt), Expected::Number, rows(',', new)), expected);
    }
}

#[test]
fn a_date_is_of_the_models_kind() {
    let (recent, births, clock) = (["2022-01-01", "2023-12-31"], ["1935-01-01", "2005-12-31"], ["08:00", "17:30"]);
    for new in ["2022-03-19", "19/03/22", "44639", "20220319", "1647648000", "1647648000000"] {
        assert_read(read(&training(&recent), Expected::Seconds, rows(',', &[new])), Some("1647648000"));
    }
    for new in ["27/02/57", "27feb57", "20878", "19570227"] {
        assert_read(read(&training(&births), Expected::Seconds, rows(',', &[new])), Some("-405302400"));
    }
    let long = ["1890-01-01", "2020-01-01"];
    for (learnt, new) in
        [(recent, "17"), (recent, "10:30"), (clock, "2022-03-19"), (clock, "0.4375"), (long, "27/02/57")]
    {
        assert_read(read(&training(&learnt), Expected::Seconds, rows(',', &[new])), None);
    }
}

#[test]
fn a_model_of_an_earlier_release_reads_as_it_did() {
    let reading = Reading::default();
    assert_read(read(&reading, Expected::Seconds, rows(',', &["27/02/57"])), Some("2750457600"));
    assert_read(read(&reading, Expected::Number, rows(',', &["21%"])), Some("0.21"));
    assert_read(read(&reading, Expected::Number, rows(',', &["007", "7"])), Some("7 7"));
    assert_read(read(&reading, Expected::Number, rows(',', &["$5", "7 €"])), Some("5 7"));
}

#[test]
fn a_category_matches_where_only_one_level_is_like_it() {
    for (known, new, expected) in [
        (&["North", "South"][..], &["north", "ＳＯＵＴＨ", "west", "NA"][..], "North South west ?"),
        (&["a", "A", "Ab", "AB"], &["a", "A", "ab"], "a A ab"),
        (&["yes", "no", "unsure"], &["True", "FALSE", "1", "0.0", "Y"], "yes no yes no yes"),
        (&["N", "S"], &["no", "n"], "no N"),
        (&["007", "7", "012", "NA"], &["007", "7", "12", "NA"], "007 7 012 NA"),
    ] {
        assert_read(read(&training(known), Expected::Category(known.into()), rows(',', new)), Some(expected));
    }
    assert_read(read(&training(&["0", "1"]), Expected::Number, rows(',', &["yes", "no"])), Some("1 0"));
}

#[test]
fn every_row_gets_a_row() {
    for (text, expected) in [
        ("x\n\"\"\n1\n\"\"\n2\n\"\"\n", "? 1 ? 2 ?"),
        ("x\n1\n\n2\n\n", "1 ? 2"),
        ("x,z\n,\n1,2\n\n,\n", "? 1 ?"),
        ("x,a,b,c\n1,2,3,4\n,,,\n5,6,7,8\n,,,\n", "1 ? 5 ?"),
        ("x,a,b,c\n1,2,3,4\n5,6,7,8\n,,,\n,,,\n", "1 5"),
    ] {
        assert_read(read(&training(&["1", "2"]), Expected::Number, text), Some(expected));
    }
    let sheet_with_a_gap = std::fs::read(fixture("report.xlsx")).unwrap();
    assert_read(read(&training(&["1", "2"]), Expected::Number, sheet_with_a_gap), Some("1.234 ? ?"));
}

#[test]
fn a_column_that_was_empty_in_training_may_hold_anything_or_be_absent() {
    for text in ["id,x\n1,called back\n", "id,z\n1,2\n"] {
        assert_read(read(&training(&[""]), Expected::Boolean, text), Some("?"));
    }
}
