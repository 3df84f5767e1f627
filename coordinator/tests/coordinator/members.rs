//! Members, owners, fair shares, and what becomes of a study whose name is taken.

use std::time::Duration;

use coppice_proto::status::StudyState;
use coppice_proto::{Action, Change, Claimed, Client, ClientError, Held, Offer, SubmitOptions, Submitted, Token};
use coppice_study::Study;

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain, eventually};

on_both_databases!(
    a_study_that_is_not_grown_is_kept_under_a_new_name,
    a_namesake_of_another_login_keeps_running,
    a_member_can_neither_steer_nor_replace_anothers_study,
    a_revoked_token_ends_with_all_that_came_from_it,
    a_study_records_its_owner_its_times_and_its_hours,
    owners_share_equally_and_an_urgent_study_goes_first,
    studies_on_one_slot_wait_their_turn_and_know_their_time,
    a_claim_that_overtakes_a_report_keeps_the_shares,
    the_time_left_counts_the_job_that_holds_the_slot,
);

pub const ADMIN_TOKEN: &str = "open-sesame";

pub fn client(lab: &Lab, token: &Token) -> Client {
    lab.client_with(Some(token.clone()))
}

/// Gives the coordinator a known admin token, and adds Ana and Ben.
pub async fn add_members(lab: &mut Lab) -> [Token; 2] {
    lab.restart(|config| config.token = ADMIN_TOKEN.parse().ok()).await;
    [lab.client.add_member("ana").await.unwrap(), lab.client.add_member("ben").await.unwrap()]
}

pub async fn submit_as(lab: &Lab, login: &str, priority: Option<i32>, study: &Study) -> Submitted {
    let options = SubmitOptions { owner: Some(login.to_owned()), priority };
    lab.client.submit(study, lab.folder.path(), &options).await.unwrap()
}

fn refusal<T>(outcome: Result<T, ClientError>) -> String {
    match outcome {
        Err(ClientError::Unauthorized(message)) => message,
        other => panic!("expected a refusal, and got {:?}", other.err()),
    }
}

async fn a_study_that_is_not_grown_is_kept_under_a_new_name(lab: Lab) {
    let (worker, first) = (lab.worker("w").await, lab.study("s", &[("a", 1)], 2));
    submit_as(&lab, "ana", None, &first).await;
    drain(&worker).await;
    lab.finished("s").await;
    let outputs = lab.files("s").await;

    let kept = submit_as(&lab, "ana", None, &lab.study("s", &[("b", 2)], 2)).await.kept.unwrap();
    assert_eq!((kept.name.as_str(), kept.cancelled), ("s.1", false));
    assert_eq!(lab.files("s.1").await, outputs);
    assert_eq!(lab.submit(&Study { name: kept.name, ..first }).await.change, Change::Unchanged);

    assert_eq!(submit_as(&lab, "ana", None, &lab.study("s", &[("b", 2), ("c", 3)], 3)).await.kept, None);
    assert!(complete(&worker, &claim(&worker).await).await);
    let running = claim(&worker).await;
    // More datasets, but one value fewer.
    let kept = submit_as(&lab, "ana", None, &lab.study("s", &[("b", 2), ("c", 3), ("d", 4)], 2)).await.kept.unwrap();
    assert_eq!((kept.name.as_str(), kept.cancelled), ("s.2", true));
    assert_eq!(worker.heartbeat(&[running.lease.into()], None).await.unwrap(), [running.lease]);
    let cancelled = lab.status("s.2").await;
    assert_eq!((cancelled.state, cancelled.results_done), (StudyState::Cancelled, 3));
    lab.client.control("s.2", Action::Resume).await.unwrap();
    drain(&worker).await;
    assert_eq!(lab.finished("s.2").await.results_done, 24);
}

