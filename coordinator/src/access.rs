//! Who may do what. One check stands before every route, gRPC and HTTP alike.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use coppice_proto::Token;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::SetupError;
use crate::app::App;

/// Each may do all that the ones before it may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Stranger,
    Watcher,
    Worker,
    Admin,
}

/// 256 random bits.
pub fn random_token() -> Result<Token, SetupError> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(SetupError::Random)?;
    Ok(hex::encode(bytes).parse().expect("hexadecimal digits make a valid token"))
}

struct Secrets {
    admin: Token,
    worker: String,
    /// What a browser keeps. A cookie goes to every port of its host, so it is good for watching only.
    watcher: String,
}

pub struct Gate {
    secrets: Option<Secrets>,
    tls: bool,
    /// It holds the port, so that two coordinators on one host do not overwrite each other's cookie.
    cookie_name: String,
}

impl Gate {
    /// The lesser tokens are hashes of the admin's, so every coordinator that shares it agrees on them.
    pub fn new(admin: Option<Token>, tls: bool, port: u16) -> Self {
        let derive = |purpose, from: &str| hex::encode(Sha256::digest(format!("coppice {purpose} token {from}")));
        let secrets = admin.map(|admin| {
            let worker = derive("worker", admin.reveal());
            Secrets { watcher: derive("watcher", &worker), worker, admin }
        });
        Self { secrets, tls, cookie_name: format!("coppice_{port}") }
    }

    pub fn worker_token(&self) -> Option<&str> {
        self.secrets.as_ref().map(|secrets| &*secrets.worker)
    }

    /// The `Set-Cookie` value for a browser that has shown this token, if it is a good one.
    pub fn cookie_for(&self, token: &str) -> Option<String> {
        let watcher = &self.secrets.as_ref().filter(|_| self.role_of(token) > Role::Stranger)?.watcher;
        let secure = if self.tls { "; Secure" } else { "" };
        Some(format!("{}={watcher}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Strict{secure}", self.cookie_name))
    }

    fn role_of(&self, token: &str) -> Role {
        let Some(secrets) = &self.secrets else { return Role::Admin };
        // Comparing hashes hides the length too.
        let shown = Sha256::digest(token.trim());
        let known =
            [(secrets.admin.reveal(), Role::Admin), (&secrets.worker, Role::Worker), (&secrets.watcher, Role::Watcher)];
        let role =
            |(secret, role)| if Sha256::digest(secret)[..].ct_eq(&shown[..]).into() { role } else { Role::Stranger };
        known.into_iter().map(role).fold(Role::Stranger, Role::max)
    }

    fn role(&self, headers: &HeaderMap) -> Role {
        let texts = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let bearer = texts(header::AUTHORIZATION).filter_map(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token).next();
        let mut cookies =
            texts(header::COOKIE).flat_map(|line| line.split(';')).filter_map(|pair| pair.split_once('='));
        let cookie = cookies.find(|(name, _)| name.trim() == self.cookie_name).map(|(_, token)| token);
        self.role_of(bearer.unwrap_or_default()).max(self.role_of(cookie.unwrap_or_default()).min(Role::Watcher))
    }
}

fn required(path: &str) -> Role {
    match path.split('/').nth(1).unwrap_or_default() {
        "healthz" | "login" | "assets" | "grpc.health.v1.Health" => Role::Stranger,
        "coppice.v1.Work" => Role::Worker,
        "" | "status" | "metrics" | "studies" | "coppice.v1.Watch" => Role::Watcher,
        service if service.starts_with("grpc.reflection.") => Role::Watcher,
        service if service.starts_with("coppice.") => Role::Admin,
        // It leads nowhere, but a stranger need not learn that.
        _ => Role::Watcher,
    }
}

/// Why a request looks as if another site's page made it, if it does.
fn foreign(request: &Request, has_token: bool) -> Option<&'static str> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = request.uri().authority().map(Authority::as_str).or(header(header::HOST)).unwrap_or("localhost");
    // Browsers name the origin on every POST, and gRPC is all POSTs.
    if header(header::ORIGIN).is_some_and(|origin| origin.split_once("://").is_none_or(|(_, own)| own != host)) {
        return Some("requests from another site's page are refused");
    }
    // A site can point a name of its own at loopback, and its page is then of the same origin.
    let is_loopback = |authority: Authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    (!has_token && !host.parse().is_ok_and(is_loopback))
        .then_some("a coordinator without a token answers only to localhost or a loopback address")
}

pub async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (role, needed) = (app.gate.role(request.headers()), required(request.uri().path()));
    let (status, message) = match foreign(&request, app.gate.secrets.is_some()) {
        Some(message) => (StatusCode::FORBIDDEN, message),
        None if role >= needed => return next.run(request).await,
        None if role > Role::Stranger => {
            (StatusCode::FORBIDDEN, "this token can only work and watch; use the coordinator's admin token")
        }
        None if request.headers().contains_key(header::AUTHORIZATION) => (
            StatusCode::UNAUTHORIZED,
            "the coordinator does not accept this token; check COPPICE_TOKEN or --token-file",
        ),
        None => (StatusCode::UNAUTHORIZED, "the coordinator needs its token; set COPPICE_TOKEN or give --token-file"),
    };
    let is_grpc = |kind: &header::HeaderValue| kind.as_bytes().starts_with(b"application/grpc");
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    match (request.headers().get(header::CONTENT_TYPE).is_some_and(is_grpc), status) {
        (true, StatusCode::UNAUTHORIZED) => tonic::Status::unauthenticated(message).into_http(),
        (true, _) => tonic::Status::permission_denied(message).into_http(),
        (false, StatusCode::UNAUTHORIZED) if request.uri().path() == "/" || request.uri().path().ends_with(".html") => {
            (status, challenge, crate::web::login_page(false)).into_response()
        }
        (false, _) => (status, challenge, format!("{message}\n")).into_response(),
    }
}
