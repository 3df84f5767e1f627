//! What a worker and its trainer say to each other over pipes: postcard messages, each after its length.

use std::ffi::OsString;
use std::io::{self, Read};
use std::time::Duration;

use coppice_study::{Run, RunResults, SplitHash, Toolset};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::train::Probe;

/// A trainer's first bytes. Where the binary can only be started by its path, another release may have taken its place.
pub const GREETING: &str = concat!("coppice trainer ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Serialize, Deserialize)]
pub enum Order {
    Serve(Box<Request>),
    /// Send what there is, with a checkpoint if the engine makes one, and end.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub split: SplitHash,
    /// The split's file. A trainer that holds the split already does not read it.
    pub path: OsString,
    /// The displayed form of an [`Engine`](crate::train::Engine).
    pub engine: String,
    pub toolset: Toolset,
    pub python: OsString,
    pub errand: Errand,
}

#[derive(Serialize, Deserialize)]
pub enum Errand {
    /// Answered with [`Reply::Passed`], [`Reply::Finished`] and [`Reply::Checkpoint`].
    Train { runs: Vec<Run>, checkpoint: Option<Vec<u8>>, checkpoint_every: Duration },
    /// One plain LightGBM fit for each tree count. Answered with [`Reply::Finished`] for each run.
    TrainPlainly(Vec<Run>),
    /// Answered with [`Reply::Estimate`].
    Estimate(Vec<Probe>),
    /// Refused with [`Refusal::Training`] if the engine does not give LightGBM's bits on this machine.
    CompareEngines,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Alive,
    /// Whether the errand's checkpoint is sound. If not, it is ignored.
    Resumed(bool),
    /// Tree counts of a run that goes on.
    Passed(RunResults),
    /// Those of a run's tree counts that have not been sent.
    Finished(RunResults),
    /// It follows every tree count that was passed before it.
    Checkpoint(Vec<u8>),
    /// The seconds that a unit of the probes' cost takes.
    Estimate(f64),
    Done {
        outcome: Result<(), Refusal>,
        boosting_seconds: f64,
    },
}

/// Why a trainer that is still alive did not finish a request.
#[derive(Debug, Serialize, Deserialize)]
pub enum Refusal {
    UnreadableSplit(String),
    BadParameter(String),
    OutOfMemory(String),
    Training(String),
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let length = u32::try_from(body.len()).map_err(io::Error::other)?;
    Ok([&length.to_le_bytes(), body.as_slice()].concat())
}

pub fn read<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let (mut length, mut body) = ([0; 4], Vec::new());
    pipe.read_exact(&mut length)?;
    pipe.take(u32::from_le_bytes(length).into()).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

pub async fn read_async<T: DeserializeOwned>(pipe: &mut (impl AsyncRead + Unpin)) -> io::Result<T> {
    let (length, mut body) = (pipe.read_u32_le().await?, Vec::new());
    pipe.take(length.into()).read_to_end(&mut body).await?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
