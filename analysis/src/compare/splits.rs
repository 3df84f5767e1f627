//! One study's results, split by split, as the searches that they stand for.

use std::collections::{BTreeMap, HashMap};

use coppice_study::{Dataset, Frame, Rows, SplitHash, Study};

use super::budget::Search;
use crate::ingest::table::{Numbers, Results};
use crate::stats::mean;
use crate::{AnalysisError, Cost, Measure};

/// A split with a smaller share of its results than this would be judged by the configurations that finish first.
const LEAST_SHARE: f64 = 0.9;

pub struct SplitResults {
    pub repeat: usize,
    /// Unknown without `study.json`.
    pub hash: Option<SplitHash>,
    /// Half A chooses and half B judges, and the other way round; or else the test rows do both.
    searches: Vec<Search>,
    pub defaults: Option<f64>,
    /// Of one fit, on average.
    pub seconds: Option<f64>,
}

impl SplitResults {
    pub fn configurations(&self) -> usize {
        self.searches[0].configurations()
    }

    pub fn expected_best(&self, fits: usize) -> f64 {
        self.searches.iter().map(|search| search.expected_best(fits)).sum::<f64>() / self.searches.len() as f64
    }
}

struct Columns<'a> {
    table: Results<'a>,
    test: Numbers<'a>,
    halves: Option<[Numbers<'a>; 2]>,
    seconds: Option<Numbers<'a>>,
}

pub fn has_halves(results: &Frame, measure: &Measure) -> bool {
    [Rows::HalfA, Rows::HalfB].iter().all(|rows| results.column(&format!("{}_{}", rows.name(), measure.name)).is_some())
}

/// The splits that are complete enough, by dataset. A dataset that has none has an empty list.
pub fn by_dataset(
    results: &Frame,
    study: Option<&Study>,
    measure: &Measure,
    holds_out: bool,
) -> Result<BTreeMap<String, Vec<SplitResults>>, AnalysisError> {
    let learner = study.map(|study| study.learner.clone()).unwrap_or_default();
    let table = Results::new(results, &learner)?;
    let [test, half_a, half_b] = [Rows::Test, Rows::HalfA, Rows::HalfB].map(|rows| table.scores(&measure.name, rows));
    let Some(test) = test? else { return Ok(BTreeMap::new()) };
    let halves = half_a?.zip(half_b?).filter(|_| holds_out).map(<[_; 2]>::from);
    let columns = Columns { seconds: table.costs(Cost::Seconds)?, table, test, halves };

    let mut rows: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for (row, dataset) in columns.table.datasets.codes().enumerate() {
        let repeat = columns.table.repeats.as_ref().map_or(0, |repeats| {
            let number = repeats.distinct[repeats.code(row)].as_ref().and_then(|repeat| repeat.as_number());
            number.map_or(repeats.code(row), |number| number as usize)
        });
        rows.entry((dataset, repeat)).or_default().push(row);
    }
    let planned = study.iter().flat_map(|study| &study.datasets);
    let mut splits = BTreeMap::from_iter(planned.clone().map(|dataset| (dataset.name.clone(), Vec::new())));
    for ((dataset, repeat), rows) in rows {
        let name = &columns.table.datasets.distinct[dataset];
        let planned = study.zip(planned.clone().find(|dataset| dataset.name == *name));
        splits.entry(name.clone()).or_default().extend(columns.split(measure, planned, repeat, &rows));
    }
    Ok(splits)
}

impl Columns<'_> {
    fn split(
        &self,
        measure: &Measure,
        planned: Option<(&Study, &Dataset)>,
        repeat: usize,
        rows: &[usize],
    ) -> Option<SplitResults> {
        let needed = [&self.test].into_iter().chain(self.halves.iter().flatten());
        let is_scored = |row: &usize| needed.clone().all(|column| !column.at(*row).is_nan());
        let scored = Vec::from_iter(rows.iter().copied().filter(is_scored));
        let expected = planned.map_or(0, |(study, dataset)| study.results_of(dataset) / dataset.splits.len() as u64);
        if scored.is_empty() || (scored.len() as f64) < LEAST_SHARE * expected as f64 {
            return None;
        }
        let configurations = self.configurations(&scored);
        let mean_of = |column: &Numbers, rows: &[usize]| {
            mean(rows.iter().map(|&row| column.at(row)).filter(|number| !number.is_nan()))
        };
        let search = |chooses: &Numbers, judges: &Numbers| {
            let scores =
                |rows: &Vec<usize>| Some((measure.towards_better(mean_of(chooses, rows)?), mean_of(judges, rows)?));
            Search::new(configurations.iter().filter_map(scores))
        };
        let searches = match &self.halves {
            Some([a, b]) => vec![search(a, b), search(b, a)],
            None => vec![search(&self.test, &self.test)],
        };
        let is_defaults = |row: &usize| {
            let node = &self.table.nodes.distinct[self.table.nodes.code(*row)];
            node.parameters.is_empty() && node.configuration.is_none()
        };
        let seconds = self.seconds.as_ref().and_then(|seconds| {
            configurations.iter().map(|rows| mean_of(seconds, rows)).collect::<Option<Vec<_>>>().and_then(mean)
        });
        Some(SplitResults {
            repeat,
            hash: planned.and_then(|(_, dataset)| Some(dataset.splits.get(repeat)?.hash.clone())),
            searches,
            defaults: mean_of(&self.test, &Vec::from_iter(scored.iter().copied().filter(is_defaults))),
            seconds: seconds.filter(|&seconds| seconds > 0.0),
        })
    }

    /// The rows of each different configuration. Several nodes may hold the same one, and a seed is not tuned.
    fn configurations(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let is_tuned = |name: &String| self.table.nodes.distinct.iter().any(|node| node.parameters.contains(name));
        let tuned = Vec::from_iter(self.table.parameters.iter().filter(|(name, _)| is_tuned(name)));
        let (mut places, mut configurations) = (HashMap::new(), Vec::new());
        for &row in rows {
            let named = &self.table.nodes.distinct[self.table.nodes.code(row)].configuration;
            let values = Vec::from_iter(tuned.iter().map(|(_, column)| column.code(row)));
            let place = *places.entry((named, values)).or_insert(configurations.len());
            configurations.resize_with(places.len(), Vec::new);
            configurations[place].push(row);
        }
        configurations
    }
}
