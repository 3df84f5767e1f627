//! What the coordinator does for each request, in our own types.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use coppice_proto::status::StudyState;
use coppice_proto::{Action, Assignment, Claimed, ControlReply, Lease, Submitted};
use coppice_study::results::Publisher;
use coppice_study::{RunResults, SplitHash, Study};
use tokio::sync::Notify;

use crate::access::Gate;
use crate::error::{Error, Result};
use crate::meter::Meter;
use crate::outputs::InProcess;
use crate::policy::Setback;
use crate::shares::Shares;
use crate::store::{Holder, Leased, Registration, Reported, Store, StudyOverview};
use crate::turns::Turns;
use crate::{Config, Options, Policy};

/// A waiting claim looks again this often, for jobs whose backoff has passed or that another coordinator queued.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

pub struct App {
    pub store: Store,
    pub policy: Policy,
    pub gate: Gate,
    pub publisher: Arc<dyn Publisher>,
    pub max_split_bytes: u64,
    pub started: Instant,
    pub health: tonic_health::server::HealthReporter,
    pub planning_turns: Turns,
    pub table_turns: Turns,
    pub analysis_turns: Turns,
    /// Wakes waiting claims.
    pub news: Notify,
    /// Asks the keeper for an early sweep.
    pub sweep: Notify,
    /// By study id and revision.
    pub meters: Mutex<HashMap<(i64, i64), Meter>>,
    /// On the wall clock, which unlike `Instant` goes on while a laptop sleeps.
    pub last_sweep: Mutex<SystemTime>,
    shares: Mutex<Shares>,
    /// Keeps a slow refresh from overwriting the shares of a later one.
    refreshing: tokio::sync::Mutex<()>,
}

pub struct Wish {
    pub holder: Holder,
    pub free_memory: u64,
    pub held: Vec<SplitHash>,
    pub wait: Duration,
    pub knows_none_left: bool,
}

