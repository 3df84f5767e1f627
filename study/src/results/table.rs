//! The results table, made in batches so that its size costs no memory.

use std::collections::{BTreeMap, BTreeSet};

use super::{FailedJob, Outcome, StudyRecord, UndefinedMetric};
use crate::{
    Column, Dataset, Frame, Learner, Loss, Metric, Params, Rows, SplitHash, Study, Task, Toolset, Value, tree,
};

const ROWS_IN_BATCH: usize = 4096;

/// The columns beside the metrics.
pub const TREES_USED: &str = "trees_used";
pub const LEAVES: &str = "leaves";
pub const SECONDS: &str = "seconds";

/// What a result is recorded under, on one split and with one toolset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultKey {
    /// As in [`crate::Run::params`].
    pub params: String,
    pub trees: u32,
}

/// The next rows of the results table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub results: Frame,
    /// The same rows, with `leaves` and `seconds` in place of the metrics. They are apart because timings differ from
    /// one run of a study to the next, and results do not.
    pub costs: Frame,
}

impl Batch {
    /// Results that release 0.1.0 recorded have none.
    pub fn has_costs(&self) -> bool {
        self.costs.column(SECONDS).is_some_and(|seconds| seconds.numbers().any(|cell| cell.is_some()))
    }
}

/// Where the rows of a results table come from, and where they go.
pub trait TableIo {
    type Error;

    /// The recorded outcome of each key, in the keys' order.
    fn look_up(&mut self, split: &SplitHash, keys: &[ResultKey]) -> Result<Vec<Option<Outcome>>, Self::Error>;

    /// The first batch has no rows, so that even an empty table has its columns.
    fn write(&mut self, batch: Batch) -> Result<(), Self::Error>;
}

/// What `study.json` says of a table.
#[derive(Debug, Default)]
pub struct Tally {
    rows: u64,
    undefined: Vec<UndefinedMetric>,
    unrecorded: BTreeSet<Metric>,
}

impl Tally {
    pub fn into_record(self, study: Study, toolset: &Toolset, failed_jobs: Vec<FailedJob>) -> StudyRecord {
        StudyRecord {
            coppice_version: env!("CARGO_PKG_VERSION").to_owned(),
            lightgbm_version: study.learner.is_lightgbm().then(|| toolset.learner.version.clone()),
            results_done: self.rows,
            results_total: study.results_total(),
            failed_jobs,
            undefined_metrics: self.undefined,
            unrecorded_losses: self.unrecorded,
            study,
        }
    }
}

/// Writes a row for each recorded result, sorted by dataset, repeat, node and values.
pub fn stream_table<Io: TableIo>(study: &Study, io: &mut Io) -> Result<Tally, Io::Error> {
    let (layout, mut tally) = (Layout::of(study), Tally::default());
    io.write(layout.batch(&[]))?;
    for (dataset, repeat) in splits_in_order(study) {
        layout.stream_split(study, &study.datasets[dataset], repeat, io, &mut tally)?;
    }
    Ok(tally)
}

/// Each split as its dataset's index and its repeat.
fn splits_in_order(study: &Study) -> Vec<(usize, usize)> {
    let repeats = |(index, dataset): (usize, &Dataset)| (0..dataset.splits.len()).map(move |repeat| (index, repeat));
    let mut splits: Vec<_> = study.datasets.iter().enumerate().flat_map(repeats).collect();
    splits.sort_by_key(|&(index, repeat)| (&study.datasets[index].name, repeat));
    splits
}

struct Row<'a> {
    dataset: &'a Dataset,
    repeat: usize,
    node: &'a str,
    params: Params,
    outcome: Outcome,
}

/// The columns of a study's table.
struct Layout {
    parameters: Vec<String>,
    metrics: Vec<String>,
    learner: Learner,
    stops_early: bool,
}

impl Layout {
    fn of(study: &Study) -> Self {
        let axes = study.datasets.iter().flat_map(|dataset| &dataset.space);
        let studied: BTreeSet<_> = axes.map(|axis| axis.name.as_str()).collect();
        let implied = study.learner.implied_parameter().filter(|name| !studied.contains(name));
        let losses = study.datasets.iter().flat_map(|dataset| study.losses(dataset)).map(Loss::metric);
        let metrics: BTreeSet<Metric> =
            study.datasets.iter().flat_map(|dataset| dataset.task.metrics()).copied().chain(losses).collect();
        let names = metrics.into_iter().map(|metric| metric.name()).chain(study.metrics.iter().map(|own| own.name()));
        Self {
            parameters: studied.into_iter().chain(implied).map(str::to_owned).collect(),
            metrics: names.flat_map(|name| Rows::ALL.map(|rows| rows.column(name))).collect(),
            learner: study.learner.clone(),
            stops_early: study.stops_early(),
        }
    }

