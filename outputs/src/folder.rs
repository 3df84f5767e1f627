//! Putting files into an output folder, each in one step, so that a reader or a crash never meets half of one.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{OutputError, Result};
use crate::names::{COSTS, FINDINGS, PREPARED, RESULTS_CSV, TABLES};
use crate::scratch::{partial_file, remove_leftovers};

/// Lists what the last analysis wrote, so that the next can remove what is stale and leave the user's own files alone.
const WRITTEN: &str = ".analysis-files";

/// Relative paths, with `/` between their parts, and contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// Takes files piece by piece. Dropping it removes the one that is not whole yet.
pub struct FolderWriter {
    folder: PathBuf,
    open: Option<(String, NamedTempFile)>,
    written: BTreeSet<String>,
    /// The folders that have been cleared of partial files.
    tidied: BTreeSet<PathBuf>,
}

impl FolderWriter {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), open: None, written: BTreeSet::new(), tidied: BTreeSet::new() }
    }

    /// The pieces of a file follow each other. A piece of another file puts the one before it in place.
    pub fn append(&mut self, name: &str, piece: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        let mut file = match self.open.take_if(|(open, _)| open == name) {
            Some((_, file)) => file,
            None => {
                self.close_file()?;
                self.check(name)?;
                if self.tidied.insert(parent(&path).to_owned()) {
                    remove_leftovers(parent(&path));
                }
                begin(&path).map_err(OutputError::writing(&path))?
            }
        };
        file.write_all(piece).map_err(OutputError::writing(&path))?;
        self.open = Some((name.to_owned(), file));
        Ok(())
    }

    /// Puts the last file in place, removes what the new ones make stale, and returns their names.
    pub fn finish(mut self) -> Result<BTreeSet<String>> {
        self.close_file()?;
        // In both cases, the user may have removed the file already.
        if self.written.contains(RESULTS_CSV) && !self.written.contains(COSTS) {
            let _ = fs::remove_file(self.folder.join(COSTS));
        }
        if self.written.contains(FINDINGS) {
            let is_derived = |name: &&str| !TABLES.contains(name) && !Path::new(name).starts_with(PREPARED);
            let list = self.folder.join(WRITTEN);
            for name in fs::read_to_string(&list).unwrap_or_default().lines().filter(is_derived) {
                if !self.written.contains(name) && self.check(name).is_ok() {
                    let _ = fs::remove_file(self.folder.join(name));
                }
            }
            let derived: Vec<_> = self.written.iter().map(String::as_str).filter(is_derived).collect();
            replace(&list, (derived.join("\n") + "\n").as_bytes())?;
        }
        Ok(self.written)
    }

    /// Puts the file that was last appended to in place.
    pub fn close_file(&mut self) -> Result<()> {
        let Some((name, file)) = self.open.take() else { return Ok(()) };
        let path = self.folder.join(&name);
        file.persist(&path).map_err(|failure| OutputError::writing(&path)(failure.error))?;
        self.written.insert(name);
        Ok(())
    }

    /// The name must be relative, never go up, and pass through no link to a folder elsewhere.
    fn check(&self, name: &str) -> Result<()> {
        let mut parts = Path::new(name).components().peekable();
        let is_plain = parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)));
        let is_inside = self.folder.canonicalize().map_or(true, |root| {
            let nearest = root.join(name).ancestors().skip(1).find_map(|above| above.canonicalize().ok());
            nearest.is_some_and(|above| above.starts_with(&root))
        });
        match is_plain && is_inside {
            true => Ok(()),
            false => Err(OutputError::LeadsOut { name: name.to_owned(), folder: self.folder.clone() }),
        }
    }
}

/// Writes whole files. If they hold an analysis, the files that only an earlier one wrote are removed.
pub fn write(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let mut writer = FolderWriter::new(folder);
    files.iter().try_for_each(|(name, _)| writer.check(name))?;
    for (name, contents) in files {
        writer.close_file()?;
        writer.append(name, contents)?;
    }
    writer.finish().map(drop)
}

/// Replaces one file, wherever it is.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let attempt = || {
        let mut file = begin(path)?;
        file.write_all(contents)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(OutputError::writing(path))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn begin(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(parent(path))?;
    partial_file(parent(path))
}
