//! What all of a worker's tasks share.

use std::sync::Arc;
use std::time::Duration;

use coppice_proto::Session;

use crate::cache::Cache;
use crate::config::Config;
use crate::leases::Leases;
use crate::link::Link;

/// How long a worker that should exit when idle waits on the bench, or for its coordinator. Its allocation costs.
pub const PATIENCE: Duration = Duration::from_secs(15 * 60);

pub struct Context {
    pub config: Config,
    pub session: Session,
    pub link: Arc<Link>,
    pub cache: Arc<Cache>,
    pub leases: Leases,
}
