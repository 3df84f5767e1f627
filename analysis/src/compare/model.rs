//! What a comparison asks and yields. A *method* is a study, or a method of a table of scores.

use coppice_study::file::Better;

use crate::stats::friedman::Friedman;
use crate::{AnalysisError, Estimate, Measure, Tally};

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Without it, the first study's leading metric that all have, or a table's only column of scores.
    pub metric: Option<String>,
    pub better: Option<Better>,
    /// The number of fits at which studies are compared.
    pub fits: Option<usize>,
    /// The methods of a table to compare. Empty for all.
    pub methods: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{0}: {1}")]
    Study(String, AnalysisError),
    #[error(transparent)]
    Table(#[from] AnalysisError),
    #[error("a comparison needs two methods, and there is {0}; give a column for each, or a column `method`")]
    TooFewMethods(&'static str),
    #[error("there is no method {0:?}; there are {1}")]
    NoMethod(String, String),
    #[error("{0} has no test scores for {1}; choose another --metric")]
    NoMetric(String, String),
    #[error("the studies have no metric in common; are their tasks the same?")]
    NoSharedMetric,
    #[error("the studies' {0} have different quantiles, powers or thresholds; choose another --metric")]
    OtherLoss(String),
    #[error("no dataset is left to compare on. {0}")]
    NoDatasets(String),
    #[error("{study} has only {most} different configurations on {dataset}; give --fits {most} or fewer")]
    TooManyFits { study: String, dataset: String, most: usize },
}

#[derive(Clone, Debug)]
pub struct Compared {
    pub measure: Measure,
    pub methods: Vec<String>,
    /// Those that every method has, by name.
    pub datasets: Vec<String>,
    /// One for each budget. The first gives the answer.
    pub contests: Vec<Contest>,
    /// For each study, its best score against its budget.
    pub curves: Vec<Vec<CurvePoint>>,
    /// For each study, the mean importance of each parameter, largest first.
    pub importances: Vec<Vec<(String, Estimate)>>,
    /// Whole sentences on what was left out, and on what makes the comparison less than fair.
    pub notes: Vec<String>,
}

/// How much tuning each method is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Whatever a table's scores had.
    Given,
    /// The best of so many configurations, drawn at random.
    Fits(usize),
    /// On each dataset, the CPU time that the fastest method takes for so many fits.
    TimeOf(usize),
    Defaults,
}

/// The methods against each other at one budget.
#[derive(Clone, Debug)]
pub struct Contest {
    pub budget: Budget,
    /// By dataset and method.
    pub scores: Vec<Vec<f64>>,
    /// By mean rank, best first.
    pub standings: Vec<Standing>,
    pub friedman: Option<Friedman>,
    /// Each method against each that stands below it, in the order of the standings.
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub method: usize,
    pub mean_rank: f64,
    pub mean_score: f64,
    /// The mean of 1 - (the least error of any method) / (its own error). `None` if the scores imply no error.
    pub improvability: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Pair {
    pub method: usize,
    pub against: usize,
    /// Positive where `method` is better. For a relative metric, each is a share of the two scores' mean.
    pub by_dataset: Vec<f64>,
    pub tally: Tally,
    /// Their mean.
    pub gain: Estimate,
    /// Wilcoxon's signed-rank test over datasets. For one dataset, the corrected t-test over its splits.
    pub p: Option<f64>,
    pub p_holm: Option<f64>,
    pub verdict: PairVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairVerdict {
    Better,
    Worse,
    NotShown,
    /// No scores at all could have passed the test.
    TooFew,
    Same,
}

/// The expected best of some fits, as a mean over datasets.
#[derive(Clone, Copy, Debug)]
pub struct CurvePoint {
    pub fits: usize,
    /// The CPU time of training them one by one.
    pub seconds: Option<f64>,
    /// For a relative metric, as a share of the methods' mean at the compared budget. Its interval leaves out how
    /// hard each dataset is, which all methods share.
    pub score: Estimate,
}

impl Budget {
    /// As the tables name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "given",
            Self::Fits(_) => "fits",
            Self::TimeOf(_) => "time",
            Self::Defaults => "defaults",
        }
    }
}

impl PairVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::NotShown => "not shown",
            Self::TooFew => "too few datasets",
            Self::Same => "same",
        }
    }

    pub fn differs(self) -> bool {
        matches!(self, Self::Better | Self::Worse)
    }
}

impl Contest {
    /// The longest runs of the standings in which no two methods are shown to differ, as their first and last places.
    pub fn cliques(&self) -> Vec<(usize, usize)> {
        let count = self.standings.len();
        let mut pairs = self.pairs.iter();
        let mut ends = Vec::from_iter((0..count).map(|place| {
            let below = Vec::from_iter(pairs.by_ref().take(count - place - 1));
            place + below.iter().take_while(|pair| !pair.verdict.differs()).count()
        }));
        for place in (1..count).rev() {
            ends[place - 1] = ends[place - 1].min(ends[place]);
        }
        let is_longest = |&(first, last): &(usize, usize)| first < last && (first == 0 || ends[first - 1] < last);
        ends.iter().copied().enumerate().filter(is_longest).collect()
    }
}
