//! A trainer process as its worker sees it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use coppice_study::SplitHash;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::watchdog::{self, Hang, Watchdog};
use super::wire::{self, Errand, GREETING, Order, Refusal, Reply, Request};
use crate::Config;

const LAST_WORDS_BYTES: usize = 1500;
/// A killed process that is stuck on a dead NFS server never ends.
const EXIT_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum TrainerFailure {
    #[error("cannot start a trainer process: {0}")]
    CannotStart(#[from] io::Error),
    #[error("the trainer {}{}", ending(*status), quoted(last_words))]
    Died { status: Option<ExitStatus>, last_words: String },
    #[error("the trainer hung and was stopped: {0}")]
    Hung(#[from] Hang),
    #[error("the trainer process is not from this release of Coppice; restart the worker")]
    OtherRelease,
    #[error("{0}")]
    UnreadableSplit(String),
    #[error("{0}")]
    BadParameter(String),
    #[error("{0}")]
    Training(String),
}

fn ending(status: Option<ExitStatus>) -> String {
    match status {
        Some(status) if status.signal() == Some(libc::SIGKILL) => {
            format!("was killed ({status}), perhaps for want of memory")
        }
        Some(status) => format!("crashed ({status})"),
        None => "stopped answering".to_owned(),
    }
}

fn quoted(last_words: &str) -> String {
    if last_words.is_empty() { String::new() } else { format!("; its last output: {last_words}") }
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
        if let Some(mut process) = self.process.take() {
            process.kill().await;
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
        (split, path): (&SplitHash, &Path),
        (errand, seconds): (Errand, f64),
        mut on_reply: impl FnMut(Reply),
    ) -> Result<(), TrainerFailure> {
        // A trainer that died while it was idle is not this job's fault.
        self.process.take_if(|process| !matches!(process.child.try_wait(), Ok(None)));
        let process = match &mut self.process {
            Some(process) => process,
            vacant => vacant.insert(Process::start(config)?),
        };
        process.split = Some(split.clone());
        let engine = config.trainer.engine().to_string();
        let request = wire::encode(&Order::Serve(Request { split: split.clone(), path: path.into(), engine, errand }))?;
        // If the process has gone, the missing reply says how.
        let _ = process.requests.send(request);
        let failure = loop {
            match process.reply(Watchdog::new(config.hung_after, seconds)).await {
                Ok(Reply::Done { outcome, boosting_seconds }) => {
                    self.boosting_seconds += boosting_seconds;
                    match outcome {
                        Ok(()) => return Ok(()),
                        Err(Refusal::BadParameter(cause)) => return Err(TrainerFailure::BadParameter(cause)),
                        Err(Refusal::UnreadableSplit(cause)) => break TrainerFailure::UnreadableSplit(cause),
                        Err(Refusal::Training(cause)) => break TrainerFailure::Training(cause),
                    }
                }
                Ok(reply) => on_reply(reply),
                Err(failure) => break failure,
            }
        };
        self.retire().await;
        Err(failure)
    }
}

/// Each pipe has a task of its own, so that a full pipe blocks neither the trainer nor the watchdog.
struct Process {
    child: Child,
    split: Option<SplitHash>,
    requests: mpsc::UnboundedSender<Vec<u8>>,
    replies: mpsc::UnboundedReceiver<Result<Reply, TrainerFailure>>,
    last_words: AbortOnDropHandle<String>,
}

impl Process {
    fn start(config: &Config) -> io::Result<Self> {
        let mut child = config.trainer.spawn(config.nice)?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let ((requests, unsent), (received, replies)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(write_requests(stdin, unsent));
        tokio::spawn(read_replies(stdout, received));
        let last_words = AbortOnDropHandle::new(tokio::spawn(read_last_words(stderr)));
        Ok(Self { child, split: None, requests, replies, last_words })
    }

    async fn reply(&mut self, mut watchdog: Watchdog) -> Result<Reply, TrainerFailure> {
        loop {
            match timeout(watchdog.check_every(), self.replies.recv()).await {
                Ok(Some(reply)) => return reply,
                Ok(None) => return Err(self.cause_of_death().await),
                Err(_) => watchdog.check(self.child.id().and_then(watchdog::activity))?,
            }
        }
    }

    async fn cause_of_death(&mut self) -> TrainerFailure {
        let status = timeout(EXIT_WAIT, self.child.wait()).await.ok().and_then(Result::ok);
        self.kill().await;
        let last_words = timeout(EXIT_WAIT, &mut self.last_words).await.ok().and_then(Result::ok).unwrap_or_default();
        TrainerFailure::Died { status, last_words }
    }

    async fn kill(&mut self) {
        // It may have ended already, and tokio collects one that ends late.
        let _ = timeout(EXIT_WAIT, self.child.kill()).await;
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

async fn read_last_words(mut pipe: ChildStderr) -> String {
    let mut tail = Vec::with_capacity(2 * LAST_WORDS_BYTES);
    while pipe.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&tail).trim().to_owned()
}
