//! The output folder of a run, while it runs.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::failure::{BadInput, Failure, Outcome};

/// What a run needs only while it runs. A killed run leaves it until the next, so it is not hidden.
const SCRATCH: &str = "coppice.run.tmp";
const LOCK: &str = ".coppice-lock";

/// An output folder that no other run is using, and in which no file of the user's is in the way.
pub struct RunFolder {
    pub scratch: PathBuf,
    out: PathBuf,
    is_new: bool,
    /// The system drops the lock when the process ends, however it ends.
    _lock: File,
}

impl RunFolder {
    pub fn claim(out: &Path) -> Outcome<Self> {
        coppice_outputs::check_room_for_study(out)?;
        let unusable = || format!("cannot use {} as the output folder; name another with --out", out.display());
        let is_new = !out.exists();
        let lock =
            fs::create_dir_all(out).and_then(|()| OpenOptions::new().create(true).append(true).open(out.join(LOCK)));
        let lock = lock.with_context(unusable).bad_input()?;
        // A file system without locks gives another error, and is no reason to refuse.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::other(format!(
                "another run is using {}; wait for it, or name another --out",
                out.display()
            )));
        }
        let scratch = out.join(SCRATCH);
        let _ = fs::remove_dir_all(&scratch);
        DirBuilder::new().recursive(true).mode(0o700).create(&scratch).with_context(unusable)?;
        Ok(Self { scratch, out: out.to_owned(), is_new, _lock: lock })
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
        // A run that was refused leaves no empty folder behind.
        if self.is_new && self.out.read_dir().is_ok_and(|entries| entries.count() == 1) {
            let _ = fs::remove_file(self.out.join(LOCK)).and_then(|()| fs::remove_dir(&self.out));
        }
    }
}
