//! A trainer process as its worker sees it.

use std::io;
use std::path::Path;
use std::time::Duration;

use coppice_process::{Child, Exit};
use coppice_study::{SplitHash, Tool, Toolset};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::watchdog::{Hang, Watchdog};
use super::wire::{self, Errand, GREETING, Order, Refusal, Reply, Request};
use crate::Config;

#[derive(Debug, thiserror::Error)]
pub enum TrainerFailure {
    #[error("cannot start a trainer process: {0}")]
    CannotStart(#[from] io::Error),
    #[error("the trainer {0}")]
    Died(Exit),
    #[error("the trainer hung and was stopped: {0}")]
    Hung(#[from] Hang),
    #[error("the trainer process is not from this release of Coppice; restart the worker")]
    OtherRelease,
    #[error("{0}")]
    UnreadableSplit(String),
    #[error("{0}")]
    BadParameter(String),
    #[error("{0}")]
    OutOfMemory(String),
    #[error("{0}")]
    Training(String),
    #[error("the job needs {}, which this worker was not started with", .0.title())]
    Lacks(Tool),
}

/// Starts a trainer when one is needed, and keeps it while it is sound. Dropping this kills the process.
#[derive(Default)]
pub struct Supervisor {
    process: Option<Process>,
    boosting_seconds: f64,
}

impl Supervisor {
    /// The split that the trainer has in memory.
    pub fn split(&self) -> Option<&SplitHash> {
        self.process.as_ref()?.split.as_ref()
    }

    /// CPU time spent growing trees, over the requests that ended since the last call.
    pub fn take_boosting_seconds(&mut self) -> f64 {
        std::mem::take(&mut self.boosting_seconds)
    }

    /// Ends the process, which frees its memory.
    pub async fn retire(&mut self) {
        if let Some(process) = self.process.take() {
            let _ = spawn_blocking(|| drop(process)).await;
        }
    }

    /// Ends the process in the middle of an errand, and passes on the replies that it gives within `patience`.
    pub async fn stop(&mut self, patience: Duration, mut on_reply: impl FnMut(Reply)) {
        if let (Some(process), Ok(order)) = (&mut self.process, wire::encode(&Order::Stop)) {
            let _ = process.requests.send(order);
            let last_replies = async {
                while let Some(Ok(reply)) = process.replies.recv().await {
                    on_reply(reply);
                }
            };
            let _ = timeout(patience, last_replies).await;
        }
        self.retire().await;
    }

    /// Has the trainer do an errand that should take about `seconds`, and passes on all but its last reply.
    /// If this future is dropped, call [`Self::stop`] or [`Self::retire`] next.
    pub async fn ask(
        &mut self,
        config: &Config,
        toolset: &Toolset,
        (split, path): (&SplitHash, &Path),
        (errand, seconds): (Errand, f64),
        mut on_reply: impl FnMut(Reply),
    ) -> Result<(), TrainerFailure> {
        // Whatever a coordinator sends, only the code that this worker's user has named is run.
        if let Some(tool) = toolset.lacking(config.trainer.tools()) {
            return Err(TrainerFailure::Lacks(tool.clone()));
        }
        // A trainer that died while it was idle is not this job's fault.
        self.process.take_if(|process| process.child.has_ended());
        let process = match &mut self.process {
            Some(process) => process,
            vacant => vacant.insert(Process::start(config)?),
        };
        process.split = Some(split.clone());
        let engine = config.trainer.engine().to_string();
        let (toolset, python) = (toolset.clone(), config.trainer.interpreter.path.clone().into());
        let request = wire::encode(&Order::Serve(Box::new(Request {
            split: split.clone(),
            path: path.into(),
            engine,
            toolset,
            python,
            errand,
        })))?;
        // If the process has gone, the missing reply says how.
        let _ = process.requests.send(request);
        let failure = loop {
            match process.reply(Watchdog::new(config.hung_after, seconds)).await {
                Some(Ok(Reply::Done { outcome, boosting_seconds })) => {
                    self.boosting_seconds += boosting_seconds;
                    match outcome {
                        Ok(()) => return Ok(()),
                        Err(Refusal::BadParameter(cause)) => return Err(TrainerFailure::BadParameter(cause)),
                        Err(Refusal::UnreadableSplit(cause)) => break TrainerFailure::UnreadableSplit(cause),
                        Err(Refusal::OutOfMemory(cause)) => break TrainerFailure::OutOfMemory(cause),
                        Err(Refusal::Training(cause)) => break TrainerFailure::Training(cause),
                    }
                }
                Some(Ok(reply)) => on_reply(reply),
                Some(Err(failure)) => break failure,
                None => break self.cause_of_death().await?,
            }
        };
        self.retire().await;
        Err(failure)
    }

    async fn cause_of_death(&mut self) -> io::Result<TrainerFailure> {
        let process = self.process.take().ok_or(io::ErrorKind::NotFound)?;
        Ok(TrainerFailure::Died(spawn_blocking(|| process.child.finish()).await?))
    }
}

/// Each pipe has a task of its own, so that a full pipe blocks neither the trainer nor the watchdog.
struct Process {
    child: Child,
    split: Option<SplitHash>,
    requests: mpsc::UnboundedSender<Vec<u8>>,
    replies: mpsc::UnboundedReceiver<Result<Reply, TrainerFailure>>,
}

impl Process {
    fn start(config: &Config) -> io::Result<Self> {
        let (child, stdin, stdout) = config.trainer.program.clone().nice(config.nice).start()?;
        let ((requests, unsent), (received, replies)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(write_requests(ChildStdin::from_std(stdin)?, unsent));
        tokio::spawn(read_replies(ChildStdout::from_std(stdout)?, received));
        Ok(Self { child, split: None, requests, replies })
    }

    /// `None` once the trainer has closed its pipe.
    async fn reply(&mut self, mut watchdog: Watchdog) -> Option<Result<Reply, TrainerFailure>> {
        loop {
            if let Ok(reply) = timeout(watchdog.check_every(), self.replies.recv()).await {
                return reply;
            }
            if let Err(hang) = watchdog.check(coppice_process::activity(self.child.id())) {
                return Some(Err(hang.into()));
            }
        }
    }
}

async fn write_requests(mut pipe: ChildStdin, mut requests: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(request) = requests.recv().await
        && pipe.write_all(&request).await.is_ok()
    {}
}

async fn read_replies(pipe: ChildStdout, replies: mpsc::UnboundedSender<Result<Reply, TrainerFailure>>) {
    let (mut pipe, mut greeting) = (BufReader::new(pipe), [0; GREETING.len()]);
    if pipe.read_exact(&mut greeting).await.is_err() {
        return;
    }
    if greeting != GREETING.as_bytes() {
        let _ = replies.send(Err(TrainerFailure::OtherRelease));
        return;
    }
    while wire::read_async(&mut pipe).await.is_ok_and(|reply| replies.send(Ok(reply)).is_ok()) {}
}
