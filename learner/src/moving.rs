//! The old names of what `Learner` and `lightgbm` now answer, until their callers have moved.

pub use crate::lightgbm::{EARLY_STOPPING_ROUND, LEARNING_RATE, MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES};
pub use crate::lightgbm::{Limits, Savings};
use crate::{Conflict, Learner, lightgbm};
pub use crate::{Data, ParamError, Parameter, Params, Task, Value};

pub fn all_names() -> impl Iterator<Item = Vec<&'static str>> {
    lightgbm::CATALOGUE.all_names()
}

impl Parameter<'static> {
    pub fn find(name: &str) -> Result<Self, ParamError> {
        lightgbm::CATALOGUE.find(name)
    }
}

#[rustfmt::skip]
impl Params {
    pub fn parse(text: &str, task: Task) -> Result<Self, ParamError> { Learner::Lightgbm.parse(text, task) }
    pub fn in_effect(&self, name: &str, task: Task) -> Option<Value> { Learner::Lightgbm.in_effect(self, name, task) }
    pub fn number(&self, name: &str) -> f64 { lightgbm::number(self, name) }
    pub fn with_leaves_for_depth(self) -> Self { lightgbm::with_leaves_for_depth(self) }
    pub fn with_histogram_pool(self) -> Self { lightgbm::with_histogram_pool(self) }
    pub fn run_and_trees(&self, task: Task) -> (Self, u32) { Learner::Lightgbm.run_and_trees(self, task) }
    pub fn for_lightgbm(&self, task: Task, classes: usize, categorical: &[usize]) -> Self { lightgbm::complete(self, task, classes, categorical) }
    pub fn savings(&self) -> Savings { lightgbm::savings(self) }
    pub fn grower_obstacle(&self) -> Option<&str> { lightgbm::grower_obstacle(self) }
    pub fn limits(&self) -> Limits { lightgbm::limits(self) }
    pub fn family(&self) -> Self { lightgbm::family(self) }
    pub fn binning(&self) -> Self { lightgbm::binning(self) }
    pub fn check_on(&self, data: Data) -> Result<(), Conflict> { lightgbm::check_on(self, data) }
    pub fn idleness(&self, name: &str, data: Data) -> Option<&'static str> { lightgbm::idleness(self, name, data) }
}
