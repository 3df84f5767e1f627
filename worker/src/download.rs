//! Fetching a split into the cache. A download that is cut off goes on from where it was.

use std::time::Duration;

use coppice_proto::{Client, ClientError};
use coppice_study::SplitHash;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

use crate::cache::{CacheError, Partial};
use crate::context::Context;
use crate::link::Backoff;

const STALLED_AFTER: Duration = Duration::from_secs(120);

pub enum DownloadError {
    Cache(CacheError),
    Coordinator(ClientError),
}

/// Waits out any outage of the coordinator.
pub async fn download(context: &Context, hash: &SplitHash) -> Result<Partial, DownloadError> {
    let (mut partial, mut backoff) = (context.cache.create().await.map_err(DownloadError::Cache)?, Backoff::default());
    loop {
        match context.link.observe(fetch_rest(context.session.client(), hash, &mut partial).await) {
            Ok(()) => return Ok(partial),
            Err(error) if error.is_retryable() => tokio::time::sleep(backoff.next_pause()).await,
            Err(ClientError::Io(error)) => return Err(DownloadError::Cache(context.cache.error(error))),
            Err(error) => return Err(DownloadError::Coordinator(error)),
        }
    }
}

async fn fetch_rest(
    client: &Client,
    hash: &SplitHash,
    Partial { file, path }: &mut Partial,
) -> Result<(), ClientError> {
    file.flush().await?;
    let offset = file.stream_position().await?;
    // Heartbeats would keep the lease of a stalled download for ever.
    let stalled = async {
        let mut size = None;
        loop {
            tokio::time::sleep(STALLED_AFTER).await;
            let now = tokio::fs::metadata(&path).await.ok().map(|metadata| metadata.len());
            if std::mem::replace(&mut size, now) == now {
                return ClientError::Unavailable { url: client.url().to_owned(), cause: "a download stalled".into() };
            }
        }
    };
    tokio::select! {
        fetched = client.fetch_split_from(hash, offset, file) => fetched,
        error = stalled => Err(error),
    }
}
