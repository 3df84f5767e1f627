//! The gRPC services. They check and convert messages, and leave the rest to [`App`].

mod members;
mod studies;
mod work;

use std::sync::Arc;

use coppice_proto::wire::members_server::MembersServer;
use coppice_proto::wire::studies_server::StudiesServer;
use coppice_proto::wire::watch_server::{Watch, WatchServer};
use coppice_proto::wire::work_server::WorkServer;
use coppice_proto::{MAX_MESSAGE_BYTES, wire};
use coppice_study::SplitHash;
use tonic::{Request, Response};
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::HealthService;

use crate::access::Caller;
use crate::app::App;
use crate::error::{Error, Result};

type Reply<T> = tonic::Result<Response<T>>;

#[derive(Clone)]
struct Service(Arc<App>);

pub fn router(app: &Arc<App>) -> axum::Router {
    let service = Service(app.clone());
    let reflection = tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
        .build_v1()
        .expect("the build compiled these descriptors");
    tonic::service::Routes::new(WorkServer::new(service.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(StudiesServer::new(service.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(MembersServer::new(service.clone()))
        .add_service(WatchServer::new(service))
        .add_service(HealthServer::new(HealthService::from_health_reporter(app.health.clone())))
        .add_service(reflection)
        .into_axum_router()
}

impl Service {
    /// tonic drops a handler whose client has left. A change runs in a task of its own, so that it is never cut short.
    async fn to_the_end<T, F>(&self, work: impl FnOnce(Arc<App>) -> F) -> Reply<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
        T: Send + 'static,
    {
        Ok(Response::new(tokio::spawn(work(self.0.clone())).await.map_err(Error::from)??))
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
impl Watch for Service {
    async fn status(&self, request: Request<wire::StatusRequest>) -> Reply<wire::StatusReply> {
        let status = self.0.status(request.get_ref().study.as_deref(), &caller(&request)?.address).await?;
        Ok(Response::new(wire::StatusReply { json: serde_json::to_string(&status).map_err(Error::damaged)? }))
    }
}
