//! Tables in; clusters, tests, importance and portfolios out. Nothing here draws, or knows of SQL or gRPC.
//!
//! The method is that of J. G. de Oliveira, *A Study on Gradient Boosting Classifiers* (IME-USP, 2019), with the
//! additions that `docs/method.md` describes.

mod answer;
mod cluster;
pub mod compare;
pub mod configuration;
pub mod csv;
mod findings;
pub mod folders;
mod guidance;
mod ingest;
mod input;
mod model;
mod notes;
mod portfolio;
mod recommend;
mod sample;
mod scenario;
mod stats;
mod tables;
pub mod text;
pub mod trials;
mod tuning;

use coppice_study::Frame;
use coppice_study::file::AnalysisSettings;

pub use self::answer::{Question, Shown, Statement};
pub use self::input::{AnalysisError, Input};
pub use self::model::*;
pub use self::recommend::{Advice, Configuration, Placed, RecommendError, Summary, Tuning};

/// For a table that comes without its study. It is also a study file's default.
const SEED: u64 = 42;

/// The same arguments always give the same analysis. `results` is `results.csv`, whatever wrote it, and is freed as
/// soon as it has been arranged into grids.
pub fn analyze(results: Frame, input: &Input, settings: &AnalysisSettings) -> Result<Analysis, AnalysisError> {
    AnalysisSettings::check_clip(settings.clip).map_err(AnalysisError::BadSetting)?;
    settings.clusters.map(AnalysisSettings::check_clusters).transpose().map_err(AnalysisError::BadSetting)?;
    let record = input.record.as_ref();
    let mut failures = record.map(notes::on_failures).unwrap_or_default();
    let mut notes = [failures.clone(), record.map(notes::on_undefined_metrics).unwrap_or_default()].concat();
    let mut parts = ingest::parts(&results, input, settings, &mut notes)?;
    let results_done = results.rows() as u64;
    drop(results);
    let misranked = record.and_then(|record| notes::on_objective(record, &parts, settings));
    failures.extend(misranked.clone());
    notes.extend(misranked);
    notes.extend(notes::on_parts(&parts, settings));
    for part in &mut parts {
        let mut part_notes = Vec::new();
        compute(part, settings, record.map_or(SEED, |record| record.study.seed), &mut part_notes);
        part_notes.retain(|note| !notes.contains(note));
        notes.extend(part_notes);
    }
    let results_total = record.map(|record| record.results_total);
    Ok(Analysis { settings: settings.clone(), results_done, results_total, notes, failures, parts })
}

fn compute(part: &mut Part, settings: &AnalysisSettings, seed: u64, notes: &mut Vec<String>) {
    part.seed = seed;
    for dataset in 0..part.datasets.len() {
        part.datasets[dataset].marginals = sample::marginals(part, &part.datasets[dataset]);
    }
    let rule = cluster::Rule::new(part, settings);
    part.clustering = cluster::assign(&mut part.datasets, rule, seed, notes);
    let group = |number: usize| {
        let belongs = |results: &DatasetResults| !results.excluded && (number == 0 || results.cluster == Some(number));
        let datasets = (0..part.datasets.len()).filter(|&dataset| belongs(&part.datasets[dataset])).collect();
        Group { name: if number == 0 { "all".to_owned() } else { number.to_string() }, datasets }
    };
    part.groups = (0..=part.clustering.as_ref().map_or(0, |clustering| clustering.clusters.len())).map(group).collect();
    part.scenarios = scenario::all(part, settings, seed);
    part.best = tuning::best(part);
    part.importance = tuning::importance::all(part, notes);
    part.tunability = tuning::tunability::all(part, notes);
    part.worth = tuning::worth(part);
    part.portfolios = portfolio::all(part, settings, seed);
    part.cheapest = tuning::cheapest::all(part);
    part.comparisons = tuning::named::comparisons(part);
    let datasets = Vec::from_iter(part.with_results(0));
    part.answers = (0..part.metrics.len()).map(|metric| part.answer_over(metric, &datasets)).collect();
}
