//! Tokens, other sites' pages, and TLS.

use coppice_coordinator::{Coordinator, Encryption, Tls};
use coppice_proto::{Action, Client, ClientError, Connection, Token, Wanted};

use crate::certificates::{LOOPBACK, certificate};
use crate::fixture;
use crate::lab::{Lab, drain};

fn unauthorized<T>(outcome: Result<T, ClientError>) -> bool {
    matches!(outcome, Err(ClientError::Unauthorized(_)))
}

#[tokio::test]
async fn a_token_guards_everything_but_health() {
    let mut lab = Lab::sqlite().await;
    lab.restart(|config| config.token = "open-sesame".parse().ok()).await;
    lab.queue(1).await;
    drain(&lab.worker("w").await).await;
    let report = lab.finished("s").await.report.unwrap();
    for path in ["/", "/status", "/metrics", &report] {
        assert_eq!(lab.get(path, &[]).await.0, 401, "{path}");
        assert_eq!(lab.get(path, &[("Authorization", "Bearer open-sesam")]).await.0, 401, "{path}");
        assert_eq!(lab.get(path, &[("Authorization", "Bearer open-sesame")]).await.0, 200, "{path}");
    }
    assert_eq!(lab.get("/healthz", &[]).await, (200, "ok\n".to_owned()));
    let hash = fixture::split(1, 8, lab.folder.path()).hash;
    for stranger in [lab.client_with(None), lab.client_with("wrong".parse().ok())] {
        assert!(unauthorized(stranger.status().await));
        assert!(unauthorized(stranger.register(&fixture::worker("x")).await));
        assert!(unauthorized(stranger.fetch_split(&hash, 0, &mut Vec::new()).await));
        assert!(unauthorized(stranger.control("s", Action::Delete).await));
    }
}

#[tokio::test]
async fn the_worker_token_can_only_work_and_watch() {
    let lab = Lab::sqlite().await;
    lab.queue(1).await;
    let limited = lab.client_with(lab.client.worker_token().await.ok());
    assert_eq!(drain(&limited.register(&fixture::worker("w")).await.unwrap()).await.len(), 1);
    assert_eq!(limited.status().await.unwrap().studies[0].results_done, 3);
    let study = lab.study("t", &[("a", 2)], 1);
    assert!(unauthorized(limited.submit(&study, lab.folder.path(), &Default::default()).await));
    assert!(unauthorized(limited.dry_run(&study).await));
    assert!(unauthorized(limited.control("s", Action::Delete).await));
    assert!(unauthorized(limited.export("s", Wanted::Everything).await));
    assert!(unauthorized(limited.worker_token().await));
}

#[tokio::test]
async fn every_coordinator_on_a_database_has_one_token_and_one_certificate() {
    let first = Lab::postgres().await;
    let second = Lab::on(first.database_url.clone(), tempfile::tempdir().unwrap()).await;
    let token = first.client.worker_token().await.unwrap();
    second.client_with(Some(token.clone())).status().await.unwrap();
    let refusal = Lab::sqlite().await.client_with(Some(token)).status().await.unwrap_err();
    assert!(refusal.is_bad_input() && refusal.to_string().contains("not the one that the token names"), "{refusal}");
}

#[tokio::test]
async fn another_sites_page_is_refused_even_with_the_token() {
    let mut lab = Lab::sqlite().await;
    lab.restart(|config| config.token = "open-sesame".parse().ok()).await;
    let own = lab.url("");
    for (origin, code) in [(&*own, 200), ("http://site.example", 403), ("http://127.0.0.1:1", 403), ("null", 403)] {
        let headers = [("Origin", origin), ("Authorization", "Bearer open-sesame")];
        assert_eq!(lab.get("/status", &headers).await.0, code, "{origin}");
    }
}

#[tokio::test]
async fn ones_own_certificate_serves_only_clients_that_trust_it() {
    let mut lab = Lab::sqlite().await;
    let make = |name| certificate(lab.folder.path(), name, None, &LOOPBACK);
    let (trusted, other) = (make("own"), make("other"));
    lab.restart(|config| config.encryption = Encryption::Own(trusted.clone())).await;
    let token = lab.client.worker_token().await.ok();
    let status = async |tls: &Tls| {
        let (url, tls_ca) = (lab.config.listen.to_string(), Some(tls.certificate.clone()));
        Client::new(&Connection { url, token: token.clone(), tls_ca })?.status().await
    };
    assert!(status(&trusted).await.unwrap().studies.is_empty());
    assert!(status(&other).await.unwrap_err().to_string().contains("is not trusted"));

    lab.config.encryption = Encryption::Own(Tls { key: other.key, ..trusted });
    assert!(Coordinator::start(lab.config.clone()).await.is_err_and(|error| error.is_bad_input()));
}

#[test]
fn an_address_may_leave_out_its_scheme_and_port_and_only_loopback_is_plain() {
    let full = |url: &str| Connection::new(url, None).address().ok().map(|address| address.url);
    for (url, expected) in [
        ("node", "https://node:7420"),
        ("http://node:80", "https://node:80"),
        ("https://node/", "https://node:443"),
        ("http://localhost.example:1", "https://localhost.example:1"),
        ("[2001:db8::1]", "https://[2001:db8::1]:7420"),
        ("https://127.0.0.1:1", "https://127.0.0.1:1"),
    ] {
        assert_eq!(full(url).as_deref(), Some(expected));
    }
    for host in ["127.0.1.1", "LocalHost", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"] {
        assert_eq!(full(host), Some(format!("http://{host}:7420")));
    }
    for url in ["", "ftp://node", "http://ann:secret@node:1", "http://node/status", "node:99999", "two words"] {
        assert_eq!(full(url), None, "{url}");
    }
}

#[test]
fn a_token_that_was_cut_short_is_refused() {
    let whole = format!("secret@sha256:{}", "0f".repeat(32));
    assert_eq!(format!("\u{feff}{whole}\r\n").parse::<Token>().unwrap().reveal(), whole);
    assert!(whole[..whole.len() - 2].parse::<Token>().is_err() && "secret@sha256:".parse::<Token>().is_err());
}
