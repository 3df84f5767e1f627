//! What each learner's parameters mean: their names, defaults and checks, what runs can share, and what they cost.
//!
//! [`Params`] is a plain map, and a [`Learner`] gives it meaning. Nothing here trains a model or opens a file.

mod catalogue;
mod code;
pub mod cost;
mod data;
mod function;
mod learner;
pub mod lightgbm;
mod loss;
mod metric;
mod parameter;
mod params;
mod python;
mod task;
mod toolset;
mod value;

pub use self::catalogue::{Role, Switch};
pub use self::code::{Code, SURVIVAL_LABELS};
pub use self::data::{Conflict, Data};
pub use self::function::Function;
pub use self::learner::Learner;
pub use self::lightgbm::VERSION as LIGHTGBM_VERSION;
pub use self::loss::Loss;
pub use self::metric::{Metric, Rows};
pub use self::parameter::{ParamError, Parameter};
pub use self::params::Params;
pub use self::task::Task;
pub use self::toolset::{Tool, Toolset, UnknownTool};
pub use self::value::Value;
