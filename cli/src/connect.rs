//! The flags with which a client finds its coordinator.

use std::path::PathBuf;

use anyhow::Context;
use coppice_proto::{Client, ClientError, Connection, Token};

use crate::failure::{BadInput, Failure, Outcome};
use crate::own_coordinators;

#[derive(clap::Args, Clone)]
#[group(id = "connect")]
pub struct Args {
    /// The coordinator's address, such as head:7420; traffic to another machine is always encrypted
    #[arg(long, value_name = "URL", env = "COPPICE_COORDINATOR", default_value = coppice_proto::DEFAULT_ADDRESS)]
    pub coordinator: String,
    #[command(flatten)]
    pub token: TokenArgs,
    /// A PEM file of the certificates to trust, in place of the system's, for a coordinator with its own
    #[arg(long, value_name = "FILE", env = "COPPICE_TLS_CA")]
    pub tls_ca: Option<PathBuf>,
}

/// There is no flag for the token itself, because every user of a machine can read its process list.
#[derive(clap::Args, Clone)]
pub struct TokenArgs {
    /// A file that holds the token; without one, it is read from COPPICE_TOKEN. Your own coordinator on this machine needs neither
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

impl Args {
    pub fn connection(&self) -> Outcome<Connection> {
        let given =
            Connection { url: self.coordinator.clone(), token: self.token.read()?, tls_ca: self.tls_ca.clone() };
        let own = own_coordinators::token_for(&given.address().map_err(failure)?);
        // A token that is given may lack the fingerprint, as one of the admin's own making does.
        let own = own.filter(|own| given.token.as_ref().is_none_or(|token| token.secret() == own.secret()));
        Ok(Connection { token: own.or(given.token), ..given })
    }

    /// Must be called inside a tokio runtime.
    pub fn client(&self) -> Outcome<Client> {
        Client::new(&self.connection()?).map_err(failure)
    }
}

impl TokenArgs {
    pub fn read(&self) -> Outcome<Option<Token>> {
        let (text, source) = match (&self.token_file, std::env::var_os("COPPICE_TOKEN")) {
            (Some(path), _) => {
                let source = format!("the token file {}", path.display());
                (std::fs::read_to_string(path).with_context(|| format!("cannot read {source}")).bad_input()?, source)
            }
            (None, Some(text)) if !text.is_empty() => (text.to_string_lossy().into_owned(), "COPPICE_TOKEN".to_owned()),
            (None, _) => return Ok(None),
        };
        text.parse().map(Some).with_context(|| format!("cannot use {source}")).bad_input()
    }
}

/// Gives a failed call its exit status, and a hint where the coordinator cannot give one.
pub fn failure(error: ClientError) -> Failure {
    if matches!(error, ClientError::Database { .. }) {
        Failure::other(format!(
            "{error}\nhint: the coordinator is running, and goes on by itself once its database is well"
        ))
    } else if error.is_retryable() {
        Failure::other(format!("{error}\nhint: start it with `coppice serve`, or name another with --coordinator"))
    } else if error.is_bad_input() {
        Failure::BadInput(error.into())
    } else {
        error.into()
    }
}
