//! Renewing and ending leases. Each change is one guarded statement that names the attempt and checks the deadline.
//!
//! `lenient` waives the deadline. It is set from an outage of the coordinator's own until every lease has been extended.

use std::collections::HashMap;
use std::sync::Mutex;

use coppice_proto::{Held, Lease};
use coppice_study::{Run, RunResults, SplitHash, Toolset};

use super::Store;
use super::pending::{PendingRun, Progress};
use super::results::{outcome_to_json, run_key, to_json};
use super::sql::{Sql, row, sql};
use crate::error::{Error, Result};
use crate::policy::{Policy, Setback, Strikes};
use crate::sync::lock;

/// One process of one worker.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Holder {
    pub id: String,
    pub incarnation: String,
}

impl Holder {
    pub(super) fn bind(&self, sql: Sql) -> Sql {
        sql.bind("worker", &self.id).bind("incarnation", &self.incarnation)
    }
}

row! {
    pub struct Job {
        id: i64,
        study_id: i64,
        dataset: i64,
        repeat: u32,
        split: SplitHash,
        toolset: Toolset,
        memory: u64,
        run_cost: f64,
        attempt: u32,
        worker: String,
        started: i64,
        crashes: u32,
        losses: u32,
        reports: i64,
        busy_ms: u64,
        runs: Vec<PendingRun>,
    }
}

row! {
    struct LeaseRow {
        study_id: i64,
        id: i64,
        attempt: u32,
    }
}

pub(super) const JOB_COLUMNS: &str = "id, study_id, dataset, repeat, split, memory, run_cost, attempt, worker, started, crashes, losses, reports, \
    busy_ms, runs, (SELECT lightgbm FROM studies WHERE studies.id = study_id) AS toolset";

/// Jobs as this coordinator last left them, which saves a report from reading its job first. The guard of
/// [`Store::settle`] catches one that is out of date.
#[derive(Default)]
pub(super) struct RecentJobs(Mutex<HashMap<(Holder, Lease), Job>>);

impl RecentJobs {
    /// Leases that end some other way leave their jobs here, so it starts afresh at this size.
    const MOST: usize = 4096;

    pub fn keep(&self, holder: &Holder, job: Job) {
        let mut jobs = lock(&self.0);
        if jobs.len() >= Self::MOST {
            jobs.clear();
        }
        jobs.insert((holder.clone(), Lease { job: job.id, attempt: job.attempt }), job);
    }

    fn take(&self, holder: &Holder, lease: Lease) -> Option<Job> {
        lock(&self.0).remove(&(holder.clone(), lease))
    }
}

