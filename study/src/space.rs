//! The search space as a study file gives it, and its values on one dataset.

use std::collections::BTreeMap;

use crate::Axis;
use crate::params::{LEARNING_RATE, MAX_DEPTH, NUM_ESTIMATORS, Value};
use crate::tree;

/// The most configurations that one dataset's tree may hold.
pub const MAX_CONFIGURATIONS: u128 = 1_000_000;

pub const THESIS_PARAMETERS: [&str; 3] = [LEARNING_RATE, MAX_DEPTH, NUM_ESTIMATORS];

#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// The thesis's rule, which depends on the dataset's size. Only for [`THESIS_PARAMETERS`].
    Thesis,
    /// Checked, sorted and distinct.
    Listed(Vec<Value>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space {
    pub parameters: BTreeMap<&'static str, Values>,
    pub max_node_size: Option<usize>,
}

impl Space {
    pub fn thesis() -> Self {
        Self { parameters: THESIS_PARAMETERS.map(|name| (name, Values::Thesis)).into(), max_node_size: None }
    }

    /// The values on a dataset that has `rows` rows before it is split.
    pub fn axes(&self, rows: u64) -> Vec<Axis> {
        let axis = |(&name, values): (&&str, &Values)| {
            let (values, rules) = match values {
                Values::Listed(values) => (values.clone(), Vec::new()),
                Values::Thesis if name == LEARNING_RATE => thesis_rates(rows as f64),
                Values::Thesis if name == MAX_DEPTH => ((3..=22).map(Value::Int).collect(), Vec::new()),
                Values::Thesis => thesis_tree_counts(rows as f64),
            };
            Axis { name: name.to_owned(), values, rules }
        };
        self.parameters.iter().map(axis).collect()
    }

    /// The number of configurations a dataset. The thesis's rules give the same count for every size.
    pub fn count(&self) -> u128 {
        tree::count(self.axes(1000).iter().map(|axis| axis.values.len()), self.max_node_size)
    }
}

/// Section 4.4 of the thesis. Its equation 4.2 prints `max` for the inner `min`; the author's code has `min`.
fn thesis_rates(rows: f64) -> (Vec<Value>, Vec<String>) {
    let psi = (0.1 * (rows / 10_000.0).min(1.0)).max(0.01);
    let rates = [(psi / 3.0, "psi/3"), (psi / 2.0, "psi/2"), (psi, "psi"), (2.0 * psi, "2 psi"), (3.0 * psi, "3 psi")];
    // Fifteen digits make 3 x 0.1 the 0.3 that a user would list, so that both find the same results.
    rates.into_iter().map(|(rate, rule)| (Value::Float(round_to_digits(rate, 15)), rule.to_owned())).unzip()
}

fn thesis_tree_counts(rows: f64) -> (Vec<Value>, Vec<String>) {
    let slope = 1300.0 / 290_000.0;
    let most = match rows {
        ..=10_000.0 => 400.0,
        300_000.0.. => 1700.0,
        _ => slope * rows + 400.0 - slope,
    };
    let counts = evenly_spaced((rows / 4.0).clamp(1.0, 50.0), most, 20).map(|count| Value::Int(count as i64));
    counts.zip(1..).map(|(count, step)| (count, format!("step {step}"))).unzip()
}

/// `count` numbers from `from` to `to`, as NumPy's `linspace` computes them.
pub(crate) fn evenly_spaced(from: f64, to: f64, count: usize) -> impl Iterator<Item = f64> {
    let step = (to - from) / count.saturating_sub(1).max(1) as f64;
    (0..count).map(move |index| if index > 0 && index + 1 == count { to } else { index as f64 * step + from })
}

pub(crate) fn round_to_digits(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}
