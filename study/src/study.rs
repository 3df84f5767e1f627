//! The resolved study: a study file after its datasets were read. The database stores it, and `study.json` shows it.

use std::collections::BTreeSet;

use coppice_learner::{Conflict, Learner, ParamError, Params, Task, Tool, Toolset};
use coppice_words::text::{counted, human_count};
use serde::{Deserialize, Serialize};

use crate::design::{self, MAX_CONFIGURATIONS};
use crate::file::{AnalysisSettings, Preparation, SplitSettings};
use crate::notice::Notice;
use crate::{Axis, Design, NamedConfiguration, OwnMetric, Profile, Sample, SplitInfo};

/// The version of the JSON form of [`Study`]. A release reads every version up to its own.
pub const STUDY_FORMAT: u32 = 3;

/// The most results that one study may ask for.
pub const MAX_RESULTS: u64 = 50_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub format: u32,
    pub name: String,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Learner::is_lightgbm")]
    pub learner: Learner,
    /// That of any learner but LightGBM, which is the one that the release links.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub learner_version: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<OwnMetric>,
    /// For datasets that did not give their own. Releases 0.1.0 and 0.2.0 had only the thesis's.
    #[serde(default = "thesis")]
    pub preparation: Preparation,
    pub split: SplitSettings,
    /// Settings for every model.
    pub fixed: Params,
    /// The most parameters that one node varies together.
    pub max_node_size: Option<usize>,
    /// The runs of a sampled design. Without them, the design is the tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub configurations: Vec<NamedConfiguration>,
    pub analysis: AnalysisSettings,
    /// In the order in which they are trained.
    pub datasets: Vec<Dataset>,
    pub skipped: Vec<Skipped>,
}

fn thesis() -> Preparation {
    Preparation::Thesis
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
    /// What was guessed, dropped or worth a warning.
    #[serde(flatten, with = "crate::notice::as_lists")]
    pub notices: Vec<Notice>,
    /// The values of each studied parameter on this dataset, by name in alphabetical order.
    pub space: Vec<Axis>,
    /// One for each repeat.
    pub splits: Vec<SplitInfo>,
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
    #[error("{0}")]
    BadTask(#[from] Conflict),
    #[error("dataset {name:?}: {source}")]
    BadParameter { name: String, source: ParamError },
    #[error(
        "the space has {0} configurations a dataset, and the limit is {MAX_CONFIGURATIONS}; \
         set `sample = 256` under [space] to train a balanced sample of them, or use fewer values or `max_node_size`"
    )]
    SpaceTooLarge(u128),
    #[error(
        "the study has {0} results, and the limit is {MAX_RESULTS}; set `sample` under [space], or use fewer datasets, repeats or values"
    )]
    TooLarge(u64),
    #[error("two configurations are named {0:?}; rename one")]
    SameConfiguration(String),
    #[error("a configuration's name needs 1 to 100 characters, no space at either end, and may not be \"defaults\"")]
    BadConfigurationName,
    #[error("the study gives no version for {0}; submit it with `coppice submit`")]
    NoVersion(Learner),
    #[error("the name of the metric `{0}` is taken; rename your function")]
    SameMetric(String),
}

impl Study {
    pub fn check_name(name: &str) -> Result<(), StudyError> {
        let fits = !name.trim().is_empty() && name.chars().count() <= 100 && !name.contains(char::is_control);
        if fits { Ok(()) } else { Err(StudyError::BadName) }
    }

    pub fn check_configuration_name(name: &str) -> Result<(), StudyError> {
        let fits = Self::check_name(name).is_ok() && name.trim() == name && name != design::DEFAULTS;
        if fits { Ok(()) } else { Err(StudyError::BadConfigurationName) }
    }

    pub fn toolset(&self) -> Toolset {
        let learner = match self.learner_version.clone() {
            None if self.learner.is_lightgbm() => Tool::linked(),
            version => Tool { name: self.learner.clone(), version: version.unwrap_or_default() },
        };
        Toolset { learner, metrics: self.metrics.iter().map(OwnMetric::tool).collect() }
    }

    pub fn design(&self) -> Design {
        match &self.sample {
            Some(sample) => Design::Sampled { runs: sample.runs.len() },
            None => Design::Tree { max_node_size: self.max_node_size },
        }
    }

    /// Whether its splits have validation rows, and its results say how many trees were used.
    pub fn stops_early(&self) -> bool {
        self.split.validation_fraction.is_some()
    }

    /// The oldest format that holds this study. An older release must refuse what it would misread, and no more.
    pub fn least_format(&self) -> u32 {
        if self.toolset().needs_python() || self.datasets.iter().any(|dataset| !dataset.task.is_by_row()) {
            return 3;
        }
        if self.sample.is_some() || !self.configurations.is_empty() || self.stops_early() { 2 } else { 1 }
    }

