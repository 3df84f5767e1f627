//! LightGBM's parameters: names, values, and the canonical text that keys a result.

mod check;
mod conflicts;
mod idle;
mod savings;
mod table;
mod unsettable;
mod value;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::check::check_canonical;
pub use self::check::{ParamError, Parameter, all_names};
pub use self::conflicts::{Conflict, Data};
pub use self::savings::{Limits, Savings};
pub use self::value::Value;
use crate::Task;

pub const EARLY_STOPPING_ROUND: &str = "early_stopping_round";
pub const LEARNING_RATE: &str = "learning_rate";
pub const MAX_DEPTH: &str = "max_depth";
pub const NUM_ESTIMATORS: &str = "num_estimators";
pub const NUM_LEAVES: &str = "num_leaves";

/// The thesis's cap on the leaves that follow from a depth.
const MOST_LEAVES_BY_DEPTH: i64 = 32768;
const MANY_LEAVES: f64 = 1024.0;
const HISTOGRAM_MEGABYTES: f64 = 512.0;

/// Checked settings under their canonical names. Displays as `name=value` pairs in alphabetical order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Params(BTreeMap<String, Value>);

impl Params {
    /// Reads the displayed form, and refuses any parameter that a study may not set.
    pub fn parse(text: &str, task: Task) -> Result<Self, ParamError> {
        let mut params = Self::default();
        for pair in text.split_whitespace() {
            let (name, value) = pair.split_once('=').ok_or_else(|| ParamError::NotCanonical(pair.to_owned()))?;
            let parameter = Parameter::find(name)?;
            params.set(parameter.name, parameter.check(&Value::from_text(value), &[task])?);
        }
        Ok(params)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// The value in effect: the one that is set, or else LightGBM's default. `None` if there is no such setting.
    pub fn in_effect(&self, name: &str, task: Task) -> Option<Value> {
        self.get(name).cloned().or_else(|| Some(Parameter::find(name).ok()?.default(task)))
    }

    /// The value in effect of a numeric parameter; 0 for any other.
    pub fn number(&self, name: &str) -> f64 {
        self.in_effect(name, Task::default()).and_then(|value| value.as_number()).unwrap_or(0.0)
    }

    /// The numbers of a list, brackets aside. It is empty if the parameter is not set.
    pub(crate) fn numbers(&self, name: &str) -> Vec<f64> {
        let text = self.get(name).map(Value::to_string).unwrap_or_default();
        text.split(',').filter_map(|item| item.trim_matches(['[', ']']).parse().ok()).collect()
    }

    /// Whether the value in effect of a choice or a flag is one of these.
    fn is_one_of(&self, name: &str, task: Task, choices: &[&str]) -> bool {
        self.in_effect(name, task).is_some_and(|value| choices.contains(&value.to_string().as_str()))
    }

    /// The caller has checked the pair.
    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), value);
    }

    /// The settings for which `keep` holds.
    pub fn filter(&self, keep: impl Fn(&str, &Value) -> bool) -> Self {
        Self(self.0.iter().filter(|(name, value)| keep(name, value)).map(|(n, v)| (n.clone(), v.clone())).collect())
    }

    /// Applies the thesis's rule: a depth with no `num_leaves` gets max(2, min(2^depth - 1, 32768)) leaves.
    pub fn with_leaves_for_depth(mut self) -> Self {
        let depth = self.number(MAX_DEPTH) as i64;
        if depth > 0 && self.get(NUM_LEAVES).is_none() {
            self.set(NUM_LEAVES, Value::Int(((1 << depth.min(16)) - 1).clamp(2, MOST_LEAVES_BY_DEPTH)));
        }
        self
    }

    /// LightGBM reserves a histogram for every leaf that `num_leaves` allows, which takes gigabytes at a great depth.
    /// This caps them. The model is the same unless a tree outgrows the pool.
    pub fn with_histogram_pool(mut self) -> Self {
        if self.number(NUM_LEAVES) > MANY_LEAVES && self.get("histogram_pool_size").is_none() {
            self.set("histogram_pool_size", Value::Float(HISTOGRAM_MEGABYTES));
        }
        self
    }

    /// The run that yields this model, and the model's tree count. Settings at their defaults are left out, so equal
    /// models have equal keys whichever node or study asked for them.
    pub fn run_and_trees(&self, task: Task) -> (Self, u32) {
        let is_set = |name: &str, value: &Value| {
            !Parameter::find(name).is_ok_and(|parameter| parameter.is_unset_by(value, task))
        };
        (self.filter(|name, value| name != NUM_ESTIMATORS && is_set(name, value)), self.number(NUM_ESTIMATORS) as u32)
    }

    /// Adds what every model of a split is trained with, to give all that plain LightGBM needs to repeat a result.
    pub fn for_lightgbm(&self, task: Task, classes: usize, categorical: &[usize]) -> Self {
        let mut all = self.clone();
        all.0.extend(self.in_effect("objective", task).map(|objective| ("objective".to_owned(), objective)));
        if let Some(trees) = all.0.remove(NUM_ESTIMATORS) {
            all.set("num_iterations", trees);
        }
        if task == Task::Multiclass {
            all.set("num_class", Value::Int(classes as i64));
        }
        if !categorical.is_empty() {
            let indices: Vec<_> = categorical.iter().map(usize::to_string).collect();
            all.set("categorical_feature", Value::Text(indices.join(",")));
        }
        // Without these two, LightGBM picks its histogram layout by timing.
        all.set("deterministic", Value::Bool(true));
        all.set("force_row_wise", Value::Bool(true));
        all.set("num_threads", Value::Int(1));
        all.set("verbosity", Value::Int(-1));
        all
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pairs = self.iter().enumerate();
        pairs.try_for_each(|(index, (name, value))| write!(f, "{}{name}={value}", if index == 0 { "" } else { " " }))
    }
}
