//! What undermines an answer.

use std::collections::BTreeMap;

use coppice_study::design;

use crate::text::{counted, list};
use crate::{Analysis, Part, Verdict};

/// More than this many datasets' warnings are summed up in one sentence.
const MOST_LISTED: usize = 4;

impl Analysis {
    /// Whole sentences on what undermines every answer: missing results, failures, and data that misleads.
    pub fn warnings(&self) -> Vec<String> {
        let mut by_text: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for results in self.parts.iter().flat_map(|part| &part.datasets).filter(|results| !results.excluded) {
            results.warnings.iter().for_each(|text| by_text.entry(text).or_default().push(&results.name));
        }
        let mut on_data: Vec<_> = by_text.into_iter().map(|(text, names)| (names, text)).collect();
        on_data.sort();
        let mut others: Vec<_> =
            on_data.iter().skip(MOST_LISTED).flat_map(|(names, _)| names.iter().copied()).collect();
        others.sort_unstable();
        others.dedup();
        let listed = on_data
            .iter()
            .take(MOST_LISTED)
            .map(|(names, text)| format!("{}: {}.", list(names), text.trim_end_matches('.')));
        let rest =
            (!others.is_empty()).then(|| format!("There are more warnings on the report's pages of {}.", list(others)));
        self.partial().into_iter().chain(self.failures.iter().cloned()).chain(listed).chain(rest).collect()
    }
}

impl Part {
    /// A sentence, if the datasets are too few for any verdict on whether they agree.
    pub fn too_few_datasets(&self, metric: usize) -> Option<String> {
        let singles = (1..self.nodes.len()).filter(|&node| self.nodes[node].parameters.len() == 1);
        let scenarios: Vec<_> = singles.filter_map(|node| self.scenario(0, node, metric)).collect();
        let short = scenarios.iter().filter(|scenario| scenario.agreement == Verdict::TooFewDatasets);
        let moving = short.filter_map(|scenario| Some(scenario.permutation?.least_p)).reduce(f64::min)?;
        let tested = scenarios.iter().filter(|scenario| scenario.permutation.is_some()).count();
        self.only_dataset().is_none().then(|| {
            format!(
                "There are too few datasets to tell whether they agree. With {}, that takes {} on which {} moves, and this study has {}.",
                counted(tested, "parameter"),
                design::datasets_needed(tested),
                self.metrics[metric].title,
                // The least p of N such datasets is 2/2^N.
                (1.0 - moving.log2()).round(),
            )
        })
    }
}