async fn a_namesake_of_another_login_keeps_running(lab: Lab) {
    submit_as(&lab, "ana", None, &lab.study("s", &[("a", 1)], 2)).await;
    let worker = lab.worker("w").await;
    let running = claim(&worker).await;
    let kept = submit_as(&lab, "ben", None, &lab.study("s", &[("a", 2)], 2)).await.kept.unwrap();
    assert_eq!((kept.owner.as_deref(), kept.cancelled), (Some("ana"), false));
    assert!(complete(&worker, &running).await);
    drain(&worker).await;
    for (name, owner) in [("s.1", "ana"), ("s", "ben")] {
        assert_eq!(lab.finished(name).await.results_done, 9);
        assert_eq!(lab.status(name).await.owner.as_deref(), Some(owner));
    }
}

async fn a_member_can_neither_steer_nor_replace_anothers_study(mut lab: Lab) {
    let tokens = add_members(&mut lab).await;
    let ([ana, ben], spool) = (tokens.each_ref().map(|token| client(&lab, token)), lab.folder.path());
    let study = lab.study("s", &[("a", 1)], 2);
    ana.submit(&study, spool, &Default::default()).await.unwrap();
    lab.submit(&lab.study("unowned", &[("a", 3)], 1)).await;
    lab.sql("UPDATE submissions SET owner = NULL WHERE owner <> 'ana'").await;

    for action in [Action::Pause, Action::Resume, Action::Cancel, Action::Retry, Action::Delete] {
        assert!(refusal(ben.control("s", action).await).contains("only ana"));
        assert!(refusal(ben.control("unowned", action).await).contains("only the admin"));
    }
    let (grown, other) = (lab.study("s", &[("a", 1)], 3), lab.study("s", &[("a", 2)], 2));
    let in_her_name = SubmitOptions { owner: Some("ana".to_owned()), priority: None };
    for attempt in [&study, &grown, &other] {
        assert!(refusal(ben.submit(attempt, spool, &in_her_name).await).contains("belongs to ana"));
    }
    for attempt in [&grown, &other] {
        assert!(refusal(lab.client.submit(attempt, spool, &Default::default()).await).contains("belongs to ana"));
    }
    assert!(refusal(ben.add_member("cy").await).contains("admin token"));
    refusal(ben.revoke_member("ana").await);
    refusal(ben.members().await);

    // The page's routes, with Ben's token, with his key for the buttons, and with no more than Ana's cookie.
    let (anas_sign_in, bens_sign_in) = (lab.sign_in(tokens[0].secret()).await, lab.sign_in(tokens[1].secret()).await);
    let pause = format!("/studies/{}/pause", lab.status("s").await.id);
    let bearer = |secret: &str| format!("Bearer {secret}");
    let (anas_key, anas_cookie) = (bearer(&anas_sign_in.steering_key), &anas_sign_in.cookie);
    for headers in [
        &[("Authorization", &*bearer(tokens[1].secret()))][..],
        &[("Authorization", &bearer(&bens_sign_in.steering_key))],
        &[("Cookie", anas_cookie)],
        &[("Authorization", &bearer(anas_cookie.split_once('=').unwrap().1))],
        &[("Authorization", &bearer(ana.worker_token().await.unwrap().secret()))],
        &[("Authorization", &anas_key), ("Origin", "http://site.example")],
    ] {
        assert_eq!(lab.post(&pause, headers).await, 403, "{headers:?}");
    }
    assert_eq!(lab.get("/coppice.v1.Studies/Control", &[("Authorization", &anas_key)]).await.0, 403);
    let untouched = lab.status("s").await;
    assert_eq!((untouched.state, untouched.results_total), (StudyState::Running, 9));

    assert_eq!(lab.post(&pause, &[("Authorization", &anas_key)]).await, 200);
    assert_eq!(lab.status("s").await.state, StudyState::Paused);
    lab.client.control("s", Action::Resume).await.unwrap();
    assert_eq!(ana.submit(&grown, spool, &Default::default()).await.unwrap().results_total(), 12);
    ana.control("s", Action::Delete).await.unwrap();
}

