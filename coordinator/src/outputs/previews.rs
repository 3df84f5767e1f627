//! The files that the page links to. Those of an unfinished study come from an analysis of its results so far, which
//! is kept for a while, so that going from one file to the next does not start another.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use coppice_proto::status::StudyState;
use coppice_proto::{CHUNK_BYTES, Wanted};
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use tempfile::TempPath;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Outputs;
use crate::error::{Error, Result};
use crate::store::StudyRow;
use crate::sync::lock;

/// A preview is kept for this many times as long as it took, so that readers cannot keep the coordinator analysing.
const KEPT_FOR: u32 = 10;
const KEPT_AT_LEAST: Duration = Duration::from_secs(10);

pub type Contents = BoxStream<'static, Result<Vec<u8>>>;

pub struct Listing {
    pub study: String,
    pub is_partial: bool,
    pub paths: Vec<String>,
    pub analysis_error: Option<String>,
}

/// An analysis's files, which are removed when this is dropped.
struct Preview {
    revision: i64,
    good_until: Instant,
    files: BTreeMap<String, TempPath>,
    failure: Option<String>,
}

/// Its lock is held while a preview is made, so that readers who come at once share one.
type Slot = Arc<tokio::sync::Mutex<Option<Arc<Preview>>>>;

/// By study id.
#[derive(Default)]
pub struct Previews(Mutex<HashMap<i64, Slot>>);

impl Previews {
    /// Frees the disk of those that are out of date.
    pub fn tidy(&self) {
        let is_good = |preview: &Arc<Preview>| Instant::now() < preview.good_until;
        lock(&self.0).retain(|_, slot| slot.try_lock().map_or(true, |kept| kept.as_ref().is_some_and(is_good)));
    }
}

impl Outputs {
    pub async fn listing(self: Arc<Self>, study: StudyRow) -> Result<Listing> {
        let (name, is_partial) = (study.name.clone(), study.state != StudyState::Finished);
        let mut paths: Vec<String> = self.publisher.table_names().iter().map(|&name| name.to_owned()).collect();
        let analysis_error = if is_partial {
            let preview = self.preview(study).await?;
            paths.extend(preview.files.keys().cloned());
            preview.failure.clone()
        } else {
            paths.extend(self.store.stored_files(&study).await?.into_iter().map(|file| file.path));
            study.failure().map(|failure| failure.to_string())
        };
        paths.retain(|path| !path.starts_with('.'));
        paths.sort();
        paths.dedup();
        Ok(Listing { study: name, is_partial, paths, analysis_error })
    }

    /// `None` if the study has no such file.
    pub async fn linked_file(self: Arc<Self>, study: StudyRow, path: &str) -> Result<Option<Contents>> {
        if study.state == StudyState::Finished || self.publisher.table_names().contains(&path) {
            let pieces = self.output_file(study.id, path).await?;
            return Ok(pieces.map(|pieces| pieces.map_ok(|piece| piece.data).boxed()));
        }
        let preview = self.preview(study).await?;
        match (preview.files.get(path), &preview.failure) {
            (Some(location), _) => Ok(Some(chunks_of(tokio::fs::File::open(location).await?))),
            (None, Some(cause)) => Err(Error::Analysis(cause.clone())),
            (None, None) => Ok(None),
        }
    }

    async fn preview(self: Arc<Self>, study: StudyRow) -> Result<Arc<Preview>> {
        let slot = lock(&self.previews.0).entry(study.id).or_default().clone();
        let mut kept = slot.lock().await;
        match &*kept {
            Some(preview) if preview.revision == study.revision && Instant::now() < preview.good_until => {
                Ok(preview.clone())
            }
            _ => Ok(kept.insert(Arc::new(self.make_preview(study).await?)).clone()),
        }
    }

    async fn make_preview(self: Arc<Self>, study: StudyRow) -> Result<Preview> {
        let (began, revision) = (Instant::now(), study.revision);
        let (mut files, mut failure) = (BTreeMap::new(), None);
        let mut pieces = self.clone().export(study, Wanted::Everything);
        while let Some(piece) = pieces.try_next().await? {
            // The tables are written afresh for each request.
            if self.publisher.table_names().contains(&piece.path.as_str()) {
                continue;
            }
            if !files.contains_key(&piece.path) {
                files.insert(piece.path.clone(), tempfile::NamedTempFile::new()?.into_temp_path());
            }
            let mut file = tokio::fs::OpenOptions::new().append(true).open(&files[&piece.path]).await?;
            file.write_all(&piece.data).await?;
            file.flush().await?;
            failure = failure.or(piece.analysis_failure.map(|failure| failure.cause));
        }
        let good_until = Instant::now() + KEPT_AT_LEAST.max(began.elapsed() * KEPT_FOR);
        Ok(Preview { revision, good_until, files, failure })
    }
}

fn chunks_of(file: tokio::fs::File) -> Contents {
    let next = async |mut file: tokio::fs::File| {
        let mut data = Vec::new();
        let count = (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut data).await?;
        Ok((count > 0).then_some((data, file)))
    };
    stream::try_unfold(file, next).boxed()
}
