//! A tree, while it grows and when it is done.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::{Limits, model};

/// Which rows go left.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rule {
    pub feature: u32,
    /// The last bin that goes left.
    pub threshold: u16,
    pub missing_left: bool,
}

impl Rule {
    /// A row goes left if its code plus this, wrapping round, is at most the threshold plus this. The missing code is
    /// the greatest of its type, so adding 1 makes it the least.
    #[inline(always)]
    pub fn shift(self) -> u16 {
        self.missing_left.into()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fork {
    pub rule: Rule,
    pub gain: f64,
    /// The index of the left child. The right one follows it.
    pub left: usize,
    /// Whether the node's rows have been divided between its children.
    pub partitioned: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// Where its rows are in the grower's list. It is empty under a fork that was not partitioned.
    pub rows: Range<usize>,
    pub depth: u32,
    /// What it adds to a row's score if it is a leaf.
    pub value: f64,
    pub hessian: f64,
    pub fork: Option<Fork>,
}

/// The root comes first. Nodes under a fork that was undone remain, and cannot be reached.
#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub shape: Shape,
}

/// A leaf's place in LightGBM's order of splitting: by gain, then by the lower feature, then by the lower leaf number.
#[derive(Clone, Copy, PartialEq)]
pub struct Turn {
    pub gain: f64,
    pub feature: u32,
    /// A left child keeps its parent's number, and a right one gets the next that is free.
    pub leaf_number: u32,
    pub node: usize,
}

impl Eq for Turn {}

impl Ord for Turn {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_position = || (other.feature, other.leaf_number).cmp(&(self.feature, self.leaf_number));
        self.gain.total_cmp(&other.gain).then_with(by_position)
    }
}

impl PartialOrd for Turn {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Gives the column of the unbinned rows that a rule tests, and its test on their values.
pub type Unbin<'a> = &'a dyn Fn(Rule) -> (usize, model::Test);

impl Tree {
    /// With its forks and leaves numbered as LightGBM numbers them. Every node must know its rows.
    pub fn finished(&self, settings: &crate::Settings, unbin: Unbin) -> model::Tree {
        let totals = |node: usize| {
            let Node { rows, value, hessian, .. } = &self.nodes[node];
            model::Totals { value: *value, hessian: *hessian, rows: rows.len() as u32 }
        };
        let turn = |node: usize, leaf_number: u32| {
            self.nodes[node].fork.map(|fork| Turn { gain: fork.gain, feature: fork.rule.feature, leaf_number, node })
        };
        let leaf = |node: usize| model::Leaf { totals: totals(node), linear: None };
        let mut tree = model::Tree { forks: Vec::new(), leaves: vec![leaf(0)], shrinkage: settings.learning_rate };
        // For each leaf, its parent and which child of that it is.
        let (mut places, mut best_first) = (vec![None::<(usize, usize)>], BinaryHeap::from_iter(turn(0, 0)));
        while let Some(Turn { node, leaf_number, .. }) = best_first.pop() {
            let Some(Fork { rule, gain, left, .. }) = self.nodes[node].fork else { continue };
            let (number, new_leaf, (feature, test)) = (tree.forks.len(), tree.leaves.len() as u32, unbin(rule));
            if let Some((parent, side)) = places[leaf_number as usize].replace((number, 0)) {
                tree.forks[parent].children[side] = model::Node::Fork(number as u32);
            }
            places.push(Some((number, 1)));
            let (children, gain) = ([leaf_number, new_leaf].map(model::Node::Leaf), gain + settings.min_gain_to_split);
            tree.forks.push(model::Fork { feature, test, children, gain: gain as f32, totals: totals(node) });
            tree.leaves[leaf_number as usize] = leaf(left);
            tree.leaves.push(leaf(left + 1));
            best_first.extend(turn(left, leaf_number).into_iter().chain(turn(left + 1, new_leaf)));
        }
        tree
    }
}

/// The greatest depth and the most leaves among some trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub depth: u32,
    pub leaves: u32,
}

impl Shape {
    pub fn max(self, other: Self) -> Self {
        Self { depth: self.depth.max(other.depth), leaves: self.leaves.max(other.leaves) }
    }

    /// Whether these trees, grown under `grown`, are the ones that `wanted` would have grown from the same scores.
    ///
    /// LightGBM always takes the best split that its limits allow. A tighter limit that the trees respect removes only
    /// splits that were never the best, and a looser limit adds none unless the trees ran into the old one.
    pub fn serves(self, grown: Limits, wanted: Limits) -> bool {
        let same = |size, grown, wanted| size <= wanted && (wanted <= grown || size < grown);
        same(self.depth, grown.depth, wanted.depth) && same(self.leaves, grown.leaves, wanted.leaves)
    }

    /// Whether both limits would also have *looked at* the same leaves. That matters where looking draws random
    /// numbers, and LightGBM does not look at the leaves that reach a limit.
    pub fn serves_draws(self, grown: Limits, wanted: Limits) -> bool {
        let same = |size, grown: u32, wanted| grown == wanted || size < grown.min(wanted);
        same(self.depth, grown.depth, wanted.depth) && same(self.leaves, grown.leaves, wanted.leaves)
    }
}
