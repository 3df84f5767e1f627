//! The questions that a study asks of its learner.

use std::fmt;
use std::str::FromStr;

use coppice_words::suggest;
use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;
use crate::cost::{Placement, Prices, Sizes};
use crate::data::refuse_if;
use crate::function::PREFIX;
use crate::parameter::{Kind, NONE};
use crate::python::{Library, catboost, own, scikit_learn, xgboost};
use crate::{
    Conflict, Data, Function, Loss, Metric, ParamError, Parameter, Params, Role, Switch, Task, Value, lightgbm,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Learner {
    #[default]
    Lightgbm,
    Xgboost,
    Catboost,
    HistGradientBoosting,
    RandomForest,
    ExtraTrees,
    /// A user's function that makes a model in scikit-learn's style.
    Own(Function),
}

impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lightgbm => "lightgbm",
            Self::Xgboost => "xgboost",
            Self::Catboost => "catboost",
            Self::HistGradientBoosting => "hist_gradient_boosting",
            Self::RandomForest => "random_forest",
            Self::ExtraTrees => "extra_trees",
            Self::Own(function) => return function.fmt(f),
        })
    }
}

impl FromStr for Learner {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name.starts_with(PREFIX) {
            return name.parse().map(Self::Own).map_err(|error| error.to_string());
        }
        Self::BUILT_IN.into_iter().find(|learner| learner.to_string() == name).ok_or_else(|| {
            let names = Self::BUILT_IN.map(|learner| learner.to_string());
            let valid = Vec::from_iter(names.iter().map(String::as_str).chain(["python:MODULE:FUNCTION"]));
            suggest::unknown("learner", name, &valid)
        })
    }
}

impl TryFrom<String> for Learner {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Learner> for String {
    fn from(learner: Learner) -> Self {
        learner.to_string()
    }
}

impl Learner {
    pub const BUILT_IN: [Self; 6] = [
        Self::Lightgbm,
        Self::Xgboost,
        Self::Catboost,
        Self::HistGradientBoosting,
        Self::RandomForest,
        Self::ExtraTrees,
    ];

    fn library(&self) -> Option<&'static Library> {
        match self {
            Self::Lightgbm | Self::Own(_) => None,
            Self::Xgboost => Some(&xgboost::LIBRARY),
            Self::Catboost => Some(&catboost::LIBRARY),
            Self::HistGradientBoosting => Some(&scikit_learn::BOOSTING),
            Self::RandomForest => Some(&scikit_learn::RANDOM_FOREST),
            Self::ExtraTrees => Some(&scikit_learn::EXTRA_TREES),
        }
    }

