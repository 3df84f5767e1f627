//! Growing one tree.
//!
//! LightGBM always splits the leaf with the greatest gain. A leaf's split does not depend on when it is made, so the
//! order matters only if the tree reaches its limit on leaves, or if looking at a leaf draws random numbers. The splits
//! that LightGBM is all but sure to make are therefore made first, and depth first, which keeps a subtree's rows in the
//! cache. LightGBM's own order is then replayed: it makes the splits that are missing, and undoes any too many.

use std::collections::BinaryHeap;

use fearless_simd::prelude::*;

use crate::histogram::{Builder, Histogram, Lanes, Layout, MOST_LANES, NO_BIN, Pool};
use crate::instructions::Vectors;
use crate::model::ZERO;
use crate::random::Lcg;
use crate::rows::Rows;
use crate::scan::{Scan, Split, Stretch};
use crate::sums::{Derivatives, EPSILON, Sums};
use crate::tree::{Fork, Node, Tree, Turn};
use crate::{Declined, Limits, Missing, Settings, Shape, Table};

/// Subtracting histograms leaves far less than this share of the root's hessian in a bin that has no rows.
const RESIDUE: f64 = 1e-11;

/// The next tree is taken to make every split that gains more than this share of the last tree's splits did.
const SURE_SHARE: f64 = 0.85;

/// A leaf that can be split.
struct Open {
    split: Split,
    histogram: Histogram,
}

/// A new leaf that has not been looked at.
#[derive(Clone, Copy)]
struct Leaf {
    node: usize,
    sums: Sums,
    rows: usize,
}

/// What one tree is grown from.
pub struct Inputs<'a> {
    pub limits: Limits,
    /// Whether every node must know its rows, even where growing has no use for them.
    pub counts_rows: bool,
    /// A guess at the gain above which every split is made, which each tree renews. It only chooses the order of work.
    pub sure_gain: &'a mut f64,
    pub derivatives: &'a [Derivatives],
    /// The bag, in rising order. Growing leaves each node's rows together.
    pub rows: Rows<'a>,
    pub spare: &'a mut [u32],
    pub threshold_streams: &'a mut [Lcg],
}

/// Keeps its buffers from one tree to the next.
pub struct Grower<'a> {
    table: &'a Table,
    settings: &'a Settings,
    builder: Builder<'a>,
    pool: Pool,
    layout: Layout,
    pub tree: Tree,
    /// By node.
    open: Vec<Option<Open>>,
    best_first: BinaryHeap<Turn>,
    /// The nodes that wait to be split out of turn.
    depth_first: Vec<usize>,
    root_hessian: f64,
    /// For the smaller and the larger of two siblings.
    drawn_thresholds: [Vec<Lanes>; 2],
    stretches: Vec<Stretch>,
}

impl<'a> Grower<'a> {
    pub fn new<S: Vectors>(_: S, table: &'a Table, settings: &'a Settings) -> Self {
        let every_feature = Vec::from_iter(0..table.features.len());
        Self {
            table,
            settings,
            builder: Builder::new(&table.encoding),
            pool: Pool::default(),
            layout: Layout::new(&table.features, &table.encoding, &every_feature, S::Widest::LEN),
            tree: Tree::default(),
            open: Vec::new(),
            best_first: BinaryHeap::new(),
            depth_first: Vec::new(),
            root_hessian: 0.0,
            drawn_thresholds: Default::default(),
            stretches: Vec::new(),
        }
    }

    /// Confines the next trees to some features, given in rising order.
    pub fn choose_features<S: Vectors>(&mut self, _: S, chosen: &[usize]) {
        self.layout = Layout::new(&self.table.features, &self.table.encoding, chosen, S::Widest::LEN);
    }

    pub fn grow<S: Vectors>(&mut self, simd: S, mut inputs: Inputs) -> Result<(), Declined> {
        let (limits, rows) = (inputs.limits, inputs.rows.as_slice().len());
        self.tree.shape = Shape { depth: 0, leaves: 1 };
        self.tree.nodes.clear();
        self.tree.nodes.push(Node { rows: 0..rows, depth: 0, value: 0.0, hessian: 0.0, fork: None });
        self.open.push(None);

        if self.has_rows_to_split(rows) {
            let mut histogram = self.pool.take(&self.layout, &self.layout.chosen_lanes);
            let sums = self.builder.build(
                simd,
                &self.layout,
                (inputs.rows.as_slice(), inputs.derivatives),
                None,
                &mut histogram,
            );
            if !(sums.gradient.is_finite() && sums.hessian.is_finite()) {
                return Err(Declined);
            }
            self.root_hessian = sums.hessian;
            self.tree.nodes[0].hessian = sums.hessian;
            self.tree.nodes[0].value = sums.output(self.settings) * self.settings.learning_rate;
            self.draw_thresholds(&histogram, 1, inputs.threshold_streams);
            let root = Leaf { node: 0, sums, rows };
            let split = self.look_at(simd, root, 0, &mut histogram, None)?;
            self.keep(root, split, histogram);
        }
        if self.settings.extra_trees || !self.split_out_of_turn(simd, &mut inputs)? {
            self.split_in_turn(simd, &mut inputs)?;
        }
        // Under such a depth, a tree can have only one split too many.
        let is_implied_by_depth = limits.depth < 31 && limits.leaves >= (1 << limits.depth) - 1;
        if self.tree.shape.leaves < limits.leaves || is_implied_by_depth {
            *inputs.sure_gain = 0.0;
        }
        self.open.drain(..).flatten().for_each(|open| self.pool.give_back(open.histogram));
        Ok(())
    }

