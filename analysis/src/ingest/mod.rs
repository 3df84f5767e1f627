//! From the input tables to one [`Part`] for each task, with its datasets arranged and nothing computed yet.

pub mod axis;
pub mod foreign;
mod grids;
mod layout;
mod replicates;
pub mod table;

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::file::{AnalysisSettings, Better};
use coppice_study::{Dataset, Frame, Metric, OwnMetric, Rows, Study, Task, tree};

use self::grids::Arranger;
use self::table::{Described, NodeName, Numbers, Results};
use crate::{
    AnalysisError, Cost, DatasetResults, Input, Measure, Named, Node, Part, Replicates, SplitFiles, folders, text,
};

/// For a table without its study, the default split's.
pub const TEST_PER_TRAIN: f64 = 0.3 / 0.7;

/// A dataset that the results table or the study names.
#[derive(Default)]
struct Source<'a> {
    rows: Vec<usize>,
    planned: Option<&'a Dataset>,
    files: Option<SplitFiles>,
    described: Described,
}

struct Reader<'a> {
    table: Results<'a>,
    study: Option<&'a Study>,
    /// The losses that only some results have, and that therefore rank nothing unless they are asked for.
    unrecorded: Vec<Metric>,
    settings: &'a AnalysisSettings,
    /// Each `test_` column, by its metric.
    tests: BTreeMap<&'a str, Option<Numbers<'a>>>,
}

pub fn parts(
    results: &Frame,
    input: &Input,
    settings: &AnalysisSettings,
    notes: &mut Vec<String>,
) -> Result<Vec<Part>, AnalysisError> {
    let learner = input.record.as_ref().map(|record| record.study.learner.clone()).unwrap_or_default();
    let table = Results::new(results, &learner)?;
    let tests = table.metrics.iter().map(|&metric| Ok((metric, table.scores(metric, Rows::Test)?)));
    let tests = tests.collect::<Result<_, AnalysisError>>()?;
    let unrecorded = input.record.iter().flat_map(|record| record.unrecorded_losses.clone()).collect();
    let reader =
        Reader { table, study: input.record.as_ref().map(|record| &record.study), unrecorded, settings, tests };

    let mut rows = vec![Vec::new(); reader.table.datasets.distinct.len()];
    reader.table.datasets.codes().enumerate().for_each(|(row, code)| rows[code].push(row));
    let mut sources: BTreeMap<&str, Source> = BTreeMap::new();
    for (name, rows) in reader.table.datasets.distinct.iter().zip(rows) {
        sources.entry(name).or_default().rows = rows;
    }
    for (dataset, folder) in reader.study.into_iter().flat_map(folders::of_datasets) {
        let source = sources.entry(&dataset.name).or_default();
        source.planned = Some(dataset);
        source.files = dataset.splits.first().map(|split| SplitFiles {
            folder: format!("{folder}/0"),
            categorical: split.categorical.clone(),
            cutoff: split.cutoff,
            most_categories: dataset.profile.columns.iter().filter_map(|column| column.cardinality).max().unwrap_or(0),
        });
    }
    for name in settings.exclude.iter().filter(|name| !sources.contains_key(name.as_str())) {
        notes.push(format!("`exclude` names {name:?}, which is not a dataset of this study."));
    }
    let mut described = input.characteristics.as_ref().map(table::described).transpose()?.unwrap_or_default();
    let mut by_task: BTreeMap<Task, Vec<(&str, Source)>> = BTreeMap::new();
    for (name, mut source) in sources {
        source.described = described.remove(name).unwrap_or_default();
        let task = source.planned.map_or_else(|| reader.guess_task(&source.rows), |dataset| dataset.task);
        by_task.entry(task).or_default().push((name, source));
    }
    let parts = by_task.into_iter().map(|(task, sources)| reader.part(task, sources, notes).transpose());
    parts.flatten().collect()
}

