//! The one port: gRPC over HTTP/2 and the pages over either HTTP, with or without TLS.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic_health::server::HealthReporter;

use crate::services::Services;
use crate::{SetupError, access, grpc, web};

/// For a client to say its first word, to finish a TLS handshake, and to send a request's headers.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// Pings find a worker that vanished without closing its connection.
const PING_AFTER: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// PEM files: the certificate with its chain, and its private key.
#[derive(Clone, Debug)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Tls {
    pub(crate) fn acceptor(&self) -> Result<TlsAcceptor, SetupError> {
        let bad = |path: &Path, what, cause: &dyn std::fmt::Display| {
            SetupError::BadSettings(format!("cannot use {} as the TLS {what}: {cause}", path.display()))
        };
        let chain = CertificateDer::pem_file_iter(&self.certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.map_err(|error| bad(&self.certificate, "certificate", &error))?;
        if chain.is_empty() {
            return Err(bad(&self.certificate, "certificate", &"it holds no PEM certificate"));
        }
        let key = PrivateKeyDer::from_pem_file(&self.key).map_err(|error| bad(&self.key, "key", &error))?;
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it needs no further build tools")]
        let provider = rustls::crypto::ring::default_provider();
        let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| bad(&self.key, "certificate's key", &error))?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }
}

pub fn router(services: &Services, health: HealthReporter) -> Router {
    let routes = grpc::router(services, health).merge(web::router(services)).fallback(web::not_found);
    routes
        .layer(axum::middleware::from_fn_with_state(services.access.clone(), access::check))
        .layer(axum::middleware::from_fn(web::wait_out_outage))
        .with_state(())
}

/// Each worker holds two connections, and the usual soft limit is 1,024 files, or 256 on a Mac.
pub fn allow_many_connections() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(10_240).min(65_536);
    if limit.current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

pub async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, router: Router, stop: CancellationToken) {
    let mut connections = JoinSet::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, _)) => drop(connections.spawn(greet(stream, tls.clone(), router.clone()))),
            // Most often the limit on open files. It passes when a connection closes.
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
    connections.shutdown().await;
}

async fn greet(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router) {
    let _ = stream.set_nodelay(true);
    match tls {
        Some(tls) => match tokio::time::timeout(GREETING_TIMEOUT, tls.accept(stream)).await {
            Ok(Ok(stream)) => converse(stream, router).await,
            Ok(Err(error)) => tracing::debug!("a TLS handshake failed: {error}"),
            Err(_) => {}
        },
        None if tokio::time::timeout(GREETING_TIMEOUT, stream.readable()).await.is_ok() => {
            converse(stream, router).await
        }
        None => {}
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, router: Router) {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(GREETING_TIMEOUT);
    // A waiting claim for each of a large machine's slots must leave room for its heartbeats.
    builder.http2().max_concurrent_streams(4096);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(PING_AFTER).keep_alive_timeout(PING_TIMEOUT);
    if let Err(error) = builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await {
        tracing::debug!("a connection ended: {error}");
    }
}
