//! The periodic work: expiring leases, sampling progress, and starting the analysis of a study whose jobs have ended.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use coppice_proto::status::StudyState;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

use crate::app::App;
use crate::error::Result;
use crate::meter::{Meter, Sample};
use crate::policy::Setback;
use crate::store::{Leased, StudyOverview};
use crate::sync::lock;

const FORGET_WORKERS_AFTER: Duration = Duration::from_secs(86_400);
const TIDY_EVERY: Duration = Duration::from_secs(60);
/// Keeps a crowd of early wake-ups from becoming a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);

pub struct Keeper {
    app: Arc<App>,
    /// The database's clock at the last sweep.
    swept_at: Option<i64>,
    tidied: Option<Instant>,
    /// By study id.
    analyses: HashMap<i64, Analysis>,
}

struct Analysis {
    revision: i64,
    stale: CancellationToken,
    task: JoinHandle<()>,
}

impl Keeper {
    pub fn new(app: Arc<App>) -> Self {
        Self { app, swept_at: None, tidied: None, analyses: HashMap::new() }
    }

    pub async fn run(mut self) {
        let mut was_well = true;
        loop {
            let _ = tokio::time::timeout(self.app.policy.tick(), self.app.sweep.notified()).await;
            let outcome = self.tick().await;
            self.app.store.health().sweep_ended(&outcome);
            let trouble = self.app.database_trouble();
            if trouble.is_none() != was_well {
                was_well = trouble.is_none();
                let health = if was_well { ServingStatus::Serving } else { ServingStatus::NotServing };
                self.app.health.set_service_status("", health).await;
                match trouble {
                    None => tracing::info!("the database is back"),
                    Some(trouble) => tracing::warn!("the coordinator is waiting, because {trouble}"),
                }
            }
            tokio::time::sleep(SHORTEST_PAUSE).await;
        }
    }

    pub async fn tick(&mut self) -> Result<()> {
        let app = self.app.clone();
        let now = app.store.now().await?;
        // This writes even when no worker has called, so a read-only database fails every sweep.
        app.store_sightings().await?;
        let was_away =
            self.swept_at.is_none_or(|then| u128::from(now.abs_diff(then)) > app.policy.outage().as_millis());
        if was_away || app.store.health().refusal().is_some() {
            // Nobody could renew while the coordinator or its database was away, so wait one lease before any expires.
            app.store.extend_leases(&app.policy).await?;
        } else {
            // Against the time just read, in case this process is frozen before the statement runs.
            app.take_back(Leased::Until(now), Setback::Lost, "its worker stopped answering").await?;
        }
        self.swept_at = Some(now);
        *lock(&app.last_sweep) = SystemTime::now();
        let studies = app.refresh().await?;
        self.sample(&studies);
        app.previews.tidy();
        self.conclude(studies);
        if self.tidied.is_none_or(|then| then.elapsed() > TIDY_EVERY) {
            app.transfers.forget_idle();
            app.store.free_checkpoints().await?;
            app.store.forget_workers(FORGET_WORKERS_AFTER).await?;
            self.tidied = Some(Instant::now());
        }
        Ok(())
    }

    /// Starts the analysis of each study whose jobs have ended, and stops that of any study that has changed.
    fn conclude(&mut self, mut studies: Vec<StudyOverview>) {
        studies.retain(|overview| {
            let jobs = overview.jobs();
            overview.study.state == StudyState::Running && jobs.queued + jobs.running == 0
        });
        self.analyses.retain(|_, analysis| !analysis.task.is_finished());
        for (&id, analysis) in &self.analyses {
            if !studies.iter().any(|ended| ended.study.id == id && ended.study.revision == analysis.revision) {
                analysis.stale.cancel();
            }
        }
        for StudyOverview { study, .. } in studies {
            self.analyses.entry(study.id).or_insert_with(|| {
                let (revision, stale) = (study.revision, CancellationToken::new());
                Analysis { revision, task: tokio::spawn(self.app.clone().conclude(study, stale.clone())), stale }
            });
        }
    }

    fn sample(&self, studies: &[StudyOverview]) {
        let seconds = self.app.started.elapsed().as_secs_f64();
        let mut meters = lock(&self.app.meters);
        let mut previous = std::mem::take(&mut *meters);
        let lab_is_busy = studies.iter().any(|overview| overview.jobs().running > 0);
        for overview in studies {
            let results = overview.sum(|dataset| dataset.results_done) as f64;
            let sample = Sample { seconds, results };
            let key = (overview.study.id, overview.study.revision);
            let mut meter = previous.remove(&key).unwrap_or_else(|| Meter::new(sample));
            meter
                .add(sample, overview.jobs().running > 0 || lab_is_busy && overview.study.state == StudyState::Running);
            meters.insert(key, meter);
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.analyses.values().for_each(|analysis| analysis.task.abort());
    }
}
