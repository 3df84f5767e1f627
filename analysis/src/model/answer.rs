//! The answer that a reader came for. Its sentences, its table and its figure are all drawn from this one model.
//!
//! Every gain here is a comparable one over `defaults`, averaged over the answer's datasets. Positive is better.

use std::ops::RangeInclusive;

use coppice_study::Value;

use super::{Cost, Estimate, Pick, Tally, Verdict};

/// The answer for one metric, over all the datasets of a task or on one of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub metric: usize,
    /// Ascending.
    pub datasets: Vec<usize>,
    /// `None` unless `defaults` and some other configuration have results.
    pub guidance: Option<Guidance>,
    /// The most important first.
    pub ranking: Vec<Ranked>,
    /// The largest interaction, if it explains more than any one parameter does.
    pub interaction: Option<Interaction>,
    /// From tuning all the parameters on each dataset.
    pub whole_gain: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interaction {
    pub parameters: Vec<usize>,
    pub share: f64,
}

/// What to use.
#[derive(Clone, Debug, PartialEq)]
pub struct Guidance {
    /// The dataset on which configurations are shown. Where values depend on the dataset, they are this one's.
    pub dataset: usize,
    /// The configuration to use: the one that ranks highest, unless it was not shown to beat `defaults`.
    pub first: Choice,
    /// The one that ranks highest, where `defaults` took its place.
    pub passed_over: Option<Choice>,
    /// How choosing the highest-ranking configuration did on data that had no part in the choice.
    pub held_out: Option<HeldOut>,
    /// How many distinct configurations with the values to use were trained, and the least gain among them.
    pub trained: usize,
    pub least_gain: f64,
    /// What putting every default of [`Handling::Leave`] into `first` adds to its gain.
    pub gain_from_leaving: f64,
    pub cheaper: Option<Cheaper>,
    /// The least, the median and the most trees that early stopping kept of `first`.
    pub trees: Option<[f64; 3]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub pick: Pick,
    /// On the rows that chose it.
    pub gain: f64,
}

/// Over several datasets, each is held out in turn with its family. On one dataset, each half of the test rows is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    pub gain: Estimate,
    pub tally: Tally,
}

/// The cheapest configuration that is nearly as good as the one to use.
#[derive(Clone, Debug, PartialEq)]
pub struct Cheaper {
    pub choice: Choice,
    pub cost: Cost,
    /// Its cost, as a share of that of the configuration to use.
    pub share: f64,
}

/// One parameter's row of the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranked {
    pub parameter: usize,
    /// By importance, from 1. Parameters that the study cannot tell apart share a rank.
    pub rank: Option<usize>,
    /// Its main effect's share of the variance: how much a poor value can hurt.
    pub importance: Option<Estimate>,
    /// From tuning it alone, on held-out rows where there are any: how much a good value can help.
    pub gain: Option<Estimate>,
    /// `None` for one dataset.
    pub agreement: Option<Verdict>,
    /// `None` without [`Guidance`].
    pub values: Option<Values>,
}

/// What to do with one parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    pub handling: Handling,
    /// The values that were tried, its default among them, ascending.
    pub settings: Vec<Setting>,
    /// The setting in the configuration to use.
    pub chosen: usize,
    /// The values to use. Those of all the parameters form a box that is safe as a whole.
    pub safe: RangeInclusive<usize>,
    /// The end of the settings at which the gain is still rising, if that end is among the values to use.
    pub edge: Option<Edge>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// `None` for a default that another tool's table does not state.
    pub value: Option<Value>,
    /// Of the configuration to use with this one value changed. Where that was not trained, it is a fitted one.
    pub gain: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    /// Tuning it on each dataset was shown to pay.
    Tune,
    /// Give it one of the values to use.
    Set,
    /// Its default is among the values to use, and costs nothing that lasts.
    Leave,
}

/// An end of the values that were tried, past which a better one may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Lowest,
    Highest,
}

impl Answer {
    pub fn handled(&self, handling: Handling) -> impl Iterator<Item = &Ranked> {
        self.ranking.iter().filter(move |row| row.values.as_ref().is_some_and(|values| values.handling == handling))
    }

    pub fn values_of(&self, parameter: usize) -> Option<&Values> {
        self.ranking.iter().find(|row| row.parameter == parameter)?.values.as_ref()
    }
}

impl Values {
    /// The first and the last of the values to use.
    pub fn safe_ends(&self) -> [Option<&Value>; 2] {
        [self.safe.start(), self.safe.end()].map(|&setting| self.settings[setting].value.as_ref())
    }
}
