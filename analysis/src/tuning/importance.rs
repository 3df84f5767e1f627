//! Importance: the functional ANOVA of the loss over the grid of all parameters.
//!
//! Along one parameter, a grid is its mean plus what is left. Splitting it so along every parameter in turn gives one
//! term for each subset: the parameters along which "what is left" was taken. The terms are orthogonal, so their mean
//! squares add up to the variance (Hoeffding, 1948; Hutter, Hoos and Leyton-Brown, 2014).
//!
//! A sample estimates those shares, and a capped tree those of the grid that its nodes imply.

use std::collections::BTreeMap;

use coppice_study::Rows;

use super::MOST_FOR_SUBSETS;
use crate::sample::Sampled;
use crate::stats::{centre, is_flat, mean_square};
use crate::{DatasetResults, Explained, Importance, Layout, Part, text};

/// The score of a node's cell.
type Scores<'a> = &'a dyn Fn(usize, usize) -> Option<f64>;
/// The values of each subset's term, row-major over its parameters.
type Terms = BTreeMap<Vec<usize>, Vec<f64>>;

pub fn all(part: &Part, notes: &mut Vec<String>) -> Vec<Importance> {
    if part.parameters.is_empty() {
        return Vec::new();
    }
    if part.layout == Layout::Complete && part.parameters.len() > MOST_FOR_SUBSETS {
        notes.push(format!("There is no importance for more than {MOST_FOR_SUBSETS} parameters."));
        return Vec::new();
    }
    let (mut importance, mut incomplete) = (Vec::new(), Vec::new());
    for (dataset, results) in part.datasets.iter().enumerate().filter(|(_, results)| results.results_done > 0) {
        for metric in 0..part.metrics.len() {
            let sampled = Sampled::new(part, results, metric);
            // A loss is the score or 1 minus it, and both have the same shares.
            let shares = |score: Scores| match part.layout {
                Layout::Complete => exact(part, results, score),
                Layout::Capped { size } => implied(part, results, size, score),
                Layout::Sampled { .. } => sampled.as_ref()?.shares(|cell| score(part.nodes.len() - 1, cell)),
            };
            let Some(overall) = shares(&|node, cell| results.grids[node].score(cell, metric, Rows::Test)) else {
                incomplete.push(&results.name);
                continue;
            };
            let of_replicate =
                |replicate| shares(&|node, cell| results.grids[node].replicate(cell, metric, Rows::Test, replicate));
            let by_replicate: Vec<_> = (0..results.replicates.splits.len()).map(of_replicate).collect();
            for (index, Explained { parameters, share, interval }) in overall.into_iter().enumerate() {
                let share_in = |replicate: usize| by_replicate[replicate].as_ref()?[index].share;
                let spread = results.replicates.spread(|replicate| share_in(replicate).unwrap_or(f64::NAN));
                importance.push(Importance { dataset, metric, parameters, share, interval, spread });
            }
        }
    }
    incomplete.dedup();
    if !incomplete.is_empty() {
        let needed = match part.layout {
            Layout::Complete => "every result of the node of all parameters",
            Layout::Capped { .. } => "every result of the tree",
            Layout::Sampled { .. } => "nine in ten of the sample's runs",
        };
        notes.push(format!("Importance needs {needed}, and some lack in {}.", text::list(incomplete)));
    }
    importance
}

/// A node's scores, row-major; `None` unless it has them all.
fn whole_node(part: &Part, results: &DatasetResults, node: usize, score: Scores) -> Option<Vec<f64>> {
    let mut lengths = part.nodes[node].parameters.iter().map(|&parameter| results.axes[parameter].values.len());
    let cells = lengths.try_fold(1usize, |cells, length| cells.checked_mul(length))?;
    (cells > 0 && cells == results.grids[node].cells()).then(|| (0..cells).map(|cell| score(node, cell)).collect())?
}

fn exact(part: &Part, results: &DatasetResults, score: Scores) -> Option<Vec<Explained>> {
    let full = part.full_node()?;
    let scores = whole_node(part, results, full, score)?;
    let (mean, mut variances) = (centre(&scores), Vec::new());
    let centred = scores.iter().map(|score| score - mean).collect();
    split(centred, results, &part.nodes[full].parameters, Vec::new(), &mut |subset, term| {
        variances.push((subset, mean_square(&term)));
    });
    Some(as_shares(variances, is_flat(&scores)))
}

/// The shares of the one function that passes through every node of a capped tree, and has no interaction of more
/// parameters than a node has. It is a weighted sum of the nodes (the anchored decomposition of Rabitz and Alis,
/// 1999), so each of its terms is that sum of theirs.
fn implied(part: &Part, results: &DatasetResults, size: usize, score: Scores) -> Option<Vec<Explained>> {
    let count = part.parameters.len();
    let choose = |from: usize, taken: usize| (0..taken).map(|k| (from - k) as f64 / (k + 1) as f64).product::<f64>();
    if (part.nodes.len() as f64) < (0..=size).map(|taken| choose(count, taken)).sum::<f64>() - 0.5 {
        return None;
    }
    let (mut terms, mut flat) = (Terms::new(), true);
    for (index, node) in part.nodes.iter().enumerate().skip(1) {
        let scores = whole_node(part, results, index, score)?;
        flat &= is_flat(&scores);
        let (others, room) = (count - node.parameters.len(), size - node.parameters.len());
        let weight: f64 = (0..=room).map(|more| (-1f64).powi(more as i32) * choose(others, more)).sum();
        let mean = centre(&scores);
        let weighted = scores.iter().map(|score| weight * (score - mean)).collect();
        split(weighted, results, &node.parameters, Vec::new(), &mut |subset, term| {
            let sum = terms.entry(subset).or_insert_with(|| vec![0.0; term.len()]);
            sum.iter_mut().zip(term).for_each(|(sum, value)| *sum += value);
        });
    }
    Some(as_shares(terms.into_iter().map(|(subset, term)| (subset, mean_square(&term))).collect(), flat))
}

fn as_shares(mut variances: Vec<(Vec<usize>, f64)>, flat: bool) -> Vec<Explained> {
    variances.retain(|(subset, _)| !subset.is_empty());
    variances.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
    let total: f64 = variances.iter().map(|(_, variance)| variance).sum();
    let explained = |(parameters, variance): (Vec<usize>, f64)| Explained {
        parameters,
        share: (!flat && total.is_normal()).then(|| variance / total),
        interval: None,
    };
    variances.into_iter().map(explained).collect()
}

/// `values` is row-major over the parameters of `subset` and then those of `rest`.
fn split(
    mut values: Vec<f64>,
    results: &DatasetResults,
    rest: &[usize],
    subset: Vec<usize>,
    on_term: &mut dyn FnMut(Vec<usize>, Vec<f64>),
) {
    let Some((&next, rest)) = rest.split_first() else { return on_term(subset, values) };
    let length = results.axes[next].values.len();
    let stride: usize = rest.iter().map(|&parameter| results.axes[parameter].values.len()).product();
    let mut means = vec![0.0; values.len() / length];
    let mean_of = |index: usize| index / (stride * length) * stride + index % stride;
    values.iter().enumerate().for_each(|(index, value)| means[mean_of(index)] += value / length as f64);
    values.iter_mut().enumerate().for_each(|(index, value)| *value -= means[mean_of(index)]);
    split(values, results, rest, [&subset[..], &[next]].concat(), on_term);
    split(means, results, rest, subset, on_term);
}