    /// Whole sentences on what the study will not be able to answer, or could answer for far less.
    pub fn advice(&self) -> Vec<String> {
        /// A tree of more configurations a dataset than this is worth a word.
        const LARGE_TREE: u128 = 10_000;
        let Some(first) = self.datasets.first() else { return Vec::new() };
        let parameters = first.space.iter().filter(|axis| !self.learner.is_seed(&axis.name)).count();
        let (needed, mut advice) = (design::datasets_needed(parameters), Vec::new());
        for task in Task::ALL.into_iter().filter(|_| parameters > 0) {
            let is_tested = |dataset: &&Dataset| dataset.task == task && !self.analysis.exclude.contains(&dataset.name);
            let datasets = self.datasets.iter().filter(is_tested).count();
            if (1..needed).contains(&datasets) {
                advice.push(format!(
                    "To show that datasets agree on the effect of {}, a study needs at least {needed} of one task, and \
                     this one has {}. Importance and gains do not need that many.",
                    counted(parameters as u64, "parameter"),
                    counted(datasets as u64, &format!("{task} dataset")),
                ));
            }
        }
        let runs = Sample::fewest_runs(&self.learner, &first.space).next_power_of_two().max(256);
        let (count, sampled) = (
            self.design().count(&self.learner, &first.space),
            Design::Sampled { runs }.count(&self.learner, &first.space),
        );
        if self.sample.is_none() && count > LARGE_TREE && count > 4 * sampled {
            advice.push(format!(
                "The tree has {} configurations a dataset. With `sample = {runs}` under [space], {} are enough to rank \
                 the parameters.",
                human_count(count as u64),
                human_count(sampled as u64),
            ));
        }
        advice
    }

    /// Checks a study that came from outside this process, before anything expands it.
    pub fn check(&self) -> Result<(), StudyError> {
        if self.format > STUDY_FORMAT {
            return Err(StudyError::Newer(self.format));
        }
        Self::check_name(&self.name)?;
        if let Some(tool) = self.toolset().tools().find(|tool| !Tool::is_version(&tool.version)) {
            return Err(StudyError::NoVersion(tool.name.clone()));
        }
        for (index, metric) in self.metrics.iter().enumerate() {
            if metric.has_taken_name(&self.metrics[..index]) {
                return Err(StudyError::SameMetric(metric.name().to_owned()));
            }
        }
        if self.datasets.is_empty() {
            return Err(StudyError::NoDatasets);
        }
        let mut names = BTreeSet::new();
        for named in &self.configurations {
            Self::check_configuration_name(&named.name)?;
            if !names.insert(&named.name) {
                return Err(StudyError::SameConfiguration(named.name.clone()));
            }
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
        self.learner.check_task(dataset.task)?;
        if dataset.splits.is_empty() {
            return bad("has no split");
        }
        if !dataset.space.is_sorted_by(|a, b| a.name < b.name) {
            return bad("does not list its parameters once each, in alphabetical order");
        }
        if dataset.space.iter().any(|axis| axis.values.is_empty() || !axis.values.is_sorted_by(|a, b| a < b)) {
            return bad("has a parameter whose values are missing, repeated or out of order");
        }
        if self.sample.as_ref().is_some_and(|sample| !sample.fits(&self.learner, &dataset.space)) {
            return bad("has parameters or values that the study's sample does not fit");
        }
        let count = self.design().count(&self.learner, &dataset.space);
        if count > MAX_CONFIGURATIONS {
            return Err(StudyError::SpaceTooLarge(count));
        }
        let studied = dataset.space.iter().flat_map(|axis| axis.values.iter().map(|value| (axis.name.as_str(), value)));
        studied
            .chain(self.fixed.iter())
            .chain(self.configurations.iter().flat_map(|named| named.settings.iter()))
            .try_for_each(|(name, value)| self.learner.check_canonical(name, value, dataset.task))
            .map_err(|source| StudyError::BadParameter { name: dataset.name.clone(), source })
    }

    /// The rows of the results table once the study is complete.
    pub fn results_total(&self) -> u64 {
        self.datasets.iter().fold(0, |total, dataset| total.saturating_add(self.results_of(dataset)))
    }

    /// One dataset's share of [`Self::results_total`].
    pub fn results_of(&self, dataset: &Dataset) -> u64 {
        let count =
            self.design().count(&self.learner, &dataset.space).saturating_add(self.configurations.len() as u128);
        u64::try_from(count).unwrap_or(u64::MAX).saturating_mul(dataset.splits.len() as u64)
    }
}
