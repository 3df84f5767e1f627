//! Hosts, from the command line and from a hosts file.

use std::collections::HashSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    /// As the user wrote it.
    pub name: String,
    pub slots: Option<NonZeroUsize>,
    pub memory: Option<String>,
}

impl Host {
    /// `place` starts any error.
    fn new(name: &str, place: &str) -> Result<Self, Error> {
        // ssh would take a leading dash for an option.
        let plain = name.chars().all(|c| c.is_alphanumeric() || "%+-./:@[]_".contains(c));
        if name.is_empty() || name.starts_with('-') || name.contains("@-") || !plain {
            return Err(Error::BadHost { place: place.to_owned(), text: name.to_owned() });
        }
        Ok(Self { name: name.to_owned(), slots: None, memory: None })
    }

    fn from_line(line: &str, place: &str) -> Result<Option<Self>, Error> {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let Some(name) = words.next() else { return Ok(None) };
        let mut host = Self::new(name, place)?;
        for word in words {
            let bad = || Error::BadHostSetting { place: place.to_owned(), text: word.to_owned() };
            match word.split_once('=') {
                Some(("slots", count)) => host.slots = Some(count.parse().map_err(|_| bad())?),
                Some(("memory", size)) if !size.is_empty() => host.memory = Some(size.to_owned()),
                _ => return Err(bad()),
            }
        }
        Ok(Some(host))
    }

    /// The host as ssh wants it: it takes a port only in a URL. A bare IPv6 address has colons but no port.
    pub fn destination(&self) -> String {
        let has_port = self.name.matches(':').count() == 1 || self.name.contains(']');
        if has_port && !self.name.starts_with("ssh://") { format!("ssh://{}", self.name) } else { self.name.clone() }
    }
}

/// The hosts of the file and then those named, each once.
pub fn hosts(names: &[String], file: Option<&Path>) -> Result<Vec<Host>, Error> {
    let mut hosts = Vec::new();
    if let Some(path) = file {
        let text = fs::read_to_string(path).map_err(Error::reading(path))?;
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            hosts.extend(Host::from_line(line, &format!("{}, line {}: ", path.display(), index + 1))?);
        }
    }
    for name in names {
        hosts.push(Host::new(name, "")?);
    }
    let mut seen = HashSet::new();
    hosts.retain(|host| seen.insert(host.name.clone()));
    if hosts.is_empty() { Err(Error::NoHosts) } else { Ok(hosts) }
}
