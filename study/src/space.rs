//! The search space as a study file gives it, and its values on one dataset.

use std::collections::BTreeMap;

use coppice_learner::{Learner, Role, Value};

use crate::Axis;

/// The parameters that the thesis has a rule for.
pub const THESIS_ROLES: [Role; 3] = [Role::Rate, Role::Depth, Role::Trees];
pub(crate) const THESIS_DEEPEST: i64 = 22;

#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// The thesis's rule, which depends on the dataset's size. Only for [`THESIS_ROLES`].
    Thesis(Role),
    /// Checked, sorted and distinct.
    Listed(Vec<Value>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space {
    pub parameters: BTreeMap<String, Values>,
    pub max_node_size: Option<usize>,
}

impl Space {
    pub fn thesis() -> Self {
        let with_rule = |role| Some((Learner::Lightgbm.name_of(role)?.to_owned(), Values::Thesis(role)));
        Self { parameters: THESIS_ROLES.into_iter().filter_map(with_rule).collect(), max_node_size: None }
    }

    /// What a study varies unless its file says otherwise.
    pub fn default_of(learner: &Learner) -> Self {
        if learner.is_lightgbm() {
            return Self::thesis();
        }
        let listed = learner.default_space().map(|(name, values)| (name.to_owned(), Values::Listed(values)));
        Self { parameters: listed.collect(), max_node_size: None }
    }

    /// The values on a dataset that has `rows` rows before it is split.
    pub fn axes(&self, rows: u64) -> Vec<Axis> {
        let axis = |(name, values): (&String, &Values)| {
            let (values, rules) = match values {
                Values::Listed(values) => (values.clone(), Vec::new()),
                Values::Thesis(Role::Rate) => thesis_rates(rows as f64),
                Values::Thesis(Role::Depth) => ((3..=THESIS_DEEPEST).map(Value::Int).collect(), Vec::new()),
                Values::Thesis(_) => thesis_tree_counts(rows as f64),
            };
            Axis { name: name.clone(), values, rules }
        };
        self.parameters.iter().map(axis).collect()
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
