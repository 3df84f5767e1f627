//! The calls that need the admin token.

use coppice_proto::wire;
use coppice_proto::wire::members_server::Members;
use tonic::{Request, Response};

use super::Reply;
use crate::services::Services;

#[tonic::async_trait]
impl Members for Services {
    async fn add(&self, request: Request<wire::MemberName>) -> Reply<wire::MemberToken> {
        let name = request.into_inner().name;
        self.to_the_end(|services| async move {
            Ok(wire::MemberToken { token: services.access.add_member(&name).await?.reveal() })
        })
        .await
    }

    async fn list(&self, _: Request<wire::Empty>) -> Reply<wire::MemberList> {
        Ok(Response::new(wire::MemberList { members: self.access.list_members().await? }))
    }

    async fn revoke(&self, request: Request<wire::MemberName>) -> Reply<wire::Empty> {
        let name = request.into_inner().name;
        self.to_the_end(|services| async move { services.access.revoke_member(&name).await.map(|()| wire::Empty {}) })
            .await
    }
}
