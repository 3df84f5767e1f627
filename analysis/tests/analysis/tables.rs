//! Results tables for the tests, and ways to read the tables that come out.

use std::collections::BTreeMap;
use std::fmt::Write;

use coppice_analysis::Analysis;
use coppice_study::file::AnalysisSettings;
use coppice_study::{
    CHARACTERISTICS, Column, Dataset, Frame, Params, Profile, Rows, SplitInfo, Study, StudyFile, Task, tree,
};
use serde::Deserialize;

use crate::folder::Folder;

/// A table as `scripts/reference/generate.py` makes it.
#[derive(Deserialize)]
pub struct Recipe {
    pub name: String,
    datasets: i64,
    axes: BTreeMap<String, Vec<f64>>,
    metric: String,
    repeats: usize,
    effect: i64,
    noise: u64,
    grain: i64,
    missing: i64,
    pub clip: f64,
    pub by_value: bool,
    node_sizes: Vec<usize>,
    seed: u64,
}

impl Recipe {
    pub fn input(&self) -> Folder {
        let mut state = self.seed;
        let mut draw = |bound: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((state >> 33) % bound) as i64
        };
        let (names, axes): (Vec<_>, Vec<_>) = self.axes.iter().map(|(name, values)| (&**name, values)).unzip();
        let subset = |bits: usize| (0..names.len()).filter(|index| bits >> index & 1 == 1).collect::<Vec<_>>();
        let mut nodes: Vec<_> = (0..1 << names.len()).map(subset).collect();
        nodes.retain(|node| self.node_sizes.contains(&node.len()));
        nodes.sort_by_key(|node| (node.len(), node.clone()));
        let mut file =
            format!("dataset,repeat,node,{},test_{m},half_a_{m},half_b_{m}", names.join(","), m = self.metric);
        for (dataset, repeat) in (0..self.datasets).flat_map(|dataset| (0..self.repeats).map(move |r| (dataset, r))) {
            let scale = if self.by_value { 1 + dataset % 3 } else { 1 } as f64;
            for node in &nodes {
                for mut index in 0..node.iter().map(|&axis| axes[axis].len()).product() {
                    let (mut cells, mut total) = (vec![String::new(); names.len()], 0);
                    for &axis in node.iter().rev() {
                        let position = index % axes[axis].len();
                        (cells[axis], total) = ((axes[axis][position] * scale).to_string(), total + position as i64);
                        index /= axes[axis].len();
                    }
                    let name = tree::node_name(node.iter().map(|&axis| names[axis]));
                    write!(file, "\nd{dataset:02},{repeat},{name},{}", cells.join(",")).unwrap();
                    let is_missing = draw(100) < self.missing;
                    for _ in 0..3 {
                        let score = 500_000 + 1000 * dataset + self.effect * total + draw(self.noise);
                        let score = if is_missing { f64::NAN } else { (score - score % self.grain) as f64 / 1e6 };
                        write!(file, ",{score}").unwrap();
                    }
                }
            }
        }
        from_csv(&file)
    }
}

pub fn from_csv(file: &str) -> Folder {
    Folder::from(file)
}

/// A row of test AUCs for each dataset, over `num_estimators` from 100 up.
pub fn curves(scores: &[Vec<f64>]) -> Folder {
    let cells = || {
        scores.iter().enumerate().flat_map(|(dataset, of_dataset)| (0..of_dataset.len()).map(move |at| (dataset, at)))
    };
    let columns = [
        ("dataset", Column::Text(cells().map(|(dataset, _)| Some(format!("d{dataset:03}"))).collect())),
        ("node", Column::Text(cells().map(|_| Some("num_estimators".to_owned())).collect())),
        ("num_estimators", Column::Int(cells().map(|(_, at)| Some(100 + at as i64)).collect())),
        ("test_auc", Column::Float(cells().map(|(dataset, at)| scores[dataset][at]).collect())),
    ];
    let results = Frame { columns: columns.map(|(name, column)| (name.to_owned(), column)).into() };
    Folder { results, input: Default::default() }
}

