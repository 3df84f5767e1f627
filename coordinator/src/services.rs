//! The parts of a coordinator, for the routes and the keeper to call. Each owns its state, and none knows another.

use std::sync::Arc;

use crate::access::Access;
use crate::outputs::Outputs;
use crate::scheduler::Scheduler;
use crate::status::Monitor;
use crate::store::Store;
use crate::transfers::Transfers;

#[derive(Clone)]
pub struct Services {
    pub store: Arc<Store>,
    pub access: Arc<Access>,
    pub scheduler: Arc<Scheduler>,
    pub outputs: Arc<Outputs>,
    pub monitor: Arc<Monitor>,
    pub transfers: Arc<Transfers>,
}