async fn a_revoked_token_ends_with_all_that_came_from_it(mut lab: Lab) {
    let [token, bens_token] = add_members(&mut lab).await;
    let mut second = Lab::on(lab.database_url.clone(), tempfile::tempdir().unwrap()).await;
    second.restart(|config| config.token = ADMIN_TOKEN.parse().ok()).await;
    let ana = client(&lab, &token);
    ana.submit(&lab.study("s", &[("a", 1)], 2), lab.folder.path(), &Default::default()).await.unwrap();
    let her_worker = client(&lab, &ana.worker_token().await.unwrap());
    claim(&her_worker.register(&fixture::worker("w")).await.unwrap()).await;
    let sign_in = lab.sign_in(token.secret()).await;
    let key = format!("Bearer {}", sign_in.steering_key);
    let browser = [("Cookie", &*sign_in.cookie), ("Authorization", &*key)];
    assert_eq!(lab.get("/status", &browser[..1]).await.0, 200);
    client(&second, &token).status().await.unwrap();
    let members = lab.client.members().await.unwrap();
    assert_eq!(Vec::from_iter(members.iter().map(|member| (&*member.name, member.studies))), [("ana", 1), ("ben", 0)]);
    assert_eq!(lab.count(&format!("members WHERE token_hash = '{}'", token.secret())).await, 0);
    for name in ["ana", "", "-x", "two words"] {
        assert!(matches!(lab.client.add_member(name).await, Err(ClientError::Refused(_))), "{name}");
    }

    lab.client.revoke_member("ana").await.unwrap();
    assert!(refusal(ana.status().await).contains("does not accept this token"));
    refusal(ana.control("s", Action::Pause).await);
    refusal(her_worker.status().await);
    assert_eq!(lab.get("/status", &browser).await.0, 401);
    assert_eq!(lab.post("/studies/1/pause", &browser).await, 401);
    refusal(Err::<(), _>(eventually(async || client(&second, &token).status().await.err()).await));
    client(&lab, &bens_token).status().await.unwrap();
    assert!(matches!(lab.client.revoke_member("ana").await, Err(ClientError::NotFound(_))));

    client(&lab, &lab.client.add_member("ana").await.unwrap()).control("s", Action::Pause).await.unwrap();
    refusal(ana.status().await);
}

async fn a_study_records_its_owner_its_times_and_its_hours(lab: Lab) {
    submit_as(&lab, "ana", None, &lab.study("s", &[("a", 1)], 1)).await;
    lab.sql("UPDATE submissions SET submitted_at = 1000000000000").await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    lab.sql("UPDATE attempts SET started = ended - 3 * 3600000, idle_ms = 3600000").await;
    assert_eq!(lab.status("s").await.finished_at, None);
    drain(&worker).await;
    lab.finished("s").await;
    let finished = lab.status("s").await;
    assert_eq!(finished.submitted_at.as_deref(), Some("2001-09-09T01:46:40Z"));
    assert!(finished.finished_at > finished.submitted_at && (2.0..2.1).contains(&finished.cpu_hours), "{finished:?}");

    submit_as(&lab, "ben", None, &lab.study("s", &[("a", 1)], 2)).await;
    let grown = lab.status("s").await;
    assert_eq!((grown.owner.as_deref(), &grown.submitted_at), (Some("ana"), &finished.submitted_at));
    assert_eq!((grown.finished_at, grown.cpu_hours), (None, finished.cpu_hours));
}

async fn owners_share_equally_and_an_urgent_study_goes_first(lab: Lab) {
    for (name, owner, seed) in [("a1", "ana", 1), ("a2", "ana", 2), ("a3", "ana", 3), ("b", "ben", 4)] {
        submit_as(&lab, owner, None, &lab.study(name, &[("a", seed)], 30)).await;
    }
    let (worker, mut bens) = (lab.worker("w").await, 0);
    for _ in 0..24 {
        bens += u32::from(claim(&worker).await.study == "b");
    }
    assert_eq!(bens, 12);

    let urgent = lab.study("urgent", &[("a", 5)], 9);
    submit_as(&lab, "ana", None, &urgent).await;
    submit_as(&lab, "ana", Some(1), &urgent).await;
    submit_as(&lab, "ana", None, &urgent).await;
    for _ in 0..10 {
        assert_eq!(claim(&worker).await.study, "urgent");
    }
    assert_ne!(claim(&worker).await.study, "urgent");
}

