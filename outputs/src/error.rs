//! How reading or writing an output folder fails.

use std::io;
use std::path::{Path, PathBuf};

use crate::names::{RESULTS_CSV, RESULTS_PARQUET};

pub type Result<T> = std::result::Result<T, OutputError>;
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: Cause },
    #[error("cannot use {} (without it, the results can still be analysed): {source}", path.display())]
    BadRecord { path: PathBuf, source: Cause },
    #[error("refusing to write {name:?}, which leads out of {}", folder.display())]
    LeadsOut { name: String, folder: PathBuf },
    #[error("{} is not a folder; give the folder that holds {RESULTS_CSV}", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} has no {RESULTS_CSV} or {RESULTS_PARQUET}; `coppice run` and `coppice export` write them", .0.display())]
    NoResults(PathBuf),
    #[error(transparent)]
    Table(#[from] coppice_read::DataError),
}

impl OutputError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Write { path: path.to_owned(), source }
    }

    pub(crate) fn reading(path: &Path, source: impl Into<Cause>) -> Self {
        Self::Read { path: path.to_owned(), source: source.into() }
    }
}
