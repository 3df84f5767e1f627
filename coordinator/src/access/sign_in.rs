//! Signing in and out.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Form, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use maud::html;
use serde::Deserialize;

use super::keys::Role;
use super::{Access, Channel};
use crate::html::{frame, protect};

pub fn router(access: Arc<Access>) -> Router {
    Router::new()
        .route("/login", get(async || page("/", false)).post(login).layer(DefaultBodyLimit::max(16_384)))
        .route("/logout", post(logout))
        .with_state(access)
}

/// `next` is the address to go on to.
pub fn page(next: &str, refused: bool) -> Response {
    let body = html! {
        main.login {
            h1 { "Coppice" }
            form #sign-in .card method="post" action="/login" {
                input type="hidden" name="next" value=(own_address(next));
                label for="token" { "This coordinator needs a token." }
                input #token type="password" name="token" autocomplete="current-password" required autofocus;
                p #refusal .notice.bad role="alert" hidden[!refused] { "That is not a token of this coordinator." }
                button { "Sign in" }
            }
            h2 { "Where is my token?" }
            ul {
                li { "A member gets theirs from the admin, who makes it with " code { "coppice token add" } "." }
                li {
                    "The admin's is in the file " code { "coppice.token" } ", in the folder where " code { "coppice serve" }
                    " runs, unless that was given " code { "COPPICE_TOKEN" } " or " code { "--token-file" } "."
                }
                li {
                    code { "coppice serve" } " and " code { "coppice run" } " also print a link that signs you in."
                }
                li { "A worker's token lets you watch, but not steer." }
            }
        }
    };
    protect(Html(frame("Sign in · Coppice", body).into_string()).into_response())
}

/// `next` if it is a path on this coordinator. A browser reads `//` and `/\` as the start of another site's address.
fn own_address(next: &str) -> &str {
    let is_path = next.starts_with('/') && !next.starts_with("//");
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') { next } else { "/" }
}

#[derive(Deserialize)]
struct Login {
    token: String,
    #[serde(default)]
    next: String,
}

/// The page's script asks for JSON, which holds the key for its buttons. A plain form is sent on to its address.
async fn login(
    State(access): State<Arc<Access>>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
    Form(form): Form<Login>,
) -> Response {
    let pass = match access.pass_of(&form.token).await {
        Ok(pass) if pass.role > Role::Stranger => pass,
        Ok(_) => return (StatusCode::UNAUTHORIZED, page(&form.next, true)).into_response(),
        Err(_) => return (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n").into_response(),
    };
    let cookie = [(header::SET_COOKIE, access.set_cookie(Some(&pass.sign_in.cookie), channel.is_https(&headers)))];
    if headers.get(header::ACCEPT).is_some_and(|kind| kind == "application/json") {
        return (cookie, Json(serde_json::json!({ "steering_key": pass.sign_in.steering_key }))).into_response();
    }
    (cookie, Redirect::to(own_address(&form.next))).into_response()
}

async fn logout(
    State(access): State<Arc<Access>>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
) -> Response {
    ([(header::SET_COOKIE, access.set_cookie(None, channel.is_https(&headers)))], Redirect::to("/")).into_response()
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
