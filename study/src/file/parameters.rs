//! The `[space]` and `[fixed]` tables of the study file.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::error::{Problem, reword};
use crate::design::MOST_RUNS;
use crate::params::{EARLY_STOPPING_ROUND, ParamError, Parameter, Params, Value};
use crate::space::{self, MAX_CONFIGURATIONS, THESIS_PARAMETERS, Values};
use crate::{Design, Sample, Space, StudyError, Task, suggest};

pub(super) type Entries = BTreeMap<Spanned<String>, toml::Value>;

const MAX_NODE_SIZE: &str = "max_node_size";
const BOTH_TABLES: &str = "in [space] and [fixed]";
const SAMPLE: &str = "sample";
const MOST_VALUES_IN_RANGE: usize = 10_000;

/// A setting does nothing unless one of the others is set too; the last column is a setting that would do.
const DEPENDENT: &[(&[&str], &[&str], &str)] = &[
    (&["bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"], &["bagging_freq"], "bagging_freq = 1"),
    (
        &["bagging_freq"],
        &["bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"],
        "bagging_fraction = 0.8",
    ),
    (
        &["drop_rate", "max_drop", "skip_drop", "xgboost_dart_mode", "uniform_drop", "drop_seed"],
        &["boosting=dart"],
        "boosting = \"dart\"",
    ),
    (&["top_rate", "other_rate"], &["data_sample_strategy=goss", "boosting=goss"], "data_sample_strategy = \"goss\""),
    (&["linear_lambda"], &["linear_tree"], "linear_tree = true"),
    (&["extra_seed"], &["extra_trees"], "extra_trees = true"),
    (&["monotone_penalty", "monotone_constraints_method"], &["monotone_constraints"], "monotone_constraints = [...]"),
    (
        &["num_grad_quant_bins", "quant_train_renew_leaf", "stochastic_rounding"],
        &["use_quantized_grad"],
        "use_quantized_grad = true",
    ),
    (&["alpha"], &["objective=huber", "objective=quantile"], "objective = \"huber\""),
    (&["fair_c"], &["objective=fair"], "objective = \"fair\""),
    (&["tweedie_variance_power"], &["objective=tweedie"], "objective = \"tweedie\""),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: f64,
    to: f64,
    count: usize,
    #[serde(default)]
    scale: Scale,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scale {
    #[default]
    Linear,
    Log,
}

/// What `[space]` and `[fixed]` say.
pub(super) struct Checked {
    pub space: Space,
    pub sample: Option<usize>,
    pub fixed: Params,
    pub warnings: Vec<String>,
}

pub(super) fn check(studied: &Entries, fixed: &Entries, tasks: &[Task]) -> Result<Checked, Problem> {
    let (mut space, mut params, mut warnings) = (Space::default(), Params::default(), Vec::new());
    for (key, value) in fixed {
        match find(key, BOTH_TABLES, |name| params.get(name).is_some())? {
            Ok(parameter) => {
                let value = single(parameter, value, tasks).map_err(|message| Problem::at(key, message))?;
                params.set(parameter.name, value);
            }
            Err(ignored) => warnings.push(ignored.to_string()),
        }
    }
    for (key, value) in studied {
        if key.get_ref() == MAX_NODE_SIZE {
            let size = value.as_integer().and_then(|size| usize::try_from(size).ok()).filter(|&size| size > 0);
            let bad = || Problem::at(key, format!("`{MAX_NODE_SIZE}` must be a whole number, 1 or more"));
            space.max_node_size = Some(size.ok_or_else(bad)?);
            continue;
        }
        if key.get_ref() == SAMPLE {
            continue;
        }
        let is_taken = |name: &str| params.get(name).is_some() || space.parameters.contains_key(name);
        let parameter =
            find(key, BOTH_TABLES, is_taken)?.map_err(|ignored| Problem::at(key, format!("{ignored}; remove it")))?;
        if parameter.name == EARLY_STOPPING_ROUND {
            return Err(Problem::at(
                key,
                format!("`{EARLY_STOPPING_ROUND}` cannot be studied; put one value under [fixed]"),
            ));
        }
        let values = values(parameter, value, tasks).map_err(|message| Problem::at(key, message))?;
        space.parameters.insert(parameter.name, values);
    }
    if space.parameters.is_empty() {
        space.parameters = Space::thesis().parameters;
        space.parameters.retain(|name, _| params.get(name).is_none());
    }
    let sample = studied.iter().find(|(key, _)| key.get_ref() == SAMPLE);
    let sample = sample.map(|(key, value)| sample_size(value, &space).map_err(|message| Problem::at(key, message)));
    let sample = sample.transpose()?;
    let count = sample.map_or_else(|| space.count(), |runs| Design::Sampled { runs }.count(&space.axes(1000)));
    if let Some(first) = studied.keys().min_by_key(|key| key.span().start)
        && count > MAX_CONFIGURATIONS
    {
        return Err(Problem::at(first, StudyError::SpaceTooLarge(count)));
    }
    warnings.extend(idle_settings(&space, &params));
    Ok(Checked { space, sample, fixed: params, warnings })
}

fn sample_size(value: &toml::Value, space: &Space) -> Result<usize, String> {
    if space.max_node_size.is_some() {
        return Err(format!("`{SAMPLE}` and `{MAX_NODE_SIZE}` are two ways to cut down the tree; keep one"));
    }
    let fewest = Sample::fewest_runs(&space.axes(1000));
    if fewest > MOST_RUNS {
        return Err(format!("a `{SAMPLE}` has at most {MOST_RUNS} runs, too few for so many values; use fewer values"));
    }
    let runs = value.as_integer().and_then(|runs| usize::try_from(runs).ok());
    runs.filter(|runs| (fewest..=MOST_RUNS).contains(runs)).ok_or_else(|| {
        format!("`{SAMPLE}` is a number of runs, which for these parameters must be from {fewest} to {MOST_RUNS}")
    })
}

/// The inner error is for a parameter that is known and ignored.
pub(super) fn find(
    key: &Spanned<String>,
    place: &str,
    is_taken: impl Fn(&str) -> bool,
) -> Result<Result<Parameter, ParamError>, Problem> {
    match Parameter::find(key.get_ref()) {
        Ok(Parameter { name, .. }) if is_taken(name) => {
            Err(Problem::at(key, format!("`{name}` is set twice {place}, perhaps under an alias; keep one of the two")))
        }
        Ok(parameter) => Ok(Ok(parameter)),
        Err(ignored @ ParamError::Ignored(_)) => Ok(Err(ignored)),
        Err(ParamError::Unknown { name, nearest }) => {
            let nearest = suggest::nearest(&name, [nearest, MAX_NODE_SIZE, SAMPLE]).unwrap_or(nearest);
            Err(Problem::at(key, ParamError::Unknown { name, nearest }))
        }
        Err(error) => Err(Problem::at(key, error)),
    }
}

pub(super) fn single(parameter: Parameter, value: &toml::Value, tasks: &[Task]) -> Result<Value, String> {
    let value = match value {
        toml::Value::Boolean(flag) => Value::Bool(*flag),
        toml::Value::Integer(number) => Value::Int(*number),
        toml::Value::Float(number) => Value::Float(*number),
        toml::Value::String(text) => Value::Text(text.clone()),
        toml::Value::Array(items) => Value::Text(items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")),
        other => Value::Text(other.to_string()),
    };
    parameter.check(&value, tasks).map_err(|error| error.to_string())
}

fn values(parameter: Parameter, value: &toml::Value, tasks: &[Task]) -> Result<Values, String> {
    let name = parameter.name;
    let has_rule = THESIS_PARAMETERS.contains(&name);
    let listed: Result<Vec<Value>, String> = match value {
        toml::Value::String(text) if text == "thesis" && has_rule => return Ok(Values::Thesis),
        toml::Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| single(parameter, item, tasks)).collect()
        }
        toml::Value::Table(_) => {
            let range = value.clone().try_into().map_err(|error: toml::de::Error| reword(error.message()))?;
            let numbers =
                spread(&range, parameter.is_integer()).map_err(|problem| format!("the range of `{name}` {problem}"))?;
            numbers.into_iter().map(|x| single(parameter, &toml::Value::Float(x), tasks)).collect()
        }
        _ => Err(format!(
            "`{name}` under [space] must be {}a list of values or a range such as {{ from = 1, to = 9, count = 5 }}; \
             a single value goes under [fixed]",
            if has_rule { "\"thesis\", " } else { "" }
        )),
    };
    let mut listed = listed?;
    listed.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    listed.dedup();
    Ok(Values::Listed(listed))
}

