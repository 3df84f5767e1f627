//! What the coordinator does about members: adding and revoking them, and keeping them to their own studies.

use coppice_proto::status::timestamp;
use coppice_proto::{Member, Token};

use super::keys::{Person, hash, random_token};
use super::{Access, Caller};
use crate::error::{Error, Result, clipped};
use crate::store::StudyRow;
use crate::succession::Submitter;

const LONGEST_NAME: usize = 64;

/// A member's name is shaped like a login name, so that it can be one and needs no quotes in a command.
fn check_name(name: &str) -> Result<()> {
    let is_plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
    if is_plain && name.chars().count() <= LONGEST_NAME {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a member's name has up to {LONGEST_NAME} letters, digits and the signs . _ - @, and starts with a letter or a digit"
    )))
}

impl Caller {
    /// `login_name` is the client's own word, and counts only with the admin token.
    pub fn submitter(&self, login_name: Option<String>, priority: Option<i32>) -> Submitter {
        match &self.pass.person {
            Some(Person::Member(name)) => Submitter { name: Some(name.clone()), is_member: true, priority },
            _ => {
                let name = login_name.filter(|name| !name.is_empty()).map(|name| clipped(&name, LONGEST_NAME));
                Submitter { name, is_member: false, priority }
            }
        }
    }
}

impl Access {
    pub async fn add_member(&self, name: &str) -> Result<Token> {
        check_name(name)?;
        let token = random_token().map_err(|error| Error::Unfit(error.to_string()))?;
        self.store.add_member(name, &hash(token.secret())).await?;
        self.forget_members().await;
        Ok(self.given_out(&token))
    }

    pub async fn revoke_member(&self, name: &str) -> Result<()> {
        check_name(name)?;
        self.store.revoke_member(name).await?;
        self.forget_members().await;
        Ok(())
    }

    pub async fn list_members(&self) -> Result<Vec<Member>> {
        let members = self.store.members().await?.into_iter().map(|row| Member {
            added_at: timestamp(row.added_at).unwrap_or_default(),
            name: row.name,
            studies: row.studies,
        });
        Ok(members.collect())
    }

    /// Fails unless the caller is the study's owner or the admin. Returns what to call them.
    pub async fn check_may_steer(&self, caller: &Caller, study: &StudyRow) -> Result<String> {
        let Some(person) = caller.pass.person.as_ref().filter(|_| caller.pass.steers) else {
            return Err(Error::Forbidden(
                "this sign-in can only watch; sign in with a member's or the admin token".into(),
            ));
        };
        let owner = self.store.submissions().await?.remove(&study.id).and_then(|submission| submission.owner);
        if !person.may_steer(owner.as_deref()) {
            let allowed = owner.map_or("the admin".to_owned(), |owner| format!("{owner}, who owns it, and the admin"));
            return Err(Error::Forbidden(format!("only {allowed} can steer the study {:?}", study.name)));
        }
        Ok(if let Person::Member(name) = person { name.clone() } else { "the admin".to_owned() })
    }
}
