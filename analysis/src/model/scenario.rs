//! A scenario: one node's effect on one metric, over one group of datasets.

use coppice_study::Value;

use super::Spread;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub group: usize,
    pub node: usize,
    pub metric: usize,
    /// For each of the node's parameters, the steps that it takes here, ascending.
    pub axes: Vec<Vec<Step>>,
    /// In the thesis's order: by the mean rank of their steps. Empty if no dataset has its baseline.
    pub levels: Vec<Level>,
    /// The datasets that take part.
    pub series: Vec<Series>,
    /// The bounds that the deltas were clipped to.
    pub clip: Option<(f64, f64)>,
    /// mu, the mean of the clipped deltas.
    pub mean: Option<f64>,
    /// W, on the residuals.
    pub shapiro: Option<Test>,
    pub qq: Option<QqPlot>,
    pub levene: Option<Test>,
    pub anova: Option<Test>,
    pub kruskal: Option<Test>,
    /// The thesis's rule: Levene's p is at least 0.05 and Kruskal-Wallis's is below it.
    pub significant: bool,
    /// For scenarios of up to [`MOST_CONOVER_LEVELS`] levels. [`Scenario::conover_test`] computes it for any.
    pub conover: Option<Conover>,
    pub permutation: Option<Permutation>,
    /// After the correction over the group's scenarios of this metric and size of node.
    pub agreement: Verdict,
    pub agreement_p: Option<f64>,
    /// For one parameter of a sample: whether its effect stands out from the interactions that could mimic it.
    /// Agreement needs this too.
    pub against_interactions_p: Option<f64>,
    /// The best and worst levels of the single-factor model, as the thesis marks them.
    pub extremes: Option<Extremes>,
    /// The best and worst by unclipped mean, among levels that have at least half as many datasets as any other.
    pub unclipped_extremes: Option<Extremes>,
    /// Why a test is empty or a dataset is absent: phrases without a capital or a full stop.
    pub notes: Vec<String>,
}

pub const MOST_CONOVER_LEVELS: usize = 25;

/// One position or value of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// "8", or "3 psi: 0.03 to 0.3" where the datasets' values differ.
    pub label: String,
    /// For an axis tick: "8" or "3 psi".
    pub short: String,
    /// The least and the greatest value over the scenario's datasets.
    pub low: Value,
    pub high: Value,
}

/// One treatment: a row of the thesis's table 5.3.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// For each of the node's parameters, an index into [`Scenario::axes`].
    pub steps: Vec<usize>,
    /// The datasets that have it.
    pub count: usize,
    /// The mean of its clipped deltas.
    pub mean: f64,
    /// tau: `mean` less the scenario's.
    pub effect: f64,
    pub unclipped_mean: f64,
    /// The 95% bootstrap interval of `unclipped_mean` over datasets; `None` with fewer than two.
    pub interval: Option<(f64, f64)>,
    /// Of `unclipped_mean`, over splits and seeds.
    pub spread: Option<Spread>,
}

/// One dataset's deltas.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub dataset: usize,
    /// The level of its baseline, where its delta is 0.
    pub baseline: usize,
    /// Level and unclipped delta, by level.
    pub deltas: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub statistic: f64,
    pub p: f64,
}

/// The normal Q-Q plot of the residuals, as SciPy's `probplot` gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct QqPlot {
    /// Normal quantile and residual, ascending. Thinned to at most 200, evenly along the quantiles, with both ends.
    pub points: Vec<(f64, f64)>,
    /// The least-squares line through all the residuals.
    pub slope: f64,
    pub intercept: f64,
    pub r_squared: f64,
}

/// Conover's pairwise test with Holm's correction.
#[derive(Clone, Debug, PartialEq)]
pub struct Conover {
    /// The levels that have at least two observations, ascending.
    pub levels: Vec<usize>,
    /// A symmetric matrix over `levels`, with 1 on its diagonal.
    pub p: Vec<Vec<f64>>,
}

/// The sign-flip test of whether datasets agree on the shape of the effect, and its effect sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Permutation {
    /// N: the datasets that have every level.
    pub datasets: usize,
    pub p: f64,
    /// The least `p` that these datasets could have given.
    pub least_p: f64,
    /// Its chance level is 1/N. `None` if no dataset's metric moves.
    pub kendall_w: Option<f64>,
    /// The median over datasets of the largest delta less the smallest.
    pub median_range: f64,
}

/// What the permutation test says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// The corrected p is below 0.05.
    Agree,
    /// There were enough datasets to show agreement, and they did not. That does not show that they disagree.
    NotShown,
    /// Even perfect agreement could not have passed. This is not "no effect".
    TooFewDatasets,
    /// No dataset's metric moves.
    Flat,
    /// There is only one level, or no dataset has every level.
    #[default]
    Untested,
}

/// Two indices into [`Scenario::levels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extremes {
    pub best: usize,
    pub worst: usize,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::Agree => "agree",
            Self::NotShown => "not shown to agree",
            Self::TooFewDatasets => "too few datasets",
            Self::Flat => "flat",
            Self::Untested => "not tested",
        }
    }
}

impl Scenario {
    /// A level's steps, one for each of the node's parameters.
    pub fn steps(&self, level: usize) -> impl Iterator<Item = &Step> {
        self.levels[level].steps.iter().zip(&self.axes).map(|(&step, axis)| &axis[step])
    }

    /// A level's steps in full, with commas between them.
    pub fn label(&self, level: usize) -> String {
        self.steps(level).map(|step| step.label.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// A delta as the single-factor model sees it. Its residual is this less its level's `mean`.
    pub fn clipped(&self, delta: f64) -> f64 {
        self.clip.map_or(delta, |(low, high)| delta.max(low).min(high))
    }
}
