//! More files of the kinds that `awkward` has one of.

use std::fs;
use std::path::Path;

use coppice_outputs::write_frame;
use coppice_prepare::Proposal;
use coppice_read::{Input, read_table};
use coppice_study::{Column, Frame, Task};

use crate::support::*;

const DAY: f64 = 86_400.0;

fn read_one(value: &str) -> String {
    column(&table(format!("x;y\n\"{value}\";a\n"), "header = true"), 0)
}

fn warnings(text: impl AsRef<[u8]>, keys: &str) -> Vec<String> {
    load(text, keys).warnings().map(|warning| warning.text.clone()).collect()
}

/// Sixty rows that take these values in turn, beside a number and a target.
fn cycling(values: &[&str]) -> String {
    csv("n,x,y", 60, |row| format!("{}.5,\"{}\",{}", row * 7 % 13, values[row % values.len()], row / 30))
}

#[test]
fn spellings_of_periods_and_durations() {
    for (days, spellings) in [
        (90.0, &["01apr1970", "1APR70", "1970q2", "1970-Q2", "Q2 1970", "1970m4", "1970M04", "1970-04", "4/1970"][..]),
        (90.0, &["Apr-70", "APR1970", "April 1970", "1970 Apr", "1970-04-01/1970-04-07", "90 days", "P90D", "2160:00"]),
        (90.5, &["01apr1970 12:00:00", "01APR70:12:00:00.000", "90 days 12:00:00", "90 days, 12:00:00", "P90DT12H"]),
        (181.0, &["1970h2", "H2 1970"]),
        (7.0, &["1970w2", "1970-W02-4", "1 week", "168 hours", "10080 mins"]),
        (-0.25, &["-1 days +18:00:00", "-6:00:00"]),
    ] {
        for spelling in spellings {
            assert_eq!(read_one(spelling), (days * DAY).to_string(), "{spelling}");
        }
    }
    for code in ["Jun 22", "2022-13", "2022Q5", "10-14", "36 months", "5m", "P", "PT", "P1", "A1", "31feb2022"] {
        assert_eq!(read_one(code), format!("{code:?}"));
    }
}

#[test]
fn a_code_that_looks_like_a_period_stays_a_code_among_others() {
    let seasons = load(cycling(&["2010-11", "2011-12", "2012-13", "2013-14"]), "");
    assert_eq!((seasons.profile.columns[1].cardinality, seasons.warnings().count()), (Some(4), 0));
    let mut months = vec!["2022m1"; 19];
    months.push("soon");
    assert_notice(&warnings(cycling(&months), ""), &["\"x\"", "mixes dates", "\"soon\"", "`missing`"]);
}

#[test]
fn one_encoding_is_detected_for_the_whole_file() {
    for (encoding, towns) in [
        (encoding_rs::SHIFT_JIS, ["東京都", "大阪府", "さいたま市"]),
        (encoding_rs::WINDOWS_1251, ["Москва", "Новосибирск", "Казань"]),
        (encoding_rs::WINDOWS_1252, ["São Paulo", "Zürich", "Besançon"]),
    ] {
        let bytes = encoding.encode(&cycling(&towns)).0.into_owned();
        assert_eq!(column(&table(&bytes, ""), 1), column(&table(cycling(&towns), ""), 1));
        assert_notice(&warnings(&bytes, ""), &[encoding.name(), towns[0], "`encoding`"]);
        assert_eq!(warnings(&bytes, &format!("encoding = '{}'", encoding.name())), [""; 0]);
    }
    assert_refused(b"x,y\n\xc3\xa9,a\n\xe9,b\n", "encoding = 'utf-8'", &["line 3", "not UTF-8"]);
}

