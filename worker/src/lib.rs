//! The pull loop, the split cache and the trainer process.
//!
//! [`run`] is a whole worker. Its dispatcher claims a job for each free slot; the slot fetches the job's split and has
//! a trainer process train it; a delivery sends the results until the coordinator has acknowledged them. Heartbeats
//! run beside all three and wait for none of them.

mod cache;
mod config;
mod context;
mod delivery;
mod dispatch;
mod download;
pub mod forecast;
mod health;
mod leases;
mod link;
mod os;
mod outcome;
mod resources;
mod slot;
mod trainer;
mod worker;

pub use coppice_train as train;

pub use self::config::Config;
pub use self::os::stop_signal;
pub use self::outcome::{Summary, WorkerError};
pub use self::resources::Resources;
pub use self::trainer::{LocalTrainer, LocalTrainerError, TrainerCommand, serve_as_trainer};
pub use self::worker::run;
