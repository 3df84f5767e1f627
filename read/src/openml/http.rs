//! Requests, and which failures are worth another try.

use std::cell::RefCell;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use ureq::{Agent, Body};

use super::json::Refusal;
use super::{Progress, Settings, proxy};
use crate::error::{Problem, Result, quoted};

const MOST_REDIRECTS: u32 = 10;
const MOST_ANSWER_BYTES: u64 = 256 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A download may take hours, so only silence ends it.
const SILENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub enum Failure {
    Refused(Refusal),
    /// No answer, or one that says to come back later. Tried again.
    Unavailable(String),
    /// Not what was asked for, or not all of it. Tried again.
    Garbled(String),
    /// A plain HTTP error that would only come again.
    Denied(String),
    Local(Problem),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => refusal.into(),
            Failure::Unavailable(cause) => Self::environment(format!(
                "OpenML cannot be reached ({cause}), and this is not in the cache; check the network and the URL, or try later"
            )),
            Failure::Garbled(cause) | Failure::Denied(cause) => {
                Self::environment(format!("OpenML did not deliver it: {cause}; try later"))
            }
            Failure::Local(problem) => problem,
        }
    }
}

/// Whether a URL must lead somewhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    Present,
    PerhapsAbsent,
}

pub struct Http {
    agent: Agent,
    root: String,
    /// The scheme and host of a server other than OpenML's own.
    mirror: Option<String>,
    attempts: u32,
    first_wait: Duration,
    /// Why the API is taken to be down. Without this, seventy datasets would each sit through every retry.
    outage: RefCell<Option<String>>,
}

impl Http {
    pub fn new(settings: &Settings) -> Result<Self> {
        let url = settings.url.trim_end_matches('/');
        let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some((uri, origin)) = uri.and_then(|uri| origin(&uri).map(|origin| (uri, origin))) else {
            return Err(Problem::new(format!(
                "{} is not a URL for OpenML; give one such as {}",
                quoted(url),
                super::DEFAULT_URL
            )));
        };
        let server =
            ["/api/v1/json", "/api/v1/xml", "/api/v1"].iter().find_map(|end| url.strip_suffix(end)).unwrap_or(url);
        #[allow(deprecated, reason = "its successor, aws-lc, would add minutes to a cold build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .provider(TlsProvider::Rustls)
            .unversioned_rustls_crypto_provider(provider)
            .root_certs(RootCerts::PlatformVerifier);
        let is_loopback = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(proxy::for_url(&uri, |name| std::env::var(name).ok()).filter(|_| !is_loopback))
            .user_agent(concat!("coppice/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(MOST_REDIRECTS)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_per_read(Some(SILENCE));
        Ok(Self {
            agent: config.build().new_agent(),
            root: format!("{server}/api/v1/json"),
            mirror: (!is_openml(&uri)).then_some(origin),
            attempts: settings.attempts,
            first_wait: settings.first_wait,
            outage: RefCell::default(),
        })
    }

    pub fn root(&self) -> &str {
        &self.root
    }

    /// A mirror's descriptions still point at openml.org, and whoever chose a mirror cannot or must not go there.
    pub fn download_url(&self, url: &str) -> String {
        // Dataset names go into these URLs unescaped.
        let escape = |byte: u8| match byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let url: String = url.bytes().map(escape).collect();
        match (&self.mirror, url.parse::<Uri>()) {
            (Some(mirror), Ok(uri)) if is_openml(&uri) => {
                format!("{mirror}{}", uri.path_and_query().map_or("/", |path| path.as_str()))
            }
            _ => url,
        }
    }

    /// A JSON answer that has `key`.
    pub fn api(&self, path: &str, key: &str, progress: Progress) -> Result<Value, Failure> {
        if let Some(cause) = self.outage.borrow().clone() {
            return Err(Failure::Unavailable(cause));
        }
        self.get(&format!("{}/{path}", self.root), Expect::Present, progress, &mut |body, _| {
            let body = read_text(body)?;
            let answer = serde_json::from_str::<Value>(&body).ok().filter(|answer| answer.get(key).is_some());
            answer.ok_or_else(|| refusal(&body).unwrap_or_else(|| Failure::Garbled(unexpected(&body, "JSON"))))
        })
    }

    /// Takes the API to be down from now on.
    pub fn give_up(&self, cause: &str) {
        self.outage.replace(Some(cause.to_owned()));
    }

    /// Hands the body of a successful answer to `accept`, and tries again for as long as that may help.
    pub fn get<T>(
        &self,
        url: &str,
        expect: Expect,
        progress: Progress,
        accept: &mut dyn FnMut(&mut Body, Progress) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (mut attempt, mut wait) = (1, self.first_wait);
        loop {
            let outcome = self.agent.get(url).call().map_err(transport).and_then(|mut response| {
                wait = wait.max(asked_wait(&response).unwrap_or_default()).min(LONGEST_WAIT);
                check_status(&mut response, expect)?;
                accept(response.body_mut(), progress)
            });
            match &outcome {
                Err(Failure::Unavailable(cause) | Failure::Garbled(cause)) if attempt < self.attempts => {
                    progress(&format!("{url}: {cause}; trying again in {:.0} s", wait.as_secs_f64()));
                }
                _ => return outcome,
            }
            std::thread::sleep(wait);
            (attempt, wait) = (attempt + 1, wait * 2);
        }
    }
}

fn origin(uri: &Uri) -> Option<String> {
    Some(format!("{}://{}", uri.scheme()?, uri.authority()?))
}

fn is_openml(uri: &Uri) -> bool {
    uri.host().is_some_and(|host| host == "openml.org" || host.ends_with(".openml.org") || host == "openml1.win.tue.nl")
}

fn asked_wait(response: &Response<Body>) -> Option<Duration> {
    response.headers().get("retry-after")?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}

fn transport(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::TooManyRedirects | ureq::Error::RedirectFailed | ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            Failure::Denied(error.to_string())
        }
        _ => Failure::Unavailable(error.to_string()),
    }
}

fn check_status(response: &mut Response<Body>, expect: Expect) -> Result<(), Failure> {
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let cause = format!("HTTP {status}");
    Err(refusal(&read_text(response.body_mut())?).unwrap_or(match status.as_u16() {
        408 | 429 | 500.. => Failure::Unavailable(cause),
        // An overloaded server says 404 of files that it has.
        404 if expect == Expect::Present => Failure::Garbled(cause),
        412 => Failure::Garbled(cause),
        _ => Failure::Denied(cause),
    }))
}

fn refusal(body: &str) -> Option<Failure> {
    Refusal::in_body(body).map(|refusal| match refusal.code {
        Refusal::BUSY => Failure::Unavailable(format!("its database is busy, error {}", Refusal::BUSY)),
        _ => Failure::Refused(refusal),
    })
}

fn read_text(body: &mut Body) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    body.as_reader().take(MOST_ANSWER_BYTES).read_to_end(&mut bytes).map_err(cut_short)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn cut_short(error: std::io::Error) -> Failure {
    Failure::Garbled(format!("the answer was cut short ({error})"))
}

pub fn unexpected(body: &str, expected: &str) -> String {
    let start = body.trim_start().chars().take(9).collect::<String>().to_lowercase();
    match start.starts_with("<!doctype") || start.starts_with("<html") {
        true => format!("it sent a web page instead of {expected}"),
        false => format!("it sent {} instead of {expected}", quoted(body)),
    }
}
