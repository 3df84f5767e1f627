//! Who may do what: the tokens that a coordinator accepts, its members, and the one check before every route.

mod channel;
mod gate;
mod keys;
mod members;
mod sign_in;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, header};
use coppice_proto::Token;

pub use self::channel::Channel;
pub use self::gate::check;
use self::keys::{Keyring, Pass, Role, steering_key, worker_token};
pub use self::keys::{Person, random_token};
pub use self::sign_in::router;
use crate::command_line::Address;
use crate::error::{Error, Result};
use crate::store::Store;

/// A token that another coordinator on the same database adds or revokes takes effect here within this time.
const REREAD_MEMBERS_AFTER: Duration = Duration::from_secs(1);
const COOKIE_SECONDS: u32 = 30 * 86_400;

/// Who sent a request, and to which address. [`check`] adds it to every request that it lets through.
#[derive(Clone)]
pub struct Caller {
    pub pass: Pass,
    pub address: Address,
}

pub struct Access {
    store: Arc<Store>,
    /// Every token that is given out has its fingerprint, if it has one.
    admin_token: Token,
    admin: Keyring,
    /// With the time at which they were read.
    members: tokio::sync::Mutex<Option<(Keyring, Instant)>>,
    /// It holds the port, so that two coordinators on one host do not overwrite each other's cookie.
    cookie_name: String,
}

impl Access {
    pub fn new(store: Arc<Store>, admin_token: Token, port: u16) -> Self {
        let mut admin = Keyring::default();
        admin.add_admin(&admin_token);
        Self { store, admin_token, admin, members: Default::default(), cookie_name: format!("coppice_{port}") }
    }

    pub fn admin_token(&self) -> &Token {
        &self.admin_token
    }

    /// The token that the admin may hand to workers.
    pub fn admins_worker_token(&self) -> Token {
        self.given_out(&worker_token(self.admin_token.secret()))
    }

    /// The token that the caller may hand to workers.
    pub fn worker_token(&self, caller: &Caller) -> Result<Token> {
        let token = caller.pass.worker_token.as_ref().map(|token| self.given_out(token));
        token.ok_or_else(|| Error::Forbidden("this token has no worker token".to_owned()))
    }

    fn given_out(&self, token: &Token) -> Token {
        token.with_fingerprint(self.admin_token.fingerprint())
    }

    /// Signs a browser in as the admin, to watch and to use the page's buttons. A browser sends no server its `#` part.
    pub fn sign_in_path(&self) -> String {
        format!("/login#{}", steering_key(self.admin_token.secret()))
    }

    /// The `Set-Cookie` value that signs a browser in with this cookie, or out without one.
    ///
    /// It is `Lax`, or a browser would withhold it after a link from another site, and from a report, whose sandbox
    /// makes it one.
    fn set_cookie(&self, cookie: Option<&str>, is_https: bool) -> String {
        let (value, seconds) = cookie.map_or(("", 0), |value| (value, COOKIE_SECONDS));
        let secure = if is_https { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.cookie_name)
    }

    /// Makes the next request read the members again.
    async fn forget_members(&self) {
        *self.members.lock().await = None;
    }

    /// It fails if only the database could tell, and the database is away.
    async fn pass_of(&self, token: &str) -> Result<Pass> {
        let Ok(token) = token.parse::<Token>() else { return Ok(Pass::stranger()) };
        let (secret, admin_token) = (token.secret(), &self.admin_token);
        if let Some(pass) = self.admin.find(secret) {
            return Ok(pass);
        }
        let mut members = self.members.lock().await;
        if members.as_ref().is_none_or(|(_, read)| read.elapsed() > REREAD_MEMBERS_AFTER) {
            match (self.store.members().await, members.as_mut()) {
                (Ok(rows), _) => {
                    let mut keyring = Keyring::default();
                    rows.into_iter().for_each(|member| keyring.add_member(member.name, member.token_hash, admin_token));
                    *members = Some((keyring, Instant::now()));
                }
                // Nothing can be revoked or changed during an outage, and members must still be told of it.
                (Err(_), Some((_, read))) => *read = Instant::now(),
                (Err(error), None) => return Err(error),
            }
        }
        Ok(members.as_ref().and_then(|(keyring, _)| keyring.find(secret)).unwrap_or_else(Pass::stranger))
    }

    /// That of the bearer token if it is a good one, and else that of the cookie.
    async fn pass(&self, headers: &HeaderMap) -> Result<Pass> {
        let mut pass = Pass::stranger();
        if let Some(token) = bearer(headers) {
            pass = self.pass_of(token).await?;
        }
        if let (Role::Stranger, Some(cookie)) = (pass.role, self.cookie(headers)) {
            let found = self.pass_of(cookie).await?;
            pass = Pass { role: found.role.min(Role::Watcher), person: found.person, ..pass };
        }
        Ok(pass)
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|value| value.to_str().ok());
        let mut cookies = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.split_once('='));
        cookies.find(|(name, _)| name.trim() == self.cookie_name).map(|(_, value)| value)
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let values = headers.get_all(header::AUTHORIZATION).into_iter().filter_map(|value| value.to_str().ok());
    let mut credentials = values.filter_map(|value| value.split_once(' '));
    credentials.find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token)
}
