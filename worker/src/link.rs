//! Riding out an outage of the coordinator, its database or the network.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use coppice_proto::ClientError;
use coppice_proto::status::human_seconds;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Well under a lease, which is all the time that a coordinator gives its workers to come back.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const REMIND_EVERY: Duration = Duration::from_secs(300);

/// Shared by all of a worker's calls, so that an outage is logged once and not by each of them.
#[derive(Default)]
pub struct Link {
    outage: Mutex<Option<Outage>>,
}

struct Outage {
    began: Instant,
    logged: Instant,
}

impl Link {
    /// Repeats a call until it gets an answer, which may be a refusal.
    pub async fn persist<T, F>(&self, mut call: impl FnMut() -> F) -> Result<T, ClientError>
    where
        F: Future<Output = Result<T, ClientError>>,
    {
        let observed = || {
            let call = call();
            async { self.observe(call.await) }
        };
        observed.retry(backoff()).when(ClientError::is_retryable).await
    }

    /// Takes note of how a call ended.
    pub fn observe<T>(&self, outcome: Result<T, ClientError>) -> Result<T, ClientError> {
        let (mut outage, now) = (self.outage(), Instant::now());
        match &outcome {
            Ok(_) => {
                if let Some(Outage { began, .. }) = outage.take() {
                    tracing::info!(
                        "the coordinator answers again after {}",
                        human_seconds((now - began).as_secs_f64())
                    );
                }
            }
            Err(error)
                if error.is_retryable() && outage.as_ref().is_none_or(|outage| now - outage.logged > REMIND_EVERY) =>
            {
                tracing::warn!("{error}; trying again until it answers");
                *outage = Some(Outage { began: outage.as_ref().map_or(now, |outage| outage.began), logged: now });
            }
            Err(_) => {}
        }
        outcome
    }

    pub fn down_for(&self) -> Duration {
        self.outage().as_ref().map_or(Duration::ZERO, |outage| outage.began.elapsed())
    }

    fn outage(&self) -> MutexGuard<'_, Option<Outage>> {
        self.outage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The pauses between the tries of a call. They never run out.
pub fn backoff() -> ExponentialBuilder {
    // Jitter, so that a whole lab does not call a restarted coordinator at the same moment. It adds up to as much again.
    ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE / 2)
        .with_max_delay(LONGEST_PAUSE / 2)
        .with_jitter()
        .without_max_times()
}
