//! A dataset's runs, a few thousand at a time. A million [`Needed`] runs at once would take over a gigabyte.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use coppice_learner::{Params, Value};

use crate::{Dataset, Study, tree};

/// A part ends at the first family after this many configurations, and within a family after twice as many.
const CONFIGURATIONS_IN_PART: usize = 10_000;

/// A run that a dataset's tree calls for, on each of its splits.
#[derive(Clone, Debug)]
pub struct Needed {
    pub params: Params,
    /// For each tree count, the rows of the results table that it fills: two nodes can hold the same model.
    pub rows: BTreeMap<u32, u32>,
}

/// Yields the runs by their keys, in parts. No run is in two parts, and a family is in one unless it is huge.
pub struct RunParts {
    /// Sorted so that the configurations of a run, and the runs of a family, are together.
    configurations: Vec<Configuration>,
    /// The settings of every configuration, as indices into `settings`.
    setting_codes: Vec<u32>,
    settings: Vec<(String, Value)>,
    next: usize,
}

struct Configuration {
    /// Hashes of what its run can share with others. A collision only puts strangers side by side.
    binning: u32,
    family: u32,
    /// Its run's settings in `setting_codes`.
    codes: Range<u32>,
    trees: u32,
}

impl Configuration {
    fn run<'a>(&self, setting_codes: &'a [u32]) -> &'a [u32] {
        &setting_codes[self.codes.start as usize..self.codes.end as usize]
    }
}

fn short_hash(text: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish() as u32
}

impl RunParts {
    pub fn of(study: &Study, dataset: &Dataset) -> Self {
        let (mut configurations, mut setting_codes, mut settings) = (Vec::new(), Vec::new(), Vec::new());
        let mut code_of = HashMap::new();
        for node in tree::nodes(study, dataset) {
            for configuration in node.configurations(&study.fixed) {
                let (run, trees) = study.learner.run_and_trees(&configuration, dataset.task);
                let start = setting_codes.len() as u32;
                setting_codes.extend(run.iter().map(|(name, value)| {
                    *code_of.entry(format!("{name}={value}")).or_insert_with(|| {
                        settings.push((name.to_owned(), value.clone()));
                        settings.len() as u32 - 1
                    })
                }));
                let placement = study.learner.placement(&run);
                let (binning, family) = (short_hash(&placement.binning), short_hash(&placement.family));
                configurations.push(Configuration { binning, family, codes: start..setting_codes.len() as u32, trees });
            }
        }
        configurations.sort_unstable_by_key(|entry| (entry.binning, entry.family, entry.run(&setting_codes)));
        Self { configurations, setting_codes, settings, next: 0 }
    }

    fn params(&self, codes: &[u32]) -> Params {
        let mut params = Params::default();
        for (name, value) in codes.iter().map(|&code| &self.settings[code as usize]) {
            params.set(name, value.clone());
        }
        params
    }
}

impl Iterator for RunParts {
    type Item = BTreeMap<String, Needed>;

    fn next(&mut self) -> Option<Self::Item> {
        let left = &self.configurations[self.next..];
        let (mut part, mut taken, mut last_family) = (BTreeMap::new(), 0, None);
        for run in left.chunk_by(|a, b| a.run(&self.setting_codes) == b.run(&self.setting_codes)) {
            let is_same_family = last_family.replace(run[0].family) == Some(run[0].family);
            if taken >= CONFIGURATIONS_IN_PART * if is_same_family { 2 } else { 1 } {
                break;
            }
            let mut needed = Needed { params: self.params(run[0].run(&self.setting_codes)), rows: BTreeMap::new() };
            run.iter().for_each(|configuration| *needed.rows.entry(configuration.trees).or_default() += 1);
            part.insert(needed.params.to_string(), needed);
            taken += run.len();
        }
        self.next += taken;
        (taken > 0).then_some(part)
    }
}