    /// Makes the splits above the sure gain, up to the limit on leaves. Returns whether no others are left to make.
    fn split_out_of_turn<S: Vectors>(&mut self, simd: S, inputs: &mut Inputs) -> Result<bool, Declined> {
        let mut is_complete = true;
        self.depth_first.push(0);
        while let Some(node) = self.depth_first.pop() {
            let Some(open) = &self.open[node] else { continue };
            if open.split.gain <= *inputs.sure_gain || self.tree.shape.leaves >= inputs.limits.leaves {
                is_complete = false;
                continue;
            }
            // The smaller child goes next, so that few leaves wait.
            let [smaller, larger] = self.split(simd, node, true, inputs)?;
            self.depth_first.extend([larger, smaller]);
            let Shape { depth, leaves } = self.tree.shape;
            self.tree.shape = Shape { depth: depth.max(self.tree.nodes[smaller].depth), leaves: leaves + 1 };
        }
        Ok(is_complete)
    }

    /// Goes through the splits in LightGBM's order, and leaves the tree with exactly those.
    fn split_in_turn<S: Vectors>(&mut self, simd: S, inputs: &mut Inputs) -> Result<(), Declined> {
        let (limit, mut shape) = (inputs.limits.leaves, Shape { depth: 0, leaves: 1 });
        *inputs.sure_gain = f64::INFINITY;
        self.best_first.extend(self.turn(0, 0));
        while shape.leaves < limit
            && let Some(turn) = self.best_first.pop()
        {
            if self.tree.nodes[turn.node].fork.is_none() {
                self.split(simd, turn.node, shape.leaves + 1 < limit, inputs)?;
            }
            let Some(Fork { left, .. }) = self.tree.nodes[turn.node].fork else { continue };
            self.best_first.extend(self.turn(left, turn.leaf_number));
            self.best_first.extend(self.turn(left + 1, shape.leaves));
            if f64::from(shape.leaves) <= SURE_SHARE * f64::from(limit) {
                *inputs.sure_gain = inputs.sure_gain.min(turn.gain);
            }
            shape = Shape { depth: shape.depth.max(self.tree.nodes[left].depth), leaves: shape.leaves + 1 };
        }
        self.best_first.drain().for_each(|unreached| self.tree.nodes[unreached.node].fork = None);
        self.tree.shape = shape;
        Ok(())
    }

    /// `None` for a leaf that cannot be split.
    fn turn(&self, node: usize, leaf_number: u32) -> Option<Turn> {
        let made = self.tree.nodes[node].fork.map(|fork| (fork.gain, fork.rule));
        let (gain, rule) = made.or_else(|| self.open[node].as_ref().map(|open| (open.split.gain, open.split.rule)))?;
        Some(Turn { gain, feature: rule.feature, leaf_number, node })
    }

    fn has_rows_to_split(&self, rows: usize) -> bool {
        rows >= 2 * self.settings.min_data_in_leaf as usize
    }

