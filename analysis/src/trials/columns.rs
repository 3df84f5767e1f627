//! Which columns of a table of trials hold the settings, and which the score.

use coppice_study::file::{AnalysisSettings, Better};
use coppice_study::{Column, Frame};

use crate::ingest::foreign::{DATASET_COLUMNS, REPLICATE_COLUMNS, find_column, holds_numbers, is_unnamed};
use crate::ingest::table::{Coded, Numbers, is_duration, names, numbers};
use crate::{AnalysisError, Measure, text};

const TABLE: &str = "trials";
/// How Optuna, Ray Tune and scikit-learn start the name of a setting.
const SETTING_PREFIXES: [&str; 3] = ["params_", "config/", "param_"];
/// scikit-learn's searches always maximise it.
const SEARCH_SCORE: &str = "mean_test_score";
/// What those tools record of a trial beside its settings, its scores and its times.
const BOOKKEEPING: [&str; 16] = [
    "number",
    "state",
    "id",
    "trial",
    "trial_id",
    "date",
    "timestamp",
    "done",
    "pid",
    "hostname",
    "node_ip",
    "logdir",
    "checkpoint_dir_name",
    "training_iteration",
    "iterations_since_restore",
    "params",
];
const BOOKKEEPING_PREFIXES: [&str; 9] =
    ["datetime_", "time_", "system_attrs_", "user_attrs_", "train_", "half_", "std_", "rank_test_", "mean_train_"];

pub struct Columns<'a> {
    pub rows: usize,
    pub metric: &'a str,
    /// Where the tool that wrote the table decides it.
    pub better: Option<Better>,
    pub scores: Numbers<'a>,
    /// Under the names that the user gave them.
    pub parameters: Vec<(&'a str, &'a Column)>,
    datasets: Option<Coded<String>>,
    states: Option<&'a Column>,
}

impl<'a> Columns<'a> {
    pub fn find(
        table: &'a Frame,
        settings: &AnalysisSettings,
        named: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Self, AnalysisError> {
        let marked = ["params_dataset", "config/dataset", "user_attrs_dataset"];
        let dataset = find_column(table, &DATASET_COLUMNS).or_else(|| find_column(table, &marked));
        let is_dataset = |name: &str| dataset.is_some_and(|(dataset, _)| dataset == name);
        let all = Vec::from_iter(table.columns.iter().map(|(name, column)| (name.as_str(), column)));
        let free = Vec::from_iter(all.iter().copied().filter(|(name, _)| !is_dataset(name) && !is_bookkeeping(name)));
        let has_prefix = |prefix: &&str| all.iter().any(|(name, _)| name.starts_with(prefix));
        let prefix = SETTING_PREFIXES.into_iter().find(has_prefix);

        let may_be_score = |&(name, column): &(&str, &Column)| {
            holds_numbers(column) && prefix.map_or_else(|| looks_like_score(name), |prefix| !name.starts_with(prefix))
        };
        let candidates = Vec::from_iter(free.iter().copied().filter(may_be_score));
        let called =
            |wanted: &str| all.iter().find(|(name, _)| *name == wanted || name.strip_prefix("test_") == Some(wanted));
        let chosen = match &settings.metrics[..] {
            [] => called(SEARCH_SCORE).or(candidates.first().filter(|_| candidates.len() == 1)),
            [wanted] => called(wanted),
            _ => None,
        };
        let &(metric, scores) = chosen.ok_or_else(|| {
            let numeric = free.iter().filter(|(_, column)| holds_numbers(column));
            let offered = if candidates.is_empty() { Vec::from_iter(numeric.copied()) } else { candidates.clone() };
            AnalysisError::which_metric(offered.iter().map(|(name, _)| name))
        })?;

        let setting = |&(name, column): &(&'a str, &'a Column)| match prefix {
            Some(prefix) => Some((name.strip_prefix(prefix)?, column)),
            None => (name != metric && !looks_like_score(name)).then_some((name, column)),
        };
        let mut parameters = Vec::from_iter(free.iter().filter_map(setting));
        if !named.is_empty() {
            let find = |wanted: &String| {
                let found = parameters.iter().chain(&all).find(|(name, _)| name == wanted);
                found.copied().ok_or_else(|| absent(wanted, "each column that --parameters names"))
            };
            parameters = named.iter().map(find).collect::<Result<_, _>>()?;
        } else if prefix.is_none() {
            let names = text::list(parameters.iter().map(|(name, _)| name));
            notes.push(format!("These columns were taken for settings: {names}. --parameters names others."));
        }
        if parameters.is_empty() {
            return Err(absent("params_...", "a column for each setting, and one of scores"));
        }
        let rounds = Vec::from_iter(table.column("training_iteration").into_iter().flat_map(Column::numbers).flatten());
        if rounds.iter().any(|&count| count != rounds[0]) {
            notes.push("The trials ran for different numbers of iterations, and each has its last score.".to_owned());
        }
        Ok(Self {
            rows: table.rows(),
            metric: ["test_", "value_", "values_"].iter().find_map(|start| own_name(metric, start)).unwrap_or(metric),
            better: (metric == SEARCH_SCORE).then_some(Better::Higher),
            scores: numbers(TABLE, metric, scores)?,
            parameters,
            datasets: dataset.map(|(name, column)| names(TABLE, name, column)).transpose()?,
            states: table.column("state").filter(|_| prefix.is_some()),
        })
    }

    pub fn dataset(&self, row: usize) -> &str {
        self.datasets.as_ref().map_or("", |datasets| &datasets.distinct[datasets.code(row)])
    }

    /// Optuna gives a pruned trial the score that it had when it was stopped.
    pub fn is_finished(&self, row: usize) -> bool {
        let state = self.states.and_then(|states| states.value(row));
        !self.scores.at(row).is_nan() && state.is_none_or(|state| state.to_string().ends_with("COMPLETE"))
    }
}

/// What follows `start` in a column's name, unless that is only a number.
fn own_name<'a>(column: &'a str, start: &str) -> Option<&'a str> {
    column.strip_prefix(start).filter(|rest| rest.contains(char::is_alphabetic))
}

fn absent(column: &str, needs: &'static str) -> AnalysisError {
    AnalysisError::NoColumn { table: TABLE, column: column.to_owned(), needs }
}

fn is_bookkeeping(name: &str) -> bool {
    let is_setting = SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let is_listed = BOOKKEEPING.contains(&name) || REPLICATE_COLUMNS.contains(&name);
    let has_prefix = BOOKKEEPING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    !is_setting && (is_listed || has_prefix || is_unnamed(name) || is_duration(name))
}

/// In a table whose settings have no prefix. `lambda_l2` and `min_split_loss` end as scores do, and are settings.
fn looks_like_score(name: &str) -> bool {
    let starts = ["test_", "val_", "valid_", "validation_", "cv_", "mean_"];
    let is_one_word = !name.contains('_') && !["l1", "l2"].contains(&name);
    starts.iter().any(|start| name.starts_with(start) && name != "validation_fraction")
        || ["score", "value"].contains(&name)
        || (is_one_word && Measure::direction(name).is_some())
        || coppice_study::Metric::from_name(name).is_some()
}
