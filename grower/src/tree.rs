//! A tree, while it grows and when it is done.

use std::ops::Range;

use crate::Limits;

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
    pub fork: Option<Fork>,
}

/// The root comes first. Nodes under a fork that was undone remain, and cannot be reached.
#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub shape: Shape,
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
