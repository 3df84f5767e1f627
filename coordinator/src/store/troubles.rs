//! Counting a study's failed jobs by their reason.

use super::sql::{Cell, row, sql};
use super::{Store, StudyOverview};
use crate::error::Result;
use crate::policy::Setback;

row! {
    /// The jobs of one dataset that last failed on one worker for one reason.
    pub struct TroubleRow {
        dataset: u32,
        failed_on: String,
        reason: String,
        ending: Setback,
        jobs: u64,
        /// Those of them that will not be tried again.
        failed: u64,
    }
}

impl Cell for Setback {
    fn read(row: &sqlx::any::AnyRow, column: usize) -> sqlx::Result<Self> {
        let name = Option::<String>::read(row, column)?;
        Ok(Self::ALL.into_iter().find(|setback| name.as_deref() == Some(setback.name())).unwrap_or(Self::Failed))
    }
}

impl Store {
    pub async fn troubles(&self, overview: &StudyOverview) -> Result<Vec<TroubleRow>> {
        if overview.sum(|dataset| dataset.jobs_troubled) == 0 {
            return Ok(Vec::new());
        }
        let count = sql("SELECT dataset, failed_on, reason, ending, count(*) AS jobs,
                 count(*) FILTER (WHERE state = 'failed') AS failed
             FROM (SELECT dataset, failed_on, reason, state, (
                       SELECT COALESCE(ending, outcome) FROM attempts
                       WHERE attempts.study_id = :study AND job = jobs.id AND outcome <> 'returned'
                       ORDER BY attempts.attempt DESC LIMIT 1) AS ending
                   FROM jobs WHERE study_id = :study AND reason IS NOT NULL) AS troubled
             GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3");
        self.read.rows(count.bind("study", overview.study.id)).await
    }
}
