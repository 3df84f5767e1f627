//! The check that stands before every route, gRPC and HTTP alike.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::keys::Role;
use super::{Access, Caller, sign_in};
use crate::command_line::Address;
use crate::error::database_fault;
use crate::html::wants_page;

fn required(path: &str) -> Role {
    match path.split('/').nth(1).unwrap_or_default() {
        "healthz" | "login" | "logout" | "assets" | "grpc.health.v1.Health" => Role::Stranger,
        "coppice.v1.Work" => Role::Worker,
        "coppice.v1.Studies" => Role::Member,
        "" | "status" | "metrics" | "studies" | "coppice.v1.Watch" => Role::Watcher,
        service if service.starts_with("grpc.reflection.") => Role::Watcher,
        service if service.starts_with("coppice.") => Role::Admin,
        // It leads nowhere, but a stranger need not learn that.
        _ => Role::Watcher,
    }
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn host(request: &Request) -> &str {
    request.uri().authority().map(Authority::as_str).or(text(request.headers(), header::HOST)).unwrap_or("localhost")
}

/// Why a request looks as if another site's page made it, if it does.
fn foreign(request: &Request, is_open: bool) -> Option<&'static str> {
    let host = host(request);
    // Browsers name the origin on every POST, and only POSTs change anything.
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, authority)| authority != host);
    if text(request.headers(), header::ORIGIN).is_some_and(is_foreign) {
        return Some("requests from another site's page are refused");
    }
    // A site can point a name of its own at loopback, and its page is then of the same origin.
    let is_loopback = |authority: Authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    (is_open && !host.parse().is_ok_and(is_loopback))
        .then_some("a coordinator without a token answers only to localhost or a loopback address")
}

fn is_grpc(request: &Request) -> bool {
    text(request.headers(), header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/grpc"))
}

fn refuse(request: &Request, status: StatusCode, message: &'static str) -> Response {
    let (path, challenge) = (request.uri().path(), [(header::WWW_AUTHENTICATE, "Bearer")]);
    let is_page =
        request.method() == Method::GET && (path == "/" || path.ends_with(".html") || wants_page(request.headers()));
    match (is_grpc(request), status) {
        (true, StatusCode::UNAUTHORIZED) => tonic::Status::unauthenticated(message).into_http(),
        (true, _) => tonic::Status::permission_denied(message).into_http(),
        (false, StatusCode::UNAUTHORIZED) if is_page => {
            let asked_for = request.uri().path_and_query().map_or("/", |address| address.as_str());
            (status, challenge, sign_in::page(asked_for, false)).into_response()
        }
        (false, _) => (status, challenge, format!("{message}\n")).into_response(),
    }
}

pub async fn check(State(access): State<Arc<Access>>, mut request: Request, next: Next) -> Response {
    if let Some(message) = foreign(&request, access.is_open()) {
        return refuse(&request, StatusCode::FORBIDDEN, message);
    }
    let needed = required(request.uri().path());
    if needed == Role::Stranger {
        return next.run(request).await;
    }
    let pass = match access.pass(request.headers()).await {
        Ok(pass) => pass,
        // The caller may be a stranger, who need not learn what is wrong with the database.
        Err(_) if is_grpc(&request) => return database_fault("its database is not available").into_http(),
        Err(_) => return (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n").into_response(),
    };
    let (status, message) = match pass.role {
        role if role >= needed => {
            // Behind a proxy that ends TLS, only the proxy knows the scheme. A false one misleads its sender alone.
            let is_proxied_tls = request.headers().get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
            let scheme = if is_proxied_tls { "https" } else { access.scheme() };
            let address = Address(format!("{scheme}://{}", host(&request)));
            request.extensions_mut().insert(Caller { pass, address });
            return next.run(request).await;
        }
        Role::Member | Role::Admin => (StatusCode::FORBIDDEN, "a member's token cannot do this; use the admin token"),
        Role::Watcher | Role::Worker => {
            (StatusCode::FORBIDDEN, "this token can only work and watch; use a member's or the admin token")
        }
        Role::Stranger if request.headers().contains_key(header::AUTHORIZATION) => (
            StatusCode::UNAUTHORIZED,
            "the coordinator does not accept this token; check COPPICE_TOKEN or --token-file",
        ),
        Role::Stranger => {
            (StatusCode::UNAUTHORIZED, "the coordinator needs its token; set COPPICE_TOKEN or give --token-file")
        }
    };
    refuse(&request, status, message)
}
