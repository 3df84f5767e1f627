//! Splits on disk, each in a file named after its hash.
//!
//! Any number of workers can share the folder, over NFS too, because nothing in it is waited for or changed in
//! place: a download gets a random name and is then renamed. Nothing in it is trusted either. Trainers check the hash as they
//! read, and a file that is damaged or has just been evicted is fetched again.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use coppice_study::SplitHash;
use tempfile::TempPath;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

const SPLIT_SUFFIX: &str = ".split";
const PARTIAL_PREFIX: &str = ".coppice-partial-";
/// A download that nobody has locked was left by a worker that was killed. Some file systems keep their locks to one
/// machine, so it must also not have grown for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);
const STALLED_AFTER: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
#[error("cannot use the cache folder {}: {source}; make room there, or choose another with --cache-dir", folder.display())]
pub struct CacheError {
    folder: PathBuf,
    source: io::Error,
}

pub struct Cache {
    folder: PathBuf,
    limit: u64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    in_use: HashMap<SplitHash, Weak<Entry>>,
    /// As of the last trim, the most recently used first.
    on_disk: Vec<SplitHash>,
}

/// A split that this worker will not evict while the entry lives.
pub struct Entry {
    pub hash: SplitHash,
    pub path: PathBuf,
    /// Counts this entry's downloads. Locked during one, so that slots which need the same split fetch it once.
    pub downloads: tokio::sync::Mutex<u32>,
}

/// A file being written. It is removed unless it is given to [`Cache::keep`].
pub struct Partial {
    pub file: tokio::fs::File,
    pub path: TempPath,
}

impl Cache {
    pub fn new(folder: PathBuf, limit: u64) -> Arc<Self> {
        Arc::new(Self { folder, limit, index: Mutex::default() })
    }

    pub fn entry(&self, hash: &SplitHash) -> Arc<Entry> {
        let in_use = &mut self.index().in_use;
        in_use.retain(|_, entry| entry.strong_count() > 0);
        in_use.get(hash).and_then(Weak::upgrade).unwrap_or_else(|| {
            let path = self.folder.join(format!("{hash}{SPLIT_SUFFIX}"));
            let entry = Arc::new(Entry { hash: hash.clone(), path, downloads: 0.into() });
            in_use.insert(hash.clone(), Arc::downgrade(&entry));
            entry
        })
    }

    /// The splits on disk, the most recently used first.
    pub fn held(&self, most: usize) -> Vec<SplitHash> {
        self.index().on_disk.iter().take(most).cloned().collect()
    }

    /// Says whether the split's file is there, and marks it as just used.
    pub async fn touch(self: &Arc<Self>, entry: &Entry) -> bool {
        let (hash, path) = (entry.hash.clone(), entry.path.clone());
        let touched = self.on_disk(move |cache| {
            // Only its owner may date a file, but others can still train on it.
            let _ = File::open(path)?.set_modified(SystemTime::now());
            let on_disk = &mut cache.index().on_disk;
            on_disk.retain(|other| *other != hash);
            on_disk.insert(0, hash);
            Ok(())
        });
        touched.await.is_ok()
    }

    pub async fn create(self: &Arc<Self>) -> Result<Partial, CacheError> {
        self.on_disk(|cache| {
            // Made afresh each time, since cleaners remove cache folders. The rows may be confidential.
            DirBuilder::new().recursive(true).mode(0o700).create(&cache.folder)?;
            let (file, path) = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(&cache.folder)?.into_parts();
            // A file system without locks is no reason to refuse.
            let _ = file.try_lock();
            Ok(Partial { file: file.into(), path })
        })
        .await
    }

    /// Puts a finished download in place, over any damaged file, and makes room for it.
    pub async fn keep(self: &Arc<Self>, partial: Partial, entry: &Entry) -> Result<(), CacheError> {
        let (file, path) = (partial.file.into_std().await, entry.path.clone());
        self.on_disk(move |_| {
            // NFS shows the contents to other machines only once the file is closed.
            drop(file);
            Ok(partial.path.persist(path)?)
        })
        .await?;
        self.trim().await;
        Ok(())
    }

    /// Removes the least recently used splits until the rest fit the limit. It never removes a file of another kind.
    pub async fn trim(self: &Arc<Self>) {
        if let Err(error) = self.on_disk(Self::evict).await {
            tracing::debug!("{error}");
        }
    }

    fn evict(&self) -> io::Result<()> {
        let mut splits = Vec::new();
        // Other workers add and remove files meanwhile, so one that is gone is no error.
        for file in fs::read_dir(&self.folder)?.flatten() {
            let (Ok(name), Ok(metadata)) = (file.file_name().into_string(), file.metadata()) else { continue };
            let used = metadata.modified()?;
            if let Some(hash) = name.strip_suffix(SPLIT_SUFFIX).and_then(|stem| stem.parse::<SplitHash>().ok()) {
                let in_use = self.index().in_use.get(&hash).is_some_and(|entry| entry.strong_count() > 0);
                splits.push((in_use, used, metadata.len(), hash, file.path()));
            } else if name.starts_with(PARTIAL_PREFIX)
                && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
                && !is_locked(&file.path())
            {
                let _ = fs::remove_file(file.path());
            }
        }
        splits.sort_by_key(|&(in_use, used, ..)| Reverse((in_use, used)));
        let (mut total, mut kept) = (0, Vec::new());
        for (in_use, _, size, hash, path) in splits {
            if in_use || total + size <= self.limit {
                total += size;
                kept.push(hash);
            } else {
                let _ = fs::remove_file(path);
            }
        }
        self.index().on_disk = kept;
        Ok(())
    }

    /// A stalled file server must neither take the thread that sends heartbeats nor hold a job for ever.
    async fn on_disk<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> Result<T, CacheError> {
        let cache = Arc::clone(self);
        let outcome = async { timeout(STALLED_AFTER, spawn_blocking(move || work(&cache))).await?? };
        outcome.await.map_err(|source| self.error(source))
    }

    pub fn error(&self, source: io::Error) -> CacheError {
        CacheError { folder: self.folder.clone(), source }
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}
