//! The trainer process, from both sides. LightGBM runs there, so that a crash or an out-of-memory kill takes one job
//! down and not the worker.

mod child;
mod command;
mod local;
mod progress;
mod supervisor;
mod watchdog;
mod wire;

pub use self::child::serve_as_trainer;
pub use self::command::TrainerCommand;
pub use self::local::{LocalTrainer, LocalTrainerError};
pub(crate) use self::supervisor::{Supervisor, TrainerFailure};
pub(crate) use self::wire::{Errand, Reply};
