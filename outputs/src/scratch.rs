//! Temporary files and folders that do not outlast their process for long, however it ends.
//!
//! Each has a visible name, and is locked while it is in use. The system drops a lock when its process ends. So one
//! that can be locked was left behind, and the next process to work in that place removes it.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use crate::error::{OutputError, Result};

const PREFIX: &str = "coppice.partial.";
const SUFFIX: &str = ".tmp";
/// Covers the moment between making something and locking it, while it is still empty.
const YOUNG: Duration = Duration::from_secs(10);

fn builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    builder
}

/// A private folder, which is removed when this is dropped.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_leftovers(parent);
        let named = |error: io::Error| io::Error::new(error.kind(), format!("in {}: {error}", parent.display()));
        let folder = builder().permissions(Permissions::from_mode(0o700)).tempdir_in(parent).map_err(named)?;
        let lock = File::open(folder.path())?;
        // A file system without locks is no reason to refuse. Nothing on it is taken for a leftover either.
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    /// On the same disk as `path`, so that what is made in it can be renamed to that.
    pub fn beside(path: &Path) -> io::Result<Self> {
        Self::new_in(parent(path))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file that is to take the name `path` once it is whole. Dropping it removes it.
pub(crate) struct Partial {
    file: NamedTempFile,
    path: PathBuf,
}

impl Partial {
    /// It gets the mode and the group of the file that it will replace, or else the usual ones.
    pub fn new(path: &Path) -> Result<Self> {
        let create = || {
            fs::create_dir_all(parent(path))?;
            let file = builder().make_in(parent(path), |path| File::create_new(path))?;
            if let Ok(old) = path.metadata() {
                // Only root can give a file away, and only a member can choose its group.
                let _ = std::os::unix::fs::fchown(&file, None, Some(old.gid()));
                let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), None);
                file.as_file().set_permissions(old.permissions())?;
            }
            Ok(Self::locked(file, path))
        };
        create().map_err(OutputError::writing(path))
    }

    /// Only its owner can read it, from its first moment.
    pub fn private(path: &Path) -> Result<Self> {
        remove_leftovers(parent(path));
        let file =
            builder().tempfile_in(parent(path)).map_err(|error| OutputError::writing(path)(error.kind().into()))?;
        Ok(Self::locked(file, path))
    }

    fn locked(file: NamedTempFile, path: &Path) -> Self {
        let _ = file.as_file().try_lock();
        Self { file, path: path.to_owned() }
    }

    /// With all of its contents on the disk: a network disk may say only then that it is full.
    pub fn holding(path: &Path, contents: &[u8]) -> Result<Self> {
        remove_leftovers(parent(path));
        let mut partial = Self::new(path)?;
        partial.add(contents)?;
        partial.file.as_file().sync_all().map_err(OutputError::writing(path))?;
        Ok(partial)
    }

    /// Fails if `path` could not be written. It leaves nothing behind, and makes no folder.
    pub fn probe(path: &Path) -> Result<()> {
        let nearest = path.ancestors().skip(1).find(|above| above.exists()).unwrap_or(Path::new("."));
        builder().tempfile_in(nearest).map(drop).map_err(|error| OutputError::writing(path)(error.kind().into()))
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn add(&mut self, piece: &[u8]) -> Result<()> {
        self.file.as_file().write_all(piece).map_err(OutputError::writing(&self.path))
    }

    pub fn put_in_place(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|failure| OutputError::writing(&self.path)(failure.error))
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn remove_leftovers(folder: &Path) {
    let is_temporary = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_str().is_some_and(is_temporary)) {
        let (Ok(about), path) = (entry.metadata(), entry.path()) else { continue };
        let is_empty = path.read_dir().map_or(about.len() == 0, |mut entries| entries.next().is_none());
        let is_old = about.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > YOUNG));
        let is_ours = about.uid() == rustix::process::geteuid().as_raw() && (about.is_dir() || about.is_file());
        if is_ours && (is_old || !is_empty) && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            // Another process may be removing it too.
            let _ = if about.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_an_ended_process_left_is_removed() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new_in(parent.path()).unwrap();
        let [left, users] = [&format!("{PREFIX}left{SUFFIX}"), "notes.tmp"].map(|name| parent.path().join(name));
        for folder in [in_use.path(), &left, &users] {
            fs::create_dir_all(folder).unwrap();
            fs::write(folder.join("file"), "").unwrap();
        }
        remove_leftovers(parent.path());
        assert_eq!([in_use.path(), &left, &users].map(Path::exists), [true, false, true]);
    }
}
