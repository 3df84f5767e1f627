//! Each result exactly once, whatever happens to the leases.

use std::time::Duration;

use coppice_proto::status::StudyState;
use coppice_proto::{Action, Claimed, ClientError, Ending, Offer, WorkerInfo};
use coppice_study::StudyRecord;

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain, try_claim};

on_both_databases!(
    a_resent_report_succeeds_and_counts_once,
    only_a_lease_past_its_deadline_expires,
    a_superseded_attempt_changes_nothing_and_the_next_skips_what_is_recorded,
    a_report_must_be_what_the_job_asked_for,
    a_crashing_job_fails_after_its_attempts_and_the_study_still_finishes,
    a_crash_backs_off_and_prefers_another_worker,
    a_rejected_job_fails_at_once,
    failures_are_grouped_by_their_kind_whatever_their_words,
    orderly_stops_cost_nothing,
    a_confined_worker_may_be_restarted_any_number_of_times,
    lost_workers_end_only_a_job_that_records_nothing,
    a_job_that_kills_a_supervised_worker_ends,
    two_suspects_never_share_a_worker,
);

async fn a_resent_report_succeeds_and_counts_once(lab: Lab) {
    lab.queue_one_job(8).await;
    let worker = lab.worker("w").await;
    let job = claim(&worker).await;
    let send = async |run| worker.report(job.lease, &[fixture::results(run)]).await.unwrap();
    let twice_at_once = job.runs.iter().chain(&job.runs).map(send);
    assert_eq!(futures_util::future::join_all(twice_at_once).await, [true; 16]);
    assert!(complete(&worker, &job).await);
    assert_eq!(lab.finished("s").await.results_done, 24);
    assert_eq!((lab.count("results").await, lab.count("attempts").await), (24, 1));
}

async fn only_a_lease_past_its_deadline_expires(lab: Lab) {
    lab.queue(2).await;
    let worker = lab.worker("w").await;
    let (late, in_time) = (claim(&worker).await, claim(&worker).await);
    lab.sql("UPDATE jobs SET deadline = started + 600000").await;
    lab.sql(&format!("UPDATE jobs SET deadline = started - 1 WHERE id = {}", late.lease.job)).await;
    assert!(!complete(&worker, &late).await);
    assert_eq!(worker.heartbeat(&[late.lease.into(), in_time.lease.into()], None).await.unwrap(), [late.lease]);
    assert_eq!(lab.count("jobs WHERE deadline >= started + 3600000").await, 1);
    let study = lab.wait_for("s", |study| study.jobs.queued == 1).await;
    assert_eq!((study.jobs.running, &*study.failures[0].reason), (1, "its worker stopped answering"));
    let stranger = lab.worker("other").await;
    assert_eq!(stranger.heartbeat(&[in_time.lease.into()], None).await.unwrap(), [in_time.lease]);
    assert!(!complete(&stranger, &in_time).await);
    assert!(complete(&worker, &in_time).await);
}

async fn a_superseded_attempt_changes_nothing_and_the_next_skips_what_is_recorded(lab: Lab) {
    lab.queue_one_job(3).await;
    let worker = lab.worker("w").await;
    let first = claim(&worker).await;
    assert!(worker.report(first.lease, &[fixture::results(&first.runs[0])]).await.unwrap());
    lab.expire(&first).await;
    let second = claim(&worker).await;
    assert_eq!((second.lease.job, second.lease.attempt, &second.runs[..]), (first.lease.job, 2, &first.runs[1..]));
    assert!(!complete(&worker, &first).await);
    worker.release(first.lease, Ending::Rejected, "too late").await.unwrap();
    assert_eq!(worker.heartbeat(&[first.lease.into(), second.lease.into()], None).await.unwrap(), [first.lease]);
    assert_eq!(lab.count("results").await, 3);
    assert!(complete(&worker, &second).await);
    let study = lab.finished("s").await;
    assert_eq!((study.results_done, study.failures.len()), (9, 0));
}

