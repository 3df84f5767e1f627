//! What the study's record and the settings say was skipped, failed, guessed or left out.

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::file::AnalysisSettings;
use coppice_study::{Metric, StudyRecord};

use crate::{Part, text};

/// One note for each cause, however many datasets it struck.
pub fn on_record(record: &StudyRecord) -> Vec<String> {
    let mut causes: BTreeMap<(u8, String), BTreeSet<&str>> = BTreeMap::new();
    for skipped in &record.study.skipped {
        causes.entry((0, skipped.reason.clone())).or_default().insert(&skipped.name);
    }
    for job in &record.failed_jobs {
        causes.entry((1, job.reason.clone())).or_default().insert(&job.dataset);
    }
    for undefined in &record.undefined_metrics {
        causes.entry((2, undefined.reason.clone())).or_default().insert(&undefined.dataset);
    }
    let note = |((kind, reason), names): ((u8, String), BTreeSet<&str>)| {
        let what = ["The study skipped", "Jobs failed on", "Some metrics are undefined on"][usize::from(kind)];
        format!("{what} {}: {}.", text::list(names), reason.trim().trim_end_matches('.'))
    };
    causes.into_iter().map(note).collect()
}

pub fn on_parts(parts: &[Part], settings: &AnalysisSettings) -> Vec<String> {
    let mut notes = Vec::new();
    let excluded: Vec<_> = parts.iter().flat_map(|part| &part.datasets).filter(|own| own.excluded).collect();
    if !excluded.is_empty() {
        let names = text::list(excluded.iter().map(|own| &own.name));
        notes.push(format!("As asked, these were clustered and then left out of the tests: {names}."));
    }
    let metrics: BTreeMap<_, _> = parts.iter().flat_map(|part| &part.metrics).map(|own| (&own.name, own)).collect();
    for name in settings.metrics.iter().filter(|name| !parts.is_empty() && !metrics.contains_key(name)) {
        notes.push(format!("No dataset has a test score for {name}."));
    }
    for (name, metric) in metrics.into_iter().filter(|(name, _)| Metric::from_name(name).is_none()) {
        let better = if metric.higher_is_better { "higher" } else { "lower" };
        notes.push(format!(
            "Coppice does not know the metric {name}, and guesses from its name that {better} is better."
        ));
    }
    notes
}
