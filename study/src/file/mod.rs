//! The study file: reading it, and refusing anything wrong in it before any work starts.

mod analysis;
mod configurations;
mod dataset;
mod error;
mod parameters;
mod split;

use std::collections::BTreeSet;

use coppice_learner::{Learner, Metric, Params, Role, Task, Tool, Toolset};
use coppice_words::suggest;
use serde::Deserialize;
use toml::Spanned;

pub use self::analysis::{AnalysisSettings, Better, ClusteringMethod, Levels};
pub use self::dataset::{
    DatasetEntry, DateOrder, DecimalMark, Delimiter, Escape, FileFormat, Filter, FilterChoice, OpenmlChoice, Quote,
    TextEncoding,
};
use self::error::Problem;
pub use self::error::StudyFileError;
use self::parameters::{Checked, Entries, Rules};
pub use self::split::{DEFAULT_VALIDATION_FRACTION, Preparation, SplitSettings};
use crate::{Dataset, NamedConfiguration, OwnMetric, STUDY_FORMAT, Sample, Skipped, Space, Study, StudyError};

const DEFAULT_SEED: u64 = 42;

/// A checked study file.
#[derive(Clone, Debug, PartialEq)]
pub struct StudyFile {
    pub name: String,
    pub seed: u64,
    pub learner: Learner,
    /// As in [`Study`]. If the file names none, the command that reads it fills in the one that is installed.
    pub learner_version: Option<String>,
    pub metrics: Vec<OwnMetric>,
    /// For datasets that do not give their own.
    pub task: Task,
    /// For datasets that do not give their own.
    pub native_categorical: bool,
    /// For datasets that do not give their own. Without it, a stored study keeps the one that it has.
    pub preparation: Option<Preparation>,
    pub datasets: Vec<DatasetEntry>,
    pub split: SplitSettings,
    pub space: Space,
    /// The number of runs of a sampled design.
    pub sample: Option<usize>,
    pub fixed: Params,
    pub configurations: Vec<NamedConfiguration>,
    pub analysis: AnalysisSettings,
    /// Settings that are valid and probably not what was meant.
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    name: Spanned<String>,
    seed: Option<u64>,
    learner: Option<Spanned<Learner>>,
    learner_version: Option<Spanned<String>>,
    #[serde(default)]
    metrics: Vec<Spanned<OwnMetric>>,
    #[serde(default)]
    task: Task,
    #[serde(default)]
    native_categorical: bool,
    preparation: Option<Preparation>,
    datasets: Spanned<Vec<Spanned<DatasetEntry>>>,
    #[serde(default)]
    split: SplitSettings,
    #[serde(default)]
    space: Entries,
    #[serde(default)]
    fixed: Entries,
    #[serde(default)]
    configurations: Vec<Spanned<Entries>>,
    #[serde(default)]
    analysis: AnalysisSettings,
}

/// The metrics that `[analysis]` names, with their places. They can be checked only once `[[metrics]]` is read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Analysed {
    analysis: AnalysedMetrics,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AnalysedMetrics {
    metrics: Vec<Spanned<String>>,
}

impl StudyFile {
    /// A study of these datasets with every other setting at its default.
    pub fn new(name: String, datasets: Vec<DatasetEntry>) -> Self {
        Self {
            name,
            seed: DEFAULT_SEED,
            learner: Learner::default(),
            learner_version: None,
            metrics: Vec::new(),
            task: Task::default(),
            native_categorical: false,
            preparation: None,
            datasets,
            split: SplitSettings::default(),
            space: Space::thesis(),
            sample: None,
            fixed: Params::default(),
            configurations: Vec::new(),
            analysis: AnalysisSettings::default(),
            warnings: Vec::new(),
        }
    }

    /// The same, for another learner over its default space.
    pub fn with_learner(self, learner: Learner) -> Self {
        Self { space: Space::default_of(&learner), learner, ..self }
    }

