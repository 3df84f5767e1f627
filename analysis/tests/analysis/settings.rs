//! The `[analysis]` table of the study file.

use coppice_study::{StudyFile, Task};

use crate::tables::*;

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    let cases = [
        ("clusters = 0", "must be 1 or more"),
        ("clip = 0.5", "must be at least 0 and below 0.5"),
        ("clip = nan", "must be at least 0 and below 0.5"),
        ("levels = 'values'", "did you mean `value`?"),
        ("clustering = 'k-means'", "did you mean `kmeans`?"),
        ("metrics = ['log_loss']", "did you mean `logloss`?"),
        ("characteristics = ['num_row', 'num_rows']", "did you mean `num_rows`?"),
        ("exlude = []", "did you mean `exclude`?"),
    ];
    for (setting, message) in cases {
        let error =
            StudyFile::parse(&format!("name = 'x'\n[[datasets]]\npath = 'x'\n[analysis]\n\n{setting}")).unwrap_err();
        assert_eq!(error.line, 6, "{error}");
        assert_says(&error.message, message);
    }
}

#[test]
fn a_study_chooses_its_metrics_and_characteristics() {
    let tables = "[space]\nmax_depth = [3, 5]\n[analysis]\nclusters = 2\nclip = 0\n\
                  metrics = ['average_precision', 'auc']\ncharacteristics = ['class_entropy']";
    let mut study = study(tables, [1000, 1000, 9000, 9000].map(|rows| (Task::Binary, rows)));
    for (index, dataset) in study.datasets.iter_mut().enumerate() {
        dataset.profile.characteristics.insert("class_entropy".to_owned(), (index % 2) as f64);
    }
    let part = &analysed(&run(&study, |_, _| Some(0.1))).parts[0];
    assert_eq!(Vec::from_iter(part.metrics.iter().map(|metric| &*metric.name)), ["average_precision", "auc"]);
    assert_eq!(Vec::from_iter(part.datasets.iter().map(|dataset| dataset.cluster)), [1, 2, 1, 2].map(Some));
    assert_eq!(part.scenarios[0].clip, None);
}
