//! Which nodes a design has, and how many configurations.

use coppice_learner::Learner;

use crate::Axis;

/// The name of the empty node.
pub const DEFAULTS: &str = "defaults";

/// The most configurations that one dataset's tree may hold.
pub const MAX_CONFIGURATIONS: u128 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    /// Every subset of the parameters, up to a size, with every combination of its values.
    Tree { max_node_size: Option<usize> },
    /// The defaults, each parameter alone, and so many runs from the node of all parameters.
    Sampled { runs: usize },
}

/// The number of configurations over all nodes, given each parameter's number of values, without listing them.
fn count_tree(lengths: impl IntoIterator<Item = usize>, max_node_size: Option<usize>) -> u128 {
    let mut by_size = vec![1u128];
    for length in lengths {
        by_size.push(0);
        for size in (1..by_size.len()).rev() {
            by_size[size] = by_size[size].saturating_add(by_size[size - 1].saturating_mul(length as u128));
        }
    }
    by_size
        .into_iter()
        .take(max_node_size.map_or(usize::MAX, |cap| cap.saturating_add(1)))
        .fold(0, u128::saturating_add)
}

/// The combinations of these axes' values.
pub(super) fn combinations<'a>(axes: impl IntoIterator<Item = &'a Axis>) -> u128 {
    axes.into_iter().fold(1, |count, axis| count.saturating_mul(axis.values.len() as u128))
}

impl Design {
    /// The number of configurations over all nodes, without listing them.
    pub fn count(self, learner: &Learner, axes: &[Axis]) -> u128 {
        match self {
            Self::Tree { max_node_size } => count_tree(axes.iter().map(|axis| axis.values.len()), max_node_size),
            Self::Sampled { runs } => {
                let of_node = |node: &Vec<&Axis>| {
                    let (sampled, crossed): (Vec<&Axis>, _) =
                        node.iter().partition(|axis| learner.is_sampled(&axis.name));
                    let all = combinations(sampled.iter().copied());
                    let kept = if sampled.len() > 1 { all.min(runs as u128) } else { all };
                    kept.saturating_mul(combinations(crossed))
                };
                self.subsets(learner, axes).iter().map(of_node).fold(0, u128::saturating_add)
            }
        }
    }

    /// The parameters of each node, in the order of `axes`.
    pub(crate) fn subsets<'a>(self, learner: &Learner, axes: &'a [Axis]) -> Vec<Vec<&'a Axis>> {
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
                let (seeds, tuned): (Vec<&Axis>, Vec<&Axis>) =
                    axes.iter().partition(|axis| learner.is_seed(&axis.name));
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
