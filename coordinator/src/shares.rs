//! Fair shares: a free slot goes to the study that has the fewest jobs running.
//!
//! The counts are read from the database at every sweep and kept up in between, so a claim need not count. They only
//! order the studies; the claim's own statement decides what may run.

use std::collections::HashMap;

#[derive(Default)]
pub struct Shares {
    studies: HashMap<i64, Share>,
    claims: u64,
}

struct Share {
    running: u64,
    /// Queued and running jobs.
    open: u64,
    /// Breaks ties, so that studies take turns on a single slot.
    last_claim: u64,
}

impl Shares {
    /// Takes the id, the running jobs and the queued jobs of each running study.
    pub fn reset(&mut self, studies: impl Iterator<Item = (i64, u64, u64)>) {
        let last_claim = |id| self.studies.get(&id).map_or(0, |share: &Share| share.last_claim);
        let share = |(id, running, queued)| (id, Share { running, open: running + queued, last_claim: last_claim(id) });
        self.studies = studies.map(share).collect();
    }

    /// Picks the most deserving study that has not been tried. It is charged before the claim is made, so that claims
    /// at the same moment spread over the studies; [`Self::release`] undoes that.
    pub fn reserve(&mut self, tried: &[i64]) -> Option<i64> {
        let untried = self.studies.iter_mut().filter(|(id, _)| !tried.contains(id));
        let (&id, share) = untried.min_by_key(|(id, share)| (share.running, share.last_claim, **id))?;
        self.claims += 1;
        share.running += 1;
        share.last_claim = self.claims;
        Some(id)
    }

    pub fn release(&mut self, study: i64) {
        if let Some(share) = self.studies.get_mut(&study) {
            share.running = share.running.saturating_sub(1);
        }
    }

    /// A running job is done. Returns whether it seems to have been the study's last.
    pub fn complete(&mut self, study: i64) -> bool {
        self.release(study);
        self.studies.get_mut(&study).is_some_and(|share| {
            share.open = share.open.saturating_sub(1);
            share.open == 0
        })
    }
}
