//! Counting a study's failed jobs by their reason.

use super::sql::{row, sql};
use super::{Store, StudyOverview};
use crate::error::Result;

row! {
    /// The jobs of one dataset that last failed on one worker for one reason.
    pub struct TroubleRow {
        dataset: u32,
        failed_on: String,
        reason: String,
        /// How that attempt ended, as in the table `attempts`.
        outcome: Option<String>,
        jobs: u64,
        /// Those of them that will not be tried again.
        failed: u64,
    }
}

impl Store {
    pub async fn troubles(&self, overview: &StudyOverview) -> Result<Vec<TroubleRow>> {
        if overview.sum(|dataset| dataset.jobs_troubled) == 0 {
            return Ok(Vec::new());
        }
        let count = sql("SELECT dataset, failed_on, reason, outcome, count(*) AS jobs,
                 count(*) FILTER (WHERE state = 'failed') AS failed
             FROM (SELECT dataset, failed_on, reason, state, (
                       SELECT outcome FROM attempts
                       WHERE attempts.study_id = :study AND job = jobs.id AND outcome <> 'returned'
                       ORDER BY attempts.attempt DESC LIMIT 1) AS outcome
                   FROM jobs WHERE study_id = :study AND reason IS NOT NULL) AS troubled
             GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3");
        self.read.rows(count.bind("study", overview.study.id)).await
    }
}