    fn stream_split<Io: TableIo>(
        &self,
        study: &Study,
        dataset: &Dataset,
        repeat: usize,
        io: &mut Io,
        tally: &mut Tally,
    ) -> Result<(), Io::Error> {
        let (nodes, mut losses) = (tree::nodes(study, dataset), study.losses(dataset));
        losses.retain(|loss| !dataset.task.metrics().contains(&loss.metric()));
        let mut configurations =
            nodes.iter().flat_map(|node| node.configurations(&study.fixed).map(|params| (node.name.as_str(), params)));
        let mut undefined: BTreeMap<(&str, String), u64> = BTreeMap::new();
        loop {
            let wanted: Vec<_> = configurations.by_ref().take(ROWS_IN_BATCH).collect();
            if wanted.is_empty() {
                break;
            }
            let key = |(_, params): &(&str, Params)| {
                let (run, trees) = study.learner.run_and_trees(params, dataset.task);
                ResultKey { params: run.to_string(), trees }
            };
            let found = io.look_up(&dataset.splits[repeat].hash, &Vec::from_iter(wanted.iter().map(key)))?;
            let recorded = wanted.into_iter().zip(found);
            let mut rows: Vec<_> = recorded
                .filter_map(|((node, params), outcome)| Some(Row { dataset, repeat, node, params, outcome: outcome? }))
                .collect();
            for row in &mut rows {
                for loss in &losses {
                    let columns = Rows::ALL.map(|rows| loss.metric().column(rows));
                    if !study.learner.losses(&row.params, dataset.task).contains(loss) {
                        // A named configuration at another quantile has a loss of the same name, and another meaning.
                        row.outcome.scores.retain(|name, _| !columns.contains(name));
                    } else if !row.outcome.scores.contains_key(&columns[0]) {
                        tally.unrecorded.insert(loss.metric());
                    }
                }
                for (name, score) in &row.outcome.scores {
                    if let Err(reason) = score
                        && let Some(column) = self.metrics.iter().find(|column| *column == name)
                    {
                        *undefined.entry((column, reason.clone())).or_default() += 1;
                    }
                }
            }
            tally.rows += rows.len() as u64;
            io.write(self.batch(&rows))?;
        }
        tally.undefined.extend(undefined.into_iter().map(|((column, reason), results)| UndefinedMetric {
            dataset: dataset.name.clone(),
            repeat,
            column: column.to_owned(),
            reason,
            results,
        }));
        Ok(())
    }

    fn batch(&self, rows: &[Row]) -> Batch {
        let mut identity = vec![
            ("dataset".to_owned(), Column::Text(rows.iter().map(|row| Some(row.dataset.name.clone())).collect())),
            ("repeat".to_owned(), Column::Int(rows.iter().map(|row| Some(row.repeat as i64)).collect())),
            ("node".to_owned(), Column::Text(rows.iter().map(|row| Some(row.node.to_owned())).collect())),
        ];
        identity.extend(self.parameters.iter().map(|name| (name.clone(), parameter_column(&self.learner, name, rows))));
        let floats = |name: &str, of: &dyn Fn(&Outcome) -> Option<f64>| {
            (name.to_owned(), Column::floats(rows.iter().map(|row| of(&row.outcome))))
        };
        let counts = |name: &str, of: fn(&Outcome) -> Option<i64>| {
            (name.to_owned(), Column::Int(rows.iter().map(|row| of(&row.outcome)).collect()))
        };
        let (mut results, mut costs) = (identity.clone(), identity);
        results.extend(self.metrics.iter().map(|name| floats(name, &|outcome| outcome.score(name))));
        results.extend(self.stops_early.then(|| counts(TREES_USED, |outcome| outcome.trees_used.map(i64::from))));
        costs.push(counts(LEAVES, |outcome| Some(outcome.cost?.leaves as i64).filter(|&leaves| leaves > 0)));
        costs.push(floats(SECONDS, &|outcome| Some(outcome.cost?.seconds)));
        Batch { results: Frame { columns: results }, costs: Frame { columns: costs } }
    }
}

/// The type comes from the parameter, so that it is the same in every batch.
fn parameter_column(learner: &Learner, name: &str, rows: &[Row]) -> Column {
    let values = rows.iter().map(|row| learner.in_effect(&row.params, name, row.dataset.task));
    match learner
        .parameter(name)
        .ok()
        .filter(|parameter| !parameter.has_mixed_values())
        .map(|parameter| parameter.default(Task::default()))
    {
        Some(Value::Bool(_)) => Column::Bool(values.map(|value| value?.as_bool()).collect()),
        Some(Value::Int(_)) => Column::Int(values.map(|value| value?.as_int()).collect()),
        Some(Value::Float(_)) => Column::floats(values.map(|value| value?.as_number())),
        _ => Column::Text(values.map(|value| Some(value?.to_string())).collect()),
    }
}
