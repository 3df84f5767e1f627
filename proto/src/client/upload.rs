//! Sending the coordinator the splits that it lacks.

use std::collections::BTreeSet;
use std::io::{self, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use coppice_study::{SplitHash, Study};
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::sync::mpsc;

use super::studies::LONG_TIMEOUT;
use super::{CALL_TIMEOUT, Client};
use crate::{CHUNK_BYTES, ClientError, wire};

/// An upload is given up when it has failed this often in a row without getting further.
const MOST_FAILURES: usize = 5;
/// The pause after its first failure. It doubles with each one.
const FIRST_PAUSE: Duration = Duration::from_millis(250);

struct SplitFile<'a> {
    hash: &'a SplitHash,
    path: PathBuf,
    size: u64,
}

fn splits_of(study: &Study) -> BTreeSet<&SplitHash> {
    study.datasets.iter().flat_map(|dataset| &dataset.splits).map(|split| &split.hash).collect()
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> io::Error {
    |error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}

impl Client {
    pub(super) async fn upload_missing(&self, study: &Study, spool: &Path) -> Result<(), ClientError> {
        let missing = self.missing(splits_of(study)).await?;
        let mut lacking: BTreeSet<_> = missing.hashes.iter().map(String::as_str).collect();
        let mut files = Vec::new();
        for dataset in &study.datasets {
            for split in dataset.splits.iter().filter(|split| lacking.remove(split.hash.as_str())) {
                let path = spool.join(split.hash.as_str());
                let size = tokio::fs::metadata(&path).await.map_err(unreadable(&path))?.len();
                if size > missing.max_split_bytes {
                    return Err(ClientError::Refused(format!(
                        "a split of {:?} takes {} MiB, which is over the coordinator's limit of {} MiB; \
                         sample the dataset, or raise `coppice serve --max-split-mib`",
                        dataset.name,
                        size.div_ceil(1 << 20),
                        missing.max_split_bytes >> 20
                    )));
                }
                files.push(SplitFile { hash: &split.hash, path, size });
            }
        }
        for file in &files {
            self.upload(file, missing.received.get(file.hash.as_str()).copied().unwrap_or(0)).await?;
        }
        Ok(())
    }

    /// Whether the coordinator already holds every split of the study.
    pub async fn holds_splits(&self, study: &Study) -> Result<bool, ClientError> {
        Ok(self.missing(splits_of(study)).await?.hashes.is_empty())
    }

    async fn missing(&self, hashes: impl IntoIterator<Item = &SplitHash>) -> Result<wire::Splits, ClientError> {
        let request =
            wire::Splits { hashes: hashes.into_iter().map(ToString::to_string).collect(), ..Default::default() };
        self.within(CALL_TIMEOUT, self.studies().missing_splits(request)).await
    }

    async fn upload(&self, file: &SplitFile<'_>, mut offset: u64) -> Result<(), ClientError> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(MOST_FAILURES);
        let (mut pauses, mut furthest) = (backoff.build(), offset);
        loop {
            match self.upload_from(file, offset).await {
                // What had arrived is gone, or was the start of other bytes.
                Err(ClientError::Refused(_)) if offset > 0 => offset = 0,
                Err(error) if error.is_retryable() => {
                    tokio::time::sleep(pauses.next().ok_or(error)?).await;
                    if let Ok(missing) = self.missing([file.hash]).await {
                        if missing.hashes.is_empty() {
                            return Ok(());
                        }
                        offset = missing.received.get(file.hash.as_str()).copied().unwrap_or(0);
                    }
                    if offset > furthest {
                        (pauses, furthest) = (backoff.build(), offset);
                    }
                }
                outcome => return outcome,
            }
        }
    }

    async fn upload_from(&self, split: &SplitFile<'_>, offset: u64) -> Result<(), ClientError> {
        let (sender, mut receiver) = mpsc::channel(2);
        let read = async move {
            let mut file = tokio::fs::File::open(&split.path).await?;
            file.seek(SeekFrom::Start(offset)).await?;
            loop {
                let mut data = Vec::with_capacity(CHUNK_BYTES);
                let count = (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut data).await?;
                let chunk = wire::UploadChunk { hash: split.hash.to_string(), data, size: split.size, offset };
                if sender.send(chunk).await.is_err() || count < CHUNK_BYTES {
                    return Ok(());
                }
            }
        };
        let chunks = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
        let mut studies = self.studies();
        let send = self.within(LONG_TIMEOUT, studies.upload_split(chunks));
        tokio::try_join!(async { Ok(read.await.map_err(unreadable(&split.path))?) }, send).map(drop)
    }
}
