//! What every launched worker is given, on any engine.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::Error;
use crate::program::{quote, quote_all};

pub(crate) const TOKEN_FILE: &str = "token";
pub(crate) const CA_FILE: &str = "ca.pem";

/// It has no `Debug`, so that the token cannot reach a log.
pub struct Worker {
    /// The coordinator's URL, as the worker's machine sees it.
    pub coordinator: String,
    pub token: String,
    /// The certificates to trust, as PEM.
    pub tls_ca: Option<String>,
    /// More flags of `coppice worker`.
    pub flags: Vec<String>,
}

impl Worker {
    /// The files that the worker needs, by name.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let files = [(TOKEN_FILE, Some(&self.token)), (CA_FILE, self.tls_ca.as_ref())];
        files.into_iter().filter_map(|(name, text)| Some((name, text?.as_str())))
    }

    /// The flags that reach the coordinator, as shell text. `folder`, which holds [`Self::files`], is a shell word.
    pub(crate) fn connection_flags(&self, folder: &str) -> String {
        let mut flags = format!("--coordinator {}", quote(&self.coordinator));
        for (name, _) in self.files() {
            flags += &format!(" {} {folder}/{name}", if name == TOKEN_FILE { "--token-file" } else { "--tls-ca" });
        }
        flags
    }

    /// Everything after the binary on the worker's command line, as shell text.
    pub(crate) fn arguments(&self, folder: &str, engine_flags: &[String]) -> String {
        let flags = quote_all(&[engine_flags, &self.flags].concat());
        format!("worker {} {flags}", self.connection_flags(folder))
    }
}

/// The program that workers run. It is held in memory, so a rebuild during a launch cannot mix two versions.
pub struct Binary {
    pub(crate) bytes: Vec<u8>,
    pub(crate) sha256: String,
}

impl Binary {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        Ok(Self { sha256: sha256(&bytes), bytes })
    }

    /// Each build has a name of its own, because replacing a running binary on a shared disk kills it on other hosts.
    pub(crate) fn file_name(&self) -> String {
        format!("coppice-{}", &self.sha256[..16])
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
