//! The resolved study: a study file after its datasets were read. The database stores it, and `study.json` shows it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::file::{AnalysisSettings, SplitSettings};
use crate::params::{ParamError, Params, Value};
use crate::space::MAX_CONFIGURATIONS;
use crate::{Profile, SplitInfo, Task, tree};

/// The version of the JSON form of [`Study`]. A release reads every version up to its own.
pub const STUDY_FORMAT: u32 = 1;

/// The most results that one study may ask for.
pub const MAX_RESULTS: u64 = 50_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub format: u32,
    pub name: String,
    pub seed: u64,
    pub split: SplitSettings,
    /// LightGBM settings for every model.
    pub fixed: Params,
    /// The most parameters that one node varies together.
    pub max_node_size: Option<usize>,
    pub analysis: AnalysisSettings,
    /// In the order in which they are trained.
    pub datasets: Vec<Dataset>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dataset {
    /// Unique within the study, and any text at all: escape it wherever it goes.
    pub name: String,
    /// The path as the study file gives it, or `openml:ID`.
    pub source: String,
    /// Related datasets share a family, and are held out together when a recommendation is judged.
    pub family: Option<String>,
    pub task: Task,
    pub target: String,
    /// The target's values in the order of their labels, so the positive class of a binary task is the second.
    pub classes: Vec<String>,
    pub profile: Profile,
    /// What was guessed, dropped or worth a warning, a line each. [`Self::typed_notices`] gives their severity.
    pub notices: Vec<String>,
    /// The values of each studied parameter on this dataset, by name in alphabetical order.
    pub space: Vec<Axis>,
    /// One for each repeat.
    pub splits: Vec<SplitInfo>,
}

/// One studied parameter on one dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    /// Sorted and distinct.
    pub values: Vec<Value>,
    /// Where the values depend on the dataset, the rule behind each one, such as "3 psi". Otherwise empty.
    pub rules: Vec<String>,
}

/// A dataset from a glob, a suite or a filter that the study goes on without.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub source: String,
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    #[error("the study has format {0}, and this release reads up to {STUDY_FORMAT}; upgrade Coppice")]
    Newer(u32),
    #[error("a study's name needs 1 to 100 characters, none of them a control character")]
    BadName,
    #[error("the study has no usable dataset")]
    NoDatasets,
    #[error("two datasets are named {0:?}; give one of them another `name`")]
    SameName(String),
    #[error("dataset {name:?} {problem}")]
    BadDataset { name: String, problem: &'static str },
    #[error("dataset {name:?}: {source}")]
    BadParameter { name: String, source: ParamError },
    #[error(
        "the space has {0} configurations a dataset, and the limit is {MAX_CONFIGURATIONS}; \
         use fewer values, or set `max_node_size` under [space]"
    )]
    SpaceTooLarge(u128),
    #[error("the study has {0} results, and the limit is {MAX_RESULTS}; use fewer datasets, repeats or values")]
    TooLarge(u64),
}

impl Study {
    pub fn check_name(name: &str) -> Result<(), StudyError> {
        let fits = !name.trim().is_empty() && name.chars().count() <= 100 && !name.contains(char::is_control);
        if fits { Ok(()) } else { Err(StudyError::BadName) }
    }

    /// Checks a study that came from outside this process, before anything expands it.
    pub fn check(&self) -> Result<(), StudyError> {
        if self.format > STUDY_FORMAT {
            return Err(StudyError::Newer(self.format));
        }
        Self::check_name(&self.name)?;
        if self.datasets.is_empty() {
            return Err(StudyError::NoDatasets);
        }
        let mut names = BTreeSet::new();
        for dataset in &self.datasets {
            if !names.insert(&dataset.name) {
                return Err(StudyError::SameName(dataset.name.clone()));
            }
            self.check_dataset(dataset)?;
        }
        match self.results_total() {
            total if total > MAX_RESULTS => Err(StudyError::TooLarge(total)),
            _ => Ok(()),
        }
    }

    fn check_dataset(&self, dataset: &Dataset) -> Result<(), StudyError> {
        let bad = |problem| Err(StudyError::BadDataset { name: dataset.name.clone(), problem });
        if dataset.splits.is_empty() {
            return bad("has no split");
        }
        if !dataset.space.is_sorted_by(|a, b| a.name < b.name) {
            return bad("does not list its parameters once each, in alphabetical order");
        }
        if dataset.space.iter().any(|axis| axis.values.is_empty() || !axis.values.is_sorted_by(|a, b| a < b)) {
            return bad("has a parameter whose values are missing, repeated or out of order");
        }
        let count = tree::count(dataset.space.iter().map(|axis| axis.values.len()), self.max_node_size);
        if count > MAX_CONFIGURATIONS {
            return Err(StudyError::SpaceTooLarge(count));
        }
        let studied = dataset.space.iter().flat_map(|axis| axis.values.iter().map(|value| (axis.name.as_str(), value)));
        studied
            .chain(self.fixed.iter())
            .try_for_each(|(name, value)| crate::params::check_canonical(name, value, dataset.task))
            .map_err(|source| StudyError::BadParameter { name: dataset.name.clone(), source })
    }

    /// The rows of the results table once the study is complete.
    pub fn results_total(&self) -> u64 {
        self.datasets.iter().fold(0, |total, dataset| total.saturating_add(self.results_of(dataset)))
    }

    /// One dataset's share of [`Self::results_total`].
    pub fn results_of(&self, dataset: &Dataset) -> u64 {
        let count = tree::count(dataset.space.iter().map(|axis| axis.values.len()), self.max_node_size);
        u64::try_from(count).unwrap_or(u64::MAX).saturating_mul(dataset.splits.len() as u64)
    }
}