async fn a_report_must_be_what_the_job_asked_for(lab: Lab) {
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    let job = claim(&worker).await;
    let [mut longer, mut stray, mut infinite] = [(); 3].map(|()| fixture::results(&job.runs[0]));
    longer.by_trees[2].0 += 1;
    stray.params = "max_depth=3".to_owned();
    infinite.by_trees[0].1.scores.insert("test_auc".to_owned(), Ok(f64::NAN));
    for run in [longer, stray, infinite] {
        assert!(matches!(worker.report(job.lease, &[run]).await, Err(ClientError::Refused(_))));
    }
    assert_eq!(lab.count("results").await, 0);
    assert!(complete(&worker, &job).await);
}

async fn a_crashing_job_fails_after_its_attempts_and_the_study_still_finishes(lab: Lab) {
    lab.queue(2).await;
    let worker = lab.worker("w").await;
    for attempt in 1..=3 {
        let job = claim(&worker).await;
        assert_eq!(job.lease.attempt, attempt);
        for _resent in 0..2 {
            worker.release(job.lease, Ending::Crashed, "signal 11\0").await.unwrap();
        }
    }
    assert_eq!(drain(&worker).await.len(), 1);
    let study = lab.finished("s").await;
    assert_eq!((study.jobs.failed, study.results_done, study.failures[0].will_retry), (1, 3, false));
    let record: StudyRecord = serde_json::from_str(&lab.file("s", "study.json").await).unwrap();
    assert_eq!((record.failed_jobs[0].attempts, &*record.failed_jobs[0].reason), (3, "signal 11\u{fffd}"));

    assert_eq!(lab.client.control("s", Action::Retry).await.unwrap().jobs, 1);
    assert_eq!(lab.status("s").await.state, StudyState::Running);
    assert_eq!(drain(&worker).await[0].lease.attempt, 4);
    assert_eq!(lab.finished("s").await.results_done, 6);
    assert!(lab.file("s", "study.json").await.contains(r#""failed_jobs": []"#));
}

async fn a_crash_backs_off_and_prefers_another_worker(mut lab: Lab) {
    lab.restart(|config| config.policy.backoff = Duration::from_secs(200)).await;
    lab.queue(1).await;
    let (first, second) = (lab.worker("first").await, lab.worker("second").await);
    let mut job = claim(&first).await;
    for (crashed, other, wait) in [(&first, &second, 200), (&second, &first, 400)] {
        crashed.release(job.lease, Ending::Crashed, "killed").await.unwrap();
        let waits = lab.sql("SELECT not_before - (SELECT max(ended) FROM attempts) FROM jobs").await.unwrap();
        assert!((wait - 90..=wait).contains(&(waits / 1000)), "{waits}");
        assert_eq!(try_claim(other).await, Claimed::Wait);
        assert!(lab.status("s").await.stalled.unwrap().contains("waiting to be tried again"));
        lab.sql("UPDATE jobs SET not_before = started").await;
        assert_eq!(try_claim(crashed).await, Claimed::Wait);
        job = claim(other).await;
    }
    first.release(job.lease, Ending::Returned, "").await.unwrap();
    first.heartbeat(&[], Some("its disk is full")).await.unwrap();
    assert_eq!(claim(&second).await.lease.attempt, 4);
}

async fn a_rejected_job_fails_at_once(lab: Lab) {
    lab.queue(1).await;
    let worker = lab.worker("w").await;
    worker.release(claim(&worker).await.lease, Ending::Rejected, "LightGBM refuses it").await.unwrap();
    assert_eq!(try_claim(&worker).await, Claimed::NoWorkLeft);
    let study = lab.finished("s").await;
    assert_eq!((study.failures[0].attempts, &*study.failures[0].worker), (1, "w"));
    assert!(study.report.is_some());
}

async fn failures_are_grouped_by_their_kind_whatever_their_words(mut lab: Lab) {
    lab.restart(|config| config.policy.attempts = 1).await;
    lab.queue(6).await;
    let worker = lab.worker("w").await;
    for ending in
        [Ending::OutOfMemory, Ending::OutOfMemory, Ending::Hung, Ending::Crashed, Ending::Failed, Ending::Rejected]
    {
        worker.release(claim(&worker).await.lease, ending, "the trainer hung").await.unwrap();
    }
    let failed = async |cause: &str| {
        let groups = lab.status("s").await.failure_groups;
        groups.iter().find(|group| group.cause.contains(cause)).map(|group| group.failed)
    };
    for (cause, jobs) in [("memory", 2), ("hung", 1), ("crashed", 1), ("Training failed", 1), ("refused", 1)] {
        assert_eq!(failed(cause).await, Some(jobs), "{cause}");
    }
    // As an earlier release stored them.
    lab.sql("UPDATE attempts SET ending = NULL").await;
    assert_eq!((failed("crashed").await, failed("refused").await), (Some(5), Some(1)));
}

async fn orderly_stops_cost_nothing(lab: Lab) {
    lab.queue(1).await;
    for _ in 0..12 {
        let worker = lab.worker("w").await;
        worker.release(claim(&worker).await.lease, Ending::Returned, "").await.unwrap();
        claim(&worker).await;
        worker.leave().await.unwrap();
        assert_eq!(try_claim(&worker).await, Claimed::NoWorkLeft);
    }
    assert_eq!(lab.count("jobs WHERE state = 'queued' AND attempt = 24 AND crashes + losses = 0").await, 1);
}

fn incarnation(number: u32, study: Option<&str>) -> WorkerInfo {
    WorkerInfo { incarnation: number.to_string(), study: study.map(str::to_owned), ..fixture::worker("w") }
}

async fn a_confined_worker_may_be_restarted_any_number_of_times(lab: Lab) {
    lab.queue(1).await;
    let mut earlier = lab.client.register(&incarnation(0, Some("s"))).await.unwrap();
    for number in 1..=15 {
        let job = claim(&earlier).await;
        let later = lab.client.register(&incarnation(number, Some("s"))).await.unwrap();
        assert!(!complete(&earlier, &job).await);
        assert!(matches!(earlier.heartbeat(&[], None).await, Err(ClientError::Superseded(_))));
        assert!(matches!(
            earlier.claim(&Offer::of_memory(u64::MAX), Duration::ZERO).await,
            Err(ClientError::Superseded(_))
        ));
        earlier = later;
    }
    let job = claim(&earlier).await;
    // The same process may register again, and keeps its leases.
    assert!(complete(&lab.client.register(&incarnation(15, Some("s"))).await.unwrap(), &job).await);
}

async fn lost_workers_end_only_a_job_that_records_nothing(mut lab: Lab) {
    lab.restart(|config| (config.policy.attempts, config.policy.losses) = (1, 2)).await;
    lab.queue_one_job(4).await;
    let worker = lab.worker("w").await;
    for _night in 0..3 {
        let job = claim(&worker).await;
        assert!(worker.report(job.lease, &[fixture::results(&job.runs[0])]).await.unwrap());
        lab.expire(&job).await;
    }
    lab.expire(&claim(&worker).await).await;
    let study = lab.finished("s").await;
    assert_eq!((study.jobs.failed, study.results_done), (1, 9));
}

async fn a_job_that_kills_a_supervised_worker_ends(lab: Lab) {
    lab.queue(1).await;
    for number in 0..10 {
        claim(&lab.client.register(&incarnation(number, None)).await.unwrap()).await;
    }
    lab.client.register(&incarnation(10, None)).await.unwrap();
    assert_eq!(lab.finished("s").await.failures[0].reason, "its worker died and was started again");
}

async fn two_suspects_never_share_a_worker(lab: Lab) {
    lab.queue(3).await;
    for number in 0..2 {
        let worker = lab.client.register(&incarnation(number, None)).await.unwrap();
        claim(&worker).await;
        claim(&worker).await;
    }
    let worker = lab.client.register(&incarnation(2, None)).await.unwrap();
    let (suspect, healthy) = (claim(&worker).await, claim(&worker).await);
    assert_eq!((suspect.lease.attempt, healthy.lease.attempt, try_claim(&worker).await), (3, 1, Claimed::Wait));
    assert!(complete(&worker, &suspect).await);
    assert_eq!(claim(&worker).await.lease.attempt, 3);
}
