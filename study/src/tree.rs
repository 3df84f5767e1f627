//! The hyperparameter tree. A node is a subset of the studied parameters, and its configurations are the product of
//! their values; parameters outside the node keep their defaults.

use crate::params::Params;
use crate::{Axis, Dataset, Study};

/// The name of the empty node.
pub const DEFAULTS: &str = "defaults";

/// Joins parameter names with `+` in alphabetical order.
pub fn node_name<'a>(parameters: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = parameters.into_iter().collect();
    names.sort_unstable();
    if names.is_empty() { DEFAULTS.to_owned() } else { names.join("+") }
}

/// The inverse of [`node_name`].
pub fn node_parameters(node: &str) -> Vec<&str> {
    if node == DEFAULTS { Vec::new() } else { node.split('+').collect() }
}

/// The number of configurations over all nodes, given each parameter's number of values, without listing them.
pub fn count(lengths: impl IntoIterator<Item = usize>, max_node_size: Option<usize>) -> u128 {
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

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub name: String,
    pub axes: Vec<&'a Axis>,
}

impl Node<'_> {
    /// The settings in effect for each configuration, with the last parameter varying fastest.
    pub fn configurations<'a>(&'a self, fixed: &'a Params) -> impl Iterator<Item = Params> + 'a {
        let total: usize = self.axes.iter().map(|axis| axis.values.len()).product();
        (0..total).map(move |mut index| {
            let mut params = fixed.clone();
            for axis in self.axes.iter().rev() {
                params.set(&axis.name, axis.values[index % axis.values.len()].clone());
                index /= axis.values.len();
            }
            params.with_leaves_for_depth()
        })
    }
}

/// Every node of a dataset's tree, sorted by name.
pub fn nodes<'a>(study: &Study, dataset: &'a Dataset) -> Vec<Node<'a>> {
    let cap = study.max_node_size.unwrap_or(usize::MAX);
    let mut subsets: Vec<Vec<&Axis>> = vec![Vec::new()];
    for axis in &dataset.space {
        let grown: Vec<_> =
            subsets.iter().filter(|set| set.len() < cap).map(|set| [&set[..], &[axis]].concat()).collect();
        subsets.extend(grown);
    }
    let node = |axes: Vec<&'a Axis>| Node { name: node_name(axes.iter().map(|axis| axis.name.as_str())), axes };
    let mut nodes: Vec<_> = subsets.into_iter().map(node).collect();
    nodes.sort_by(|a, b| a.name.cmp(&b.name));
    nodes
}
