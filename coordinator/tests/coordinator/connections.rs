//! Postgres as labs run it: behind PgBouncer, over TLS, and with few connections to spare.

use coppice_coordinator::{Config, Coordinator, Database};
use coppice_testkit::pgbouncer::PgBouncer;
use coppice_testkit::postgres::Postgres;

use crate::certificates::{AUTHORITY, LOOPBACK, certificate};
use crate::lab::{ANALYSIS, Lab, drain, publisher};

const IGNORE_DIGITS: &str = "ignore_startup_parameters = extra_float_digits";

async fn refusal(url: &str) -> String {
    let started = Coordinator::start(Config::new(url.parse().unwrap(), publisher(ANALYSIS))).await;
    started.err().unwrap_or_else(|| panic!("{url} was let in")).to_string()
}

/// Eight workers at once, and the study's results.
async fn run_study(lab: &Lab) -> String {
    lab.queue(40).await;
    let work = async |number: usize| drain(&lab.worker(&format!("w{number}")).await).await;
    futures_util::future::join_all((0..8).map(work)).await;
    assert_eq!(lab.finished("s").await.results_done, 120);
    lab.file("s", "results.csv").await
}

#[tokio::test]
async fn a_study_runs_through_a_pgbouncer_that_has_five_connections() {
    let postgres = Postgres::shared();
    let pooler = PgBouncer::start(postgres, &format!("{IGNORE_DIGITS}\ndefault_pool_size = 5\nmax_client_conn = 5"));
    let database: Database = pooler.url_of(&postgres.fresh_database()).parse().unwrap();
    assert!(database.clone().with_connections(4).is_err_and(|error| error.is_bad_input()));
    let mut lab = Lab::sqlite().await;
    let expected = run_study(&lab).await;
    lab.restart(|config| config.database = database.with_connections(5).unwrap()).await;
    assert_eq!(run_study(&lab).await, expected);
}

#[tokio::test]
async fn a_pgbouncer_that_cannot_serve_is_named_with_the_cure() {
    let (postgres, database) = (Postgres::shared(), Postgres::shared().fresh_database());
    for (settings, cure) in
        [(String::new(), IGNORE_DIGITS), (format!("{IGNORE_DIGITS}\npool_mode = transaction"), "pool_mode = session")]
    {
        let pooler = PgBouncer::start(postgres, &settings);
        let message = refusal(&pooler.url_of(&database)).await;
        assert!(message.contains(cure), "{message}");
    }
}

#[tokio::test]
async fn tls_is_verified_as_libpq_would_and_each_refusal_has_its_cure() {
    let (postgres, folder) = (Postgres::new(), tempfile::tempdir().unwrap());
    let (database, folder) = (postgres.fresh_database(), folder.path());
    let url = |mode: &str, root: &str| format!("{database}?sslmode={mode}&sslrootcert={}/{root}.crt", folder.display());
    let serve = |name: &str, authority: Option<&str>, extensions: &[&str]| {
        let tls = certificate(folder, name, authority, extensions);
        postgres.restart_with_tls(&tls.certificate, &tls.key);
    };
    for authority in ["lab", "stranger"] {
        certificate(folder, authority, None, &AUTHORITY);
    }

    serve("server", Some("lab"), &LOOPBACK);
    let mut lab = Lab::on(url("verify-full", "lab"), tempfile::tempdir().unwrap()).await;
    run_study(&lab).await;
    assert!(lab.count("pg_stat_ssl WHERE ssl").await > 1 && lab.count("pg_stat_ssl WHERE NOT ssl").await == 0);
    lab.stop().await;
    for mode in ["require", "verify-ca", "verify-full"] {
        let message = refusal(&url(mode, "stranger")).await;
        assert!(message.contains("sslrootcert=FILE"), "{message}");
    }

    serve("elsewhere", Some("lab"), &["subjectAltName=DNS:elsewhere.example"]);
    for mode in ["require", "verify-ca", "verify-full"] {
        assert!(refusal(&url(mode, "lab")).await.contains("connect by a name"));
    }
    Lab::on(format!("{database}?sslmode=require"), tempfile::tempdir().unwrap()).await.stop().await;

    serve("own-authority", None, &[AUTHORITY[0], LOOPBACK[0]]);
    assert!(refusal(&url("verify-full", "own-authority")).await.contains("marked as an authority's"));

    serve("old", Some("lab"), &[]);
    for url in [database.clone(), url("verify-ca", "lab")] {
        let message = refusal(&url).await;
        assert!(message.contains("X.509 version 1") && message.contains("subjectAltName"), "{message}");
    }
}
