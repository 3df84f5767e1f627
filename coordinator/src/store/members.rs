//! The members of the lab.

use super::Store;
use super::lane::Transaction;
use super::sql::{row, sql};
use crate::error::{Error, Result};

row! {
    pub struct MemberRow {
        name: String,
        token_hash: String,
        added_at: i64,
        studies: u64,
    }
}

pub(super) async fn is_member(transaction: &mut Transaction, name: &str) -> Result<bool> {
    Ok(transaction.row::<i64>(sql("SELECT 1 FROM members WHERE name = :name").bind("name", name)).await?.is_some())
}

impl Store {
    pub async fn members(&self) -> Result<Vec<MemberRow>> {
        let members = sql("SELECT name, token_hash, added_at,
                               (SELECT count(*) FROM submissions WHERE owner = members.name) AS studies
                           FROM members ORDER BY name");
        self.read.rows(members).await
    }

    pub async fn add_member(&self, name: &str, token_hash: &str) -> Result<()> {
        let add = sql("INSERT INTO members VALUES (:name, :hash, :now) ON CONFLICT (name) DO NOTHING RETURNING 1");
        match self.write.row::<i64>(add.bind("name", name).bind("hash", token_hash)).await? {
            Some(_) => Ok(()),
            None => Err(Error::Unfit(format!(
                "{name} has a token already; for a new one, first run `coppice token revoke {name}`"
            ))),
        }
    }

    pub async fn revoke_member(&self, name: &str) -> Result<()> {
        let revoke = sql("DELETE FROM members WHERE name = :name RETURNING 1").bind("name", name);
        self.write.row::<i64>(revoke).await?.map(drop).ok_or_else(|| Error::NoMember(name.to_owned()))
    }
}
