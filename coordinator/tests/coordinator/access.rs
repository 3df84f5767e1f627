//! Tokens, other sites' pages, and TLS.

use coppice_coordinator::{Coordinator, Tls};
use coppice_proto::{Action, Client, ClientError, Connection, Token, Wanted};

use crate::certificates::{LOOPBACK, certificate};
use crate::fixture;
use crate::lab::{Lab, drain};

fn client(lab: &Lab, token: Option<Token>) -> Client {
    Client::new(&Connection::new(lab.url(""), token)).unwrap()
}

fn unauthorized<T>(outcome: Result<T, ClientError>) -> bool {
    matches!(outcome, Err(ClientError::Unauthorized(_)))
}

#[tokio::test]
async fn a_token_guards_everything_but_health() {
    let mut lab = Lab::sqlite().await;
    assert!(lab.client.worker_token().await.unwrap().is_none());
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
    for stranger in [client(&lab, None), client(&lab, "wrong".parse().ok())] {
        assert!(unauthorized(stranger.status().await));
        assert!(unauthorized(stranger.register(&fixture::worker("x")).await));
        assert!(unauthorized(stranger.fetch_split(&hash, 0, &mut Vec::new()).await));
        assert!(unauthorized(stranger.control("s", Action::Delete).await));
    }
}

#[tokio::test]
async fn the_worker_token_can_only_work_and_watch() {
    let mut lab = Lab::sqlite().await;
    lab.restart(|config| config.token = "open-sesame".parse().ok()).await;
    lab.queue(1).await;
    let limited = client(&lab, lab.client.worker_token().await.unwrap());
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
async fn beyond_loopback_a_token_is_generated_and_kept() {
    let (mut lab, mut tokens) = (Lab::sqlite().await, Vec::new());
    for _ in 0..2 {
        lab.restart(|config| config.listen = "0.0.0.0:0".parse().unwrap()).await;
        assert_eq!(lab.get("/status", &[]).await.0, 401);
        tokens.push(lab.client.worker_token().await.unwrap().unwrap().reveal().to_owned());
    }
    assert_eq!(tokens[0], tokens[1]);
}

#[tokio::test]
async fn another_site_cannot_use_an_open_coordinator() {
    let lab = Lab::sqlite().await;
    let (direct, rebound) = (lab.url(""), format!("site.example:{}", lab.config.listen.port()));
    for (header, code) in [
        (("Origin", &*direct), 200),
        (("Host", "localhost:1"), 200),
        (("Host", "[::1]:1"), 200),
        (("Host", &*rebound), 403),
        (("Host", "127.0.0.1.site.example"), 403),
        (("Origin", "http://site.example"), 403),
        (("Origin", "http://127.0.0.1:1"), 403),
        (("Origin", "null"), 403),
    ] {
        assert_eq!(lab.get("/status", &[header]).await.0, code, "{header:?}");
    }
    assert_eq!(lab.get("/coppice.v1.Studies/Control", &[("Origin", "http://site.example")]).await.0, 403);
}

#[tokio::test]
async fn tls_serves_only_clients_that_trust_its_certificate() {
    let mut lab = Lab::sqlite().await;
    let make = |name| certificate(lab.folder.path(), name, None, &LOOPBACK);
    let (trusted, other) = (make("own"), make("other"));
    lab.restart(|config| config.tls = Some(trusted.clone())).await;
    let status = async |tls: Option<&Tls>| {
        let connection = Connection::new(lab.config.listen.to_string(), None);
        Client::new(&Connection { tls_ca: tls.map(|tls| tls.certificate.clone()), ..connection })?.status().await
    };
    assert!(status(Some(&trusted)).await.unwrap().studies.is_empty());
    assert!(status(Some(&other)).await.unwrap_err().to_string().contains("certificate"));
    let plain = status(None).await.unwrap_err().to_string();
    assert!(plain.contains("https://"), "{plain}");

    lab.config.tls = Some(Tls { key: other.key, ..trusted });
    assert!(Coordinator::start(lab.config.clone()).await.is_err_and(|error| error.is_bad_input()));
}

#[test]
fn a_url_may_leave_out_its_scheme_and_port() {
    let full = |url: &str| Connection::new(url, None).full_url().ok();
    for (url, expected) in [
        ("node", "http://node:7420"),
        ("node:80", "http://node:80"),
        ("[::1]:9", "http://[::1]:9"),
        ("https://node/", "https://node"),
    ] {
        assert_eq!(full(url).as_deref(), Some(expected));
    }
    for url in ["", "ftp://node", "http://ann:secret@node:1", "http://node/status", "node:99999", "two words"] {
        assert_eq!(full(url), None, "{url}");
    }
}
