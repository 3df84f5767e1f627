//! Reading a row of the results table as a claim that the learner's plain fit can confirm.

use std::collections::BTreeSet;

use crate::results::{Outcome, TREES_USED};
use crate::{Frame, Loss, Metric, Rows, SplitHash, Study, Value, tree};

/// What one row of the results table says.
#[derive(Clone, Debug)]
pub struct Claim {
    pub dataset: String,
    pub repeat: usize,
    pub split: SplitHash,
    /// As in [`crate::Run::params`].
    pub params: String,
    pub trees: u32,
    /// Each column that training decides, and its cell.
    cells: Vec<(String, Option<f64>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub column: String,
    pub claimed: Option<f64>,
    pub retrained: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("a row of the results has a `{0}` that is not in study.json; export the study again")]
pub struct StrayRow(String);

impl Claim {
    pub fn of_row(study: &Study, results: &Frame, row: usize) -> Result<Self, StrayRow> {
        let stray = |column: &str| StrayRow(column.to_owned());
        let cell = |column: &str| results.column(column)?.value(row);
        let text = |column: &str| cell(column).map(|value| value.to_string());
        let dataset = study.datasets.iter().find(|dataset| Some(&dataset.name) == text("dataset").as_ref());
        let dataset = dataset.ok_or_else(|| stray("dataset"))?;
        let repeat = cell("repeat").and_then(|repeat| usize::try_from(repeat.as_int()?).ok());
        let repeat = repeat.filter(|&repeat| repeat < dataset.splits.len()).ok_or_else(|| stray("repeat"))?;
        let node = tree::nodes(study, dataset).into_iter().find(|node| Some(&node.name) == text("node").as_ref());
        let node = node.ok_or_else(|| stray("node"))?;

        let mut params = if node.axes.is_empty() { node.configuration(&study.fixed, 0) } else { study.fixed.clone() };
        for axis in &node.axes {
            let is_in_cell = |value: &&Value| match (cell(&axis.name), value.as_number()) {
                (Some(found), Some(number)) => Value::from_text(&found.to_string()).as_number() == Some(number),
                (found, _) => found.map(|found| found.to_string()).unwrap_or_default() == value.to_string(),
            };
            params.set(&axis.name, axis.values.iter().find(is_in_cell).ok_or_else(|| stray(&axis.name))?.clone());
        }
        let (run, trees) = study.learner.run_and_trees(&study.learner.with_implied(params), dataset.task);

        // A result of an older release claims nothing about its objective's loss.
        let is_claimed = |metric: &Metric| Rows::ALL.iter().any(|&rows| cell(&metric.column(rows)).is_some());
        let losses = study.losses(dataset).into_iter().map(Loss::metric).filter(is_claimed);
        let metrics = BTreeSet::from_iter(dataset.task.metrics().iter().copied().chain(losses));
        let metrics = metrics.into_iter().map(|metric| metric.name()).chain(study.metrics.iter().map(|own| own.name()));
        let metrics = metrics.flat_map(|name| Rows::ALL.map(|rows| rows.column(name)));
        let columns = metrics.chain(results.column(TREES_USED).map(|_| TREES_USED.to_owned()));
        Ok(Self {
            dataset: dataset.name.clone(),
            repeat,
            split: dataset.splits[repeat].hash.clone(),
            params: run.to_string(),
            trees,
            cells: columns.map(|column| (column.clone(), cell(&column).and_then(|cell| cell.as_number()))).collect(),
        })
    }

    /// The cells that are not exactly what retraining gave.
    pub fn differences(&self, retrained: &Outcome) -> Vec<Difference> {
        let compare = |(column, claimed): &(String, Option<f64>)| {
            let retrained =
                if column == TREES_USED { retrained.trees_used.map(f64::from) } else { retrained.score(column) };
            (retrained != *claimed).then(|| Difference { column: column.clone(), claimed: *claimed, retrained })
        };
        self.cells.iter().filter_map(compare).collect()
    }
}
