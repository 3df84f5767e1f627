//! Getting one job's results and checkpoints to the coordinator, while its slot trains on or takes the next job.

use std::sync::Arc;
use std::time::Duration;

use coppice_proto::{ClientError, Ending, Lease};
use coppice_study::RunResults;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::context::Context;

/// Runs on small data end every few milliseconds. Results that come this close together share one transaction.
const GATHER: Duration = Duration::from_millis(500);
/// Keeps a report far below gRPC's size limit.
const MOST_PARCELS_IN_REPORT: usize = 64;
/// Results wait for the coordinator as long as it takes. A checkpoint must not hold them up, so it is tried in between.
const OFFER_CHECKPOINT_AGAIN_AFTER: Duration = Duration::from_secs(2);

enum Parcel {
    /// Tree counts of a run that goes on.
    Passed(RunResults),
    /// The last tree counts of a run.
    Finished(RunResults),
    /// The place among the results of the checkpoint with this number.
    Checkpoint(u32),
}

#[derive(Clone, Default)]
struct Checkpoint {
    number: u32,
    state: Arc<[u8]>,
}

/// The slot's end of a delivery. Dropping it says that no more results will come.
pub struct Outbox {
    parcels: mpsc::UnboundedSender<Parcel>,
    /// Only the latest is kept, so that they do not pile up during an outage.
    checkpoint: watch::Sender<Checkpoint>,
    release: oneshot::Sender<(Ending, String)>,
    /// Cancelled when the job is no longer this worker's.
    pub lost: CancellationToken,
}

impl Outbox {
    pub fn passed(&self, results: RunResults) {
        self.send(Parcel::Passed(results));
    }

    pub fn finished(&self, results: RunResults) {
        self.send(Parcel::Finished(results));
    }

    pub fn checkpoint(&self, state: Vec<u8>) {
        let number = self.checkpoint.borrow().number + 1;
        self.checkpoint.send_replace(Checkpoint { number, state: state.into() });
        self.send(Parcel::Checkpoint(number));
    }

    fn send(&self, parcel: Parcel) {
        // A delivery that has ended has lost its lease.
        let _ = self.parcels.send(parcel);
    }

    /// Gives the job up, once the results so far are delivered.
    pub fn release(self, ending: Ending, reason: String) {
        let _ = self.release.send((ending, reason));
    }
}

pub struct Delivery {
    lease: Lease,
    parcels: mpsc::UnboundedReceiver<Parcel>,
    checkpoint: watch::Receiver<Checkpoint>,
    release: oneshot::Receiver<(Ending, String)>,
    lost: CancellationToken,
}

impl Delivery {
    pub fn open(context: &Context, lease: Lease) -> (Outbox, Self) {
        let (parcel_sender, parcels) = mpsc::unbounded_channel();
        let (checkpoint_sender, checkpoint) = watch::channel(Checkpoint::default());
        let ((release_sender, release), lost) = (oneshot::channel(), context.leases.hold(lease));
        let outbox = Outbox {
            parcels: parcel_sender,
            checkpoint: checkpoint_sender,
            release: release_sender,
            lost: lost.clone(),
        };
        (outbox, Self { lease, parcels, checkpoint, release, lost })
    }

    /// Returns the number of runs that the coordinator acknowledged.
    pub async fn run(mut self, context: &Context) -> u64 {
        let (lease, mut acknowledged) = (self.lease, 0);
        let release = self.report(context, &mut acknowledged).await.unwrap_or_else(|error| {
            self.lost.cancel();
            tracing::warn!("the coordinator refused the job's results: {error}");
            Some((Ending::Failed, format!("its results were refused: {error}")))
        });
        if let Some((ending, reason)) = release
            && let Err(error) =
                context.link.persist(|| context.session.release(context.leases.timed(lease), ending, &reason)).await
        {
            tracing::warn!("cannot give the job up, so its lease will run out: {error}");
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
        let (mut closed, mut unsaved) = (None, None);
        loop {
            if let Some(number) = unsaved
                && self.offer_checkpoint(context, number).await
            {
                unsaved = None;
            }
            let next = match unsaved {
                Some(_) => timeout(OFFER_CHECKPOINT_AGAIN_AFTER, self.parcels.recv()).await,
                None => Ok(self.parcels.recv().await),
            };
            let Ok(next) = next else { continue };
            let Some(first) = next else { break };
            if closed.is_none() && self.parcels.len() < MOST_PARCELS_IN_REPORT {
                closed = timeout(GATHER, &mut self.release).await.ok();
            }
            let (mut runs, mut finished) = (Vec::new(), 0);
            let more = std::iter::from_fn(|| self.parcels.try_recv().ok());
            for parcel in std::iter::once(first).chain(more).take(MOST_PARCELS_IN_REPORT) {
                finished += u64::from(matches!(parcel, Parcel::Finished(_)));
                match parcel {
                    Parcel::Passed(results) | Parcel::Finished(results) => runs.push(results),
                    Parcel::Checkpoint(number) => unsaved = Some(number),
                }
            }
            if !runs.is_empty()
                && !context.link.persist(|| context.session.report(context.leases.timed(self.lease), &runs)).await?
            {
                self.lost.cancel();
                tracing::info!("the job is no longer this worker's, so its late results were dropped");
                return Ok(None);
            }
            *acknowledged += finished;
        }
        Ok(match closed {
            Some(release) => release.ok(),
            None => (&mut self.release).await.ok(),
        })
    }

    /// Returns false if it is worth offering again.
    async fn offer_checkpoint(&self, context: &Context, number: u32) -> bool {
        let latest = self.checkpoint.borrow().clone();
        if latest.number != number {
            return true;
        }
        match context.link.observe(context.session.save_checkpoint(self.lease, number, latest.state).await) {
            Ok(_) => true,
            Err(error) if error.is_retryable() => false,
            Err(error) => {
                tracing::warn!("the job goes on without a checkpoint: {error}");
                true
            }
        }
    }
}
