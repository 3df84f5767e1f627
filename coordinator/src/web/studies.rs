//! The routes of one study: its files, and its buttons.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use coppice_proto::Action;
use futures_util::stream::{self, StreamExt};

use super::{Shared, not_found, page};
use crate::access::Caller;
use crate::error::Result;
use crate::html::wants_page;

/// A report may run its own scripts, but as a stranger to the coordinator, and with no network.
const OUTPUT_POLICY: &str = "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; \
    script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src 'self' data: blob:; font-src data:; \
    frame-ancestors 'none'";

pub async fn files(
    State(services): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<i64>,
) -> Result<Response> {
    let Some(study) = services.store.study_by_id(id).await? else { return Ok(not_found().await) };
    let listing = services.outputs.clone().listing(study).await?;
    Ok(Html(page::files(id, &listing, &caller).into_string()).into_response())
}

pub async fn file(
    State(services): Shared,
    headers: HeaderMap,
    Path((id, path)): Path<(i64, String)>,
) -> Result<Response> {
    let Some(study) = services.store.study_by_id(id).await? else { return Ok(not_found().await) };
    let Some(contents) = services.outputs.linked_file(study, &path).await? else { return Ok(not_found().await) };
    let extension = path.rsplit('.').next();
    let kind = match extension {
        Some("html") => "text/html; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("csv") => "text/csv; charset=utf-8",
        Some("json") => "application/json",
        Some("txt" | "tex") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    };
    let way_back =
        (extension == Some("html") && wants_page(&headers)).then(|| Ok(page::way_back(id).into_string().into()));
    let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, OUTPUT_POLICY)];
    Ok((headers, Body::from_stream(contents.chain(stream::iter(way_back)))).into_response())
}

/// A cookie is never enough for this: it is only good for watching.
pub async fn steer(
    State(services): Shared,
    Extension(caller): Extension<Caller>,
    Path((id, action)): Path<(i64, String)>,
) -> Result<Response> {
    let action = match action.as_str() {
        "pause" => Action::Pause,
        "resume" => Action::Resume,
        "cancel" => Action::Cancel,
        "retry" => Action::Retry,
        _ => return Ok(not_found().await),
    };
    let Some(study) = services.store.study_by_id(id).await? else { return Ok(not_found().await) };
    let by = services.access.check_may_steer(&caller, &study).await?;
    // In a task of its own, so that a reader who leaves cannot cut the change short.
    let reply = tokio::spawn(async move { services.scheduler.control(&id.into(), action, &by).await }).await??;
    Ok(Json(serde_json::json!({ "jobs": reply.jobs })).into_response())
}
