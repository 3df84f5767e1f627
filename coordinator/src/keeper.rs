//! The periodic work: expiring leases, sampling progress, and starting the analysis of a study whose jobs have ended.

use std::time::{Duration, Instant};

use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::error::Result;
use crate::outputs::Conclusions;
use crate::services::Services;

const FORGET_WORKERS_AFTER: Duration = Duration::from_secs(86_400);
const TIDY_EVERY: Duration = Duration::from_secs(60);
/// Keeps a crowd of early wake-ups from becoming a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);

pub struct Keeper {
    services: Services,
    tidied: Option<Instant>,
    conclusions: Conclusions,
}

impl Keeper {
    pub fn new(services: Services) -> Self {
        Self { services, tidied: None, conclusions: Conclusions::default() }
    }

    pub async fn run(mut self, reporter: HealthReporter) {
        let mut was_well = true;
        loop {
            self.services.scheduler.sweep_is_due().await;
            let outcome = self.tick().await;
            let health = self.services.store.health();
            health.sweep_ended(&outcome);
            let trouble = health.trouble();
            if trouble.is_none() != was_well {
                was_well = trouble.is_none();
                let status = if was_well { ServingStatus::Serving } else { ServingStatus::NotServing };
                reporter.set_service_status("", status).await;
                match trouble {
                    None => tracing::info!("the database is back"),
                    Some(trouble) => tracing::warn!("the coordinator is waiting, because {trouble}"),
                }
            }
            tokio::time::sleep(SHORTEST_PAUSE).await;
        }
    }

    pub async fn tick(&mut self) -> Result<()> {
        let Services { store, scheduler, outputs, monitor, transfers, .. } = &self.services;
        let studies = scheduler.sweep().await?;
        monitor.sample(&studies);
        outputs.previews.tidy();
        self.conclusions.keep_up_with(studies, outputs);
        if self.tidied.is_none_or(|then| then.elapsed() > TIDY_EVERY) {
            transfers.forget_idle();
            store.free_checkpoints().await?;
            store.forget_workers(FORGET_WORKERS_AFTER).await?;
            self.tidied = Some(Instant::now());
        }
        Ok(())
    }
}
