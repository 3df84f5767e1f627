//! Links to Postgres that go silent, its settings, and a SQLite file that two machines can reach.

use std::path::Path;
use std::process::Command;

use coppice_testkit::postgres::{Postgres, find_programs};
use rustix::process::Signal;

use crate::lab::{Process, command, wait_for};
use crate::{BINARY, lab};

#[test]
fn a_silent_cut_while_the_outputs_are_stored_only_delays_them() {
    let lab = lab(&[]);
    lab.database_proxy.cut_silently_at("INSERT INTO outputs");
    let _worker = lab.worker("worker", &[]);
    lab.submit();
    // The cut leaves a transaction open that holds the study's row, so this needs the server's side of it ended too.
    lab.assert_undisturbed();
    assert!(lab.database_proxy.has_cut());
    lab.coordinator().logged("it gave no answer in time");
}

#[test]
fn the_locks_of_a_coordinator_that_was_cut_off_and_then_killed_are_freed() {
    let mut lab = lab(&[]);
    lab.database_proxy.cut_silently_at("INSERT INTO outputs");
    let _worker = lab.worker("worker", &[]);
    lab.submit();
    wait_for("the cut", || lab.database_proxy.has_cut().then_some(()));
    lab.kill_coordinator();
    let open = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'";
    assert_eq!(lab.query::<(i32,)>(open).len(), 1);
    lab.start_coordinator();
    lab.assert_undisturbed();
}

#[test]
fn silent_cuts_of_every_link_to_postgres_use_up_no_connections() {
    let lab = lab(&[]);
    let (_worker, trainer) = lab.worker_held_midway("worker", &[]);
    let sessions = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    let before: Vec<(i32,)> = lab.query(sessions);
    lab.database_proxy.cut_silently();
    trainer.signal(Signal::CONT);
    lab.assert_undisturbed();
    assert!(before.len() >= 3, "{before:?}");
    wait_for("the cut sessions to end", || {
        lab.query::<(i32,)>(sessions).iter().all(|pid| !before.contains(pid)).then_some(())
    });
}

fn serve(folder: &Path, log: &str, variables: &[(&str, &str)]) -> Process {
    let mut serve = command(BINARY.as_ref(), folder);
    Process::start(serve.args(["serve", "--listen=127.0.0.1:0"]).envs(variables.iter().copied()), folder.join(log))
}

#[test]
fn the_tables_go_where_psql_would_go() {
    let (postgres, folder) = (Postgres::shared(), tempfile::tempdir().unwrap());
    let [wanted, other] = [(); 2].map(|()| postgres.fresh_database().rsplit('/').next().unwrap().to_owned());
    let service = format!("[other]\ndbname={other}\n\n[lab]\n# Ours.\nport={}\ndbname={wanted}\n", postgres.port());
    std::fs::write(folder.path().join(".pg_service.conf"), service).unwrap();
    let url = "postgres://coppice@127.0.0.1?application_name=a+b";
    let variables = [("COPPICE_DATABASE_URL", url), ("PGSERVICE", "lab"), ("PGDATABASE", &other)];
    let coordinator = serve(folder.path(), "log", &variables);
    assert!(coordinator.logged("Database: ").ends_with(&wanted));

    let question = "SELECT current_database(), count(*) > 0 FROM meta, pg_stat_activity
                    WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()";
    let mut psql: Command = command(&find_programs().join("psql"), folder.path());
    let answer = psql.envs(variables).args([url, "-Atc", question]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout), format!("{wanted}|t\n"), "{answer:?}");

    let mut refused = serve(folder.path(), "refused", &[variables[0], variables[1], ("PGCHANNELBINDING", "require")]);
    assert_eq!(refused.wait().code(), Some(2));
    refused.logged("PGCHANNELBINDING is supported only as");
}

#[test]
fn a_sqlite_file_that_another_machine_uses_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, claim) = (folder.path(), folder.path().join("coppice.db.host"));
    // Its own machine takes over from a coordinator that was killed.
    for log in ["first", "second"] {
        serve(folder, log, &[]).logged("listening on");
    }
    let ours = std::fs::read_to_string(&claim).unwrap();
    let mut theirs: serde_json::Value = serde_json::from_str(&ours).unwrap();
    (theirs["host"], theirs["on_local_disk"]) = ("node-7".into(), false.into());
    std::fs::write(&claim, theirs.to_string()).unwrap();
    let stored = || ["coppice.db", "coppice.db-wal"].map(|name| std::fs::read(folder.join(name)).ok());
    let before = stored();

    let mut refused = serve(folder, "refused", &[]);
    assert_eq!(refused.wait().code(), Some(2));
    refused.logged("is in use on the machine \"node-7\"");
    let backup = command(BINARY.as_ref(), folder).args(["backup", "copy.db"]).output().unwrap();
    assert!(String::from_utf8_lossy(&backup.stderr).contains("node-7"), "{backup:?}");
    assert!(stored() == before);

    std::fs::remove_file(&claim).unwrap();
    let mut last = serve(folder, "last", &[]);
    last.logged("listening on");
    assert!(command(BINARY.as_ref(), folder).args(["backup", "copy.db"]).output().unwrap().status.success());
    assert_eq!(std::fs::read_to_string(&claim).unwrap(), ours);
    last.signal(Signal::TERM);
    assert!(last.wait().success() && !claim.exists());
}
