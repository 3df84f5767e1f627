//! `serve`, `status`, the control commands, `backup` and `restore`, as real processes.

#[path = "../../coordinator/tests/coordinator/fixture.rs"]
mod fixture;
#[path = "support/server.rs"]
mod server;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use coppice_proto::{Claimed, Client, Connection, Ending, Offer, Session};
use coppice_testkit::postgres::Postgres;
use rustix::process::{Pid, Signal, kill_process};

use self::server::{Running, serve};

fn coppice(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coppice"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"COPPICE_")) {
        command.env_remove(name);
    }
    command.current_dir(folder).env("XDG_STATE_HOME", folder.join("state")).args(args);
    command
}

/// The exit status, and all that it printed.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Submits the study `churn`, of three jobs, and joins as a worker.
async fn begin(url: &str, folder: &Path) -> Session {
    let token = fs::read_to_string(folder.join("coppice.token")).unwrap().parse().ok();
    let client = Client::new(&Connection::new(url, token)).unwrap();
    client
        .submit(&fixture::study("churn", &[("credit", 1)], 2, &[10, 20], folder), folder, &Default::default())
        .await
        .unwrap();
    client.register(&fixture::worker("lab-01")).await.unwrap()
}

/// Does the next job, or fails it for this reason.
async fn next_job(worker: &Session, failure: Option<&str>) {
    let Ok(Claimed::Job(job)) = worker.claim(&Offer::of_memory(u64::MAX), Duration::ZERO).await else {
        panic!("no job")
    };
    match failure {
        Some(reason) => worker.release(job.lease, Ending::Rejected, reason).await.unwrap(),
        None => assert!(worker.report(job.lease, &[fixture::results(&job.runs[0])]).await.unwrap()),
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_study_is_watched_and_steered_from_the_command_line() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let (mut server, url) = serve(&mut coppice(folder, &["serve", "--listen", "127.0.0.1:0", "--lease", "600"]));
    let run = |args: &[&str]| outcome(coppice(folder, args).env("COPPICE_COORDINATOR", &url));
    assert!(run(&["status"]).1.starts_with("No study yet."));
    let worker = begin(&url, folder).await;
    next_job(&worker, None).await;
    next_job(&worker, Some("no \x1b[31mgood")).await;
    assert_eq!(run(&["pause", "churn"]), (0, "churn: paused; jobs that are running will finish\n".to_owned()));
    insta::with_settings!({ filters => vec![(r"\d+ s ago", "N s ago"), (r":\d+`", ":PORT`"), (r"owner: .*\n +", "")] }, {
        insta::assert_snapshot!(run(&["status", "churn"]).1, @r"
        churn: paused, 3 of 9 results
          jobs: 1 done, 1 queued, 1 failed
          not moving: it was paused by the admin; `coppice resume churn --coordinator https://127.0.0.1:PORT` goes on with it
          failed: job 3 of credit, attempt 1, on lab-01: no �[31mgood
          A setting was refused (1 failed). Trying again will not help. Correct the setting in the study file, and submit it again.

          dataset  results  jobs
          credit   3 of 9   1 done, 1 queued, 1 failed

        Workers: 0 of 2 slots busy
          worker  state  size              last seen  running
          lab-01  idle   2 slots, 16.0 GB  N s ago
        ");
    });
    let json: serde_json::Value = serde_json::from_str(&run(&["status", "--json"]).1).unwrap();
    assert!(json["studies"][0]["state"] == "paused" && json["workers"][0]["id"] == "lab-01");
    assert_eq!(
        run(&["status", "chrun"]),
        (2, "error: there is no study named \"chrun\"; the latest are \"churn\"\n".to_owned())
    );
    assert_eq!(run(&["retry", "churn"]).1, "churn: 1 failed job queued again\n");
    assert_eq!(run(&["cancel", "churn"]).1, "churn: cancelled; 0 running jobs stopped, and the results are kept\n");
    assert_eq!(run(&["resume", "churn"]).1, "churn: resumed\n");

    let mut watch = coppice(folder, &["status", "--watch", "--coordinator", &url]);
    let mut watch = Running(watch.stdout(Stdio::piped()).spawn().unwrap());
    let first = BufReader::new(watch.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.starts_with("churn: running, 3 of 9 results") && watch.0.wait().unwrap().success());
    next_job(&worker, None).await;
    next_job(&worker, None).await;
    let (status, watched) = run(&["status", "churn", "--watch"]);
    assert!(status == 0 && watched.contains("churn: finished, 9 of 9 results"), "{watched}");
    assert!(watched.contains(&format!("report: {url}/studies/1/report.html")), "{watched}");
    assert_eq!(run(&["delete", "churn"]).1, "churn: deleted, which freed 1 split and 9 results\n");

    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    assert!(server.0.wait().unwrap().success() && !folder.join("coppice.db-wal").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_killed_coordinator_moves_from_sqlite_to_postgres_through_a_backup() {
    let (folder, postgres) = (tempfile::tempdir().unwrap(), Postgres::new());
    let folder = folder.path();
    let (server, url) = serve(&mut coppice(folder, &["serve", "--listen", "127.0.0.1:0"]));
    next_job(&begin(&url, folder).await, None).await;
    drop(server);
    let backed_up = "backed up sqlite:coppice.db to copy: 1 study, 1 split and 3 results\n";
    assert_eq!(outcome(&mut coppice(folder, &["backup", "copy"])), (0, backed_up.to_owned()));
    assert_eq!(outcome(&mut coppice(folder, &["restore", "copy"])).0, 2);

    let database = postgres.fresh_database().replace("coppice@", "coppice:hunter2@");
    let (status, said) = outcome(&mut coppice(folder, &["restore", "copy", "--database-url", &database]));
    assert!(status == 0 && said.contains("process list") && !said.contains("hunter2"), "{said}");
    let mut command = coppice(folder, &["serve", "--listen", "127.0.0.1:0"]);
    let (_server, url) = serve(command.env("COPPICE_DATABASE_URL", &database));
    let status = outcome(&mut coppice(folder, &["status", "--coordinator", &url])).1;
    assert!(status.starts_with("churn: running, 3 of 9 results"), "{status}");
    let help = outcome(coppice(folder, &["serve", "--help"]).env("COPPICE_DATABASE_URL", &database)).1;
    let absent = outcome(coppice(folder, &["backup", "other"]).env("COPPICE_DATABASE_URL", database + "x"));
    assert!(absent.0 == 1 && absent.1.contains("does not exist"), "{absent:?}");
    for said in [help, absent.1, fs::read_to_string(folder.join("log")).unwrap()] {
        assert!(!said.contains("hunter2") && !said.contains("process list"), "{said}");
    }
}

#[test]
fn serve_refuses_bad_settings_before_it_makes_a_database() {
    let folder = tempfile::tempdir().unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (args, status, complaint) in [
        (&["--lease", "2", "--heartbeat", "1.5"][..], 2, "at most half of the lease"),
        (&["--lease", "NaN"], 2, "write a time"),
        (&["--attempts", "0"], 2, "at least one attempt"),
        (&["--database-url", "mysql://x"], 2, "must look like postgres://"),
        (&["--tls-cert", "none.pem", "--tls-key", "none.key"], 2, "cannot use none.pem as the TLS certificate"),
        (&[], 1, "choose another address with --listen"),
    ] {
        let (code, said) = outcome(coppice(folder.path(), &["serve", "--listen", &taken]).args(args));
        assert!(code == status && said.contains(complaint), "{said}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn members_submit_list_and_are_told_of_a_study_that_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("admin"), "open-sesame").unwrap();
    let (_server, url) = serve(&mut coppice(folder, &["serve", "--listen", "127.0.0.1:0", "--token-file", "admin"]));
    let command = |token: &str, line: &str| {
        let mut command = coppice(folder, &Vec::from_iter(line.split(' ')));
        command.args(["--coordinator", &url, "--token-file", token]);
        command
    };
    let run = |token: &str, line: &str| outcome(&mut command(token, line));
    for (member, period) in [("ana", 2), ("ben", 3)] {
        fs::write(folder.join(member), command("admin", &format!("token add {member}")).output().unwrap().stdout)
            .unwrap();
        let rows: String = (0..200).map(|row| format!("{},{}\n", row % 17, u32::from(row % period == 0))).collect();
        fs::write(folder.join(format!("{member}.csv")), format!("x,class\n{rows}")).unwrap();
    }
    assert_eq!(run("ana", "submit ana.csv --name churn --priority").0, 0);
    let (status, said) = run("ben", "submit ben.csv --name churn");
    assert!(status == 2 && said.contains("belongs to ana; submit yours under another --name"), "{said}");
    let (status, said) = run("ana", "submit ben.csv --name churn --priority -2");
    assert!(status == 0 && said.contains("so it is kept as \"churn.1\", cancelled"), "{said}");
    assert_eq!(run("admin", "token revoke ben"), (0, "ben: revoked; their studies are kept\n".to_owned()));
    assert_eq!(run("ben", "list").0, 2);
    insta::with_settings!({ filters => vec![(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "YYYY-MM-DDThh:mm:ssZ")] }, {
        insta::assert_snapshot!(run("ana", "list").1 + &run("admin", "token list").1, @r"
        study    owner  state      submitted             finished  priority     results  CPU-hours
        churn.1  ana    cancelled  YYYY-MM-DDThh:mm:ssZ  -                1  0 of 2,646       0.00
        churn    ana    stalled    YYYY-MM-DDThh:mm:ssZ  -               -2  0 of 2,646       0.00
        member  added                 studies
        ana     YYYY-MM-DDThh:mm:ssZ        2
        ");
    });
}
