//! The gRPC services. They check and convert messages, and leave the rest to [`Services`].

mod members;
mod studies;
mod work;

use coppice_proto::wire::members_server::MembersServer;
use coppice_proto::wire::studies_server::StudiesServer;
use coppice_proto::wire::watch_server::{Watch, WatchServer};
use coppice_proto::wire::work_server::WorkServer;
use coppice_proto::{MAX_MESSAGE_BYTES, StudyKey, wire};
use coppice_study::SplitHash;
use tonic::{Request, Response};
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};

use crate::access::Caller;
use crate::error::{Error, Result};
use crate::services::Services;

type Reply<T> = tonic::Result<Response<T>>;

pub fn router(services: &Services, health: HealthReporter) -> axum::Router {
    let reflection = tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
        .build_v1()
        .expect("the build compiled these descriptors");
    tonic::service::Routes::new(WorkServer::new(services.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(StudiesServer::new(services.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(MembersServer::new(services.clone()))
        .add_service(WatchServer::new(services.clone()))
        .add_service(HealthServer::new(HealthService::from_health_reporter(health)))
        .add_service(reflection)
        .into_axum_router()
}

impl Services {
    /// tonic drops a handler whose client has left. A change runs in a task of its own, so that it is never cut short.
    async fn to_the_end<T, F>(&self, work: impl FnOnce(Self) -> F) -> Reply<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
        T: Send + 'static,
    {
        Ok(Response::new(tokio::spawn(work(self.clone())).await.map_err(Error::from)??))
    }
}

fn caller<T>(request: &Request<T>) -> Result<Caller> {
    request
        .extensions()
        .get()
        .cloned()
        .ok_or_else(|| Error::Forbidden("the request's token was not checked".to_owned()))
}

fn split_hashes(hashes: impl IntoIterator<Item = String>) -> Result<Vec<SplitHash>> {
    hashes.into_iter().map(|hash| hash.try_into().map_err(Error::invalid)).collect()
}

#[tonic::async_trait]
impl Watch for Services {
    async fn status(&self, request: Request<wire::StatusRequest>) -> Reply<wire::StatusReply> {
        let (caller, request) = (caller(&request)?, request.into_inner());
        let only = request.study_id.map(StudyKey::Id).or(request.study.map(StudyKey::Name));
        let status = self.monitor.status(only.as_ref(), &caller.address).await?;
        Ok(Response::new(wire::StatusReply { json: serde_json::to_string(&status).map_err(Error::damaged)? }))
    }
}
