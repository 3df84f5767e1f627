//! Features as the plain numbers that LightGBM sees (the thesis's section 4.5).

use std::collections::BTreeMap;

use coppice_read::{Unit, Values};
use coppice_study::{ColumnKind, Part, Task};
use serde::{Deserialize, Serialize};

use crate::LoadedDataset;

/// How to turn new rows into what a model was trained on. A missing or unseen value is always NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub task: Task,
    pub target: String,
    /// In the order of their labels, so the positive class of a binary task is the second.
    pub classes: Vec<String>,
    /// In the model's order.
    pub features: Vec<FeatureEncoding>,
    /// The features that get LightGBM's native categorical splits.
    pub categorical: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureEncoding {
    pub name: String,
    #[serde(flatten)]
    pub values: ValueEncoding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "snake_case")]
pub enum ValueEncoding {
    Number,
    /// False is 0 and true is 1.
    Boolean,
    /// Seconds since 1970-01-01 in UTC; for a time of day or a duration, seconds from zero.
    UnixSeconds,
    Category {
        codes: BTreeMap<String, u32>,
    },
}

/// For each feature, the number of each of its levels; NaN for one that the training rows lack.
pub(crate) type Codes = Vec<Vec<f64>>;

impl LoadedDataset {
    /// Numbers the categories in order of first appearance in `train`.
    pub(crate) fn codes(&self, train: &[u32]) -> Codes {
        let number = |values: &Values| {
            let Values::Categories(categories) = values else { return Vec::new() };
            let (mut codes, mut next) = (vec![f64::NAN; categories.levels.len()], 0.0);
            for &row in train {
                if let Some(code) = codes.get_mut(categories.codes[row as usize] as usize).filter(|code| code.is_nan())
                {
                    *code = next;
                    next += 1.0;
                }
            }
            codes
        };
        self.features.iter().map(|feature| number(&feature.values)).collect()
    }

    pub(crate) fn part(&self, rows: &[u32], codes: &Codes) -> Part {
        let rows = || rows.iter().map(|&row| row as usize);
        let mut values = Vec::with_capacity(rows().len() * self.features.len());
        for (feature, codes) in self.features.iter().zip(codes) {
            match &feature.values {
                // Adding 0 turns -0 into 0, which not every format can tell apart.
                Values::Numbers(numbers, _) => values.extend(rows().map(|row| numbers[row] + 0.0)),
                Values::Categories(categories) => {
                    values.extend(
                        rows().map(|row| codes.get(categories.codes[row] as usize).copied().unwrap_or(f64::NAN)),
                    );
                }
            }
        }
        let pick = |numbers: &Vec<f64>| rows().map(|row| numbers[row]).collect();
        Part { values, labels: pick(&self.labels), weights: self.weights.as_ref().map(pick) }
    }

    pub(crate) fn native_features(&self) -> Vec<usize> {
        let is_native =
            |&index: &usize| self.native_categorical && self.profile.columns[index].kind == ColumnKind::Categorical;
        (0..self.features.len()).filter(is_native).collect()
    }

    pub(crate) fn encoding(&self, codes: &Codes) -> Encoding {
        let features = self.features.iter().zip(codes).map(|(feature, codes)| FeatureEncoding {
            name: feature.name.clone(),
            values: match &feature.values {
                Values::Numbers(_, Unit::Plain) => ValueEncoding::Number,
                Values::Numbers(_, Unit::Boolean) => ValueEncoding::Boolean,
                Values::Numbers(_, Unit::Seconds) => ValueEncoding::UnixSeconds,
                Values::Categories(categories) => {
                    let seen = categories.levels.iter().zip(codes).filter(|(_, code)| !code.is_nan());
                    ValueEncoding::Category { codes: seen.map(|(level, &code)| (level.clone(), code as u32)).collect() }
                }
            },
        });
        Encoding {
            task: self.task,
            target: self.target.clone(),
            classes: self.classes.clone(),
            features: features.collect(),
            categorical: self.native_features(),
        }
    }
}
