//! A study's design: which nodes it has, and which configurations of each it trains.

mod array;
mod balance;
mod sample;

use serde::{Deserialize, Serialize};

pub use self::sample::{MOST_RUNS, Sample};
use crate::params::{MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES, Parameter, Params, Value};
use crate::{Axis, tree};

/// The level of every test.
pub const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    /// Every subset of the parameters, up to a size, with every combination of its values.
    Tree { max_node_size: Option<usize> },
    /// The defaults, each parameter alone, and so many runs from the node of all parameters.
    Sampled { runs: usize },
}

/// How a study departs from the plain tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DesignSettings {
    /// The runs of a sampled design. Without them, the design is the tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub configurations: Vec<NamedConfiguration>,
}

/// Settings that are trained on every dataset as they stand, on top of the study's fixed ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedConfiguration {
    pub name: String,
    pub settings: Params,
}

/// The settings in effect for a named configuration. They are someone's real settings, so a depth alone leaves
/// `num_leaves` as LightGBM has it, and does not raise it as the thesis does.
pub fn named_settings(fixed: &Params, settings: &Params) -> Params {
    let mut params = fixed.clone();
    settings.iter().for_each(|(name, value)| params.set(name, value.clone()));
    if settings.get(MAX_DEPTH).is_some() {
        params.set(NUM_LEAVES, Value::Int(params.limits().leaves.into()));
    }
    params.with_leaves_for_depth()
}

/// A seed makes replicates of a model. It is never a parameter to tune.
pub fn is_seed(name: &str) -> bool {
    Parameter::find(name).is_ok_and(|parameter| parameter.name == "seed" || parameter.name.ends_with("_seed"))
}

/// Whether a sample chooses among this parameter's values. Every run is read at each tree count, and repeated with
/// each seed.
pub fn is_sampled(name: &str) -> bool {
    name != NUM_ESTIMATORS && !is_seed(name)
}

/// The fewest datasets whose perfect agreement passes the permutation test, after the correction for so many tests.
/// The least p that N datasets can give is 2/2^N.
pub fn datasets_needed(tests: usize) -> usize {
    (1..).find(|&datasets| 2.0 * 0.5f64.powi(datasets as i32) * (tests.max(1) as f64) < ALPHA).unwrap_or(usize::MAX)
}

/// The combinations of these axes' values.
fn combinations<'a>(axes: impl IntoIterator<Item = &'a Axis>) -> u128 {
    axes.into_iter().fold(1, |count, axis| count.saturating_mul(axis.values.len() as u128))
}

impl Design {
    /// The number of configurations over all nodes, without listing them.
    pub fn count(self, axes: &[Axis]) -> u128 {
        match self {
            Self::Tree { max_node_size } => tree::count(axes.iter().map(|axis| axis.values.len()), max_node_size),
            Self::Sampled { runs } => {
                let of_node = |node: &Vec<&Axis>| {
                    let (sampled, crossed): (Vec<&Axis>, _) = node.iter().partition(|axis| is_sampled(&axis.name));
                    let all = combinations(sampled.iter().copied());
                    let kept = if sampled.len() > 1 { all.min(runs as u128) } else { all };
                    kept.saturating_mul(combinations(crossed))
                };
                self.subsets(axes).iter().map(of_node).fold(0, u128::saturating_add)
            }
        }
    }

    /// The parameters of each node, in the order of `axes`.
    pub(crate) fn subsets(self, axes: &[Axis]) -> Vec<Vec<&Axis>> {
        let mut subsets: Vec<Vec<&Axis>> = vec![Vec::new()];
        match self {
            Self::Tree { max_node_size } => {
                for axis in axes {
                    let with_room = subsets.iter().filter(|set| max_node_size.is_none_or(|cap| set.len() < cap));
                    let grown: Vec<_> = with_room.map(|set| [&set[..], &[axis]].concat()).collect();
                    subsets.extend(grown);
                }
            }
            Self::Sampled { .. } => {
                let (seeds, tuned): (Vec<&Axis>, Vec<&Axis>) = axes.iter().partition(|axis| is_seed(&axis.name));
                subsets.extend(tuned.iter().map(|&axis| vec![axis]));
                subsets.extend((tuned.len() > 1).then_some(tuned));
                if !seeds.is_empty() {
                    let mut seeded: Vec<_> = subsets.iter().map(|set| [&set[..], &seeds].concat()).collect();
                    seeded.iter_mut().for_each(|set| set.sort_by_key(|axis| &axis.name));
                    subsets.extend(seeded);
                }
            }
        }
        subsets
    }
}
