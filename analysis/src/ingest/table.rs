//! Checked views of the results and datasets tables, whatever types their columns came in.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use coppice_learner::Learner;
use coppice_learner::lightgbm::NUM_LEAVES;
use coppice_study::{CHARACTERISTICS, Column, Frame, MORE_CHARACTERISTICS, Rows, Task, Value, tree};

use crate::{AnalysisError, Cost};

/// Larger numbers count as missing, so that no sum of squares overflows.
const LARGEST: f64 = 1e50;
/// In the order of preference.
const TRAINING_TIMES: [&str; 8] =
    ["seconds", "train_seconds", "fit_seconds", "fit_time", "mean_fit_time", "train_time", "test_seconds", "test_time"];
const RESULTS: &str = "results";
const DATASETS: &str = "datasets";

/// A column as its distinct values and, for each row, an index into them.
pub struct Coded<T> {
    pub distinct: Vec<T>,
    codes: Vec<u32>,
}

impl<T> Coded<T> {
    pub fn code(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    /// Row by row.
    pub fn codes(&self) -> impl Iterator<Item = usize> {
        self.codes.iter().map(|&code| code as usize)
    }
}

/// A column of numbers, read where it lies: a copy would double the memory that the analysis needs.
pub struct Numbers<'a> {
    values: Cow<'a, [f64]>,
    /// For each row, an index into `values`. Without them, there is a value for each row.
    codes: Option<&'a [u32]>,
}

impl Numbers<'_> {
    /// NaN if it is missing.
    pub fn at(&self, row: usize) -> f64 {
        let number = self.values[self.codes.map_or(row, |codes| codes[row] as usize)];
        if number.abs() < LARGEST { number } else { f64::NAN }
    }
}

/// What a cell of the column `node` says.
#[derive(Default)]
pub struct NodeName {
    /// Sorted, and without the seeds.
    pub parameters: Vec<String>,
    /// The seeds that it varies, which make replicates of the node without them.
    pub seeds: Vec<String>,
    /// For a named configuration, which has no parameters.
    pub configuration: Option<String>,
}

impl NodeName {
    pub fn new(learner: &Learner, node: &str) -> Self {
        if let Some(name) = tree::configuration_name(node.trim()) {
            return Self { configuration: Some(name.to_owned()), ..Self::default() };
        }
        let names: BTreeSet<_> = tree::node_parameters(node.trim()).into_iter().map(str::trim).collect();
        let (seeds, parameters) = names.into_iter().map(str::to_owned).partition(|name| learner.is_seed(name));
        Self { parameters, seeds, configuration: None }
    }

    fn varied(&self) -> impl Iterator<Item = &String> {
        self.parameters.iter().chain(&self.seeds)
    }
}

pub struct Results<'a> {
    frame: &'a Frame,
    pub learner: &'a Learner,
    pub datasets: Coded<String>,
    /// Two spellings of a node have two codes.
    pub nodes: Coded<NodeName>,
    pub repeats: Option<Coded<Option<Value>>>,
    /// A value is there on every row whose node has that parameter.
    pub parameters: BTreeMap<String, Coded<Option<Value>>>,
    /// The names that follow `test_`, in the table's order.
    pub metrics: Vec<&'a str>,
}

/// A row of the datasets table.
#[derive(Default)]
pub struct Described {
    pub family: Option<String>,
    pub characteristics: BTreeMap<String, f64>,
}

impl<'a> Results<'a> {
    pub fn new(frame: &'a Frame, learner: &'a Learner) -> Result<Self, AnalysisError> {
        const NEEDS: &str = "`dataset`, `node`, a column for each parameter of a node, and a metric such as `test_auc`";
        let absent = |name: &str| AnalysisError::NoColumn { table: RESULTS, column: name.to_owned(), needs: NEEDS };
        let column = |name: &str| frame.column(name).ok_or_else(|| absent(name));
        let datasets = names(RESULTS, "dataset", column("dataset")?)?;
        let Coded { distinct, codes } = names(RESULTS, "node", column("node")?)?;
        let nodes = Coded { distinct: distinct.iter().map(|name| NodeName::new(learner, name)).collect(), codes };
        let mut parameters = BTreeMap::new();
        for name in nodes.distinct.iter().flat_map(NodeName::varied) {
            if parameters.contains_key(name) {
                continue;
            }
            let values = parameter_values(learner, name, column(name)?);
            let varies: Vec<_> = nodes.distinct.iter().map(|node| node.varied().any(|varied| varied == name)).collect();
            let is_gap = |(node, code): (usize, usize)| varies[node] && values.distinct[code].is_none();
            if let Some(row) = nodes.codes().zip(values.codes()).position(is_gap) {
                return Err(bad_cell(RESULTS, row, name, None, "a value wherever `node` names it"));
            }
            parameters.insert(name.clone(), values);
        }
        let tested = frame.columns.iter().filter(|(name, _)| !parameters.contains_key(name));
        let metrics: Vec<_> = tested.filter_map(|(name, _)| name.strip_prefix("test_")).collect();
        let metrics: Vec<_> = metrics.into_iter().filter(|name| !is_duration(name)).collect();
        if metrics.is_empty() {
            return Err(absent("test_..."));
        }
        Ok(Self { frame, learner, datasets, nodes, repeats: frame.column("repeat").map(code), parameters, metrics })
    }

