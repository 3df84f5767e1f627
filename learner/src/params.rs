//! A configuration's settings.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Value;

/// Settings by name. Displays as `name=value` pairs in alphabetical order, which is the text that keys a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Params(BTreeMap<String, Value>);

impl Params {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// The numbers of a list, brackets aside. It is empty if the parameter is not set.
    pub(crate) fn numbers(&self, name: &str) -> Vec<f64> {
        let text = self.get(name).map(Value::to_string).unwrap_or_default();
        text.split(',').filter_map(|item| item.trim_matches(['[', ']']).parse().ok()).collect()
    }

    /// The caller has checked the pair.
    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), value);
    }

    /// The settings for which `keep` holds.
    pub fn filter(&self, keep: impl Fn(&str, &Value) -> bool) -> Self {
        Self(self.0.iter().filter(|(name, value)| keep(name, value)).map(|(n, v)| (n.clone(), v.clone())).collect())
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pairs = self.iter().enumerate();
        pairs.try_for_each(|(index, (name, value))| write!(f, "{}{name}={value}", if index == 0 { "" } else { " " }))
    }
}
