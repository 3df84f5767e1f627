//! Answers and data files on disk. Each appears whole or not at all, so several processes can share the folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::error::{Problem, Result};

pub struct Cache(PathBuf);

impl Cache {
    /// Each server has its own folder, because one id can mean different datasets on two.
    pub fn new(folder: &Path, server: &str) -> Self {
        Self(folder.join(short_hash(server)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn answer(&self, request: &str) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.answer_path(request)).ok()?).ok()
    }

    pub fn store_answer(&self, request: &str, answer: &Value) -> Result<()> {
        let mut file = self.scratch()?;
        file.write_all(answer.to_string().as_bytes()).map_err(|error| self.unwritable(error))?;
        self.keep(file, &self.answer_path(request))
    }

    pub fn scratch(&self) -> Result<NamedTempFile> {
        fs::create_dir_all(&self.0)
            .and_then(|()| NamedTempFile::new_in(&self.0))
            .map_err(|error| self.unwritable(error))
    }

    pub fn keep(&self, file: NamedTempFile, path: &Path) -> Result<()> {
        file.persist(path).map(drop).map_err(|error| self.unwritable(error.error))
    }

    pub fn unwritable(&self, error: io::Error) -> Problem {
        Problem::environment(format!(
            "the cache {} cannot be written: {error}; set COPPICE_OPENML_CACHE",
            self.0.display()
        ))
    }

    fn answer_path(&self, request: &str) -> PathBuf {
        self.path(&format!("{}.json", short_hash(request)))
    }
}

fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}