/// Which running jobs to take back.
#[derive(Clone, Copy)]
pub enum Leased<'a> {
    /// Its deadline is not checked if the flag is set.
    Under(&'a Holder, Held, bool),
    To(&'a Holder),
    ToEarlierIncarnations(&'a Holder),
    ForStudy(i64),
    /// Those whose deadline is before this time.
    Until(i64),
}

pub struct Report {
    pub holder: Holder,
    pub held: Held,
    pub runs: Vec<RunResults>,
}

/// What one commit takes off a job.
#[derive(Default)]
pub(super) struct Settled<'a> {
    pub progress: Progress,
    /// Those that are to be stored.
    pub results: Vec<&'a RunResults>,
}

pub enum Reported {
    /// The lease is gone, and nothing was changed.
    Stale,
    Recorded,
    /// That was the last run of a job of this study.
    JobDone(i64),
}

/// Not `state = 'running'`, so that the planner looks the job up by its id and not in the index of all running jobs.
pub(super) const RUNNING: &str = "state NOT IN ('queued', 'done', 'failed')";

pub(super) const IN_TIME: &str = "(deadline >= :now OR :lenient = 1)";

const LOG_ATTEMPT: &str = "INSERT INTO attempts
    SELECT :study, :job, :attempt, :holder, :started, :now, :outcome, :reason, :ending, :now - :started - :busy FROM guard";

impl Job {
    /// For [`LOG_ATTEMPT`]. Without a setback, the job is done.
    fn bind(&self, sql: Sql, setback: Option<Setback>, reason: Option<&str>) -> Sql {
        let outcome = setback.map_or("done", |setback| setback.counts_as().name());
        let sql = sql.bind("ending", setback.map(Setback::name)).bind("busy", self.busy_ms);
        let sql = sql.bind("study", self.study_id).bind("job", self.id).bind("attempt", self.attempt);
        sql.bind("holder", &self.worker).bind("started", self.started).bind("outcome", outcome).bind("reason", reason)
    }
}

impl Store {
    /// Returns the leases that were renewed.
    pub async fn renew(&self, holder: &Holder, leases: &[Held], policy: &Policy, lenient: bool) -> Result<Vec<Lease>> {
        let renew = sql(format!(
            "UPDATE jobs SET deadline = :now + :lease,
                 busy_ms = (SELECT max(CAST(value ->> 2 AS BIGINT)) FROM :leases WHERE CAST(value ->> 0 AS BIGINT) = jobs.id)
             WHERE state = 'running' AND worker = :worker AND incarnation = :incarnation AND {IN_TIME}
                 AND (id, attempt) IN (SELECT CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT) FROM :leases)
             RETURNING id, attempt"
        ));
        let renew = holder.bind(renew).bind("lease", policy.lease).bind("lenient", u32::from(lenient));
        let rows = leases.iter().map(|Held { lease, busy }| (lease.job, lease.attempt, busy.as_millis() as u64));
        let renewed = self.pulse.rows(renew.table("leases", rows)).await?;
        Ok(renewed.into_iter().map(|(job, attempt)| Lease { job, attempt }).collect())
    }

    /// Those of the running jobs, by study id.
    pub async fn leases(&self) -> Result<HashMap<i64, Vec<Lease>>> {
        let mut leases: HashMap<_, Vec<_>> = HashMap::new();
        for row in
            self.read.rows::<LeaseRow>(sql("SELECT study_id, id, attempt FROM jobs WHERE state = 'running'")).await?
        {
            leases.entry(row.study_id).or_default().push(Lease { job: row.id, attempt: row.attempt });
        }
        Ok(leases)
    }

    /// Gives every lease its full time again.
    pub async fn extend_leases(&self, policy: &Policy) -> Result<()> {
        // A row that is locked is being renewed or ended, and waiting for it could deadlock with a heartbeat.
        let extend = sql("UPDATE jobs SET deadline = :now + :lease WHERE id IN (
                              SELECT id FROM jobs WHERE state = 'running' AND deadline < :now + :lease :skip_locked)");
        self.pulse.run(extend.bind("lease", policy.lease)).await
    }

    pub async fn report(&self, report: &Report, policy: &Policy, lenient: bool) -> Result<Reported> {
        let (holder, lease) = (&report.holder, report.held.lease);
        let find = sql(format!(
            "SELECT {JOB_COLUMNS} FROM jobs
             WHERE id = :job AND attempt = :attempt AND worker = :worker AND incarnation = :incarnation
                 AND (state = 'done' OR {RUNNING} AND {IN_TIME})"
        ));
        let find = holder.bind(find).bind("job", lease.job).bind("attempt", lease.attempt);
        let find = find.bind("lenient", u32::from(lenient));
        // It goes round again when another report on the same lease gets in between.
        loop {
            let found = match self.recent.take(holder, lease) {
                None => self.read.row::<Job>(find.clone()).await?,
                recent => recent,
            };
            let Some(mut job) = found else { return Ok(Reported::Stale) };
            job.busy_ms = report.held.busy.as_millis() as u64;
            let (mut settled, mut resent) = (Settled::default(), Vec::new());
            for run in &report.runs {
                let mut counts = tree_counts(run);
                if let Some(pending) = job.runs.iter_mut().find(|pending| pending.params == run.params) {
                    let asked: Vec<u32> =
                        counts.extract_if(.., |count| pending.trees.binary_search(count).is_ok()).collect();
                    settled.progress += pending.take(|trees| asked.binary_search(&trees).is_ok());
                    settled.results.extend((!asked.is_empty()).then_some(run));
                    job.runs.retain(|pending| !pending.trees.is_empty());
                }
                resent.extend((!counts.is_empty()).then(|| Run { params: run.params.clone(), trees: counts }));
            }
            self.check_resent(&job, &resent).await?;
            if settled.results.is_empty() {
                return Ok(Reported::Recorded);
            }
            match self.settle(&mut job, settled, policy, lenient).await? {
                true if job.runs.is_empty() => return Ok(Reported::JobDone(job.study_id)),
                true => {
                    self.recent.keep(holder, job);
                    return Ok(Reported::Recorded);
                }
                false => {}
            }
        }
    }

    /// Acknowledging a result that is neither asked for nor recorded would lose it.
    async fn check_resent(&self, job: &Job, runs: &[Run]) -> Result<()> {
        if runs.is_empty() {
            return Ok(());
        }
        let recorded =
            self.counts_of_runs(&job.split, &job.toolset, runs.iter().map(|run| &*run.params).collect()).await?;
        let stray = runs.iter().find(|run| !recorded.has(&run.params, &run.trees));
        stray.map_or(Ok(()), |run| {
            Err(Error::Invalid(format!("the reported run {:?} is not part of the job", run.params)))
        })
    }

    /// Stores the job, which lists only what is left by now, with the results and the new counters in the same commit.
    /// Returns false if the job has changed since it was read.
    pub(super) async fn settle(
        &self,
        job: &mut Job,
        settled: Settled<'_>,
        policy: &Policy,
        lenient: bool,
    ) -> Result<bool> {
        let cost = job.run_cost * settled.progress.runs;
        let done = job.runs.is_empty();
        let guard = sql(format!(
            "UPDATE jobs SET state = :state, runs = :runs, runs_left = :left, losses = 0, deadline = :now + :lease,
                 reports = reports + 1, busy_ms = :busy, reported_ms = :busy,
                 reason = CASE WHEN :left > 0 THEN reason END
             WHERE id = :job AND attempt = :attempt AND reports = :before AND {RUNNING} AND {IN_TIME}"
        ));
        let results = settled.results.iter().flat_map(|run| {
            let key = run_key(&run.params);
            run.by_trees.iter().map(move |(trees, outcome)| (key.clone(), trees, &run.params, outcome_to_json(outcome)))
        });
        let guard = job
            .bind(guard, None, None)
            .bind("state", if done { "done" } else { "running" })
            .bind("runs", &to_json(&job.runs))
            .bind("left", job.runs.len())
            .bind("before", job.reports)
            .bind("lease", policy.lease)
            .bind("lenient", u32::from(lenient))
            .bind("dataset", job.dataset)
            .bind("rows", settled.progress.rows)
            .bind("cost", cost)
            .bind("done", u32::from(done))
            .bind("split", job.split.as_str())
            .bind("lightgbm", &job.toolset.to_string())
            .table("results", results);
        let followers = [
            "UPDATE datasets
             SET results_done = results_done + :rows, cost_done = cost_done + :cost, jobs_done = jobs_done + :done
             WHERE study_id = :study AND dataset = :dataset AND EXISTS (SELECT 1 FROM guard)",
            "INSERT INTO results
             SELECT :split, :lightgbm, value ->> 0, CAST(value ->> 1 AS BIGINT), value ->> 2, :holder, value ->> 3
             FROM :results WHERE EXISTS (SELECT 1 FROM guard) ON CONFLICT DO NOTHING",
            LOG_ATTEMPT,
            "DELETE FROM checkpoints WHERE job = :job AND EXISTS (SELECT 1 FROM guard)",
        ];
        job.reports += 1;
        self.write.guarded(guard, &followers[..if done { followers.len() } else { 2 }]).await
    }

    /// Ends leases whose jobs have runs left, and queues or fails each job. Returns how many it ended.
    pub async fn take_back(&self, which: Leased<'_>, setback: Setback, reason: &str, policy: &Policy) -> Result<u64> {
        let (condition, bind): (String, Box<dyn Fn(Sql) -> Sql + Send + Sync>) = match which {
            Leased::Under(holder, Held { lease, .. }, lenient) => (
                format!(
                    "worker = :worker AND incarnation = :incarnation AND id = :id AND attempt = :nth AND {IN_TIME}"
                ),
                Box::new(move |sql| {
                    holder
                        .bind(sql)
                        .bind("id", lease.job)
                        .bind("nth", lease.attempt)
                        .bind("lenient", u32::from(lenient))
                }),
            ),
            Leased::To(holder) => {
                ("worker = :worker AND incarnation = :incarnation".to_owned(), Box::new(|sql| holder.bind(sql)))
            }
            Leased::ToEarlierIncarnations(holder) => {
                ("worker = :worker AND incarnation <> :incarnation".to_owned(), Box::new(|sql| holder.bind(sql)))
            }
            Leased::ForStudy(id) => ("study_id = :id".to_owned(), Box::new(move |sql| sql.bind("id", id))),
            Leased::Until(time) => ("deadline < :time".to_owned(), Box::new(move |sql| sql.bind("time", time))),
        };
        let find = sql(format!("SELECT {JOB_COLUMNS} FROM jobs WHERE state = 'running' AND {condition}"));
        let mut ended = 0;
        for mut job in self.pulse.rows::<Job>(bind(find)).await? {
            if let Leased::Under(_, held, _) = which {
                job.busy_ms = held.busy.as_millis() as u64;
            }
            let verdict = policy.judge(setback, Strikes { crashes: job.crashes, losses: job.losses });
            let blame = match setback {
                Setback::Returned => "",
                _ => ", not_before = :now + :wait, failed_on = worker, reason = :reason",
            };
            let guard = sql(format!(
                "UPDATE jobs SET state = :state, crashes = :crashes, losses = :losses{blame}
                 WHERE id = :job AND attempt = :attempt AND {RUNNING} AND {condition}"
            ));
            let guard = job
                .bind(bind(guard), Some(setback), Some(reason))
                .bind("state", if verdict.retry_after.is_some() { "queued" } else { "failed" })
                .bind("crashes", verdict.strikes.crashes)
                .bind("losses", verdict.strikes.losses)
                .bind("wait", verdict.retry_after.unwrap_or_default());
            if self.write.guarded(guard, &[LOG_ATTEMPT]).await? {
                ended += 1;
                if setback != Setback::Returned {
                    let fate = if verdict.retry_after.is_some() { "will run again" } else { "has failed" };
                    let _job = tracing::warn_span!("job", id = job.id, attempt = job.attempt).entered();
                    tracing::warn!(worker = ?job.worker, ?reason, "it {fate}");
                }
            }
        }
        Ok(ended)
    }
}

fn tree_counts(run: &RunResults) -> Vec<u32> {
    let mut counts: Vec<u32> = run.by_trees.iter().map(|(trees, _)| *trees).collect();
    counts.sort_unstable();
    counts
}
