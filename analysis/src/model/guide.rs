//! Portfolios: the few configurations to try first, and how they did on datasets that they were not built from.

use serde::{Deserialize, Serialize};

/// The most configurations in a portfolio.
pub const PORTFOLIO_SIZE: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Portfolios {
    pub metric: usize,
    /// The datasets that they were built from.
    pub datasets: usize,
    /// The configurations that they were picked from, and that random search draws from.
    pub candidates: usize,
    /// In the order in which to try them.
    pub overall: Vec<Pick>,
    /// Cluster `n` is `clusters[n - 1]`.
    pub clusters: Vec<ClusterPortfolio>,
    /// After 1, 2 and so on to [`PORTFOLIO_SIZE`] fits. Empty with fewer than two unrelated datasets.
    pub evidence: Vec<Evidence>,
    /// What `evidence` sums up, for each dataset whose loss is not flat.
    #[serde(skip)]
    pub trials: Vec<Trial>,
}

/// A configuration, by position, so that it fits any dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    /// Parameter and position. The other parameters keep their defaults.
    pub positions: Vec<(usize, usize)>,
    /// "learning_rate 3 psi, max_depth 5", or "defaults".
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterPortfolio {
    /// Empty if none of its datasets is complete enough.
    pub picks: Vec<Pick>,
    /// The mean held-out regret on its datasets of a cluster's portfolio, and of the overall one.
    pub regrets: Option<(f64, f64)>,
    /// Whether `recommend` gives these picks in place of the overall ones.
    pub used: bool,
}

/// Mean normalised regret on held-out datasets, where 0 is a dataset's best configuration and 1 its worst.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub fits: usize,
    pub datasets: usize,
    /// Of what `recommend` does: a cluster's portfolio where that did better inside the fold, else the overall one.
    pub regret: f64,
    /// Of always using the overall portfolio.
    pub overall_regret: f64,
    /// Of always using the cluster's.
    pub cluster_regret: f64,
    pub defaults_regret: f64,
    /// The expectation for random search with as many fits.
    pub random_regret: f64,
    pub against_defaults: Tally,
    /// With the best fit chosen on one half of the test rows and scored on the other, which removes the luck of choosing.
    pub against_defaults_on_halves: Option<Tally>,
    /// Against the median outcome of random search.
    pub against_random: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

/// What was recommended for one dataset while it and its family were held out.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub dataset: usize,
    pub picks: Vec<Pick>,
    /// After all the picks.
    pub regret: f64,
    pub defaults_regret: f64,
    pub random_regret: f64,
}
