//! What the study's record and the settings say was skipped, failed, guessed or left out.

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::file::AnalysisSettings;
use coppice_study::{Metric, Rows, StudyRecord, Task};

use crate::{Part, text};

/// One note for each cause, however many datasets it struck.
fn by_cause<'a>(what: &str, struck: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<String> {
    let mut causes: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (dataset, reason) in struck {
        causes.entry(reason).or_default().insert(dataset);
    }
    let note = |(reason, names): (&str, BTreeSet<&str>)| {
        format!("{what} {}: {}.", text::list(names), reason.trim().trim_end_matches('.'))
    };
    causes.into_iter().map(note).collect()
}

pub fn on_failures(record: &StudyRecord) -> Vec<String> {
    let skipped =
        by_cause("The study skipped", record.study.skipped.iter().map(|skipped| (&skipped.name, &skipped.reason)));
    [skipped, by_cause("Jobs failed on", record.failed_jobs.iter().map(|job| (&job.dataset, &job.reason)))].concat()
}

pub fn on_undefined_metrics(record: &StudyRecord) -> Vec<String> {
    by_cause(
        "Some metrics are undefined on",
        record.undefined_metrics.iter().map(|metric| (&metric.dataset, &metric.reason)),
    )
}

/// A warning, if the answer is not ranked by the loss that the study trains for, and nobody asked for that.
pub fn on_objective(record: &StudyRecord, parts: &[Part], settings: &AnalysisSettings) -> Option<String> {
    let (study, part) = (&record.study, parts.iter().find(|part| part.task == Task::Regression)?);
    let dataset = study.datasets.iter().find(|dataset| dataset.task == Task::Regression)?;
    let own = study.learner.losses(&study.fixed, dataset.task).first()?.metric();
    let (title, ranking) = (own.title(), &part.metrics[0]);
    let cure = "to rank by it, train the study again in a new folder or database";
    if record.unrecorded_losses.contains(&own) && part.metrics.iter().any(|metric| metric.name == own.name()) {
        return Some(format!("The {title} is missing from the results that an older release trained; {cure}."));
    }
    if ranking.name == own.name() || settings.metrics.contains(&ranking.name) {
        return None;
    }
    let is_undefined = record.undefined_metrics.iter().any(|metric| metric.column == own.column(Rows::Test));
    let cause = match study.losses(dataset).first() {
        None => "its configurations set it differently, so it cannot compare them".to_owned(),
        Some(shared) if shared.metric().name() == ranking.name => return None,
        Some(_) if is_undefined => "it is undefined on these rows".to_owned(),
        Some(_) => format!("older releases did not record it; {cure}"),
    };
    Some(format!("This is ranked by {}, and not by the {title} that the models train for: {cause}.", ranking.title))
}

pub fn on_parts(parts: &[Part], settings: &AnalysisSettings) -> Vec<String> {
    let mut notes = Vec::new();
    let excluded: Vec<_> = parts.iter().flat_map(|part| &part.datasets).filter(|dataset| dataset.excluded).collect();
    if !excluded.is_empty() {
        let names = text::list(excluded.iter().map(|dataset| &dataset.name));
        notes.push(format!("As asked, these were clustered and then left out of the tests: {names}."));
    }
    let metrics: BTreeMap<_, _> =
        parts.iter().flat_map(|part| &part.metrics).map(|measure| (&measure.name, measure)).collect();
    for name in settings.metrics.iter().filter(|name| !parts.is_empty() && !metrics.contains_key(name)) {
        notes.push(format!("No dataset has a test score for {name}."));
    }
    for (name, metric) in metrics.into_iter().filter(|(name, _)| Metric::from_name(name).is_none()) {
        let better = if metric.higher_is_better { "higher" } else { "lower" };
        notes.push(format!("Coppice does not compute the metric {name}, and takes it that {better} is better."));
    }
    notes
}
