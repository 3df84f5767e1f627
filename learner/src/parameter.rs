//! One parameter: the values that it takes, and its default.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use crate::{Task, Value};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParamError {
    #[error("{name:?} is not {one_of}{hint}")]
    Unknown { name: String, one_of: &'static str, hint: String },
    #[error("`{name}` cannot be set: {reason}")]
    Refused { name: &'static str, reason: &'static str },
    #[error("`{0}` is ignored: Coppice sets it, or it cannot change these models")]
    Ignored(&'static str),
    #[error("`{name}` must be {expected}, not {found:?}")]
    BadValue { name: String, expected: String, found: String },
    #[error("{0:?} is not a setting in its canonical form")]
    NotCanonical(String),
}

pub(crate) type Interval = (Bound<f64>, Bound<f64>);

pub(crate) const MIN: i64 = i32::MIN as i64;
pub(crate) const MAX: i64 = i32::MAX as i64;
pub(crate) const ANY: Interval = (Unbounded, Unbounded);
pub(crate) const POSITIVE: Interval = (Excluded(0.0), Unbounded);
pub(crate) const NOT_NEGATIVE: Interval = (Included(0.0), Unbounded);
pub(crate) const FRACTION: Interval = (Excluded(0.0), Included(1.0));
pub(crate) const PROBABILITY: Interval = (Included(0.0), Included(1.0));

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Int {
        default: i64,
        min: i64,
        max: i64,
    },
    Float {
        default: f64,
        range: Interval,
    },
    Flag {
        default: bool,
    },
    /// The first choice is the default. A choice is its name and then its other spellings, with spaces between them.
    Choice(&'static [&'static str]),
    /// A choice that depends on the task.
    Objective(fn(Task) -> &'static [&'static str]),
    /// Giving one seed may change the others, so a seed at its default value is not the same as no seed.
    Seed {
        default: i64,
    },
    /// LightGBM's depth, where any number under 1 means no limit and is written -1.
    Depth,
    /// Numbers with commas between them, such as one for each feature.
    List,
}

pub(crate) const fn int(default: i64, min: i64, max: i64) -> Kind {
    Kind::Int { default, min, max }
}

pub(crate) const fn float(default: f64, range: Interval) -> Kind {
    Kind::Float { default, range }
}

pub(crate) const fn flag(default: bool) -> Kind {
    Kind::Flag { default }
}

pub(crate) const fn choice(choices: &'static [&'static str]) -> Kind {
    Kind::Choice(choices)
}

pub(crate) const fn seed(default: i64) -> Kind {
    Kind::Seed { default }
}

/// A parameter that a study may set.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub(crate) kind: Kind,
}

fn name_of(choice: &str) -> &str {
    choice.split(' ').next().unwrap_or(choice)
}

impl Parameter<'_> {
    /// The learner's default.
    pub fn default(self, task: Task) -> Value {
        match self.kind {
            Kind::Int { default, .. } | Kind::Seed { default } => Value::Int(default),
            Kind::Depth => Value::Int(-1),
            Kind::Float { default, .. } => Value::Float(default),
            Kind::Flag { default } => Value::Bool(default),
            Kind::Choice(choices) => Value::Text(name_of(choices[0]).to_owned()),
            Kind::Objective(choices) => Value::Text(name_of(choices(task)[0]).to_owned()),
            Kind::List => Value::Text(String::new()),
        }
    }

    /// The value that a scenario's baseline is nearest to: the default, and the thesis's 5 for LightGBM's depth.
    pub fn reference(self, task: Task) -> Value {
        if matches!(self.kind, Kind::Depth) { Value::Int(5) } else { self.default(task) }
    }

    /// Whether it lists features, or has a value for each.
    pub fn is_list(self) -> bool {
        matches!(self.kind, Kind::List)
    }

    /// Whether setting `value` is the same as not setting the parameter.
    pub fn is_unset_by(self, value: &Value, task: Task) -> bool {
        !matches!(self.kind, Kind::Seed { .. }) && *value == self.default(task)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Int { .. } | Kind::Seed { .. } | Kind::Depth)
    }

    /// Checks a value against the learner's range, and returns its canonical form. `tasks` are those it will serve.
    pub fn check(self, value: &Value, tasks: &[Task]) -> Result<Value, ParamError> {
        let refusal =
            |expected| ParamError::BadValue { name: self.name.to_owned(), expected, found: value.to_string() };
        self.kind.check(value, tasks).map_err(refusal)
    }
}

impl Kind {
    /// The error says what was expected.
    fn check(self, value: &Value, tasks: &[Task]) -> Result<Value, String> {
        match self {
            Self::Int { min, max, .. } => whole(value, min, max).map(Value::Int),
            Self::Depth => whole(value, MIN, MAX).map(|depth| Value::Int(if depth > 0 { depth } else { -1 })),
            Self::Seed { .. } => whole(value, MIN, MAX).map(Value::Int),
            Self::Float { range, .. } => {
                let number = value.as_number().filter(|x| x.is_finite() && range.contains(x));
                // Adding zero turns -0.0 into 0.0, which would otherwise be a second key for one model.
                number.map(|x| Value::Float(x + 0.0)).ok_or_else(|| describe(range))
            }
            Self::Flag { .. } => value.as_bool().map(Value::Bool).ok_or_else(|| "true or false".to_owned()),
            Self::Choice(choices) => one_of(value, choices),
            Self::Objective(choices) => tasks.iter().try_fold(value.clone(), |_, &task| {
                one_of(value, choices(task)).map_err(|expected| format!("{expected} for a {task} task"))
            }),
            Self::List => {
                // Nothing else may pass: a space or `=` would let one value smuggle in another parameter.
                let text = value.to_string().replace(' ', "");
                let is_number = |item: &str| item.trim_matches(['[', ']']).parse().is_ok_and(f64::is_finite);
                let valid = text.is_empty() || text.split(',').all(is_number);
                valid.then_some(Value::Text(text)).ok_or_else(|| "a list of numbers".to_owned())
            }
        }
    }
}

fn whole(value: &Value, min: i64, max: i64) -> Result<i64, String> {
    let number = value.as_number().filter(|x| x.fract() == 0.0 && (min as f64..=max as f64).contains(x));
    number.map(|x| x as i64).ok_or_else(|| format!("a whole number from {min} to {max}"))
}

fn one_of(value: &Value, choices: &[&str]) -> Result<Value, String> {
    let text = value.as_text().unwrap_or_default();
    let chosen = choices.iter().find(|choice| choice.split(' ').any(|spelling| spelling.eq_ignore_ascii_case(text)));
    let names = || Vec::from_iter(choices.iter().copied().map(name_of)).join(", ");
    chosen.map(|choice| Value::Text(name_of(choice).to_owned())).ok_or_else(|| format!("one of {}", names()))
}

fn describe((low, high): Interval) -> String {
    let side = |bound, included, excluded| match bound {
        Included(limit) => Some(format!(" {included} {limit}")),
        Excluded(limit) => Some(format!(" {excluded} {limit}")),
        Unbounded => None,
    };
    let sides: Vec<_> =
        [side(low, "at least", "above"), side(high, "at most", "below")].into_iter().flatten().collect();
    format!("a number{}", sides.join(" and"))
}
