//! The datasets and splits that several studies share.

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::{Dataset, Study};

use super::splits::SplitResults;
use crate::ingest::TEST_PER_TRAIN;
use crate::text;

/// What one study brings.
pub struct Side<'a> {
    pub name: &'a str,
    pub study: Option<&'a Study>,
    pub splits: BTreeMap<String, Vec<SplitResults>>,
}

pub struct SharedDataset<'a> {
    pub name: &'a str,
    /// By study. Splits at the same place go together.
    pub splits: Vec<Vec<&'a SplitResults>>,
    pub test_per_train: f64,
}

impl<'a> Side<'a> {
    fn planned(&self, dataset: &str) -> Option<&'a Dataset> {
        self.study?.datasets.iter().find(|planned| planned.name == dataset)
    }

    /// Why it cannot be compared on a dataset, in words that follow "since".
    fn obstacle(&self, dataset: &str, metric: &str) -> Option<String> {
        let is_excluded = self.study.is_some_and(|study| study.analysis.exclude.iter().any(|name| name == dataset));
        match self.splits.get(dataset) {
            None => Some(format!("{} lacks them", self.name)),
            Some(_) if is_excluded => Some(format!("{} excludes them", self.name)),
            Some(splits) if splits.is_empty() => {
                Some(format!("{} has {metric} for under nine in ten of its configurations there", self.name))
            }
            Some(_) => None,
        }
    }
}

/// Datasets are matched by name, and their splits by hash. Where no hash is shared, as after a change of preparation,
/// splits are matched by their number.
pub fn datasets<'a>(sides: &'a [Side], metric: &str, notes: &mut Vec<String>) -> Vec<SharedDataset<'a>> {
    let mut left_out: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let (mut shared, mut differing, mut narrowed) = (Vec::new(), Vec::new(), Vec::new());
    for name in BTreeSet::from_iter(sides.iter().flat_map(|side| side.splits.keys())) {
        let planned = Vec::from_iter(sides.iter().filter_map(|side| side.planned(name)));
        let has_other_target =
            planned.iter().any(|other| (other.task, &other.target) != (planned[0].task, &planned[0].target));
        let obstacle = sides.iter().find_map(|side| side.obstacle(name, metric));
        if let Some(reason) = obstacle.or(has_other_target.then(|| "their targets or tasks differ".to_owned())) {
            left_out.entry(reason).or_default().push(name);
            continue;
        }
        let mut splits = matching(sides, name, |a, b| a.hash.is_some() && a.hash == b.hash);
        if splits[0].is_empty() {
            splits = matching(sides, name, |a, b| a.repeat == b.repeat);
            if splits[0].is_empty() {
                left_out.entry("no split of them is complete in every study".to_owned()).or_default().push(name);
                continue;
            }
            differing.extend((planned.len() == sides.len()).then_some(name));
        }
        narrowed.extend(sides.iter().any(|side| side.splits[name].len() > splits[0].len()).then_some(name));
        let first = planned.first().and_then(|dataset| dataset.splits.first());
        let test_per_train =
            first.map_or(TEST_PER_TRAIN, |split| split.test_rows as f64 / split.train_rows.max(1) as f64);
        shared.push(SharedDataset { name, splits, test_per_train });
    }
    for (reason, names) in left_out {
        notes.push(format!("Left out, since {reason}: {}.", text::list(names)));
    }
    if !differing.is_empty() {
        let seeds = BTreeSet::from_iter(sides.iter().filter_map(|side| Some(side.study?.seed)));
        let cause = match seeds.len() {
            1 => "Their rows or their preparation are not the same, and that is part of what is compared.",
            _ => "The studies have different seeds, so the luck of the split is part of each difference.",
        };
        notes.push(format!("The splits differ on {}. {cause}", text::list(differing)));
    }
    if !narrowed.is_empty() {
        notes.push(format!("Only the splits that every study has are used on {}.", text::list(narrowed)));
    }
    for side in sides.iter().filter(|side| side.study.is_none()) {
        notes.push(format!("{} has no study.json, so its splits may not be the others'.", side.name));
    }
    shared
}

/// For each study, its splits that have a twin in every other.
fn matching<'a>(
    sides: &'a [Side],
    dataset: &str,
    is_twin: impl Fn(&SplitResults, &SplitResults) -> bool,
) -> Vec<Vec<&'a SplitResults>> {
    let twins = |first: &SplitResults| -> Option<Vec<_>> {
        sides.iter().map(|side| side.splits[dataset].iter().find(|other| is_twin(first, other))).collect()
    };
    let by_split = Vec::from_iter(sides[0].splits[dataset].iter().filter_map(twins));
    (0..sides.len()).map(|side| by_split.iter().map(|twins| twins[side]).collect()).collect()
}
