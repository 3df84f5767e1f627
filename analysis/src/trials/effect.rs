//! What one parameter does over trials that share no grid. Its values are cut into ranges with equal numbers of
//! trials, and the ranges' mean scores are compared.

use std::cmp::Ordering;

use coppice_study::Value;

use crate::stats::{centre, is_flat, median, ranks};
use crate::tuning::over_datasets;
use crate::{Estimate, SEED, text};

const MOST_RANGES: usize = 8;
const LEAST_IN_RANGE: usize = 10;
/// Numbers are not cut into ranges where each has this many trials on average.
const ENOUGH_FOR_A_VALUE: usize = 20;
/// A figure has room for this many values.
const MOST_DRAWN: usize = 24;

#[derive(Clone, Debug)]
pub struct Effect {
    pub name: String,
    /// The median over datasets.
    pub importance: f64,
    /// For each dataset, the share of its scores' variance that the parameter explains alone, beyond what chance
    /// would. `None` where the parameter or the score does not vary, or no value was tried twice.
    pub by_dataset: Vec<Option<f64>>,
    /// In the order of their values. Empty if they are too many to draw.
    pub levels: Vec<Level>,
    pub is_conditional: bool,
}

/// A value, or a range of values.
#[derive(Clone, Debug)]
pub struct Level {
    pub label: String,
    pub trials: usize,
    /// The share of its dataset's other trials that a trial beats, with an interval over datasets or else over trials.
    pub beats: Estimate,
}

#[derive(Clone, PartialEq, PartialOrd)]
pub enum Setting {
    Number(f64),
    Choice(String),
    Unset,
}

pub struct Observed {
    pub setting: Setting,
    /// Higher is better.
    pub merit: f64,
}

impl Setting {
    pub fn of(value: Option<Value>) -> Self {
        let Some(value) = value else { return Self::Unset };
        value.as_number().map_or_else(|| Self::Choice(value.to_string()), Self::Number)
    }

    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("a cell is never NaN")
    }

    fn label(&self) -> String {
        match self {
            Self::Number(number) => text::number(*number),
            Self::Choice(choice) => choice.clone(),
            Self::Unset => "not set".to_owned(),
        }
    }
}

impl Effect {
    /// `trials` is by dataset. `None` if no dataset has an importance.
    pub fn of(name: &str, trials: &[Vec<Observed>]) -> Option<Self> {
        let by_dataset = Vec::from_iter(trials.iter().map(|trials| importance(trials)));
        Some(Self {
            name: name.to_owned(),
            importance: median(by_dataset.iter().flatten().copied())?,
            by_dataset,
            levels: levels(trials),
            is_conditional: trials.iter().flatten().any(|trial| trial.setting == Setting::Unset),
        })
    }
}

/// Sorts items by their settings, and cuts them into levels. Equal numbers stay together.
fn cut<T>(mut items: Vec<(&Setting, T)>, most_values: usize) -> Vec<Vec<(&Setting, T)>> {
    items.sort_by(|a, b| a.0.order(b.0));
    let numbers = items.partition_point(|(setting, _)| matches!(setting, Setting::Number(_)));
    let ranges = (numbers / LEAST_IN_RANGE).clamp(2, MOST_RANGES);
    let has_few_values = items[..numbers].chunk_by(|a, b| a.0 == b.0).count() <= most_values.max(ranges);
    let (mut keys, mut before) = (Vec::new(), 0);
    for same in items.chunk_by(|a, b| a.0 == b.0) {
        let range = (2 * before + same.len()) * ranges / (2 * numbers).max(1);
        keys.extend(std::iter::repeat_n(
            if before < numbers && !has_few_values { range } else { ranges + before },
            same.len(),
        ));
        before += same.len();
    }
    let mut items = items.into_iter();
    keys.chunk_by(|a, b| a == b).map(|level| items.by_ref().take(level.len()).collect()).collect()
}

/// Kelley's epsilon squared: 1 - (the mean square within levels) / (the mean square of all).
fn importance(trials: &[Observed]) -> Option<f64> {
    let squares = |merits: &[f64]| {
        let mean = centre(merits);
        merits.iter().map(|merit| (merit - mean).powi(2)).sum::<f64>()
    };
    let merits = Vec::from_iter(trials.iter().map(|trial| trial.merit));
    let levels =
        cut(trials.iter().map(|trial| (&trial.setting, trial.merit)).collect(), trials.len() / ENOUGH_FOR_A_VALUE);
    if levels.len() < 2 || levels.len() == trials.len() || is_flat(&merits) {
        return None;
    }
    let within: f64 = levels.iter().map(|level| squares(&Vec::from_iter(level.iter().map(|&(_, merit)| merit)))).sum();
    let unexplained = within / (trials.len() - levels.len()) as f64 / (squares(&merits) / (trials.len() - 1) as f64);
    Some((1.0 - unexplained).max(0.0))
}

fn levels(trials: &[Vec<Observed>]) -> Vec<Level> {
    let mut placed = Vec::new();
    for (dataset, trials) in trials.iter().enumerate().filter(|(_, trials)| trials.len() > 1) {
        let ranks = ranks(&Vec::from_iter(trials.iter().map(|trial| trial.merit)));
        let beaten = ranks.into_iter().map(|rank| (dataset, (rank - 1.0) / (trials.len() - 1) as f64));
        placed.extend(trials.iter().map(|trial| &trial.setting).zip(beaten));
    }
    let level = |mut members: Vec<(&Setting, (usize, f64))>| {
        let (low, high) = (members[0].0.label(), members[members.len() - 1].0.label());
        members.sort_by_key(|&(_, (dataset, _))| dataset);
        let units = members.chunk_by(|a, b| trials.len() > 1 && a.1.0 == b.1.0);
        let means = units.map(|unit| centre(&Vec::from_iter(unit.iter().map(|&(_, (_, beaten))| beaten))));
        let beats = over_datasets(means.map(|mean| Estimate::alone(mean, None)), SEED)?;
        Some(Level { label: if low == high { low } else { format!("{low} to {high}") }, trials: members.len(), beats })
    };
    let levels = cut(placed, 0);
    if levels.len() > MOST_DRAWN { Vec::new() } else { levels.into_iter().filter_map(level).collect() }
}