impl Reader<'_> {
    fn has(&self, metric: &str, rows: &[usize]) -> bool {
        matches!(self.tests.get(metric), Some(Some(column)) if rows.iter().any(|&row| !column.at(row).is_nan()))
    }

    fn own_metrics(&self) -> impl Iterator<Item = &OwnMetric> {
        self.study.into_iter().flat_map(|study| &study.metrics)
    }

    /// Without the study, only the metrics tell. Coppice records accuracy for multiclass tasks alone.
    fn guess_task(&self, rows: &[usize]) -> Task {
        let has_any = |metrics: &[&str]| metrics.iter().any(|metric| self.has(metric, rows));
        let has_its_metric = |task: &Task| !task.is_by_row() && self.has(task.metrics()[0].name(), rows);
        if let Some(task) = Task::ALL.into_iter().find(has_its_metric) {
            return task;
        }
        if has_any(&["rmse", "mse", "mae", "r2"]) && !has_any(&["auc", "logloss", "brier", "accuracy"]) {
            return Task::Regression;
        }
        let is_multiclass = Task::Multiclass.metrics().iter().all(|metric| self.has(metric.name(), rows));
        if is_multiclass && !self.has("average_precision", rows) { Task::Multiclass } else { Task::Binary }
    }

    /// The chosen metrics; else the study's leading ones; else, and without the study, every `test_` column.
    fn metrics(
        &self,
        task: Task,
        sources: &[(&str, Source)],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Measure>, AnalysisError> {
        let recorded = |names: Vec<&str>, better: Option<Better>| {
            let mut seen = BTreeSet::new();
            let present =
                names.into_iter().filter(|name| sources.iter().any(|(_, source)| self.has(name, &source.rows)));
            let measure = |name: &str| match Metric::from_name(name) {
                Some(metric) => Ok(metric.into()),
                None => {
                    let own = self.own_metrics().find(|own| own.name() == name);
                    let stated = own.map(|own| if own.higher_is_better { Better::Higher } else { Better::Lower });
                    Measure::named(name, stated.or(better).or(Measure::direction(name)).or(self.settings.better))
                }
            };
            present.filter(|name| seen.insert(name.to_string())).map(measure).collect::<Result<Vec<_>, _>>()
        };
        let chosen = recorded(self.settings.metrics.iter().map(String::as_str).collect(), self.settings.better)?;
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let planned = sources.iter().find_map(|(_, source)| self.study.zip(source.planned));
        let leading = planned.into_iter().flat_map(|(study, dataset)| study.leading_metrics(dataset));
        let names = self
            .own_metrics()
            .map(OwnMetric::name)
            .chain(leading.filter(|metric| !self.unrecorded.contains(metric)).map(|metric| metric.name()));
        let mut metrics = recorded(names.collect(), None)?;
        if metrics.is_empty() {
            let mut names = self.table.metrics.clone();
            // A table has an objective's loss only if its models trained for it.
            let is_usual = |metric: Metric| Task::ALL.iter().any(|task| task.metrics().contains(&metric));
            names.sort_by_key(|name| Metric::from_name(name).is_none_or(is_usual));
            metrics = recorded(names, None)?;
        }
        if !self.settings.metrics.is_empty() && !metrics.is_empty() {
            let names = text::list(metrics.iter().map(|metric| &metric.name));
            notes.push(format!("The {task} datasets have none of the chosen metrics, and are analysed on {names}."));
        }
        Ok(metrics)
    }

    /// The table's nodes that these datasets have results for.
    fn nodes_in_use(&self, sources: &[(&str, Source)]) -> impl Iterator<Item = &NodeName> {
        let mut in_use = vec![false; self.table.nodes.distinct.len()];
        let rows = sources.iter().flat_map(|(_, source)| &source.rows);
        rows.for_each(|&row| in_use[self.table.nodes.code(row)] = true);
        self.table.nodes.distinct.iter().zip(in_use).filter(|(_, used)| *used).map(|(node, _)| node)
    }

    /// Every node of the study or of the table, as its parameters' names, by size and then by name.
    fn nodes(&self, sources: &[(&str, Source)]) -> Vec<Vec<String>> {
        let seen = self.nodes_in_use(sources).map(|node| node.parameters.clone());
        let mut nodes: BTreeSet<_> = seen.chain([Vec::new()]).collect();
        for (study, dataset) in sources.iter().filter_map(|(_, source)| self.study.zip(source.planned)) {
            nodes.extend(
                tree::nodes(study, dataset).iter().map(|node| NodeName::new(&study.learner, &node.name).parameters),
            );
        }
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by_key(Vec::len);
        nodes
    }

    /// The study's named configurations in its own order, and then any other that the table has.
    fn configurations(&self, sources: &[(&str, Source)]) -> Vec<Named> {
        let planned = self.study.iter().flat_map(|study| &study.configurations);
        let mut all: Vec<_> =
            planned.map(|named| Named { name: named.name.clone(), settings: Some(named.settings.clone()) }).collect();
        for name in self.nodes_in_use(sources).filter_map(|node| node.configuration.clone()) {
            if all.iter().all(|named| named.name != name) {
                all.push(Named { name, settings: None });
            }
        }
        all
    }

    fn part(
        &self,
        task: Task,
        sources: Vec<(&str, Source)>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Part>, AnalysisError> {
        let metrics = self.metrics(task, &sources, notes)?;
        if metrics.is_empty() {
            notes.push(format!("No {task} dataset has a test score yet."));
            return Ok(None);
        }
        let node_names = self.nodes(&sources);
        let parameters = Vec::from_iter(node_names.iter().flatten().cloned().collect::<BTreeSet<_>>());
        for name in parameters.iter().filter(|name| self.table.learner.parameter(name).is_err()) {
            let rule = "so its baseline is its value in the `defaults` row, or else its middle value";
            notes.push(format!("{name} is not a setting of LightGBM, {rule}."));
        }
        let node = |names: &Vec<String>| Node {
            name: tree::node_name(names.iter().map(String::as_str)),
            parameters: names.iter().filter_map(|name| parameters.binary_search(name).ok()).collect(),
        };
        let nodes: Vec<_> = node_names.iter().map(node).collect();
        let index: BTreeMap<_, _> = node_names.iter().zip(0..).collect();
        let configurations = self.configurations(&sources);
        let grid_of = |node: &NodeName| match &node.configuration {
            Some(name) => Some(nodes.len() + configurations.iter().position(|named| named.name == *name)?),
            None => index.get(&node.parameters).copied(),
        };
        let grid_of_code = self.table.nodes.distinct.iter().map(grid_of).collect();
        let columns = |metric: &Measure| {
            let [train, test, half_a, half_b] = Rows::ALL.map(|rows| self.table.scores(&metric.name, rows));
            Ok([train?, test?, half_a?, half_b?])
        };
        let scores = metrics.iter().map(columns).collect::<Result<_, AnalysisError>>()?;
        let [seconds, leaves, trees] = Cost::ALL.map(|cost| self.table.costs(cost));
        let arranger = Arranger {
            table: &self.table,
            task,
            parameters: &parameters,
            nodes: &nodes,
            named: configurations.len(),
            grid_of_code,
            scores,
            costs: [seconds?, leaves?, trees?],
        };

        let (mut datasets, mut uneven) = (Vec::new(), Vec::new());
        for (name, Source { rows, planned, files, described }) in sources {
            let arranged = arranger.arrange(&rows, planned.map_or(&[], |dataset| &dataset.space))?;
            uneven.extend(arranged.uneven_repeats.then_some(name));
            let split = planned.and_then(|dataset| dataset.splits.first());
            let test_per_train =
                split.map_or(TEST_PER_TRAIN, |split| split.test_rows as f64 / split.train_rows.max(1) as f64);
            datasets.push(DatasetResults {
                name: name.to_owned(),
                family: described.family.or_else(|| planned?.family.clone()),
                cluster: None,
                excluded: self.settings.exclude.iter().any(|excluded| excluded == name),
                characteristics: described.characteristics,
                results_done: rows.len() as u64,
                results_total: self.study.zip(planned).map(|(study, dataset)| study.results_of(dataset)),
                axes: arranged.axes,
                baseline: arranged.baseline,
                grids: arranged.grids,
                marginals: Vec::new(),
                named: arranged.named,
                replicates: Replicates { test_per_train, ..arranged.replicates },
                classes: planned.map_or(0, |dataset| dataset.classes.len()),
                files,
                warnings: planned
                    .iter()
                    .flat_map(|dataset| &dataset.notices)
                    .filter(|notice| notice.is_warning())
                    .map(|warning| warning.text.clone())
                    .collect(),
            });
        }
        if !uneven.is_empty() {
            let rule = "so that every configuration is averaged over the same splits and seeds";
            notes.push(format!("Only the most complete repeats of {} are used, {rule}.", text::list(uneven)));
        }
        let part = Part {
            learner: self.table.learner.clone(),
            own_metrics: self.own_metrics().map(|own| own.function.clone()).collect(),
            task,
            fixed: self.study.map(|study| study.fixed.clone()).unwrap_or_default(),
            depth_sets_leaves: self.study.is_some() || self.table.shows_leaves(),
            metrics,
            parameters,
            nodes,
            datasets,
            named: configurations,
            ..Part::default()
        };
        Ok(Some(Part { layout: layout::of(&part, self.study), ..part }))
    }
}
