//! One studied parameter on one dataset.

use coppice_learner::Value;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    /// Sorted and distinct.
    pub values: Vec<Value>,
    /// Where the values depend on the dataset, the rule behind each one, such as "3 psi". Otherwise empty.
    pub rules: Vec<String>,
}
