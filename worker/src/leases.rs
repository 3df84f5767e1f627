//! The leases that a worker holds, and the heartbeats that renew them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use coppice_proto::{ClientError, Held, Lease, Session};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::link::{Link, backoff};

/// A lease is held from its claim until its last result is acknowledged, which can be long after training has ended.
#[derive(Default)]
pub struct Leases {
    held: Mutex<HashMap<Lease, Tenure>>,
}

#[derive(Default)]
struct Tenure {
    lost: CancellationToken,
    /// The time that a trainer spent on it before `busy_since`. Waiting for the coordinator is no part of it.
    busy: Duration,
    busy_since: Option<Instant>,
    is_vacated: bool,
}

impl Tenure {
    fn busy(&self) -> Duration {
        self.busy + self.busy_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn set_busy(&mut self, is_busy: bool) {
        (self.busy, self.busy_since) = (self.busy(), is_busy.then(Instant::now));
    }
}

impl Leases {
    /// The token is cancelled if the lease turns out to be lost.
    pub fn hold(&self, lease: Lease) -> CancellationToken {
        self.held().entry(lease).or_default().lost.clone()
    }

    /// Starts or stops the clock of the lease's trainer.
    pub fn set_busy(&self, lease: Lease, is_busy: bool) {
        self.held().entry(lease).and_modify(|tenure| tenure.set_busy(is_busy));
    }

    /// Its slot is free again.
    pub fn vacate(&self, lease: Lease) {
        self.held()
            .entry(lease)
            .and_modify(|tenure| tenure.is_vacated = true)
            .and_modify(|tenure| tenure.set_busy(false));
    }

    pub fn vacated(&self) -> Vec<Lease> {
        self.held().iter().filter(|(_, tenure)| tenure.is_vacated).map(|(&lease, _)| lease).collect()
    }

    pub fn timed(&self, lease: Lease) -> Held {
        Held { lease, busy: self.held().get(&lease).map_or(Duration::ZERO, Tenure::busy) }
    }

    pub fn forget(&self, lease: Lease) {
        self.held().remove(&lease);
    }

    /// Sends heartbeats until the coordinator turns the worker away, and returns its reason.
    pub async fn renew(
        &self,
        session: &Session,
        link: &Link,
        mut benched: watch::Receiver<Option<String>>,
    ) -> ClientError {
        let mut pauses = backoff().build();
        loop {
            let leases = Vec::from_iter(self.held().iter().map(|(&lease, tenure)| Held { lease, busy: tenure.busy() }));
            let reason = benched.borrow_and_update().clone();
            let pause = match link.observe(session.heartbeat(&leases, reason.as_deref()).await) {
                Ok(lost) => {
                    let held = self.held();
                    lost.iter().filter_map(|lease| held.get(lease)).for_each(|tenure| tenure.lost.cancel());
                    pauses = backoff().build();
                    session.heartbeat_interval()
                }
                Err(error) if error.is_retryable() => {
                    pauses.next().unwrap_or_default().min(session.heartbeat_interval())
                }
                Err(refusal) => return refusal,
            };
            // Cut short by a change, so that the status shows it at once.
            if let Ok(Err(_closed)) = timeout(pause, benched.changed()).await {
                tokio::time::sleep(pause).await;
            }
        }
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Lease, Tenure>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
