//! The flags with which a client finds its coordinator.

use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use coppice_proto::{Address, Client, ClientError, Connection, Token};

use crate::failure::{BadInput, Failure, Outcome};
use crate::own_coordinators;

/// A coordinator opens its port before its database, and leaves its token only then.
const STARTING: Duration = Duration::from_secs(2);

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
        let connection = self.connection()?;
        let connection = if connection.token.is_some() { connection } else { self.once_token_is_left()? };
        Client::new(&connection).map_err(failure)
    }

    /// Every coordinator asks for a token, so what would answer without one is not to be sent anything.
    fn once_token_is_left(&self) -> Outcome<Connection> {
        let Address { url, host, port, .. } = self.connection()?.address().map_err(failure)?;
        let start = Instant::now();
        while start.elapsed() < STARTING {
            let knock = TcpStream::connect((&*host, port));
            knock.map_err(|error| failure(ClientError::Unavailable { url: url.clone(), cause: error.to_string() }))?;
            std::thread::sleep(STARTING / 10);
            if let Some(connection) = Some(self.connection()?).filter(|connection| connection.token.is_some()) {
                return Ok(connection);
            }
        }
        Err(Failure::bad_input(format!(
            "the coordinator at {url} needs its token, since it is not one that you run on this machine\n\
             hint: set COPPICE_TOKEN or give --token-file; its admin makes a token with `coppice token add`"
        )))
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
