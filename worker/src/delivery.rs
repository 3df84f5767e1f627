//! Getting one job's results to the coordinator, while its slot goes on to the next job.

use std::time::Duration;

use coppice_proto::{ClientError, Ending, Lease};
use coppice_study::RunResults;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::worker::Context;

/// Runs on small data end every few milliseconds. Those that end this close together share one transaction.
const GATHER: Duration = Duration::from_millis(500);
/// Keeps a report far below gRPC's size limit.
const MOST_RUNS_IN_REPORT: usize = 32;

/// The slot's end of a delivery. Dropping it says that no more results will come.
pub struct Outbox {
    results: mpsc::UnboundedSender<RunResults>,
    release: oneshot::Sender<(Ending, String)>,
    /// Cancelled when the job is no longer this worker's.
    pub lost: CancellationToken,
}

impl Outbox {
    pub fn send(&self, results: RunResults) {
        // A delivery that has ended has lost its lease.
        let _ = self.results.send(results);
    }

    /// Gives the job up, once the results so far are delivered.
    pub fn release(self, ending: Ending, reason: String) {
        let _ = self.release.send((ending, reason));
    }
}

pub struct Delivery {
    lease: Lease,
    results: mpsc::UnboundedReceiver<RunResults>,
    release: oneshot::Receiver<(Ending, String)>,
    lost: CancellationToken,
}

impl Delivery {
    pub fn open(context: &Context, lease: Lease) -> (Outbox, Self) {
        let (results, release, lost) = (mpsc::unbounded_channel(), oneshot::channel(), context.leases.hold(lease));
        let outbox = Outbox { results: results.0, release: release.0, lost: lost.clone() };
        (outbox, Self { lease, results: results.1, release: release.1, lost })
    }

    /// Returns the number of runs that the coordinator acknowledged.
    pub async fn run(mut self, context: &Context) -> u64 {
        let (lease, mut acknowledged) = (self.lease, 0);
        let release = self.report(context, &mut acknowledged).await.unwrap_or_else(|error| {
            self.lost.cancel();
            tracing::warn!("the coordinator refused the results of job {}: {error}", lease.job);
            Some((Ending::Crashed, format!("its results were refused: {error}")))
        });
        if let Some((ending, reason)) = release
            && let Err(error) = context.link.persist(|| context.session.release(lease, ending, &reason)).await
        {
            tracing::warn!("cannot give up job {}, so its lease will run out: {error}", lease.job);
        }
        context.leases.forget(lease);
        acknowledged
    }

    /// Reports until the outbox is gone, and returns the release that the slot asked for.
    async fn report(
        &mut self,
        context: &Context,
        acknowledged: &mut u64,
    ) -> Result<Option<(Ending, String)>, ClientError> {
        let mut closed = None;
        while let Some(first) = self.results.recv().await {
            if closed.is_none() && self.results.len() < MOST_RUNS_IN_REPORT {
                closed = timeout(GATHER, &mut self.release).await.ok();
            }
            let more = std::iter::from_fn(|| self.results.try_recv().ok());
            let runs: Vec<_> = std::iter::once(first).chain(more).take(MOST_RUNS_IN_REPORT).collect();
            if !context.link.persist(|| context.session.report(self.lease, &runs)).await? {
                self.lost.cancel();
                tracing::info!("job {} is no longer this worker's, so its late results were dropped", self.lease.job);
                return Ok(None);
            }
            *acknowledged += runs.len() as u64;
        }
        Ok(match closed {
            Some(release) => release.ok(),
            None => (&mut self.release).await.ok(),
        })
    }
}
