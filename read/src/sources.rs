//! The files that a study's entries stand for, and their names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Problem, Result};

const EXTENSIONS: [&str; 18] = [
    "gz", "zip", "csv", "tsv", "psv", "tab", "txt", "dat", "data", "arff", "parquet", "pq", "feather", "arrow", "xlsx",
    "xlsm", "xls", "ods",
];

/// The file's name without the extensions of data files, so `iris.v2.csv.gz` is `iris.v2`.
pub fn dataset_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let mut name = name.as_ref();
    while let Some((stem, extension)) = name.rsplit_once('.')
        && !stem.is_empty()
        && EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    {
        name = stem;
    }
    name.to_owned()
}

pub fn has_data_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Whether `path` is a glob. One that names an existing file is not, whatever characters it has.
pub fn is_glob(base: &Path, path: &str) -> bool {
    path.contains(['*', '?', '[']) && !base.join(path).exists()
}

/// The files that match, sorted, each with its path as the study file would give it.
pub fn expand(base: &Path, pattern: &str) -> Result<Vec<(PathBuf, String)>> {
    let full = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(&full.to_string_lossy(), options);
    let mut files = Vec::new();
    for path in matches.map_err(|error| Problem::new(format!("this is not a valid glob: {}", error.msg)))? {
        let path = path.map_err(|error| Problem::new(error.to_string()))?;
        let is_table = !path.is_dir() || has_data_extension(&path) || path.join("_SUCCESS").exists();
        // Excel keeps a lock file such as ~$sales.xlsx beside an open workbook.
        if is_table && !dataset_name(&path).starts_with("~$") {
            let inside = path.strip_prefix(base).ok().filter(|_| Path::new(pattern).is_relative());
            let source = inside.unwrap_or(&path).display().to_string();
            files.push((path, source));
        }
    }
    files.sort();
    if files.is_empty() {
        Err(Problem::new("no file matches; a path is relative to the study file"))
    } else {
        Ok(files)
    }
}

/// The names given out so far. Letter case does not tell two apart, because on some disks it does not for folders.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// Whether the name was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_lowercase())
    }

    /// `name`, or else the first free one of `name-2`, `name-3` and so on.
    pub fn unique(&mut self, name: &str) -> String {
        let (mut unique, mut number) = (name.to_owned(), 1);
        while !self.reserve(&unique) {
            number += 1;
            unique = format!("{name}-{number}");
        }
        unique
    }
}
