//! The workers that this coordinator has heard from, so that their heartbeats can be stored together.
//!
//! It is only a cache. A worker whose row turns out to have changed is dropped from it, and its next call asks the
//! database.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::store::{Holder, Profile, Sighting};
use crate::sync::lock;

const FORGET_AFTER: Duration = Duration::from_secs(600);

/// By worker id.
#[derive(Default)]
pub struct Presence(Mutex<HashMap<String, Known>>);

struct Known {
    incarnation: String,
    profile: Profile,
    benched: Option<String>,
    heard: Instant,
    is_stored: bool,
}

impl Presence {
    /// Takes a worker that the database has just confirmed.
    pub fn admit(&self, holder: &Holder, profile: Profile, benched: Option<&str>) {
        let (incarnation, benched) = (holder.incarnation.clone(), benched.map(str::to_owned));
        let known = Known { incarnation, profile, benched, heard: Instant::now(), is_stored: true };
        lock(&self.0).insert(holder.id.clone(), known);
    }

    pub fn forget(&self, holder: &Holder) {
        lock(&self.0).remove(&holder.id);
    }

    /// Notes a heartbeat. Returns false if it has news, which must go to the database at once.
    pub fn hear(&self, holder: &Holder, benched: Option<&str>) -> bool {
        let mut workers = lock(&self.0);
        let is_same =
            |known: &&mut Known| known.incarnation == holder.incarnation && known.benched.as_deref() == benched;
        let Some(known) = workers.get_mut(&holder.id).filter(is_same) else { return false };
        (known.heard, known.is_stored) = (Instant::now(), false);
        true
    }

    /// The worker's profile, and when its last heartbeat came.
    pub fn find(&self, holder: &Holder) -> Option<(Profile, Instant)> {
        let workers = lock(&self.0);
        let known = workers.get(&holder.id).filter(|known| known.incarnation == holder.incarnation)?;
        Some((known.profile.clone(), known.heard))
    }

    /// The heartbeats since the last call.
    pub fn take_sightings(&self) -> Vec<Sighting> {
        let (mut workers, now) = (lock(&self.0), Instant::now());
        workers.retain(|_, known| now - known.heard < FORGET_AFTER);
        let take = |(id, known): (&String, &mut Known)| {
            known.is_stored = true;
            let holder = Holder { id: id.clone(), incarnation: known.incarnation.clone() };
            Sighting { holder, benched: known.benched.clone() }
        };
        workers.iter_mut().filter(|(_, known)| !known.is_stored).map(take).collect()
    }

    /// Drops the workers of those `sightings` that the database did not confirm.
    pub fn keep_confirmed(&self, sightings: &[Sighting], confirmed: Vec<String>) {
        let confirmed = HashSet::<String>::from_iter(confirmed);
        sightings.iter().filter(|seen| !confirmed.contains(&seen.holder.id)).for_each(|seen| self.forget(&seen.holder));
    }
}
