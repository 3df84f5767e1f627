//! A study's settings against its datasets, before anything is trained.

use std::collections::{BTreeMap, BTreeSet};

use coppice_learner::{Conflict, Data, Params, lightgbm};
use coppice_words::text::counted;

use crate::{Dataset, Study, tree};

/// A warning names at most this many datasets.
const NAMED_DATASETS: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("dataset {dataset:?} cannot be trained in the node {node}: {source}")]
pub struct UnworkableSetting {
    pub dataset: String,
    pub node: String,
    pub source: Conflict,
}

impl Study {
    /// Refuses a study with a configuration that its learner cannot train. Expects a study that has passed
    /// [`Self::check`], which does not include this so that stored studies with such settings still open.
    pub fn check_settings(&self) -> Result<(), UnworkableSetting> {
        for dataset in &self.datasets {
            let Some(data) = data_of(dataset) else { continue };
            if !self.parameters_of(dataset).into_iter().any(|name| self.learner.may_conflict(name)) {
                continue;
            }
            for node in tree::nodes(self, dataset) {
                let checked =
                    node.configurations(&self.fixed).try_for_each(|params| self.learner.check_on(&params, data));
                checked.map_err(|source| UnworkableSetting {
                    dataset: dataset.name.clone(),
                    node: node.name,
                    source,
                })?;
            }
        }
        Ok(())
    }

    /// A phrase for each setting that changes none of some dataset's models, or asks for a metric in vain.
    pub fn idle_settings(&self) -> Vec<String> {
        let mut idle: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
        for dataset in &self.datasets {
            for name in self.parameters_of(dataset) {
                if let Some(reason) = self.idleness(dataset, name) {
                    idle.entry((name, reason)).or_default().push(&dataset.name);
                }
            }
        }
        let describe = |((name, reason), datasets): ((&str, &str), Vec<&str>)| {
            let place = match datasets.len() {
                count if count == self.datasets.len() => String::new(),
                count if count <= NAMED_DATASETS => format!(" on {}", datasets.join(", ")),
                count => format!(" on {}, such as {}", counted(count as u64, "dataset"), datasets[0]),
            };
            format!("`{name}` changes nothing{place}: {reason}")
        };
        idle.into_iter().map(describe).chain(self.unrecorded_metrics()).collect()
    }

    /// What keeps some of a dataset's runs from the grower: `native_categorical`, or settings. Empty if nothing does.
    pub fn grower_obstacles(&self, dataset: &Dataset) -> Vec<String> {
        if !self.learner.is_lightgbm() {
            return vec!["learner".to_owned()];
        }
        if !dataset.task.is_by_row() {
            return vec!["task".to_owned()];
        }
        let studied = dataset.space.iter().flat_map(|axis| axis.values.iter().map(|value| (axis.name.as_str(), value)));
        let named = self.configurations.iter().flat_map(|named| named.settings.iter());
        let obstacle = |(name, value): (&str, &crate::Value)| {
            let mut alone = Params::default();
            alone.set(name, value.clone());
            lightgbm::grower_obstacle(&self.learner.run_and_trees(&alone, dataset.task).0).map(str::to_owned)
        };
        let mut obstacles: BTreeSet<_> = self.fixed.iter().chain(studied).chain(named).filter_map(obstacle).collect();
        if dataset.splits.iter().any(|split| !split.categorical.is_empty()) {
            obstacles.insert("native_categorical".to_owned());
        }
        obstacles.into_iter().collect()
    }

    /// The parameters that any configuration sets.
    fn parameters_of<'a>(&'a self, dataset: &'a Dataset) -> BTreeSet<&'a str> {
        let named = self.configurations.iter().flat_map(|named| named.settings.iter());
        let set = self.fixed.iter().chain(named).map(|(name, _)| name);
        set.chain(dataset.space.iter().map(|axis| axis.name.as_str())).collect()
    }

    /// A reason if the setting is idle in every configuration that has it.
    fn idleness(&self, dataset: &Dataset, name: &str) -> Option<&'static str> {
        let (data, mut reason) = (data_of(dataset)?, None);
        for node in tree::nodes(self, dataset) {
            if node.is_empty() || node.configuration(&self.fixed, 0).get(name).is_none() {
                continue;
            }
            for params in node.configurations(&self.fixed) {
                reason = Some(self.learner.idleness(&params, name, data)?);
            }
        }
        reason
    }
}

fn data_of(dataset: &Dataset) -> Option<Data<'_>> {
    let split = dataset.splits.iter().max_by_key(|split| split.train_rows)?;
    let (task, features) = (dataset.task, dataset.profile.columns.len());
    Some(Data { task, training_rows: split.train_rows, features, categorical: &split.categorical })
}