#[test]
fn quotes_escapes_and_comment_marks() {
    assert_eq!(column(&table("x,y\na\\,b,p\n\\N,q\nc\\\\,p\n", ""), 0), r#""a,b" ? "c\\""#);
    assert_eq!(column(&table("x,y\n\"C:\\\",p\n", ""), 0), r#""C:\\""#);
    assert_eq!(column(&table("x,y\n'it\\'s, so',p\nb,q\nc,q\n", ""), 0), r#""it's, so" "b" "c""#);
    assert_eq!(column(&table("x,y\n\"a,p\n'b',q\n", "quote = 'none'"), 0), r#""\"a" "'b'""#);
    for (header, name) in [("# a,y", "a"), ("#,y", "#"), ("# of rooms,y", "# of rooms")] {
        assert_eq!(table(format!("{header}\n1,2\n3,4\n"), "").names().next(), Some(name));
    }
    assert_eq!(load("# a,b\n5,2\n3,4\n", "target = '# a'").target, "a");
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_folder_of_parts_has_their_rows_in_order_and_its_partitions_as_columns() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| read_table(Input::File(&folder.path().join(name)), &entry(""));
    let part = |name: &str, cells| write_frame(&Frame { columns: vec![(name.into(), cells)] }).unwrap();
    let text = |text: &str| Column::Text(vec![Some(text.into())]);
    for (path, cells) in [("year=9", text("b")), ("year=10", text("a")), ("year=11", Column::Int(vec![None]))] {
        write(&folder.path().join("hive").join(path).join("0.parquet"), part("y", cells));
    }
    let hive = read("hive").unwrap();
    assert_eq!([column(&hive, 0), column(&hive, 1)], ["9 10 11", r#""b" "a" ?"#]);
    write(&folder.path().join("hive/year=12/0.parquet"), part("z", text("a")));
    assert_says(&read("hive").unwrap_err().message, &["year=12", "columns are not"]);

    write(&folder.path().join("csv/part-2.csv"), "x,y\n1,a");
    write(&folder.path().join("csv/part-10.csv.gz"), gzip("x,y\n2,b\n"));
    write(&folder.path().join("csv/_SUCCESS"), "");
    assert_eq!(column(&read("csv").unwrap(), 0), "1 2");
}

#[test]
fn a_zip_archive_must_hold_one_table() {
    let zipped = |names: &[&str]| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut archive, b"x,y\n1,a\n").unwrap();
        }
        archive.finish().unwrap().into_inner()
    };
    assert_eq!(table(zipped(&["d/t.csv", "d/README.txt", "d/paper.pdf", "__MACOSX/d/._t.csv"]), "").rows, 1);
    assert_refused(zipped(&["train.csv", "test.csv"]), "", &["several tables", "\"train.csv\", \"test.csv\""]);
    assert_refused(zipped(&["mimetype", "content.xml"]), "", &["ods file is damaged"]);
}

#[test]
fn the_task_is_inferred_only_where_the_target_leaves_no_doubt() {
    let with_target = |label: fn(usize) -> String| csv("x,y", 200, |row| format!("{},{}", row % 7, label(row)));
    let infer = |label| try_load(with_target(label), "infer_task = true");
    assert_eq!(infer(|row| (row % 2).to_string()).unwrap().task, Task::Binary);
    assert_eq!(infer(|row| format!("c{}", row % 3)).unwrap().task, Task::Multiclass);
    assert_eq!(infer(|row| (row * 3).to_string()).unwrap().task, Task::Regression);
    assert_notice(&infer(|row| format!("{}.5", row % 4)).unwrap().notices, &["task is regression", "`task`"]);
    assert_says(&infer(|row| (row % 5 * 2).to_string()).unwrap_err(), &["classes or a quantity", "`task`"]);
    assert_says(&infer(|row| (row % 26).to_string()).unwrap_err(), &["26 distinct values"]);
}

#[test]
fn a_proposal_prefers_a_column_that_is_named_as_a_target() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (header, target, is_task_doubtful) in [("Class,a,b", "Class", false), ("y,x,b", "b", true)] {
        fs::write(&file, csv(header, 30, |row| format!("{},{},{}", row % 2, row % 7, row % 3))).unwrap();
        let proposal = Proposal::new(file.path(), &entry("infer_task = true")).unwrap();
        assert_eq!((proposal.dataset.target.as_str(), proposal.is_task_doubtful), (target, is_task_doubtful));
    }
}
