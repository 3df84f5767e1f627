//! Claiming a job.

use coppice_learner::LIGHTGBM_VERSION;
use coppice_proto::{Assignment, Lease, Offer};
use coppice_study::Run;

use super::Store;
use super::leases::{Holder, JOB_COLUMNS, Job, Settled};
use super::sql::{FromRow, row, sql};
use super::workers::has_tools;
use crate::Policy;
use crate::error::Result;

/// A queued job that this worker may take now.
///
/// After a crash or a loss a job holds out for another worker, if there is one that could take it. A worker gets at
/// most one job that has lost two workers, so that a job that kills its worker does not take others down for ever.
fn takeable() -> String {
    let other_has_tools = has_tools("other");
    format!("state = 'queued' AND study_id = :study AND memory <= :free AND not_before <= :now
    AND (failed_on <> :worker OR not_before + :patience <= :now OR NOT EXISTS (
        SELECT 1 FROM workers AS other, studies
        WHERE studies.id = :study AND other.id <> :worker AND other.has_left = 0 AND other.benched IS NULL AND other.last_seen + :lease > :now
            AND other.memory >= queued.memory
            AND COALESCE(other.study, studies.name) = studies.name AND {other_has_tools}))
    AND (losses < 2 OR NOT EXISTS (
        SELECT 1 FROM jobs AS held WHERE held.state = 'running' AND held.worker = :worker AND held.losses >= 2))")
}

row! {
    struct Extra {
        study_name: String,
        dataset_name: String,
        /// Its runs whose first tree count is recorded. Nearly always none.
        touched: i64,
    }
}

struct ClaimedJob(Job, Extra);

impl FromRow for ClaimedJob {
    fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
        Ok(Self(Job::from_row(row)?, Extra::from_row(row)?))
    }
}

impl Store {
    /// Leases the study's next job, or its next on a split that the worker holds.
    pub async fn claim(
        &self,
        study: i64,
        holder: &Holder,
        offer: &Offer,
        policy: &Policy,
    ) -> Result<Option<Assignment>> {
        let (takeable, has_tools) = (takeable(), has_tools("workers"));
        let claim = sql(format!(
            "UPDATE jobs SET state = 'running', attempt = attempt + 1, worker = :worker, incarnation = :incarnation,
                 started = :now, deadline = :now + :lease, busy_ms = 0, reported_ms = 0,
                 leased_cost = run_cost * runs_left
             WHERE id = CASE WHEN EXISTS (
                 SELECT 1 FROM studies, workers
                 WHERE studies.id = :study AND studies.state = 'running' AND {has_tools}
                     AND workers.id = :worker AND workers.incarnation = :incarnation AND workers.has_left = 0
                     AND workers.lightgbm = :lightgbm AND COALESCE(workers.study, studies.name) = studies.name)
             THEN COALESCE(
                 (SELECT id FROM jobs AS queued WHERE {takeable} AND split = (
                      SELECT cached.value ->> 0 FROM :cached AS cached
                      WHERE (SELECT turn FROM jobs
                             WHERE state = 'queued' AND split = cached.value ->> 0 AND study_id = :study
                             ORDER BY turn LIMIT 1) IS NOT NULL
                      LIMIT 1)
                  ORDER BY turn LIMIT 1 :skip_locked),
                 (SELECT id FROM jobs AS queued WHERE {takeable} ORDER BY turn LIMIT 1 :skip_locked)) END
             RETURNING {JOB_COLUMNS}, (SELECT name FROM studies WHERE studies.id = :study) AS study_name,
                 (SELECT name FROM datasets WHERE datasets.study_id = :study AND datasets.dataset = jobs.dataset)
                     AS dataset_name,
                 (SELECT count(*) FROM :each(jobs.runs) AS pending WHERE pending.value ->> 'key' IS NULL OR (
                      SELECT 1 FROM results WHERE results.split = jobs.split
                          AND results.lightgbm = (SELECT lightgbm FROM studies WHERE studies.id = :study)
                          AND run = pending.value ->> 'key' AND trees = CAST(pending.value -> 'trees' ->> 0 AS BIGINT)
                  ) = 1) AS touched"
        ));
        let claim =
            holder.bind(claim).bind("study", study).bind("free", offer.free_memory).bind("lightgbm", LIGHTGBM_VERSION);
        let claim = claim.bind("lease", policy.lease).bind("patience", policy.patience());
        let claim = claim.table("cached", offer.splits.iter().map(|split| [split]));
        while let Some(ClaimedJob(mut job, extra)) = self.write.row(claim.clone()).await? {
            // Another dataset or study with the same split may have recorded some of its runs since it was planned.
            if extra.touched > 0 && !self.skip_recorded(&mut job, policy).await? {
                continue;
            }
            let assignment = Assignment {
                lease: Lease { job: job.id, attempt: job.attempt },
                study: extra.study_name,
                dataset: extra.dataset_name,
                repeat: job.repeat,
                split: job.split.clone(),
                toolset: Box::new(job.toolset.clone()),
                cost: job.run_cost * job.runs.len() as f64,
                memory: job.memory,
                runs: job.runs.iter().map(|run| Run { params: run.params.clone(), trees: run.trees.clone() }).collect(),
            };
            self.recent.keep(holder, job);
            return Ok(Some(assignment));
        }
        Ok(None)
    }

    /// Settles the runs that are recorded already. Returns whether the job is still leased, with runs left.
    async fn skip_recorded(&self, job: &mut Job, policy: &Policy) -> Result<bool> {
        let recorded =
            self.counts_of_runs(&job.split, &job.toolset, job.runs.iter().map(|run| &*run.params).collect()).await?;
        let had: Vec<_> = job.runs.extract_if(.., |run| recorded.has(&run.params, &run.trees)).collect();
        if had.is_empty() {
            return Ok(true);
        }
        let mut settled = Settled::default();
        had.into_iter().for_each(|mut run| settled.progress += run.take(|_| true));
        Ok(self.settle(job, settled, policy, true).await? && !job.runs.is_empty())
    }
}
