//! A trainer process for a command that has no coordinator, so that LightGBM cannot take the command down with it.

use std::io;
use std::path::{Path, PathBuf};

use coppice_study::results::Outcome;
use coppice_study::{Job, Run, SplitHash, Toolset};

use super::wire::{Errand, Reply};
use super::{Supervisor, TrainerFailure};
use crate::train::{Engine, Probe};
use crate::{Config, TrainerCommand};

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LocalTrainerError(#[from] TrainerFailure);

/// The running program must serve as a trainer: see [`TrainerCommand::current`](crate::TrainerCommand::current).
pub struct LocalTrainer {
    config: Config,
    toolset: Toolset,
    supervisor: Supervisor,
}

impl LocalTrainer {
    pub fn new(trainer: TrainerCommand, toolset: Toolset) -> io::Result<Self> {
        Ok(Self {
            config: Config { trainer, ..Config::new(PathBuf::new())? },
            toolset,
            supervisor: Supervisor::default(),
        })
    }

    pub fn engine(&self) -> Engine {
        self.config.trainer.engine()
    }

    /// One plain fit on a stored split. Gives what a worker would record for it.
    pub async fn train_plainly(
        &mut self,
        split: (&SplitHash, &Path),
        params: &str,
        trees: u32,
    ) -> Result<Outcome, LocalTrainerError> {
        let errand = Errand::TrainPlainly(vec![Run { params: params.to_owned(), trees: vec![trees] }]);
        let mut outcomes = Vec::new();
        let on_reply = |reply| {
            if let Reply::Finished(results) = reply {
                outcomes.extend(results.by_trees.into_iter().map(|(_, outcome)| outcome));
            }
        };
        // Predicting with a large model is one long step, so no step counts as an endless loop.
        self.supervisor.ask(&self.config, &self.toolset, split, (errand, f64::INFINITY), on_reply).await?;
        Ok(outcomes.pop().unwrap_or_default())
    }

    /// The seconds that this machine takes for a unit of [`Job::cost`], from a few of `jobs` in miniature. They must be
    /// jobs on the stored split, or on another split of the same dataset.
    pub async fn seconds_per_cost(
        &mut self,
        split: (&SplitHash, &Path),
        jobs: &[Job],
    ) -> Result<f64, LocalTrainerError> {
        let mut estimate = 1.0;
        let on_reply = |reply| {
            if let Reply::Estimate(seconds_per_cost) = reply {
                estimate = seconds_per_cost;
            }
        };
        self.supervisor
            .ask(&self.config, &self.toolset, split, (Errand::Estimate(Probe::choose(jobs)), 0.0), on_reply)
            .await?;
        Ok(estimate)
    }
}
