//! Looking a parameter up under any of its names, and checking a value for it.

use std::ops::{Bound, RangeBounds};

use super::table::{Interval, Kind, SETTINGS};
use super::unsettable::{Treatment, UNSETTABLE};
use super::{MAX_DEPTH, Value};
use crate::{Task, suggest};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParamError {
    #[error("{name:?} is not a LightGBM parameter; did you mean `{nearest}`?")]
    Unknown { name: String, nearest: &'static str },
    #[error("`{name}` cannot be set: {reason}")]
    Refused { name: &'static str, reason: &'static str },
    #[error("`{0}` is ignored: Coppice sets it, or it cannot change these models")]
    Ignored(&'static str),
    #[error("`{name}` must be {expected}, not {found:?}")]
    BadValue { name: &'static str, expected: String, found: String },
    #[error("{0:?} is not a setting in its canonical form")]
    NotCanonical(String),
}

/// A LightGBM parameter that a study may set.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: &'static str,
    kind: Kind,
}

/// Every parameter of LightGBM, settable or not: its name here, then its aliases.
pub fn all_names() -> impl Iterator<Item = Vec<&'static str>> {
    let settable = SETTINGS.iter().map(|setting| (setting.name, setting.aliases));
    let unsettable = UNSETTABLE.iter().map(|&(name, aliases, _)| (name, aliases));
    settable.chain(unsettable).map(|(name, aliases)| [name].into_iter().chain(aliases.split_whitespace()).collect())
}

fn objectives(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary => &["binary", "cross_entropy"],
        Task::Multiclass => &["multiclass", "multiclassova"],
        Task::Regression => {
            &["regression", "regression_l1", "huber", "fair", "poisson", "quantile", "mape", "gamma", "tweedie"]
        }
    }
}

/// LightGBM's other spellings of a choice.
fn canonical_choice(choice: &str) -> &str {
    match choice {
        "gbrt" => "gbdt",
        "random_forest" => "rf",
        "regression_l2" | "l2" | "mean_squared_error" | "mse" | "l2_root" | "root_mean_squared_error" | "rmse" => {
            "regression"
        }
        "l1" | "mean_absolute_error" | "mae" => "regression_l1",
        "mean_absolute_percentage_error" => "mape",
        "softmax" => "multiclass",
        "multiclass_ova" | "ova" | "ovr" => "multiclassova",
        "xentropy" => "cross_entropy",
        other => other,
    }
}

impl Parameter {
    pub fn find(name: &str) -> Result<Self, ParamError> {
        let is_among = |aliases: &str| aliases.split_whitespace().any(|alias| alias == name);
        let by_alias = || SETTINGS.iter().find(|setting| is_among(setting.aliases));
        if let Some(setting) = SETTINGS.iter().find(|setting| setting.name == name).or_else(by_alias) {
            return Ok(Self { name: setting.name, kind: setting.kind });
        }
        match UNSETTABLE.iter().find(|&&(main_name, aliases, _)| main_name == name || is_among(aliases)) {
            Some(&(name, _, Treatment::Ignored)) => Err(ParamError::Ignored(name)),
            Some(&(name, _, Treatment::Refused(reason))) => Err(ParamError::Refused { name, reason }),
            None => {
                let settable = all_names().filter(|names| Self::find(names[0]).is_ok()).flatten();
                let nearest = suggest::nearest(name, settable).unwrap_or_default();
                Err(ParamError::Unknown { name: name.to_owned(), nearest })
            }
        }
    }

    /// LightGBM's default.
    pub fn default(self, task: Task) -> Value {
        match self.kind {
            Kind::Int { default, .. } | Kind::Seed { default } => Value::Int(default),
            Kind::Float { default, .. } => Value::Float(default),
            Kind::Flag { default } => Value::Bool(default),
            Kind::Choice(choices) => Value::Text(choices[0].to_owned()),
            Kind::Objective => Value::Text(objectives(task)[0].to_owned()),
            Kind::List => Value::Text(String::new()),
        }
    }

