//! The questions that a study asks of its learner.

use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;
use crate::cost::{Placement, Sizes};
use crate::parameter::Kind;
use crate::{Conflict, Data, Loss, Metric, ParamError, Parameter, Params, Role, Switch, Task, Value, lightgbm};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learner {
    #[default]
    Lightgbm,
}

impl Learner {
    fn catalogue(&self) -> &'static Catalogue {
        &lightgbm::CATALOGUE
    }

    pub fn is_lightgbm(&self) -> bool {
        *self == Self::Lightgbm
    }

    /// A parameter that a study may set, under any of its names.
    pub fn parameter<'a>(&self, name: &'a str) -> Result<Parameter<'a>, ParamError> {
        self.catalogue().find(name)
    }

    /// Every parameter, settable or not: its name here, then its aliases.
    pub fn all_names(&self) -> Vec<Vec<&'static str>> {
        self.catalogue().all_names().collect()
    }

    pub fn name_of(&self, role: Role) -> Option<&'static str> {
        self.catalogue().roles.iter().find(|&&(other, _)| other == role).map(|&(_, name)| name)
    }

    pub fn role_of(&self, name: &str) -> Option<Role> {
        self.catalogue().roles.iter().find(|&&(_, other)| other == name).map(|&(role, _)| role)
    }

    /// A seed makes replicates of a model. It is never a parameter to tune.
    pub fn is_seed(&self, name: &str) -> bool {
        self.parameter(name).is_ok_and(|parameter| matches!(parameter.kind, Kind::Seed { .. }))
    }

    /// Whether a sampled design chooses among this parameter's values. Every run is read at each tree count, and
    /// repeated with each seed.
    pub fn is_sampled(&self, name: &str) -> bool {
        self.role_of(name) != Some(Role::Trees) && !self.is_seed(name)
    }

    pub fn switches(&self) -> &'static [Switch] {
        self.catalogue().switches
    }

    /// Reads the displayed form of [`Params`], and refuses any parameter that a study may not set.
    pub fn parse(&self, text: &str, task: Task) -> Result<Params, ParamError> {
        let mut params = Params::default();
        for pair in text.split_whitespace() {
            let (name, value) = pair.split_once('=').ok_or_else(|| ParamError::NotCanonical(pair.to_owned()))?;
            let parameter = self.parameter(name)?;
            params.set(parameter.name, parameter.check(&Value::from_text(value), &[task])?);
        }
        Ok(params)
    }

    /// Checks a setting that claims to have been checked already, as those in a stored or uploaded study do.
    pub fn check_canonical(&self, name: &str, value: &Value, task: Task) -> Result<(), ParamError> {
        let parameter = self.parameter(name)?;
        let canonical = parameter.name == name && parameter.check(value, &[task])? == *value;
        if canonical { Ok(()) } else { Err(ParamError::NotCanonical(format!("{name}={value}"))) }
    }

    /// The value that is set, or else the learner's default. `None` if there is no such parameter.
    pub fn in_effect(&self, params: &Params, name: &str, task: Task) -> Option<Value> {
        self.catalogue().in_effect(params, name, task)
    }

    /// The number in effect for a role, or `None` if the learner has no such parameter.
    pub fn number_of(&self, params: &Params, role: Role) -> Option<f64> {
        self.in_effect(params, self.name_of(role)?, Task::default())?.as_number()
    }

    pub fn stops_early(&self, params: &Params) -> bool {
        self.number_of(params, Role::Patience).is_some_and(|rounds| rounds > 0.0)
    }

    /// The losses that a configuration's results record beside its task's metrics. The objective's own comes first.
    pub fn losses(&self, params: &Params, task: Task) -> Vec<Loss> {
        if task == Task::Regression { lightgbm::losses(params) } else { Vec::new() }
    }

    /// A metric with the quantile, power or threshold that these settings give it. `None` if it is no [`Loss`].
    pub fn loss(&self, params: &Params, metric: Metric) -> Option<Loss> {
        lightgbm::loss(params, metric)
    }

    /// The parameter that [`Self::with_implied`] may set, which therefore has a column in the results.
    pub fn implied_parameter(&self) -> Option<&'static str> {
        Some(lightgbm::NUM_LEAVES)
    }

    /// Adds what follows from a studied configuration's other settings.
    pub fn with_implied(&self, params: Params) -> Params {
        lightgbm::with_leaves_for_depth(params)
    }

    /// The settings in effect for a named configuration, which are someone's real ones and so imply nothing.
    pub fn named_settings(&self, fixed: &Params, settings: &Params) -> Params {
        let mut params = fixed.clone();
        settings.iter().for_each(|(name, value)| params.set(name, value.clone()));
        if settings.get(lightgbm::MAX_DEPTH).is_some() {
            params.set(lightgbm::NUM_LEAVES, Value::Int(lightgbm::limits(&params).leaves.into()));
        }
        self.with_implied(params)
    }

    /// The run that yields this model, and the model's tree count. Settings at their defaults are left out, so equal
    /// models have equal keys whichever node or study asked for them.
    pub fn run_and_trees(&self, params: &Params, task: Task) -> (Params, u32) {
        let is_in_key = |name: &str, value: &Value| {
            self.role_of(name) != Some(Role::Trees)
                && !self.parameter(name).is_ok_and(|parameter| parameter.is_unset_by(value, task))
        };
        (params.filter(is_in_key), self.number_of(params, Role::Trees).unwrap_or(1.0) as u32)
    }

    /// False if no setting of this parameter is needed for any conflict.
    pub fn may_conflict(&self, name: &str) -> bool {
        lightgbm::may_conflict(name)
    }

    /// Refuses settings that the learner cannot train on this data, or beside each other.
    pub fn check_on(&self, params: &Params, data: Data) -> Result<(), Conflict> {
        lightgbm::check_on(params, data)
    }

    /// Why the setting `name` cannot change this configuration's model, or `None` if it can.
    pub fn idleness(&self, params: &Params, name: &str, data: Data) -> Option<&'static str> {
        lightgbm::idleness(params, name, data)
    }

    /// What a run can share with others. Like the methods below, it expects the settings of [`Self::run_and_trees`].
    pub fn placement(&self, run: &Params) -> Placement {
        lightgbm::placement(run)
    }

    /// Whether runs of the same family may share this one's trees.
    pub fn can_share(&self, run: &Params, sizes: &Sizes) -> bool {
        lightgbm::cost::can_share(sizes, run)
    }

    /// Whether two runs of a family are likely to grow the same trees.
    pub fn grow_alike(&self, runs: [&Params; 2], sizes: &Sizes) -> bool {
        lightgbm::cost::grow_alike(sizes, runs)
    }

    /// Seconds on one core to train so many rounds alone.
    pub fn seconds(&self, run: &Params, rounds: u32, sizes: &Sizes) -> f64 {
        lightgbm::cost::seconds(sizes, run, rounds)
    }

    /// A trainer's peak memory, on the high side.
    pub fn bytes(&self, run: &Params, rounds: u32, sizes: &Sizes) -> u64 {
        lightgbm::cost::bytes(sizes, run, rounds)
    }
}
