//! Studies without data.

use coppice_study::*;

pub const HEAD: &str = "name = \"s\"\n[[datasets]]\npath = \"a.csv\"\n";

/// The study of `tables`, with one dataset of ten numeric columns for each row count.
pub fn study(tables: &str, rows: &[u64]) -> Study {
    let file = StudyFile::parse(&format!("{HEAD}{tables}")).unwrap();
    let column = ColumnProfile {
        name: "x".to_owned(),
        kind: ColumnKind::Numeric,
        missing: 0,
        infinite: 0,
        distinct: 1000,
        mean: None,
        percentiles: None,
        skewness: None,
        kurtosis: None,
        cardinality: None,
        variability: None,
    };
    let dataset = |&rows: &u64| Dataset {
        name: format!("d{rows}"),
        source: "a.csv".to_owned(),
        family: None,
        task: Task::Binary,
        target: "y".to_owned(),
        classes: vec!["no".to_owned(), "yes".to_owned()],
        profile: Profile { rows, columns: vec![column.clone(); 10], ..Profile::default() },
        notices: Vec::new(),
        space: file.space.axes(rows),
        splits: vec![SplitInfo {
            hash: format!("{rows:064x}").parse().unwrap(),
            train_rows: rows as usize * 7 / 10,
            test_rows: rows as usize * 3 / 10,
            half_a_rows: rows as usize * 3 / 20,
            categorical: Vec::new(),
            cutoff: None,
        }],
    };
    let study = file.resolve(rows.iter().map(dataset).collect(), Vec::new());
    study.check().unwrap();
    study
}

pub fn values(study: &Study, parameter: &str) -> Vec<String> {
    let axis = study.datasets[0].space.iter().find(|axis| axis.name == parameter).unwrap();
    axis.values.iter().map(ToString::to_string).collect()
}
