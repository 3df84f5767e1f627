//! Results as workers report them, and the results table and `study.json` that are derived from them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::params::{NUM_LEAVES, Parameter, Value};
use crate::{Column, Frame, Metric, Rows, SplitHash, Study, Task, tree};

/// A metric's finite value, or the reason why it has none.
pub type Score = Result<f64, String>;

/// One configuration's metrics on one split, under names such as `test_auc`.
pub type Scores = BTreeMap<String, Score>;

/// What one run yields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResults {
    /// As in [`crate::Run::params`].
    pub params: String,
    pub by_trees: Vec<(u32, Scores)>,
}

/// The recorded results of one split, by a run's parameters and then by tree count.
pub type Recorded = HashMap<String, BTreeMap<u32, Scores>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedJob {
    pub dataset: String,
    pub repeat: usize,
    /// The parameters of its runs that have no results.
    pub runs: Vec<String>,
    pub attempts: u32,
    pub reason: String,
}

/// Why some cells of the results table are empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndefinedMetric {
    pub dataset: String,
    pub repeat: usize,
    pub column: String,
    pub reason: String,
    pub results: u64,
}

/// The contents of `study.json`. It holds no time, host or absolute path of its own, so equal studies give equal files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyRecord {
    #[serde(flatten)]
    pub study: Study,
    pub coppice_version: String,
    pub lightgbm_version: String,
    pub results_done: u64,
    pub results_total: u64,
    pub failed_jobs: Vec<FailedJob>,
    pub undefined_metrics: Vec<UndefinedMetric>,
}

/// All that the outputs of a study are made from.
#[derive(Clone, Debug)]
pub struct Export {
    pub record: StudyRecord,
    /// The results table: sorted by dataset, repeat, node and values, with a row for each recorded result.
    pub results: Frame,
}

/// Builds an [`Export`] split by split, so that only one split's results are unpacked at a time.
///
/// Call [`Self::add`] with the results of [`Self::next_split`] until there is none, then [`Self::finish`].
pub struct ExportBuilder {
    study: Study,
    /// Dataset index and repeat, the next one last.
    waiting: Vec<(usize, usize)>,
    datasets: Vec<Option<String>>,
    repeats: Vec<Option<i64>>,
    nodes: Vec<Option<String>>,
    parameters: Vec<(String, Vec<Option<Value>>)>,
    scores: Vec<(String, Vec<Option<f64>>)>,
    undefined: Vec<UndefinedMetric>,
}

impl ExportBuilder {
    pub fn new(study: Study) -> Self {
        let datasets = study.datasets.iter().enumerate();
        let mut waiting: Vec<_> = datasets.flat_map(|(i, own)| (0..own.splits.len()).map(move |r| (i, r))).collect();
        waiting.sort_by_key(|&(index, repeat)| std::cmp::Reverse((&study.datasets[index].name, repeat)));
        let studied: BTreeSet<_> = study.datasets.iter().flat_map(|own| &own.space).map(|axis| &*axis.name).collect();
        let leaves = (!studied.contains(NUM_LEAVES)).then_some(NUM_LEAVES);
        let parameters = studied.into_iter().chain(leaves).map(|name| (name.to_owned(), Vec::new())).collect();
        let metrics: BTreeSet<Metric> = study.datasets.iter().flat_map(|own| own.task.metrics()).copied().collect();
        let scores = metrics.into_iter().flat_map(|metric| Rows::ALL.map(|rows| (metric.column(rows), Vec::new())));
        let (datasets, repeats, nodes, undefined) = Default::default();
        Self { scores: scores.collect(), study, waiting, datasets, repeats, nodes, parameters, undefined }
    }

    pub fn next_split(&self) -> Option<&SplitHash> {
        self.waiting.last().map(|&(index, repeat)| &self.study.datasets[index].splits[repeat].hash)
    }

    /// `recorded` may hold results that this study does not ask for; they are passed over.
    pub fn add(&mut self, recorded: &Recorded) {
        let Some((index, repeat)) = self.waiting.pop() else { return };
        let dataset = &self.study.datasets[index];
        let mut undefined: BTreeMap<(String, &str), u64> = BTreeMap::new();
        for node in tree::nodes(&self.study, dataset) {
            for params in node.configurations(&self.study.fixed) {
                let (run, trees) = params.run_and_trees(dataset.task);
                let Some(scores) = recorded.get(&run.to_string()).and_then(|run| run.get(&trees)) else { continue };
                self.datasets.push(Some(dataset.name.clone()));
                self.repeats.push(Some(repeat as i64));
                self.nodes.push(Some(node.name.clone()));
                for (name, cells) in &mut self.parameters {
                    cells.push(params.in_effect(name, dataset.task));
                }
                for (name, cells) in &mut self.scores {
                    let score = scores.get(name);
                    cells.push(score.and_then(|score| score.as_ref().ok().copied()));
                    if let Some(Err(reason)) = score {
                        *undefined.entry((name.clone(), reason)).or_default() += 1;
                    }
                }
            }
        }
        self.undefined.extend(undefined.into_iter().map(|((column, reason), results)| UndefinedMetric {
            dataset: dataset.name.clone(),
            repeat,
            column,
            reason: reason.to_owned(),
            results,
        }));
    }

    pub fn finish(self, lightgbm_version: String, failed_jobs: Vec<FailedJob>) -> Export {
        let mut columns = vec![
            ("dataset".to_owned(), Column::Text(self.datasets)),
            ("repeat".to_owned(), Column::Int(self.repeats)),
            ("node".to_owned(), Column::Text(self.nodes)),
        ];
        columns.extend(self.parameters.into_iter().map(|(name, cells)| (name.clone(), typed_column(&name, &cells))));
        columns.extend(self.scores.into_iter().map(|(name, cells)| (name, Column::Float(cells))));
        let results = Frame { columns };
        let record = StudyRecord {
            coppice_version: env!("CARGO_PKG_VERSION").to_owned(),
            lightgbm_version,
            results_done: results.rows() as u64,
            results_total: self.study.results_total(),
            failed_jobs,
            undefined_metrics: self.undefined,
            study: self.study,
        };
        Export { record, results }
    }
}

/// The type comes from the parameter, so that it is the same in an empty table.
fn typed_column(name: &str, cells: &[Option<Value>]) -> Column {
    fn convert<T>(cells: &[Option<Value>], to: impl Fn(&Value) -> Option<T>) -> Vec<Option<T>> {
        cells.iter().map(|cell| cell.as_ref().and_then(&to)).collect()
    }
    match Parameter::find(name).map(|parameter| parameter.default(Task::default())) {
        Ok(Value::Bool(_)) => Column::Bool(convert(cells, Value::as_bool)),
        Ok(Value::Int(_)) => Column::Int(convert(cells, Value::as_int)),
        Ok(Value::Float(_)) => Column::Float(convert(cells, Value::as_number)),
        _ => Column::Text(convert(cells, |value| Some(value.to_string()))),
    }
}
