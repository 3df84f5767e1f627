//! The list of the files that Coppice wrote in a folder. No other file there is ever replaced or removed.
//!
//! Each line has a file's hash, two spaces and its name. A line is added before its file is put in place, so whatever
//! an interrupted command leaves is still known as Coppice's. The last line for a name is the one that should hold.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{OutputError, Result};
use crate::scratch::Partial;

/// The SHA-256 of a file without its carriage returns, which git and editors on Windows add.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub fn of(contents: &[u8]) -> String {
        let mut hasher = Self::default();
        hasher.add(contents);
        hasher.finish()
    }

    pub fn of_file(path: &Path) -> io::Result<String> {
        let mut hasher = Self::default();
        io::copy(&mut File::open(path)?, &mut hasher).map(|_| hasher.finish())
    }

    pub fn add(&mut self, bytes: &[u8]) {
        bytes.split(|&byte| byte == b'\r').for_each(|piece| self.0.update(piece));
    }

    pub fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(PartialEq)]
pub(crate) struct Ledger {
    folder: PathBuf,
    path: PathBuf,
    /// For each name, the hashes that its file may have, the latest last.
    hashes: BTreeMap<String, Vec<String>>,
    /// Whether `hashes` were read from the file, or have been written to it.
    is_stored: bool,
}

impl Ledger {
    /// Releases up to 0.2.0 kept no ledger. Where there is none, `of_older_release` names the files that they wrote.
    pub fn open(folder: &Path, file_name: &str, of_older_release: impl FnOnce(&Path) -> Vec<String>) -> Result<Self> {
        if folder == Path::new("-") || folder.exists() && !folder.is_dir() {
            return Err(OutputError::NoFolderToWrite(folder.to_owned()));
        }
        let path = folder.join(file_name);
        let (text, is_stored) = match fs::read(&path) {
            Ok(bytes) => (String::from_utf8_lossy(&bytes).into_owned(), true),
            Err(error) if error.kind() == ErrorKind::NotFound => (String::new(), false),
            Err(error) => return Err(OutputError::reading(&path, error)),
        };
        let mut ledger = Self { folder: folder.to_owned(), path, hashes: BTreeMap::new(), is_stored };
        for (hash, name) in text.lines().filter_map(|line| line.split_once("  ")) {
            ledger.note(name, hash.to_owned());
        }
        if !is_stored {
            for name in of_older_release(folder) {
                ledger.present_hash(&name).into_iter().for_each(|hash| ledger.note(&name, hash));
            }
        }
        Ok(ledger)
    }

    fn note(&mut self, name: &str, hash: String) {
        self.hashes.entry(name.to_owned()).or_default().push(hash);
    }

    pub fn names(&self) -> Vec<String> {
        self.hashes.keys().cloned().collect()
    }

    /// The name must be relative and no ledger's, never go up, and pass through no link to a folder elsewhere.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        let is_plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
            && !name.is_empty()
            && !name.starts_with(".coppice")
            && !name.contains(char::is_control);
        let is_inside = self.folder.canonicalize().map_or(true, |root| {
            let nearest = root.join(name).ancestors().skip(1).find_map(|above| above.canonicalize().ok());
            nearest.is_some_and(|above| above.starts_with(&root))
        });
        match is_plain && is_inside {
            true => Ok(self.folder.join(name)),
            false => Err(OutputError::LeadsOut { name: name.to_owned(), folder: self.folder.clone() }),
        }
    }

    /// `None` unless a plain file has the name. Coppice writes no links.
    fn present_hash(&self, name: &str) -> Option<String> {
        let path = self.path_of(name).ok().filter(|path| path.symlink_metadata().is_ok_and(|about| about.is_file()))?;
        Hasher::of_file(&path).ok()
    }

    fn lists(&self, name: &str, hash: &String) -> bool {
        self.hashes.get(name).is_some_and(|hashes| hashes.contains(hash))
    }

    /// Fails if writing these files would lose anything. Each has the hash of its new contents, where that is known.
    pub fn check_free<'a>(&self, files: impl IntoIterator<Item = (&'a str, Option<&'a String>)>) -> Result<()> {
        let mut in_the_way = Vec::new();
        for (name, new) in files {
            let is_taken = self.path_of(name)?.symlink_metadata().is_ok();
            if is_taken && !self.present_hash(name).is_some_and(|hash| self.lists(name, &hash) || new == Some(&hash)) {
                in_the_way.push(self.folder.join(name));
            }
        }
        if in_the_way.is_empty() { Ok(()) } else { Err(OutputError::InTheWay(in_the_way)) }
    }

    /// Whether a file of the user's already has these contents, as their study file may. It stays theirs.
    pub fn is_users_own(&self, name: &str, hash: &String) -> bool {
        !self.hashes.contains_key(name) && self.present_hash(name).as_ref() == Some(hash)
    }

    /// The first file that is not what was last recorded for it.
    pub fn first_changed(&self, ignored: &[&str]) -> Option<&str> {
        let differs = |(name, hashes): &(&String, &Vec<String>)| {
            let hash = self.path_of(name).ok().and_then(|path| Hasher::of_file(&path).ok());
            hash.as_ref() != hashes.last()
        };
        self.hashes
            .iter()
            .filter(|(name, _)| !ignored.contains(&name.as_str()))
            .find(differs)
            .map(|(name, _)| name.as_str())
    }

    /// Call it before the files are put in place.
    pub fn record<'a>(&mut self, files: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
        let mut lines = String::new();
        for (name, hash) in files {
            // The line end comes first, since a full disk may have cut the last line short.
            lines += &format!("\n{hash}  {name}");
            self.note(name, hash);
        }
        if !self.is_stored || self.path.is_symlink() {
            return self.store();
        }
        let appended = OpenOptions::new().append(true).open(&self.path).and_then(|mut file| writeln!(file, "{lines}"));
        appended.map_err(OutputError::writing(&self.path))
    }

    /// Removes the file, unless the user has changed it, and forgets it.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        if self.present_hash(name).is_some_and(|hash| self.lists(name, &hash)) {
            let path = self.folder.join(name);
            fs::remove_file(&path).map_err(OutputError::writing(&path))?;
        }
        self.hashes.remove(name);
        Ok(())
    }

    /// Forgets the earlier contents of the files that are now in place.
    pub fn close<'a>(mut self, in_place: impl IntoIterator<Item = &'a str>) -> Result<()> {
        for name in in_place {
            if let Some(hashes) = self.hashes.get_mut(name) {
                hashes.drain(..hashes.len() - 1);
            }
        }
        self.store()
    }

    fn store(&mut self) -> Result<()> {
        let lines =
            self.hashes.iter().flat_map(|(name, hashes)| hashes.iter().map(move |hash| format!("{hash}  {name}\n")));
        Partial::holding(&self.path, String::from_iter(lines).as_bytes())?.put_in_place()?;
        self.is_stored = true;
        Ok(())
    }
}
