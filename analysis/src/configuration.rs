//! Configurations as people are shown them. Whatever shows one gets it from [`complete`], so it works when pasted.

use coppice_learner::lightgbm::{MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES};
use coppice_learner::{Learner, ParamError, Params, Role, Task, Value};

use crate::{DatasetResults, Edge, Part, Pick, text};

/// What the learner's library needs to repeat a result, in its own names. `in_effect` has the fixed settings, and
/// those that follow from others.
pub fn complete(learner: &Learner, in_effect: &Params, task: Task, classes: usize, categorical: &[usize]) -> Params {
    let mut params = in_effect.clone();
    if let Some(trees) = learner.name_of(Role::Trees).filter(|trees| !learner.sets(in_effect, trees)) {
        params.set(trees, Value::Int(learner.run_and_trees(in_effect, task).1.into()));
    }
    // Without its study, a table does not say how many classes there are.
    learner.complete(&params, task, classes, categorical).filter(|name, _| name != "num_class" || classes > 0)
}

/// The name that LightGBM has for a studied parameter.
pub fn lightgbm_name(parameter: &str) -> &str {
    if parameter == NUM_ESTIMATORS { "num_iterations" } else { parameter }
}

/// A parameter's value where it is read and not pasted.
pub(crate) fn value_label(parameter: &str, value: &Value) -> String {
    text::short_value(value) + if value.is_no_limit_for(parameter) { " (no limit)" } else { "" }
}

pub fn json(learner: &Learner, params: &Params) -> String {
    serde_json::Value::from(learner.arguments(params)).to_string()
}

/// A JSON string or number is a Python one too.
fn python_literal(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Null => "None".to_owned(),
        serde_json::Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        serde_json::Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(python_literal)).join(", ")),
        // LightGBM can read 0.00001 and 1e-5 differently, so a number is written as its run had it.
        serde_json::Value::Number(number) if number.is_f64() => {
            Value::Float(number.as_f64().unwrap_or_default()).to_string()
        }
        other => other.to_string(),
    }
}

/// The items of a Python dict. What was chosen comes first, and what only makes training repeatable last.
fn python_items(learner: &Learner, params: &Params) -> Vec<String> {
    let is_housekeeping = |name: &str| {
        let is_unsettable = matches!(learner.parameter(name), Err(ParamError::Ignored(_) | ParamError::Refused { .. }));
        name == "objective" || is_unsettable
    };
    let mut arguments = Vec::from_iter(learner.arguments(params));
    arguments.sort_by_key(|(name, _)| is_housekeeping(name));
    arguments
        .iter()
        .map(|(name, value)| format!("{}: {}", serde_json::Value::from(&**name), python_literal(value)))
        .collect()
}

/// A Python dict on one line.
pub fn python(learner: &Learner, params: &Params) -> String {
    format!("{{{}}}", python_items(learner, params).join(", "))
}

/// Python that assigns this configuration to `params`, on lines of about `width` characters.
pub fn python_script(learner: &Learner, params: &Params, width: usize) -> String {
    const START: &str = "params = {";
    let mut lines = vec![START.to_owned()];
    for item in python_items(learner, params) {
        match lines.last_mut() {
            Some(line) if line == START => *line += &format!("{item},"),
            Some(line) if line.len() + item.len() + 2 <= width => *line += &format!(" {item},"),
            _ => lines.push(format!("{:indent$}{item},", "", indent = START.len())),
        }
    }
    format!("{}}}", lines.join("\n").trim_end_matches(','))
}

fn settings_in_words(params: &Params) -> Option<String> {
    let each = params.iter().map(|(name, value)| format!("{} {}", lightgbm_name(name), value_label(name, value)));
    Some(text::list_all(each)).filter(|words| !words.is_empty())
}

impl Part {
    /// A studied parameter, under its library's name for it.
    pub fn parameter_name(&self, parameter: usize) -> &str {
        lightgbm_name(&self.parameters[parameter])
    }

    /// Some parameters, as a sentence names them.
    pub fn set_name(&self, parameters: &[usize]) -> String {
        match parameters.len() {
            0 => "defaults".to_owned(),
            size if size > 3 && size == self.parameters.len() => format!("all {size} parameters"),
            _ => Vec::from_iter(parameters.iter().map(|&parameter| self.parameter_name(parameter))).join(" + "),
        }
    }

