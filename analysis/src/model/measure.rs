//! A metric, as the analysis speaks of it and compares it between datasets.

use coppice_study::Metric;
use coppice_study::file::Better;
use serde::{Deserialize, Serialize};

use crate::{AnalysisError, text};

/// Words that say which way a metric of another tool is better.
const LOSSES_IN_UNITS: [&str; 7] = ["mse", "rmse", "mae", "l1", "l2", "squared", "absolute"];
const LOSSES: [&str; 10] =
    ["err", "mape", "smape", "msle", "rmsle", "deviance", "entropy", "brier", "nll", "perplexity"];
const SCORES: [&str; 14] = [
    "auc",
    "auroc",
    "aucpr",
    "acc",
    "accuracy",
    "precision",
    "recall",
    "f1",
    "r2",
    "ndcg",
    "map",
    "mcc",
    "kappa",
    "jaccard",
];

/// A metric. Another tool's table may hold one that Coppice does not compute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// As in column names: `logloss`.
    pub name: String,
    /// As in a sentence: `log loss`.
    pub title: String,
    pub higher_is_better: bool,
    /// The metric is in the target's units, so its deltas and gains are shares of the baseline: -0.1 is 10% lower.
    pub relative: bool,
}

impl From<Metric> for Measure {
    fn from(metric: Metric) -> Self {
        Self::named(metric.name(), None).expect("Coppice's own metrics have a direction")
    }
}

impl Measure {
    /// Which way a metric is better, if its name says so.
    pub(crate) fn direction(name: &str) -> Option<Better> {
        let is_loss = |word: &str| {
            word.ends_with("loss")
                || word.ends_with("error")
                || LOSSES.contains(&word)
                || LOSSES_IN_UNITS.contains(&word)
        };
        let (is_score, is_loss) = match Metric::from_name(name) {
            Some(known) => (known.higher_is_better(), !known.higher_is_better()),
            None => (has_word(name, |word| SCORES.contains(&word)), has_word(name, is_loss)),
        };
        (is_score != is_loss).then_some(if is_score != is_negated(name) { Better::Higher } else { Better::Lower })
    }

    /// `better` overrules the name. A direction is never guessed: a loss taken for a score recommends the worst model.
    pub fn named(name: &str, better: Option<Better>) -> Result<Self, AnalysisError> {
        let better = better.or(Self::direction(name)).ok_or_else(|| AnalysisError::WhichWay(name.to_owned()))?;
        let known = Metric::from_name(name);
        let has_units =
            known.map_or_else(|| has_word(name, |word| LOSSES_IN_UNITS.contains(&word)), Metric::is_relative);
        Ok(Self {
            name: name.to_owned(),
            title: known.map_or(name, |metric| metric.title()).to_owned(),
            higher_is_better: better == Better::Higher,
            relative: has_units && better == Better::Lower,
        })
    }

    /// [`Self::named`], unless the scores' sign belies the name, as when an accuracy was negated to be minimised.
    pub(crate) fn of_scores(
        name: &str,
        better: Option<Better>,
        mut scores: impl Iterator<Item = f64>,
    ) -> Result<Self, AnalysisError> {
        match better.is_none() && scores.all(|score| score <= 0.0) != is_negated(name) {
            true => Err(AnalysisError::WhichWay(name.to_owned())),
            false => Self::named(name, better),
        }
    }

    /// A score or a difference of scores, with the sign that makes higher better.
    pub fn towards_better(&self, amount: f64) -> f64 {
        if self.higher_is_better { amount } else { 0.0 - amount }
    }

    /// A delta or a comparable gain, for people: a percentage if the metric is relative.
    pub fn amount(&self, amount: f64) -> String {
        if self.relative { text::percent(amount) } else { text::number(amount) }
    }

    /// What a difference from this score is divided by, to make datasets comparable.
    pub fn unit(&self, score: f64) -> f64 {
        if self.relative && score > 1e-50 { score } else { 1.0 }
    }

    /// Lower is better: 1 - AUC for AUC.
    pub fn loss(&self, score: f64) -> f64 {
        if self.higher_is_better { 1.0 - score } else { score }
    }
}

fn has_word(name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    name.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).any(is_wanted)
}

fn is_negated(name: &str) -> bool {
    has_word(name, |word| word == "neg")
}
