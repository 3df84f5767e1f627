//! Why a run could not be trained.

use coppice_learner::ParamError;

use crate::library::LightgbmError;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error("the tree counts of a run must rise from 1 or more")]
    BadCounts,
    #[error("{source} (with {params:?})")]
    Lightgbm { params: String, source: LightgbmError },
}

impl TrainError {
    /// Whether another attempt would fail the same way. LightGBM is deterministic, so only a lack of memory may pass.
    pub fn is_bad_parameter(&self) -> bool {
        !matches!(self, Self::Lightgbm { source, .. } if source.is_out_of_memory())
    }
}
