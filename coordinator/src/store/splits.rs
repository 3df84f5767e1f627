//! Prepared splits, in chunks under their hash.

use std::time::Duration;

use coppice_proto::CHUNK_BYTES;
use coppice_study::SplitHash;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Store;
use super::sql::{Sql, sql};
use crate::error::{Error, Result};

/// Time enough for the submission that an upload is part of.
const KEEP_UNUSED: Duration = Duration::from_secs(86_400);

pub(super) fn missing<'a>(hashes: impl IntoIterator<Item = &'a SplitHash>) -> Sql {
    sql("SELECT wanted.value ->> 0 FROM :wanted AS wanted
         WHERE NOT EXISTS (SELECT 1 FROM splits WHERE hash = wanted.value ->> 0)")
    .table("wanted", hashes.into_iter().map(|hash| [hash]))
}

impl Store {
    pub async fn missing_splits(&self, hashes: &[SplitHash]) -> Result<Vec<SplitHash>> {
        self.bulk_read.rows(missing(hashes)).await
    }

    /// The caller has verified the `bytes` bytes of `stored`. A split is there whole or not at all.
    pub async fn put_split(&self, hash: &SplitHash, bytes: u64, stored: impl AsyncRead + Unpin) -> Result<()> {
        let chunks = bytes.div_ceil(CHUNK_BYTES as u64);
        let mut transaction = self.bulk_write.begin().await?;
        let insert = sql("INSERT INTO splits VALUES (:hash, :chunks, :now + :keep) ON CONFLICT DO NOTHING");
        if transaction.run(insert.bind("hash", hash.as_str()).bind("chunks", chunks).bind("keep", KEEP_UNUSED)).await?
            == 0
        {
            return Ok(());
        }
        let insert = sql("INSERT INTO split_chunks VALUES (:hash, :chunk, :data)").bind("hash", hash.as_str());
        transaction.insert_chunks(insert, stored.take(bytes)).await?;
        transaction.commit().await
    }

    pub async fn split_chunks(&self, hash: &SplitHash) -> Result<u64> {
        let count = sql("SELECT chunks FROM splits WHERE hash = :hash").bind("hash", hash.as_str());
        self.read.row(count).await?.ok_or_else(|| Error::NoSplit(hash.clone()))
    }

    pub async fn split_chunk(&self, hash: &SplitHash, chunk: u64) -> Result<Vec<u8>> {
        let data = sql("SELECT data FROM split_chunks WHERE hash = :hash AND chunk = :chunk");
        let data = self.bulk_read.row(data.bind("hash", hash.as_str()).bind("chunk", chunk)).await?;
        data.ok_or_else(|| Error::NoSplit(hash.clone()))
    }
}
