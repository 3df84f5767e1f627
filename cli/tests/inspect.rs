//! The commands that look at data: `inspect`, `init` and `openml`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use coppice_study::{CHARACTERISTICS, StudyFile, Task};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The exit status, stdout and stderr.
fn coppice(folder: &Path, args: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coppice"));
    let output =
        command.args(args).current_dir(folder).env("COPPICE_OPENML_CACHE", folder.join("cache")).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn folder_with(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let row = |row: usize| {
        format!(
            "{};{},5;{};{}\n",
            row + 1,
            row * 37 % 101,
            ["north", "south", ""][row % 3],
            ["no", "yes"][row * 7 % 11 / 7]
        )
    };
    fs::write(
        folder.path().join(name),
        format!("Sales\nid;price;region;sold\n{}", String::from_iter((0..90).map(row))),
    )
    .unwrap();
    folder
}

#[test]
fn inspect_shows_the_columns_and_every_guess() {
    let (status, stdout, _) = coppice(folder_with("sales.csv").path(), &["inspect", "sales.csv"]);
    assert_eq!(status, 0);
    insta::assert_snapshot!(stdout, @r#"
    rows      90 (30 with a missing value)
    features  2
    target    "sold", binary: "yes" against "no"
    split     63 rows to train, 27 to test

    column  kind         missing  distinct  min  median    max  skewness
    price   numeric            0        90  0.5      50  100.5    0.0034
    region  categorical       30         2

    num_rows                               90
    num_features                            2
    mean_skewness                      0.0034
    mean_variance                      0.6667
    num_categorical                         1
    sum_cardinality_over_categorical        1
    categorical_ratio                     0.5
    numeric_ratio                         0.5
    boolean_ratio                           0
    constant_ratio                          0
    class_entropy                      0.9481
    minority_share                     0.3667
    dimensionality                     0.0222
    mean_kurtosis                     -1.1989
    missing_share                      0.1667

    Guesses and notices (a `key` in the study file, or its --flag, overrides each):
      values are separated by ";" (`delimiter`)
      1 row above line 2 skipped as a title (`skip_rows`)
      a comma is the decimal mark in "price" (`decimal`)
      the target is the last column, "sold" (`target`)
      dropped "id": a row number (`keep`)
      the positive class is "yes", the rarer one (`positive`)
    "#);
}

#[test]
fn inspect_as_json() {
    let (_, stdout, _) =
        coppice(folder_with("sales.csv").path(), &["inspect", "sales.csv", "--target", "SOLD", "--json"]);
    let found: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((&found["rows"], &found["target"]), (&json!(90), &json!("sold")));
    assert!(CHARACTERISTICS.iter().all(|&name| found["characteristics"][name].is_number()));
    assert_eq!(
        ["name", "kind", "missing"].map(|key| found["columns"][1][key].clone()),
        [json!("region"), json!("categorical"), json!(30)]
    );
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let folder = folder_with("sales.csv");
    for (args, cause) in [
        (&["inspect", "none.csv"][..], "none.csv: there is no such file"),
        (&["inspect", "."], "folder"),
        (&["inspect", "sales.csv", "--target", "sould"], "did you mean \"sold\"?"),
        (&["inspect", "sales.csv", "--target", "zzzzz"], "no such column; the columns are"),
        (&["inspect", "sales.csv", "--task", "clustering"], "`multiclass`"),
        (&["inspect", "sales.csv", "--filter"], "fails the filter"),
        (&["init", "none.csv"], "none.csv is not a file"),
    ] {
        let (status, stdout, stderr) = coppice(folder.path(), args);
        assert_eq!((status, stdout.as_str()), (2, ""));
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn init_writes_a_study_that_prepares() {
    let name = "it's \"odd\" [1].csv";
    for (flags, task) in [
        (&["--delimiter", ";", "--encoding", "utf8", "--drop", "id"][..], None),
        (&["--target", "price"], Some(Task::Regression)),
    ] {
        let folder = folder_with(name);
        assert_eq!(coppice(folder.path(), &[&["init", name], flags].concat()).0, 0);
        let file = StudyFile::parse(&fs::read_to_string(folder.path().join("study.toml")).unwrap()).unwrap();
        assert_eq!((file.datasets[0].task, file.datasets[0].delimiter.is_some()), (task, task.is_none()));
        let study =
            coppice_prepare::prepare_study(&file, folder.path(), &folder.path().join("spool"), &mut |_| {}).unwrap();
        assert_eq!((study.name.as_str(), study.results_total()), ("it's \"odd\" [1]", 2646));
    }
}

#[test]
fn init_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("study.toml");
    assert_eq!(coppice(folder.path(), &["init"]).0, 0);
    StudyFile::parse(&fs::read_to_string(&path).unwrap()).unwrap();
    fs::write(&path, "mine").unwrap();
    assert_eq!((coppice(folder.path(), &["init"]).0, fs::read_to_string(&path).unwrap()), (2, "mine".to_owned()));
}

#[test]
fn openml_lists_what_a_filter_matches() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        let head: Vec<_> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let rows = json!([{ "name": "NumberOfInstances", "value": "1500.0" }]);
        let body = json!({ "data": { "dataset": [{ "did": 31, "name": "credit", "quality": rows }, { "did": "3", "name": "chess" }] } });
        write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}").unwrap();
        head[0].clone()
    });
    let (_, stdout, _) =
        coppice(tempfile::tempdir().unwrap().path(), &["openml", "--max-rows", "2000", "--openml-url", &url]);
    insta::assert_snapshot!(stdout, @r"
    id  name    rows  features  classes  rows with missing
    3   chess      ?         ?        ?                  ?
    31  credit  1500         ?        ?                  ?
    ");
    assert!(server.join().unwrap().contains("/number_classes/2/number_instances/1000..2000/"));
}

#[test]
fn init_shows_each_target_and_takes_a_table_of_them() {
    let folder = folder_with("sales.csv");
    fs::copy(folder.path().join("sales.csv"), folder.path().join("more.csv")).unwrap();
    fs::write(folder.path().join("targets.csv"), "file,target,drop\nsales.csv,,\nmore.csv,price,sold\n").unwrap();
    let (_, stdout, _) = coppice(folder.path(), &["init", "--targets", "targets.csv"]);
    insta::assert_snapshot!(stdout, @r#"
    file       target   task        values              why this target
    sales.csv  "sold"   binary      "yes" against "no"  only because it is last
    more.csv   "price"  regression  numbers             as given

    wrote study.toml; check each `target` and `task`, then: coppice run study.toml
    "#);
    let file = StudyFile::parse(&fs::read_to_string(folder.path().join("study.toml")).unwrap()).unwrap();
    assert_eq!((file.datasets[1].task, &file.datasets[1].drop[..]), (Some(Task::Regression), &["sold".to_owned()][..]));
}

#[test]
fn warnings_reach_the_json() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("few.csv"), "x,y\n5,a\n3,b\n8,a\n2,b\n").unwrap();
    let (_, stdout, _) = coppice(folder.path(), &["inspect", "few.csv", "--json"]);
    let found: Value = serde_json::from_str(&stdout).unwrap();
    assert!(found["warnings"][0].as_str().unwrap().starts_with("scores will be noisy"), "{stdout}");
}
