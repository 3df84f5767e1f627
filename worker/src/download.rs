//! Fetching a split into the cache. A download that is cut off goes on from where it was.

use std::time::Duration;

use coppice_proto::{Client, ClientError};
use coppice_study::SplitHash;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tokio::sync::Mutex;

use crate::cache::{CacheError, Partial};
use crate::context::Context;

const STALLED_AFTER: Duration = Duration::from_secs(120);

pub enum DownloadError {
    Cache(CacheError),
    Coordinator(ClientError),
}

/// Waits out any outage of the coordinator.
pub async fn download(context: &Context, hash: &SplitHash) -> Result<Partial, DownloadError> {
    let partial = Mutex::new(context.cache.create().await.map_err(DownloadError::Cache)?);
    let fetch = || async { fetch_rest(context.session.client(), hash, &mut *partial.lock().await).await };
    match context.link.persist(fetch).await {
        Ok(()) => Ok(partial.into_inner()),
        Err(ClientError::Io(error)) => Err(DownloadError::Cache(context.cache.error(error))),
        Err(error) => Err(DownloadError::Coordinator(error)),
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
        fetched = client.fetch_split(hash, offset, file) => fetched,
        error = stalled => Err(error),
    }
}
