//! A metric that a user's own Python function computes.

use coppice_learner::{Function, Learner, Metric, Tool};
use serde::{Deserialize, Serialize};

/// One `[[metrics]]` entry of the study file. It goes by its function's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnMetric {
    pub function: Function,
    pub higher_is_better: bool,
    /// The hash of its code, which the command that reads the study file fills in.
    #[serde(default)]
    pub version: String,
}

impl OwnMetric {
    pub fn name(&self) -> &str {
        self.function.name()
    }

    pub fn tool(&self) -> Tool {
        Tool { name: Learner::Own(self.function.clone()), version: self.version.clone() }
    }

    /// Whether Coppice or one of the `earlier` metrics has its name, and so its columns.
    pub fn has_taken_name(&self, earlier: &[Self]) -> bool {
        Metric::from_name(self.name()).is_some() || earlier.iter().any(|other| other.name() == self.name())
    }
}
