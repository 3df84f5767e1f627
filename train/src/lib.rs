//! Training: LightGBM's own results for many configurations, from a small part of the work.
//!
//! A result equals the one from `lightgbm.train` on that configuration alone, followed by `predict`: see [`plain`].
//! A [`Trainer`] gets there on one of two engines. The grower (`on_grower`) takes the settings that it covers, and
//! LightGBM itself (`on_lightgbm`) takes the rest. Each saving switches itself off where it would change a result.
//! Every other learner trains in a Python child (`on_python`).

mod calibrate;
mod checkpoint;
pub mod checkup;
mod engine;
mod error;
mod family;
mod fit;
pub mod library;
mod member;
mod observer;
mod on_grower;
mod on_lightgbm;
mod on_python;
pub mod plain;
pub mod side_by_side;
mod stopping;
mod trainer;

pub use coppice_grower::{InstructionSet, model};

pub use self::calibrate::{Probe, seconds_per_cost};
pub use self::engine::{Engine, UnknownEngine};
pub use self::error::TrainError;
pub use self::family::Work;
pub use self::fit::fit;
pub use self::observer::GoOn;
pub use self::observer::Observer;
pub use self::on_grower::grower_raw_scores;
pub use self::on_python::{Blame, Interpreter, PYTHON_VARIABLES, Python, PythonError};
pub use self::trainer::Trainer;