    /// A user's own learner has none.
    fn catalogue(&self) -> Option<&'static Catalogue> {
        if self.is_lightgbm() { Some(&lightgbm::CATALOGUE) } else { Some(&self.library()?.catalogue) }
    }

    /// As a sentence names it.
    pub fn title(&self) -> String {
        match self {
            Self::HistGradientBoosting => "HistGradientBoosting".to_owned(),
            Self::RandomForest => "RandomForest".to_owned(),
            Self::ExtraTrees => "ExtraTrees".to_owned(),
            Self::Own(function) => function.name().to_owned(),
            _ => self.library_title().to_owned(),
        }
    }

    pub(crate) fn library_title(&self) -> &'static str {
        self.library().map_or("LightGBM", |library| library.title)
    }

    /// What pip must install for it.
    pub fn package(&self) -> Option<&'static str> {
        Some(self.library()?.package)
    }

    /// What a study without a `[space]` varies. It is empty for LightGBM, which has the thesis's rules for that.
    pub fn default_space(&self) -> impl Iterator<Item = (&'static str, Vec<Value>)> {
        let space = self.library().map(|library| library.default_space).unwrap_or_default();
        space.iter().map(|&(name, values)| (name, values.split(' ').map(Value::from_text).collect()))
    }

    pub fn is_lightgbm(&self) -> bool {
        *self == Self::Lightgbm
    }

    /// Refuses a task that this learner has no objective for, and names those that have one.
    pub fn check_task(&self, task: Task) -> Result<(), Conflict> {
        let (is_able, able) = match task {
            Task::Ranking => (matches!(self, Self::Lightgbm | Self::Xgboost), "\"lightgbm\" or \"xgboost\""),
            Task::Survival => {
                (matches!(self, Self::Xgboost | Self::Own(_)), "\"xgboost\", or to a learner of your own")
            }
            Task::Binary | Task::Multiclass | Task::Regression => return Ok(()),
        };
        refuse_if(
            !is_able,
            &format!("Coppice does not train {} on a {task} task; set `learner` to {able}", self.title()),
        )
    }

    /// A parameter that a study may set, under any of its names.
    pub fn parameter<'a>(&self, name: &'a str) -> Result<Parameter<'a>, ParamError> {
        self.catalogue().map_or_else(|| own::parameter(name), |catalogue| catalogue.find(name))
    }

    /// Every parameter, settable or not: its name here, then its aliases.
    pub fn all_names(&self) -> Vec<Vec<&'static str>> {
        self.catalogue().into_iter().flat_map(Catalogue::all_names).collect()
    }

    pub fn name_of(&self, role: Role) -> Option<&'static str> {
        self.catalogue()?.roles.iter().find(|&&(other, _)| other == role).map(|&(_, name)| name)
    }

    pub fn role_of(&self, name: &str) -> Option<Role> {
        let main_name = self.parameter(name).ok()?.main_name;
        self.catalogue()?.roles.iter().find(|&&(_, other)| other == main_name).map(|&(role, _)| role)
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
        self.catalogue().map(|catalogue| catalogue.switches).unwrap_or_default()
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
        match self.catalogue() {
            Some(catalogue) => catalogue.in_effect(params, name, task),
            None => params.get(name).cloned().or_else(|| Some(self.parameter(name).ok()?.default(task))),
        }
    }

    /// Whether two names are those of one parameter.
    pub fn is_same(&self, names: [&str; 2]) -> bool {
        let [one, other] = names.map(|name| self.parameter(name).map_or(name, |parameter| parameter.main_name));
        one == other
    }

    /// Whether `params` has this parameter, under any of its names.
    pub fn sets(&self, params: &Params, name: &str) -> bool {
        params.iter().any(|(other, _)| self.is_same([name, other]))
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
        match self.library() {
            _ if task != Task::Regression => Vec::new(),
            Some(library) => (library.own_loss)(&self.run_and_trees(params, task).0)
                .into_iter()
                .flat_map(Loss::with_stand_in)
                .collect(),
            None if self.is_lightgbm() => lightgbm::losses(params),
            None => Vec::new(),
        }
    }

    /// A metric with the quantile, power or threshold that these settings give it. `None` if it is no [`Loss`].
    pub fn loss(&self, params: &Params, metric: Metric) -> Option<Loss> {
        if self.is_lightgbm() {
            return lightgbm::loss(params, metric);
        }
        self.losses(params, Task::Regression).into_iter().find(|loss| loss.metric() == metric)
    }

    /// The parameter that [`Self::with_implied`] may set, which therefore has a column in the results.
    pub fn implied_parameter(&self) -> Option<&'static str> {
        self.is_lightgbm().then_some(lightgbm::NUM_LEAVES)
    }

    /// Adds what follows from a studied configuration's other settings.
    pub fn with_implied(&self, params: Params) -> Params {
        if self.is_lightgbm() { lightgbm::with_leaves_for_depth(params) } else { params }
    }

    /// The settings in effect for a named configuration, which are someone's real ones and so imply nothing.
    pub fn named_settings(&self, fixed: &Params, settings: &Params) -> Params {
        let mut params = fixed.filter(|name, _| !self.sets(settings, name));
        settings.iter().for_each(|(name, value)| params.set(name, value.clone()));
        if self.is_lightgbm() && settings.get(lightgbm::MAX_DEPTH).is_some() {
            params.set(lightgbm::NUM_LEAVES, Value::Int(lightgbm::limits(&params).leaves.into()));
        }
        self.with_implied(params)
    }

    /// The run that yields this model, and the model's tree count. Settings at their defaults are left out, so equal
    /// models have equal keys whichever node or study asked for them.
    pub fn run_and_trees(&self, params: &Params, task: Task) -> (Params, u32) {
        let (mut run, trees_name) = (Params::default(), self.name_of(Role::Trees));
        for (name, value) in params.iter() {
            let Ok(parameter) = self.parameter(name) else {
                run.set(name, value.clone());
                continue;
            };
            let other_default = self.catalogue().and_then(|catalogue| catalogue.other_default(params, parameter));
            let is_unset =
                other_default.map_or_else(|| parameter.is_unset_by(value, task), |default| default == *value);
            if !is_unset && Some(parameter.main_name) != trees_name {
                run.set(parameter.main_name, value.clone());
            }
        }
        (run, self.number_of(params, Role::Trees).unwrap_or(1.0) as u32)
    }

    /// Adds what every model of a split is trained with, to give all that the library needs to repeat a result.
    pub fn complete(&self, params: &Params, task: Task, classes: usize, categorical: &[usize]) -> Params {
        if self.is_lightgbm() {
            return lightgbm::complete(params, task, classes, categorical);
        }
        let (mut all, trees) = self.run_and_trees(params, task);
        // A reader looks for these, even where they are the defaults.
        for (name, value) in params.iter().filter(|(_, value)| value.as_number().is_some()) {
            self.role_of(name)
                .filter(|&role| role != Role::Patience)
                .and_then(|role| self.name_of(role))
                .inspect(|name| all.set(name, value.clone()));
        }
        self.name_of(Role::Trees).inspect(|name| all.set(name, Value::Int(trees.into())));
        self.library().inspect(|library| (library.complete)(&mut all, task, classes, categorical));
        all
    }

    /// A complete configuration as Python's keyword arguments, in which `None` and lists are no longer text.
    pub fn arguments(&self, complete: &Params) -> serde_json::Map<String, serde_json::Value> {
        let takes_text = matches!(self, Self::Lightgbm | Self::Xgboost);
        let argument = |value: &Value| match value.as_text().filter(|_| !takes_text) {
            Some(NONE) => serde_json::Value::Null,
            Some(list) if list.starts_with('[') => serde_json::from_str(list).unwrap_or_else(|_| list.into()),
            _ => serde_json::json!(value),
        };
        complete.iter().map(|(name, value)| (name.to_owned(), argument(value))).collect()
    }

    /// False if no setting of this parameter is needed for any conflict.
    pub fn may_conflict(&self, name: &str) -> bool {
        !self.is_lightgbm() || lightgbm::may_conflict(name)
    }

    /// Refuses settings that the learner cannot train on this data, or beside each other.
    pub fn check_on(&self, params: &Params, data: Data) -> Result<(), Conflict> {
        match self.library() {
            Some(library) => (library.check)(&self.run_and_trees(params, data.task).0, data),
            None if self.is_lightgbm() => lightgbm::check_on(params, data),
            None => refuse_if(
                !data.categorical.is_empty(),
                "your own learner gets categories as numbers; turn `native_categorical` off",
            ),
        }
    }

    /// Why the setting `name` cannot change this configuration's model, or `None` if it can.
    pub fn idleness(&self, params: &Params, name: &str, data: Data) -> Option<&'static str> {
        lightgbm::idleness(params, name, data).filter(|_| self.is_lightgbm())
    }

    /// What a run can share with others. Like the methods below, it expects the settings of [`Self::run_and_trees`].
    pub fn placement(&self, run: &Params) -> Placement {
        if self.is_lightgbm() {
            lightgbm::placement(run)
        } else {
            Placement { family: run.to_string(), ..Placement::default() }
        }
    }

    /// Divides a run's tree counts, which ascend, into those that one fit serves exactly.
    pub fn fits<'a>(&self, run: &Params, counts: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        let library = self.library();
        counts.chunk_by(move |&fewer, &more| library.is_none_or(|library| (library.shares_a_fit)(run, [fewer, more])))
    }

    /// Whether runs of the same family may share this one's trees.
    pub fn can_share(&self, run: &Params, sizes: &Sizes) -> bool {
        self.is_lightgbm() && lightgbm::cost::can_share(sizes, run)
    }

    /// Whether two runs of a family are likely to grow the same trees.
    pub fn grow_alike(&self, runs: [&Params; 2], sizes: &Sizes) -> bool {
        lightgbm::cost::grow_alike(sizes, runs)
    }

    /// Seconds on one core to train a run alone, for all of its tree counts.
    pub fn seconds(&self, run: &Params, counts: &[u32], sizes: &Sizes) -> f64 {
        let of_fit = |&rounds: &u32| match self.is_lightgbm() {
            true => lightgbm::cost::seconds(sizes, run, rounds),
            false => self.prices().seconds(rounds, self.usual_leaves(run, sizes), sizes),
        };
        self.fits(run, counts).filter_map(<[u32]>::last).map(of_fit).sum()
    }

    /// A trainer's peak memory, on the high side.
    pub fn bytes(&self, run: &Params, rounds: u32, sizes: &Sizes) -> u64 {
        match self.is_lightgbm() {
            true => lightgbm::cost::bytes(sizes, run, rounds),
            false => self.prices().bytes(rounds, self.usual_leaves(run, sizes), sizes),
        }
    }

    fn prices(&self) -> Prices {
        self.library().map_or(Prices::OF_OWN_MODEL, |library| library.prices)
    }

    fn usual_leaves(&self, run: &Params, sizes: &Sizes) -> f64 {
        let limit = |name: &str| self.in_effect(run, name, Task::default())?.as_number().filter(|&limit| limit > 0.0);
        let by_depth = self.name_of(Role::Depth).and_then(limit).map_or(f64::INFINITY, f64::exp2);
        // CatBoost's trees are full whatever the rows are.
        if *self == Self::Catboost {
            return by_depth;
        }
        let by_rows = sizes.train_rows / (4.0 * limit("min_samples_leaf").unwrap_or(8.0));
        by_depth.min(by_rows).min(limit("max_leaf_nodes").unwrap_or(f64::INFINITY)).max(2.0)
    }
}
