//! How reading or writing an output folder fails.

use std::io;
use std::path::{Path, PathBuf};

use crate::names::{RESULTS_CSV, RESULTS_PARQUET};

const MOST_NAMED: usize = 5;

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
    #[error("{}", in_the_way(.0))]
    InTheWay(Vec<PathBuf>),
    #[error("{} cannot be a folder; name another with --out", .0.display())]
    NoFolderToWrite(PathBuf),
    #[error(
        "{} is not a whole model: {name} is missing, changed or from another fit, as when a fit is cut short\n\
         hint: fit it again, or put back the whole folder",
        folder.display()
    )]
    NotWhole { folder: PathBuf, name: String },
    #[error("{} is not a folder; give the folder that holds {RESULTS_CSV}", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} has no {RESULTS_CSV} or {RESULTS_PARQUET}; `coppice run` and `coppice export` write them", .0.display())]
    NoResults(PathBuf),
    #[error(transparent)]
    Table(#[from] coppice_read::DataError),
}

fn in_the_way(paths: &[PathBuf]) -> String {
    let named = Vec::from_iter(paths.iter().take(MOST_NAMED).map(|path| path.display().to_string())).join(", ");
    let (more, them) = match paths.len() {
        1 => (String::new(), "it"),
        ..=MOST_NAMED => (String::new(), "them"),
        count => (format!(" and {} more", count - MOST_NAMED), "them"),
    };
    format!(
        "this would replace {named}{more}, which Coppice did not write or you have changed since\n\
         hint: move or delete {them}, or write somewhere else"
    )
}

impl OutputError {
    /// Whether the cure is for the user to name another place, or to mend the one that they named.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::InTheWay(_) | Self::NoFolderToWrite(_) | Self::NotWhole { .. })
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| Self::Write { path: path.to_owned(), source }
    }

    pub(crate) fn reading(path: &Path, source: impl Into<Cause>) -> Self {
        Self::Read { path: path.to_owned(), source: source.into() }
    }
}
