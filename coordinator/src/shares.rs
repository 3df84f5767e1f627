//! Fair shares. A free slot goes to a study of the highest priority; among those, to the owner who has the fewest jobs
//! running; and among that owner's, to the study that has the fewest.
//!
//! The counts are read from the database at every sweep and kept up in between, so a claim need not count. They only
//! order the studies; the claim's own statement decides what may run.

use std::cmp::Reverse;
use std::collections::HashMap;

/// What one running study asks of the lab.
#[derive(Clone)]
pub struct Demand {
    pub study: i64,
    /// The studies without an owner share as if they had the same one.
    pub owner: Option<String>,
    pub priority: i64,
    pub running: u64,
    pub queued: u64,
}

#[derive(Default)]
pub struct Shares {
    studies: HashMap<i64, Share>,
    claims: u64,
}

struct Share {
    owner: Option<String>,
    priority: i64,
    load: Load,
    /// Queued and running jobs.
    open: u64,
}

/// Of a study or of an owner. The lesser deserves the next slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    running: u64,
    /// Breaks ties, so that all take turns on a single slot.
    last_claim: u64,
}

impl Shares {
    pub fn reset(&mut self, demands: impl Iterator<Item = Demand>) {
        let share = |Demand { study, owner, priority, running, queued }| {
            let last_claim = self.studies.get(&study).map_or(0, |share| share.load.last_claim);
            (study, Share { owner, priority, load: Load { running, last_claim }, open: running + queued })
        };
        self.studies = demands.map(share).collect();
    }

    /// Picks the most deserving study that has not been tried. It is charged before the claim is made, so that claims
    /// at the same moment spread over the studies; [`Self::release`] undoes that.
    pub fn reserve(&mut self, tried: &[i64]) -> Option<i64> {
        let mut owners: HashMap<&Option<String>, Load> = HashMap::new();
        for share in self.studies.values() {
            let owner = owners.entry(&share.owner).or_default();
            owner.running += share.load.running;
            owner.last_claim = owner.last_claim.max(share.load.last_claim);
        }
        let untried = self.studies.iter().filter(|(id, _)| !tried.contains(id));
        let (&id, _) =
            untried.min_by_key(|(id, share)| (Reverse(share.priority), owners[&share.owner], share.load, **id))?;
        self.claims += 1;
        let load = &mut self.studies.get_mut(&id)?.load;
        *load = Load { running: load.running + 1, last_claim: self.claims };
        Some(id)
    }

    pub fn release(&mut self, study: i64) {
        if let Some(share) = self.studies.get_mut(&study) {
            share.load.running = share.load.running.saturating_sub(1);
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