fn spread(range: &Range, whole: bool) -> Result<Vec<f64>, String> {
    let &Range { from, to, count, .. } = range;
    let log = range.scale == Scale::Log;
    if !(from <= to && (to - from).is_finite()) {
        return Err("needs finite ends, with `from` no greater than `to`".to_owned());
    }
    if !(2..=MOST_VALUES_IN_RANGE).contains(&count) {
        return Err(format!("needs a `count` from 2 to {MOST_VALUES_IN_RANGE}"));
    }
    if log && from <= 0.0 {
        return Err("is on a log scale, so `from` must be above 0; list the values to include 0".to_owned());
    }
    let numbers: Vec<f64> = match log {
        true => space::evenly_spaced(from.ln(), to.ln(), count).map(f64::exp).collect(),
        false => space::evenly_spaced(from, to, count).collect(),
    };
    // Twelve digits hide the last-bit differences of `exp` between machines, which would change the results' keys.
    let rounded = numbers.into_iter().map(|x| space::round_to_digits(x, 12));
    Ok(rounded.map(|x| if whole { x.round() } else { x }).collect())
}

fn idle_settings(space: &Space, fixed: &Params) -> Vec<String> {
    let turns_on = |needs: &[&str], name: &str, value: &Value| {
        let is_set = Parameter::find(name).is_ok_and(|parameter| !parameter.is_unset_by(value, Task::default()));
        is_set && (needs.contains(&name) || needs.contains(&format!("{name}={value}").as_str()))
    };
    let axes = space.axes(1000);
    let mut warnings = Vec::new();
    for &(names, needs, example) in DEPENDENT {
        if fixed.iter().any(|(name, value)| turns_on(needs, name, value)) {
            continue;
        }
        let studied = axes.iter().find(|axis| axis.values.iter().any(|value| turns_on(needs, &axis.name, value)));
        for name in names {
            match (space.parameters.contains_key(name), fixed.get(name).is_some(), studied) {
                (true, _, Some(other)) => warnings.push(format!(
                    "`{name}` does nothing in nodes without `{}`; to study it alone, put {example} under [fixed]",
                    other.name
                )),
                (true, _, None) | (_, true, None) => {
                    warnings.push(format!("`{name}` does nothing alone; add {example} under [fixed]"));
                }
                _ => {}
            }
        }
    }
    warnings
}
