//! The check that stands before every route, gRPC and HTTP alike.

use std::sync::Arc;

use axum::extract::{Extension, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::keys::Role;
use super::{Access, Caller, Channel, sign_in};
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

/// Browsers name the origin on every POST, and only POSTs change anything.
fn is_from_another_site(request: &Request) -> bool {
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, authority)| authority != host(request));
    text(request.headers(), header::ORIGIN).is_some_and(is_foreign)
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

fn ask_for_tls(request: &Request) -> Response {
    let path = request.uri().path_and_query().map_or("/", |address| address.as_str());
    if request.method() == Method::GET && wants_page(request.headers()) {
        return Redirect::temporary(&format!("https://{}{path}", host(request))).into_response();
    }
    let message = "from other machines, this coordinator takes only https://. Upgrade Coppice, and to the end of an older \
        token add the `@sha256:...` that `coppice serve` prints when it starts. If a proxy ends TLS in front of the \
        coordinator, give `coppice serve` the flag --behind-proxy";
    refuse(request, StatusCode::FORBIDDEN, message)
}

pub async fn check(
    State(access): State<Arc<Access>>,
    Extension(channel): Extension<Channel>,
    mut request: Request,
    next: Next,
) -> Response {
    if channel == Channel::Exposed {
        return ask_for_tls(&request);
    }
    if is_from_another_site(&request) {
        return refuse(&request, StatusCode::FORBIDDEN, "requests from another site's page are refused");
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
            let scheme = if channel.is_https(request.headers()) { "https" } else { "http" };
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