    /// The value that a scenario's baseline is nearest to: the default, and 5 for depth.
    pub fn reference(self, task: Task) -> Value {
        if self.name == MAX_DEPTH { Value::Int(5) } else { self.default(task) }
    }

    /// Whether setting `value` is the same as not setting the parameter.
    pub(crate) fn is_unset_by(self, value: &Value, task: Task) -> bool {
        !matches!(self.kind, Kind::Seed { .. }) && *value == self.default(task)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Int { .. } | Kind::Seed { .. })
    }

    /// Checks a value against LightGBM's range, and returns its canonical form. `tasks` are those it will be used for.
    pub fn check(self, value: &Value, tasks: &[Task]) -> Result<Value, ParamError> {
        let bad = |expected: String| ParamError::BadValue { name: self.name, expected, found: value.to_string() };
        let whole = |min: i64, max: i64| {
            let number = value.as_number().filter(|x| x.fract() == 0.0 && (min as f64..=max as f64).contains(x));
            number.map(|x| x as i64).ok_or_else(|| bad(format!("a whole number from {min} to {max}")))
        };
        let one_of = |choices: &[&str]| {
            let text = value.as_text().unwrap_or_default().to_lowercase();
            let choice = Some(canonical_choice(&text)).filter(|choice| choices.contains(choice));
            choice.map(|choice| Value::Text(choice.to_owned())).ok_or(format!("one of {}", choices.join(", ")))
        };
        match self.kind {
            Kind::Int { min, max, .. } if self.name == MAX_DEPTH => {
                whole(min, max).map(|depth| Value::Int(if depth > 0 { depth } else { -1 }))
            }
            Kind::Int { min, max, .. } => whole(min, max).map(Value::Int),
            Kind::Seed { .. } => whole(i32::MIN.into(), i32::MAX.into()).map(Value::Int),
            Kind::Float { range, .. } => {
                let number = value.as_number().filter(|x| x.is_finite() && range.contains(x));
                // Adding zero turns -0.0 into 0.0, which would otherwise be a second key for one model.
                number.map(|x| Value::Float(x + 0.0)).ok_or_else(|| bad(describe(range)))
            }
            Kind::Flag { .. } => value.as_bool().map(Value::Bool).ok_or_else(|| bad("true or false".to_owned())),
            Kind::Choice(choices) => one_of(choices).map_err(bad),
            Kind::Objective => tasks.iter().try_fold(value.clone(), |_, &task| {
                one_of(objectives(task)).map_err(|expected| bad(format!("{expected} for a {task} task")))
            }),
            Kind::List => {
                // Nothing else may pass: a space or `=` would let one value smuggle in another parameter.
                let text = value.to_string().replace(' ', "");
                let is_number = |item: &str| item.trim_matches(['[', ']']).parse().is_ok_and(f64::is_finite);
                let valid = text.is_empty() || text.split(',').all(is_number);
                valid.then_some(Value::Text(text)).ok_or_else(|| bad("a list of numbers".to_owned()))
            }
        }
    }
}

fn describe((low, high): Interval) -> String {
    let side = |bound, included, excluded| match bound {
        Bound::Included(limit) => Some(format!(" {included} {limit}")),
        Bound::Excluded(limit) => Some(format!(" {excluded} {limit}")),
        Bound::Unbounded => None,
    };
    let sides: Vec<_> =
        [side(low, "at least", "above"), side(high, "at most", "below")].into_iter().flatten().collect();
    format!("a number{}", sides.join(" and"))
}

/// Checks a setting that claims to have been checked already, as those in a stored or uploaded study do.
pub(crate) fn check_canonical(name: &str, value: &Value, task: Task) -> Result<(), ParamError> {
    let parameter = Parameter::find(name)?;
    let canonical = parameter.name == name && parameter.check(value, &[task])? == *value;
    if canonical { Ok(()) } else { Err(ParamError::NotCanonical(format!("{name}={value}"))) }
}
