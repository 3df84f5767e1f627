//! The one port: gRPC over HTTP/2 and the pages over either HTTP, with TLS or, on loopback, without.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic_health::server::HealthReporter;

use crate::access::Channel;
use crate::services::Services;
use crate::{access, grpc, web};

/// For a client to say its first word, to finish a TLS handshake, and to send a request's headers.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// Pings find a worker that vanished without closing its connection.
const PING_AFTER: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// The first byte of a TLS handshake. No request of HTTP begins with it.
const TLS_HANDSHAKE: u8 = 0x16;

/// What each new connection needs.
pub struct Port {
    tls: TlsAcceptor,
    is_behind_proxy: bool,
    encrypted: Router,
    private: Router,
    exposed: Router,
}

impl Port {
    pub fn new(router: Router, tls: TlsAcceptor, is_behind_proxy: bool) -> Self {
        let [encrypted, private, exposed] = [Channel::Encrypted, Channel::Private, Channel::Exposed]
            .map(|channel| router.clone().layer(Extension(channel)));
        Self { tls, is_behind_proxy, encrypted, private, exposed }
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

pub async fn serve(listener: TcpListener, port: Arc<Port>, stop: CancellationToken) {
    let mut connections = JoinSet::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, peer)) => drop(connections.spawn(greet(stream, peer, port.clone()))),
            // Most often the limit on open files. It passes when a connection closes.
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
    connections.shutdown().await;
}

async fn greet(stream: TcpStream, peer: SocketAddr, port: Arc<Port>) {
    let _ = stream.set_nodelay(true);
    let mut first_byte = [0];
    if !matches!(tokio::time::timeout(GREETING_TIMEOUT, stream.peek(&mut first_byte)).await, Ok(Ok(1))) {
        return;
    }
    if first_byte != [TLS_HANDSHAKE] {
        let is_private = port.is_behind_proxy || peer.ip().to_canonical().is_loopback();
        return converse(stream, if is_private { &port.private } else { &port.exposed }.clone()).await;
    }
    match tokio::time::timeout(GREETING_TIMEOUT, port.tls.accept(stream)).await {
        Ok(Ok(stream)) => converse(stream, port.encrypted.clone()).await,
        Ok(Err(error)) => tracing::debug!("a TLS handshake failed: {error}"),
        Err(_) => {}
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
