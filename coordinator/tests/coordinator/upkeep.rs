//! Backups, migrations and the database's name.

use std::os::unix::fs::PermissionsExt;

use coppice_coordinator::{Coordinator, Copied, Database, SetupError, backup, restore};
use coppice_proto::Action;
use coppice_testkit::postgres::Postgres;

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain};

on_both_databases!(a_backup_of_a_live_study_restores_into_either_database, a_newer_database_is_refused);

async fn a_backup_of_a_live_study_restores_into_either_database(lab: Lab) {
    let worker = lab.worker("w").await;
    lab.submit(&lab.study("old", &[("a", 2)], 70)).await;
    drain(&worker).await;
    lab.finished("old").await;
    lab.queue(4).await;
    assert!(complete(&worker, &claim(&worker).await).await);
    let running = claim(&worker).await;
    let file = lab.folder.path().join("100% a backup?");
    let copied = Copied { studies: 2, splits: 2, results: 216 };
    assert_eq!(backup(&lab.config.database, &file, tempfile::tempdir().unwrap().path()).await.unwrap(), copied);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(
        backup(&lab.config.database, &file, tempfile::tempdir().unwrap().path())
            .await
            .unwrap_err()
            .to_string()
            .contains("exists already")
    );
    assert!(restore(&file, &lab.config.database).await.unwrap_err().to_string().contains("is not empty"));
    assert!(complete(&worker, &running).await);
    drain(&worker).await;
    lab.finished("s").await;

    let sqlite = format!("sqlite://{}/restored.db", lab.folder.path().display());
    for url in [sqlite, Postgres::shared().fresh_database()] {
        assert_eq!(restore(&file, &url.parse().unwrap()).await.unwrap(), copied);
        let restored = Lab::on(url, tempfile::tempdir().unwrap()).await;
        let (worker, mut split) = (restored.worker("w").await, Vec::new());
        restored.client.fetch_split(&running.split, 0, &mut split).await.unwrap();
        assert_eq!(split, std::fs::read(lab.folder.path().join(running.split.as_str())).unwrap());
        assert!(complete(&worker, &running).await);
        assert_eq!(drain(&worker).await.len(), 2);
        restored.finished("s").await;
        for name in ["old", "s"] {
            assert_eq!(restored.files(name).await, lab.files(name).await);
        }
    }
}

#[tokio::test]
async fn a_backup_holds_every_table_but_the_workers() {
    let lab = Lab::sqlite().await;
    lab.queue(1).await;
    drain(&lab.worker("w").await).await;
    lab.finished("s").await;
    lab.sql("INSERT INTO members VALUES ('ana', 'a hash', 1)").await;
    let file = lab.folder.path().join("backup");
    backup(&lab.config.database, &file, tempfile::tempdir().unwrap().path()).await.unwrap();
    let copy = Lab::on(format!("sqlite://{}", file.display()), tempfile::tempdir().unwrap()).await;
    let tables = [
        "meta",
        "splits",
        "split_chunks",
        "studies",
        "study_splits",
        "datasets",
        "jobs",
        "attempts",
        "results",
        "outputs",
        "members",
        "submissions",
        "study_repeats",
        "study_runs",
    ];
    assert_eq!(
        lab.count(
            "sqlite_schema WHERE type = 'table' AND name NOT IN ('workers', 'checkpoints', 'coppice_migrations')"
        )
        .await,
        tables.len() as i64
    );
    for table in tables {
        assert!(copy.count(table).await > 0 && copy.count(table).await == lab.count(table).await, "{table}");
    }
}

async fn a_newer_database_is_refused(mut lab: Lab) {
    lab.stop().await;
    lab.sql("UPDATE coppice_migrations SET version = 999 WHERE version = 2").await;
    let bytes = || std::fs::read(lab.folder.path().join("coppice.db")).ok();
    let before = bytes();
    lab.config.listen.set_port(0);
    assert!(matches!(Coordinator::start(lab.config.clone()).await, Err(SetupError::NewerDatabase(_))));
    assert_eq!((bytes(), lab.count("coppice_migrations WHERE version = 2").await), (before, 0));
}

#[tokio::test]
async fn a_sqlite_file_that_needs_no_migration_is_not_copied() {
    let mut lab = Lab::sqlite().await;
    lab.queue(1).await;
    lab.restart(|_| ()).await;
    let mut files = lab.folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert!(files.all(|file| file.extension().is_none_or(|extension| extension != "bak")));
}

#[tokio::test]
async fn a_delete_shrinks_a_sqlite_file() {
    let lab = Lab::sqlite().await;
    let mut study = lab.study("s", &[("a", 1)], 1);
    study.datasets[0].splits = vec![fixture::split(1, 160_000, lab.folder.path())];
    lab.submit(&study).await;
    let pages = async || lab.sql("PRAGMA page_count").await.unwrap();
    let before = pages().await;
    lab.client.control("s", Action::Delete).await.unwrap();
    assert!(pages().await < before / 5);
}

#[tokio::test]
async fn what_is_not_a_backup_is_not_restored() {
    let folder = tempfile::tempdir().unwrap();
    let (file, target) = (folder.path().join("file"), folder.path().join("new.db"));
    for (contents, complaint) in [("", "is not a database of Coppice"), ("a,b\n1,2\n", "not a database")] {
        std::fs::write(&file, contents).unwrap();
        let error = restore(&file, &Database::sqlite(&target)).await.unwrap_err();
        assert!(error.to_string().contains(complaint) && !target.exists(), "{error}");
    }
}

#[test]
fn a_database_is_never_named_with_its_password() {
    for url in ["postgres://ann:hunter2@db/lab", "postgresql://ann@db/lab?password=hunter2"] {
        let database: Database = url.parse().unwrap();
        assert!(database.has_password() && format!("{database:?}").ends_with("://ann@db/lab"));
    }
    let mistaken = [
        "postgres://ann:12/hunter2@db/lab",
        "postgres://ann:hunter2#@db",
        "mysql://ann:hunter2@db",
        "password=hunter2",
    ];
    for url in mistaken {
        assert!(!url.parse::<Database>().unwrap_err().to_string().contains("hunter2"));
    }
}
