//! The store, the gRPC service and the status endpoint.
//!
//! `store` holds every SQL statement; `policy`, `shares` and `meter` decide in plain functions; `app`,
//! `claims` and `outputs` join them; `keeper` is the periodic work; `grpc` and `web` convert at the edge, behind
//! `access`, on the one port of `server`.

mod access;
mod app;
mod blocking;
mod claims;
mod command_line;
mod database;
mod error;
mod failures;
mod grpc;
mod keeper;
mod members;
mod meter;
mod outputs;
mod policy;
mod presence;
mod previews;
mod server;
mod shares;
mod status;
mod store;
mod succession;
mod sync;
mod time_left;
mod transfers;
mod turns;
mod usage;
mod web;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use coppice_proto::Token;
use coppice_study::Export;
use coppice_study::results::Publisher;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::access::random_token;
use self::app::App;
pub use self::database::Database;
pub use self::error::SetupError;
pub use self::policy::Policy;
pub use self::server::Tls;
use self::store::Store;
pub use self::store::backup::{Copied, backup, restore};

/// Makes the files of an output folder, by relative path. It runs on a blocking thread, and may panic.
///
/// It is given all of a study's results at once, in the coordinator's memory. [`Options::publisher`] is for any size.
pub type Analyzer = Arc<dyn Fn(&Export) -> Result<Vec<(String, Vec<u8>)>, String> + Send + Sync>;

pub const DEFAULT_MAX_SPLIT_BYTES: u64 = 8 << 30;

#[derive(Clone)]
pub struct Config {
    pub database: Database,
    pub listen: SocketAddr,
    /// The admin token. Without one, a coordinator on loopback is open, and any other uses one kept in its database.
    pub token: Option<Token>,
    pub tls: Option<Tls>,
    pub policy: Policy,
    /// The largest split, in its stored form.
    pub max_split_bytes: u64,
    pub analyzer: Analyzer,
}

impl Config {
    /// A coordinator on a free port of loopback, with no token.
    pub fn new(database: Database, analyzer: Analyzer) -> Self {
        Self {
            database,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
            tls: None,
            policy: Policy::default(),
            max_split_bytes: DEFAULT_MAX_SPLIT_BYTES,
            analyzer,
        }
    }

    /// [`Self::new`] for a coordinator that has an [`Options::publisher`], or that needs to make no files.
    pub fn without_analyzer(database: Database) -> Self {
        Self::new(database, Arc::new(|_| Ok(Vec::new())))
    }
}

/// The settings that [`Coordinator::start`] leaves at their defaults.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Makes output folders, in place of [`Config::analyzer`].
    pub publisher: Option<Arc<dyn Publisher>>,
    /// How often workers save the state of a long job.
    pub checkpoint_every: Duration,
}

impl Default for Options {
    fn default() -> Self {
        // With the time to finish a round and to send the state, a killed worker loses under five minutes.
        Self { publisher: None, checkpoint_every: Duration::from_secs(240) }
    }
}

/// A running coordinator. Dropping it stops it.
pub struct Coordinator {
    address: SocketAddr,
    scheme: &'static str,
    token: Option<Token>,
    app: Arc<App>,
    server: tokio::task::JoinHandle<()>,
    stop: DropGuard,
}

impl Coordinator {
    /// Creates or migrates the database, and returns once the port takes connections.
    pub async fn start(config: Config) -> Result<Self, SetupError> {
        Self::start_with(config, Options::default()).await
    }

    /// [`Self::start`], with further settings.
    pub async fn start_with(config: Config, options: Options) -> Result<Self, SetupError> {
        config.policy.check()?;
        let tls = config.tls.as_ref().map(Tls::acceptor).transpose()?;
        server::allow_many_connections();
        let cannot_listen = |source| SetupError::Listen { address: config.listen, source };
        let listener = TcpListener::bind(config.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let store = Store::open(&config.database).await?;
        let unusable = |error: error::Error| config.database.unusable(error);
        store.adopt_older_studies().await.map_err(unusable)?;
        let token = match config.token.clone() {
            None if !address.ip().is_loopback() => Some(store.keep_token(random_token()?).await.map_err(unusable)?),
            token => token,
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        let gate = access::Gate::new(token.clone(), tls.is_some(), address.port());
        let app = Arc::new(App::new(store, &config, &options, gate));
        let mut keeper = keeper::Keeper::new(app.clone());
        keeper.tick().await.map_err(unusable)?;
        let stop = CancellationToken::new();
        tokio::spawn(stop.clone().run_until_cancelled_owned(keeper.run()));
        let server = tokio::spawn(server::serve(listener, tls, server::router(&app), stop.clone()));
        Ok(Self { address, scheme, token, app, server, stop: stop.drop_guard() })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.address)
    }

    /// The admin token, given or generated.
    pub fn token(&self) -> Option<&Token> {
        self.token.as_ref()
    }

    /// A sentence with the database's own words, while it cannot be written or reached.
    pub fn database_trouble(&self) -> Option<String> {
        self.app.database_trouble()
    }

    /// Closes the port and the database. Leases stay good, and an analysis under way is done again at the next start.
    pub async fn shutdown(self) {
        drop(self.stop);
        let _ = self.server.await;
        // Everything acknowledged is committed, so a database that hangs need not be waited for.
        let _ = tokio::time::timeout(Duration::from_secs(5), self.app.store.close()).await;
    }
}
