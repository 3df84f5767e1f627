//! Runs that are reported in parts, and the state in between.

use std::sync::Arc;

use coppice_proto::{Action, CHUNK_BYTES, ClientError, Ending};
use coppice_study::{Run, RunResults};

use crate::fixture;
use crate::lab::{Lab, claim, complete};

on_both_databases!(
    the_counts_of_a_run_are_recorded_once_each_and_outlast_its_worker,
    only_a_later_checkpoint_of_the_current_lease_is_kept,
    a_checkpoint_counts_as_progress_and_goes_with_its_study,
);

fn part(run: &Run, trees: &[u32]) -> [RunResults; 1] {
    [fixture::results(&Run { params: run.params.clone(), trees: trees.to_vec() })]
}

fn state(byte: u8) -> Arc<[u8]> {
    vec![byte; 2 * CHUNK_BYTES + 5].into()
}

async fn the_counts_of_a_run_are_recorded_once_each_and_outlast_its_worker(lab: Lab) {
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    let first = claim(&worker).await;
    let send = async |trees: &[u32]| worker.report(first.lease, &part(&first.runs[0], trees)).await;
    let at_once = futures_util::future::try_join_all([&[10][..], &[20], &[10], &[10, 20]].map(send));
    assert_eq!(at_once.await.unwrap(), [true; 4]);
    assert!(matches!(send(&[30]).await, Err(ClientError::Refused(_))));
    assert_eq!((lab.status("s").await.results_done, lab.count("results").await), (2, 2));
    lab.expire(&first).await;
    let second = claim(&worker).await;
    assert_eq!(second.runs[0].trees, [100]);
    assert!(complete(&worker, &second).await);
    assert_eq!(lab.finished("s").await.results_done, 3);
}

async fn only_a_later_checkpoint_of_the_current_lease_is_kept(lab: Lab) {
    lab.queue(1).await;
    let (early, late) = (lab.worker("early").await, lab.worker("late").await);
    let first = claim(&early).await;
    assert_eq!(early.fetch_checkpoint(first.lease).await.unwrap(), None);
    for (number, is_kept) in [(1, true), (3, true), (3, true), (2, false)] {
        assert_eq!(early.save_checkpoint(first.lease, number, state(number as u8)).await.unwrap(), is_kept);
    }
    early.release(first.lease, Ending::Returned, "stopped").await.unwrap();
    let second = claim(&late).await;
    assert!(late.fetch_checkpoint(second.lease).await.unwrap() == Some(state(3).to_vec()));
    assert!(late.save_checkpoint(second.lease, 1, state(4)).await.unwrap());
    assert!(!early.save_checkpoint(first.lease, 9, state(9)).await.unwrap());
    assert_eq!(early.fetch_checkpoint(second.lease).await.unwrap(), None);
    assert!(late.fetch_checkpoint(second.lease).await.unwrap() == Some(state(4).to_vec()));
    assert_eq!(lab.count("checkpoints").await, 3);
    assert!(complete(&late, &second).await);
    assert_eq!(lab.count("checkpoints").await, 0);
}

async fn a_checkpoint_counts_as_progress_and_goes_with_its_study(mut lab: Lab) {
    lab.restart(|config| config.policy.losses = 2).await;
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    for _ in 0..3 {
        let job = claim(&worker).await;
        assert!(worker.save_checkpoint(job.lease, 1, [7].into()).await.unwrap());
        lab.expire(&job).await;
    }
    assert_eq!((lab.status("s").await.jobs.queued, lab.count("checkpoints").await), (1, 1));
    lab.client.control("s", Action::Delete).await.unwrap();
    assert_eq!(lab.count("checkpoints").await, 0);
}
