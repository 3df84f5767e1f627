//! Remembering what a study file came to, so that an unchanged study is not prepared again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use coppice_read::{openml, sources};
use coppice_study::{Study, StudyFile};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A file that holds one prepared study, less its splits. It only saves time, so no failure to use it is an error.
pub struct Memo<'a> {
    path: PathBuf,
    file: &'a StudyFile,
    base: &'a Path,
    /// From before the study was prepared.
    fingerprint: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Remembered<Study> {
    fingerprint: String,
    study: Study,
}

impl<'a> Memo<'a> {
    /// Hashes every data file of the study. Paths are relative to `base`.
    pub fn new(path: PathBuf, file: &'a StudyFile, base: &'a Path) -> Self {
        Self { path, file, base, fingerprint: fingerprint(file, base).ok() }
    }

    /// Where to keep the memo of this study among those of others, in `folder`.
    pub fn path_in(folder: &Path, file: &StudyFile, base: &Path) -> PathBuf {
        let place = format!("{:?}", (std::path::absolute(base.join(".")).ok(), &file.name));
        folder.join(hex::encode(&Sha256::digest(place)[..16])).with_extension("json")
    }

    /// The study that preparing would give, if nothing has changed since it was [kept](Self::keep).
    pub fn recall(&self) -> Option<Study> {
        let remembered: Remembered<Study> = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        (Some(remembered.fingerprint) == self.fingerprint).then_some(remembered.study)
    }

    pub fn keep(&self, study: &Study) {
        // OpenML may have failed only for now, and a file may have been written to while it was read.
        let may_differ = study.skipped.iter().any(|skipped| skipped.source.starts_with("openml:"));
        let unchanged = fingerprint(self.file, self.base).ok().filter(|now| self.fingerprint.as_ref() == Some(now));
        if let (false, Some(fingerprint)) = (may_differ, unchanged) {
            let _ = self.write(&Remembered { fingerprint, study });
        }
    }

    /// A study names columns and classes, so the file is private, as a temporary one is.
    fn write(&self, remembered: &Remembered<&Study>) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&file, serde_json::to_vec(remembered)?)?;
        Ok(file.persist(&self.path).map(drop)?)
    }
}

/// Covers all that preparing depends on: this program, the study file, and the names and contents of its data files.
///
/// An OpenML id always means the same table, and a study keeps to the datasets that a suite or a search first gave it.
fn fingerprint(file: &StudyFile, base: &Path) -> io::Result<String> {
    let (mut hasher, program) = (Sha256::new(), std::env::current_exe()?.metadata()?);
    let release = (env!("CARGO_PKG_VERSION"), program.len(), program.modified()?);
    hasher.update(format!("{:?}", (release, file, openml::Settings::from_env().url)));
    for path in file.datasets.iter().filter_map(|entry| entry.path.as_ref()) {
        if !sources::is_glob(base, path) {
            add_contents(&mut hasher, &base.join(path))?;
            continue;
        }
        for (found, source) in sources::expand(base, path).map_err(|problem| io::Error::other(problem.to_string()))? {
            hasher.update(format!("{source:?}"));
            add_contents(&mut hasher, &found)?;
        }
    }
    Ok(hex::encode(hasher.finalize()))
}

fn add_contents(hasher: &mut Sha256, path: &Path) -> io::Result<()> {
    let about = path.metadata()?;
    if about.is_dir() {
        let mut parts = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        parts.sort();
        hasher.update(format!("{:?}", Vec::from_iter(parts.iter().map(|part| part.file_name()))));
        return parts.iter().try_for_each(|part| add_contents(hasher, part));
    }
    // A pipe can be read only once.
    if !about.is_file() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    hasher.update(about.len().to_le_bytes());
    let mut contents = BufReader::with_capacity(1 << 20, File::open(path)?);
    while let bytes @ [_, ..] = contents.fill_buf()? {
        let count = bytes.len();
        hasher.update(bytes);
        contents.consume(count);
    }
    Ok(())
}
