//! How a user's commands find the token of a coordinator that the same user runs on this machine.
//!
//! Each coordinator keeps a private folder, named after its host and its port, and holds a lock on the token in it.
//! The token carries a fingerprint, so it is never sent to another program that has taken the port.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::net::{ToSocketAddrs, UdpSocket};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use coppice_proto::{Address, Token};
use tempfile::NamedTempFile;

const TOKEN: &str = "token";
const SIGN_IN_PAGE: &str = "sign-in.html";

/// Machines may share a home folder.
fn folder_of_this_host() -> io::Result<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let host = coppice_outputs::folder_name(&rustix::system::uname().nodename().to_string_lossy());
    Ok(state.ok_or_else(|| io::Error::other("there is no home folder"))?.join("coppice/coordinators").join(host))
}

/// The system drops a lock when its process ends. On a disk without locks, every coordinator seems to be running.
fn has_ended(folder: &Path) -> bool {
    File::open(folder.join(TOKEN)).is_ok_and(|token| token.try_lock_shared().is_ok())
}

/// The admin token of the coordinator at `address`, if it is one of this user's on this machine.
pub fn token_for(address: &Address) -> Option<Token> {
    let folder =
        Some(folder_of_this_host().ok()?.join(address.port.to_string())).filter(|folder| !has_ended(folder))?;
    let token = fs::read_to_string(folder.join(TOKEN)).ok()?.parse().ok()?;
    // A socket can be bound only to one of the machine's own addresses.
    let is_this_machine = (&*address.host, 0).to_socket_addrs().ok()?.any(|own| UdpSocket::bind(own).is_ok());
    is_this_machine.then_some(token)
}

/// A running coordinator's folder. Dropping this removes it.
pub struct Listed {
    folder: PathBuf,
    _token: File,
}

impl Listed {
    pub fn new(port: u16, token: &Token, sign_in_link: &str) -> io::Result<Self> {
        let all = folder_of_this_host()?;
        for ended in all.read_dir().into_iter().flatten().flatten().filter(|entry| has_ended(&entry.path())) {
            // Another coordinator may be removing it too.
            let _ = fs::remove_dir_all(ended.path());
        }
        let folder = all.join(port.to_string());
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let write = |name: &str, text: String| {
            let mut file = NamedTempFile::new_in(&folder)?;
            writeln!(file, "{text}")?;
            if let Err(busy @ TryLockError::WouldBlock) = file.as_file().try_lock() {
                return Err(io::Error::from(busy));
            }
            Ok(file.persist(folder.join(name))?)
        };
        let token = write(TOKEN, token.reveal())?;
        write(
            SIGN_IN_PAGE,
            format!("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0; url={sign_in_link}\">"),
        )?;
        Ok(Self { folder, _token: token })
    }

    /// A private page that leads to the sign-in link, and so can be named in a log.
    pub fn sign_in_page(&self) -> PathBuf {
        self.folder.join(SIGN_IN_PAGE)
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
