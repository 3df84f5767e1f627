//! The value of one parameter.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A checked value has the variant that its parameter calls for, and is never NaN or infinite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Value {
    /// Reads the text that [`fmt::Display`] writes.
    pub fn from_text(text: &str) -> Self {
        let float = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Float);
        let parsed = text.parse().map(Self::Bool).ok().or_else(|| text.parse().map(Self::Int).ok()).or_else(float);
        parsed.unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Whether it lifts this parameter's limit on a tree, and so lies beyond every number.
    pub fn is_no_limit_for(&self, parameter: &str) -> bool {
        let is_limit = matches!(parameter, "max_depth" | "max_leaves" | "max_leaf_nodes");
        is_limit && self.as_number().map_or(self.as_text() == Some("None"), |limit| limit <= 0.0)
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = *self { Some(number) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = *self { Some(flag) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// Flags come first, then numbers by their size, whole or not, and then words.
impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        fn key(value: &Value) -> (Option<&str>, Option<f64>, Option<i64>, Option<bool>) {
            (value.as_text(), value.as_number(), value.as_int(), value.as_bool())
        }
        key(self).partial_cmp(&key(other))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) => number.fmt(f),
            // LightGBM's parser can round 0.00001 and 1e-5 differently. `Debug` changes notation where Python does.
            Self::Float(number) => fmt::Debug::fmt(number, f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
