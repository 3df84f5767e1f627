//! `coppice serve`: the coordinator.

use std::io::Write;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use coppice_coordinator::{Config, Coordinator, DEFAULT_MAX_SPLIT_BYTES, Database, Policy, SetupError, Tls};
use coppice_outputs::{AnalystCommand, FolderPublisher};
use coppice_proto::Token;
use tokio::signal::unix::{SignalKind, signal};

use crate::connect::TokenArgs;
use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::{note, print};
use crate::units;

pub const DEFAULT_DATABASE: &str = "coppice.db";

/// Run a coordinator: it keeps the studies, hands jobs to workers and serves the status page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice serve\n  \
    coppice serve --listen 0.0.0.0:7420 --database-url postgres://coppice@localhost/coppice\n\n\
    Without --database-url it uses the SQLite file coppice.db in this folder.")]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArgs,
    /// The address for gRPC and HTTP; any but loopback needs a token, and one is generated if none is given
    #[arg(long, value_name = "ADDR", default_value = coppice_proto::DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    #[command(flatten)]
    token: TokenArgs,
    /// Where to write a generated token
    #[arg(long, value_name = "FILE", default_value = "coppice.token")]
    save_token: PathBuf,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How long a silent worker keeps its jobs [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    lease: Option<Duration>,
    /// How often workers renew their leases [default: a quarter of the lease]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    heartbeat: Option<Duration>,
    /// A job fails when its trainer has crashed this often
    #[arg(long, value_name = "N", default_value_t = Policy::default().attempts)]
    attempts: u32,
    /// A job fails when it has lost this many workers without recording a run
    #[arg(long, value_name = "N", default_value_t = Policy::default().losses)]
    losses: u32,
    /// The wait after a job's first crash, doubled after each further one [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    backoff: Option<Duration>,
    /// How often workers save the state of a long job, so that another can go on with it [default: 4m]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    checkpoint_every: Option<Duration>,
    /// The largest split that may be uploaded, once compressed
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MAX_SPLIT_BYTES >> 20)]
    max_split_mib: u64,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

#[derive(clap::Args, Default)]
pub struct AnalysisArgs {
    /// The most memory that one analysis may take, such as 4G; past it, only that analysis fails [default: no limit]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    analysis_memory: Option<u64>,
}

impl AnalysisArgs {
    /// It makes output files in `scratch`, and analyses them in a child process.
    pub fn publisher(&self, scratch: PathBuf) -> Outcome<Arc<FolderPublisher>> {
        let analyst = AnalystCommand { memory: self.analysis_memory, ..AnalystCommand::current()? };
        Ok(Arc::new(FolderPublisher { scratch, analyst }))
    }
}

#[derive(clap::Args)]
pub struct DatabaseArgs {
    /// postgres://USER@HOST/NAME or sqlite:FILE; one that holds a password belongs in the environment
    // Kept as text, because clap would quote a value that fails to parse.
    #[arg(long, value_name = "URL", env = "COPPICE_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The most connections to open to Postgres, from 5 up
    #[arg(long, value_name = "N", env = "COPPICE_DATABASE_CONNECTIONS", default_value_t = Database::DEFAULT_CONNECTIONS)]
    database_connections: u32,
}

impl DatabaseArgs {
    pub fn is_named(&self) -> bool {
        self.database_url.as_ref().is_some_and(|url| !url.is_empty())
    }

    /// The database that was named, or else this SQLite file.
    pub fn or_sqlite(&self, file: impl Into<PathBuf>) -> Outcome<Database> {
        let Some(url) = self.database_url.as_ref().filter(|url| !url.is_empty()) else {
            return Ok(Database::sqlite(file));
        };
        let database: Database = url.parse().map_err(failure)?;
        if database.has_password() && std::env::args_os().any(|arg| arg.to_string_lossy().ends_with(url)) {
            note(
                "warning: other users can read the database's password in the process list; set COPPICE_DATABASE_URL instead",
            );
        }
        database.with_connections(self.database_connections).map_err(failure)
    }
}

pub fn failure(error: SetupError) -> Failure {
    if error.is_bad_input() { Failure::BadInput(error.into()) } else { error.into() }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.ok_or_else(|| "it must be an address and a port, such as 0.0.0.0:7420".to_owned())
}

pub async fn run(args: Args) -> Outcome {
    let (database, given) = (args.database.or_sqlite(DEFAULT_DATABASE)?, args.token.read()?);
    let lease = args.lease.unwrap_or(Policy::default().lease);
    let policy = Policy {
        lease,
        heartbeat: args.heartbeat.unwrap_or(lease / 4),
        attempts: args.attempts,
        losses: args.losses,
        backoff: args.backoff.unwrap_or(Policy::default().backoff),
        checkpoint_every: args.checkpoint_every.unwrap_or(Policy::default().checkpoint_every),
    };
    let config = Config {
        listen: args.listen,
        token: given.clone(),
        tls: args.tls_cert.clone().zip(args.tls_key).map(|(certificate, key)| Tls { certificate, key }),
        policy,
        max_split_bytes: args.max_split_mib.saturating_mul(1 << 20),
        ..Config::new(database.clone(), args.analysis.publisher(std::env::temp_dir())?)
    };
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stopped = async { tokio::select!(_ = interrupt.recv() => (), _ = terminate.recv() => ()) };
    let mut stopped = std::pin::pin!(stopped);
    let coordinator = tokio::select! {
        started = Coordinator::start(config) => started.map_err(failure)?,
        () = &mut stopped => return Ok(()),
    };
    let mut token_file = args.token.token_file;
    if let (Some(generated), None) = (coordinator.token(), given) {
        let path = args.save_token;
        let cannot_save =
            || format!("cannot write the token to {}; name another file with --save-token", path.display());
        save_token(generated, &path).with_context(cannot_save).bad_input()?;
        note(format_args!("The token is in {}. It can do everything, so keep it private.", path.display()));
        token_file = Some(path);
    }
    print(format_args!("listening on {}", coordinator.url()))?;
    note(format_args!("Database: {database}\n{}", how_to_join(&coordinator, token_file.as_deref())));
    if args.tls_cert.is_none() && !args.listen.ip().is_loopback() {
        note("Without --tls-cert, tokens and data cross the network unencrypted.");
    }
    stopped.await;
    coordinator.shutdown().await;
    Ok(())
}

/// Replaces the file whole, so that the token is never in one that others can read.
pub fn save_token(token: &Token, path: &Path) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    writeln!(file, "{}", token.reveal())?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

fn how_to_join(coordinator: &Coordinator, token_file: Option<&Path>) -> String {
    let (mut url, ip) = (coordinator.url(), coordinator.address().ip());
    if ip.is_unspecified() {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        url = url.replacen(&if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() }, &host, 1);
    }
    let flags = match token_file {
        Some(path) => format!("--coordinator {url} --token-file {}", path.display()),
        None if coordinator.token().is_some() => format!("--coordinator {url}    (with COPPICE_TOKEN set)"),
        None => format!("--coordinator {url}"),
    };
    format!("Watch:    {url}/\nJoin:     coppice worker {flags}\nSubmit:   coppice submit study.toml {flags}")
}
