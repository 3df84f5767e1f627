//! Splits on their way in and out, in temporary files that have no name and so cannot be left behind.

use std::collections::HashMap;
use std::fs::File;
use std::io::Seek;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use coppice_proto::CHUNK_BYTES;
use coppice_study::SplitHash;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::store::Store;
use crate::sync::lock;

const KEEP_UPLOADS: Duration = Duration::from_secs(3600);
const KEEP_COPIES: Duration = Duration::from_secs(600);
/// Of uploads, and of copies. The one that was used longest ago goes first.
const MOST_FILES: usize = 32;
/// Downloads go in small pieces, since each of a thousand workers has one or two on their way.
const PIECE_BYTES: u64 = 64 << 10;
const CHUNK: u64 = CHUNK_BYTES as u64;

pub struct Transfers {
    /// The largest split in its stored form, and the largest checkpoint.
    pub max_bytes: u64,
    uploads: Shelf<Upload>,
    copies: Shelf<SplitCopy>,
}

impl Transfers {
    pub fn new(max_bytes: u64) -> Self {
        Self { max_bytes, uploads: Shelf::default(), copies: Shelf::default() }
    }

    /// The bytes that have arrived of an upload that was cut off.
    pub fn received(&self, hash: &SplitHash) -> Option<u64> {
        self.uploads.get(hash).map(|upload| upload.received.load(Ordering::Acquire))
    }

    /// Starts an upload of `size` bytes, or finds the one that has at least `offset` of them.
    pub fn upload(&self, hash: &SplitHash, size: u64, offset: u64) -> Result<Arc<Upload>> {
        if offset == 0 {
            return Ok(self
                .uploads
                .put(hash, Upload { file: tempfile::tempfile()?, size, received: 0.into(), reading: ().into() }));
        }
        let fits = |upload: &Arc<Upload>| upload.size == size && upload.received.load(Ordering::Acquire) >= offset;
        self.uploads
            .get(hash)
            .filter(fits)
            .ok_or_else(|| Error::Unfit("the start of the upload is gone; send it all".to_owned()))
    }

    pub fn forget_upload(&self, hash: &SplitHash) {
        lock(&self.uploads.0).remove(hash);
    }

    /// The copy that all downloads of this split share.
    pub fn copy(&self, hash: &SplitHash, chunks: u64) -> Arc<SplitCopy> {
        let mut copies = lock(&self.copies.0);
        match copies.get_mut(hash).filter(|entry| entry.item.lengths.len() as u64 == chunks) {
            Some(entry) => entry.use_now(),
            None => {
                let (file, lengths) = (tempfile::tempfile().ok(), (0..chunks).map(|_| OnceCell::new()).collect());
                shelve(&mut copies, hash, SplitCopy { hash: hash.clone(), file, lengths })
            }
        }
    }

    pub fn forget_copies(&self) {
        lock(&self.copies.0).clear();
    }

    pub fn forget_idle(&self) {
        self.uploads.forget_older(KEEP_UPLOADS);
        self.copies.forget_older(KEEP_COPIES);
    }
}

struct Shelf<T>(Mutex<HashMap<SplitHash, Shelved<T>>>);

struct Shelved<T> {
    item: Arc<T>,
    used: Instant,
}

impl<T> Shelved<T> {
    fn use_now(&mut self) -> Arc<T> {
        self.used = Instant::now();
        self.item.clone()
    }
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Shelf<T> {
    fn get(&self, hash: &SplitHash) -> Option<Arc<T>> {
        lock(&self.0).get_mut(hash).map(Shelved::use_now)
    }

    fn put(&self, hash: &SplitHash, item: T) -> Arc<T> {
        shelve(&mut lock(&self.0), hash, item)
    }

    /// One that a transfer holds is in use, however long ago that began.
    fn forget_older(&self, age: Duration) {
        lock(&self.0).retain(|_, entry| {
            if Arc::strong_count(&entry.item) > 1 {
                entry.use_now();
            }
            entry.used.elapsed() < age
        });
    }
}

fn shelve<T>(shelf: &mut HashMap<SplitHash, Shelved<T>>, hash: &SplitHash, item: T) -> Arc<T> {
    if shelf.len() >= MOST_FILES
        && let Some(oldest) = shelf.iter().min_by_key(|(_, entry)| entry.used).map(|(hash, _)| hash.clone())
    {
        shelf.remove(&oldest);
    }
    let item = Arc::new(item);
    shelf.insert(hash.clone(), Shelved { item: item.clone(), used: Instant::now() });
    item
}

/// A connection that has gone silent may still hold it while the next goes on, so each writes at its own offset.
pub struct Upload {
    file: File,
    size: u64,
    received: AtomicU64,
    /// Held while the file is read, which moves the position that all its handles share.
    pub reading: tokio::sync::Mutex<()>,
}

impl Upload {
    pub async fn write(self: &Arc<Self>, offset: u64, data: Vec<u8>) -> Result<()> {
        let (upload, end) = (self.clone(), offset + data.len() as u64);
        spawn_blocking(move || upload.file.write_all_at(&data, offset)).await??;
        self.received.fetch_max(end, Ordering::AcqRel);
        Ok(())
    }

    /// Blocks, and checks that the upload is this split. Returns it for reading from its start.
    pub fn verify(&self, hash: &SplitHash) -> Result<File> {
        let mut file = self.file.try_clone()?;
        file.rewind()?;
        match SplitHash::of_stored(&file) {
            Ok(found) if found == *hash => Ok(file.rewind().map(|()| file)?),
            Ok(_) => Err(Error::Invalid(format!("the upload is not the split {hash}: its hash differs"))),
            Err(error) => Err(Error::Invalid(format!("the upload is not the split {hash}: {error}"))),
        }
    }
}

/// A split whose chunks are read from the database once, by whichever download needs each first.
pub struct SplitCopy {
    hash: SplitHash,
    file: Option<File>,
    /// For each chunk that is in the file, its length.
    lengths: Vec<OnceCell<u64>>,
}

impl SplitCopy {
    /// The next bytes from `offset`; none at the end. Without room for the copy, they come from the database.
    pub async fn piece(self: &Arc<Self>, store: &Store, offset: u64) -> Result<Vec<u8>> {
        let chunk = offset / CHUNK;
        let Some(length) = self.lengths.get(chunk as usize) else { return Ok(Vec::new()) };
        let copy_chunk = async || {
            let data = store.split_chunk(&self.hash, chunk).await?;
            self.on_file(move |file| file.write_all_at(&data, chunk * CHUNK).map(|()| data.len() as u64)).await
        };
        let length = match length.get_or_try_init(copy_chunk).await {
            Err(Error::Spool(_)) => {
                let data = store.split_chunk(&self.hash, chunk).await?;
                return Ok(data.get((offset % CHUNK) as usize..).unwrap_or_default().to_vec());
            }
            length => *length?,
        };
        let mut piece = vec![0; length.saturating_sub(offset % CHUNK).min(PIECE_BYTES) as usize];
        self.on_file(move |file| file.read_exact_at(&mut piece, offset).map(|()| piece)).await
    }

    async fn on_file<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&File) -> std::io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let copy = self.clone();
        Ok(spawn_blocking(move || work(copy.file.as_ref().ok_or(std::io::ErrorKind::NotFound)?)).await??)
    }
}
