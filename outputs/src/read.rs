//! Reading an output folder back, for an analysis.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use coppice_analysis::{Input, csv};
use coppice_study::results::{LEAVES, SECONDS};
use coppice_study::{Frame, STUDY_FORMAT, StudyError, StudyRecord};

use crate::error::{Cause, OutputError, Result};
use crate::frame::read_frame;
use crate::names::{COSTS, DATASETS, RESULTS_CSV, RESULTS_PARQUET, STUDY};

/// The arguments of [`coppice_analysis::analyze`].
pub struct Tables {
    /// With the columns `leaves` and `seconds` of `costs.csv`, if that has the same rows.
    pub results: Frame,
    pub input: Input,
}

/// Only the results table has to be there.
pub fn read(folder: &Path) -> Result<Tables> {
    if !folder.is_dir() {
        return Err(OutputError::NotAFolder(folder.to_owned()));
    }
    let parquet_path = folder.join(RESULTS_PARQUET);
    let mut results = match table(&folder.join(RESULTS_CSV))? {
        Some(results) => results,
        None if parquet_path.exists() => read_frame(&parquet_path)?,
        None => return Err(OutputError::NoResults(folder.to_owned())),
    };
    if let Some(costs) = table(&folder.join(COSTS))? {
        join_costs(&mut results, costs);
    }
    let (record, characteristics) = (read_record(folder)?, table(&folder.join(DATASETS))?);
    Ok(Tables { results, input: Input { characteristics, record } })
}

/// Rows are matched by their place, so the costs are left out once a user has filtered or sorted either table.
fn join_costs(results: &mut Frame, costs: Frame) {
    let (amounts, keys): (Vec<_>, Vec<_>) =
        costs.columns.into_iter().partition(|(name, _)| [LEAVES, SECONDS].contains(&name.as_str()));
    let has_same_rows = keys.iter().all(|(name, key)| results.column(name) == Some(key));
    if !keys.is_empty() && has_same_rows && amounts.iter().all(|(name, _)| results.column(name).is_none()) {
        results.columns.extend(amounts);
    }
}

/// The folder's `study.json`, if it has one.
pub fn read_record(folder: &Path) -> Result<Option<StudyRecord>> {
    let path = folder.join(STUDY);
    let json = if_present(&path, fs::read(&path))?;
    json.map(|json| parse_record(&json).map_err(|source| OutputError::BadRecord { path, source })).transpose()
}

fn if_present<T>(path: &Path, opened: io::Result<T>) -> Result<Option<T>> {
    match opened {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| OutputError::reading(path, error)),
    }
}

fn table(path: &Path) -> Result<Option<Frame>> {
    let file = if_present(path, File::open(path))?;
    file.map(|file| csv::read(file).map_err(|error| OutputError::reading(path, error))).transpose()
}

fn parse_record(json: &[u8]) -> std::result::Result<StudyRecord, Cause> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    // A newer study may not parse at all, and its format says why.
    let Versioned { format } = serde_json::from_slice(json)?;
    if format > STUDY_FORMAT {
        return Err(StudyError::Newer(format).into());
    }
    let record: StudyRecord = serde_json::from_slice(json)?;
    record.study.check()?;
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_join_only_the_rows_that_they_were_written_for() {
        let has_seconds = |results: &str| {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join(COSTS), "dataset,node,leaves,seconds\na,defaults,7,0.5\nb,defaults,9,2\n")
                .unwrap();
            fs::write(folder.path().join(RESULTS_CSV), format!("dataset,node,test_auc\n{results}")).unwrap();
            read(folder.path()).unwrap().results.column(SECONDS).is_some()
        };
        assert!(has_seconds("a,defaults,0.8\nb,defaults,0.9\n"));
        assert!(!has_seconds("b,defaults,0.9\na,defaults,0.8\n"));
        assert!(!has_seconds("a,defaults,0.8\n"));
    }
}
