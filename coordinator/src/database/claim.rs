//! Keeping a SQLite file to one machine at a time.
//!
//! SQLite's write-ahead log is safe on any disk while all of its users share one kernel's memory and locks. Two machines
//! on a network disk do not, and corrupt it. So each user names its machine in a file beside the database, whose
//! creation is atomic on network disks too, and no lock between machines is relied on.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::SetupError;

/// This machine's right to use a database. The last of its processes to drop one removes the file.
pub struct Claim {
    path: PathBuf,
    /// Its shared lock tells this machine's other processes that the claim is in use.
    file: File,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Claimant {
    host: String,
    /// Machines can share a host name.
    machine_id: String,
    /// Two mounts of one network disk share no more than two machines do.
    database: String,
    on_local_disk: bool,
}

impl Claimant {
    fn this_process(folder: &Path, database: &Path) -> io::Result<Self> {
        Ok(Self {
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            machine_id: fs::read_to_string("/etc/machine-id").unwrap_or_default().trim().to_owned(),
            database: database.to_string_lossy().into_owned(),
            on_local_disk: is_local(&rustix::fs::statfs(folder)?),
        })
    }
}

impl Claim {
    /// Creates the database's folder if need be.
    pub fn of(database: &Path) -> Result<Self, SetupError> {
        let absolute = database.canonicalize().or_else(|_| std::path::absolute(database));
        let absolute = absolute.map_err(SetupError::file(database))?;
        let folder = absolute.parent().unwrap_or(&absolute);
        let folder =
            fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(SetupError::file(folder))?;
        let resolved = folder.join(absolute.file_name().unwrap_or_default());
        let path = resolved.with_added_extension("host");
        let us = Claimant::this_process(&folder, &resolved).map_err(SetupError::file(&folder))?;
        let (file, holder) = open_or_create(&path, &us).map_err(SetupError::file(&path))?;
        let Some(holder) = holder else {
            return Err(SetupError::BadSettings(format!(
                "{} does not say which machine is using {}; if none is, remove that file",
                path.display(),
                database.display()
            )));
        };
        // Containers have names of their own, but those that both see a local disk are on one kernel.
        if holder == us || holder.on_local_disk && us.on_local_disk {
            return Ok(Self { path, file });
        }
        Err(SetupError::BadSettings(format!(
            "{} is in use on the machine {:?}, as {}, and two machines would corrupt a SQLite file; use it from there, \
             or use Postgres\nhint: if Coppice was killed there and is certainly not running, remove {}",
            database.display(),
            holder.host,
            holder.database,
            path.display()
        )))
    }
}

/// The file with a shared lock on it, and whom it names.
fn open_or_create(path: &Path, us: &Claimant) -> io::Result<(File, Option<Claimant>)> {
    loop {
        let mut file = match OpenOptions::new().read(true).write(true).create_new(true).open(path) {
            Ok(mut file) => {
                // It must reach the disk before the database is touched, and outlast a power cut as that does.
                let written = file.write_all(&serde_json::to_vec(us)?).and_then(|()| file.sync_all());
                written.inspect_err(|_| drop(fs::remove_file(path))).map(|()| file)?
            }
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            Err(_) => match OpenOptions::new().read(true).write(true).open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => continue,
                opened => opened?,
            },
        };
        file.lock_shared()?;
        // Its last holder may have removed it just before the lock was had.
        let opened = file.metadata()?;
        if path.metadata().is_ok_and(|named| named.ino() == opened.ino()) {
            let mut text = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut text))?;
            return Ok((file, serde_json::from_slice(&text).ok()));
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.file.try_lock().is_ok() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A file system that is not listed counts as a network disk, which only costs a step after a crash in a container.
#[cfg(target_os = "linux")]
fn is_local(about: &rustix::fs::StatFs) -> bool {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const ZFS: u32 = 0x2fc1_2fc1;
    const F2FS: u32 = 0xf2f5_2010;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    [EXT, XFS, BTRFS, ZFS, F2FS, TMPFS, OVERLAY].contains(&(about.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local(about: &rustix::fs::StatFs) -> bool {
    let name = about.f_fstypename.map(|byte| byte as u8);
    name.starts_with(b"apfs") || name.starts_with(b"hfs")
}