    /// Splits an open leaf, and returns its smaller and its larger child. Those are looked at only if there is `room`.
    fn split<S: Vectors>(
        &mut self,
        simd: S,
        node: usize,
        room: bool,
        inputs: &mut Inputs,
    ) -> Result<[usize; 2], Declined> {
        let Open { split, mut histogram } = self.open[node].take().ok_or(Declined)?;
        let Node { rows: parent_rows, depth: parent_depth, .. } = self.tree.nodes[node].clone();
        let (depth, left_node) = (parent_depth + 1, self.tree.nodes.len());
        let may_go_on = room && depth < inputs.limits.depth && self.has_rows_to_split(parent_rows.len() - 1);

        let partitioned = may_go_on || inputs.counts_rows || self.may_leave_a_side_empty(&split);
        let (mut left_rows, mut right_rows) = (0..0, 0..0);
        if partitioned {
            let mut rows = inputs.rows.within(parent_rows.clone());
            let middle = parent_rows.start + rows.partition(simd, self.table, split.rule, inputs.spare);
            (left_rows, right_rows) = (parent_rows.start..middle, middle..parent_rows.end);
            if left_rows.is_empty() || right_rows.is_empty() {
                return Err(Declined);
            }
        }
        self.tree.nodes[node].fork = Some(Fork { rule: split.rule, gain: split.gain, left: left_node, partitioned });
        let left = self.add_leaf(left_rows, depth, split.left)?;
        let right = self.add_leaf(right_rows, depth, split.right)?;

        // Only the smaller child is summed. The other is what it leaves of the parent, rounding residue and all.
        let (smaller, larger) = if left.rows < right.rows { (left, right) } else { (right, left) };
        if !may_go_on || !self.has_rows_to_split(larger.rows) {
            self.pool.give_back(histogram);
            return Ok([smaller.node, larger.node]);
        }
        let mut summed = self.pool.take(&self.layout, &histogram.live_lanes);
        let rows = &inputs.rows.as_slice()[self.tree.nodes[smaller.node].rows.clone()];
        self.builder.build(simd, &self.layout, (rows, inputs.derivatives), Some(smaller.sums), &mut summed);
        self.draw_thresholds(&histogram, 2, inputs.threshold_streams);
        let larger_split = self.look_at(simd, larger, 1, &mut histogram, Some(&summed))?;
        let smaller_split = self.look_at(simd, smaller, 0, &mut summed, None)?;
        self.keep(larger, larger_split, histogram);
        self.keep(smaller, smaller_split, summed);
        Ok([smaller.node, larger.node])
    }

    /// LightGBM fails on a split that sends no row to one side, so such a split must be noticed even where its rows
    /// are not needed. A side without rows holds only residue, or, where zero is missing, a bin that no scan added.
    fn may_leave_a_side_empty(&self, split: &Split) -> bool {
        split.left.hessian.min(split.right.hessian) <= RESIDUE * self.root_hessian + 4.0 * EPSILON
            || matches!(self.table.features[split.rule.feature as usize].missing, Missing::InBinOfZero(_))
    }

    fn add_leaf(&mut self, rows: std::ops::Range<usize>, depth: u32, side: Sums) -> Result<Leaf, Declined> {
        let value = side.output(self.settings) * self.settings.learning_rate;
        if !value.is_finite() {
            return Err(Declined);
        }
        let sums = Sums { gradient: side.gradient, hessian: side.hessian - EPSILON };
        let leaf = Leaf { node: self.tree.nodes.len(), sums, rows: rows.len() };
        self.tree.nodes.push(Node {
            rows,
            depth,
            value: if value.abs() <= ZERO { 0.0 } else { value },
            hessian: sums.hessian,
            fork: None,
        });
        self.open.push(None);
        Ok(leaf)
    }

    /// Under `extra_trees`, each live feature draws for the smaller leaf and then for the larger, even for one that is
    /// too small to split.
    fn draw_thresholds(&mut self, parent: &Histogram, leaves: usize, streams: &mut [Lcg]) {
        if !self.settings.extra_trees {
            return;
        }
        for drawn in &mut self.drawn_thresholds[..leaves] {
            drawn.resize(self.layout.blocks.len(), [NO_BIN; MOST_LANES]);
            for ((block, live), drawn) in self.layout.blocks.iter().zip(&parent.live_lanes).zip(drawn) {
                for lane in (0..block.lanes).filter(|lane| live >> lane & 1 == 1) {
                    let feature = block.features[lane] as usize;
                    let choices = u32::from(self.table.features[feature].bins) - 2;
                    drawn[lane] = if choices > 0 { streams[feature].below(choices).into() } else { 0.0 };
                }
            }
        }
    }

    /// `rank` is 0 for a root or the smaller sibling, and 1 for the larger.
    fn look_at<S: Vectors>(
        &mut self,
        simd: S,
        leaf: Leaf,
        rank: usize,
        histogram: &mut Histogram,
        sibling: Option<&Histogram>,
    ) -> Result<Option<Split>, Declined> {
        let has_hessian_to_split = leaf.sums.hessian + 2.0 * EPSILON >= self.settings.min_sum_hessian_in_leaf;
        if !self.has_rows_to_split(leaf.rows) || !has_hessian_to_split {
            return Ok(None);
        }
        let drawn = self.settings.extra_trees.then_some(self.drawn_thresholds[rank].as_slice());
        let scan = Scan::new(self.settings, leaf.sums, leaf.rows);
        // Residue in a leaf with next to no hessian could overflow LightGBM's count of a bin's rows.
        let counts_fit = scan.rows_per_hessian * RESIDUE * self.root_hessian < f64::from(i32::MAX / 2);
        if !counts_fit {
            return Err(Declined);
        }
        Ok(scan.best_split(simd, &self.layout, (histogram, sibling), drawn, &mut self.stretches))
    }

    fn keep(&mut self, leaf: Leaf, split: Option<Split>, histogram: Histogram) {
        match split {
            Some(split) => self.open[leaf.node] = Some(Open { split, histogram }),
            None => self.pool.give_back(histogram),
        }
    }
}
