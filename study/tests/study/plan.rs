use std::collections::{BTreeSet, HashMap};

use coppice_study::plan::{PlanIo, PlannedJob, RunParts, start_of, stream_plan};
use coppice_study::{Job, SplitHash, Study};

use crate::support::*;

/// A plan's jobs, and each dataset's recorded rows.
#[derive(Default)]
struct Plan {
    jobs: Vec<Job>,
    rows_to_fill: u64,
    recorded: Vec<u64>,
    had: HashMap<String, Vec<u32>>,
}

impl PlanIo for Plan {
    type Error = ();

    fn recorded(&mut self, _: &SplitHash, _: &[&str]) -> Result<HashMap<String, Vec<u32>>, ()> {
        Ok(self.had.clone())
    }

    fn write(&mut self, planned: PlannedJob) -> Result<(), ()> {
        self.rows_to_fill += planned.rows.iter().flatten().map(|&rows| u64::from(rows)).sum::<u64>();
        self.jobs.push(planned.job);
        Ok(())
    }
}

fn plan(study: &Study, had: HashMap<String, Vec<u32>>) -> Plan {
    let mut plan = Plan { had, ..Plan::default() };
    plan.recorded = stream_plan(study, &mut plan).unwrap();
    plan
}

fn keys(plan: &Plan) -> Vec<(String, u32)> {
    let runs = plan.jobs.iter().flat_map(|job| &job.runs);
    runs.flat_map(|run| run.trees.iter().map(|&trees| (run.params.clone(), trees))).collect()
}

fn fresh(study: &Study) -> Plan {
    plan(study, HashMap::new())
}

#[test]
fn the_thesis_grid_is_126_runs_with_whole_families_in_a_job() {
    let plan = fresh(&study("", &[3196]));
    assert_eq!(plan.jobs.iter().map(|job| job.runs.len()).sum::<usize>(), 126);
    assert!(plan.jobs.iter().all(|job| job.runs.len() % 21 == 0));
    assert_eq!((keys(&plan).len(), BTreeSet::from_iter(keys(&plan)).len()), (2646, 2646));
}

#[test]
fn a_large_dataset_is_cut_to_fill_a_lab_and_its_long_runs_start_first() {
    let plan = fresh(&study("", &[1000, 20_000_000]));
    assert!(plan.jobs.iter().filter(|job| job.dataset == 1).count() >= 100);
    assert!(plan.jobs.iter().all(|job| job.cost <= 120.0 || job.runs.len() == 1));
    let few_runs = fresh(&study("[space]\nmax_depth = [9, 20]\nnum_estimators = [5000]", &[1000, 20_000_000]));
    let (small, long) = (&few_runs.jobs[0], few_runs.jobs.iter().find(|job| job.dataset == 1).unwrap());
    let total = few_runs.jobs.iter().map(|job| job.cost).sum();
    assert!(start_of(long.cost, small.cost, total) < start_of(small.cost, 0.0, total));
}

#[test]
fn small_datasets_finish_one_after_another() {
    assert!(fresh(&study("", &[1000, 9000, 2000])).jobs.is_sorted_by_key(|job| job.dataset));
}

#[test]
fn a_grown_study_plans_only_what_is_new() {
    let before = study("[space]\nmax_depth = [3, 4]\nnum_estimators = [10, 20]", &[1000]);
    let runs = fresh(&before).jobs.into_iter().flat_map(|job| job.runs);
    let had = HashMap::from_iter(runs.map(|run| (run.params, run.trees)));
    let grow = |tables| plan(&study(tables, &[1000]), had.clone());
    let deeper = grow("[space]\nmax_depth = [3, 4, 6]\nnum_estimators = [10, 20]");
    assert_eq!(keys(&deeper), [10, 20, 100].map(|trees| ("max_depth=6 num_leaves=63".to_owned(), trees)));
    assert_eq!(deeper.recorded, [9]);
    let longer = grow("[space]\nmax_depth = [3, 4]\nnum_estimators = [10, 20, 30]");
    assert_eq!(keys(&longer).iter().map(|key| key.1).collect::<Vec<_>>(), [30; 3]);
}

#[test]
fn a_plan_in_parts_asks_for_each_result_once() {
    let rates: Vec<f64> = (1..=30).map(|step| f64::from(step) / 64.0).collect();
    let counts: Vec<u32> = (1..=30).map(|step| 10 * step).collect();
    let depths: Vec<u32> = (2..=14).collect();
    let study = study(
        &format!("[space]\nlearning_rate = {rates:?}\nnum_estimators = {counts:?}\nmax_depth = {depths:?}"),
        &[900],
    );
    assert!(RunParts::of(&study, &study.datasets[0]).count() > 1);
    let plan = plan(&study, [(String::new(), vec![100])].into());
    assert_eq!((plan.recorded.as_slice(), plan.rows_to_fill + 2), ([2].as_slice(), study.results_total()));
    // The default rate is not among the thirty, and the default tree count is.
    let distinct_models = 31 * 14 * 30;
    assert_eq!([keys(&plan).len(), BTreeSet::from_iter(keys(&plan)).len()], [distinct_models - 1; 2]);
}
