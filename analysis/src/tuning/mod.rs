//! What tuning does: each dataset's best configuration, importance and tunability, and their sums over groups.

pub mod importance;
pub mod tunability;

use coppice_study::params::MAX_DEPTH;
use coppice_study::{Axis, Rows, Value};

use crate::ingest::axis::order;
use crate::stats::{least, mean, median, quantile};
use crate::{Best, DatasetResults, Gain, Part, TuningRange, Worth, text};

/// Importance and Shapley values visit every subset of the parameters.
const MOST_FOR_SUBSETS: usize = 16;

/// Node, cell and test score.
type Scored = (usize, usize, f64);

fn scored<'a>(results: &'a DatasetResults, metric: usize, nodes: &'a [usize]) -> impl Iterator<Item = Scored> {
    let of = move |&node: &usize| results.grids[node].scored(metric, Rows::Test).map(move |(cell, x)| (node, cell, x));
    nodes.iter().flat_map(of)
}

pub fn best(part: &Part) -> Vec<Best> {
    let (nodes, mut best) = (Vec::from_iter(0..part.nodes.len()), Vec::new());
    for (dataset, results) in part.datasets.iter().enumerate() {
        for (metric, measure) in part.metrics.iter().enumerate() {
            let found = least(scored(results, metric, &nodes), |own| measure.loss(own.2));
            let Some((node, cell, score)) = found else { continue };
            let positions = part.nodes[node].parameters.iter().zip(results.grids[node].positions(cell));
            let values = positions.map(|(&parameter, &at)| results.axes[parameter].values[at].clone()).collect();
            let defaults_score = results.grids[0].at(&[], metric, Rows::Test);
            best.push(Best { dataset, metric, node, values, score, defaults_score });
        }
    }
    best
}

/// The mean of each kind of gain, over the datasets that have it.
pub fn mean_gain(gains: impl Iterator<Item = Gain> + Clone) -> Option<Gain> {
    let value = mean(gains.clone().map(|gain| gain.value))?;
    Some(Gain { value, held_out: mean(gains.filter_map(|gain| gain.held_out)) })
}

pub fn worth(part: &Part) -> Vec<Worth> {
    let mut worth = Vec::new();
    for (metric, parameter) in (0..part.metrics.len()).flat_map(|m| (0..part.parameters.len()).map(move |p| (m, p))) {
        let winners: Vec<_> = part.datasets.iter().map(|own| best_position(part, own, metric, parameter)).collect();
        let shares = part.importance.iter().filter(|own| own.metric == metric);
        let shares: Vec<_> = shares.filter(|own| own.parameters == [parameter]).collect();
        let gains: Vec<_> =
            part.tunability.iter().filter(|own| own.metric == metric && own.parameters == [parameter]).collect();
        for (group, members) in part.groups.iter().enumerate() {
            let is_member = |dataset: usize| members.datasets.binary_search(&dataset).is_ok();
            let datasets = members.datasets.iter().filter(|&&own| part.datasets[own].results_done > 0).count();
            let gains = gains.iter().filter(|own| is_member(own.dataset));
            let winner = |&dataset: &usize| Some((&part.datasets[dataset].axes[parameter], winners[dataset]?));
            worth.extend((datasets > 0).then(|| Worth {
                group,
                metric,
                parameter,
                datasets,
                importance: median(shares.iter().filter(|own| is_member(own.dataset)).filter_map(|own| own.share)),
                alone: mean_gain(gains.clone().map(|own| own.gain.over(own.unit))),
                shapley: mean_gain(gains.filter_map(|own| Some(own.shapley?.over(own.unit)))),
                range: range(&members.datasets.iter().filter_map(winner).collect::<Vec<_>>()),
            }));
        }
    }
    worth.sort_by_key(|own| own.group);
    worth
}

/// A parameter's position in the best configuration of the node of all parameters, or in a capped tree of any node that
/// has it. `None` where the loss is flat.
fn best_position(part: &Part, results: &DatasetResults, metric: usize, parameter: usize) -> Option<usize> {
    let with_it = || (0..part.nodes.len()).filter(|&node| part.nodes[node].parameters.contains(&parameter)).collect();
    let nodes: Vec<_> = part.full_node().map_or_else(with_it, |full| vec![full]);
    let (node, cell, best) = least(scored(results, metric, &nodes), |own| part.metrics[metric].loss(own.2))?;
    scored(results, metric, &nodes).find(|own| own.2 != best)?;
    Some(results.grids[node].positions(cell)[part.nodes[node].parameters.binary_search(&parameter).ok()?])
}

fn range(best: &[(&Axis, usize)]) -> Option<TuningRange> {
    let name = &best.first()?.0.name;
    let mut values: Vec<_> = best.iter().map(|&(axis, position)| &axis.values[position]).collect();
    values.sort_by(|a, b| order(a, b));
    let winners: Vec<_> =
        values.chunk_by(|a, b| order(a, b).is_eq()).map(|same| (same[0].clone(), same.len())).collect();
    let ends = |mut numbers: Vec<f64>| (quantile(&mut numbers, 0.05), quantile(&mut numbers, 0.95));
    let (low, high) = ends(best.iter().map(|&(_, position)| position as f64).collect());
    // Unlimited depth is written -1, and nothing lies between that and a real depth.
    let on_a_scale = |value: &&Value| value.as_number().filter(|&number| name != MAX_DEPTH || number > 0.0);
    let quantiles = values.iter().map(on_a_scale).collect::<Option<Vec<_>>>().map(ends);
    let label = match quantiles {
        Some((low, high)) if low == high => text::number(low),
        Some((low, high)) if values[0].as_int().is_some() => format!("{} to {}", low.floor(), high.ceil()),
        Some((low, high)) => format!("{} to {}", text::number(low), text::number(high)),
        None => text::list(winners.iter().map(|(value, count)| format!("{value} ({count})"))),
    };
    Some(TuningRange { values: quantiles, positions: (low as usize, high.ceil() as usize), winners, label })
}
