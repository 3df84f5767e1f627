//! `coppice serve`: the coordinator.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use coppice_coordinator::{
    Config, Coordinator, DEFAULT_MAX_SPLIT_BYTES, Database, Encryption, Policy, SetupError, Tls,
};
use coppice_outputs::{AnalystCommand, FolderPublisher};
use tokio::signal::unix::{SignalKind, signal};

use crate::connect::TokenArgs;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print};
use crate::units;
use crate::welcome::Welcome;

pub const DEFAULT_DATABASE: &str = "coppice.db";

/// Run a coordinator: it keeps the studies, hands jobs to workers and serves the status page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice serve\n  \
    coppice serve --listen 0.0.0.0:7420 --database-url postgres://coppice@localhost/coppice\n\n\
    Without --database-url it uses the SQLite file coppice.db in this folder.")]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArgs,
    /// The address for gRPC and HTTP. 0.0.0.0:7420 lets in other machines, over TLS and with a token
    #[arg(long, value_name = "ADDR", default_value = coppice_proto::DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    #[command(flatten)]
    token: TokenArgs,
    /// Where to write the admin's token, which is generated unless one is given
    #[arg(long, value_name = "FILE", default_value = "coppice.token")]
    save_token: PathBuf,
    /// Where to write the token for workers that comes from a generated one
    #[arg(long, value_name = "FILE", default_value = "worker.token")]
    save_worker_token: PathBuf,
    /// Take plain HTTP from other machines, because a proxy in front of this coordinator ends TLS
    #[arg(long, conflicts_with = "tls_cert")]
    behind_proxy: bool,
    /// Your own PEM certificate chain, in place of the one that the coordinator makes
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
    let encryption = match args.tls_cert.zip(args.tls_key) {
        Some((certificate, key)) => Encryption::Own(Tls { certificate, key }),
        None if args.behind_proxy => Encryption::Proxy,
        None => Encryption::SelfMade,
    };
    let config = Config {
        listen: args.listen,
        token: given.clone(),
        encryption: encryption.clone(),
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
    let mut token_files = Vec::new();
    if given.is_none() {
        token_files.push((coordinator.token().clone(), &args.save_token, "--save-token"));
        token_files.push((coordinator.worker_token(), &args.save_worker_token, "--save-worker-token"));
    }
    for (token, path, flag) in token_files {
        let unsaved = |error| Failure::bad_input(format!("{error}\nhint: {flag} names another file for the token"));
        coppice_outputs::write_token(path, &token.reveal(), token.secret()).map_err(unsaved)?;
    }
    let welcome = Welcome::new(&coordinator);
    note(format_args!("Database: {database}"));
    if given.is_none() {
        note(format_args!("Token:    {}, which can do everything; keep it private", args.save_token.display()));
    }
    note(welcome.how_to_join(&encryption, given.is_none().then_some(&args.save_worker_token)));
    print(format_args!("listening on {}", coordinator.url()))?;
    stopped.await;
    drop(welcome);
    coordinator.shutdown().await;
    Ok(())
}
