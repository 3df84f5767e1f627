//! The calls that manage a lab's members. They need the admin token.

use super::{CALL_TIMEOUT, Client};
use crate::wire::members_client::MembersClient;
use crate::{ClientError, Malformed, Member, Token, wire};

impl Client {
    /// Returns the new member's token. The coordinator keeps only its hash, so it cannot be asked for again.
    pub async fn add_member(&self, name: &str) -> Result<Token, ClientError> {
        let request = wire::MemberName { name: name.to_owned() };
        let reply = self.within(CALL_TIMEOUT, MembersClient::new(self.calls.clone()).add(request)).await?;
        Ok(reply.token.parse::<Token>().map_err(|error| Malformed(error.to_string()))?)
    }

    /// Sorted by name.
    pub async fn members(&self) -> Result<Vec<Member>, ClientError> {
        Ok(self.within(CALL_TIMEOUT, MembersClient::new(self.calls.clone()).list(wire::Empty {})).await?.members)
    }

    /// Ends the member's token, and the workers' tokens and sign-ins that came from it. Their studies stay.
    pub async fn revoke_member(&self, name: &str) -> Result<(), ClientError> {
        let request = wire::MemberName { name: name.to_owned() };
        self.within(CALL_TIMEOUT, MembersClient::new(self.calls.clone()).revoke(request)).await.map(drop)
    }
}
