//! Planning a submission. Its jobs wait in a temporary file, so that their number costs no memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::sync::Arc;

use coppice_proto::DatasetPlan;
use coppice_study::plan::{PlanIo, PlannedJob, start_of, stream_plan};
use coppice_study::{SplitHash, Study, Toolset};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::Store;
use super::lane::Transaction;
use super::pending::PendingRun;
use super::results::{Found, RecordedCounts, to_json};
use super::sql::{Sql, sql};
use crate::blocking::{Asker, compute_asking};
use crate::error::{Error, Result, clipped};

const BYTES_IN_INSERT: usize = 1 << 20;
/// A job's turn is its start as a share of the study's work, times this. Adding its number keeps turns in order.
const TURNS: f64 = (1u64 << 50) as f64;

pub struct Planned {
    pub datasets: Vec<DatasetPlan>,
    /// For each dataset, that of its largest job.
    memory: Vec<u64>,
    /// A line of JSON for each [`SpooledJob`].
    spool: File,
}

#[derive(Serialize, Deserialize)]
struct SpooledJob {
    dataset: usize,
    repeat: usize,
    split: SplitHash,
    memory: u64,
    cost: f64,
    run_count: usize,
    /// As they are stored.
    runs: String,
}

struct Planner {
    database: Asker<Sql, Vec<Found>>,
    toolset: Toolset,
    /// Whether a split has any result. A new one has none, and then its runs need not be looked up.
    has_results: HashMap<SplitHash, bool>,
    datasets: Vec<DatasetPlan>,
    memory: Vec<u64>,
    spool: BufWriter<File>,
}

impl PlanIo for Planner {
    type Error = Error;

    fn recorded(&mut self, split: &SplitHash, runs: &[&str]) -> Result<HashMap<String, Vec<u32>>> {
        if !self.has_results.contains_key(split) {
            let any = sql("SELECT trees, run FROM results WHERE split = :split AND lightgbm = :lightgbm LIMIT 1");
            let found =
                self.database.ask(any.bind("split", split.as_str()).bind("lightgbm", &self.toolset.to_string()))?;
            self.has_results.insert(split.clone(), !found.is_empty());
        }
        let rows = if self.has_results[split] {
            self.database.ask(RecordedCounts::query(split, &self.toolset, runs))?
        } else {
            Vec::new()
        };
        Ok(RecordedCounts::from_rows(runs, rows).0)
    }

    fn write(&mut self, PlannedJob { job, rows, run_costs }: PlannedJob) -> Result<()> {
        // Estimates come from sizes that a client gave, so they may be anything.
        let (memory, cost) = (job.memory.min(1 << 60), if job.cost.is_finite() { job.cost } else { 0.0 });
        let mean_cost = job.cost / run_costs.len() as f64;
        let pending = |((run, rows), run_cost): (_, f64)| PendingRun::new(run, rows, run_cost / mean_cost);
        let runs: Vec<_> = job.runs.into_iter().zip(rows).zip(run_costs).map(pending).collect();
        let summary = &mut self.datasets[job.dataset];
        summary.jobs += 1;
        summary.runs += runs.len() as u64;
        summary.cost += cost;
        self.memory[job.dataset] = self.memory[job.dataset].max(memory);
        let (dataset, repeat, split) = (job.dataset, job.repeat, job.split);
        let spooled = SpooledJob { dataset, repeat, split, memory, cost, run_count: runs.len(), runs: to_json(&runs) };
        Ok(writeln!(self.spool, "{}", to_json(&spooled))?)
    }
}

impl Store {
    /// Plans what is not recorded yet. It changes nothing.
    pub(super) async fn plan(&self, study: &Arc<Study>) -> Result<Planned> {
        let study = study.clone();
        let plan = move |database| {
            let datasets = study.datasets.iter().map(|dataset| DatasetPlan {
                name: dataset.name.clone(),
                results_total: study.results_of(dataset),
                ..DatasetPlan::default()
            });
            let (memory, spool) = (vec![0; study.datasets.len()], BufWriter::new(tempfile::tempfile()?));
            let mut planner = Planner {
                database,
                toolset: study.toolset(),
                has_results: HashMap::new(),
                datasets: datasets.collect(),
                memory,
                spool,
            };
            let recorded = stream_plan(&study, &mut planner)?;
            let Planner { mut datasets, memory, spool, .. } = planner;
            datasets.iter_mut().zip(recorded).for_each(|(dataset, rows)| dataset.results_recorded = rows);
            let mut spool = spool.into_inner().map_err(std::io::IntoInnerError::into_error)?;
            spool.rewind()?;
            Ok(Planned { datasets, memory, spool })
        };
        compute_asking(plan, |query| self.bulk_read.rows(query)).await
    }
}

impl Planned {
    pub fn job_count(&self) -> u64 {
        self.datasets.iter().map(|dataset| dataset.jobs).sum()
    }

    pub async fn insert_counters(&self, transaction: &mut Transaction, study: i64) -> Result<()> {
        let rows = self.datasets.iter().zip(&self.memory).enumerate().map(|(index, (plan, memory))| {
            (index, clipped(&plan.name, 500), plan.results_total, plan.results_recorded, plan.jobs, plan.cost, memory)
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

    pub async fn insert_jobs(&self, transaction: &mut Transaction, study: i64, first_id: i64) -> Result<()> {
        let insert =
            sql("INSERT INTO jobs (study_id, id, turn, dataset, repeat, split, memory, run_cost, runs_left, runs)
             SELECT :study, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), CAST(value ->> 2 AS BIGINT),
                 CAST(value ->> 3 AS BIGINT), value ->> 4, CAST(value ->> 5 AS BIGINT),
                 CAST(value ->> 6 AS DOUBLE PRECISION), CAST(value ->> 7 AS BIGINT), value ->> 8
             FROM :rows")
            .bind("study", study);
        let total_cost: f64 = self.datasets.iter().map(|dataset| dataset.cost).sum();
        let mut lines =
            BufReader::with_capacity(BYTES_IN_INSERT, tokio::fs::File::from_std(self.spool.try_clone()?)).lines();
        let (mut rows, mut bytes, mut number, mut elapsed) = (Vec::new(), 0, 0, 0.0);
        while let Some(line) = lines.next_line().await? {
            let job: SpooledJob = serde_json::from_str(&line).map_err(std::io::Error::from)?;
            let turn = (start_of(job.cost, elapsed, total_cost) / total_cost * TURNS) as i64 + number;
            let run_cost = job.cost / job.run_count as f64;
            rows.push((
                first_id + number,
                turn,
                job.dataset,
                job.repeat,
                job.split,
                job.memory,
                run_cost,
                job.run_count,
                job.runs,
            ));
            (bytes, number, elapsed) = (bytes + line.len(), number + 1, elapsed + job.cost);
            if bytes >= BYTES_IN_INSERT {
                transaction.run(insert.clone().table("rows", rows.drain(..))).await?;
                bytes = 0;
            }
        }
        transaction.run(insert.table("rows", rows)).await.map(drop)
    }
}
