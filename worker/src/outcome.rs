//! How a worker ends.

use std::io;

use coppice_proto::ClientError;
use coppice_proto::status::human_seconds;

use crate::context::PATIENCE;

/// What a worker did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    /// The jobs that it trained to their end.
    pub jobs: u64,
    /// The runs whose results the coordinator acknowledged.
    pub runs: u64,
    /// CPU seconds spent growing trees, on either engine, less those of any job that was cut short.
    pub boosting_seconds: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("this worker cannot train: {0}")]
    Unfit(String),
    #[error("the coordinator turned this worker away: {0}")]
    TurnedAway(#[from] ClientError),
    #[error("the coordinator has not answered for {}", human_seconds(PATIENCE.as_secs_f64()))]
    CoordinatorGone,
    #[error("the system gives no random numbers: {0}")]
    NoRandomness(#[from] io::Error),
}