    /// Another tool's table may use an alias.
    fn canonical<'a>(&self, name: &'a str) -> &'a str {
        self.learner.parameter(name).map_or(name, |found| found.name)
    }

    /// "learning_rate 0.03, max_depth 5 and num_leaves 31": what a pick sets, and what follows from that.
    pub fn pick_in_words(&self, dataset: usize, pick: &Pick) -> String {
        let in_effect = self.in_effect(&self.datasets[dataset], pick.positions.iter().copied());
        let is_set = |name: &str, value: &Value| self.fixed.get(name) != Some(value);
        settings_in_words(&in_effect.filter(is_set)).unwrap_or_else(|| "The defaults".to_owned())
    }

    /// The study's settings for every model, if it has any.
    pub(crate) fn fixed_in_words(&self) -> Option<String> {
        settings_in_words(&self.fixed)
    }

    /// A sentence, if a studied parameter also sets one that is not studied.
    pub fn linked_settings(&self) -> Option<String> {
        let studies = |name: &str| self.parameters.iter().any(|parameter| parameter == name);
        let is_linked = self.learner.is_lightgbm()
            && self.depth_sets_leaves
            && studies(MAX_DEPTH)
            && !studies(NUM_LEAVES)
            && self.fixed.get(NUM_LEAVES).is_none();
        is_linked.then(|| format!("With a {MAX_DEPTH}, set {NUM_LEAVES} to 2^{MAX_DEPTH} - 1, and at most 32,768."))
    }

    /// Whether the parameter can take a number just past this one.
    pub(crate) fn has_values_beyond(&self, parameter: usize, value: &Value, edge: Edge) -> bool {
        let (name, step) = (&self.parameters[parameter], if edge == Edge::Lowest { -1 } else { 1 });
        let beyond = match *value {
            Value::Int(whole) => Value::Int(whole.saturating_add(step)),
            Value::Float(number) => Value::Float(number + step as f64 * 1e-9 * number.abs().max(1e-9)),
            _ => return false,
        };
        let is_allowed =
            self.learner.parameter(name).ok().is_none_or(|known| known.check(&beyond, &[self.task]).is_ok());
        is_allowed && !value.is_no_limit_for(name) && !beyond.is_no_limit_for(name)
    }

    /// Each studied parameter's value when some of them take these positions. `None` is a default that is not known.
    pub(crate) fn values_in_effect(
        &self,
        results: &DatasetResults,
        positions: &[(usize, usize)],
    ) -> Vec<Option<Value>> {
        let in_effect = self.in_effect(results, positions.iter().copied());
        self.parameters.iter().map(|name| self.learner.in_effect(&in_effect, self.canonical(name), self.task)).collect()
    }

    /// The settings in effect when some parameters take these positions on a dataset's axes.
    pub(crate) fn in_effect(
        &self,
        results: &DatasetResults,
        positions: impl Iterator<Item = (usize, usize)>,
    ) -> Params {
        let mut params = self.fixed.clone();
        for (parameter, position) in positions {
            if let Some(value) = results.axes[parameter].values.get(position) {
                params.set(self.canonical(&self.parameters[parameter]), value.clone());
            }
        }
        if self.depth_sets_leaves { self.learner.with_implied(params) } else { params }
    }

    pub(crate) fn in_effect_at(&self, results: &DatasetResults, node: usize, cell: usize) -> Params {
        let positions = results.grids[node].positions(cell).iter().copied();
        self.in_effect(results, self.nodes[node].parameters.iter().copied().zip(positions))
    }

    pub(crate) fn complete(&self, results: &DatasetResults, in_effect: &Params) -> Params {
        complete(
            &self.learner,
            in_effect,
            self.task,
            results.classes,
            results.files.as_ref().map_or(&[], |files| &files.categorical),
        )
    }

    /// [`Self::complete`] for any dataset: one dataset's categorical columns would do harm on another.
    fn advice(&self, results: &DatasetResults, in_effect: &Params) -> Params {
        complete(&self.learner, in_effect, self.task, results.classes, &[])
    }

    /// The complete configuration of a portfolio's pick on one dataset.
    pub fn pick_params(&self, dataset: usize, pick: &Pick) -> Params {
        let results = &self.datasets[dataset];
        self.advice(results, &self.in_effect(results, pick.positions.iter().copied()))
    }

    /// The complete form of a named configuration on one dataset; unknown without `study.json`.
    pub fn named_params(&self, dataset: usize, named: usize) -> Option<Params> {
        let in_effect = self.learner.named_settings(&self.fixed, self.named[named].settings.as_ref()?);
        Some(self.advice(&self.datasets[dataset], &in_effect))
    }
}
