//! What the coordinator does for each request, in our own types.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use coppice_proto::status::StudyState;
use coppice_proto::{Action, ControlReply, Lease, Receipt};
use coppice_study::Study;
use coppice_study::results::Publisher;
use tokio::sync::Notify;

use crate::access::Gate;
use crate::claims::Lookout;
use crate::error::{Error, Result};
use crate::meter::Meter;
use crate::outputs::InProcess;
use crate::policy::Setback;
use crate::presence::Presence;
use crate::previews::Previews;
use crate::shares::{Demand, Shares};
use crate::store::{Holder, Leased, Registration, Report, Reported, Store, StudyOverview, Submission};
use crate::succession::Submitter;
use crate::sync::lock;
use crate::transfers::Transfers;
use crate::turns::Turns;
use crate::usage::Usage;
use crate::{Config, Options, Policy};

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
    pub shares: Mutex<Shares>,
    pub lookout: Lookout,
    pub presence: Presence,
    pub transfers: Transfers,
    pub checkpoint_every: Duration,
    pub usage: Usage,
    pub previews: Previews,
    /// Keeps a slow refresh from overwriting the shares of a later one.
    refreshing: tokio::sync::Mutex<()>,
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
            usage: Usage::default(),
            previews: Previews::default(),
            shares: Mutex::default(),
            lookout: Lookout::default(),
            presence: Presence::default(),
            transfers: Transfers::default(),
            checkpoint_every: options.checkpoint_every,
            refreshing: tokio::sync::Mutex::default(),
        }
    }

    /// Whether the coordinator or its database has been away, and the leases have not been extended yet.
    pub fn lenient(&self) -> bool {
        lock(&self.last_sweep).elapsed().is_ok_and(|gap| gap > self.policy.outage())
    }

    /// A sentence with the database's own words, while it cannot be written or reached.
    pub fn database_trouble(&self) -> Option<String> {
        let words = self.store.health().trouble()?;
        Some(format!("the database cannot be written: {words}"))
    }

    /// Reads the unfinished studies, and takes the fair shares from them.
    pub async fn refresh(&self) -> Result<Vec<StudyOverview>> {
        let _turn = self.refreshing.lock().await;
        let studies = self.store.overview(false).await?;
        let running = studies.iter().filter(|overview| overview.study.state == StudyState::Running);
        let mut submissions = self.store.submissions().await?;
        lock(&self.shares).reset(running.map(|overview| {
            let (study, jobs) = (overview.study.id, overview.jobs());
            let Submission { owner, priority, .. } = submissions.remove(&study).unwrap_or_default();
            Demand { study, owner, priority, running: jobs.running, queued: jobs.queued }
        }));
        self.look_out().await?;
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
        if !self.presence.hear(holder, benched) {
            self.presence.admit(holder, self.store.touch(holder, benched).await?, benched);
        }
        Ok(leases)
    }

    /// Stores the heartbeats since the last call.
    pub async fn store_sightings(&self) -> Result<()> {
        let sightings = self.presence.take_sightings();
        self.presence.keep_confirmed(&sightings, self.store.touch_all(&sightings).await?);
        Ok(())
    }

    /// Returns whether the runs are recorded.
    pub async fn report(&self, report: &Report) -> Result<bool> {
        let mut reported = self.store.report(report, &self.policy, self.lenient()).await?;
        if matches!(reported, Reported::Stale) {
            // As for a heartbeat.
            reported = self.store.report(report, &self.policy, self.lenient()).await?;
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
        self.presence.forget(holder);
        self.take_back(Leased::To(holder), Setback::Returned, "its worker left").await.map(drop)
    }

    pub async fn submit(&self, json: String, submitter: &Submitter, dry_run: bool) -> Result<Receipt> {
        let read = move || {
            let unreadable = |error| Error::Invalid(format!("the study cannot be read: {error}"));
            let study: Study = serde_json::from_str(&json).map_err(unreadable)?;
            study.check().map(|()| Arc::new(study)).map_err(Error::invalid)
        };
        let study = tokio::task::spawn_blocking(read).await??;
        let _turn = self.planning_turns.take(study.results_total()).await;
        let receipt = self.store.submit(study, submitter, dry_run).await?;
        if let Some(kept) = receipt.kept.as_ref().filter(|kept| kept.cancelled) {
            // This stops its running jobs. If it fails, they end by themselves, and the submission stands.
            let _ = self.control(&kept.name, Action::Cancel).await;
        }
        self.announce().await;
        Ok(receipt)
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
            Action::Delete => self.store.delete(name).await.inspect(|_| self.transfers.forget_copies())?,
        };
        self.announce().await;
        Ok(reply)
    }
}
