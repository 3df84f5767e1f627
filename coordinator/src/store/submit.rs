//! Submitting a study: planning what is not recorded, and queueing it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use coppice_proto::status::StudyState;
use coppice_proto::{Change, DatasetPlan, Submitted};
use coppice_study::plan::{needed_runs, plan};
use coppice_study::{Job, LIGHTGBM_VERSION, SplitHash, Study};

use super::results::{PendingRun, RecordedCounts, run_key, to_json};
use super::sql::{Dialect, Transaction, sql};
use super::{Store, StudyRow, control, splits};
use crate::error::{Error, Result, clipped};

const JOBS_PER_INSERT: usize = 1000;

struct Planned {
    /// Each with its runs as they are stored.
    jobs: Vec<(Job, String)>,
    datasets: Vec<DatasetPlan>,
}

pub(super) fn splits_of(study: &Study) -> BTreeSet<&SplitHash> {
    study.datasets.iter().flat_map(|dataset| &dataset.splits).map(|split| &split.hash).collect()
}

fn plan_jobs(study: &Study, recorded: &HashMap<SplitHash, RecordedCounts>) -> Planned {
    let plan = plan(study, |split, params, trees| recorded[split].has(params, &[trees]));
    let mut jobs: Vec<_> = plan.jobs.into_iter().map(|job| (job, String::new())).collect();
    let mut by_dataset: Vec<Vec<_>> = study.datasets.iter().map(|_| Vec::new()).collect();
    jobs.iter_mut().for_each(|entry| by_dataset[entry.0.dataset].push(entry));
    let mut datasets = Vec::new();
    for ((dataset, own), results_recorded) in study.datasets.iter().zip(by_dataset).zip(plan.recorded) {
        let (name, results_total) = (dataset.name.clone(), study.results_of(dataset));
        let mut summary = DatasetPlan { name, results_total, results_recorded, ..DatasetPlan::default() };
        let needed = needed_runs(study, dataset);
        for (job, stored) in own {
            let pending = job.runs.iter().map(|run| PendingRun {
                rows: run.trees.iter().map(|trees| u64::from(needed[&run.params].rows[trees])).sum(),
                params: run.params.clone(),
                key: Some(run_key(&run.params)),
                trees: run.trees.clone(),
            });
            *stored = to_json(&Vec::from_iter(pending));
            summary.jobs += 1;
            summary.runs += job.runs.len() as u64;
            summary.cost += job.cost;
        }
        datasets.push(summary);
    }
    Planned { jobs, datasets }
}

