//! Importance: the exact functional ANOVA of the loss over the node of all parameters.
//!
//! Along one parameter, a grid is its mean plus what is left. Splitting it so along every parameter in turn gives one
//! term for each subset: the parameters along which "what is left" was taken. The terms are orthogonal, so their mean
//! squares add up to the variance (Hoeffding, 1948; Hutter, Hoos and Leyton-Brown, 2014).

use coppice_study::Rows;

use super::MOST_FOR_SUBSETS;
use crate::stats::{centre, is_flat};
use crate::{Importance, Part, text};

pub fn all(part: &Part, notes: &mut Vec<String>) -> Vec<Importance> {
    let Some(full) = part.full_node() else {
        if !part.parameters.is_empty() {
            notes.push(
                "There is no importance: it needs the node of all parameters, and this tree has none.".to_owned(),
            );
        }
        return Vec::new();
    };
    if part.parameters.len() > MOST_FOR_SUBSETS {
        notes.push(format!("There is no importance for more than {MOST_FOR_SUBSETS} parameters."));
        return Vec::new();
    }
    let (mut importance, mut incomplete) = (Vec::new(), Vec::new());
    for (dataset, results) in part.datasets.iter().enumerate() {
        let shape: Vec<_> = results.axes.iter().map(|axis| axis.values.len()).collect();
        for metric in 0..part.metrics.len() {
            // A loss is the score or 1 minus it, and both have the same shares.
            let scores: Vec<_> = results.grids[full].scored(metric, Rows::Test).map(|(_, score)| score).collect();
            let cells = shape.iter().try_fold(1usize, |cells, &length| cells.checked_mul(length));
            if scores.is_empty() || cells != Some(scores.len()) {
                incomplete.push(&results.name);
                continue;
            }
            let (flat, mut terms) = (is_flat(&scores), Vec::new());
            let mean = centre(&scores);
            let centred: Vec<_> = scores.iter().map(|score| score - mean).collect();
            let variance = mean_square(&centred);
            split(centred, &shape, 0, Vec::new(), &mut terms);
            terms.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
            for (parameters, term) in terms.into_iter().skip(1) {
                let share = (!flat && variance.is_normal()).then(|| term / variance);
                importance.push(Importance { dataset, metric, parameters, share });
            }
        }
    }
    incomplete.dedup();
    if !incomplete.is_empty() {
        let names = text::list(incomplete);
        notes.push(format!("Importance needs every result of the node of all parameters, and some lack in {names}."));
    }
    importance
}

fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

/// `values` is row-major over the parameters of `subset` and those from `next` on.
fn split(mut values: Vec<f64>, shape: &[usize], next: usize, subset: Vec<usize>, terms: &mut Vec<(Vec<usize>, f64)>) {
    let Some(&length) = shape.get(next) else {
        terms.push((subset, mean_square(&values)));
        return;
    };
    let stride: usize = shape[next + 1..].iter().product();
    let mut means = vec![0.0; values.len() / length];
    let mean_of = |index: usize| index / (stride * length) * stride + index % stride;
    values.iter().enumerate().for_each(|(index, value)| means[mean_of(index)] += value / length as f64);
    values.iter_mut().enumerate().for_each(|(index, value)| *value -= means[mean_of(index)]);
    split(values, shape, next + 1, [&subset[..], &[next]].concat(), terms);
    split(means, shape, next + 1, subset, terms);
}
