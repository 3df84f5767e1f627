//! What can go wrong in fitting and predicting.

use std::io;
use std::path::PathBuf;

use coppice_read::DataError;
use coppice_study::{Metric, Task};

#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error("{metric} is not a metric of a {task} task; choose another --metric")]
    WrongMetric { metric: Metric, task: Task },
    #[error("--threshold is for a binary task, and this one is {0}; leave it out")]
    NoThreshold(Task),
    #[error("the rows cannot be cut into folds; add rows, or give --group or --time a column with more values")]
    NoFolds,
    /// In the words of the fitter, or of the model.
    #[error("{0}")]
    Refused(String),
    #[error("cannot read {}: {cause}; name a folder that `coppice recommend --fit` wrote, or fit it again", path.display())]
    UnreadableModel { path: PathBuf, cause: String },
    #[error("the column {0:?} would stand twice in the predictions; leave it out of --keep")]
    SameColumn(String),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("cannot run the process that holds LightGBM: {0}")]
    Process(#[from] io::Error),
    #[error("the process that holds LightGBM {0}\nhint: if it ran out of memory, use fewer --slots or fewer rows")]
    Died(coppice_process::Exit),
}

impl FitError {
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Data(error) => error.is_bad_input(),
            Self::Process(_) | Self::Died(_) => false,
            Self::WrongMetric { .. }
            | Self::NoThreshold(_)
            | Self::NoFolds
            | Self::Refused(_)
            | Self::UnreadableModel { .. }
            | Self::SameColumn(_) => true,
        }
    }
}