    /// `None` if there is no such column.
    pub fn scores(&self, metric: &str, rows: Rows) -> Result<Option<Numbers<'a>>, AnalysisError> {
        let name = format!("{}_{metric}", rows.name());
        self.frame.column(&name).map(|column| numbers(RESULTS, &name, column)).transpose()
    }

    /// Another tool's table may call its training time by one of several names.
    pub fn costs(&self, cost: Cost) -> Result<Option<Numbers<'a>>, AnalysisError> {
        let names = if cost == Cost::Seconds { &TRAINING_TIMES[..] } else { &[cost.name()] };
        let found = names.iter().find_map(|&name| Some((name, self.frame.column(name)?)));
        found.map(|(name, column)| numbers(RESULTS, name, column)).transpose()
    }

    /// Whether the table shows the leaves in effect, as Coppice's own results do.
    pub fn shows_leaves(&self) -> bool {
        self.frame.column(NUM_LEAVES).is_some()
    }
}

/// A time is a cost, and no score to be maximised.
pub fn is_duration(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|word| ["seconds", "secs", "time", "duration"].contains(&word))
}

pub fn described(frame: &Frame) -> Result<BTreeMap<String, Described>, AnalysisError> {
    let needs = "`dataset` and characteristics such as `num_rows`";
    let absent = AnalysisError::NoColumn { table: DATASETS, column: "dataset".to_owned(), needs };
    let datasets = names(DATASETS, "dataset", frame.column("dataset").ok_or(absent)?)?;
    let mut rows: Vec<_> = datasets.codes.iter().map(|_| Described::default()).collect();
    for name in CHARACTERISTICS.into_iter().chain(MORE_CHARACTERISTICS) {
        let Some(column) = frame.column(name) else { continue };
        let values = numbers(DATASETS, name, column)?;
        for (index, row) in rows.iter_mut().enumerate() {
            let value = values.at(index);
            row.characteristics.extend((!value.is_nan()).then(|| (name.to_owned(), value)));
        }
    }
    if let Some(families) = frame.column("family").map(code) {
        for (row, code) in rows.iter_mut().zip(families.codes()) {
            row.family = families.distinct[code].as_ref().map(Value::to_string);
        }
    }
    let mut by_name = BTreeMap::new();
    for (row, code) in rows.into_iter().zip(datasets.codes()) {
        if by_name.insert(datasets.distinct[code].clone(), row).is_some() {
            return Err(AnalysisError::SameDataset(datasets.distinct[code].clone()));
        }
    }
    Ok(by_name)
}

/// Puts the values of the learner's parameters into their canonical form: pandas writes a depth of 3 as 3.0.
fn parameter_values(learner: &Learner, name: &str, column: &Column) -> Coded<Option<Value>> {
    let mut values = code(column);
    if let Ok(parameter) = learner.parameter(name) {
        for value in &mut values.distinct {
            // An empty list is an empty cell.
            let given = value.clone().unwrap_or(Value::Text(String::new()));
            *value = Task::ALL.iter().find_map(|&task| parameter.check(&given, &[task]).ok()).or(value.take());
        }
    }
    values
}

fn code(column: &Column) -> Coded<Option<Value>> {
    match column {
        Column::Int(cells) => code_by(cells.iter().copied(), Value::Int),
        Column::Bool(cells) => code_by(cells.iter().copied(), Value::Bool),
        Column::Text(cells) => code_by(cells.iter().map(Option::as_deref), |text| Value::Text(text.to_owned())),
        Column::Float(cells) => {
            let bits = cells.iter().map(|number| number.is_finite().then(|| (number + 0.0).to_bits()));
            code_by(bits, |bits| Value::Float(f64::from_bits(bits)))
        }
        Column::Coded { values, codes } => {
            let merged = code(values);
            Coded { codes: codes.iter().map(|&code| merged.codes[code as usize]).collect(), distinct: merged.distinct }
        }
    }
}

fn code_by<K: Copy + Eq + Hash>(keys: impl Iterator<Item = Option<K>>, value: fn(K) -> Value) -> Coded<Option<Value>> {
    let (mut distinct, mut seen) = (Vec::new(), HashMap::new());
    let code = |key: Option<K>| {
        *seen.entry(key).or_insert_with(|| {
            distinct.push(key.map(value));
            distinct.len() as u32 - 1
        })
    };
    let codes = keys.map(code).collect();
    Coded { distinct, codes }
}

pub fn names(table: &'static str, name: &str, column: &Column) -> Result<Coded<String>, AnalysisError> {
    let Coded { distinct, codes } = code(column);
    match codes.iter().position(|&code| distinct[code as usize].is_none()) {
        Some(row) => Err(bad_cell(table, row, name, None, "a name")),
        None => Ok(Coded { distinct: distinct.iter().flatten().map(Value::to_string).collect(), codes }),
    }
}

pub fn numbers<'a>(table: &'static str, name: &str, column: &'a Column) -> Result<Numbers<'a>, AnalysisError> {
    let (values, codes) = match column {
        Column::Float(numbers) => return Ok(Numbers { values: numbers.into(), codes: None }),
        Column::Coded { values, codes } => (&**values, Some(&codes[..])),
        plain => (plain, None),
    };
    let number = |(code, value): (usize, Option<Value>)| {
        let text = value.map(|value| value.to_string()).unwrap_or_default();
        crate::csv::number(&text).map(|number| number.unwrap_or(f64::NAN)).ok_or_else(|| {
            let row = codes.and_then(|codes| codes.iter().position(|&other| other as usize == code)).unwrap_or(code);
            bad_cell(table, row, name, Some(&text), "numbers, with a point for decimals")
        })
    };
    Ok(Numbers { values: values.values().enumerate().map(number).collect::<Result<_, _>>()?, codes })
}

fn bad_cell(table: &'static str, row: usize, column: &str, found: Option<&str>, needs: &'static str) -> AnalysisError {
    let found = found.map_or("nothing".to_owned(), |text| format!("{:?}", text.chars().take(40).collect::<String>()));
    AnalysisError::BadCell { table, row: row + 1, column: column.to_owned(), found, needs }
}
