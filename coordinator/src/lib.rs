//! The store, the gRPC service and the status endpoint.
//!
//! `store` holds every SQL statement. `scheduler`, `outputs`, `access` and `status` each own their state, and
//! `services` lists them. `keeper` is the periodic work; `grpc` and `web` convert at the edge, on the one port of
//! `server`.

mod access;
mod blocking;
mod certificate;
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

use coppice_proto::{Fingerprint, Token};
use coppice_study::results::Publisher;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic_health::server::HealthReporter;

use self::access::Access;
pub use self::access::random_token;
use self::certificate::Certificate;
pub use self::certificate::{Encryption, Tls};
use self::database::Claim;
pub use self::database::Database;
pub use self::error::SetupError;
use self::keeper::Keeper;
use self::outputs::Outputs;
pub use self::policy::Policy;
use self::scheduler::Scheduler;
use self::server::Port;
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
    /// The admin token. Without one, the coordinator makes one and keeps it in its database.
    pub token: Option<Token>,
    pub encryption: Encryption,
    pub policy: Policy,
    /// The largest split, in its stored form.
    pub max_split_bytes: u64,
    /// Makes the files of output folders.
    pub publisher: Arc<dyn Publisher>,
}

impl Config {
    /// A coordinator on a free port of loopback.
    pub fn new(database: Database, publisher: Arc<dyn Publisher>) -> Self {
        Self {
            database,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
            encryption: Encryption::default(),
            policy: Policy::default(),
            max_split_bytes: DEFAULT_MAX_SPLIT_BYTES,
            publisher,
        }
    }
}

/// A running coordinator. Dropping it stops it.
pub struct Coordinator {
    address: SocketAddr,
    fingerprint: Fingerprint,
    services: Services,
    server: tokio::task::JoinHandle<()>,
    stop: DropGuard,
    _claim: Option<Claim>,
}

impl Coordinator {
    /// Creates or migrates the database, and returns once the port takes connections.
    pub async fn start(config: Config) -> Result<Self, SetupError> {
        config.policy.check()?;
        let own_certificate = match &config.encryption {
            Encryption::Own(files) => Some(Certificate::read(files)?),
            Encryption::SelfMade | Encryption::Proxy => None,
        };
        server::allow_many_connections();
        let cannot_listen = |source| SetupError::Listen { address: config.listen, source };
        let listener = TcpListener::bind(config.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let claim = config.database.claim()?;
        let store = Store::open(&config.database).await?;
        let unusable = |error: error::Error| config.database.unusable(error);
        store.adopt_older_studies().await.map_err(unusable)?;
        let Certificate { acceptor, fingerprint } = match own_certificate {
            Some(certificate) => certificate,
            None => Certificate::from_pem(&store.keep_certificate(&Certificate::make()?).await.map_err(unusable)?)?,
        };
        let token = match config.token.clone() {
            Some(token) => token,
            None => store.keep_token(random_token()?).await.map_err(unusable)?,
        };
        let token = token.with_fingerprint(matches!(config.encryption, Encryption::SelfMade).then_some(fingerprint));
        let store = Arc::new(store);
        let services = Services {
            access: Access::new(store.clone(), token, address.port()).into(),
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
        let is_behind_proxy = matches!(config.encryption, Encryption::Proxy);
        let port = Port::new(server::router(&services, health), acceptor, is_behind_proxy);
        let server = tokio::spawn(server::serve(listener, port.into(), stop.clone()));
        Ok(Self { address, fingerprint, services, server, stop: stop.drop_guard(), _claim: claim })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// On loopback it is `http://`, of which a browser gives no warning. The port takes TLS there too.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.address.ip().is_loopback() { "http" } else { "https" }, self.address)
    }

    /// The admin token, given or generated, as other machines need it.
    pub fn token(&self) -> &Token {
        self.services.access.admin_token()
    }

    /// The admin's token for workers.
    pub fn worker_token(&self) -> Token {
        self.services.access.admins_worker_token()
    }

    /// That of the certificate on its port.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// `url` is the coordinator's address as a browser reaches it.
    pub fn sign_in_link(&self, url: &str) -> String {
        format!("{url}{}", self.services.access.sign_in_path())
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
