//! A plain table of scores: a row for each dataset and a column for each method, or a row for each pair of them.

use std::collections::BTreeMap;

use coppice_study::{Column, Frame};

use super::contest::{self, Entry};
use super::model::{Budget, CompareError, Compared, Question};
use crate::ingest::foreign::{DATASET_COLUMNS, REPLICATE_COLUMNS, find_column, holds_numbers, is_unnamed};
use crate::ingest::table::{names, numbers};
use crate::stats::{centre, mean};
use crate::{AnalysisError, Measure, text};

const TABLE: &str = "scores";
const METHOD_COLUMNS: [&str; 5] = ["method", "algorithm", "learner", "model", "classifier"];
/// Papers end a table with such rows.
const SUMMARY_ROWS: [&str; 8] = ["average", "avg", "mean", "median", "total", "average rank", "mean rank", "rank"];

/// By dataset, then replicate, then method.
type Cells = BTreeMap<String, BTreeMap<String, BTreeMap<String, Vec<f64>>>>;

pub fn of_scores(table: &Frame, question: &Question) -> Result<Compared, CompareError> {
    let Scores { metric, methods, mut cells } = Scores::read(table, question)?;
    let (mut notes, mut datasets, mut entries, mut incomplete) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let is_summary = |name: &String, _: &mut _| SUMMARY_ROWS.contains(&name.to_lowercase().trim_end_matches('.'));
    for (name, _) in cells.extract_if(.., is_summary) {
        notes.push(format!("The row {name:?} was left out, since it sums up the others."));
    }
    let mut has_uneven_replicates = false;
    for (dataset, replicates) in cells {
        let whole = Vec::from_iter(replicates.values().filter(|scored| scored.len() == methods.len()));
        let mean_score = |method: &String| Some(vec![mean(whole.iter().map(|scored| centre(&scored[method])))?]);
        match methods.iter().map(mean_score).collect() {
            Some(scores) => {
                has_uneven_replicates |= whole.len() < replicates.len();
                entries.push(Entry { scores, test_per_train: 0.0 });
                datasets.push(dataset);
            }
            None => incomplete.push(dataset),
        }
    }
    if !incomplete.is_empty() {
        let cure = "To keep them, name the methods that have them with --method";
        notes.push(format!("Left out, since some method has no score on them: {}. {cure}.", text::list(incomplete)));
    }
    if has_uneven_replicates {
        notes.push("Folds that some method lacks were left out for all.".to_owned());
    }
    if entries.is_empty() {
        return Err(CompareError::NoDatasets(notes.join(" ")));
    }
    let all_scores = || entries.iter().flat_map(|entry| entry.scores.iter().flatten().copied());
    let mut measure = Measure::of_scores(&metric, question.better, all_scores())?;
    // One table often holds errors in several units, which only their ratios make comparable.
    measure.relative = !measure.higher_is_better && all_scores().all(|score| score >= 0.0);
    let contests = vec![contest::hold(Budget::Given, &measure, &entries)];
    Ok(Compared { measure, methods, datasets, contests, curves: Vec::new(), importances: Vec::new(), notes })
}

struct Scores {
    metric: String,
    /// In the order in which the table first has them.
    methods: Vec<String>,
    cells: Cells,
}

impl Scores {
    fn read(table: &Frame, question: &Question) -> Result<Self, CompareError> {
        let method = find_column(table, &METHOD_COLUMNS);
        let first_text = table.columns.iter().find(|column| Some(*column) != method && !holds_numbers(&column.1));
        let needs = "`dataset`, and either a column for each method, or `method` and a column of scores";
        let absent = |column: &str| AnalysisError::NoColumn { table: TABLE, column: column.to_owned(), needs };
        let (dataset_name, dataset) = find_column(table, &DATASET_COLUMNS).or(first_text).ok_or(absent("dataset"))?;
        let datasets = names(TABLE, dataset_name, dataset)?;
        let is_replicate = |name: &str| REPLICATE_COLUMNS.contains(&name.to_lowercase().as_str());
        let (replicates, others): (Vec<_>, Vec<_>) = (table.columns.iter())
            .filter(|(name, _)| name != dataset_name && !is_unnamed(name))
            .partition(|(name, _)| is_replicate(name));

        let mut scores = Self { metric: String::new(), methods: Vec::new(), cells: Cells::new() };
        let is_wanted = |method: &String| question.methods.is_empty() || question.methods.contains(method);
        let mut add = |row: usize, method: &String, score: f64| {
            if !scores.methods.contains(method) {
                scores.methods.push(method.clone());
            }
            let replicate = format!("{:?}", Vec::from_iter(replicates.iter().map(|(_, column)| column.value(row))));
            let of_dataset = scores.cells.entry(datasets.distinct[datasets.code(row)].clone()).or_default();
            let of_replicate = of_dataset.entry(replicate).or_default();
            if !score.is_nan() {
                of_replicate.entry(method.clone()).or_default().push(score);
            }
        };
        let (metric, known) = match method {
            Some((method_name, method)) => {
                let methods = names(TABLE, method_name, method)?;
                let (metric, column) = score_column(&others, method_name, question)?;
                let column = numbers(TABLE, metric, column)?;
                let rows = methods.codes().map(|code| &methods.distinct[code]).enumerate();
                rows.filter(|(_, method)| is_wanted(method)).for_each(|(row, method)| add(row, method, column.at(row)));
                (metric.clone(), methods.distinct)
            }
            None => {
                for (method, column) in others.iter().filter(|(method, _)| is_wanted(method)) {
                    let column = numbers(TABLE, method, column)?;
                    (0..table.rows()).for_each(|row| add(row, method, column.at(row)));
                }
                let metric = question.metric.as_deref().unwrap_or("score");
                (metric.to_owned(), others.iter().map(|(method, _)| method.clone()).collect())
            }
        };
        if let Some(unknown) = question.methods.iter().find(|name| !known.contains(name)) {
            return Err(CompareError::NoMethod(unknown.clone(), text::list(&known)));
        }
        match scores.methods.len() {
            0 => Err(CompareError::TooFewMethods("none")),
            1 => Err(CompareError::TooFewMethods("one")),
            _ => Ok(Self { metric, ..scores }),
        }
    }
}

/// The column that was asked for, or else the only one of numbers.
fn score_column<'a>(
    columns: &[&'a (String, Column)],
    method_name: &str,
    question: &Question,
) -> Result<&'a (String, Column), AnalysisError> {
    let candidates = columns.iter().copied().filter(|(name, column)| name != method_name && holds_numbers(column));
    let candidates = Vec::from_iter(candidates);
    let chosen = match &question.metric {
        Some(metric) => columns.iter().find(|(name, _)| name == metric),
        None => candidates.first().filter(|_| candidates.len() == 1),
    };
    chosen.copied().ok_or_else(|| AnalysisError::which_metric(candidates.iter().map(|(name, _)| name)))
}
