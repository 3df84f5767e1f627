//! Bad values under `[[datasets]]` and `[split]` are refused with their line.

use coppice_study::StudyFile;
use coppice_study::file::{Levels, OpenmlChoice};

use crate::support::assert_says;

#[test]
fn a_bad_value_is_refused_with_its_line() {
    for (keys, line, cause) in [
        ("tagret = 'y'", 4, "did you mean `target`"),
        ("target = ['y', 'z']", 4, "one name"),
        ("delimiter = ';;'", 4, "one character"),
        ("decimal = ';'", 4, "unknown value"),
        ("encoding = 'klingon'", 4, "unknown encoding"),
        ("name = ''", 4, "1 to 100"),
        ("filter = { min_row = 5 }", 4, "did you mean `min_rows`"),
        ("filter = { max_missing = 20 }", 4, "share"),
        ("filter = { max_rows = 5 }", 4, "above its `max_rows`"),
        ("openml = [3, -1]", 4, "dataset ids"),
        ("openml = 3", 2, "give one of"),
        ("time = 't'\nsplit_column = 's'", 2, "keep one"),
        ("[[datasets]]\nopenml = 'search'", 4, "`limit`"),
        ("[split]\ntest_fraction = 1", 5, "below 1"),
        ("[split]\ntest_fraction = nan", 5, "below 1"),
        ("[split]\nrepeats = 0", 5, "from 1"),
        ("[split]\nfolds = 1", 5, "from 2"),
    ] {
        let error = StudyFile::parse(&format!("name = 't'\n[[datasets]]\npath = 'p'\n{keys}\n")).unwrap_err();
        assert_says(&error.to_string(), &[&format!("line {line}:"), cause]);
    }
}

#[test]
fn the_thesis_example_is_the_thesis() {
    let file = StudyFile::parse(include_str!("../../../examples/thesis.toml")).unwrap();
    let ids = file.datasets.iter().flat_map(|entry| match &entry.openml {
        Some(OpenmlChoice::Ids(ids)) => ids.clone(),
        _ => Vec::new(),
    });
    assert_eq!(ids.collect::<std::collections::BTreeSet<_>>().len(), 70);
    assert_eq!((file.split.stratify, file.analysis.clusters, file.analysis.levels), (false, Some(6), Levels::Value));
    let named: Vec<_> = file.datasets.iter().filter_map(|entry| entry.name.clone()).collect();
    assert_eq!((named.len(), &named), (5, &file.analysis.exclude));
}