pub fn profile(rows: u64) -> Profile {
    let mut characteristics: BTreeMap<_, _> = CHARACTERISTICS.map(|name| (name.to_owned(), 0.5)).into();
    characteristics.insert("num_rows".to_owned(), rows as f64);
    Profile { rows, characteristics, ..Profile::default() }
}

/// A study of datasets `d00`, `d01` and so on, with these tasks and sizes. `tables` is the rest of its study file.
pub fn study(tables: &str, datasets: impl IntoIterator<Item = (Task, u64)>) -> Study {
    seeded_study(42, tables, datasets)
}

pub fn seeded_study(seed: u64, tables: &str, datasets: impl IntoIterator<Item = (Task, u64)>) -> Study {
    let file = StudyFile::parse(&format!("name = 'test'\nseed = {seed}\n[[datasets]]\npath = 'x'\n{tables}")).unwrap();
    let split = |index: usize| {
        let hash = format!("{index:064x}").parse().unwrap();
        SplitInfo { hash, train_rows: 7, test_rows: 3, half_a_rows: 1, categorical: Vec::new(), cutoff: None }
    };
    let dataset = |(index, (task, rows)): (usize, (Task, u64))| Dataset {
        name: format!("d{index:02}"),
        source: String::new(),
        family: None,
        task,
        target: "y".to_owned(),
        classes: Vec::new(),
        profile: profile(rows),
        notices: Vec::new(),
        space: file.space.axes(rows),
        splits: vec![split(index); file.split.repeats as usize],
    };
    file.resolve(datasets.into_iter().enumerate().map(dataset).collect(), Vec::new())
}

/// Runs a study without LightGBM: `loss` takes a dataset's index and a configuration. `None` is a missing result.
pub fn run(study: &Study, loss: impl Fn(usize, &Params) -> Option<f64>) -> Folder {
    Folder::of_study(study.clone(), |index, dataset, params| {
        let loss = loss(index, params)?;
        let scores = dataset.task.metrics().iter().flat_map(|metric| {
            Rows::ALL.map(|rows| (metric.column(rows), Ok(if metric.higher_is_better() { 1.0 - loss } else { loss })))
        });
        Some(scores.collect())
    })
}

pub fn analysed(folder: &Folder) -> Analysis {
    analysed_with(folder, |_| ())
}

/// Also holds every analysis to the promise that nothing in it is NaN or infinite.
pub fn analysed_with(folder: &Folder, change: impl FnOnce(&mut AnalysisSettings)) -> Analysis {
    let mut settings = folder.input.settings();
    change(&mut settings);
    let analysis = folder.analyze(&settings).unwrap();
    for (path, frame) in analysis.tables() {
        for (name, column) in frame.columns {
            let Column::Float(cells) = column else { continue };
            assert!(!cells.iter().any(|cell| cell.is_infinite()), "{name} in {path}");
        }
    }
    let text = analysis.findings_text();
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    analysis
}

pub fn table(analysis: &Analysis, path: &str) -> Frame {
    analysis.tables().into_iter().find(|(name, _)| name == path).unwrap().1
}

pub fn texts(frame: &Frame, name: &str) -> Vec<String> {
    let Some(Column::Text(cells)) = frame.column(name) else { panic!("{name} is no text") };
    cells.iter().map(|cell| cell.clone().unwrap_or_default()).collect()
}

pub fn numbers(frame: &Frame, name: &str) -> Vec<Option<f64>> {
    frame.column(name).unwrap_or_else(|| panic!("there is no column {name}")).numbers().collect()
}

/// The findings on one line, so that a phrase can be looked for.
pub fn findings(analysis: &Analysis) -> String {
    analysis.findings().into_iter().map(|finding| finding.text + " ").collect()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, relative: f64, what: &str) {
    assert!((actual - expected).abs() <= relative * expected.abs(), "{what}: {actual:e} is not {expected:e}");
}

#[track_caller]
pub fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
}
