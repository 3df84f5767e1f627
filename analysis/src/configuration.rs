//! Configurations as people are shown them. Whatever shows one gets it from [`complete`], so it works when pasted.

use coppice_study::params::{EARLY_STOPPING_ROUND, NUM_ESTIMATORS, Parameter};
use coppice_study::{Params, Rows, Task, Value, design};

use crate::{DatasetResults, Part};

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

/// Python that trains this configuration, on lines of about `width` characters.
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
    let stops = params.number(EARLY_STOPPING_ROUND) > 0.0;
    let valid = if stops { ", valid_sets=[lightgbm.Dataset(X_valid, y_valid)]" } else { "" };
    format!(
        "{}}}\nmodel = lightgbm.train(params, lightgbm.Dataset(X, y){valid})",
        lines.join("\n").trim_end_matches(',')
    )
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

    /// The settings in effect when some parameters take these positions on a dataset's axes.
    pub(crate) fn in_effect(
        &self,
        results: &DatasetResults,
        positions: impl Iterator<Item = (usize, usize)>,
    ) -> Params {
        let mut params = self.fixed.clone();
        for (parameter, position) in positions {
            // Another tool's table may use an alias.
            let name =
                Parameter::find(&self.parameters[parameter]).map_or(&*self.parameters[parameter], |found| found.name);
            if let Some(value) = results.axes[parameter].values.get(position) {
                params.set(name, value.clone());
            }
        }
        if self.depth_sets_leaves { params.with_leaves_for_depth() } else { params }
    }

    pub(crate) fn in_effect_at(&self, results: &DatasetResults, node: usize, cell: usize) -> Params {
        let positions = results.grids[node].positions(cell).iter().copied();
        self.in_effect(results, self.nodes[node].parameters.iter().copied().zip(positions))
    }

    pub(crate) fn complete(&self, results: &DatasetResults, in_effect: &Params) -> Params {
        complete(in_effect, self.task, results.classes, &results.categorical)
    }

    /// The dataset to show a pick on, among those of the group that were trained with it: the one where its gain over
    /// the defaults is the median, or the one of middle size if its values depend on the size.
    pub fn typical_dataset(&self, group: usize, metric: usize, pick: &crate::Pick) -> Option<usize> {
        let place = |dataset: usize| {
            let (results, (node, cell)) = (&self.datasets[dataset], self.pick_cell(dataset, pick)?);
            if self.depends_on_size(dataset, pick) {
                return Some((results.characteristics.get("num_rows").copied().unwrap_or(0.0), dataset));
            }
            let loss = |score| self.metrics[metric].loss(score);
            let picked = loss(results.grids[node].score(cell, metric, Rows::Test)?);
            let defaults = results.grids[0].at(&[], metric, Rows::Test).map(loss);
            Some((defaults.map_or(0.0, |defaults| defaults - picked), dataset))
        };
        let mut datasets: Vec<_> = self.with_results(group).filter_map(place).collect();
        datasets.sort_by(|a, b| a.0.total_cmp(&b.0));
        datasets.get(datasets.len().saturating_sub(1) / 2).map(|&(_, dataset)| dataset)
    }

    /// Whether any of a pick's values comes from a rule of the dataset's size.
    pub(crate) fn depends_on_size(&self, dataset: usize, pick: &crate::Pick) -> bool {
        pick.positions.iter().any(|&(parameter, _)| !self.datasets[dataset].axes[parameter].rules.is_empty())
    }

    /// The node and the cell that a pick is on one dataset.
    pub fn pick_cell(&self, dataset: usize, pick: &crate::Pick) -> Option<(usize, usize)> {
        let (parameters, positions): (Vec<_>, Vec<_>) = pick.positions.iter().copied().unzip();
        let node = self.node_of(&parameters)?;
        Some((node, self.datasets[dataset].grids[node].find(&positions)?))
    }

    /// The complete configuration of a portfolio's pick on one dataset.
    pub fn pick_params(&self, dataset: usize, pick: &crate::Pick) -> Params {
        let results = &self.datasets[dataset];
        self.complete(results, &self.in_effect(results, pick.positions.iter().copied()))
    }

    /// The complete form of a named configuration on one dataset; unknown without `study.json`.
    pub fn named_params(&self, dataset: usize, named: usize) -> Option<Params> {
        let in_effect = design::named_settings(&self.fixed, self.named[named].settings.as_ref()?);
        Some(self.complete(&self.datasets[dataset], &in_effect))
    }
}
