//! Whole studies of files: globs, names, and what is skipped or stops the study.

use std::fs::{self, File};

use coppice_prepare::prepare_study;
use coppice_read::DataError;
use coppice_study::{Split, Study, StudyFile};
use tempfile::TempDir;

use crate::support::*;

fn good(variety: usize) -> String {
    csv("x,c,y", 60, |row| format!("{},{},{}", row * row % variety, ["u", "v", "w"][row % 3], row % 2))
}

fn prepare(files: &[(&str, String)], study: &str) -> (Result<Study, DataError>, TempDir) {
    let folder = tempfile::Builder::new().prefix("odd [1]").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let file = StudyFile::parse(&format!("name = 't'\n{study}")).unwrap();
    (prepare_study(&file, folder.path(), &folder.path().join("spool"), &mut |_| {}), folder)
}

fn names(study: &Study) -> Vec<&str> {
    study.datasets.iter().map(|dataset| dataset.name.as_str()).collect()
}

#[test]
fn splits_are_spooled_under_their_hash() {
    let study = "native_categorical = true\ndatasets = [{ path = 'a.v2.CSV', family = 'f' }]\nsplit = { repeats = 2, folds = 2 }";
    let (study, folder) = prepare(&[("a.v2.CSV", good(11))], study);
    let dataset = &study.unwrap().datasets[0];
    assert_eq!((dataset.name.as_str(), dataset.family.as_deref(), dataset.space.len()), ("a.v2", Some("f"), 3));
    assert_eq!(fs::read_dir(folder.path().join("spool")).unwrap().count(), 4);
    for info in &dataset.splits {
        let split =
            Split::read(File::open(folder.path().join("spool").join(info.hash.as_str())).unwrap(), &info.hash).unwrap();
        assert_eq!((split.train.rows(), split.half_a_rows, split.categorical), (30, info.half_a_rows, vec![1]));
    }
}

#[test]
fn a_glob_skips_what_it_cannot_use_and_yields_to_a_files_own_entry() {
    let files =
        [("d/a.csv", good(11)), ("d/b[1].csv", good(13)), ("d/c.csv", good(17) + "1\n"), ("d/.hidden.csv", good(19))];
    let study = prepare(&files, "datasets = [{ path = 'd/*.csv' }, { path = './d/b[1].csv', drop = 'c' }]").0.unwrap();
    assert_eq!(names(&study), ["a", "b[1]"]);
    assert_eq!((study.datasets[0].source.as_str(), study.datasets[1].profile.columns.len()), ("d/a.csv", 1));
    assert_eq!((study.skipped.len(), study.skipped[0].source.as_str()), (1, "d/c.csv"));
    assert_says(&study.skipped[0].reason, &["line 62", "1 value"]);
}

#[test]
fn every_problem_of_named_datasets_is_listed_at_once() {
    let files = [("a.csv", good(11) + "1\n"), ("b.csv", good(13))];
    let study = "datasets = [{ path = 'a.csv' }, { path = 'b.csv' }, { path = 'b.csv', target = 'z' }, { path = 'no.csv' }, { path = '*.arff' }]";
    let error = prepare(&files, study).0.unwrap_err();
    assert!(error.is_bad_input());
    let parts =
        ["4 datasets", "a.csv: line 62", "b.csv: `target`", "no.csv: there is no such file", "*.arff: no file matches"];
    assert_says(&error.to_string(), &parts);
}

#[test]
fn failing_the_filter_skips_a_dataset_unless_none_is_left() {
    let files = [("a.csv", good(11)), ("b.csv", good(13))];
    let study = prepare(&files, "datasets = [{ path = 'a.csv', filter = true }, { path = 'b.csv' }]").0.unwrap();
    assert_says(&study.skipped[0].reason, &["fails the filter", "60 rows"]);
    let error = prepare(&files, "datasets = [{ path = '*.csv', filter = true }]").0.unwrap_err();
    assert_says(&error.to_string(), &["a.csv: it fails the filter", "b.csv: it fails the filter"]);
}

#[test]
fn two_datasets_with_one_name_are_told_apart() {
    let files = [("p/a.csv", good(11)), ("q/A.csv", good(11)), ("b.csv", good(13))];
    let study = prepare(&files, "datasets = [{ path = '*/*.csv' }, { path = 'b.csv', name = 'a-2' }]").0.unwrap();
    assert_eq!(names(&study), ["a", "A-3", "a-2"]);
    assert_notice(&study.datasets[1].notices, &["named \"A-3\""]);
    assert_notice(&study.datasets[1].notices, &["warning: the same table as dataset \"a\""]);
    let error =
        prepare(&files, "datasets = [{ path = 'p/a.csv', name = 'n' }, { path = 'b.csv', name = 'n' }]").0.unwrap_err();
    assert_says(&error.to_string(), &["two datasets have this `name`"]);
}

#[test]
fn a_spool_that_cannot_be_written_is_not_the_inputs_fault() {
    let error =
        prepare(&[("a.csv", good(11)), ("spool", String::new())], "datasets = [{ path = '*.csv' }]").0.unwrap_err();
    assert!(!error.is_bad_input());
}
