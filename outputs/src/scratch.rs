//! Temporary files and folders that do not outlast their process for long, however it ends.
//!
//! Each is locked while it is in use, and the system drops a lock when its process ends. So one that can be locked was
//! left behind, and the next process to work in that place removes it.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

const PREFIX: &str = ".coppice-scratch-";
/// Covers the moment between making something and locking it.
const YOUNG: Duration = Duration::from_secs(10);

/// A private folder, which is removed when this is dropped.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_leftovers(parent);
        let named = |error: io::Error| io::Error::new(error.kind(), format!("in {}: {error}", parent.display()));
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent).map_err(named)?;
        let lock = File::open(folder.path())?;
        // A file system without locks is no reason to refuse. Nothing on it is taken for a leftover either.
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file that is to be renamed once it is whole. Unlike other temporary files, it gets the usual permissions.
pub(crate) fn partial_file(folder: &Path) -> io::Result<NamedTempFile> {
    let file = tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| File::create_new(path))?;
    let _ = file.as_file().try_lock();
    Ok(file)
}

pub(crate) fn remove_leftovers(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        let Ok(about) = entry.metadata() else { continue };
        let is_old = about.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > YOUNG));
        let is_ours = std::os::unix::fs::MetadataExt::uid(&about) == rustix::process::geteuid().as_raw();
        let is_plain = about.is_dir() || about.is_file();
        if is_old && is_ours && is_plain && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            // Another process may be removing it too.
            let _ = if about.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_what_an_ended_process_left_is_removed() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new_in(parent.path()).unwrap();
        let [left, users] = [&format!("{PREFIX}left"), "notes"].map(|name| parent.path().join(name));
        for folder in [&left, &users] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("file"), "").unwrap();
        }
        for folder in [in_use.path(), &left, &users] {
            File::open(folder).unwrap().set_modified(SystemTime::now() - 2 * YOUNG).unwrap();
        }
        remove_leftovers(parent.path());
        assert_eq!([in_use.path(), &left, &users].map(Path::exists), [true, false, true]);
    }
}
