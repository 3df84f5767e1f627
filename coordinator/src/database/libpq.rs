//! Gathering a connection's settings as libpq does, and so `psql`: from the URL, its service, and then the environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

/// libpq's keys that have a variable.
const VARIABLES: [(&str, &str); 29] = [
    ("service", "PGSERVICE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslsni", "PGSSLSNI"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("requiressl", "PGREQUIRESSL"),
    ("requirepeer", "PGREQUIREPEER"),
    ("require_auth", "PGREQUIREAUTH"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
];
/// The driver's own spellings, which earlier releases took.
const ALIASES: [(&str, &str); 5] = [
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
    ("ssl-ca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
];

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Setting {
    pub value: String,
    /// Where the user would find it, such as `PGPORT`.
    pub source: String,
}

/// By libpq's key.
pub type Settings = BTreeMap<String, Setting>;

/// `url` is what follows `://`. No error quotes it, because it may hold a password.
pub fn gather(url: &str, environment: Environment) -> Result<Settings, String> {
    let mut settings = from_url(url)?;
    let named = settings.remove("service").or_else(|| variable("PGSERVICE", environment));
    for (key, setting) in named.map(|service| from_service(&service, environment)).transpose()?.unwrap_or_default() {
        settings.entry(key).or_insert(setting);
    }
    for (key, name) in VARIABLES.into_iter().filter(|(key, _)| *key != "service") {
        if let Some(setting) = variable(name, environment) {
            settings.entry(key.to_owned()).or_insert(setting);
        }
    }
    Ok(settings)
}

/// A file under the user's home, if it is there.
pub fn in_home(name: &str, environment: Environment) -> Option<PathBuf> {
    Some(PathBuf::from(environment("HOME")?).join(name)).filter(|file| file.is_file())
}

fn variable(name: &str, environment: Environment) -> Option<Setting> {
    environment(name).filter(|value| !value.is_empty()).map(|value| Setting { value, source: name.to_owned() })
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Unlike in a web form, `+` stands for itself.
fn from_url(url: &str) -> Result<Settings, String> {
    let malformed = || {
        "its URL must look like postgres://USER@HOST:PORT/NAME?KEY=VALUE, with special characters percent-encoded"
            .to_owned()
    };
    let (authority, _) = url.split_once('/').unwrap_or((url, ""));
    let (credentials, rest) = authority.find('@').map_or(("", url), |at| (&url[..at], &url[at + 1..]));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    // A `/` or `@` in a password ends it early, and the rest would be printed as the host or the database's name.
    if place.contains('@') || user.contains('?') || url.contains('#') {
        return Err(malformed());
    }
    let (address, dbname) = place.split_once('/').unwrap_or((place, ""));
    let has_port = !address.ends_with(']') && !address.contains(',');
    let (host, port) = address.rsplit_once(':').filter(|_| has_port).unwrap_or((address, ""));
    let host = host.trim_start_matches('[').trim_end_matches(']');
    let parts = [("user", user), ("password", password), ("host", host), ("port", port), ("dbname", dbname)];
    let mut pairs = Vec::from_iter(parts.into_iter().filter(|(_, value)| !value.is_empty()));
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        pairs.push(pair.split_once('=').filter(|(key, _)| is_key(key)).ok_or_else(malformed)?);
    }
    let setting = |(key, value): (&str, &str)| {
        let value = percent_decode_str(value).decode_utf8().map_err(|_| malformed())?.into_owned();
        let source = format!("`{key}` in the URL");
        let key = ALIASES.into_iter().find(|(alias, _)| *alias == key).map_or(key, |(_, key)| key);
        Ok((key.to_owned(), Setting { value, source }))
    };
    pairs.into_iter().map(setting).collect()
}

fn from_service(service: &Setting, environment: Environment) -> Result<Settings, String> {
    let own = variable("PGSERVICEFILE", environment).map(|file| PathBuf::from(file.value));
    let shared = environment("PGSYSCONFDIR").map(|folder| PathBuf::from(folder).join("pg_service.conf"));
    let heading = format!("[{}]", service.value);
    for file in [own.or_else(|| in_home(".pg_service.conf", environment)), shared.filter(|file| file.is_file())]
        .into_iter()
        .flatten()
    {
        let text = std::fs::read_to_string(&file)
            .map_err(|error| format!("the service file {} cannot be read: {error}", file.display()))?;
        let mut lines =
            text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        if lines.any(|(line, _)| line.starts_with(&heading)) {
            let mut settings = Settings::new();
            for (line, number) in lines.take_while(|(line, _)| !line.starts_with('[')) {
                let pair = line.split_once('=').filter(|(key, _)| is_key(key));
                let (key, value) =
                    pair.ok_or_else(|| format!("line {number} of {} is not KEY=VALUE", file.display()))?;
                let source = format!("`{key}` in {}", file.display());
                settings.entry(key.to_owned()).or_insert(Setting { value: value.to_owned(), source });
            }
            return Ok(settings);
        }
    }
    Err(format!(
        "{} names the service {:?}, which is not in ~/.pg_service.conf; name its file in PGSERVICEFILE",
        service.source, service.value
    ))
}
