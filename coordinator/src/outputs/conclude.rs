//! Ending a study whose jobs have all ended.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use coppice_proto::status::StudyState;
use coppice_study::results::{AnalysisFailure, FailureKind, OutputFile};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::Outputs;
use super::making::{Analysed, Tables};
use crate::error::{Error, Result};
use crate::store::{StudyOverview, StudyRow};

/// An analysis that was started this often without ending is given up.
const MOST_ANALYSES: u32 = 5;
/// Larger tables are written afresh for each export. Stored, they would double the database, in one long commit.
const MOST_STORED_TABLE_BYTES: u64 = 64 << 20;
const ASK_DATABASE_AGAIN_AFTER: Duration = Duration::from_secs(2);

/// The analyses under way, by study id. Dropping this ends them.
#[derive(Default)]
pub struct Conclusions(HashMap<i64, Conclusion>);

struct Conclusion {
    revision: i64,
    stale: CancellationToken,
    task: AbortOnDropHandle<()>,
}

impl Conclusions {
    /// Starts the analysis of each study whose jobs have ended, and stops that of any study that has changed.
    pub fn keep_up_with(&mut self, mut studies: Vec<StudyOverview>, outputs: &Arc<Outputs>) {
        studies.retain(|overview| {
            let jobs = overview.jobs();
            overview.study.state == StudyState::Running && jobs.queued + jobs.running == 0
        });
        self.0.retain(|_, conclusion| !conclusion.task.is_finished());
        for (&id, conclusion) in &self.0 {
            if !studies.iter().any(|ended| ended.study.id == id && ended.study.revision == conclusion.revision) {
                conclusion.stale.cancel();
            }
        }
        for StudyOverview { study, .. } in studies {
            self.0.entry(study.id).or_insert_with(|| {
                let (revision, stale) = (study.revision, CancellationToken::new());
                let task = AbortOnDropHandle::new(tokio::spawn(outputs.clone().conclude(study, stale.clone())));
                Conclusion { revision, stale, task }
            });
        }
    }
}

impl Outputs {
    /// Makes and stores the study's files, and marks it finished. `stale` is cancelled if the study changes meanwhile.
    #[tracing::instrument(name = "study", level = "warn", skip_all, fields(name = ?study.name))]
    async fn conclude(self: Arc<Self>, study: StudyRow, stale: CancellationToken) {
        match self.try_to_conclude(&study, &stale).await {
            Ok(()) | Err(Error::Changed) => {}
            Err(error) => tracing::warn!("the analysis will start again, because {error}"),
        }
    }

    async fn try_to_conclude(&self, study: &StudyRow, stale: &CancellationToken) -> Result<()> {
        let made = match self.store.begin_analysis(study).await? {
            None => return Ok(()),
            Some(..=MOST_ANALYSES) => stale.run_until_cancelled(self.make(study)).await.ok_or(Error::Changed)?,
            Some(_) => {
                let failure = FailureKind::Interrupted.because(format!("it was cut short {MOST_ANALYSES} times"));
                return self.finish(study, &[], Some(&failure)).await;
            }
        };
        match made {
            Ok((tables, Ok(analysis))) => {
                self.finish(study, &[worth_storing(&tables)?, &analysis].concat(), None).await
            }
            // A signal to the whole service reaches the analysis too, and the next coordinator should repeat it.
            Ok((_, Err(failure))) if failure.kind == FailureKind::Interrupted => Err(Error::Analysis(failure.cause)),
            Ok((tables, Err(failure))) => self.finish(study, worth_storing(&tables)?, Some(&failure)).await,
            Err(error) if error.code() == tonic::Code::Unavailable => Err(error),
            Err(error) => self.finish(study, &[], Some(&FailureKind::Crashed.because(error.to_string()))).await,
        }
    }

    async fn make(&self, study: &StudyRow) -> Result<(Tables, Analysed)> {
        self.analyse(outlast_outage(|| self.write_tables(study)).await?).await
    }

    async fn finish(&self, study: &StudyRow, files: &[OutputFile], failure: Option<&AnalysisFailure>) -> Result<()> {
        let is_finished = outlast_outage(|| self.store.finish(study, files, failure)).await?;
        if let (true, Some(failure)) = (is_finished, failure) {
            tracing::warn!(cause = ?failure.cause, "the analysis failed; the results are safe");
        }
        Ok(())
    }
}

fn worth_storing(tables: &Tables) -> Result<&[OutputFile]> {
    let sizes = tables.files.iter().map(|file| file.location.metadata().map(|about| about.len()));
    Ok(if sizes.sum::<std::io::Result<u64>>()? <= MOST_STORED_TABLE_BYTES { &tables.files } else { &[] })
}

/// Waits here for the database, so that its outage does not use up the study's analyses.
async fn outlast_outage<T, Step: Future<Output = Result<T>>>(step: impl Fn() -> Step) -> Result<T> {
    let pauses = ConstantBuilder::new().with_delay(ASK_DATABASE_AGAIN_AFTER).without_max_times();
    step.retry(pauses).when(|error| matches!(error, Error::Database(_))).await
}
