//! Finding a job for a worker. A claim that waits asks the database nothing until the outlook has a job for it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use coppice_proto::{Assignment, Claimed, Offer};
use tokio::sync::Semaphore;

use super::Scheduler;
use crate::error::Result;
use crate::store::{Holder, Outlook, Profile, Standing};
use crate::sync::lock;

/// A waiting claim looks again this often while the outlook and the database disagree, as over a job that holds out
/// for another worker.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// So few of the waiting claims try at once that, when the new jobs are gone, the rest learn it from the outlook.
const WAITERS_AT_ONCE: usize = 8;

pub struct Wish {
    pub holder: Holder,
    pub offer: Offer,
    pub wait: Duration,
    pub knows_none_left: bool,
}

pub struct Lookout {
    outlook: Mutex<Arc<Outlook>>,
    /// When the last good look began. It is locked during a look.
    looked: tokio::sync::Mutex<Option<Instant>>,
    waiters: Semaphore,
}

impl Default for Lookout {
    fn default() -> Self {
        Self { outlook: Mutex::default(), looked: None.into(), waiters: Semaphore::new(WAITERS_AT_ONCE) }
    }
}

impl Lookout {
    fn outlook(&self) -> Arc<Outlook> {
        lock(&self.outlook).clone()
    }
}

impl Scheduler {
    /// Brings the outlook up to this moment. Callers at the same time share one statement.
    pub(super) async fn look_out(&self) -> Result<()> {
        let asked = Instant::now();
        let mut looked = self.lookout.looked.lock().await;
        if looked.is_none_or(|began| began <= asked) {
            let began = Instant::now();
            let outlook = self.store.outlook().await?;
            if outlook != *self.lookout.outlook() {
                *lock(&self.lookout.outlook) = Arc::new(outlook);
                self.news.notify_waiters();
            }
            *looked = Some(began);
        }
        Ok(())
    }

    /// It waits in the caller's task, so that it claims nothing more once its client has gone.
    pub async fn claim(self: &Arc<Self>, wish: Wish) -> Result<Claimed> {
        wish.offer.vacated.iter().for_each(|&lease| lock(&self.shares).vacate(lease));
        let wish = Arc::new(wish);
        let claimed = if wish.wait.is_zero() { self.claim_now(&wish).await? } else { self.await_job(&wish).await? };
        if claimed == Claimed::NoWorkLeft && !wish.knows_none_left {
            self.sweep_wanted.notify_one();
        }
        Ok(claimed)
    }

    async fn claim_now(self: &Arc<Self>, wish: &Arc<Wish>) -> Result<Claimed> {
        let profile = match self.presence.find(&wish.holder) {
            Some((profile, _)) => profile,
            None => self.standing(&wish.holder).await?.profile,
        };
        let outlook = self.lookout.outlook();
        if let Some(job) = self.try_claim(wish, &profile).await? {
            return Ok(Claimed::Job(job));
        }
        self.look_out().await?;
        if outlook != self.lookout.outlook()
            && let Some(job) = self.try_claim(wish, &profile).await?
        {
            return Ok(Claimed::Job(job));
        }
        Ok(if self.standing(&wish.holder).await?.has_work_left { Claimed::Wait } else { Claimed::NoWorkLeft })
    }

    async fn await_job(self: &Arc<Self>, wish: &Arc<Wish>) -> Result<Claimed> {
        let (began, mut knows_none_left) = (Instant::now(), wish.knows_none_left);
        loop {
            let news = self.news.notified();
            let (profile, heard) = match self.presence.find(&wish.holder) {
                Some((profile, heard)) => (profile, heard.max(began)),
                None => (self.standing(&wish.holder).await?.profile, began),
            };
            if self.is_offered(wish, &profile) {
                // A worker that has been frozen since it asked would sit on the job until the lease ran out.
                if heard.elapsed() > 2 * self.policy.heartbeat {
                    return Ok(Claimed::Wait);
                }
                let _turn = self.lookout.waiters.acquire().await;
                if let Some(job) = self.try_claim(wish, &profile).await? {
                    return Ok(Claimed::Job(job));
                }
            }
            let seems_open = self.lookout.outlook().has_work_left(&profile);
            // A worker may exit on this news, so it comes from the database.
            if !seems_open && !knows_none_left && !self.standing(&wish.holder).await?.has_work_left {
                return Ok(Claimed::NoWorkLeft);
            }
            knows_none_left &= !seems_open;
            let wait = wish.wait.saturating_sub(began.elapsed());
            if wait.is_zero() {
                return Ok(if knows_none_left { Claimed::NoWorkLeft } else { Claimed::Wait });
            }
            let is_in_doubt = self.is_offered(wish, &profile) || !seems_open && !knows_none_left;
            let _ = tokio::time::timeout(if is_in_doubt { wait.min(LOOK_AGAIN) } else { wait }, news).await;
        }
    }

    fn is_offered(&self, wish: &Wish, profile: &Profile) -> bool {
        profile.has_left == 0 && self.lookout.outlook().hopeless(profile, wish.offer.free_memory).is_some()
    }

    async fn standing(&self, holder: &Holder) -> Result<Standing> {
        let standing = self.store.standing(holder).await;
        match &standing {
            Ok(standing) if self.presence.find(holder).is_none() => {
                self.presence.admit(holder, standing.profile.clone(), None)
            }
            _ => {}
        }
        standing
    }

    /// In a task of its own, since a claim that was dropped halfway would leave its study's share too high.
    async fn try_claim(self: &Arc<Self>, wish: &Arc<Wish>, profile: &Profile) -> Result<Option<Assignment>> {
        let Some(hopeless) = self.lookout.outlook().hopeless(profile, wish.offer.free_memory) else {
            return Ok(None);
        };
        let (scheduler, wish) = (self.clone(), wish.clone());
        tokio::spawn(async move { scheduler.try_studies(&wish, hopeless).await }).await?
    }

    async fn try_studies(&self, wish: &Wish, mut tried: Vec<i64>) -> Result<Option<Assignment>> {
        let hopeless = tried.len();
        loop {
            let Some(study) = lock(&self.shares).reserve(&tried) else { break };
            let claimed = self.store.claim(study, &wish.holder, &wish.offer, &self.policy).await;
            lock(&self.shares).settle(study, claimed.as_ref().ok().and_then(|job| Some(job.as_ref()?.lease)));
            match claimed? {
                Some(job) => return Ok(Some(job)),
                None => tried.push(study),
            }
        }
        if tried.len() > hopeless && !wish.wait.is_zero() {
            self.look_out().await?;
        }
        Ok(None)
    }
}
