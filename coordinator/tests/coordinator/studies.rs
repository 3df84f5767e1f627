//! Submitting, growing, sharing and exporting studies.

use coppice_proto::status::StudyState;
use coppice_proto::{Action, CHUNK_BYTES, Change, ClientError};
use coppice_study::results::{Cost, Outcome};
use coppice_study::{Split, Value};

use crate::fixture;
use crate::lab::{ANALYSIS, Lab, claim, complete, drain, eventually, publisher};

on_both_databases!(
    a_study_runs_through_to_its_stored_outputs,
    scores_keep_their_bits,
    an_identical_submission_resumes_and_a_dry_run_changes_nothing,
    a_grown_study_trains_only_what_is_new_and_equals_a_fresh_one,
    a_changed_study_drops_its_old_jobs_and_results,
    a_shared_split_is_trained_once_and_counted_everywhere,
    a_split_of_several_chunks_comes_back_whole,
    bad_uploads_and_studies_are_refused,
    a_crashing_analysis_loses_nothing_and_can_be_retried,
    an_analysis_that_keeps_being_cut_short_is_given_up,
    a_slow_analysis_cannot_store_the_outputs_of_a_replaced_study,
);

async fn a_study_runs_through_to_its_stored_outputs(lab: Lab) {
    let name = "it's :now a \"study\"; --";
    let submitted = lab.submit(&lab.study(name, &[("a\0", 1), ("b", 2)], 3)).await;
    assert_eq!((submitted.change, submitted.results_total(), submitted.results_new()), (Change::Created, 24, 24));
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let partial = lab.status(name).await;
    assert_eq!((partial.results_done, partial.jobs.done, partial.jobs.queued, partial.report), (3, 1, 7, None));
    assert!(lab.file(name, "study.json").await.contains(r#""results_done": 3,"#));

    let datasets: Vec<_> = drain(&worker).await.into_iter().map(|job| job.dataset == "b").collect();
    assert_eq!(datasets, [false, false, false, true, true, true, true]);
    let study = lab.finished(name).await;
    assert_eq!((study.results_done, study.jobs.done, study.work_done, study.eta_seconds), (24, 8, 1.0, Some(0.0)));
    assert!(lab.file(name, "study.json").await.contains(r#""results_done": 24,"#));
    assert_eq!(lab.file(name, "empty").await, "");
    assert!(lab.read(&study.report.unwrap()).await.1.contains("Findings"));
    assert_eq!(lab.count("results WHERE worker = 'w' AND lightgbm = '4.7.0'").await, 24);
    assert_eq!(lab.count("attempts WHERE outcome = 'done' AND ended >= started").await, 8);
}

async fn scores_keep_their_bits(lab: Lab) {
    let values = [-0.0, 5e-324, f64::MAX, 0.1 + 0.2, 1.0, 1e21, 2.225_073_858_507_201e-308, 9_007_199_254_740_992.0];
    let trees: Vec<i64> = (93..=100).collect();
    lab.submit(&fixture::study("s", &[("a", 1)], 0, &trees, lab.folder.path())).await;
    let worker = lab.worker("w").await;
    let job = claim(&worker).await;
    let mut run = fixture::results(&job.runs[0]);
    for ((trees, Outcome { scores, cost, .. }), value) in run.by_trees.iter_mut().zip(values) {
        *cost = Some(Cost { leaves: (*trees).into(), seconds: 0.25 });
        scores.insert("test_auc".to_owned(), Ok(value));
        scores.insert("test_brier".to_owned(), Err("no \"rows\"\0".to_owned()));
    }
    assert!(worker.report(job.lease, &[run]).await.unwrap());
    // Two rows hold the default model: the defaults' own, and that of 100 trees.
    assert_eq!(lab.finished("s").await.results_done, 9);
    let bits =
        Vec::from_iter(lab.results("s").await.iter().map(|row| row["test_auc"].parse().map(f64::to_bits).unwrap()));
    assert_eq!(bits[1..], values.map(f64::to_bits));
    assert!(lab.file("s", "costs.csv").await.trim_end().ends_with(",100,0.25"));
    assert!(lab.file("s", "study.json").await.contains(r#""reason": "no \"rows\"\u0000""#));
}

async fn an_identical_submission_resumes_and_a_dry_run_changes_nothing(lab: Lab) {
    let study = lab.study("s", &[("a", 1)], 2);
    assert_eq!(lab.client.dry_run(&study).await.unwrap().datasets[0].jobs, 3);
    assert_eq!(lab.count("studies").await + lab.count("splits").await, 0);
    lab.submit(&study).await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let running = claim(&worker).await;
    lab.client.control("s", Action::Pause).await.unwrap();
    let again = lab.submit(&study).await;
    assert_eq!((again.change, again.results_recorded(), again.results_new()), (Change::Unchanged, 3, 6));
    assert!(complete(&worker, &running).await);
    assert_eq!(drain(&worker).await.len(), 1);
    lab.finished("s").await;
    assert_eq!(lab.submit(&study).await.results_new(), 0);
    let grown = lab.client.dry_run(&lab.study("s", &[("a", 1)], 3)).await.unwrap();
    assert_eq!((grown.change, grown.results_recorded(), grown.results_new()), (Change::Replaced, 9, 3));
    assert_eq!(lab.status("s").await.state, StudyState::Finished);
}

async fn a_grown_study_trains_only_what_is_new_and_equals_a_fresh_one(lab: Lab) {
    lab.queue(3).await;
    let worker = lab.worker("w").await;
    let before = drain(&worker).await;
    lab.finished("s").await;
    let grown = |lab: &Lab| fixture::study("s", &[("a", 1), ("b", 2)], 3, &[10, 20, 30], lab.folder.path());
    let submitted = lab.submit(&grown(&lab)).await;
    assert_eq!((submitted.change, submitted.results_recorded(), submitted.results_new()), (Change::Replaced, 9, 23));
    assert_eq!(lab.count("outputs").await, 0);
    for job in drain(&worker).await {
        let had = before.iter().any(|old| old.split == job.split && old.runs[0].params == job.runs[0].params);
        assert_eq!(job.runs[0].trees, if had { vec![30] } else { vec![10, 20, 30, 100] });
    }
    assert_eq!(lab.finished("s").await.results_done, 32);

    let fresh = Lab::sqlite().await;
    fresh.submit(&grown(&fresh)).await;
    drain(&fresh.worker("w").await).await;
    fresh.finished("s").await;
    assert_eq!(lab.files("s").await, fresh.files("s").await);
}

async fn a_changed_study_drops_its_old_jobs_and_results(lab: Lab) {
    lab.queue(3).await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let stale = claim(&worker).await;
    assert_eq!(lab.submit(&lab.study("s", &[("a", 2)], 2)).await.results_recorded(), 0);
    assert_eq!(worker.heartbeat(&[stale.lease.into()], None).await.unwrap(), [stale.lease]);
    assert!(!complete(&worker, &stale).await);
    assert!(lab.file("s", "study.json").await.contains(r#""results_done": 0,"#));
    assert!(drain(&worker).await.iter().all(|job| job.split != stale.split));
    assert_eq!(lab.finished("s").await.results_done, 9);
}

async fn a_shared_split_is_trained_once_and_counted_everywhere(lab: Lab) {
    lab.submit(&lab.study("twins", &[("a", 1), ("copy", 1)], 2)).await;
    lab.submit(&lab.study("wider", &[("a", 1)], 4)).await;
    assert_eq!(drain(&lab.worker("w").await).await.len(), 5);
    for (name, total) in [("twins", 18), ("wider", 15)] {
        let study = lab.finished(name).await;
        assert_eq!((study.results_done, study.results_total), (total, total));
    }
    assert_eq!(lab.count("results").await, 15);
    assert_eq!(lab.submit(&lab.study("late", &[("a", 1)], 1)).await.results_new(), 0);
    assert_eq!(lab.finished("late").await.results_done, 6);
}

async fn a_split_of_several_chunks_comes_back_whole(lab: Lab) {
    let mut study = lab.study("s", &[("a", 1)], 1);
    study.datasets[0].splits = vec![fixture::split(1, 160_000, lab.folder.path())];
    lab.submit(&study).await;
    let (hash, mut fetched) = (&study.datasets[0].splits[0].hash, Vec::new());
    lab.client.fetch_split(hash, 0, &mut fetched).await.unwrap();
    assert!(fetched.len() > 2 * CHUNK_BYTES);
    assert_eq!(Split::read(&fetched[..], hash).unwrap().train.rows(), 160_000);
    // What the coordinator has is not read from the spool again.
    std::fs::remove_file(lab.folder.path().join(hash.as_str())).unwrap();
    assert_eq!(lab.submit(&study).await.change, Change::Unchanged);
}

async fn bad_uploads_and_studies_are_refused(mut lab: Lab) {
    lab.restart(|config| config.max_split_bytes = 1 << 20).await;
    let spool = lab.folder.path();
    let refusal = async |study| match lab.client.submit(study, spool, &Default::default()).await {
        Err(ClientError::Refused(message)) => message,
        other => panic!("expected a refusal, and got {other:?}"),
    };
    let study = lab.study("s", &[("a", 1)], 1);
    let (mut large, mut reads_a_file) = (study.clone(), lab.study("s", &[("a", 3)], 1));
    let (hash, other) = (&study.datasets[0].splits[0].hash, fixture::split(2, 8, spool).hash);
    std::fs::copy(spool.join(other.as_str()), spool.join(hash.as_str())).unwrap();
    assert!(refusal(&study).await.contains("its hash differs"));
    std::fs::write(spool.join(hash.as_str()), "not a split").unwrap();
    assert!(refusal(&study).await.contains("cannot be read"));
    large.datasets[0].splits = vec![fixture::split(1, 400_000, spool)];
    assert!(refusal(&large).await.contains("limit of 1 MiB"));
    assert_eq!(lab.count("splits").await, 0);
    for alias in ["forcedsplits_filename", "fs", "machines"] {
        reads_a_file.fixed = Default::default();
        reads_a_file.fixed.set(alias, Value::Text("x".to_owned()));
        let error = lab.client.submit(&reads_a_file, spool, &Default::default()).await.unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("file or the network"), "{error}");
    }
    assert_eq!(lab.count("studies").await, 0);
    assert!(matches!(lab.client.fetch_split(hash, 0, &mut Vec::new()).await, Err(ClientError::NotFound(_))));
}

async fn a_crashing_analysis_loses_nothing_and_can_be_retried(mut lab: Lab) {
    lab.restart(|config| config.publisher = publisher("echo out of ideas >&2; exit 101")).await;
    lab.queue(2).await;
    drain(&lab.worker("w").await).await;
    let study = lab.finished("s").await;
    assert!(study.analysis_error.unwrap().contains("out of ideas"));
    assert_eq!((study.results_done, study.report), (6, None));
    assert!(lab.file("s", "findings.txt").await.contains("out of ideas"));
    assert_eq!(lab.results("s").await.len(), 6);
    lab.restart(|config| config.publisher = publisher(ANALYSIS)).await;
    lab.client.control("s", Action::Retry).await.unwrap();
    let study = lab.finished("s").await;
    assert!(study.analysis_error.is_none() && study.report.is_some());
}

async fn an_analysis_that_keeps_being_cut_short_is_given_up(lab: Lab) {
    lab.queue(1).await;
    lab.sql("UPDATE studies SET analyses = 5").await;
    drain(&lab.worker("w").await).await;
    assert!(lab.finished("s").await.analysis_error.unwrap().contains("cut short 5 times"));
    lab.queue(1).await;
    assert!(lab.finished("s").await.report.is_some());
}

async fn a_slow_analysis_cannot_store_the_outputs_of_a_replaced_study(mut lab: Lab) {
    let [started, go_on] = ["started", "go on"].map(|name| lab.folder.path().join(name));
    let slow = format!(": >{started:?}; until [ -e {go_on:?} ]; do sleep 0.05; done; {ANALYSIS}");
    lab.restart(|config| config.publisher = publisher(&slow)).await;
    let worker = lab.worker("w").await;
    lab.queue(1).await;
    drain(&worker).await;
    eventually(async || started.exists().then_some(())).await;
    let study = lab.status("s").await;
    assert!(study.analysing && study.state == StudyState::Running);
    lab.queue(2).await;
    drain(&worker).await;
    std::fs::write(go_on, "").unwrap();
    lab.finished("s").await;
    assert!(lab.file("s", "study.json").await.contains(r#""results_done": 6,"#));
}