impl Store {
    /// The caller has checked the study.
    pub async fn submit(&self, study: Arc<Study>, dry_run: bool) -> Result<Submitted> {
        let definition = to_json(&*study);
        let compare = sql("SELECT CASE WHEN definition = :definition AND lightgbm = :lightgbm THEN 1 ELSE 0 END
                           FROM studies WHERE name = :name")
        .bind("definition", &definition)
        .bind("lightgbm", LIGHTGBM_VERSION)
        .bind("name", &study.name);
        let change = |same: Option<i64>| match same {
            None => Change::Created,
            Some(0) => Change::Replaced,
            Some(_) => Change::Unchanged,
        };
        loop {
            // Planning can take a minute, so it holds no lock. What is recorded meanwhile is found at claim time.
            let deletions: Option<i64> = self.read.row(sql("SELECT deletions FROM meta")).await?;
            let planned = self.plan(&study).await?;
            if dry_run {
                return Ok(Submitted {
                    change: change(self.bulk_read.row(compare).await?),
                    datasets: planned.datasets,
                });
            }
            let (mut transaction, studies) = self.lock_studies().await?;
            if transaction.row(sql("SELECT deletions FROM meta")).await? != deletions {
                continue;
            }
            let change = change(transaction.row(compare).await?);
            match studies.iter().find(|own| own.name == study.name) {
                Some(own) if change == Change::Unchanged => resume(&mut transaction, own).await?,
                previous => define(&mut transaction, previous, &study, &definition, &planned).await?,
            }
            if change != Change::Unchanged && self.write.dialect == Dialect::Postgres && planned.jobs.len() > 1000 {
                transaction.run(sql("ANALYZE (SKIP_LOCKED) jobs")).await?;
            }
            return transaction.commit().await.map(|()| Submitted { change, datasets: planned.datasets });
        }
    }

    async fn plan(&self, study: &Arc<Study>) -> Result<Planned> {
        let mut recorded = HashMap::new();
        for split in splits_of(study) {
            recorded.insert(split.clone(), self.counts_of_split(split).await?);
        }
        let study = study.clone();
        Ok(tokio::task::spawn_blocking(move || plan_jobs(&study, &recorded)).await?)
    }
}

async fn resume(transaction: &mut Transaction, study: &StudyRow) -> Result<()> {
    match (study.state, &study.analysis_error) {
        (StudyState::Finished, None) => Ok(()),
        (StudyState::Finished, Some(_)) => control::reopen(transaction, study.id, StudyState::Running).await,
        _ => control::set_state(transaction, study.id, StudyState::Running).await,
    }
}

async fn define(
    transaction: &mut Transaction,
    previous: Option<&StudyRow>,
    study: &Study,
    definition: &str,
    planned: &Planned,
) -> Result<()> {
    if let Some(hash) = transaction.row(splits::missing(splits_of(study))).await? {
        return Err(Error::NoSplit(hash));
    }
    let take_ids = sql("UPDATE meta SET next_id = next_id + :count RETURNING next_id - :count");
    let first_id: i64 = transaction.row(take_ids.bind("count", planned.jobs.len() + 1)).await?.unwrap_or_default();
    let id = previous.map_or(first_id, |previous| previous.id);
    if previous.is_some() {
        // Jobs before counters, as a report locks them.
        for table in ["jobs", "datasets", "study_splits"] {
            transaction.run(sql(format!("DELETE FROM {table} WHERE study_id = :id")).bind("id", id)).await?;
        }
        control::reopen(transaction, id, StudyState::Running).await?;
    }
    let upsert = sql("INSERT INTO studies (id, name, state, revision, lightgbm, definition)
                      VALUES (:id, :name, 'running', 1, :lightgbm, :definition)
                      ON CONFLICT (id) DO UPDATE SET lightgbm = :lightgbm, definition = :definition");
    let upsert = upsert.bind("id", id).bind("name", &study.name).bind("lightgbm", LIGHTGBM_VERSION);
    transaction.run(upsert.bind("definition", definition)).await?;
    for statement in [
        "INSERT INTO study_splits SELECT :id, used.value ->> 0 FROM :used AS used",
        "UPDATE splits SET keep_until = 0 WHERE hash IN (SELECT used.value ->> 0 FROM :used AS used)",
    ] {
        let used = splits_of(study).into_iter().map(|hash| [hash]);
        transaction.run(sql(statement).bind("id", id).table("used", used)).await?;
    }
    insert_counters(transaction, id, planned).await?;
    insert_jobs(transaction, id, first_id + 1, planned).await
}

/// Estimates come from sizes that a client gave, so they may be anything.
fn storable(job: &Job) -> (u64, f64) {
    (job.memory.min(1 << 60), if job.cost.is_finite() { job.cost } else { 0.0 })
}

async fn insert_counters(transaction: &mut Transaction, study: i64, planned: &Planned) -> Result<()> {
    let mut sums = vec![(0, 0.0); planned.datasets.len()];
    for (job, _) in &planned.jobs {
        let ((memory, cost), sum) = (storable(job), &mut sums[job.dataset]);
        *sum = (memory.max(sum.0), sum.1 + cost);
    }
    let rows = planned.datasets.iter().zip(sums).enumerate().map(|(index, (own, (memory, cost)))| {
        (index, clipped(&own.name, 500), own.results_total, own.results_recorded, own.jobs, cost, memory)
    });
    let insert = sql(
        "INSERT INTO datasets (study_id, dataset, name, results_total, results_done, jobs_total, cost_total, memory)
         SELECT :study, CAST(value ->> 0 AS BIGINT), value ->> 1, CAST(value ->> 2 AS BIGINT),
             CAST(value ->> 3 AS BIGINT), CAST(value ->> 4 AS BIGINT), CAST(value ->> 5 AS DOUBLE PRECISION),
             CAST(value ->> 6 AS BIGINT)
         FROM :rows",
    );
    transaction.run(insert.bind("study", study).table("rows", rows)).await.map(drop)
}

async fn insert_jobs(transaction: &mut Transaction, study: i64, first_id: i64, planned: &Planned) -> Result<()> {
    for (batch, first_turn) in planned.jobs.chunks(JOBS_PER_INSERT).zip((0..).step_by(JOBS_PER_INSERT)) {
        let rows = batch.iter().zip(first_turn..).map(|((job, runs), turn): (_, i64)| {
            let ((memory, cost), count) = (storable(job), job.runs.len());
            (turn, job.dataset, job.repeat, &job.split, memory, cost / count as f64, count, runs)
        });
        let insert =
            sql("INSERT INTO jobs (id, study_id, turn, dataset, repeat, split, memory, run_cost, runs_left, runs)
             SELECT :first_id + CAST(value ->> 0 AS BIGINT), :study, CAST(value ->> 0 AS BIGINT),
                 CAST(value ->> 1 AS BIGINT), CAST(value ->> 2 AS BIGINT), value ->> 3, CAST(value ->> 4 AS BIGINT),
                 CAST(value ->> 5 AS DOUBLE PRECISION), CAST(value ->> 6 AS BIGINT), value ->> 7
             FROM :rows");
        transaction.run(insert.bind("first_id", first_id).bind("study", study).table("rows", rows)).await?;
    }
    Ok(())
}
