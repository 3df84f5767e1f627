//! Made-up files, after faults that people have reported against other tools. `base.csv` is their clean table.

use coppice_prepare::LoadedDataset;
use coppice_read::{Cell, Input, Table, read_table};
use coppice_study::{ColumnKind, ColumnProfile, Task};

use crate::support::*;

fn try_open(name: &str, keys: &str) -> Result<LoadedDataset, String> {
    LoadedDataset::load(&fixture("awkward").join(name), &entry(keys), Task::Binary).map_err(|error| error.to_string())
}

#[track_caller]
fn open(name: &str, keys: &str) -> LoadedDataset {
    try_open(name, keys).unwrap()
}

fn read(name: &str, keys: &str) -> Table {
    read_table(Input::File(&fixture("awkward").join(name)), &entry(keys)).unwrap()
}

#[track_caller]
fn refusal(name: &str, keys: &str) -> String {
    try_open(name, keys).map(drop).unwrap_err()
}

#[track_caller]
fn feature(name: &str, keys: &str, column: &str) -> ColumnProfile {
    open(name, keys).profile.columns.into_iter().find(|profile| profile.name == column).unwrap()
}

/// The first three cells of a column.
fn start(name: &str, keys: &str, index: usize) -> Vec<String> {
    let table = read(name, keys);
    let spell = |cell: &Cell| match cell {
        Cell::Missing => "?".to_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => (*text).to_owned(),
    };
    table.cells(index).unwrap()[..3].iter().map(spell).collect()
}

fn warnings(dataset: &LoadedDataset) -> Vec<String> {
    dataset.warnings().map(|warning| warning.text.clone()).collect()
}

#[test]
fn other_wrappings_give_the_clean_table_without_a_warning() {
    let clean = essence(&open("base.csv", ""));
    for (name, keys) in [
        ("base.csv", ""),
        ("index-named.parquet", ""),
        ("binary-text.parquet", "drop = 'kind'"),
        ("struct.parquet", "drop = 'geo'"),
        ("sparkdir.parquet", ""),
        ("zip-times.xlsx", ""),
        ("train.csv.zip", ""),
        ("codes-then-names.csv", "skip_rows = 1"),
        ("codes-then-names.csv", "header_rows = 2"),
        ("merged-header.xlsx", "skip_rows = 1"),
    ] {
        let dataset = open(name, keys);
        assert_eq!((essence(&dataset), warnings(&dataset)), (clean.clone(), vec![]), "{name}");
    }
    assert_eq!(features(&open("merged-header.xlsx", "skip_rows = 1")), ["a", "b", "colour"]);
}

#[test]
fn a_named_index_is_neither_the_target_nor_a_feature_unless_kept() {
    for name in ["index-named.parquet", "index-named-2level.parquet"] {
        let (dataset, table) = (open(name, ""), read(name, ""));
        let index = table.names().last().unwrap();
        assert_eq!(dataset.target, "y");
        assert!(!features(&dataset).contains(&index));
        assert!(features(&open(name, &format!("keep = ['{index}']"))).contains(&index));
    }
}

