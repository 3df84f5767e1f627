//! The hyperparameter tree. A node is a subset of the studied parameters, and its configurations are the product of
//! their values, or a sample of that; parameters outside the node keep their defaults.

use coppice_learner::{Learner, Params};

pub use crate::design::DEFAULTS;
use crate::{Axis, Dataset, Sample, Study};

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

/// The node of a named configuration is its name after this.
const NAMED: &str = "named:";

pub fn named_node(name: &str) -> String {
    format!("{NAMED}{name}")
}

/// The inverse of [`named_node`]; `None` for a node of parameters.
pub fn configuration_name(node: &str) -> Option<&str> {
    node.strip_prefix(NAMED)
}

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub name: String,
    pub axes: Vec<&'a Axis>,
    extent: Extent<'a>,
    learner: &'a Learner,
}

/// Which configurations a node has.
#[derive(Clone, Debug)]
enum Extent<'a> {
    EveryCombination,
    /// Those at these positions, ascending.
    Sampled(Vec<Vec<usize>>),
    /// This one. The node has no axes.
    Named(&'a Params),
}

fn combinations(axes: &[&Axis]) -> usize {
    axes.iter().map(|axis| axis.values.len()).product()
}

/// The positions of one combination, where the last axis varies fastest.
fn combination(axes: &[&Axis], mut index: usize) -> Vec<usize> {
    let mut positions = vec![0; axes.len()];
    for (position, axis) in positions.iter_mut().zip(axes).rev() {
        *position = index % axis.values.len();
        index /= axis.values.len();
    }
    positions
}

/// Each run of the sample, with every combination of the parameters that are not sampled.
fn crossed_runs(sample: &Sample, axes: &[&Axis]) -> Vec<Vec<usize>> {
    let is_sampled: Vec<_> = axes.iter().map(|axis| sample.parameters.contains(&axis.name)).collect();
    let crossed: Vec<_> = axes.iter().copied().filter(|axis| !sample.parameters.contains(&axis.name)).collect();
    let mut all: Vec<Vec<usize>> = Vec::new();
    for rest in (0..combinations(&crossed)).map(|index| combination(&crossed, index)) {
        for run in &sample.runs {
            let (mut run, mut rest) = (run.iter().copied(), rest.iter().copied());
            all.push(is_sampled.iter().filter_map(|&sampled| if sampled { run.next() } else { rest.next() }).collect());
        }
    }
    all.sort();
    all
}

impl Node<'_> {
    /// The number of its configurations.
    pub fn len(&self) -> usize {
        match &self.extent {
            Extent::Sampled(positions) => positions.len(),
            Extent::EveryCombination | Extent::Named(_) => combinations(&self.axes),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One configuration's position on each of the node's axes. Configurations are in ascending order of these.
    pub fn positions(&self, index: usize) -> Vec<usize> {
        match &self.extent {
            Extent::Sampled(positions) => positions[index].clone(),
            Extent::EveryCombination | Extent::Named(_) => combination(&self.axes, index),
        }
    }

    /// The settings in effect for one configuration.
    pub fn configuration(&self, fixed: &Params, index: usize) -> Params {
        if let Extent::Named(settings) = self.extent {
            return self.learner.named_settings(fixed, settings);
        }
        let mut params = fixed.clone();
        for (axis, position) in self.axes.iter().zip(self.positions(index)) {
            params.set(&axis.name, axis.values[position].clone());
        }
        self.learner.with_implied(params)
    }

    /// The settings in effect for each configuration, with the last parameter varying fastest.
    pub fn configurations<'a>(&'a self, fixed: &'a Params) -> impl Iterator<Item = Params> + 'a {
        (0..self.len()).map(move |index| self.configuration(fixed, index))
    }
}

/// Every node that a study trains on a dataset, sorted by name.
pub fn nodes<'a>(study: &'a Study, dataset: &'a Dataset) -> Vec<Node<'a>> {
    let learner = &study.learner;
    let node = |axes: Vec<&'a Axis>| {
        let is_combined = axes.iter().filter(|axis| learner.is_sampled(&axis.name)).count() > 1;
        let sample = study.sample.as_ref().filter(|_| is_combined);
        let extent = sample.map_or(Extent::EveryCombination, |sample| Extent::Sampled(crossed_runs(sample, &axes)));
        Node { name: node_name(axes.iter().map(|axis| axis.name.as_str())), axes, extent, learner }
    };
    let named = study.configurations.iter().map(|named| Node {
        name: named_node(&named.name),
        axes: Vec::new(),
        extent: Extent::Named(&named.settings),
        learner,
    });
    let mut nodes: Vec<_> =
        study.design().subsets(learner, &dataset.space).into_iter().map(node).chain(named).collect();
    nodes.sort_by(|a, b| a.name.cmp(&b.name));
    nodes
}
