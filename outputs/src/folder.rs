//! Putting files into an output folder, each in one step, so that a reader or a crash never meets half of one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::ledger::{Hasher, Ledger};
use crate::names::{
    ANALYSIS_FILES, COSTS, FINDINGS, PREPARED, RESULTS_CSV, SPLIT_FILES, SPLIT_HASH, STUDY_FILE, TABLES,
};
use crate::read::read_record;
use crate::scratch::{Partial, parent, remove_leftovers};

const LEDGER: &str = ".coppice-files";

/// Relative paths, with `/` between their parts, and contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// Takes files piece by piece. Dropping it removes the one that is not whole yet.
pub struct FolderWriter {
    ledger: Ledger,
    open: Option<(String, Partial, Hasher)>,
    written: BTreeSet<String>,
    /// The folders that have been cleared of partial files.
    tidied: BTreeSet<PathBuf>,
}

impl FolderWriter {
    pub fn new(folder: &Path) -> Result<Self> {
        Ok(Self { ledger: ledger(folder)?, open: None, written: BTreeSet::new(), tidied: BTreeSet::new() })
    }

    /// The pieces of a file follow each other. A piece of another file puts the one before it in place.
    pub fn append(&mut self, name: &str, piece: &[u8]) -> Result<()> {
        let (name, mut file, mut hasher) = match self.open.take_if(|(open, ..)| open == name) {
            Some(open) => open,
            None => {
                self.close_file()?;
                let path = self.ledger.path_of(name)?;
                if self.tidied.insert(parent(&path).to_owned()) {
                    remove_leftovers(parent(&path));
                }
                (name.to_owned(), Partial::new(&path)?, Hasher::default())
            }
        };
        file.add(piece)?;
        hasher.add(piece);
        self.open = Some((name, file, hasher));
        Ok(())
    }

    /// Puts the file that was last appended to in place.
    pub fn close_file(&mut self) -> Result<()> {
        let Some((name, file, hasher)) = self.open.take() else { return Ok(()) };
        let hash = hasher.finish();
        self.ledger.check_free([(name.as_str(), Some(&hash))])?;
        if !self.ledger.is_users_own(&name, &hash) {
            self.ledger.record([(name.as_str(), hash)])?;
            file.put_in_place()?;
        }
        self.written.insert(name);
        Ok(())
    }

    /// Puts the last file in place, removes what the new ones make stale, and returns their names.
    pub fn finish(mut self) -> Result<BTreeSet<String>> {
        self.close_file()?;
        let is_from_analysis =
            |name: &str| !TABLES.contains(&name) && name != STUDY_FILE && !Path::new(name).starts_with(PREPARED);
        for name in self.ledger.names().iter().filter(|name| !self.written.contains(*name)) {
            let has_lost_its_rows = name == COSTS && self.written.contains(RESULTS_CSV);
            if has_lost_its_rows || is_from_analysis(name) && self.written.contains(FINDINGS) {
                self.ledger.remove(name)?;
            }
        }
        self.ledger.close(self.written.iter().map(String::as_str))?;
        Ok(self.written)
    }
}

/// Writes whole files, or none if any is in the way. With an analysis, what only an earlier one wrote is removed.
pub fn write(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let mut writer = FolderWriter::new(folder)?;
    let hashes = Vec::from_iter(files.iter().map(|(_, contents)| Hasher::of(contents)));
    writer.ledger.check_free(files.iter().zip(&hashes).map(|((name, _), hash)| (name.as_str(), Some(hash))))?;
    for (name, contents) in files {
        writer.close_file()?;
        writer.append(name, contents)?;
    }
    writer.finish().map(drop)
}

/// For before the work starts: fails if one of the user's files has the name of a study's table.
pub fn check_room_for_tables(folder: &Path) -> Result<()> {
    ledger(folder)?.check_free(TABLES.map(|name| (name, None)))
}

/// The same for the tables and the analysis. The names in its subfolders are checked only once they are known.
pub fn check_room_for_study(folder: &Path) -> Result<()> {
    ledger(folder)?.check_free(TABLES.iter().chain(ANALYSIS_FILES).map(|&name| (name, None)))
}

pub(crate) fn ledger(folder: &Path) -> Result<Ledger> {
    Ledger::open(folder, LEDGER, of_older_release)
}

/// They listed the files of the analysis. The tables are known by `study.json`, and a split by its hash.
fn of_older_release(folder: &Path) -> Vec<String> {
    let listed = fs::read_to_string(folder.join(".analysis-files")).unwrap_or_default();
    let mut names = Vec::from_iter(listed.lines().map(str::to_owned));
    if read_record(folder).is_ok_and(|record| record.is_some()) {
        names.extend(TABLES.map(str::to_owned));
    }
    let children = |name: &str| {
        let entries = folder.join(name).read_dir().into_iter().flatten().flatten();
        Vec::from_iter(entries.map(|entry| format!("{name}/{}", entry.file_name().to_string_lossy())))
    };
    let splits = children(PREPARED).into_iter().flat_map(|dataset| children(&dataset));
    for split in splits.filter(|split| folder.join(split).join(SPLIT_HASH).exists()) {
        names.extend(SPLIT_FILES.map(|name| format!("{split}/{name}")));
    }
    names
}
