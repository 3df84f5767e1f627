//! Configurations as people are shown them, and all that the analysis knows of LightGBM's own ways.
//!
//! Whatever shows a configuration gets it from [`complete`], so it works when pasted.

use coppice_study::params::{EARLY_STOPPING_ROUND, MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES, Parameter};
use coppice_study::{Learner, Loss, Metric, Params, Task, Value, design};

use crate::{DatasetResults, Edge, Part, Pick, text};

/// What plain `lightgbm.train` needs to repeat a result, in LightGBM's own names. `in_effect` has the fixed settings,
/// and the leaves that follow from a depth.
pub fn complete(in_effect: &Params, task: Task, classes: usize, categorical: &[usize]) -> Params {
    let mut params = in_effect.clone();
    params.set(NUM_ESTIMATORS, Value::Int(in_effect.run_and_trees(task).1.into()));
    // Without its study, a table does not say how many classes there are.
    params.for_lightgbm(task, classes, categorical).filter(|name, _| name != "num_class" || classes > 0)
}

/// The name that LightGBM has for a studied parameter.
pub fn lightgbm_name(parameter: &str) -> &str {
    if parameter == NUM_ESTIMATORS { "num_iterations" } else { parameter }
}

/// Whether a value means "no limit", and so lies beyond every other value of its parameter.
pub(crate) fn is_unlimited(parameter: &str, value: &Value) -> bool {
    parameter == MAX_DEPTH && value.as_number().is_some_and(|depth| depth <= 0.0)
}

/// A parameter's value where it is read and not pasted.
pub(crate) fn value_label(parameter: &str, value: &Value) -> String {
    text::short_value(value) + if is_unlimited(parameter, value) { " (no limit)" } else { "" }
}

pub fn json(params: &Params) -> String {
    serde_json::to_string(params).unwrap_or_default()
}

/// The items of a Python dict. A JSON string is a Python string too.
fn python_items(params: &Params) -> Vec<String> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let item = |(name, value): (&str, &Value)| match value {
        Value::Bool(flag) => format!("{}: {}", quoted(name), if *flag { "True" } else { "False" }),
        Value::Text(text) => format!("{}: {}", quoted(name), quoted(text)),
        number => format!("{}: {number}", quoted(name)),
    };
    // What was chosen comes first, and what only makes training repeatable last.
    let (chosen, housekeeping): (Vec<_>, Vec<_>) = params
        .iter()
        .partition(|&(name, _)| name != "objective" && (Parameter::find(name).is_ok() || !is_lightgbms(name)));
    chosen.into_iter().chain(housekeeping).map(item).collect()
}

fn is_lightgbms(name: &str) -> bool {
    coppice_study::params::all_names().flatten().any(|known| known == name)
}

/// A Python dict on one line.
pub fn python(params: &Params) -> String {
    format!("{{{}}}", python_items(params).join(", "))
}

/// Python that assigns this configuration to `params`, on lines of about `width` characters.
pub fn python_script(params: &Params, width: usize) -> String {
    const START: &str = "params = {";
    let mut lines = vec![START.to_owned()];
    for item in python_items(params) {
        match lines.last_mut() {
            Some(line) if line == START => *line += &format!("{item},"),
            Some(line) if line.len() + item.len() + 2 <= width => *line += &format!(" {item},"),
            _ => lines.push(format!("{:indent$}{item},", "", indent = START.len())),
        }
    }
    format!("{}}}", lines.join("\n").trim_end_matches(','))
}

/// The learner's own lines of a script that has `params`, `X`, `y`, `weight` and `read`.
pub(crate) struct Training {
    pub import: &'static str,
    /// It assigns to `model`.
    pub train: String,
    /// The probabilities or values for `X`.
    pub predict: &'static str,
}

/// Another tool's table may use an alias.
fn canonical(name: &str) -> &str {
    Parameter::find(name).map_or(name, |found| found.name)
}

fn settings_in_words(params: &Params) -> Option<String> {
    let each = params.iter().map(|(name, value)| format!("{} {}", lightgbm_name(name), value_label(name, value)));
    Some(text::list_all(each)).filter(|words| !words.is_empty())
}

impl Part {
    /// A studied parameter, under LightGBM's name for it.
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

    /// A metric with the quantile, power or threshold that these settings give it.
    pub(crate) fn loss(&self, params: &Params, metric: Metric) -> Option<Loss> {
        Learner::Lightgbm.loss(params, metric)
    }

    pub(crate) fn training(&self, params: &Params) -> Training {
        let (before, valid) = match params.number(EARLY_STOPPING_ROUND) > 0.0 {
            true => (
                "X_valid, y_valid, weight_valid = read(\"valid\")\nvalid = lightgbm.Dataset(X_valid, y_valid, weight=weight_valid)\n",
                ", valid_sets=[valid]",
            ),
            false => ("", ""),
        };
        let train = format!("{before}model = lightgbm.train(params, lightgbm.Dataset(X, y, weight=weight){valid})");
        Training { import: "import lightgbm", train, predict: "model.predict(X)" }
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
        let is_linked = self.depth_sets_leaves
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
        let is_allowed = Parameter::find(name).ok().is_none_or(|known| known.check(&beyond, &[self.task]).is_ok());
        is_allowed && !is_unlimited(name, value) && !is_unlimited(name, &beyond)
    }

    /// Each studied parameter's value when some of them take these positions. `None` is a default that is not known.
    pub(crate) fn values_in_effect(
        &self,
        results: &DatasetResults,
        positions: &[(usize, usize)],
    ) -> Vec<Option<Value>> {
        let in_effect = self.in_effect(results, positions.iter().copied());
        self.parameters.iter().map(|name| in_effect.in_effect(canonical(name), self.task)).collect()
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
                params.set(canonical(&self.parameters[parameter]), value.clone());
            }
        }
        if self.depth_sets_leaves { params.with_leaves_for_depth() } else { params }
    }

    pub(crate) fn in_effect_at(&self, results: &DatasetResults, node: usize, cell: usize) -> Params {
        let positions = results.grids[node].positions(cell).iter().copied();
        self.in_effect(results, self.nodes[node].parameters.iter().copied().zip(positions))
    }

    pub(crate) fn complete(&self, results: &DatasetResults, in_effect: &Params) -> Params {
        complete(in_effect, self.task, results.classes, results.files.as_ref().map_or(&[], |files| &files.categorical))
    }

    /// [`Self::complete`] for any dataset: one dataset's categorical columns would do harm on another.
    fn advice(&self, results: &DatasetResults, in_effect: &Params) -> Params {
        complete(in_effect, self.task, results.classes, &[])
    }

    /// The complete configuration of a portfolio's pick on one dataset.
    pub fn pick_params(&self, dataset: usize, pick: &Pick) -> Params {
        let results = &self.datasets[dataset];
        self.advice(results, &self.in_effect(results, pick.positions.iter().copied()))
    }

    /// The complete form of a named configuration on one dataset; unknown without `study.json`.
    pub fn named_params(&self, dataset: usize, named: usize) -> Option<Params> {
        let in_effect = design::named_settings(&self.fixed, self.named[named].settings.as_ref()?);
        Some(self.advice(&self.datasets[dataset], &in_effect))
    }
}
