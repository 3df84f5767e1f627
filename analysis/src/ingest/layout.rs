//! Which design a task's results come from.

use std::collections::BTreeSet;

use coppice_study::Study;

use crate::{DatasetResults, Layout, Part};

/// The study says so. Without it, a table counts as a sample if it has nothing between single parameters and all of
/// them, and no dataset has half the combinations of all.
pub fn of(part: &Part, study: Option<&Study>) -> Layout {
    let Some(full) = part.full_node() else {
        let size = part.nodes.last().map_or(0, |node| node.parameters.len());
        return if size == 0 { Layout::Complete } else { Layout::Capped { size } };
    };
    let sampled =
        Vec::from_iter((0..part.parameters.len()).filter(|&index| part.learner.is_sampled(&part.parameters[index])));
    let combinations = |results: &DatasetResults| {
        sampled.iter().fold(1usize, |count, &parameter| count.saturating_mul(results.axes[parameter].values.len()))
    };
    let all = part.datasets.iter().map(combinations).max().unwrap_or(0);
    let runs = match study {
        Some(study) => study.sample.as_ref().map(|sample| sample.runs.len()).filter(|&runs| runs < all),
        None if part.parameters.len() < 3 || part.nodes[..full].iter().any(|node| node.parameters.len() > 1) => None,
        None => {
            let runs = |results: &DatasetResults| {
                let grid = &results.grids[full];
                let run = |cell| Vec::from_iter(sampled.iter().map(|&parameter| grid.positions(cell)[parameter]));
                BTreeSet::from_iter((0..grid.cells()).map(run)).len()
            };
            part.datasets.iter().map(runs).max().filter(|&runs| runs < all / 2)
        }
    };
    runs.map_or(Layout::Complete, |runs| Layout::Sampled { runs })
}
