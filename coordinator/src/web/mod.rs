//! The HTTP routes.

mod metrics;
mod page;
mod studies;

use axum::extract::{Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use coppice_proto::{Status, StudyKey};
use serde::Deserialize;

use crate::access::{self, Caller};
use crate::error::{Error, Result};
use crate::html::{protect, wants_page};
use crate::services::Services;

type Shared = State<Services>;

pub fn router(services: &Services) -> Router {
    let asset = |kind, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    Router::new()
        .route("/", get(live_page))
        .route("/status", get(status))
        .route("/metrics", get(prometheus))
        .route("/healthz", get(health))
        .route("/studies/{id}/", get(studies::files))
        .route("/studies/{id}/{*path}", get(studies::file).post(studies::steer))
        .route("/assets/session.js", asset("text/javascript; charset=utf-8", include_str!("session.js")))
        .route("/assets/page.css", asset("text/css; charset=utf-8", include_str!("page.css")))
        .route("/assets/steady.js", asset("text/javascript; charset=utf-8", include_str!("steady.js")))
        .route("/assets/waiting.js", asset("text/javascript; charset=utf-8", include_str!("waiting.js")))
        .route("/assets/page.js", asset("text/javascript; charset=utf-8", include_str!("page.js")))
        .with_state(services.clone())
        .merge(access::router(services.access.clone()))
        .layer(axum::middleware::map_response(async |response| protect(response)))
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        match self.code() {
            tonic::Code::NotFound => (StatusCode::NOT_FOUND, format!("{self}\n")),
            tonic::Code::PermissionDenied => (StatusCode::FORBIDDEN, format!("{self}\n")),
            tonic::Code::FailedPrecondition => (StatusCode::CONFLICT, format!("{self}\n")),
            tonic::Code::Unavailable => {
                (StatusCode::SERVICE_UNAVAILABLE, format!("the coordinator is waiting: {self}\n"))
            }
            _ => (StatusCode::INTERNAL_SERVER_ERROR, format!("{self}\n")),
        }
        .into_response()
    }
}

/// Shows a browser that asks during an outage a page that comes back by itself, in place of the bare error.
pub async fn wait_out_outage(request: Request, next: Next) -> Response {
    let is_reader = request.method() == Method::GET && wants_page(request.headers()) && request.uri() != "/healthz";
    let response = next.run(request).await;
    if !is_reader || response.status() != StatusCode::SERVICE_UNAVAILABLE {
        return response;
    }
    let cause = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let page = page::waiting(String::from_utf8_lossy(&cause).trim());
    protect((StatusCode::SERVICE_UNAVAILABLE, Html(page.into_string())).into_response())
}

/// A gRPC client takes this for "unimplemented".
pub async fn not_found() -> Response {
    (StatusCode::NOT_FOUND, "there is no such page\n").into_response()
}

#[derive(Deserialize)]
struct Filter {
    study: Option<String>,
}

async fn live_page(
    State(services): Shared,
    Extension(caller): Extension<Caller>,
    Query(filter): Query<Filter>,
) -> Result<Html<String>> {
    let status = services.monitor.status(filter.study.map(StudyKey::Name).as_ref(), &caller.address).await?;
    Ok(Html(page::live(&status, &caller).into_string()))
}

async fn status(
    State(services): Shared,
    Extension(caller): Extension<Caller>,
    Query(filter): Query<Filter>,
) -> Result<Json<Status>> {
    services.monitor.status(filter.study.map(StudyKey::Name).as_ref(), &caller.address).await.map(Json)
}

async fn prometheus(State(services): Shared, Extension(caller): Extension<Caller>) -> Result<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        metrics::render(&services.monitor.status(None, &caller.address).await?),
    ))
}

async fn health(State(services): Shared) -> (StatusCode, String) {
    let answer = services.store.ping().await;
    match services.store.health().trouble().or_else(|| answer.err().map(|error| error.to_string())) {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, format!("{trouble}\n")),
    }
}
