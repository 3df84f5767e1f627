//! Checked views of the results and datasets tables, whatever types their columns came in.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use coppice_study::params::Parameter;
use coppice_study::{CHARACTERISTICS, Column, Frame, MORE_CHARACTERISTICS, Rows, Task, Value, tree};

use crate::AnalysisError;

/// Larger numbers count as missing, so that no sum of squares overflows.
const LARGEST: f64 = 1e50;
const RESULTS: &str = "results";
const DATASETS: &str = "datasets";

/// A column as its distinct values and, for each row, an index into them.
pub struct Coded<T> {
    pub distinct: Vec<T>,
    pub codes: Vec<usize>,
}

pub struct Results<'a> {
    frame: &'a Frame,
    pub datasets: Coded<String>,
    /// Each node as its sorted parameters. Two spellings of a node have two codes.
    pub nodes: Coded<Vec<String>>,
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
    pub fn new(frame: &'a Frame) -> Result<Self, AnalysisError> {
        const NEEDS: &str = "`dataset`, `node`, a column for each parameter of a node, and a metric such as `test_auc`";
        let absent = |name: &str| AnalysisError::NoColumn { table: RESULTS, column: name.to_owned(), needs: NEEDS };
        let column = |name: &str| frame.column(name).ok_or_else(|| absent(name));
        let datasets = names(RESULTS, "dataset", column("dataset")?)?;
        let Coded { distinct, codes } = names(RESULTS, "node", column("node")?)?;
        let nodes = Coded { distinct: distinct.iter().map(|name| node_parameters(name)).collect(), codes };
        let mut parameters = BTreeMap::new();
        for name in nodes.distinct.iter().flatten() {
            if parameters.contains_key(name) {
                continue;
            }
            let values = parameter_values(name, column(name)?);
            let varies: Vec<_> = nodes.distinct.iter().map(|node| node.contains(name)).collect();
            let is_gap = |(&node, &code): (&usize, &usize)| varies[node] && values.distinct[code].is_none();
            if let Some(row) = nodes.codes.iter().zip(&values.codes).position(is_gap) {
                return Err(bad_cell(RESULTS, row, name, None, "a value wherever `node` names it"));
            }
            parameters.insert(name.clone(), values);
        }
        let tested = frame.columns.iter().filter(|(name, _)| !parameters.contains_key(name));
        let metrics: Vec<_> = tested.filter_map(|(name, _)| name.strip_prefix("test_")).collect();
        if metrics.is_empty() {
            return Err(absent("test_..."));
        }
        Ok(Self { frame, datasets, nodes, repeats: frame.column("repeat").map(code), parameters, metrics })
    }

    /// By row, with NaN for missing. Empty if there is no such column.
    pub fn scores(&self, metric: &str, rows: Rows) -> Result<Vec<f64>, AnalysisError> {
        let name = format!("{}_{metric}", rows.name());
        self.frame.column(&name).map_or(Ok(Vec::new()), |column| numbers(RESULTS, &name, column))
    }
}

pub fn described(frame: &Frame) -> Result<BTreeMap<String, Described>, AnalysisError> {
    let needs = "`dataset` and characteristics such as `num_rows`";
    let absent = AnalysisError::NoColumn { table: DATASETS, column: "dataset".to_owned(), needs };
    let datasets = names(DATASETS, "dataset", frame.column("dataset").ok_or(absent)?)?;
    let mut rows: Vec<_> = datasets.codes.iter().map(|_| Described::default()).collect();
    for name in CHARACTERISTICS.into_iter().chain(MORE_CHARACTERISTICS) {
        let Some(column) = frame.column(name) else { continue };
        for (row, value) in rows.iter_mut().zip(numbers(DATASETS, name, column)?) {
            row.characteristics.extend((!value.is_nan()).then(|| (name.to_owned(), value)));
        }
    }
    if let Some(Coded { distinct, codes }) = frame.column("family").map(code) {
        rows.iter_mut().zip(codes).for_each(|(row, code)| row.family = distinct[code].as_ref().map(Value::to_string));
    }
    let mut by_name = BTreeMap::new();
    for (row, &code) in rows.into_iter().zip(&datasets.codes) {
        if by_name.insert(datasets.distinct[code].clone(), row).is_some() {
            return Err(AnalysisError::SameDataset(datasets.distinct[code].clone()));
        }
    }
    Ok(by_name)
}

