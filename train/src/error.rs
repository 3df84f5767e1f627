//! Why a run could not be trained.

use coppice_learner::{Conflict, ParamError};

use crate::library::LightgbmError;
use crate::{Blame, PythonError};

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error(transparent)]
    Task(#[from] Conflict),
    #[error("the tree counts of a run must rise from 1 or more")]
    BadCounts,
    #[error("{source} (with {params:?})")]
    Lightgbm { params: String, source: LightgbmError },
    #[error("{source} (with {params:?})")]
    Python { params: String, source: PythonError },
    /// Python failed outside any one run.
    #[error(transparent)]
    NoPython(#[from] PythonError),
}

impl TrainError {
    /// LightGBM is deterministic, so of its errors only a lack of memory may pass.
    pub fn blame(&self) -> Blame {
        match self {
            Self::Lightgbm { source, .. } if source.is_out_of_memory() => Blame::Memory,
            Self::Python { source, .. } | Self::NoPython(source) => source.blame(),
            _ => Blame::Run,
        }
    }
}
