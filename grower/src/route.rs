//! Adding a finished tree's values to the scores of all rows.

use fearless_simd::prelude::*;

use crate::instructions::{Vectors, kernel};
use crate::rows::Rows;
use crate::table::{COLUMN_PADDING, Column, Table};
use crate::tree::Tree;

/// A leaf's number must fit in a byte.
pub const MOST_SWEPT_LEAVES: usize = 256;
/// The leaf numbers of this many rows stay in the nearest cache.
const SWEPT_ROWS: usize = 16 * COLUMN_PADDING;

/// One fork, as a step that moves some rows of a numbered leaf to a new one.
pub struct Step {
    shift: u8,
    limit: u8,
    from_leaf: u8,
    to_leaf: u8,
}

/// A small tree as a list of steps. Each looks at every row, but at 64 of them in a few cycles, which beats following
/// each row down the tree.
pub struct Sweep<'a> {
    /// Each with the codes of its feature.
    steps: Vec<(&'a [u8], Step)>,
    values: [f64; MOST_SWEPT_LEAVES],
}

impl<'a> Sweep<'a> {
    /// `None` if the tree is too large, or uses a feature with too many bins.
    pub fn of(tree: &Tree, table: &'a Table) -> Option<Self> {
        let leaves = tree.shape.leaves as usize;
        if leaves > MOST_SWEPT_LEAVES {
            return None;
        }
        let mut sweep = Self { steps: Vec::with_capacity(leaves), values: [0.0; MOST_SWEPT_LEAVES] };
        let mut pending = Vec::with_capacity(leaves);
        pending.push((0, 0));
        while let Some((node, from_leaf)) = pending.pop() {
            let node = &tree.nodes[node];
            let Some(fork) = &node.fork else {
                sweep.values[usize::from(from_leaf)] = node.value;
                continue;
            };
            let Column::Narrow(codes) = &table.columns[fork.rule.feature as usize] else { return None };
            let to_leaf = sweep.steps.len() as u8 + 1;
            sweep.steps.push((codes, Step::new(fork.rule.threshold as u8, fork.rule.missing_left, from_leaf, to_leaf)));
            pending.extend([(fork.left, from_leaf), (fork.left + 1, to_leaf)]);
        }
        Some(sweep)
    }

    pub fn add_to<S: Vectors>(&self, simd: S, scores: &mut [f64]) {
        kernel!(simd, {
            for (chunk, scores) in scores.chunks_mut(SWEPT_ROWS).enumerate() {
                let mut leaves = [0; SWEPT_ROWS];
                let leaves = &mut leaves[..scores.len().next_multiple_of(COLUMN_PADDING)];
                for (codes, step) in &self.steps {
                    step.apply(simd, &codes[chunk * SWEPT_ROWS..], leaves);
                }
                for (score, &leaf) in scores.iter_mut().zip(&*leaves) {
                    *score += self.values[usize::from(leaf)];
                }
            }
        });
    }
}

impl Step {
    /// The rows with a code above `last_left` move. See [`Rule::shift`](crate::Rule::shift) for the missing ones.
    pub fn new(last_left: u8, missing_left: bool, from_leaf: u8, to_leaf: u8) -> Self {
        Self { shift: missing_left.into(), limit: last_left + u8::from(missing_left), from_leaf, to_leaf }
    }

    #[inline(always)]
    pub fn apply<S: Vectors>(&self, simd: S, codes: &[u8], leaves: &mut [u8]) {
        let (shift, limit) = (S::u8s::splat(simd, self.shift), S::u8s::splat(simd, self.limit));
        let (from_leaf, to_leaf) = (S::u8s::splat(simd, self.from_leaf), S::u8s::splat(simd, self.to_leaf));
        for (leaves, codes) in
            leaves.as_chunks_mut::<COLUMN_PADDING>().0.iter_mut().zip(codes.as_chunks::<COLUMN_PADDING>().0)
        {
            for (leaves, codes) in leaves.chunks_exact_mut(S::u8s::LEN).zip(codes.chunks_exact(S::u8s::LEN)) {
                let leaf = S::u8s::from_slice(simd, leaves);
                let stays = (S::u8s::from_slice(simd, codes) + shift).simd_le(limit);
                (leaf.simd_eq(from_leaf) & !stays).select(to_leaf, leaf).store_slice(leaves);
            }
        }
    }
}

/// Routes any tree by dividing lists of rows. `bag` is the list as growing has left it, and `others` holds the rest.
pub fn add_by_lists<S: Vectors>(
    simd: S,
    tree: &Tree,
    table: &Table,
    (mut bag, others): (Rows, Rows),
    spare: &mut [u32],
    scores: &mut [f64],
) {
    let mut reached = vec![0];
    while let Some(node) = reached.pop() {
        match &tree.nodes[node].fork {
            Some(fork) if fork.partitioned => reached.extend([fork.left, fork.left + 1]),
            _ => descend(simd, tree, table, node, bag.within(tree.nodes[node].rows.clone()), spare, scores),
        }
    }
    descend(simd, tree, table, 0, others, spare, scores);
}

/// Recurses only into the smaller side, so that a tree of any depth needs little stack.
fn descend<S: Vectors>(
    simd: S,
    tree: &Tree,
    table: &Table,
    mut node: usize,
    mut rows: Rows,
    spare: &mut [u32],
    scores: &mut [f64],
) {
    while let Some(fork) = &tree.nodes[node].fork
        && !rows.as_slice().is_empty()
    {
        let left_rows = rows.partition(simd, table, fork.rule, spare);
        let (left, right) = rows.split_at(left_rows);
        if left_rows < right.as_slice().len() {
            descend(simd, tree, table, fork.left, left, spare, scores);
            (node, rows) = (fork.left + 1, right);
        } else {
            descend(simd, tree, table, fork.left + 1, right, spare, scores);
            (node, rows) = (fork.left, left);
        }
    }
    let value = tree.nodes[node].value;
    for &row in rows.as_slice() {
        scores[row as usize] += value;
    }
}
