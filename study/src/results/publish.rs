//! What stands between the coordinator, which has a study's rows, and the code that makes files of them.

use std::io;
use std::path::PathBuf;

use super::{Batch, StudyRecord};

/// Makes output folders.
pub trait Publisher: Send + Sync {
    fn draft(&self) -> io::Result<Box<dyn Draft>>;

    /// The files that need no analysis, the most wanted first.
    fn table_names(&self) -> &[&str];

    /// The name and text of a file that stands in for a failed analysis. Without one, the failure fails an export.
    fn explain(&self, failure: &AnalysisFailure) -> Option<(String, String)>;
}

/// One study's files while they are made. Every call blocks, and dropping it removes the files.
pub trait Draft: Send {
    fn add(&mut self, batch: Batch) -> io::Result<()>;

    /// Ends the tables, and returns those that there are in the order of [`Publisher::table_names`].
    fn finish_tables(&mut self, record: &StudyRecord) -> io::Result<Vec<OutputFile>>;

    /// Analyses the finished tables. It stops soon after `is_cancelled` first holds.
    fn analyse(&mut self, is_cancelled: &dyn Fn() -> bool) -> io::Result<Result<Vec<OutputFile>, AnalysisFailure>>;
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    /// Its path in the output folder, with `/` between its parts.
    pub name: String,
    /// Where it is meanwhile.
    pub location: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; {}", kind.cure())]
pub struct AnalysisFailure {
    pub kind: FailureKind,
    pub cause: String,
}

/// How an analysis failed, which decides the cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The study's settings or results cannot be analysed, and another try would end the same way.
    Refused,
    OutOfMemory,
    TimedOut,
    /// It was stopped from outside, as when its machine shuts down.
    Interrupted,
    /// Any other end, and any kind that a later release adds.
    Crashed,
}

impl FailureKind {
    const ALL: [Self; 5] = [Self::Refused, Self::OutOfMemory, Self::TimedOut, Self::Interrupted, Self::Crashed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::OutOfMemory => "out_of_memory",
            Self::TimedOut => "timed_out",
            Self::Interrupted => "interrupted",
            Self::Crashed => "crashed",
        }
    }

    pub fn from_name(name: &str) -> Self {
        Self::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or(Self::Crashed)
    }

    /// What the user can do about it.
    pub fn cure(self) -> &'static str {
        match self {
            Self::Refused => "correct the study's [analysis] table, or give `coppice analyze` other settings",
            Self::OutOfMemory => {
                "give it more memory (see --analysis-memory) and `coppice retry`, \
                 or run `coppice analyze` on an export on a larger machine"
            }
            Self::TimedOut | Self::Interrupted => "`coppice retry` starts it again",
            Self::Crashed => "`coppice retry` starts it again; if it fails again, please report it with results.csv",
        }
    }

    pub fn because(self, cause: impl Into<String>) -> AnalysisFailure {
        AnalysisFailure { kind: self, cause: cause.into() }
    }
}
