//! Turning libpq's settings into the driver's. Each is honoured or refused, since the driver drops what it does not know.

use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::Path;
use std::time::Duration;

use coppice_words::suggest::nearest;
use sqlx::any::AnyConnectOptions;

use super::libpq::{Environment, Setting, Settings, gather, in_home};

/// The keys that the driver acts on.
const KEYS: [&str; 12] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
];
/// Other keys, with the values that ask for nothing but what happens anyway.
const MET_ANYWAY: [(&str, &[&str]); 13] = [
    ("channel_binding", &["disable", "prefer"]),
    ("client_encoding", &["auto", "utf8", "utf-8"]),
    ("gssencmode", &["disable", "prefer"]),
    ("load_balance_hosts", &["disable"]),
    ("min_protocol_version", &["3.0"]),
    ("requiressl", &["0"]),
    ("sslcertmode", &["allow"]),
    ("sslcompression", &["0"]),
    ("sslnegotiation", &["postgres"]),
    ("sslsni", &["1"]),
    ("ssl_min_protocol_version", &["tlsv1", "tlsv1.1", "tlsv1.2"]),
    ("ssl_max_protocol_version", &["tlsv1.3"]),
    // A coordinator does not start on a server that takes no writes.
    ("target_session_attrs", &["any", "read-write", "primary"]),
];
const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/// As a value of `sslrootcert`, it stands for the system's authorities.
const SYSTEM_ROOTS: &str = "system";

#[derive(Clone)]
pub struct Postgres {
    pub options: AnyConnectOptions,
    pub connect_timeout: Option<Duration>,
    pub has_password_in_url: bool,
    /// Where the settings lead, as a URL without a password.
    shown: String,
}

impl Postgres {
    /// `url` is what follows `://`.
    pub fn resolve(url: &str, environment: Environment) -> Result<Self, String> {
        let mut settings = gather(url, environment)?;
        let connect_timeout = settings.remove("connect_timeout").map(seconds).transpose()?.flatten();
        settings.retain(|key, setting| {
            let is_met = |(known, values): &(&str, &[&str])| {
                known == key && values.contains(&&*setting.value.to_ascii_lowercase())
            };
            !setting.value.is_empty() && !MET_ANYWAY.iter().any(is_met)
        });
        settings.iter().try_for_each(|(key, setting)| check(key, setting, environment))?;
        settle_tls(&mut settings, environment)?;
        let value = |key| settings.get(key).map(|setting| setting.value.as_str());
        let mut options: AnyConnectOptions = "postgres://".parse().map_err(|error: sqlx::Error| error.to_string())?;
        // The driver's look-up in the password file does not know that the database is named after the user by default.
        let dbname = value("dbname").or(value("user"));
        let given = |key| Some((key, if key == "dbname" { dbname } else { value(key) }?));
        options.database_url.query_pairs_mut().extend_pairs(KEYS.into_iter().filter_map(given));
        let shown = format!(
            "postgres://{}{}{}/{}",
            value("user").map(|user| format!("{user}@")).unwrap_or_default(),
            value("host").or(value("hostaddr")).unwrap_or_default(),
            value("port").map(|port| format!(":{port}")).unwrap_or_default(),
            dbname.unwrap_or_default()
        );
        let has_password_in_url = gather(url, &|_| None).is_ok_and(|alone| alone.contains_key("password"));
        Ok(Self { options, connect_timeout, has_password_in_url, shown })
    }
}

impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

/// `None` for 0 or less, with which libpq sets no limit of its own.
fn seconds(Setting { value, source }: Setting) -> Result<Option<Duration>, String> {
    let seconds: i32 = value.trim().parse().map_err(|_| format!("{source} must be a whole number of seconds"))?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.max(2).unsigned_abs().into())))
}

fn check(key: &str, Setting { value, source }: &Setting, environment: Environment) -> Result<(), String> {
    let problem = match key {
        "host" | "hostaddr" | "port" if value.contains(',') => {
            "lists several servers, and Coppice takes one; name the primary, or an address that follows it".to_owned()
        }
        "hostaddr" if value.parse::<IpAddr>().is_err() => "must be an IP address".to_owned(),
        "port" if value.parse::<NonZeroU16>().is_err() => "must be a number from 1 to 65535".to_owned(),
        "sslmode" if !MODES.contains(&value.as_str()) => format!("must be one of {}", MODES.join(", ")),
        // The driver would send both.
        "options" if environment("PGOPTIONS").is_some_and(|other| !other.is_empty() && other != *value) => {
            "and PGOPTIONS are both set; give only one".to_owned()
        }
        "passfile" => "is not supported; name the file in PGPASSFILE".to_owned(),
        key if KEYS.contains(&key) => return Ok(()),
        key => {
            let known = MET_ANYWAY.iter().find(|(known, _)| *known == key);
            let is_near = |meant: &&str| strsim::damerau_levenshtein(&key.to_ascii_lowercase(), meant) <= 2;
            match (known, nearest(key, KEYS).filter(is_near).filter(|_| key != "sslcrl")) {
                (Some((_, values)), _) => format!("is supported only as {}; change or remove it", values.join(" or ")),
                (None, Some(meant)) => format!("is not known; did you mean `{meant}`?"),
                (None, None) => "is not supported; remove it".to_owned(),
            }
        }
    };
    Err(format!("{source} {problem}"))
}

