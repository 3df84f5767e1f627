//! A worker's settings.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Resources, TrainerCommand};

#[derive(Clone, Debug)]
pub struct Config {
    /// Its name in the status. A worker that starts under the id of another takes its place, and frees its leases.
    pub id: String,
    pub slots: NonZeroUsize,
    /// The bytes that its trainers may use together.
    pub memory: u64,
    pub cache_dir: PathBuf,
    /// In bytes. Only splits that are being trained on can take the cache over it.
    pub cache_size: u64,
    /// Confines the worker to this study.
    pub study: Option<String>,
    /// Ends the worker once no job is left that it could ever take.
    pub exit_when_idle: bool,
    /// The niceness of the trainers. The worker keeps its own, so that a busy machine cannot starve its heartbeats.
    pub nice: Option<i32>,
    /// How long a trainer may use no CPU in the middle of a job.
    pub hung_after: Duration,
    pub trainer: TrainerCommand,
}

impl Config {
    pub const DEFAULT_CACHE_SIZE: u64 = 10_000_000_000;
    pub const DEFAULT_HUNG_AFTER_SECONDS: u64 = 60;

    /// A worker under an id of its own, with all the [`Resources`] it may use and [`TrainerCommand::current`].
    pub fn new(cache_dir: PathBuf) -> io::Result<Self> {
        let Resources { slots, memory } = Resources::detect();
        Ok(Self {
            // Containers can share both a host name and a process id.
            id: format!("{}-{}-{}", host(), std::process::id(), random_hex::<2>()?),
            slots,
            memory,
            cache_dir,
            cache_size: Self::DEFAULT_CACHE_SIZE,
            study: None,
            exit_when_idle: false,
            nice: None,
            hung_after: Duration::from_secs(Self::DEFAULT_HUNG_AFTER_SECONDS),
            trainer: TrainerCommand::current()?,
        })
    }
}

pub(crate) fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub(crate) fn random_hex<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
