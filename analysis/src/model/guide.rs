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
    /// As [`Pick::trees`], for `defaults`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defaults_trees: Option<u32>,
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
    /// In a study that stops early, the median over the datasets of the trees that it kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trees: Option<u32>,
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
    /// The same for always using the overall portfolio.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overall_against_defaults: Option<Tally>,
    /// The least comparable gain over the defaults on any held-out dataset. It is negative where they won.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_gain: Option<f64>,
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

/// How advice did against a rival.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has the lower regret, and leads in wins by more than a standard error.
    Better,
    /// It leads by less.
    Close,
    NoBetter,
}

impl Standing {
    fn new(tally: Tally, regret: f64, rivals_regret: f64) -> Self {
        let lead = tally.wins.saturating_sub(tally.losses);
        match lead {
            _ if lead == 0 || regret >= rivals_regret => Self::NoBetter,
            _ if lead * lead > tally.wins + tally.losses => Self::Better,
            _ => Self::Close,
        }
    }

    /// "no better"; `None` if it is better.
    pub fn shortfall(self) -> Option<&'static str> {
        match self {
            Self::Better => None,
            Self::Close => Some("not clearly better"),
            Self::NoBetter => Some("no better"),
        }
    }
}

impl Evidence {
    pub fn with_defaults(&self) -> Standing {
        Standing::new(self.against_defaults, self.regret, self.defaults_regret)
    }

    /// The same for always using the overall portfolio.
    pub fn overall_with_defaults(&self) -> Standing {
        let tally = self.overall_against_defaults.unwrap_or(self.against_defaults);
        Standing::new(tally, self.overall_regret, self.defaults_regret)
    }

    pub fn with_random_search(&self) -> Standing {
        Standing::new(self.against_random, self.regret, self.random_regret)
    }
}

impl Tally {
    /// "won 9 and lost 3".
    pub fn words(self) -> String {
        let tied = if self.ties > 0 { format!(", tied {}", self.ties) } else { String::new() };
        format!("won {}{tied} and lost {}", self.wins, self.losses)
    }

    pub(crate) fn of_gains(gains: impl IntoIterator<Item = f64>) -> Self {
        let mut tally = Self::default();
        for gain in gains {
            match gain.partial_cmp(&0.0) {
                Some(std::cmp::Ordering::Greater) => tally.wins += 1,
                Some(std::cmp::Ordering::Less) => tally.losses += 1,
                _ => tally.ties += 1,
            }
        }
        tally
    }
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
