//! Which worker trains what: submitting and steering studies, and granting, renewing and ending leases.

mod claims;
mod presence;
mod shares;

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use coppice_proto::status::StudyState;
use coppice_proto::{Action, ControlReply, Held, Lease, StudyKey, Submitted};
use coppice_study::Study;
use tokio::sync::Notify;

use self::claims::Lookout;
pub use self::claims::Wish;
use self::presence::Presence;
use self::shares::{Demand, Shares};
use crate::error::{Error, Result};
use crate::policy::{Policy, Setback};
use crate::store::{Holder, Leased, Registration, Report, Reported, Store, StudyOverview, Submission};
use crate::succession::Submitter;
use crate::sync::lock;
use crate::turns::Turns;

pub struct Scheduler {
    store: Arc<Store>,
    pub policy: Policy,
    planning_turns: Turns,
    /// Wakes waiting claims.
    news: Notify,
    sweep_wanted: Notify,
    last_sweep: Mutex<Option<Sweep>>,
    shares: Mutex<Shares>,
    /// Keeps a slow refresh from overwriting the shares of a later one.
    refreshing: tokio::sync::Mutex<()>,
    lookout: Lookout,
    presence: Presence,
}

/// When leases were last looked after.
#[derive(Clone, Copy)]
struct Sweep {
    database_clock: i64,
    /// Unlike `Instant`, it goes on while a laptop sleeps.
    wall_clock: SystemTime,
}

impl Scheduler {
    pub fn new(store: Arc<Store>, policy: Policy) -> Self {
        Self {
            store,
            policy,
            planning_turns: Turns::default(),
            news: Notify::new(),
            sweep_wanted: Notify::new(),
            last_sweep: Mutex::default(),
            shares: Mutex::default(),
            refreshing: tokio::sync::Mutex::default(),
            lookout: Lookout::default(),
            presence: Presence::default(),
        }
    }

    /// Whether the coordinator or its database has been away, and the leases have not been extended yet.
    pub fn lenient(&self) -> bool {
        let is_long = |gap: Duration| gap > self.policy.outage();
        lock(&self.last_sweep).is_none_or(|sweep| sweep.wall_clock.elapsed().is_ok_and(is_long))
    }

    /// Waits for the time of the next sweep, or for a change that calls for an early one.
    pub async fn sweep_is_due(&self) {
        let _ = tokio::time::timeout(self.policy.tick(), self.sweep_wanted.notified()).await;
    }

    /// Ends the leases that have run out, and returns the unfinished studies.
    pub async fn sweep(&self) -> Result<Vec<StudyOverview>> {
        self.store.end_abandoned().await?;
        let now = self.store.now().await?;
        // This writes even when no worker has called, so a read-only database fails every sweep.
        let sightings = self.presence.take_sightings();
        self.presence.keep_confirmed(&sightings, self.store.touch_all(&sightings).await?);
        let was_away = lock(&self.last_sweep)
            .is_none_or(|sweep| u128::from(now.abs_diff(sweep.database_clock)) > self.policy.outage().as_millis());
        if was_away || self.store.health().refusal().is_some() {
            // Nobody could renew while the coordinator or its database was away, so wait one lease before any expires.
            self.store.extend_leases(&self.policy).await?;
        } else {
            // Against the time just read, in case this process is frozen before the statement runs.
            self.take_back(Leased::Until(now), Setback::Lost, "its worker stopped answering").await?;
        }
        *lock(&self.last_sweep) = Some(Sweep { database_clock: now, wall_clock: SystemTime::now() });
        self.refresh().await
    }

    /// Reads the unfinished studies, and takes the fair shares from them.
    async fn refresh(&self) -> Result<Vec<StudyOverview>> {
        let _turn = self.refreshing.lock().await;
        lock(&self.shares).begin_reading();
        let studies = self.store.overview(false).await?;
        let mut leases = self.store.leases().await?;
        let running = studies.iter().filter(|overview| overview.study.state == StudyState::Running);
        let mut submissions = self.store.submissions().await?;
        lock(&self.shares).reset(running.map(|overview| {
            let (study, jobs) = (overview.study.id, overview.jobs());
            let Submission { owner, priority, .. } = submissions.remove(&study).unwrap_or_default();
            Demand { study, owner, priority, running: leases.remove(&study).unwrap_or_default(), queued: jobs.queued }
        }));
        self.look_out().await?;
        Ok(studies)
    }

    /// The change is committed whatever happens here, and the next sweep makes up for a failure.
    async fn announce(&self) {
        let _ = self.refresh().await;
        self.news.notify_waiters();
        self.sweep_wanted.notify_one();
    }

    async fn take_back(&self, which: Leased<'_>, setback: Setback, reason: &str) -> Result<u64> {
        let ended = self.store.take_back(which, setback, reason, &self.policy).await?;
        if ended > 0 {
            self.announce().await;
        }
        Ok(ended)
    }

