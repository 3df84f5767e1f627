//! One slot's work on one job: fetch the split, train, and decide who is to blame for a failure.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use coppice_proto::{Assignment, ClientError, Ending};
use coppice_study::{Part, Run, Split, SplitHash, Task, Toolset};
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;

use crate::Config;
use crate::cache::{Cache, CacheError, Entry, Partial};
use crate::context::Context;
use crate::delivery::Outbox;
use crate::download::{DownloadError, download};
use crate::trainer::{Errand, Reply, Supervisor, TrainerFailure};

/// The file that was there, and the one that replaces it.
const CACHED_READS: u32 = 2;
/// For a trainer that is told to stop, to finish its round and send a checkpoint.
const LAST_ROUND: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Cache(#[from] CacheError),
    #[error("cannot fetch the split: {0}")]
    Fetch(ClientError),
    #[error(transparent)]
    Trainer(#[from] TrainerFailure),
}

impl Fault {
    /// For a fault that the job is to blame for.
    fn ending(&self) -> Ending {
        match self {
            Self::Trainer(TrainerFailure::Died(exit)) if exit.ending.is_for_want_of_memory() => Ending::OutOfMemory,
            Self::Trainer(TrainerFailure::Died(_)) => Ending::Crashed,
            Self::Trainer(TrainerFailure::Hung(_)) => Ending::Hung,
            Self::Trainer(TrainerFailure::OutOfMemory(_)) => Ending::OutOfMemory,
            _ => Ending::Failed,
        }
    }
}

impl From<DownloadError> for Fault {
    fn from(error: DownloadError) -> Self {
        match error {
            DownloadError::Cache(error) => Self::Cache(error),
            DownloadError::Coordinator(error) => Self::Fetch(error),
        }
    }
}

/// How a slot's task ended, as far as the worker's health goes.
pub enum Verdict {
    JobSucceeded,
    JobFailed {
        job: i64,
        split: SplitHash,
        cause: String,
    },
    WorkerFailed(String),
    Checkup(Result<(), String>),
    /// The job was lost, stopped or had a bad parameter.
    Nothing,
}

pub struct Slot {
    pub trainer: Supervisor,
    /// The estimate of its last job, which an idle trainer may still hold.
    pub memory: u64,
    pub idle_since: Instant,
}

impl Slot {
    pub fn new() -> Self {
        Self { trainer: Supervisor::default(), memory: 0, idle_since: Instant::now() }
    }

    /// Once `halt` is cancelled, it saves what the trainer has and returns.
    pub async fn work(
        &mut self,
        context: &Context,
        job: Assignment,
        outbox: Outbox,
        halt: &CancellationToken,
    ) -> Verdict {
        tracing::debug!("the attempt starts, with {} runs", job.runs.len());
        let training = halt.run_until_cancelled(self.train(context, &job, &outbox));
        let fault = match outbox.lost.run_until_cancelled(training).await {
            Some(Some(Ok(()))) => return Verdict::JobSucceeded,
            Some(Some(Err(fault))) => fault,
            Some(None) => {
                self.trainer.stop(LAST_ROUND, |reply| pass_on(reply, &outbox)).await;
                return Verdict::Nothing;
            }
            None => {
                tracing::info!("the job is no longer this worker's, so its training was stopped");
                self.trainer.retire().await;
                return Verdict::Nothing;
            }
        };
        let cause = fault.to_string();
        let (ending, verdict) = match fault {
            Fault::Trainer(TrainerFailure::BadParameter(_)) => (Ending::Rejected, Verdict::Nothing),
            Fault::Cache(_) | Fault::Trainer(TrainerFailure::CannotStart(_) | TrainerFailure::OtherRelease) => {
                (Ending::Returned, Verdict::WorkerFailed(cause.clone()))
            }
            Fault::Fetch(_) | Fault::Trainer(_) => {
                match halt.run_until_cancelled(self.checkup(&context.config, &context.cache)).await {
                    None => return Verdict::Nothing,
                    Some(Ok(())) => (
                        fault.ending(),
                        Verdict::JobFailed { job: job.lease.job, split: job.split, cause: cause.clone() },
                    ),
                    Some(Err(unfit)) => (Ending::Returned, Verdict::WorkerFailed(unfit.to_string())),
                }
            }
        };
        tracing::warn!("the job failed: {cause}");
        outbox.release(ending, cause);
        verdict
    }

    async fn train(&mut self, context: &Context, job: &Assignment, outbox: &Outbox) -> Result<(), Fault> {
        let (entry, mut damaged) = (context.cache.entry(&job.split), None);
        for _ in 0..CACHED_READS {
            let copy = match self.trainer.split() {
                Some(held) if *held == job.split => None,
                _ => Some(provide(context, &entry, damaged).await?),
            };
            match self.train_from(&entry.path, context, job, outbox).await {
                Err(Fault::Trainer(TrainerFailure::UnreadableSplit(cause))) => {
                    tracing::warn!("fetching {} again: {cause}", entry.path.display());
                    damaged = copy;
                }
                outcome => return outcome,
            }
        }
        // Other workers on an overfull cache can evict every copy before it is read, but not one without its name yet.
        let Partial { path, .. } = download(context, &job.split).await?;
        self.train_from(&path, context, job, outbox).await
    }

    async fn train_from(
        &mut self,
        path: &Path,
        context: &Context,
        job: &Assignment,
        outbox: &Outbox,
    ) -> Result<(), Fault> {
        let (runs, checkpoint_every) = (job.runs.clone(), context.session.checkpoint_interval());
        let errand = Errand::Train { runs, checkpoint: fetch_checkpoint(context, job).await, checkpoint_every };
        let on_reply = |reply| pass_on(reply, outbox);
        context.leases.set_busy(job.lease, true);
        let trained =
            self.trainer.ask(&context.config, &job.toolset, (&job.split, path), (errand, job.cost), on_reply).await;
        context.leases.set_busy(job.lease, false);
        Ok(trained?)
    }

    /// Stores and trains a tiny split that cannot fail, which shows whether this worker can train at all.
    pub async fn checkup(&mut self, config: &Config, cache: &Arc<Cache>) -> Result<(), Fault> {
        let runs = vec![Run { params: String::new(), trees: vec![2] }];
        self.ask_on_tiny_split(config, cache, Errand::Train { runs, checkpoint: None, checkpoint_every: Duration::MAX })
            .await
    }

    /// Fails unless the configured engine gives LightGBM's bits on this machine.
    pub async fn compare_engines(&mut self, config: &Config, cache: &Arc<Cache>) -> Result<(), Fault> {
        self.ask_on_tiny_split(config, cache, Errand::CompareEngines).await
    }

    async fn ask_on_tiny_split(&mut self, config: &Config, cache: &Arc<Cache>, errand: Errand) -> Result<(), Fault> {
        let values: Vec<f64> = (0..64).map(f64::from).collect();
        let part = Part { labels: values.clone(), values, ..Part::default() };
        let (train, test, categorical) = (part.clone(), part, Vec::new());
        let split = Split {
            task: Task::Regression,
            classes: 0,
            features: 1,
            categorical,
            train,
            valid: None,
            test,
            half_a_rows: 32,
        };
        let Partial { mut file, path } = cache.create().await?;
        let store = async move {
            let mut stored = Vec::new();
            let hash = split.write(&mut stored)?.hash;
            file.write_all(&stored).await?;
            file.flush().await.map(|()| hash)
        };
        let hash = store.await.map_err(|error| cache.error(error))?;
        Ok(self.trainer.ask(config, &Toolset::default(), (&hash, &path), (errand, 0.0), drop).await?)
    }
}

/// Makes sure that the split's file is there and is not the `damaged` copy. Returns the number of the copy.
async fn provide(context: &Context, entry: &Entry, damaged: Option<u32>) -> Result<u32, Fault> {
    let mut downloads = entry.downloads.lock().await;
    if damaged == Some(*downloads) || !context.cache.touch(entry).await {
        context.cache.keep(download(context, &entry.hash).await?, entry).await?;
        *downloads += 1;
    }
    Ok(*downloads)
}

async fn fetch_checkpoint(context: &Context, job: &Assignment) -> Option<Vec<u8>> {
    if job.lease.attempt == 1 {
        return None;
    }
    let fetched = context.link.persist(|| context.session.fetch_checkpoint(job.lease)).await;
    fetched.inspect_err(|error| tracing::warn!("the job starts without its checkpoint: {error}")).ok()?
}

fn pass_on(reply: Reply, outbox: &Outbox) {
    match reply {
        Reply::Passed(results) => outbox.passed(results),
        Reply::Finished(results) => outbox.finished(results),
        Reply::Checkpoint(state) => outbox.checkpoint(state),
        Reply::Resumed(true) => tracing::info!("the job goes on from its checkpoint"),
        Reply::Resumed(false) => {
            tracing::warn!("the job starts afresh: its checkpoint is damaged, or from another release");
        }
        _ => {}
    }
}
