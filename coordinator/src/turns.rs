//! Bounding the heavy work that goes on at once, without making a small study wait for a large one.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A study of up to this many results is planned, written or analysed in seconds.
const SMALL_STUDY: u64 = 100_000;

/// Turns at one kind of work: one large study at a time, and two small ones beside it.
pub struct Turns {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { small: Semaphore::new(2).into(), large: Semaphore::new(1).into() }
    }
}

impl Turns {
    /// The turn ends when it is dropped.
    pub async fn take(&self, results: u64) -> OwnedSemaphorePermit {
        let queue = if results <= SMALL_STUDY { &self.small } else { &self.large };
        queue.clone().acquire_owned().await.expect("the semaphores are never closed")
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_large_study_holds_up_only_other_large_ones() {
        let turns = Turns::default();
        let _large = turns.take(5_000_000).now_or_never().unwrap();
        assert!(turns.take(1_000_000).now_or_never().is_none());
        assert!(turns.take(12).now_or_never().is_some());
    }
}
