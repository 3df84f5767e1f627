//! What tuning does on each dataset, and over a group of them. A gain is a fall in the loss, so positive is good.

use coppice_study::{Params, Value};
use serde::{Deserialize, Serialize};

use super::{Estimate, Interval, Spread};

/// A gain that is a smaller share than this of another is nothing beside it.
pub(crate) const NEGLIGIBLE: f64 = 0.1;

/// A dataset's best configuration: the one with the best test score in any node, `defaults` included. Wherever advice
/// is given, "best" means this. On a tie, the smallest node and then the smallest values win.
#[derive(Clone, Debug, PartialEq)]
pub struct Best {
    pub dataset: usize,
    pub metric: usize,
    pub node: usize,
    pub cell: usize,
    /// One for each of the node's parameters.
    pub values: Vec<Value>,
    pub score: f64,
    pub defaults_score: Option<f64>,
    /// Complete, and in the learner's own names.
    pub params: Params,
}

/// The functional ANOVA of one dataset's loss: the share of its variance that some parameters explain together.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    pub dataset: usize,
    pub metric: usize,
    /// One parameter for a main effect, more for an interaction. The smaller sets come first.
    pub parameters: Vec<usize>,
    /// In a tree, the shares of a dataset and metric add up to 1. `None` where the loss is flat.
    pub share: Option<f64>,
    /// Where the share is estimated from a sample.
    pub interval: Option<Interval>,
    pub spread: Option<Spread>,
}

/// An [`Importance`] from one set of scores.
pub(crate) struct Explained {
    pub parameters: Vec<usize>,
    pub share: Option<f64>,
    pub interval: Option<Interval>,
}

/// What tuning a set of parameters gains over `defaults` on one dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Tunability {
    pub dataset: usize,
    pub metric: usize,
    /// Those of each node, and all parameters together even where the tree is capped. That set comes last.
    pub parameters: Vec<usize>,
    /// In the metric's own units.
    pub gain: Gain,
    /// Of the held-out gain, or where there is none of the optimistic one.
    pub spread: Option<Spread>,
    /// For two or more parameters, the optimistic gain over the best of their smaller subsets.
    pub interaction: Option<f64>,
    /// For one parameter, its Shapley value. These add up to the gain of all parameters together.
    pub shapley: Option<Gain>,
    pub shapley_spread: Option<Spread>,
    /// The loss of `defaults` for a relative metric, else 1. [`Gain::over`] it makes datasets comparable.
    pub unit: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gain {
    /// Chosen and scored on the same test rows, so optimistic.
    pub value: f64,
    /// Chosen on one half of the test rows and scored on the other, averaged both ways. Lead with this.
    pub held_out: Option<f64>,
}

/// What one parameter is worth over a group. Gains are comparable ones, averaged over the datasets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worth {
    pub group: usize,
    pub metric: usize,
    pub parameter: usize,
    pub datasets: usize,
    /// The median of its main effect's share of the variance.
    pub importance: Option<f64>,
    /// The mean of that share.
    #[serde(skip)]
    pub mean_importance: Option<Estimate>,
    /// From tuning it alone.
    pub alone: Option<Gain>,
    /// The held-out part of `alone`, with its uncertainty. The summaries of releases up to 0.2.0 lack it.
    #[serde(default)]
    pub lasting: Option<Estimate>,
    pub shapley: Option<Gain>,
    /// `None` if the loss is flat on every dataset.
    pub range: Option<TuningRange>,
}

/// Where a parameter's best value lies over the datasets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuningRange {
    /// The 5% and 95% quantiles of the best value, rounded outwards to values that won. `None` for a flag, a choice,
    /// or a range that reaches unlimited depth.
    pub values: Option<(f64, f64)>,
    /// The first and the last position in that range.
    pub positions: (usize, usize),
    /// The values in that range that are defaults, and not among the studied ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub off_grid: Vec<Value>,
    /// Whether those are all that the range holds, so that `positions` means nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub defaults_only: bool,
    /// Each value that is best somewhere, ascending, with the number of datasets on which it is.
    pub winners: Vec<(Value, usize)>,
    /// For people: "3 to 12", or "gbdt (9), dart (3)".
    pub label: String,
}

/// Which parameters are worth tuning, given what tuning each alone gains. The report and `recommend` both ask this.
pub(crate) fn worth_tuning(gains: &[Option<Estimate>]) -> Vec<bool> {
    let largest = gains.iter().flatten().map(|gain| gain.value).fold(0.0, f64::max);
    gains.iter().map(|gain| gain.is_some_and(|gain| gain.is_clear() && gain.value >= NEGLIGIBLE * largest)).collect()
}

impl Gain {
    pub fn over(self, unit: f64) -> Self {
        Self { value: self.value / unit, held_out: self.held_out.map(|gain| gain / unit) }
    }
}