    pub async fn register(&self, worker: &Registration) -> Result<()> {
        self.store.register(worker).await?;
        self.presence.forget(&worker.holder);
        // A confined worker is restarted by a person, any number of times. Any other may be restarted by a supervisor
        // after each time that a job kills it, and that must come to an end.
        let setback = if worker.study.is_some() { Setback::Returned } else { Setback::Lost };
        let reason = "its worker died and was started again";
        self.take_back(Leased::ToEarlierIncarnations(&worker.holder), setback, reason).await?;
        if worker.study.is_none() {
            tracing::info!(worker = ?worker.holder.id, host = ?worker.host, slots = worker.slots, "a worker joined");
        }
        Ok(())
    }

    /// Returns the leases to abandon.
    pub async fn heartbeat(&self, holder: &Holder, held: &[Held], benched: Option<&str>) -> Result<Vec<Lease>> {
        let mut leases = Vec::from_iter(held.iter().map(|held| held.lease));
        if !leases.is_empty() {
            let mut renewed = self.store.renew(holder, held, &self.policy, self.lenient()).await?;
            // An outage may have begun while the statement waited.
            if renewed.len() < leases.len() {
                renewed = self.store.renew(holder, held, &self.policy, self.lenient()).await?;
            }
            leases.retain(|lease| !renewed.contains(lease));
        }
        if !self.presence.hear(holder, benched) {
            self.presence.admit(holder, self.store.touch(holder, benched).await?, benched);
        }
        Ok(leases)
    }

    /// Notes the heartbeat of a worker that holds no lease. Returns false if it needs [`Self::heartbeat`] after all.
    pub fn hear_idle(&self, holder: &Holder, benched: Option<&str>) -> bool {
        self.presence.hear(holder, benched)
    }

    /// Returns whether the runs are recorded.
    pub async fn report(&self, report: &Report) -> Result<bool> {
        let mut reported = self.store.report(report, &self.policy, self.lenient()).await?;
        if matches!(reported, Reported::Stale) {
            // As for a heartbeat.
            reported = self.store.report(report, &self.policy, self.lenient()).await?;
        }
        if matches!(reported, Reported::JobDone(study) if lock(&self.shares).complete(study, report.held.lease)) {
            self.news.notify_waiters();
            self.sweep_wanted.notify_one();
        }
        Ok(!matches!(reported, Reported::Stale))
    }

    pub async fn release(&self, holder: &Holder, held: Held, setback: Setback, reason: &str) -> Result<()> {
        self.take_back(Leased::Under(holder, held, self.lenient()), setback, reason).await.map(drop)
    }

    pub async fn leave(&self, holder: &Holder) -> Result<()> {
        self.store.mark_left(holder).await?;
        self.presence.forget(holder);
        self.take_back(Leased::To(holder), Setback::Returned, "its worker left").await.map(drop)
    }

    pub async fn submit(&self, json: String, submitter: &Submitter, dry_run: bool) -> Result<Submitted> {
        let read = move || {
            let unreadable = |error| Error::Invalid(format!("the study cannot be read: {error}"));
            let study: Study = serde_json::from_str(&json).map_err(unreadable)?;
            study.check().map(|()| Arc::new(study)).map_err(Error::invalid)
        };
        let study = tokio::task::spawn_blocking(read).await??;
        let _turn = self.planning_turns.take(study.results_total()).await;
        let submitted = self.store.submit(study, submitter, dry_run).await?;
        if let Some(kept) = submitted.kept.as_ref().filter(|kept| kept.cancelled) {
            // This stops its running jobs. If it fails, they end by themselves, and the submission stands.
            let _ = self.control(&kept.name.as_str().into(), Action::Cancel, submitter.title()).await;
        }
        self.announce().await;
        Ok(submitted)
    }

    /// `by` names whoever asks for it.
    pub async fn control(&self, study: &StudyKey, action: Action, by: &str) -> Result<ControlReply> {
        let jobs = |jobs| ControlReply { jobs, ..ControlReply::default() };
        let reply = match action {
            Action::Unspecified => return Err(Error::invalid("this coordinator does not know that action")),
            Action::Pause => self.store.steer(study, StudyState::Paused, by).await.map(|_| jobs(0))?,
            Action::Resume => self.store.steer(study, StudyState::Running, by).await.map(|_| jobs(0))?,
            Action::Cancel => {
                let study = self.store.steer(study, StudyState::Cancelled, by).await?;
                jobs(self.take_back(Leased::ForStudy(study), Setback::Returned, "its study was cancelled").await?)
            }
            Action::Retry => jobs(self.store.retry(study).await?),
            Action::Delete => self.store.delete(study).await?,
        };
        self.announce().await;
        Ok(reply)
    }
}
