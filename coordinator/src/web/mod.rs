//! The HTTP routes.

mod metrics;
mod page;
mod session;
mod studies;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use coppice_proto::lab::LabStatus;
use serde::Deserialize;

pub use self::session::login_page;
use crate::access::Caller;
use crate::app::App;
use crate::error::{Error, Result};

const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Shared = State<Arc<App>>;

pub fn router(app: &Arc<App>) -> Router {
    let asset = |kind, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    Router::new()
        .route("/", get(live_page))
        .route("/status", get(status))
        .route("/metrics", get(prometheus))
        .route("/healthz", get(health))
        .route("/studies/{id}/", get(studies::files))
        .route("/studies/{id}/{*path}", get(studies::file).post(studies::steer))
        .route("/login", get(async || login_page("/", false)).post(session::login).layer(DefaultBodyLimit::max(16_384)))
        .route("/logout", post(session::logout))
        .route("/assets/session.js", asset("text/javascript; charset=utf-8", include_str!("session.js")))
        .route("/assets/page.css", asset("text/css; charset=utf-8", include_str!("page.css")))
        .route("/assets/page.js", asset("text/javascript; charset=utf-8", include_str!("page.js")))
        .layer(axum::middleware::map_response(async |response| protect(response)))
        .with_state(app.clone())
}

fn protect(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, PAGE_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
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

/// A gRPC client takes this for "unimplemented".
pub async fn not_found() -> Response {
    (StatusCode::NOT_FOUND, "there is no such page\n").into_response()
}

fn reader<'a>(app: &App, caller: &'a Caller) -> page::Reader<'a> {
    page::Reader { caller, is_signed_in: !app.gate.is_open() }
}

#[derive(Deserialize)]
struct Filter {
    study: Option<String>,
}

async fn live_page(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Query(filter): Query<Filter>,
) -> Result<Html<String>> {
    let status = app.status(filter.study.as_deref(), &caller.address).await?;
    Ok(Html(page::live(&status, &reader(&app, &caller)).into_string()))
}

async fn status(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Query(filter): Query<Filter>,
) -> Result<Json<LabStatus>> {
    app.status(filter.study.as_deref(), &caller.address).await.map(Json)
}

async fn prometheus(State(app): Shared, Extension(caller): Extension<Caller>) -> Result<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        metrics::render(&app.status(None, &caller.address).await?),
    ))
}

async fn health(State(app): Shared) -> (StatusCode, String) {
    let answer = app.store.ping().await;
    match app.database_trouble().or_else(|| answer.err().map(|error| error.to_string())) {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, format!("{trouble}\n")),
    }
}