/// No update under these locks can be left half done, so a poisoned one is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl App {
    pub fn new(store: Store, config: &Config, options: &Options, gate: Gate) -> Self {
        Self {
            store,
            policy: config.policy,
            gate,
            publisher: options.publisher.clone().unwrap_or_else(|| Arc::new(InProcess(config.analyzer.clone()))),
            max_split_bytes: config.max_split_bytes,
            started: Instant::now(),
            health: tonic_health::server::HealthReporter::new(),
            planning_turns: Turns::default(),
            table_turns: Turns::default(),
            analysis_turns: Turns::default(),
            news: Notify::new(),
            sweep: Notify::new(),
            meters: Mutex::default(),
            last_sweep: Mutex::new(SystemTime::UNIX_EPOCH),
            shares: Mutex::default(),
            refreshing: tokio::sync::Mutex::default(),
        }
    }

    /// Whether the coordinator or its database has been away, and the leases have not been extended yet.
    fn lenient(&self) -> bool {
        lock(&self.last_sweep).elapsed().is_ok_and(|gap| gap > self.policy.outage())
    }

    /// Reads the unfinished studies, and takes the fair shares from them.
    pub async fn refresh(&self) -> Result<Vec<StudyOverview>> {
        let _turn = self.refreshing.lock().await;
        let studies = self.store.overview(false).await?;
        let running = studies.iter().filter(|own| own.study.state == StudyState::Running);
        lock(&self.shares).reset(running.map(|own| (own.study.id, own.jobs().running, own.jobs().queued)));
        Ok(studies)
    }

    /// The change is committed whatever happens here, and the next sweep makes up for a failure.
    async fn announce(&self) {
        let _ = self.refresh().await;
        self.news.notify_waiters();
        self.sweep.notify_one();
    }

    pub async fn take_back(&self, which: Leased<'_>, setback: Setback, reason: &str) -> Result<u64> {
        let ended = self.store.take_back(which, setback, reason, &self.policy).await?;
        if ended > 0 {
            self.announce().await;
        }
        Ok(ended)
    }

    pub async fn register(&self, worker: &Registration) -> Result<()> {
        self.store.register(worker).await?;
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

    /// It waits in the caller's task, so that it claims nothing more once its client has gone.
    pub async fn claim(self: &Arc<Self>, wish: Wish) -> Result<Claimed> {
        let (until, wish) = (Instant::now() + wish.wait, Arc::new(wish));
        let mut knows_none_left = wish.knows_none_left;
        loop {
            let news = self.news.notified();
            let (app, own) = (self.clone(), wish.clone());
            if let Some(job) = tokio::spawn(async move { app.try_claim(&own).await }).await?? {
                return Ok(Claimed::Job(job));
            }
            let work_left = self.store.has_work_left(&wish.holder).await?;
            let wait = until.saturating_duration_since(Instant::now());
            knows_none_left &= !work_left;
            if !work_left && !knows_none_left {
                self.sweep.notify_one();
                return Ok(Claimed::NoWorkLeft);
            } else if wait.is_zero() {
                return Ok(if work_left { Claimed::Wait } else { Claimed::NoWorkLeft });
            }
            let _ = tokio::time::timeout(wait.min(LOOK_AGAIN), news).await;
        }
    }

    async fn try_claim(&self, wish: &Wish) -> Result<Option<Assignment>> {
        let mut tried = Vec::new();
        loop {
            let Some(study) = lock(&self.shares).reserve(&tried) else { return Ok(None) };
            match self.store.claim(study, &wish.holder, wish.free_memory, &wish.held, &self.policy).await {
                Ok(Some(job)) => return Ok(Some(job)),
                missed => {
                    lock(&self.shares).release(study);
                    missed?;
                    tried.push(study);
                }
            }
        }
    }

    /// Returns the leases to abandon.
    pub async fn heartbeat(
        &self,
        holder: &Holder,
        mut leases: Vec<Lease>,
        benched: Option<&str>,
    ) -> Result<Vec<Lease>> {
        if !leases.is_empty() {
            let mut renewed = self.store.renew(holder, &leases, &self.policy, self.lenient()).await?;
            // An outage may have begun while the statement waited.
            if renewed.len() < leases.len() {
                renewed = self.store.renew(holder, &leases, &self.policy, self.lenient()).await?;
            }
            leases.retain(|lease| !renewed.contains(lease));
        }
        self.store.touch(holder, benched).await.map(|()| leases)
    }

    /// Returns whether the runs are recorded.
    pub async fn report(&self, holder: &Holder, lease: Lease, runs: &[RunResults]) -> Result<bool> {
        let mut reported = self.store.report(holder, lease, runs, &self.policy, self.lenient()).await?;
        if matches!(reported, Reported::Stale) {
            // As for a heartbeat.
            reported = self.store.report(holder, lease, runs, &self.policy, self.lenient()).await?;
        }
        if matches!(reported, Reported::JobDone(study) if lock(&self.shares).complete(study)) {
            self.news.notify_waiters();
            self.sweep.notify_one();
        }
        Ok(!matches!(reported, Reported::Stale))
    }

    pub async fn release(&self, holder: &Holder, lease: Lease, setback: Setback, reason: &str) -> Result<()> {
        self.take_back(Leased::Under(holder, lease, self.lenient()), setback, reason).await.map(drop)
    }

    pub async fn leave(&self, holder: &Holder) -> Result<()> {
        self.store.mark_left(holder).await?;
        self.take_back(Leased::To(holder), Setback::Returned, "its worker left").await.map(drop)
    }

    pub async fn submit(&self, json: String, dry_run: bool) -> Result<Submitted> {
        let read = move || {
            let unreadable = |error| Error::Invalid(format!("the study cannot be read: {error}"));
            let study: Study = serde_json::from_str(&json).map_err(unreadable)?;
            study.check().map(|()| Arc::new(study)).map_err(Error::invalid)
        };
        let study = tokio::task::spawn_blocking(read).await??;
        let _turn = self.planning_turns.take(study.results_total()).await;
        let submitted = self.store.submit(study, dry_run).await?;
        self.announce().await;
        Ok(submitted)
    }

    pub async fn control(&self, name: &str, action: Action) -> Result<ControlReply> {
        let jobs = |jobs| ControlReply { jobs, ..ControlReply::default() };
        let reply = match action {
            Action::Unspecified => return Err(Error::invalid("this coordinator does not know that action")),
            Action::Pause => self.store.steer(name, StudyState::Paused).await.map(|_| jobs(0))?,
            Action::Resume => self.store.steer(name, StudyState::Running).await.map(|_| jobs(0))?,
            Action::Cancel => {
                let study = self.store.steer(name, StudyState::Cancelled).await?;
                jobs(self.take_back(Leased::ForStudy(study), Setback::Returned, "its study was cancelled").await?)
            }
            Action::Retry => jobs(self.store.retry(name).await?),
            Action::Delete => self.store.delete(name).await?,
        };
        self.announce().await;
        Ok(reply)
    }
}
