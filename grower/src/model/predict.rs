//! Predicting many rows at once.
//!
//! Each value becomes a byte, which is its place among the model's thresholds for that feature. A tree is then swept
//! over a block of rows as it is in training. Every row adds its trees in LightGBM's order, so the bits are the same.

use std::collections::BTreeMap;

use super::{Link, MissingValue, Model, Node, Test, Tree, ZERO};
use crate::InstructionSet;
use crate::instructions::{Vectors, kernel, with_vectors};
use crate::route::{MOST_SWEPT_LEAVES, Step};
use crate::table::COLUMN_PADDING;

const BLOCK_ROWS: usize = 4 * COLUMN_PADDING;
/// Fewer rows are sooner followed down each tree.
const FEWEST_SWEPT_ROWS: usize = 12;
/// One code is for the values above them all, and one for a missing value.
const MOST_THRESHOLDS: usize = 254;

/// One column of bytes. A feature with many thresholds has several.
struct Coding {
    feature: usize,
    missing: MissingValue,
    /// In rising order.
    thresholds: Vec<f64>,
}

/// A tree as steps, each with the coding that it reads.
struct Sweep {
    steps: Vec<(u32, Step)>,
    values: Vec<f64>,
}

pub struct Predictor {
    model: Model,
    link: Link,
    instructions: InstructionSet,
    codings: Vec<Coding>,
    /// For each tree; `None` for one that is too large, is linear, or has a categorical split.
    sweeps: Vec<Option<Sweep>>,
}

/// Some rows of a matrix that holds one feature after another.
#[derive(Clone, Copy)]
struct Block<'a> {
    values: &'a [f64],
    all_rows: usize,
    first: usize,
    rows: usize,
}

impl Block<'_> {
    #[inline(always)]
    fn column(&self, feature: usize) -> &[f64] {
        &self.values[feature * self.all_rows + self.first..][..self.rows]
    }
}

