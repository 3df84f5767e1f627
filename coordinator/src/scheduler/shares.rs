//! Fair shares. A free slot goes to a study of the highest priority; among those, to the owner who has the fewest jobs
//! running; and among that owner's, to the study that has the fewest.
//!
//! The leases are read from the database at every sweep and kept up in between, so a claim need not count them. They
//! only order the studies; the claim's own statement decides what may run. A slot that goes to the wrong study stays
//! there for as long as its job takes, so they are tracked one by one: no order of claims, reports and sweeps miscounts.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use coppice_proto::Lease;

/// What one running study asks of the lab.
#[derive(Clone)]
pub struct Demand {
    pub study: i64,
    /// The studies without an owner share as if they had the same one.
    pub owner: Option<String>,
    pub priority: i64,
    pub running: Vec<Lease>,
    pub queued: u64,
}

#[derive(Default)]
pub struct Shares {
    studies: HashMap<i64, Share>,
    claims: u64,
    /// Since the last reading of the database began, which may have missed them. Each with its study.
    granted: Vec<(i64, Lease)>,
    /// Leases that hold no slot any more, though the database may still list them.
    vacated: HashSet<Lease>,
}

#[derive(Default)]
struct Share {
    owner: Option<String>,
    priority: i64,
    running: HashSet<Lease>,
    /// Claims under way.
    reserved: u64,
    last_claim: u64,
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

impl Share {
    fn load(&self) -> Load {
        Load { running: self.running.len() as u64 + self.reserved, last_claim: self.last_claim }
    }
}

impl Shares {
    /// Call this before reading what [`Self::reset`] is given.
    pub fn begin_reading(&mut self) {
        self.granted.clear();
    }

    pub fn reset(&mut self, demands: impl Iterator<Item = Demand>) {
        let mut listed = HashSet::new();
        let share = |Demand { study, owner, priority, mut running, queued }| {
            let open = running.len() as u64 + queued;
            running.extend(self.granted.iter().filter(|(of, _)| *of == study).map(|(_, lease)| lease));
            listed.extend(running.iter().copied());
            let running = running.into_iter().filter(|lease| !self.vacated.contains(lease)).collect();
            (study, Share { owner, priority, running, open, ..self.studies.remove(&study).unwrap_or_default() })
        };
        let studies = demands.map(share).collect();
        self.studies = studies;
        self.vacated.retain(|lease| listed.contains(lease));
    }

    /// Picks the most deserving study that has not been tried. It is charged before the claim is made, so that claims
    /// at the same moment spread over the studies. [`Self::settle`] must follow.
    pub fn reserve(&mut self, tried: &[i64]) -> Option<i64> {
        let mut owners: HashMap<&Option<String>, Load> = HashMap::new();
        for share in self.studies.values() {
            let owner = owners.entry(&share.owner).or_default();
            owner.running += share.load().running;
            owner.last_claim = owner.last_claim.max(share.last_claim);
        }
        let untried = self.studies.iter().filter(|(id, _)| !tried.contains(id));
        let (&id, _) =
            untried.min_by_key(|(id, share)| (Reverse(share.priority), owners[&share.owner], share.load(), **id))?;
        self.claims += 1;
        let share = self.studies.get_mut(&id)?;
        (share.reserved, share.last_claim) = (share.reserved + 1, self.claims);
        Some(id)
    }

    /// Ends a reservation, with the lease that came of it.
    pub fn settle(&mut self, study: i64, granted: Option<Lease>) {
        self.granted.extend(granted.map(|lease| (study, lease)));
        if let Some(share) = self.studies.get_mut(&study) {
            share.reserved = share.reserved.saturating_sub(1);
            share.running.extend(granted);
        }
    }

    /// The lease's slot is free, whether or not its last report has come.
    pub fn vacate(&mut self, lease: Lease) {
        if self.studies.values_mut().any(|share| share.running.remove(&lease)) {
            self.vacated.insert(lease);
        }
    }

    /// A running job is done. Returns whether it seems to have been the study's last.
    pub fn complete(&mut self, study: i64, lease: Lease) -> bool {
        self.vacate(lease);
        self.studies.get_mut(&study).is_some_and(|share| {
            share.open = share.open.saturating_sub(1);
            share.open == 0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Lease = Lease { job: 10, attempt: 1 };
    const SHORT: Lease = Lease { job: 20, attempt: 1 };

    fn read(shares: &mut Shares, running: [&[Lease]; 2]) {
        let demand = |(running, study): (&[Lease], i64)| Demand {
            study,
            owner: Some(study.to_string()),
            priority: 0,
            running: running.to_vec(),
            queued: 9,
        };
        shares.reset(running.into_iter().zip(1..).map(demand));
    }

    #[test]
    fn a_reading_that_is_out_of_date_undoes_no_claim_and_no_report() {
        for stale in [[&[][..], &[]], [&[LONG], &[SHORT]], [&[], &[SHORT]]] {
            let mut shares = Shares::default();
            read(&mut shares, [&[], &[]]);
            shares.begin_reading();
            for (study, lease) in [(1, LONG), (2, SHORT)] {
                assert_eq!(shares.reserve(&[]), Some(study));
                shares.settle(study, Some(lease));
            }
            shares.complete(2, SHORT);
            read(&mut shares, stale);
            assert_eq!(shares.reserve(&[]), Some(2), "{stale:?}");
        }
    }
}
