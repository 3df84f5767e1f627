//! Pause, resume, cancel and delete.

use coppice_proto::status::StudyState;
use coppice_proto::{Action, Claimed, ClientError};

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain, try_claim};

on_both_databases!(
    a_pause_lets_running_jobs_finish,
    a_cancel_stops_running_jobs_and_keeps_the_results,
    a_delete_frees_only_what_no_study_uses,
    a_delete_spares_an_upload_that_awaits_its_study,
);

async fn a_pause_lets_running_jobs_finish(lab: Lab) {
    lab.queue(2).await;
    let worker = lab.worker("w").await;
    let job = claim(&worker).await;
    lab.client.control("s", Action::Pause).await.unwrap();
    assert!(complete(&worker, &job).await);
    assert_eq!(try_claim(&worker).await, Claimed::Wait);
    let study = lab.status("s").await;
    assert_eq!((study.state, study.eta_seconds), (StudyState::Paused, None));
    lab.client.control("s", Action::Resume).await.unwrap();
    assert_eq!(drain(&worker).await.len(), 1);
    lab.finished("s").await;
    assert!(matches!(lab.client.control("s", Action::Pause).await, Err(ClientError::Refused(_))));
    let unknown = lab.client.control("t", Action::Pause).await.unwrap_err();
    assert_eq!(unknown.to_string(), r#"there is no study named "t"; the latest are "s""#);
}

async fn a_cancel_stops_running_jobs_and_keeps_the_results(lab: Lab) {
    lab.queue(3).await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let job = claim(&worker).await;
    assert_eq!(lab.client.control("s", Action::Cancel).await.unwrap().jobs, 1);
    assert_eq!(worker.heartbeat(&[job.lease.into()], None).await.unwrap(), [job.lease]);
    assert_eq!(try_claim(&worker).await, Claimed::NoWorkLeft);
    assert_eq!(lab.status("s").await.state, StudyState::Cancelled);
    assert!(lab.file("s", "study.json").await.contains(r#""results_done": 3,"#));
    lab.client.control("s", Action::Resume).await.unwrap();
    assert_eq!(drain(&worker).await.len(), 2);
    assert_eq!(lab.finished("s").await.results_done, 9);
}

async fn a_delete_frees_only_what_no_study_uses(lab: Lab) {
    lab.submit(&fixture::study("wide", &[("shared", 1), ("own", 2)], 2, &[10, 20, 30], lab.folder.path())).await;
    let (worker, narrow) = (lab.worker("w").await, lab.study("narrow", &[("shared", 1)], 1));
    drain(&worker).await;
    lab.submit(&narrow).await;
    lab.finished("wide").await;
    let freed = lab.client.control("wide", Action::Delete).await.unwrap();
    assert_eq!((freed.splits, freed.results), (1, 12 + 6));
    assert_eq!(lab.client.dry_run(&narrow).await.unwrap().results_new(), 0);

    lab.submit(&lab.study("narrow", &[("another", 3)], 1)).await;
    let running = claim(&worker).await;
    for study in ["narrow", "narrow.1"] {
        assert_eq!(lab.client.control(study, Action::Delete).await.unwrap().splits, 1);
    }
    assert!(!complete(&worker, &running).await);
    for table in
        ["studies", "datasets", "jobs", "attempts", "results", "splits", "split_chunks", "study_splits", "outputs"]
            .into_iter()
            .chain(["submissions", "study_repeats", "study_runs"])
    {
        assert_eq!(lab.count(table).await, 0, "{table}");
    }
}

async fn a_delete_spares_an_upload_that_awaits_its_study(lab: Lab) {
    let mut refused = lab.study("t", &[("a", 2)], 1);
    refused.name.clear();
    lab.client.submit(&refused, lab.folder.path(), &Default::default()).await.unwrap_err();
    for left in [1, 0] {
        lab.queue(1).await;
        lab.client.control("s", Action::Delete).await.unwrap();
        assert_eq!(lab.count("splits").await, left);
        lab.sql("UPDATE splits SET keep_until = keep_until - 86400001").await;
    }
}
