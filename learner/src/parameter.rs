//! One parameter: the values that it takes, and its default.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use crate::function::is_identifier;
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

/// Python's `None`, which a study file writes in quotes.
pub(crate) const NONE: &str = "None";
/// The learner chooses for itself, so the setting is left out.
pub(crate) const AUTO: &str = "auto";
/// What the results show for an argument that a user's own learner was not given.
const NOT_GIVEN: &str = "default";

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
    /// One of some words, or a value of another kind. The default is given as text.
    Worded {
        words: &'static [&'static str],
        default: fn(Task) -> &'static str,
        number: &'static Kind,
    },
    /// As scikit-learn has it, a whole number is a count and a decimal is a share of all.
    CountOrShare,
    /// An objective that may have numbers after it, as in `Quantile:alpha=0.9`.
    LossWithArguments(fn(Task) -> &'static [&'static str]),
    /// An argument of a user's own function.
    Any,
}

pub(crate) const fn or_auto(number: &'static Kind) -> Kind {
    Kind::Worded { words: &[AUTO], default: |_| AUTO, number }
}

pub(crate) const fn or_none(number: &'static Kind) -> Kind {
    Kind::Worded { words: &[NONE], default: |_| NONE, number }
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
    /// What a study calls it.
    pub name: &'a str,
    /// The same for each of its aliases. A result's key has this one.
    pub main_name: &'a str,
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
            Kind::Objective(choices) | Kind::LossWithArguments(choices) => {
                Value::Text(name_of(choices(task)[0]).to_owned())
            }
            Kind::List => Value::Text(String::new()),
            Kind::Worded { default, .. } => Value::from_text(default(task)),
            Kind::CountOrShare => Value::Float(1.0),
            Kind::Any => Value::Text(NOT_GIVEN.to_owned()),
        }
    }

    /// The value that a scenario's baseline is nearest to: the default, and the thesis's 5 for a depth without a limit.
    pub fn reference(self, task: Task) -> Value {
        let default = self.default(task);
        if self.main_name == "max_depth" && default.is_no_limit_for(self.main_name) { Value::Int(5) } else { default }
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
        matches!(
            self.kind,
            Kind::Int { .. } | Kind::Seed { .. } | Kind::Depth | Kind::Worded { number: Kind::Int { .. }, .. }
        )
    }

    /// Whether its values may be numbers and words alike, so that only a column of text holds them all.
    pub fn has_mixed_values(self) -> bool {
        matches!(self.kind, Kind::Worded { .. } | Kind::Any)
    }

    /// Whether nothing is known of its values, as for an argument of a user's own function.
    pub fn takes_anything(self) -> bool {
        matches!(self.kind, Kind::Any)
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
            Self::Worded { words, number, .. } => {
                let words_in_quotes = || Vec::from_iter(words.iter().map(|word| format!("{word:?}"))).join(" or ");
                let as_number = |_| number.check(&typed(value), tasks);
                one_of(value, words)
                    .or_else(as_number)
                    .map_err(|expected| format!("{expected}, or {}", words_in_quotes()))
            }
            Self::CountOrShare => match *value {
                Value::Float(share) if FRACTION.contains(&share) => Ok(Value::Float(share)),
                _ => whole(value, 1, MAX).map(Value::Int).map_err(|_| "a count, or a share up to 1.0".to_owned()),
            },
            Self::LossWithArguments(choices) => {
                let text = value.to_string();
                let Some((loss, arguments)) = text.split_once(':') else {
                    return Self::Objective(choices).check(value, tasks);
                };
                let is_argument = |argument: &str| {
                    argument
                        .split_once('=')
                        .is_some_and(|(name, number)| is_identifier(name) && number.parse().is_ok_and(f64::is_finite))
                };
                let loss = Self::Objective(choices).check(&Value::Text(loss.to_owned()), tasks)?;
                let valid = arguments.split(';').all(is_argument).then(|| Value::Text(format!("{loss}:{arguments}")));
                valid.ok_or_else(|| "a loss and its numbers, as in Quantile:alpha=0.9".to_owned())
            }
            Self::Any => {
                let is_plain = |text: &str| {
                    !text.is_empty() && !text.contains(|letter: char| letter.is_whitespace() || letter.is_control())
                };
                let is_fit = value.as_text().is_none_or(is_plain) && value.as_number().is_none_or(f64::is_finite);
                is_fit
                    .then(|| typed(value))
                    .ok_or_else(|| "a number, true, false, a list, or text without spaces".to_owned())
            }
        }
    }
}

/// A column of mixed values holds its numbers as text.
fn typed(value: &Value) -> Value {
    value.as_text().map_or_else(|| value.clone(), Value::from_text)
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