async fn a_claim_that_overtakes_a_report_keeps_the_shares(lab: Lab) {
    submit_as(&lab, "ana", None, &lab.study("long", &[("a", 1)], 11)).await;
    submit_as(&lab, "ben", None, &lab.study("short", &[("a", 2)], 19)).await;
    let worker = lab.worker("w").await;
    assert_eq!(claim(&worker).await.study, "long");
    let mut short = claim(&worker).await;
    for _ in 1..20 {
        let offer = Offer { vacated: vec![short.lease], ..Offer::of_memory(u64::MAX) };
        let Claimed::Job(next) = worker.claim(&offer, Duration::ZERO).await.unwrap() else { panic!("no job") };
        assert_eq!(next.study, "short");
        assert!(complete(&worker, &std::mem::replace(&mut short, next)).await);
    }
}

async fn the_time_left_counts_the_job_that_holds_the_slot(lab: Lab) {
    let worker = lab.client.register(&coppice_proto::WorkerInfo { slots: 1, ..fixture::worker("w") }).await.unwrap();
    submit_as(&lab, "ana", None, &lab.study("long", &[("a", 1)], 1)).await;
    let busy = |job: &coppice_proto::Assignment, seconds| Held { lease: job.lease, busy: Duration::from_secs(seconds) };
    let first = claim(&worker).await;
    assert!(worker.report(busy(&first, 1000), &[fixture::results(&first.runs[0])]).await.unwrap());
    worker.heartbeat(&[busy(&claim(&worker).await, 100)], None).await.unwrap();
    let mut tiny = lab.study("tiny", &[("a", 2)], 0);
    tiny.datasets[0].splits[0].train_rows = 8;
    submit_as(&lab, "ben", Some(1), &tiny).await;
    for action in [Action::Resume, Action::Pause] {
        lab.client.control("long", action).await.unwrap();
        let waiting = lab.status("tiny").await;
        assert!(waiting.waiting && (850.0..1100.0).contains(&waiting.eta_seconds.unwrap()), "{waiting:?}");
    }
    assert_eq!((lab.status("long").await.cpu_hours * 3600.0).round(), 1100.0);
}

async fn studies_on_one_slot_wait_their_turn_and_know_their_time(lab: Lab) {
    for (name, seed) in [("ana", 1), ("ben", 2), ("cy", 3)] {
        submit_as(&lab, name, None, &lab.study(name, &[("a", seed)], 10)).await;
    }
    let worker = lab.client.register(&coppice_proto::WorkerInfo { slots: 1, ..fixture::worker("w") }).await.unwrap();
    for _ in 0..3 {
        let job = claim(&worker).await;
        for study in lab.client.status().await.unwrap().studies {
            assert!(study.stalled.is_none() && study.eta_seconds.is_some(), "{study:?}");
            assert_eq!(study.waiting, study.name != job.study);
        }
        assert!(complete(&worker, &job).await);
    }
    // Each has done one job in 1,000 seconds, and has ten like it left. On a third of the slot, that takes 30,000.
    lab.sql("UPDATE submissions SET planned_at = 0").await;
    lab.sql("UPDATE attempts SET started = ended - 1000000").await;
    let takes_about = async |seconds: f64| {
        let is_near = |eta: f64| (eta / seconds - 1.0).abs() < 0.2;
        lab.wait_for("ana", |study| study.eta_seconds.is_some_and(is_near)).await;
    };
    takes_about(30_000.0).await;
    lab.client.control("cy", Action::Pause).await.unwrap();
    takes_about(20_000.0).await;
    submit_as(&lab, "ana", Some(1), &lab.study("ana", &[("a", 1)], 10)).await;
    takes_about(10_000.0).await;
}
