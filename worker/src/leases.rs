//! The leases that a worker holds, and the heartbeats that renew them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use coppice_proto::{ClientError, Lease, Session};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::link::{Backoff, Link};

/// A lease is held from its claim until its last result is acknowledged, which can be long after training has ended.
#[derive(Default)]
pub struct Leases {
    held: Mutex<HashMap<Lease, CancellationToken>>,
}

impl Leases {
    /// The token is cancelled if the lease turns out to be lost.
    pub fn hold(&self, lease: Lease) -> CancellationToken {
        self.held().entry(lease).or_default().clone()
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
        let mut backoff = Backoff::default();
        loop {
            let leases: Vec<Lease> = self.held().keys().copied().collect();
            let reason = benched.borrow_and_update().clone();
            let pause = match link.observe(session.heartbeat(&leases, reason.as_deref()).await) {
                Ok(lost) => {
                    let held = self.held();
                    lost.iter().filter_map(|lease| held.get(lease)).for_each(CancellationToken::cancel);
                    backoff = Backoff::default();
                    session.heartbeat_interval()
                }
                Err(error) if error.is_retryable() => backoff.next_pause().min(session.heartbeat_interval()),
                Err(refusal) => return refusal,
            };
            // Cut short by a change, so that the status shows it at once.
            if let Ok(Err(_closed)) = timeout(pause, benched.changed()).await {
                tokio::time::sleep(pause).await;
            }
        }
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Lease, CancellationToken>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
