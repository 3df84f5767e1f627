//! What users stored with a release opens, whole, in every later one. `releases/` holds an archive for each release, which
//! `scripts/store-fixtures` wrote and nothing may change, and `models/` holds a model that each release saved.
//! `probabilities/` has every 40th row of what `predict` gave with that model, from release 0.2.0 on.
//!
//! Each database holds the study `done`, which has finished, and `grown`, which has only the results that it shares
//! with `done`.

#[path = "../support/server.rs"]
mod server;

use std::path::{Path, PathBuf};
use std::process::Command;

use coppice_study::Value;
use coppice_testkit::postgres::{Postgres, find_programs};
use tempfile::TempDir;

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?}: {errors}");
    errors
}

/// An unpacked release, and its archive.
struct Stored(TempDir, PathBuf);

impl Stored {
    fn each() -> Vec<Self> {
        Self::each_in("releases")
    }

    fn each_in(folder: &str) -> Vec<Self> {
        let unpack = |archive: PathBuf| {
            let folder = TempDir::new().unwrap();
            succeed(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&folder));
            Self(folder, archive)
        };
        let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(folder).read_dir().unwrap();
        let all: Vec<_> = releases.map(|entry| unpack(entry.unwrap().path())).collect();
        assert!(!all.is_empty());
        all
    }

    fn coppice(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coppice"));
        command.args(line.split(' ')).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    /// A later release may add columns, and must keep those that there were. A statistic may round otherwise.
    fn assert_keeps(&self, new: &str, old: &str) {
        let [new, old] = [new, old].map(|path| coppice_analysis::csv::read(self.read(path).as_bytes()).unwrap());
        assert!(old.rows() > 0);
        // These once held a second verdict, under a wider correction. They now repeat `agreement` and `agreement_p`.
        let is_redefined = |name: &str| ["permutation_p_holm", "consistent", "verdict", "note"].contains(&name);
        for (name, cells) in old.columns.iter().filter(|(name, _)| !is_redefined(name) || new.column(name).is_none()) {
            let new = new.column(name).unwrap_or_else(|| panic!("there is no column {name}"));
            let is_near = |(new, old): (Option<Value>, Option<Value>)| match (new, old) {
                (Some(Value::Float(new)), Some(Value::Float(old))) => (new - old).abs() < 1e-12,
                (new, old) => new == old,
            };
            assert!(
                new.rows() == cells.rows() && new.values().zip(cells.values()).all(is_near),
                "{name}: {new:?}, {cells:?}"
            );
        }
    }

    fn export_and_resume(&self, database: &str) {
        let mut serve = self.coppice(&format!("serve --listen 127.0.0.1:0 --database-url {database}"));
        let (_server, url) = server::serve(&mut serve);
        let call = |line: &str| succeed(&mut self.coppice(&format!("{line} --coordinator {url}")));

        call("export done --out exported --prepared");
        assert_eq!(self.read("exported/results.csv"), self.read("done/results.csv"));
        self.assert_keeps("exported/best.csv", "done/best.csv");
        assert!(self.read("exported/report.html").contains("website-phishing"));

        // From the database alone, and then with the study file, which must still lead to the same splits.
        assert!(call("worker --exit-when-idle --cache-dir cache").contains("runs: 2,"));
        assert!(call("submit grown.toml --wait").contains("and 0 are to train"));
        call("export grown --out resumed");
        assert_eq!(self.read("resumed/results.csv"), self.read("grown-results.csv"));
    }
}

#[test]
fn a_stored_sqlite_database_exports_and_resumes() {
    Stored::each().iter().for_each(|stored| stored.export_and_resume("sqlite:coppice.db"));
}

#[tokio::test]
async fn a_sqlite_file_is_copied_before_it_is_migrated() {
    let first =
        Stored::each().into_iter().find(|stored| stored.read("done/study.json").contains(r#""0.1.0""#)).unwrap();
    drop(server::serve(&mut first.coppice("serve --listen 127.0.0.1:0")));
    let copy = format!("sqlite://{}", first.0.path().join("coppice.db.schema-2.bak").display());
    let mut copy = <sqlx::SqliteConnection as sqlx::Connection>::connect(&copy).await.unwrap();
    let counts = sqlx::query_as("SELECT (SELECT count(*) FROM coppice_migrations), (SELECT count(*) FROM studies)");
    assert_eq!(counts.fetch_one(&mut copy).await.ok(), Some((2, 2)));
}

#[test]
fn a_postgres_dump_exports_and_resumes() {
    for stored in Stored::each() {
        let database = Postgres::shared().fresh_database();
        let mut psql = Command::new(find_programs().join("psql"));
        succeed(
            psql.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=postgres.sql", &database])
                .current_dir(&stored.0),
        );
        stored.export_and_resume(&database);
    }
}

#[test]
fn a_backup_restores_exports_and_resumes() {
    for stored in Stored::each() {
        succeed(&mut stored.coppice("restore coppice.backup --database-url sqlite:restored.db"));
        stored.export_and_resume("sqlite:restored.db");
    }
}

#[test]
fn a_stored_output_folder_and_summary_are_analysed_and_recommended_from() {
    for stored in Stored::each() {
        let tables = ["scenarios.csv", "best.csv", "clusters.csv", "importance.csv", "tunability.csv"];
        for table in tables {
            std::fs::rename(stored.0.path().join("done").join(table), stored.0.path().join(table)).unwrap();
        }
        succeed(&mut stored.coppice("analyze done"));
        tables.iter().for_each(|table| stored.assert_keeps(&format!("done/{table}"), table));
        for from in ["done", "summary.json"] {
            succeed(&mut stored.coppice(&format!("recommend car.csv --from {from}")));
        }
    }
}

#[test]
fn a_saved_model_gives_the_probabilities_that_it_gave() {
    for stored in Stored::each_in("models") {
        succeed(&mut stored.coppice("predict car-model car.csv --keep class --out predicted.csv"));
        let predicted = coppice_analysis::csv::read(stored.read("predicted.csv").as_bytes()).unwrap();
        assert_eq!(predicted.rows(), 1728);
        assert_eq!(predicted.column("prediction").unwrap(), predicted.column("class").unwrap());

        let release = stored.1.file_name().unwrap().to_str().unwrap().replace("tar.gz", "csv");
        let given = std::fs::read(stored.1.with_file_name("../probabilities").join(release)).unwrap();
        let given = coppice_analysis::csv::read(&given[..]).unwrap();
        for name in ["p_unacc", "p_other"] {
            let [now, then] = [&predicted, &given].map(|table| table.column(name).unwrap().numbers());
            assert_eq!(Vec::from_iter(now.skip(39).step_by(40)), Vec::from_iter(then), "{name}");
        }
    }
}
