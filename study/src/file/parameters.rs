//! The `[space]` and `[fixed]` tables of the study file.

use std::collections::BTreeMap;

use coppice_learner::{Learner, ParamError, Parameter, Params, Role, Switch, Task, Value};
use coppice_words::suggest;
use serde::Deserialize;
use toml::Spanned;

use super::error::{Problem, reword};
use crate::design::{MAX_CONFIGURATIONS, MOST_RUNS};
use crate::space::{self, THESIS_ROLES, Values};
use crate::{Design, Sample, Space, StudyError};

pub(super) type Entries = BTreeMap<Spanned<String>, toml::Value>;

const MAX_NODE_SIZE: &str = "max_node_size";
const BOTH_TABLES: &str = "in [space] and [fixed]";
const SAMPLE: &str = "sample";
const MOST_VALUES_IN_RANGE: usize = 10_000;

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

/// What settings are checked against.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub learner: &'a Learner,
    pub tasks: &'a [Task],
}

/// What `[space]` and `[fixed]` say.
pub(super) struct Checked {
    pub space: Space,
    pub sample: Option<usize>,
    pub fixed: Params,
    pub warnings: Vec<String>,
}

pub(super) fn check(studied: &Entries, fixed: &Entries, rules: Rules) -> Result<Checked, Problem> {
    let Rules { learner, tasks } = rules;
    let (mut space, mut params, mut warnings) = (Space::default(), Params::default(), Vec::new());
    for (key, value) in fixed {
        match find(learner, key, BOTH_TABLES, |name| learner.sets(&params, name))? {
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
        let is_taken = |name: &str| {
            learner.sets(&params, name) || space.parameters.keys().any(|other| learner.is_same([name, other]))
        };
        let parameter = find(learner, key, BOTH_TABLES, is_taken)?
            .map_err(|ignored| Problem::at(key, format!("{ignored}; remove it")))?;
        if learner.role_of(parameter.name) == Some(Role::Patience) {
            return Err(Problem::at(
                key,
                format!("`{}` cannot be studied; put one value under [fixed]", parameter.name),
            ));
        }
        let values = values(parameter, value, rules).map_err(|message| Problem::at(key, message))?;
        space.parameters.insert(parameter.name.to_owned(), values);
    }
    if space.parameters.is_empty() {
        space.parameters = Space::default_of(learner).parameters;
        space.parameters.retain(|name, _| !learner.sets(&params, name));
    }
    let sample = studied.iter().find(|(key, _)| key.get_ref() == SAMPLE);
    let sample =
        sample.map(|(key, value)| sample_size(learner, value, &space).map_err(|message| Problem::at(key, message)));
    let sample = sample.transpose()?;
    let design = sample.map_or(Design::Tree { max_node_size: space.max_node_size }, |runs| Design::Sampled { runs });
    // The thesis's rules give as many values for every number of rows.
    let count = design.count(learner, &space.axes(1000));
    if let Some(first) = studied.keys().min_by_key(|key| key.span().start)
        && count > MAX_CONFIGURATIONS
    {
        return Err(Problem::at(first, StudyError::SpaceTooLarge(count)));
    }
    warnings.extend(idle_settings(learner, &space, &params));
    Ok(Checked { space, sample, fixed: params, warnings })
}

fn sample_size(learner: &Learner, value: &toml::Value, space: &Space) -> Result<usize, String> {
    if space.max_node_size.is_some() {
        return Err(format!("`{SAMPLE}` and `{MAX_NODE_SIZE}` are two ways to cut down the tree; keep one"));
    }
    let fewest = Sample::fewest_runs(learner, &space.axes(1000));
    if fewest > MOST_RUNS {
        return Err(format!("a `{SAMPLE}` has at most {MOST_RUNS} runs, too few for so many values; use fewer values"));
    }
    let runs = value.as_integer().and_then(|runs| usize::try_from(runs).ok());
    runs.filter(|runs| (fewest..=MOST_RUNS).contains(runs)).ok_or_else(|| {
        format!("`{SAMPLE}` is a number of runs, which for these parameters must be from {fewest} to {MOST_RUNS}")
    })
}

/// The inner error is for a parameter that is known and ignored.
pub(super) fn find<'a>(
    learner: &Learner,
    key: &'a Spanned<String>,
    place: &str,
    is_taken: impl Fn(&str) -> bool,
) -> Result<Result<Parameter<'a>, ParamError>, Problem> {
    match learner.parameter(key.get_ref()) {
        Ok(Parameter { name, .. }) if is_taken(name) => {
            Err(Problem::at(key, format!("`{name}` is set twice {place}, perhaps under an alias; keep one of the two")))
        }
        Ok(parameter) => Ok(Ok(parameter)),
        Err(ignored @ ParamError::Ignored(_)) => Ok(Err(ignored)),
        Err(ParamError::Unknown { name, one_of, hint }) => {
            let hint_of_key = suggest::hint(&name, [MAX_NODE_SIZE, SAMPLE]);
            let hint = if hint_of_key.is_empty() { hint } else { hint_of_key };
            Err(Problem::at(key, ParamError::Unknown { name, one_of, hint }))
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
        toml::Value::Array(items) if parameter.takes_anything() => Value::Text(serde_json::json!(items).to_string()),
        toml::Value::Array(items) => Value::Text(items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")),
        other => Value::Text(other.to_string()),
    };
    parameter.check(&value, tasks).map_err(|error| error.to_string())
}

fn values(parameter: Parameter, value: &toml::Value, Rules { learner, tasks }: Rules) -> Result<Values, String> {
    let name = parameter.name;
    let rule = learner.role_of(name).filter(|role| THESIS_ROLES.contains(role));
    if let Some(role) = rule.filter(|_| value.as_str() == Some("thesis")) {
        return match role {
            // CatBoost's trees are full, so the thesis's deepest would have millions of leaves.
            Role::Depth if parameter.check(&Value::Int(space::THESIS_DEEPEST), tasks).is_err() => Err(format!(
                "the thesis's depths go to {}, beyond this learner's; list some, such as [4, 6, 8]",
                space::THESIS_DEEPEST
            )),
            _ => Ok(Values::Thesis(role)),
        };
    }
    let listed: Result<Vec<Value>, String> = match value {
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
            if rule.is_some() { "\"thesis\", " } else { "" }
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

fn idle_settings(learner: &Learner, space: &Space, fixed: &Params) -> Vec<String> {
    let turns_on = |needs: &[&str], name: &str, value: &Value| {
        let set = learner.parameter(name).ok().filter(|parameter| !parameter.is_unset_by(value, Task::default()));
        set.is_some_and(|Parameter { main_name, .. }| {
            needs.contains(&main_name) || needs.contains(&format!("{main_name}={value}").as_str())
        })
    };
    let axes = space.axes(1000);
    let mut warnings = Vec::new();
    for &Switch { parameters: names, turned_on_by: needs, example } in learner.switches() {
        if fixed.iter().any(|(name, value)| turns_on(needs, name, value)) {
            continue;
        }
        let studied = axes.iter().find(|axis| axis.values.iter().any(|value| turns_on(needs, &axis.name, value)));
        for &name in names {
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
