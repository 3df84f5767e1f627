//! Another tool's trials: any settings, on one dataset or several, with no nodes and no defaults.
//!
//! Nothing says which learner was tuned, so nothing here knows a parameter by its name, or adds a setting.

mod columns;
mod effect;
mod output;

use std::collections::{BTreeMap, HashMap};

use coppice_study::file::AnalysisSettings;
use coppice_study::{Frame, Value};

use self::columns::Columns;
pub use self::effect::{Effect, Level};
use self::effect::{Observed, Setting};
use crate::stats::{centre, least};
use crate::{AnalysisError, Measure, text};

#[derive(Clone, Debug)]
pub struct Trials {
    pub measure: Measure,
    /// By name.
    pub datasets: Vec<Searched>,
    /// One for each parameter that varies, the most important first.
    pub effects: Vec<Effect>,
    /// Whole sentences on what was left out, and on what may mislead.
    pub notes: Vec<String>,
}

/// The search on one dataset.
#[derive(Clone, Debug)]
pub struct Searched {
    /// Empty if the table names no dataset.
    pub name: String,
    pub trials: usize,
    pub best_score: f64,
    /// The settings that the best trial's row holds.
    pub best: Vec<(String, Value)>,
}

struct Trial {
    /// A row that has its settings.
    row: usize,
    /// The mean of all such rows.
    score: f64,
}

/// Whether a table of results is one of trials, and not Coppice's own.
pub fn are_trials(table: &Frame) -> bool {
    table.column("node").is_none()
}

/// `parameters` names the columns of settings. Without it, they are told from the table.
pub fn analyze(table: &Frame, settings: &AnalysisSettings, parameters: &[String]) -> Result<Trials, AnalysisError> {
    let mut notes = Vec::new();
    let columns = Columns::find(table, settings, parameters, &mut notes)?;
    let by_dataset = trials(&columns, &settings.exclude, &mut notes)?;
    let scores = by_dataset.values().flatten().map(|trial| trial.score);
    let measure = Measure::of_scores(columns.metric, columns.better.or(settings.better), scores)?;

    let mut effects = Vec::new();
    for &(name, column) in &columns.parameters {
        let observe = |trial: &Trial| Observed {
            setting: Setting::of(column.value(trial.row)),
            merit: measure.towards_better(trial.score),
        };
        let observed = Vec::from_iter(by_dataset.values().map(|trials| Vec::from_iter(trials.iter().map(observe))));
        effects.extend(Effect::of(name, &observed));
    }
    effects.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    let conditional = Vec::from_iter(effects.iter().filter(|effect| effect.is_conditional).map(|effect| &effect.name));
    if !conditional.is_empty() {
        notes.push(format!(
            "Some trials do not set {}. That counts as one more value, so its importance includes that of whatever \
             switches it on.",
            text::list(conditional)
        ));
    }
    notes.push(
        "If the search was adaptive, as Optuna's default TPE is, it tried good regions more often, which biases the \
         importances and the effects. A random search does not."
            .to_owned(),
    );

    let searched = |(name, trials): (String, Vec<Trial>)| {
        let best = least(&trials, |trial| -measure.towards_better(trial.score))?;
        let set =
            columns.parameters.iter().filter_map(|&(name, column)| Some((name.to_owned(), column.value(best.row)?)));
        Some(Searched { name, trials: trials.len(), best_score: best.score, best: set.collect() })
    };
    let datasets = by_dataset.into_iter().filter_map(searched).collect();
    Ok(Trials { measure, datasets, effects, notes })
}

fn trials(
    columns: &Columns,
    excluded: &[String],
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, Vec<Trial>>, AnalysisError> {
    let mut rows: BTreeMap<&str, HashMap<String, Vec<usize>>> = BTreeMap::new();
    let finished = Vec::from_iter((0..columns.rows).filter(|&row| columns.is_finished(row)));
    for &row in &finished {
        let settings = format!("{:?}", Vec::from_iter(columns.parameters.iter().map(|(_, column)| column.value(row))));
        rows.entry(columns.dataset(row)).or_default().entry(settings).or_default().push(row);
    }
    if finished.len() < columns.rows {
        let unfinished = text::counted(columns.rows - finished.len(), "trial");
        notes.push(format!("Left out, since they failed, were pruned or have no score: {unfinished}."));
    }
    if rows.values().flat_map(HashMap::values).any(|same| same.len() > 1) {
        notes.push("Rows with the same settings count as one trial, with their mean score.".to_owned());
    }
    for name in excluded {
        rows.remove(name.as_str()).ok_or_else(|| AnalysisError::BadSetting(format!("there is no dataset {name:?}")))?;
    }
    if rows.is_empty() {
        return Err(AnalysisError::BadSetting(format!("no finished trial has a score in `{}`", columns.metric)));
    }
    let trial = |same: Vec<usize>| Trial {
        row: same[0],
        score: centre(&Vec::from_iter(same.iter().map(|&row| columns.scores.at(row)))),
    };
    let in_order = |(name, by_settings): (&str, HashMap<_, _>)| {
        let mut trials = Vec::from_iter(by_settings.into_values().map(trial));
        trials.sort_by_key(|trial| trial.row);
        (name.to_owned(), trials)
    };
    Ok(rows.into_iter().map(in_order).collect())
}
