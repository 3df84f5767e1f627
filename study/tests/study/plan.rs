use std::collections::{BTreeSet, HashMap};

use coppice_study::plan::{Plan, PlanIo, PlannedJob, RunParts, plan, stream_plan};
use coppice_study::{SplitHash, Study};

use crate::support::*;

fn keys(plan: &Plan) -> Vec<(String, u32)> {
    let runs = plan.jobs.iter().flat_map(|job| &job.runs);
    runs.flat_map(|run| run.trees.iter().map(|&trees| (run.params.clone(), trees))).collect()
}

fn fresh(study: &Study) -> Plan {
    plan(study, |_, _, _| false)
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
    assert_eq!(few_runs.jobs[0].dataset, 1);
}

#[test]
fn small_datasets_finish_one_after_another() {
    assert!(fresh(&study("", &[1000, 9000, 2000])).jobs.is_sorted_by_key(|job| job.dataset));
}

#[test]
fn a_grown_study_plans_only_what_is_new() {
    let before = study("[space]\nmax_depth = [3, 4]\nnum_estimators = [10, 20]", &[1000]);
    let had = BTreeSet::from_iter(keys(&fresh(&before)));
    let grow = |tables| plan(&study(tables, &[1000]), |_, params, trees| had.contains(&(params.to_owned(), trees)));
    let deeper = grow("[space]\nmax_depth = [3, 4, 6]\nnum_estimators = [10, 20]");
    assert_eq!(keys(&deeper), [10, 20, 100].map(|trees| ("max_depth=6 num_leaves=63".to_owned(), trees)));
    assert_eq!(deeper.recorded, [9]);
    let longer = grow("[space]\nmax_depth = [3, 4]\nnum_estimators = [10, 20, 30]");
    assert_eq!(keys(&longer).iter().map(|key| key.1).collect::<Vec<_>>(), [30; 3]);
}

/// Gathers the jobs of a plan for which only the defaults are recorded.
#[derive(Default)]
struct Gathered(Vec<PlannedJob>);

impl PlanIo for Gathered {
    type Error = ();

    fn recorded(&mut self, _: &SplitHash, _: &[&str]) -> Result<HashMap<String, Vec<u32>>, ()> {
        Ok([(String::new(), vec![100])].into())
    }

    fn write(&mut self, job: PlannedJob) -> Result<(), ()> {
        self.0.push(job);
        Ok(())
    }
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
    let (whole, mut parts) = (plan(&study, |_, params, trees| params.is_empty() && trees == 100), Gathered::default());
    let recorded = stream_plan(&study, &mut parts).unwrap();
    assert_eq!((&recorded, &whole.recorded), (&vec![2], &vec![2]));
    let rows: u32 = parts.0.iter().flat_map(|planned| &planned.rows).flatten().sum();
    assert_eq!(u64::from(rows) + 2, study.results_total());
    let jobs = parts.0.into_iter().map(|planned| planned.job).collect();
    let [mut found, mut expected] = [keys(&Plan { jobs, recorded }), keys(&whole)];
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}
