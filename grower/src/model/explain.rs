//! Sharing a raw score out among the features. Neither way here is for a linear tree.
//!
//! [`Model::contributions`] gives SHAP values, by the algorithm of Lundberg, Erion and Lee (2018), as LightGBM's
//! `pred_contrib` does. [`Model::mean_effects`] follows only each row's own path, which is hundreds of times cheaper.

use std::ops::Range;

use super::{Model, Node, Tree};

/// A feature on the way down a tree. The first of a path stands for no feature.
#[derive(Clone, Copy)]
struct Passed {
    feature: usize,
    /// The share of the training rows that come this way, which is what counts where the feature is unknown.
    if_unknown: f64,
    /// 1 if the row's own value comes this way, and otherwise 0.
    if_known: f64,
    /// At place k of a path: the weight of the sets of k known features.
    weight: f64,
}

impl Model {
    /// For one row and one output: each feature's share of the raw score, and last the mean score that they add to.
    pub fn contributions(&self, row: &[f64], output: usize) -> Vec<f64> {
        let (mut shares, mut paths) = (vec![0.0; self.features.len() + 1], Vec::new());
        for tree in self.trees.iter().skip(output).step_by(self.outputs) {
            tree.add_contributions(row, &mut paths, &mut shares);
        }
        shares.iter_mut().for_each(|share| *share /= self.divisor());
        shares
    }

    /// For each of `groups` groups of features: how far its forks move a row's raw scores, on average over the rows.
    /// A feature is shared equally among the groups that `groups_of` lists for it.
    pub fn mean_effects(&self, rows: &[Vec<f64>], groups_of: &[Vec<usize>], groups: usize) -> Vec<f64> {
        let mut effects = vec![0.0; groups];
        for output in 0..self.outputs {
            let mut moves = vec![0.0; rows.len() * groups];
            for tree in self.trees.iter().skip(output).step_by(self.outputs) {
                for (row, moves) in rows.iter().zip(moves.chunks_exact_mut(groups)) {
                    let mut node = tree.root();
                    while let Node::Fork(fork) = node {
                        let fork = &tree.forks[fork as usize];
                        node = fork.children[fork.side_of(row[fork.feature])];
                        let (step, among) = (tree.totals(node).value - fork.totals.value, &groups_of[fork.feature]);
                        among.iter().for_each(|&group| moves[group] += step / among.len() as f64);
                    }
                }
            }
            moves
                .iter()
                .enumerate()
                .for_each(|(cell, total)| effects[cell % groups] += total.abs() / rows.len() as f64);
        }
        effects
    }
}

impl Tree {
    /// `paths` is only room to work in. It holds the path to each node above the present one.
    fn add_contributions(&self, row: &[f64], paths: &mut Vec<Passed>, shares: &mut [f64]) {
        let rows = |node: Node| f64::from(self.totals(node).rows.max(1));
        let start = Passed { feature: usize::MAX, if_unknown: 1.0, if_known: 1.0, weight: 0.0 };
        let mut pending: Vec<(Node, Range<usize>, Passed)> = vec![(self.root(), 0..0, start)];
        while let Some((node, above, last)) = pending.pop() {
            paths.truncate(above.end);
            paths.extend_from_within(above.clone());
            paths.push(last);
            let path = &mut paths[above.end..];
            weigh_in_last(path);
            let Node::Fork(fork) = node else {
                let value = self.totals(node).value;
                shares[shares.len() - 1] += value * rows(node) / rows(self.root());
                for passed in &path[1..] {
                    let weight: f64 = weights_without(path, passed).sum();
                    shares[passed.feature] += weight * (passed.if_known - passed.if_unknown) * value;
                }
                continue;
            };
            let fork = &self.forks[fork as usize];
            let mut so_far = Passed { feature: fork.feature, ..start };
            // A feature stands once in a path, with the product of its forks.
            if let Some(place) = path.iter().position(|passed| passed.feature == fork.feature) {
                so_far = path[place];
                let weights = Vec::from_iter(weights_without(path, &so_far));
                paths.remove(above.end + place);
                paths[above.end..].iter_mut().rev().zip(weights).for_each(|(passed, weight)| passed.weight = weight);
            }
            let taken = fork.side_of(row[fork.feature]);
            for (side, child) in fork.children.into_iter().enumerate() {
                let if_unknown = so_far.if_unknown * rows(child) / rows(node);
                let if_known = if side == taken { so_far.if_known } else { 0.0 };
                pending.push((child, above.end..paths.len(), Passed { if_unknown, if_known, ..so_far }));
            }
        }
    }
}

/// Brings the weights up to date with the path's last feature.
fn weigh_in_last(path: &mut [Passed]) {
    let (last, length) = (path.len() - 1, path.len() as f64);
    let Passed { if_unknown, if_known, .. } = path[last];
    path[last].weight = f64::from(last == 0);
    for known in (0..last).rev() {
        path[known + 1].weight += if_known * path[known].weight * (known + 1) as f64 / length;
        path[known].weight *= if_unknown * (last - known) as f64 / length;
    }
}

/// The weights that the path would have without one of its features, from the last to the first.
fn weights_without(path: &[Passed], left_out: &Passed) -> impl Iterator<Item = f64> {
    let (last, length, Passed { if_unknown, if_known, .. }) = (path.len() - 1, path.len() as f64, *left_out);
    let mut carried = path[last].weight;
    (0..last).rev().map(move |known| {
        let stays_unknown = if_unknown * (last - known) as f64 / length;
        if if_known == 0.0 {
            return path[known].weight / stays_unknown;
        }
        let weight = carried * length / (known + 1) as f64;
        carried = path[known].weight - weight * stays_unknown;
        weight
    })
}
