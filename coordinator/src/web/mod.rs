//! The HTTP routes. None of them changes a study.

mod metrics;
mod page;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Form, Path, Query, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use futures_util::TryStreamExt;
use serde::Deserialize;

use crate::app::App;
use crate::error::{Error, Result};

const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// A report may run its own scripts, but as a stranger to the coordinator, and with no network.
const OUTPUT_POLICY: &str = "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; \
    script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src 'self' data: blob:; font-src data:; \
    frame-ancestors 'none'";

type Shared = State<Arc<App>>;

pub fn router(app: &Arc<App>) -> Router {
    let asset = |kind, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    Router::new()
        .route("/", get(live_page))
        .route("/status", get(status))
        .route("/metrics", get(prometheus))
        .route("/healthz", get(health))
        .route("/studies/{id}/{*path}", get(output))
        .route("/login", get(async || login_page(false)).post(login).layer(DefaultBodyLimit::max(4096)))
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

pub fn login_page(refused: bool) -> Response {
    protect(Html(page::login(refused).into_string()).into_response())
}

#[derive(Deserialize)]
struct Login {
    token: String,
}

async fn login(State(app): Shared, Form(form): Form<Login>) -> Response {
    match app.gate.cookie_for(&form.token) {
        Some(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response(),
        None => (StatusCode::UNAUTHORIZED, login_page(true)).into_response(),
    }
}

#[derive(Deserialize)]
struct Filter {
    study: Option<String>,
}

async fn live_page(State(app): Shared, Query(filter): Query<Filter>) -> Result<Html<String>> {
    Ok(Html(page::live(&app.status(filter.study.as_deref()).await?).into_string()))
}

async fn status(State(app): Shared, Query(filter): Query<Filter>) -> Result<Json<coppice_proto::Status>> {
    app.status(filter.study.as_deref()).await.map(Json)
}

async fn prometheus(State(app): Shared) -> Result<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        metrics::render(&app.status(None).await?),
    ))
}

async fn health(State(app): Shared) -> (StatusCode, String) {
    let answer = app.store.ping().await;
    match app.database_trouble().or_else(|| answer.err().map(|error| error.to_string())) {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, format!("{trouble}\n")),
    }
}

async fn output(State(app): Shared, Path((study, path)): Path<(i64, String)>) -> Result<Response> {
    let Some(pieces) = app.output_file(study, &path).await? else { return Ok(not_found().await) };
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("csv") => "text/csv; charset=utf-8",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    };
    let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, OUTPUT_POLICY)];
    Ok((headers, Body::from_stream(pieces.map_ok(|piece| piece.data))).into_response())
}
