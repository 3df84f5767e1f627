//! When a worker benches itself.
//!
//! A worker that fails every job would otherwise claim faster than any healthy one, and use up all attempts.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use coppice_study::SplitHash;

/// So many different jobs failing in a row make the worker suspect, even though it passes its checkup.
const SUSPECT_AFTER_JOBS: usize = 3;
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub struct Bench {
    pub reason: String,
    pub since: Instant,
    /// When a checkup may end it.
    pub until: Instant,
}

/// What has gone wrong since the last job that succeeded.
#[derive(Default)]
pub struct Health {
    failed_jobs: HashSet<i64>,
    failed_splits: HashSet<SplitHash>,
    own_faults: usize,
    bench: Option<Bench>,
    being_checked: bool,
}

impl Health {
    pub fn bench(&self) -> Option<&Bench> {
        self.bench.as_ref()
    }

    /// A worker back from the bench takes one job at a time, until one succeeds.
    pub fn on_probation(&self) -> bool {
        self.own_faults > 0 || self.failed_jobs.len() >= SUSPECT_AFTER_JOBS
    }

    pub fn job_succeeded(&mut self) {
        *self = Self { bench: self.bench.take(), being_checked: self.being_checked, ..Self::default() };
    }

    /// The job failed, and the worker then passed a checkup.
    pub fn job_failed(&mut self, job: i64, split: SplitHash, cause: &str, now: Instant) {
        self.failed_splits.insert(split);
        if self.failed_jobs.insert(job) && self.failed_jobs.len() >= SUSPECT_AFTER_JOBS {
            // One bad dataset fails all of its jobs on any worker, so only failures on other data lengthen the rest.
            let reason = format!("{} jobs in a row failed here, the last because {cause}", self.failed_jobs.len());
            self.rest(reason, self.failed_splits.len(), now);
        }
    }

    /// The worker failed a checkup, or could not store a split.
    pub fn worker_failed(&mut self, cause: String, now: Instant) {
        // Slots that fail together count once.
        if self.bench.as_ref().is_none_or(|bench| bench.until <= now) {
            self.own_faults += 1;
            self.rest(cause, self.own_faults - 1, now);
        }
    }

    pub fn is_being_checked(&self) -> bool {
        self.being_checked
    }

    pub fn checkup_started(&mut self) {
        self.being_checked = true;
    }

    pub fn checkup_ended(&mut self, outcome: Result<(), String>, now: Instant) {
        self.being_checked = false;
        match outcome {
            // Another slot may have failed meanwhile.
            Ok(()) => self.bench = self.bench.take().filter(|bench| now < bench.until),
            Err(cause) => self.worker_failed(cause, now),
        }
    }

    fn rest(&mut self, reason: String, doublings: usize, now: Instant) {
        let until = now + (SHORTEST_REST * (1 << doublings.min(16))).min(LONGEST_REST);
        self.bench = Some(Bench { reason, since: self.bench.as_ref().map_or(now, |bench| bench.since), until });
    }
}
