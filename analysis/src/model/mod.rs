//! What an analysis yields. Every number is finite; one that cannot be computed is `None`, with the reason in a note.
//!
//! Within a [`Part`], `dataset`, `node`, `metric`, `group` and `parameter` fields are indices into its lists.

mod answer;
mod clustering;
mod cost;
mod dataset;
mod estimate;
mod guide;
mod measure;
mod scenario;
mod tuning;

use coppice_learner::{Function, Learner};
use coppice_study::file::AnalysisSettings;
use coppice_study::{Params, Task};

pub use self::answer::*;
pub use self::clustering::*;
pub use self::cost::*;
pub use self::dataset::*;
pub use self::estimate::*;
pub use self::guide::*;
pub use self::measure::*;
pub use self::scenario::*;
pub use self::tuning::*;
pub use coppice_study::design::ALPHA;

#[derive(Clone, Debug)]
pub struct Analysis {
    pub settings: AnalysisSettings,
    /// The rows of the results table.
    pub results_done: u64,
    /// The rows of the complete study; unknown without `study.json`.
    pub results_total: Option<u64>,
    /// Whole sentences on what was missing, guessed, skipped, failed or left out.
    pub notes: Vec<String>,
    /// Those of the notes that tell of skipped datasets and failed jobs.
    pub failures: Vec<String>,
    /// One for each task that has a result. Empty if there are no results yet.
    pub parts: Vec<Part>,
}

/// The analysis of the datasets of one task.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub learner: Learner,
    /// The functions of the study's own metrics.
    pub own_metrics: Vec<Function>,
    pub task: Task,
    /// Of the resampling.
    pub seed: u64,
    pub layout: Layout,
    /// The study's settings for every model.
    pub fixed: Params,
    /// Whether a depth also set the number of leaves, as it does in Coppice's own results.
    pub depth_sets_leaves: bool,
    /// The metrics that are analysed; at least one.
    pub metrics: Vec<Measure>,
    /// The studied parameters, in alphabetical order. Seeds are not among them: they make replicates.
    pub parameters: Vec<String>,
    /// By size and then by name. The first is always `defaults`, which has no scenarios.
    pub nodes: Vec<Node>,
    /// By name. A dataset that has no results yet is here too.
    pub datasets: Vec<DatasetResults>,
    /// `None` without characteristics.
    pub clustering: Option<Clustering>,
    /// `all` first, so that cluster `n` is `groups[n]`.
    pub groups: Vec<Group>,
    /// One for every group, node (but `defaults`) and metric, in that order.
    pub scenarios: Vec<Scenario>,
    pub best: Vec<Best>,
    /// Only for datasets that are complete enough.
    pub importance: Vec<Importance>,
    pub tunability: Vec<Tunability>,
    /// One for each group, metric and parameter that has results.
    pub worth: Vec<Worth>,
    /// One for each metric on which some dataset is complete enough.
    pub portfolios: Vec<Portfolios>,
    /// Empty without costs.
    pub cheapest: Vec<Cheapest>,
    pub named: Vec<Named>,
    pub comparisons: Vec<Comparison>,
    /// For each metric, over all the datasets that have results.
    pub answers: Vec<Answer>,
}

/// How much of the grid of all parameters the design covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// All of it.
    #[default]
    Complete,
    /// The nodes of up to so many parameters.
    Capped { size: usize },
    /// So many runs, each read at every tree count.
    Sampled { runs: usize },
}

impl Layout {
    /// How importance is computed, as `importance.csv` names it.
    pub fn method(self) -> &'static str {
        match self {
            Self::Complete => "exact",
            Self::Capped { .. } => "capped",
            Self::Sampled { .. } => "sampled",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// `learning_rate+max_depth`, or `defaults`.
    pub name: String,
    /// Ascending.
    pub parameters: Vec<usize>,
}

/// `all`, or one cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// `all`, `1`, `2` and so on.
    pub name: String,
    /// Its datasets, less the excluded ones.
    pub datasets: Vec<usize>,
}

/// How many of some scenarios pass each rule: a cell of the thesis's tables 6.2 to 6.4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub scenarios: usize,
    /// Those to which the thesis's rule could be applied.
    pub tested: usize,
    pub significant: usize,
    pub consistent: usize,
}

/// What a [`Finding`] answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// What was analysed, and how partial it is.
    Scope,
    Parameters,
    Combinations,
    Values,
    Tuning,
    Clusters,
    Metrics,
    /// The thesis's rule, and where it disagrees with the permutation test.
    Thesis,
    /// What was skipped, failed or left out.
    Caveats,
}

/// One answer, in plain sentences. It can hold users' text.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// An index into [`Analysis::parts`]; `None` for the study as a whole.
    pub part: Option<usize>,
    /// An index into [`Part::metrics`]; `None` if it holds for all.
    pub metric: Option<usize>,
    pub topic: Topic,
    pub text: String,
}

