//! Deciding whether a submission may take the place of the study that has its name.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use coppice_study::{Dataset, Study, tree};

/// The most characters that [`Study::check_name`] allows.
const LONGEST_NAME: usize = 100;

#[derive(Clone)]
pub struct Submitter {
    /// A member's name, or the login name that the holder of the admin token gave.
    pub name: Option<String>,
    pub is_member: bool,
    pub priority: Option<i32>,
}

impl Submitter {
    /// As [`StudyStatus::stopped_by`](coppice_proto::status::StudyStatus::stopped_by) has it.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or("the admin")
    }
}

/// Whether every result of `earlier` is also one of `study`, so that nothing is lost when `study` takes its place.
pub fn holds_all_of(study: &Study, earlier: &Study) -> bool {
    let holds = |dataset: &Dataset, before: &Dataset| {
        if !before.splits.iter().all(|old| dataset.splits.iter().any(|split| split.hash == old.hash)) {
            return false;
        }
        let mut lacking = HashSet::new();
        for_each_model(earlier, before, |model| lacking.insert(model));
        for_each_model(study, dataset, |model| lacking.remove(&model));
        lacking.is_empty()
    };
    earlier.datasets.iter().all(|before| {
        study.datasets.iter().find(|dataset| dataset.name == before.name).is_some_and(|dataset| holds(dataset, before))
    })
}

/// A model is a hash of its run and its tree count, since a million of them in full would take too much memory.
fn for_each_model(study: &Study, dataset: &Dataset, mut visit: impl FnMut(u64) -> bool) {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    for node in tree::nodes(study, dataset) {
        for params in node.configurations(&study.fixed) {
            let (run, trees) = study.learner.run_and_trees(&params, dataset.task);
            visit(hasher.hash_one((run.to_string(), trees)));
        }
    }
}

/// The first of `NAME.1`, `NAME.2` and so on that is not taken.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut number = 0u64;
    loop {
        number += 1;
        let suffix = format!(".{number}");
        let candidate = name.chars().take(LONGEST_NAME - suffix.len()).collect::<String>() + &suffix;
        if !is_taken(&candidate) {
            return candidate;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_name_skips_those_taken_and_is_never_too_long() {
        assert_eq!(free_name("churn", |name| name == "churn.1"), "churn.2");
        let longest = "é".repeat(LONGEST_NAME);
        assert!(Study::check_name(&longest).is_ok() && Study::check_name(&format!("{longest}é")).is_err());
        assert!(Study::check_name(&free_name(&longest, |_| false)).is_ok());
    }
}
