//! The calls that need the admin token.

use coppice_proto::wire;
use coppice_proto::wire::members_server::Members;
use tonic::{Request, Response};

use super::{Reply, Service};

#[tonic::async_trait]
impl Members for Service {
    async fn add(&self, request: Request<wire::MemberName>) -> Reply<wire::MemberToken> {
        let name = request.into_inner().name;
        self.to_the_end(|app| async move {
            Ok(wire::MemberToken { token: app.add_member(&name).await?.reveal().to_owned() })
        })
        .await
    }

    async fn list(&self, _: Request<wire::Empty>) -> Reply<wire::MemberList> {
        Ok(Response::new(wire::MemberList { members: self.0.members().await? }))
    }

    async fn revoke(&self, request: Request<wire::MemberName>) -> Reply<wire::Empty> {
        let name = request.into_inner().name;
        self.to_the_end(|app| async move { app.revoke_member(&name).await.map(|()| wire::Empty {}) }).await
    }
}