impl Predictor {
    pub fn new(instructions: InstructionSet, model: Model) -> Self {
        let mut thresholds = BTreeMap::<_, Vec<f64>>::new();
        for fork in model.trees.iter().flat_map(|tree| &tree.forks) {
            if let Test::AtMost { threshold, missing, .. } = fork.test {
                thresholds.entry((fork.feature, missing)).or_default().push(threshold);
            }
        }
        let mut codings = Vec::new();
        for ((feature, missing), mut all) in thresholds {
            all.sort_unstable_by(f64::total_cmp);
            all.dedup();
            codings.extend(all.chunks(MOST_THRESHOLDS).map(|some| Coding {
                feature,
                missing,
                thresholds: some.to_vec(),
            }));
        }
        let sweeps = model.trees.iter().map(|tree| Sweep::of(tree, &codings)).collect();
        let link = Link::of(&model.objective, model.outputs).unwrap_or(Link::Identity);
        Self { model, link, instructions, codings, sweeps }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// `values` holds one feature after another, and the result one output after another.
    pub fn predict(&self, values: &[f64]) -> Vec<f64> {
        let mut scores = self.raw_scores(values);
        self.link.apply(&mut scores);
        scores
    }

    pub fn raw_scores(&self, values: &[f64]) -> Vec<f64> {
        let all_rows = values.len() / self.model.features.len();
        let (mut scores, mut codes) = (vec![0.0; all_rows * self.model.outputs], Vec::new());
        for first in (0..all_rows).step_by(BLOCK_ROWS) {
            let block = Block { values, all_rows, first, rows: BLOCK_ROWS.min(all_rows - first) };
            with_vectors!(self.instructions, simd => self.add_block(simd, block, &mut codes, &mut scores));
        }
        scores.iter_mut().for_each(|score| *score /= self.model.divisor());
        scores
    }

    fn add_block<S: Vectors>(&self, simd: S, block: Block, codes: &mut Vec<u8>, scores: &mut [f64]) {
        let (is_swept, padded) = (block.rows >= FEWEST_SWEPT_ROWS, block.rows.next_multiple_of(COLUMN_PADDING));
        kernel!(simd, {
            if is_swept {
                codes.resize(self.codings.len() * padded, 0);
                for (coding, codes) in self.codings.iter().zip(codes.chunks_exact_mut(padded)) {
                    codes
                        .iter_mut()
                        .zip(block.column(coding.feature))
                        .for_each(|(code, &value)| *code = coding.code(value));
                }
            }
            let mut values = [0.0; MOST_SWEPT_LEAVES];
            for (index, (tree, sweep)) in self.model.trees.iter().zip(&self.sweeps).enumerate() {
                let scores = &mut scores[index % self.model.outputs * block.all_rows + block.first..][..block.rows];
                let Some(sweep) = sweep.as_ref().filter(|_| is_swept) else {
                    for (row, score) in scores.iter_mut().enumerate() {
                        *score += tree.value(|feature| block.column(feature)[row]);
                    }
                    continue;
                };
                let leaves = &mut [0; BLOCK_ROWS][..padded];
                for (coding, step) in &sweep.steps {
                    step.apply(simd, &codes[*coding as usize * padded..], leaves);
                }
                values[..sweep.values.len()].copy_from_slice(&sweep.values);
                scores.iter_mut().zip(&*leaves).for_each(|(score, &leaf)| *score += values[usize::from(leaf)]);
            }
        });
    }
}

impl Coding {
    #[inline(always)]
    fn code(&self, value: f64) -> u8 {
        let place = |value: f64| self.thresholds.partition_point(|&threshold| threshold < value) as u8;
        self.missing.read(value).map_or(u8::MAX, place)
    }
}

impl Sweep {
    fn of(tree: &Tree, codings: &[Coding]) -> Option<Self> {
        if tree.leaves.len() > MOST_SWEPT_LEAVES || tree.leaves[0].linear.is_some() {
            return None;
        }
        let mut sweep = Self { steps: Vec::new(), values: vec![0.0; tree.leaves.len()] };
        let mut pending = vec![(tree.root(), 0)];
        while let Some((node, from_leaf)) = pending.pop() {
            let Node::Fork(fork) = node else {
                sweep.values[usize::from(from_leaf)] = tree.totals(node).value;
                continue;
            };
            let fork = &tree.forks[fork as usize];
            let Test::AtMost { threshold, missing, missing_left } = fork.test else { return None };
            let is_earlier = |coding: &Coding| {
                (coding.feature, coding.missing, coding.thresholds.last()) < (fork.feature, missing, Some(&threshold))
            };
            let coding = codings.partition_point(is_earlier);
            let last_left = codings[coding].thresholds.partition_point(|&other| other < threshold) as u8;
            let to_leaf = sweep.steps.len() as u8 + 1;
            sweep.steps.push((coding as u32, Step::new(last_left, missing_left, from_leaf, to_leaf)));
            pending.extend(fork.children.into_iter().zip([from_leaf, to_leaf]));
        }
        Some(sweep)
    }
}

impl Tree {
    /// What it adds to the score of the row that has these values.
    fn value(&self, value_of: impl Fn(usize) -> f64) -> f64 {
        let mut node = self.root();
        let leaf = loop {
            match node {
                Node::Leaf(leaf) => break &self.leaves[leaf as usize],
                Node::Fork(fork) => {
                    let fork = &self.forks[fork as usize];
                    node = fork.children[fork.side_of(value_of(fork.feature))];
                }
            }
        };
        let add = |sum: f64, &(feature, coefficient): &(usize, f64)| {
            let value = Some(value_of(feature)).filter(|value| !value.is_nan())?;
            Some(sum + coefficient * if value.abs() > ZERO { value } else { 0.0 })
        };
        let linear = leaf.linear.as_ref().and_then(|(constant, terms)| terms.iter().try_fold(*constant, add));
        linear.unwrap_or(leaf.totals.value)
    }
}
