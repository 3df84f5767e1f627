//! The store, the gRPC service and the status endpoint.
//!
//! `store` holds every SQL statement. `scheduler`, `outputs`, `access` and `status` each own their state, and
//! `services` lists them. `keeper` is the periodic work; `grpc` and `web` convert at the edge, on the one port of
//! `server`.

mod access;
mod blocking;
mod command_line;
mod database;
mod error;
mod grpc;
mod html;
mod keeper;
mod outputs;
mod policy;
mod scheduler;
mod server;
mod services;
mod status;
mod store;
mod succession;
mod sync;
mod transfers;
mod turns;
mod web;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use coppice_proto::Token;
use coppice_study::results::Publisher;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic_health::server::HealthReporter;

use self::access::Access;
pub use self::access::random_token;
use self::database::Claim;
pub use self::database::Database;
pub use self::error::SetupError;
use self::keeper::Keeper;
use self::outputs::Outputs;
pub use self::policy::Policy;
use self::scheduler::Scheduler;
pub use self::server::Tls;
use self::services::Services;
use self::status::Monitor;
use self::store::Store;
pub use self::store::backup::{Copied, backup, restore};
use self::transfers::Transfers;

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
    /// Makes the files of output folders.
    pub publisher: Arc<dyn Publisher>,
}

impl Config {
    /// A coordinator on a free port of loopback, with no token.
    pub fn new(database: Database, publisher: Arc<dyn Publisher>) -> Self {
        Self {
            database,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
            tls: None,
            policy: Policy::default(),
            max_split_bytes: DEFAULT_MAX_SPLIT_BYTES,
            publisher,
        }
    }
}

/// A running coordinator. Dropping it stops it.
pub struct Coordinator {
    address: SocketAddr,
    token: Option<Token>,
    services: Services,
    server: tokio::task::JoinHandle<()>,
    stop: DropGuard,
    _claim: Option<Claim>,
}

impl Coordinator {
    /// Creates or migrates the database, and returns once the port takes connections.
    pub async fn start(config: Config) -> Result<Self, SetupError> {
        config.policy.check()?;
        let tls = config.tls.as_ref().map(Tls::acceptor).transpose()?;
        server::allow_many_connections();
        let cannot_listen = |source| SetupError::Listen { address: config.listen, source };
        let listener = TcpListener::bind(config.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let claim = config.database.claim()?;
        let store = Store::open(&config.database).await?;
        let unusable = |error: error::Error| config.database.unusable(error);
        store.adopt_older_studies().await.map_err(unusable)?;
        let token = match config.token.clone() {
            None if !address.ip().is_loopback() => Some(store.keep_token(random_token()?).await.map_err(unusable)?),
            token => token,
        };
        let store = Arc::new(store);
        let services = Services {
            access: Access::new(store.clone(), token.clone(), tls.is_some(), address.port()).into(),
            scheduler: Scheduler::new(store.clone(), config.policy).into(),
            outputs: Outputs::new(store.clone(), config.publisher.clone()).into(),
            monitor: Monitor::new(store.clone(), config.policy).into(),
            transfers: Transfers::new(config.max_split_bytes).into(),
            store,
        };
        let mut keeper = Keeper::new(services.clone());
        keeper.tick().await.map_err(unusable)?;
        let (stop, health) = (CancellationToken::new(), HealthReporter::new());
        tokio::spawn(stop.clone().run_until_cancelled_owned(keeper.run(health.clone())));
        let server = tokio::spawn(server::serve(listener, tls, server::router(&services, health), stop.clone()));
        Ok(Self { address, token, services, server, stop: stop.drop_guard(), _claim: claim })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.services.access.scheme(), self.address)
    }

    /// The admin token, given or generated.
    pub fn token(&self) -> Option<&Token> {
        self.token.as_ref()
    }

    /// A sentence with the database's own words, while it cannot be written or reached.
    pub fn database_trouble(&self) -> Option<String> {
        self.services.store.health().trouble()
    }

    /// Closes the port and the database. Leases stay good, and an analysis under way is done again at the next start.
    pub async fn shutdown(self) {
        drop(self.stop);
        let _ = self.server.await;
        // Everything acknowledged is committed, so a database that hangs need not be waited for.
        let _ = tokio::time::timeout(Duration::from_secs(5), self.services.store.close()).await;
    }
}
