//! How rows are split: the key `preparation`, and the `[split]` table of the study file.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

pub const DEFAULT_VALIDATION_FRACTION: f64 = 0.2;
const MOST_REPEATS: u32 = 1000;
const MOST_FOLDS: u32 = 100;

/// How a table becomes splits and matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preparation {
    /// Splits that do not flatter, and columns learnt from the training rows.
    #[default]
    Recipe,
    /// Rows split at random, and one column for each feature, with categories numbered as they first appear.
    Thesis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SplitSettings {
    /// Not used with `folds`.
    #[serde(deserialize_with = "test_fraction")]
    pub test_fraction: f64,
    pub stratify: bool,
    #[serde(deserialize_with = "repeats")]
    pub repeats: u32,
    /// With k-fold cross-validation, each fold of each repeat is a split.
    #[serde(deserialize_with = "folds", skip_serializing_if = "Option::is_none")]
    pub folds: Option<u32>,
    /// The share of the training rows that is set aside to stop on. Once a study file is checked, it has one exactly
    /// if it stops early.
    #[serde(deserialize_with = "validation_fraction", skip_serializing_if = "Option::is_none")]
    pub validation_fraction: Option<f64>,
}

impl Default for SplitSettings {
    fn default() -> Self {
        Self { test_fraction: 0.3, stratify: true, repeats: 1, folds: None, validation_fraction: None }
    }
}

/// A value that passes `holds`. Failing while the file is parsed is what gives the error its line.
pub(super) fn checked<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
    holds: impl Fn(&T) -> bool,
    rule: &str,
) -> Result<T, D::Error> {
    Some(T::deserialize(input)?).filter(holds).ok_or_else(|| D::Error::custom(rule))
}

fn test_fraction<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    checked(input, |&share| share > 0.0 && share < 1.0, "`test_fraction` must be above 0 and below 1, such as 0.3")
}

fn validation_fraction<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let holds = |share: &Option<f64>| share.is_none_or(|share| share > 0.0 && share < 1.0);
    checked(input, holds, "`validation_fraction` must be above 0 and below 1, such as 0.2")
}

fn repeats<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    checked(input, |count| (1..=MOST_REPEATS).contains(count), &format!("`repeats` must be from 1 to {MOST_REPEATS}"))
}

fn folds<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    let holds = |count: &Option<u32>| count.is_none_or(|count| (2..=MOST_FOLDS).contains(&count));
    checked(input, holds, &format!("`folds` must be from 2 to {MOST_FOLDS}"))
}