fn node_parameters(node: &str) -> Vec<String> {
    let mut names: Vec<_> = tree::node_parameters(node.trim()).into_iter().map(|name| name.trim().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

/// Puts the values of LightGBM's parameters into their canonical form: pandas writes a depth of 3 as 3.0.
fn parameter_values(name: &str, column: &Column) -> Coded<Option<Value>> {
    let mut values = code(column);
    if let Ok(parameter) = Parameter::find(name) {
        for value in &mut values.distinct {
            // An empty list is an empty cell.
            let given = value.clone().unwrap_or(Value::Text(String::new()));
            *value = Task::ALL.iter().find_map(|&task| parameter.check(&given, &[task]).ok()).or(value.take());
        }
    }
    values
}

fn code(column: &Column) -> Coded<Option<Value>> {
    fn by<K: Copy + Eq + Hash>(keys: impl Iterator<Item = Option<K>>, value: fn(K) -> Value) -> Coded<Option<Value>> {
        let (mut distinct, mut seen, mut previous) = (Vec::new(), HashMap::new(), None);
        let code = |key: Option<K>| match previous {
            Some((same, code)) if same == key => code,
            _ => {
                let code = *seen.entry(key).or_insert_with(|| {
                    distinct.push(key.map(value));
                    distinct.len() - 1
                });
                previous = Some((key, code));
                code
            }
        };
        let codes = keys.map(code).collect();
        Coded { distinct, codes }
    }
    match column {
        Column::Int(cells) => by(cells.iter().copied(), Value::Int),
        Column::Bool(cells) => by(cells.iter().copied(), Value::Bool),
        Column::Text(cells) => by(cells.iter().map(Option::as_deref), |text| Value::Text(text.to_owned())),
        Column::Float(cells) => {
            let bits = cells.iter().map(|cell| cell.filter(|x| x.is_finite()).map(|x| (x + 0.0).to_bits()));
            by(bits, |bits| Value::Float(f64::from_bits(bits)))
        }
    }
}

fn names(table: &'static str, name: &str, column: &Column) -> Result<Coded<String>, AnalysisError> {
    let Coded { distinct, codes } = code(column);
    match codes.iter().position(|&code| distinct[code].is_none()) {
        Some(row) => Err(bad_cell(table, row, name, None, "a name")),
        None => Ok(Coded { distinct: distinct.iter().flatten().map(Value::to_string).collect(), codes }),
    }
}

fn numbers(table: &'static str, name: &str, column: &Column) -> Result<Vec<f64>, AnalysisError> {
    let usable = |cell: Option<f64>| cell.filter(|number| number.abs() < LARGEST).unwrap_or(f64::NAN);
    if let Column::Float(cells) = column {
        return Ok(cells.iter().copied().map(usable).collect());
    }
    let Coded { distinct, codes } = code(column);
    let number = |(row, code): (usize, usize)| {
        let text = distinct[code].as_ref().map(Value::to_string).unwrap_or_default();
        let problem = || bad_cell(table, row, name, Some(&text), "numbers, with a point for decimals");
        crate::csv::number(&text).map(usable).ok_or_else(problem)
    };
    codes.into_iter().enumerate().map(number).collect()
}

fn bad_cell(table: &'static str, row: usize, column: &str, found: Option<&str>, needs: &'static str) -> AnalysisError {
    let found = found.map_or("nothing".to_owned(), |text| format!("{:?}", text.chars().take(40).collect::<String>()));
    AnalysisError::BadCell { table, row: row + 1, column: column.to_owned(), found, needs }
}