/// Adds the files that libpq finds by itself, and sets the mode in which the driver checks at least what libpq would.
fn settle_tls(settings: &mut Settings, environment: Environment) -> Result<(), String> {
    for (key, name) in [("sslrootcert", "root.crt"), ("sslcert", "postgresql.crt"), ("sslkey", "postgresql.key")] {
        if let Some(file) = in_home(&format!(".postgresql/{name}"), environment) {
            let value = file.to_string_lossy().into_owned();
            settings.entry(key.to_owned()).or_insert(Setting { source: value.clone(), value });
        }
    }
    let (asked, root) = (settings.remove("sslmode"), settings.remove("sslrootcert"));
    let is_system = root.as_ref().is_some_and(|root| root.value == SYSTEM_ROOTS);
    let is_socket =
        !settings.contains_key("hostaddr") && settings.get("host").is_some_and(|host| host.value.starts_with('/'));
    let mode = match asked.as_ref().map(|mode| mode.value.as_str()) {
        _ if is_socket => "disable",
        None | Some("verify-full") if is_system => "verify-full",
        _ if is_system => return Err("sslrootcert=system needs sslmode=verify-full".to_owned()),
        // The driver trusts the system's authorities too, so without the name, any public certificate would pass.
        Some("verify-ca" | "verify-full") => "verify-full",
        Some("require") if root.is_some() => "verify-full",
        // The driver's `allow` never tries TLS.
        None | Some("allow") => "prefer",
        Some(mode) => mode,
    };
    settings.insert("sslmode".to_owned(), Setting { value: mode.to_owned(), source: String::new() });
    let Some(mut root) = root.filter(|_| mode == "verify-full") else { return Ok(()) };
    if let Some(list) = in_home(".postgresql/root.crl", environment) {
        return Err(format!("{} lists revoked certificates, which Coppice cannot check", list.display()));
    } else if is_system {
        // An empty list of further authorities, which overrides any that the driver finds in the environment.
        root.value = "/dev/null".to_owned();
    } else if !root.value.contains("-----BEGIN") && !Path::new(&root.value).is_file() {
        return Err(format!("there is no file {}, which {} names", root.value, root.source));
    }
    settings.insert("sslrootcert".to_owned(), root);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

    /// What the driver is given.
    fn resolved(url: &str, variables: &[(&str, &str)]) -> Result<String, String> {
        let environment =
            |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).to_owned());
        let options = Postgres::resolve(url, &environment)?.options;
        Ok(Vec::from_iter(options.database_url.query_pairs().map(|(key, value)| format!("{key}={value}"))).join(" "))
    }

    #[test]
    fn a_url_is_read_as_libpq_reads_it() {
        for (url, given) in [
            ("ann:a+b%20c@[::1]:5433/lab", "host=::1 port=5433 dbname=lab user=ann password=a+b c sslmode=prefer"),
            ("ann@db?password=a+b&connect_timeout=5", "host=db dbname=ann user=ann password=a+b sslmode=prefer"),
            ("ann@/lab?host=/run&sslmode=require", "host=/run dbname=lab user=ann sslmode=disable"),
            ("%2Frun/lab?dbname=other&gssencmode=disable", "host=/run dbname=other sslmode=disable"),
        ] {
            assert_eq!(resolved(url, &[]).unwrap(), given);
        }
    }

    #[test]
    fn an_authority_is_used_wherever_libpq_would_find_it() {
        let (verified, root) = (format!("sslmode=verify-full sslrootcert={FILE}"), ("PGSSLROOTCERT", FILE));
        assert_eq!(resolved(&format!("?sslmode=require&sslrootcert={FILE}"), &[]).unwrap(), verified);
        assert_eq!(resolved("?sslmode=verify-ca", &[root]).unwrap(), verified);
        assert_eq!(resolved("", &[root, ("PGSSLMODE", "require")]).unwrap(), verified);
        assert_eq!(resolved("?sslmode=require", &[]).unwrap(), "sslmode=require");
        assert_eq!(resolved("?sslrootcert=system", &[root]).unwrap(), "sslmode=verify-full sslrootcert=/dev/null");
    }

    #[test]
    fn what_is_not_honoured_is_refused_by_name() {
        for (query, complaint) in [
            ("sslmod=verify-full", "did you mean `sslmode`"),
            ("SSLMode=require", "did you mean `sslmode`"),
            ("ssl=true", "`ssl` in the URL is not supported"),
            ("dbnmae=other", "did you mean `dbname`"),
            ("sslmode=verify_full", "must be one of"),
            ("sslmode=require&sslrootcert=/no/such.crt", "there is no file /no/such.crt"),
            ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
            ("hunter2@db/lab", "percent-encode"),
            ("sslpassword=hunter2", "`sslpassword` in the URL is not supported"),
            ("channel_binding=require", "`channel_binding` in the URL is supported only as"),
            ("host=a,b", "several servers"),
        ] {
            let message = resolved(&format!("ann@db/lab?{query}"), &[]).unwrap_err();
            assert!(message.contains(complaint) && !message.contains("hunter2"), "{message}");
        }
        for name in [
            "PGSERVICE",
            "PGPORT",
            "PGHOSTADDR",
            "PGSSLMODE",
            "PGSSLCRL",
            "PGREQUIREAUTH",
            "PGGSSENCMODE",
            "PGCONNECT_TIMEOUT",
        ] {
            assert!(resolved("db/lab", &[(name, "other")]).unwrap_err().starts_with(name), "{name}");
        }
    }
}
