//! A model's folder, whose files are of use only together. It is whole, or it is refused.

use std::path::{Path, PathBuf};

use crate::error::{OutputError, Result};
use crate::ledger::{Hasher, Ledger};
use crate::scratch::Partial;

/// The Python module reads and writes it too.
const LEDGER: &str = ".coppice-model";

/// A folder that was found to have room for a model.
pub struct ModelFolder(PathBuf);

impl ModelFolder {
    /// For before the fit starts: fails if the folder cannot be written, or a file of the user's has one of `names`.
    pub fn check(folder: &Path, names: &[&str]) -> Result<Self> {
        Ledger::open(folder, LEDGER, of_older_release)?.check_free(names.iter().map(|&name| (name, None)))?;
        Partial::probe(&folder.join(LEDGER))?;
        Ok(Self(folder.to_owned()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Every file is on the disk before any takes its place, so a full disk leaves the earlier model whole.
    pub fn write(&self, files: &[(String, Vec<u8>)]) -> Result<()> {
        let mut ledger = Ledger::open(&self.0, LEDGER, of_older_release)?;
        let names = Vec::from_iter(files.iter().map(|(name, _)| name.as_str()));
        let hashes = Vec::from_iter(files.iter().map(|(_, contents)| Hasher::of(contents)));
        ledger.check_free(names.iter().copied().zip(hashes.iter().map(Some)))?;
        let staged = files.iter().map(|(name, contents)| Partial::holding(&self.0.join(name), contents));
        let staged = staged.collect::<Result<Vec<_>>>()?;
        ledger.record(names.iter().copied().zip(hashes))?;
        for stale in ledger.names().iter().filter(|name| !names.contains(&name.as_str())) {
            ledger.remove(stale)?;
        }
        staged.into_iter().try_for_each(Partial::put_in_place)?;
        ledger.close(names)
    }
}

/// Calls `read`, and fails unless the folder held the files of one fit all that time, `unneeded` ones aside.
pub fn read_model<T>(folder: &Path, unneeded: &[&str], read: impl FnOnce() -> T) -> Result<T> {
    if !folder.join(LEDGER).exists() {
        return Ok(read());
    }
    let open = || Ledger::open(folder, LEDGER, |_| Vec::new());
    let not_whole = |name: &str| OutputError::NotWhole { folder: folder.to_owned(), name: name.to_owned() };
    let before = open()?;
    if let Some(name) = before.first_changed(unneeded) {
        return Err(not_whole(name));
    }
    let model = read();
    if open()? == before { Ok(model) } else { Err(not_whole(LEDGER)) }
}

fn of_older_release(folder: &Path) -> Vec<String> {
    let encoding = std::fs::read(folder.join("encoding.json")).unwrap_or_default();
    let encoding: serde_json::Value = serde_json::from_slice(&encoding).unwrap_or_default();
    let is_model = ["task", "target", "classes"].iter().all(|key| encoding.get(key).is_some());
    let names = ["model.txt", "encoding.json", "params.json", "reading.json", "python.json"];
    if is_model { names.map(str::to_owned).into() } else { Vec::new() }
}