    pub fn parse(text: &str) -> Result<Self, StudyFileError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self::check(text).map_err(|problem| problem.locate(text))
    }

    fn check(text: &str) -> Result<Self, Problem> {
        let file: Unchecked = toml::from_str(text)?;
        Study::check_name(file.name.get_ref()).map_err(|error| Problem::at(&file.name, error))?;
        if file.datasets.get_ref().is_empty() {
            return Err(Problem::at(&file.datasets, "the study needs a dataset: add [[datasets]] with a `path`"));
        }
        for entry in file.datasets.get_ref() {
            entry.get_ref().check().map_err(|message| Problem::at(entry, message))?;
        }
        let datasets: Vec<_> = file.datasets.into_inner().into_iter().map(Spanned::into_inner).collect();
        let tasks: BTreeSet<_> = datasets.iter().map(|entry| entry.task.unwrap_or(file.task)).collect();
        let tasks = Vec::from_iter(tasks);
        let learner = file.learner.as_ref().map(|learner| learner.get_ref().clone()).unwrap_or_default();
        if let Some(conflict) = tasks.iter().find_map(|&task| learner.check_task(task).err()) {
            return Err(file
                .learner
                .as_ref()
                .map_or(Problem::at(&file.name, &conflict), |named| Problem::at(named, &conflict)));
        }
        if let Some(version) = &file.learner_version
            && (learner.package().is_none() || !Tool::is_version(version.get_ref()))
        {
            let rule = "`learner_version` is for a learner that pip installs, and is a version such as \"3.2.0\"";
            return Err(Problem::at(version, rule));
        }
        let mut metrics: Vec<OwnMetric> = Vec::new();
        for metric in &file.metrics {
            if metric.get_ref().has_taken_name(&metrics) {
                return Err(Problem::at(metric, StudyError::SameMetric(metric.get_ref().name().to_owned())));
            }
            metrics.push(metric.get_ref().clone());
        }
        let valid = Vec::from_iter(
            metrics.iter().map(OwnMetric::name).chain(Metric::ALL.map(|metric| -> &str { metric.name() })),
        );
        let Analysed { analysis } = toml::from_str(text)?;
        if let Some(name) = analysis.metrics.iter().find(|name| !valid.contains(&name.get_ref().as_str())) {
            return Err(Problem::at(name, suggest::unknown("metric", name.get_ref(), &valid)));
        }
        let rules = Rules { learner: &learner, tasks: &tasks };
        let Checked { space, sample, fixed, mut warnings } = parameters::check(&file.space, &file.fixed, rules)?;
        if let Some(named) =
            file.learner.as_ref().filter(|_| space.parameters.is_empty() && learner.name_of(Role::Trees).is_none())
        {
            return Err(Problem::at(named, "your own learner has no default space; list its parameters under [space]"));
        }
        let configurations = configurations::check(&file.configurations, rules, &mut warnings)?;
        let mut split = file.split;
        if learner.stops_early(&fixed) {
            split.validation_fraction.get_or_insert(DEFAULT_VALIDATION_FRACTION);
        } else if split.validation_fraction.take().is_some() {
            let cure = learner.name_of(Role::Patience).map(|name| format!("add {name} = 50 under [fixed]"));
            warnings
                .push(format!("`validation_fraction` does nothing alone; {}", cure.as_deref().unwrap_or("remove it")));
        }
        Ok(Self {
            name: file.name.into_inner(),
            seed: file.seed.unwrap_or(DEFAULT_SEED),
            learner,
            learner_version: file.learner_version.map(Spanned::into_inner),
            metrics,
            task: file.task,
            native_categorical: file.native_categorical,
            preparation: file.preparation,
            datasets,
            split,
            space,
            sample,
            fixed,
            configurations,
            analysis: file.analysis,
            warnings,
        })
    }

    /// A setting that counts on there being one column for each feature, if the study has any.
    pub fn setting_for_each_feature(&self) -> Option<String> {
        let named = self.configurations.iter().flat_map(|named| named.settings.iter());
        let set = self.fixed.iter().chain(named).map(|(name, _)| name.to_owned());
        let mut names = set.chain(self.space.axes(1000).into_iter().map(|axis| axis.name));
        names.find(|name| self.learner.parameter(name).is_ok_and(|parameter| parameter.is_list()))
    }

    /// What its results will be made with, once its versions are filled in.
    pub fn toolset(&self) -> Toolset {
        self.resolve(Vec::new(), Vec::new()).toolset()
    }

    /// The resolved study, once its datasets have been prepared.
    pub fn resolve(&self, datasets: Vec<Dataset>, skipped: Vec<Skipped>) -> Study {
        let study = Study {
            format: STUDY_FORMAT,
            name: self.name.clone(),
            seed: self.seed,
            learner: self.learner.clone(),
            learner_version: self.learner_version.clone(),
            metrics: self.metrics.clone(),
            preparation: self.preparation.unwrap_or_default(),
            split: self.split.clone(),
            fixed: self.fixed.clone(),
            max_node_size: self.space.max_node_size,
            // Every dataset has as many values of each parameter, so one sample of positions serves them all.
            sample: self.sample.map(|runs| Sample::draw(&self.learner, &self.space.axes(1000), runs, self.seed)),
            configurations: self.configurations.clone(),
            analysis: self.analysis.clone(),
            datasets,
            skipped,
        };
        Study { format: study.least_format(), ..study }
    }
}