impl Topic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Scope => "What was analysed",
            Self::Parameters => "Which parameters matter",
            Self::Combinations => "Which combinations matter",
            Self::Values => "What each value does",
            Self::Tuning => "What tuning gains",
            Self::Clusters => "Which clusters are most sensitive",
            Self::Metrics => "Which metric reacts most",
            Self::Thesis => "By the thesis's own rule",
            Self::Caveats => "What was skipped, failed or left out",
        }
    }
}

impl Part {
    /// The node of all parameters, which a capped tree lacks.
    pub fn full_node(&self) -> Option<usize> {
        (1..self.nodes.len()).rfind(|&node| self.nodes[node].parameters.len() == self.parameters.len())
    }

    /// The most scenarios that are corrected for together: those of one size of node.
    pub(crate) fn largest_family(&self) -> usize {
        let families = self.nodes.chunk_by(|a, b| a.parameters.len() == b.parameters.len());
        families.map(<[_]>::len).max().unwrap_or(1)
    }

    /// A group's datasets that have any result.
    pub fn with_results(&self, group: usize) -> impl Iterator<Item = usize> + Clone {
        self.groups[group].datasets.iter().copied().filter(|&dataset| self.datasets[dataset].results_done > 0)
    }

    /// The dataset, if only one has results. Nothing that compares datasets then applies.
    pub fn only_dataset(&self) -> Option<usize> {
        let mut datasets = self.with_results(0);
        datasets.next().filter(|_| datasets.next().is_none())
    }

    pub fn node_of(&self, parameters: &[usize]) -> Option<usize> {
        self.nodes.iter().position(|node| node.parameters == parameters)
    }

    pub fn best_of(&self, dataset: usize, metric: usize) -> Option<&Best> {
        self.best.iter().find(|best| (best.dataset, best.metric) == (dataset, metric))
    }

    /// Each dataset's importance of one parameter.
    pub fn main_effects(&self, metric: usize, parameter: usize) -> impl Iterator<Item = &Importance> {
        self.importance
            .iter()
            .filter(move |importance| importance.metric == metric && importance.parameters == [parameter])
    }

    /// Each dataset's gain from tuning a set of parameters.
    pub fn gains<'a>(&'a self, metric: usize, parameters: &[usize]) -> impl Iterator<Item = &'a Tunability> + use<'a> {
        let parameters = parameters.to_vec();
        self.tunability.iter().filter(move |gain| gain.metric == metric && gain.parameters == parameters)
    }

    /// The scores that a node's scenarios test. In a sample, one parameter's are its marginal means.
    pub fn effects<'a>(&self, results: &'a DatasetResults, node: usize) -> &'a Grid {
        let marginal = if let [only] = self.nodes[node].parameters[..] { results.marginals.get(only) } else { None };
        marginal.unwrap_or(&results.grids[node])
    }

    /// Whether this is the node of all parameters, and only a sample of it was trained.
    pub fn is_sampled(&self, node: usize) -> bool {
        matches!(self.layout, Layout::Sampled { .. }) && self.nodes[node].parameters.len() > 1
    }

    pub fn scenario(&self, group: usize, node: usize, metric: usize) -> Option<&Scenario> {
        let found = self.scenarios.binary_search_by_key(&(group, node, metric), |s| (s.group, s.node, s.metric));
        found.ok().map(|index| &self.scenarios[index])
    }

    /// Counts the scenarios that `keep` picks. The thesis's tables count the clusters' scenarios, not those of `all`.
    pub fn share(&self, keep: impl Fn(&Scenario) -> bool) -> Share {
        self.scenarios.iter().filter(|scenario| keep(scenario)).fold(Share::default(), |share, scenario| Share {
            scenarios: share.scenarios + 1,
            tested: share.tested + usize::from(scenario.levene.is_some() && scenario.kruskal.is_some()),
            significant: share.significant + usize::from(scenario.significant),
            consistent: share.consistent + usize::from(scenario.agreement == Verdict::Agree),
        })
    }

    /// Whether the thesis's tables count this scenario: those of the clusters, or of `all` if there are no clusters.
    pub fn in_thesis_tables(&self, scenario: &Scenario) -> bool {
        scenario.group > 0 || self.groups.len() == 1
    }

    /// Whether some parameter's values differ between datasets, as the thesis's do with their size. Say so wherever
    /// clusters are compared: the clusters depend on size too.
    pub fn grid_varies(&self) -> bool {
        let lists = |parameter: usize| {
            self.datasets.iter().map(move |results| &results.axes[parameter].values).filter(|values| !values.is_empty())
        };
        (0..self.parameters.len()).any(|parameter| lists(parameter).zip(lists(parameter).skip(1)).any(|(a, b)| a != b))
    }
}
