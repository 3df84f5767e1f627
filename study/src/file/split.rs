//! The `[split]` table of the study file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SplitSettings {
    pub test_fraction: f64,
    pub stratify: bool,
    pub repeats: u32,
}

impl Default for SplitSettings {
    fn default() -> Self {
        Self { test_fraction: 0.3, stratify: true, repeats: 1 }
    }
}