#[test]
fn parquet_has_logical_types() {
    assert_eq!(start("float16.parquet", "", 2), ["10.3828125", "8.953125", "9.171875"]);
    assert_eq!(start("bignumeric.parquet", "", 2), ["10.38", "8.95", "9.17"]);
    assert_eq!(start("interval.parquet", "", 3), ["(30, 60]", "(30, 60]", "(0, 30]"]);
    assert_eq!(start("uuid.parquet", "", 2)[1], "00000000-0000-0000-0000-000000000001");
    assert_eq!(start("json.parquet", "", 2)[1], r#"{"k":1}"#);
    assert_eq!(start("binary-text.parquet", "", 2), ["red", "blue", "blue"]);
    assert_eq!(feature("binary-text.parquet", "", "kind").kind, ColumnKind::Categorical);
    assert_says(&refusal("struct.parquet", ""), &["\"geo\" holds records", "`drop`"]);
}

#[test]
fn a_workbook_declares_durations_and_merged_ranges() {
    let [least, .., most] = feature("duration-hmm.xlsx", "", "wait").percentiles.unwrap();
    assert_eq!((least, most), (1162.0, 215_954.0));
    let site = feature("merged-cells.xlsx", "", "site");
    assert_eq!((site.missing, site.distinct), (0, 3));
}

#[test]
fn dates_periods_and_durations_keep_their_order() {
    assert_eq!(start("stata-dates.csv", "", 3), ["1645142400", "1643414400", "1651017600"]);
    assert_eq!(start("month-year.csv", "", 3), ["1654041600", "1648771200", "1646092800"]);
    assert_eq!(start("timedelta.csv", "", 3), ["51662", "80797", "200701"]);
    assert_eq!(start("timedelta-days.csv", "", 3), ["5184000", "2937600", "6998400"]);
    assert_eq!(start("stata-missing.csv", "", 3), ["?", "62", "55"]);
    for (name, keys) in [("stata-dates.csv", "time = 'visit'"), ("month-year.csv", "time = 'issued'")] {
        open(name, keys).validation_split(0).unwrap();
    }
}

#[test]
fn what_has_no_safe_reading_is_refused_until_its_key_is_set() {
    for (name, said, cure) in [
        ("mixed-currency.csv", &["\"price\"", "\"¥229\", \"£395\"", "`categorical`"], "drop = 'price'"),
        ("formula-xlsxwriter.xlsx", &["\"ratio\"", "\"=B2/A2\"", "`drop`"], "drop = 'ratio'"),
    ] {
        assert_says(&refusal(name, ""), said);
        assert_eq!(warnings(&open(name, cure)), [""; 0], "{name}");
    }
}

#[test]
fn the_right_reading_needs_no_key() {
    let mut classes = open("class-codes.csv", "task = 'multiclass'").classes;
    classes.sort();
    assert_eq!(classes, ["1.1", "1.10", "1.2", "1.20"]);
    assert_eq!(feature("accent-nfd.csv", "", "city").distinct, 3);
    let regression = "task = 'regression'";
    for (name, keys, stated) in [
        ("multi-select.csv", "", "categorical = 'choices'"),
        ("total-row.csv", regression, "skip_footer = 1"),
        ("birth-2digit.csv", "", "latest_year = 2010"),
        ("continent-na.csv", "", "not_missing = 'NA'"),
    ] {
        let dataset = open(name, keys);
        assert_eq!(essence(&dataset), essence(&open(name, &format!("{keys}\n{stated}"))), "{name}");
        assert_eq!(warnings(&dataset), [""; 0], "{name}");
    }
    let labels = open("big-target.csv", "task = 'regression'\ntarget_offset = 1.7e9").all_rows().0.labels;
    assert!((labels[0] - 110.12).abs() < 1e-6);
}

#[test]
fn dialects_are_guessed_and_keys_override_the_guess() {
    for keys in ["", "escape = 'backslash'"] {
        assert_eq!(start("spark-backslash2.csv", keys, 2), ["13\" laptop", "tablet", "15\" laptop"]);
        assert_eq!(read("spark-backslash2.csv", keys).rows, 300);
    }
    for keys in ["", "quote = \"'\""] {
        assert_eq!(start("weka-quotes.csv", keys, 2), ["with parents, no rent", "own home", "rent"]);
        assert_eq!(read("weka-quotes.csv", keys).rows, 300);
    }
    assert_says(&refusal("spark-backslash2.csv", "escape = 'double'"), &["line 2", "`escape`"]);
    assert_says(&refusal("weka-quotes.csv", "quote = 'double'"), &["`quote`"]);
    assert_eq!(Vec::from_iter(read("savetxt-space.txt", "").names()), ["a", "b", "y"]);
}

#[test]
fn a_libsvm_file_has_a_column_for_each_index_and_then_its_label() {
    assert_eq!(Vec::from_iter(read("train.libsvm", "").names()), ["1", "2", "3", "label"]);
}

#[test]
fn a_message_names_the_cause_that_a_person_would_see() {
    for name in ["codes-then-names.csv", "merged-header.xlsx"] {
        for keys in ["", "target = 'y'"] {
            assert_says(&refusal(name, keys), &["line 2", "second header", "`skip_rows` to 1"]);
        }
    }
    for keys in ["target = 'signup_date'", "target = 'signup_date'\ninfer_task = true"] {
        assert_says(&refusal("date-target.csv", keys), &["(\"2023-01-"]);
    }
}
