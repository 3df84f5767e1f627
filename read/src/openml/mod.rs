//! A read-only client of OpenML's REST API, version 1, with a cache that works offline.

mod cache;
mod download;
mod http;
mod json;
mod listing;
mod metadata;
mod proxy;

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use self::cache::Cache;
use self::http::{Failure, Http};
pub use self::listing::Listed;
pub use self::metadata::Metadata;
use crate::error::Result;

pub const DEFAULT_URL: &str = "https://www.openml.org/api/v1/json";

/// Where OpenML is, and how patient to be with it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// A server, or the root of its JSON API.
    pub url: String,
    pub cache: PathBuf,
    /// How often one request is tried.
    pub attempts: u32,
    /// The wait after the first failure. Each later one is twice the one before.
    pub first_wait: Duration,
}

impl Settings {
    /// Follows `COPPICE_OPENML_URL` and `COPPICE_OPENML_CACHE`.
    pub fn from_env() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let caches = variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let usual_cache = || caches.unwrap_or_else(env::temp_dir).join("coppice/openml");
        Self {
            url: variable("COPPICE_OPENML_URL").map_or(DEFAULT_URL.into(), |url| url.to_string_lossy().into_owned()),
            cache: variable("COPPICE_OPENML_CACHE").map_or_else(usual_cache, PathBuf::from),
            attempts: 5,
            first_wait: Duration::from_secs(1),
        }
    }
}

/// Which comes first for an answer that can change, the cache or the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prefer {
    /// So that a resumed study has the datasets that it started with.
    Cache,
    Server,
}

pub(crate) type Progress<'a> = &'a mut dyn FnMut(&str);

pub struct Client {
    http: Http,
    cache: Cache,
    prefer: Prefer,
}

impl Client {
    pub fn new(settings: &Settings, prefer: Prefer) -> Result<Self> {
        let http = Http::new(settings)?;
        Ok(Self { cache: Cache::new(&settings.cache, http.root()), http, prefer })
    }

    /// The payload under `key` of the answer to `path`, or null if the API answers with a code among `empty_codes`.
    fn ask(&self, path: &str, key: &str, empty_codes: &[u32], progress: Progress) -> Result<Value> {
        if let Some(payload) = self.trusted(path, key) {
            return Ok(payload);
        }
        let fresh = self.http.api(path, key, progress);
        if let Err(Failure::Unavailable(cause)) = &fresh {
            self.http.give_up(cause);
        }
        Ok(self.settle(path, key, empty_codes, fresh, progress)?)
    }

    /// The cached payload, where that makes a request needless. What was empty may have been filled since.
    fn trusted(&self, path: &str, key: &str) -> Option<Value> {
        self.cache
            .answer(path)
            .filter(|_| self.prefer == Prefer::Cache)?
            .get_mut(key)
            .map(Value::take)
            .filter(|payload| !payload.is_null())
    }

    /// Caches the server's answer and gives its payload; or, if there was none, gives that of an earlier one.
    fn settle(
        &self,
        path: &str,
        key: &str,
        empty_codes: &[u32],
        fresh: Result<Value, Failure>,
        progress: Progress,
    ) -> Result<Value, Failure> {
        let mut answer = match (fresh, self.cache.answer(path)) {
            (Ok(answer), _) => answer,
            // A query that failed gets this answer too, so it is never remembered.
            (Err(Failure::Refused(refusal)), _) if refusal.code == json::Refusal::NO_RESULTS => {
                return if empty_codes.contains(&refusal.code) {
                    Ok(Value::Null)
                } else {
                    Err(Failure::Refused(refusal))
                };
            }
            (Err(Failure::Refused(refusal)), _) if empty_codes.contains(&refusal.code) => {
                serde_json::json!({ key: null })
            }
            // Remembered, so that a suite with a private member can still be prepared offline.
            (Err(Failure::Refused(refusal)), _) => refusal.to_json(),
            (Err(Failure::Unavailable(cause)), Some(earlier)) => {
                progress(&format!("OpenML cannot be reached ({cause}); using its earlier answer"));
                earlier
            }
            (Err(failure), _) => return Err(failure),
        };
        self.cache.store_answer(path, &answer).map_err(Failure::Local)?;
        match json::Refusal::in_json(&answer) {
            Some(refusal) if answer.get(key).is_none() => Err(Failure::Refused(refusal)),
            _ => Ok(answer.get_mut(key).map(Value::take).unwrap_or_default()),
        }
    }
}
