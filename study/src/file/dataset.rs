//! One `[[datasets]]` entry of the study file.

use serde::Deserialize;

use crate::Task;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatasetEntry {
    /// A file or a glob, relative to the study file.
    pub path: Option<String>,
    pub name: Option<String>,
    pub family: Option<String>,
    pub task: Option<Task>,
    pub target: Option<String>,
    pub native_categorical: Option<bool>,
}

impl DatasetEntry {
    /// Checks the keys against each other. The message is shown at the entry's line.
    pub(super) fn check(&self) -> Result<(), String> {
        self.path.as_ref().map(drop).ok_or_else(|| "a dataset needs a `path`".to_owned())
    }
}
