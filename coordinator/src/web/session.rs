//! Signing in and out.

use axum::Json;
use axum::extract::{Form, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Shared, page, protect};
use crate::access::Role;

pub fn login_page(next: &str, refused: bool) -> Response {
    protect(Html(page::login(own_address(next), refused).into_string()).into_response())
}

/// `next` if it is a path on this coordinator. A browser reads `//` and `/\` as the start of another site's address.
fn own_address(next: &str) -> &str {
    let is_path = next.starts_with('/') && !next.starts_with("//");
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') { next } else { "/" }
}

#[derive(Deserialize)]
pub struct Login {
    token: String,
    #[serde(default)]
    next: String,
}

/// The page's script asks for JSON, which holds the key for its buttons. A plain form is sent on to its address.
pub async fn login(State(app): Shared, headers: HeaderMap, Form(form): Form<Login>) -> Response {
    let pass = match app.gate.pass_of(&form.token, &app.store).await {
        Ok(pass) if pass.role > Role::Stranger => pass,
        Ok(_) => return (StatusCode::UNAUTHORIZED, login_page(&form.next, true)).into_response(),
        Err(_) => return (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n").into_response(),
    };
    let cookie = [(header::SET_COOKIE, app.gate.set_cookie(Some(&pass.sign_in.cookie)))];
    if headers.get(header::ACCEPT).is_some_and(|kind| kind == "application/json") {
        return (cookie, Json(serde_json::json!({ "steering_key": pass.sign_in.steering_key }))).into_response();
    }
    (cookie, Redirect::to(own_address(&form.next))).into_response()
}

pub async fn logout(State(app): Shared) -> Response {
    ([(header::SET_COOKIE, app.gate.set_cookie(None))], Redirect::to("/")).into_response()
}

#[cfg(test)]
mod tests {
    #[test]
    fn signing_in_leads_to_no_other_site() {
        assert_eq!(super::own_address("/studies/1/report.html?a=b"), "/studies/1/report.html?a=b");
        for next in ["", "https://site.example/", "//site.example", "/\\site.example", "/\t/site.example"] {
            assert_eq!(super::own_address(next), "/", "{next}");
        }
    }
}
