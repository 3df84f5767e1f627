//! Making a Postgres URL mean to sqlx what it means to libpq, and so to `psql`.

use std::path::Path;

use coppice_study::suggest::nearest;
use sqlx::any::AnyConnectOptions;

use crate::SetupError;

/// The keys that sqlx acts on, beside `options[NAME]`. It drops any other.
const KEYS: [&str; 17] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "statement-cache-capacity",
    "ssl-mode",
    "ssl-root-cert",
    "ssl-cert",
    "ssl-key",
];
const ROOT_KEYS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
const MODE_KEYS: [&str; 2] = ["sslmode", "ssl-mode"];
/// Keys of libpq that look like a misspelling of the above, and are not.
const OTHER_TLS_KEYS: [&str; 10] = [
    "sslcertmode",
    "sslcompression",
    "sslcrl",
    "sslcrldir",
    "sslkeylogfile",
    "sslnegotiation",
    "sslpassword",
    "sslsni",
    "ssl_max_protocol_version",
    "ssl_min_protocol_version",
];
const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/// As a value of `sslrootcert`, it stands for the system's authorities.
const SYSTEM_ROOTS: &str = "system";

/// What libpq reads where the URL is silent.
#[derive(Default)]
pub struct Defaults {
    pub mode: Option<String>,
    pub root: Option<String>,
}

impl Defaults {
    pub fn of_this_process() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let in_home = || {
            let file = std::env::home_dir()?.join(".postgresql/root.crt");
            file.to_str().filter(|_| file.is_file()).map(str::to_owned)
        };
        Self { mode: variable("PGSSLMODE"), root: variable("PGSSLROOTCERT").or_else(in_home) }
    }
}

/// Rewrites the URL's query, and returns the keys that it dropped because nothing acts on them.
pub fn settle(options: &mut AnyConnectOptions, defaults: Defaults) -> Result<Vec<String>, SetupError> {
    let refuse =
        |problem: String| Err(SetupError::BadSettings(format!("the database's URL cannot be used: {problem}")));
    let Defaults { mut mode, mut root } = defaults;
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    for (key, value) in options.database_url.query_pairs().into_owned() {
        match key.as_str() {
            key if MODE_KEYS.contains(&key) => mode = Some(value),
            key if ROOT_KEYS.contains(&key) => root = Some(value),
            known if KEYS.contains(&known) || known.starts_with("options[") => kept.push((key, value)),
            // It may be the tail of a password, so it is not shown.
            odd if !odd.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) => {
                return refuse("a key after its `?` is malformed; percent-encode any special character".to_owned());
            }
            unknown => match misspelling_of(unknown) {
                Some(meant) => return refuse(format!("it has the unknown key `{unknown}`; did you mean `{meant}`?")),
                None => dropped.push(key),
            },
        }
    }
    let mode = mode.map(|mode| mode.to_ascii_lowercase());
    let mode = match (mode.as_deref(), root.as_deref()) {
        (Some(mode), _) if !MODES.contains(&mode) => {
            return refuse(format!("sslmode, or PGSSLMODE, must be one of {}", MODES.join(", ")));
        }
        (None | Some("verify-full"), Some(SYSTEM_ROOTS)) => Some("verify-full"),
        (_, Some(SYSTEM_ROOTS)) => return refuse("sslrootcert=system needs sslmode=verify-full".to_owned()),
        // libpq verifies the certificate whenever it has an authority, and sqlx only when it is told to.
        (Some("require"), Some(_)) => Some("verify-ca"),
        (mode, _) => mode,
    };
    let verifies = mode.is_some_and(|mode| mode.starts_with("verify"));
    kept.extend(mode.map(|mode| ("sslmode".to_owned(), mode.to_owned())));
    match root.filter(|_| verifies) {
        // An empty list of further authorities, which overrides any that sqlx finds in the environment.
        Some(root) if root == SYSTEM_ROOTS => kept.push(("sslrootcert".to_owned(), "/dev/null".to_owned())),
        Some(root) if !root.contains("-----BEGIN") && !Path::new(&root).is_file() => {
            return refuse(format!("there is no file {root}, which sslrootcert names"));
        }
        root => kept.extend(root.map(|root| ("sslrootcert".to_owned(), root))),
    }
    options.database_url.query_pairs_mut().clear().extend_pairs(kept);
    Ok(dropped)
}

/// Dropping a misspelt key would quietly connect without TLS, or to another database, so it is refused.
fn misspelling_of(key: &str) -> Option<&'static str> {
    let (key, meant) = (key.to_ascii_lowercase(), nearest(key, KEYS)?);
    let is_about_tls = (key.starts_with("ssl") || key.starts_with("tls")) && !OTHER_TLS_KEYS.contains(&key.as_str());
    (is_about_tls || strsim::damerau_levenshtein(&key, meant) <= 2).then_some(meant)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

    /// The query that sqlx is given, and the keys that were dropped.
    fn settled(query: &str, defaults: Defaults) -> Result<(String, Vec<String>), String> {
        let mut options: AnyConnectOptions = format!("postgres://ann@db/lab?{query}").parse().unwrap();
        let dropped = settle(&mut options, defaults).map_err(|error| error.to_string())?;
        let pairs = options.database_url.query_pairs().map(|(key, value)| format!("{key}={value}"));
        Ok((Vec::from_iter(pairs).join("&"), dropped))
    }

    #[test]
    fn an_authority_is_used_wherever_libpq_would_find_it() {
        let verified = format!("sslmode=verify-ca&sslrootcert={FILE}");
        let root = || Defaults { root: Some(FILE.to_owned()), mode: None };
        assert_eq!(settled(&format!("sslmode=require&sslrootcert={FILE}"), Defaults::default()).unwrap().0, verified);
        assert_eq!(settled("sslmode=require", root()).unwrap().0, verified);
        assert_eq!(settled("", Defaults { mode: Some("require".to_owned()), ..root() }).unwrap().0, verified);
        assert_eq!(settled("sslmode=require", Defaults::default()).unwrap().0, "sslmode=require");
        assert!(settled("sslrootcert=system", root()).unwrap().0.starts_with("sslmode=verify-full&"));
    }

    #[test]
    fn a_mistake_is_refused_with_its_cure() {
        for (query, complaint) in [
            ("sslmod=verify-full", "did you mean `sslmode`"),
            ("SSLMode=require", "did you mean `sslmode`"),
            ("ssl=true", "unknown key `ssl`"),
            ("dbnmae=other", "did you mean `dbname`"),
            ("sslmode=verify_full", "must be one of"),
            ("sslmode=require&sslrootcert=/no/such.crt", "there is no file /no/such.crt"),
            ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
            ("hunter2@db/lab", "percent-encode"),
        ] {
            let message = settled(query, Defaults::default()).unwrap_err();
            assert!(message.contains(complaint) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn keys_that_nothing_acts_on_are_dropped_and_named() {
        let (query, dropped) = settled("connect_timeout=5&user=a+b&sslpassword=hunter2", Defaults::default()).unwrap();
        assert_eq!((query.as_str(), dropped.join(" ").as_str()), ("user=a b", "connect_timeout sslpassword"));
    }
}
