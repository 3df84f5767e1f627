//! Planning a study of any size in bounded memory.

use std::collections::HashMap;
use std::convert::Infallible;

use super::jobs::{Job, PlannedJob, plan_split};
use super::parts::RunParts;
use crate::{SplitHash, Study};

/// Jobs are sorted, the longest first, among about this many results of one dataset.
const RESULTS_SORTED_TOGETHER: usize = 50_000;

/// Where a plan learns what is recorded, and where its jobs go.
pub trait PlanIo {
    type Error;

    /// The recorded tree counts of these runs, ascending, by [`Run::params`](super::Run::params).
    fn recorded(&mut self, split: &SplitHash, runs: &[&str]) -> Result<HashMap<String, Vec<u32>>, Self::Error>;

    fn write(&mut self, job: PlannedJob) -> Result<(), Self::Error>;
}

/// Writes jobs for what is not recorded yet, dataset by dataset, and returns each dataset's recorded rows.
///
/// Two datasets with equal rows have one split. Each gets its own jobs, so that either can finish alone; the later
/// ones find their results recorded.
///
/// Long jobs are not moved ahead yet, since [`start_of`](super::start_of) needs the cost of all.
pub fn stream_plan<Io: PlanIo>(study: &Study, io: &mut Io) -> Result<Vec<u64>, Io::Error> {
    (0..study.datasets.len()).map(|dataset| stream_dataset(study, dataset, io)).collect()
}

/// One dataset's jobs, where nothing is recorded.
pub fn jobs_of(study: &Study, dataset: usize) -> Vec<Job> {
    let mut jobs = Vec::new();
    let Ok(_) = stream_dataset(study, dataset, &mut jobs);
    jobs
}

impl PlanIo for Vec<Job> {
    type Error = Infallible;

    fn recorded(&mut self, _: &SplitHash, _: &[&str]) -> Result<HashMap<String, Vec<u32>>, Infallible> {
        Ok(HashMap::new())
    }

    fn write(&mut self, planned: PlannedJob) -> Result<(), Infallible> {
        self.push(planned.job);
        Ok(())
    }
}

fn stream_dataset<Io: PlanIo>(study: &Study, index: usize, io: &mut Io) -> Result<u64, Io::Error> {
    let dataset = &study.datasets[index];
    let (mut unsorted, mut unsorted_results, mut rows_recorded) = (Vec::new(), 0, 0);
    for needed in RunParts::of(study, dataset) {
        let runs: Vec<&str> = needed.keys().map(String::as_str).collect();
        for (repeat, split) in dataset.splits.iter().enumerate() {
            let recorded = io.recorded(&split.hash, &runs)?;
            let is_recorded =
                |params: &str, trees| recorded.get(params).is_some_and(|counts| counts.binary_search(&trees).is_ok());
            let (jobs, rows) = plan_split(study, index, repeat, &needed, is_recorded);
            rows_recorded += rows;
            unsorted_results +=
                jobs.iter().flat_map(|planned| &planned.job.runs).map(|run| run.trees.len()).sum::<usize>();
            unsorted.extend(jobs);
            if unsorted_results >= RESULTS_SORTED_TOGETHER {
                write_longest_first(std::mem::take(&mut unsorted), io)?;
                unsorted_results = 0;
            }
        }
    }
    write_longest_first(unsorted, io).map(|()| rows_recorded)
}

fn write_longest_first<Io: PlanIo>(mut jobs: Vec<PlannedJob>, io: &mut Io) -> Result<(), Io::Error> {
    jobs.sort_by(|a, b| b.job.cost.total_cmp(&a.job.cost));
    jobs.into_iter().try_for_each(|job| io.write(job))
}
