//! What an analysis starts from, and why it can be refused.

use coppice_study::file::AnalysisSettings;
use coppice_study::{CHARACTERISTICS, Column, Frame, MORE_CHARACTERISTICS, StudyRecord};

/// What is known beside the results.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// `datasets.csv`. Without it there are no clusters.
    pub characteristics: Option<Frame>,
    /// `study.json`, which has each dataset's column profiles, the skipped datasets and the failed jobs.
    pub record: Option<StudyRecord>,
}

/// Rows are counted from 1, after the header.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AnalysisError {
    #[error("the {table} table has no column `{column}`; it needs {needs}")]
    NoColumn { table: &'static str, column: String, needs: &'static str },
    #[error("row {row} of the {table} table has {found} in column `{column}`, which needs {needs}")]
    BadCell { table: &'static str, row: usize, column: String, found: String, needs: &'static str },
    #[error("rows {0} and {1} of the results table are the same result; remove one, or give them different repeats")]
    SameResult(usize, usize),
    #[error("the datasets table has two rows for {0:?}; remove one")]
    SameDataset(String),
    #[error("which column holds the score? Name one with --metric{0}")]
    WhichMetric(String),
    #[error("is a higher or a lower `{0}` better? Say --better higher or --better lower")]
    WhichWay(String),
    #[error("{0}")]
    BadSetting(String),
}

impl AnalysisError {
    pub(crate) fn which_metric(candidates: impl Iterator<Item = impl ToString>) -> Self {
        let list = crate::text::list(candidates);
        Self::WhichMetric(if list.is_empty() { list } else { format!("; there are {list}") })
    }
}

impl Input {
    /// The study's own settings, or the default ones.
    pub fn settings(&self) -> AnalysisSettings {
        self.record.as_ref().map(|record| record.study.analysis.clone()).unwrap_or_default()
    }

    pub fn of_study(record: StudyRecord) -> Self {
        let mut datasets: Vec<_> = record.study.datasets.iter().collect();
        datasets.sort_by_key(|dataset| &dataset.name);
        let names = Column::Text(datasets.iter().map(|dataset| Some(dataset.name.clone())).collect());
        let mut columns = vec![("dataset".to_owned(), names)];
        for name in CHARACTERISTICS.into_iter().chain(MORE_CHARACTERISTICS) {
            let cells = datasets.iter().map(|dataset| dataset.profile.characteristics.get(name).copied());
            columns.push((name.to_owned(), Column::floats(cells)));
        }
        Self { characteristics: Some(Frame { columns }), record: Some(record) }
    }
}
