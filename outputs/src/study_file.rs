//! The study file that an output folder holds, so that its study can be run again from there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use coppice_read::sources::is_glob;
use coppice_study::file::{DatasetEntry, Preparation};
use coppice_study::{Learner, StudyFile};
use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use crate::error::{OutputError, Result};
use crate::folder::write;
use crate::names::STUDY_FILE;

/// The keys that the copy may have to change.
#[derive(Deserialize)]
struct Places {
    name: Spanned<String>,
    datasets: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    path: Option<Spanned<String>>,
}

/// The study file that stands for data files given in its place.
pub fn text_of(file: &StudyFile) -> std::result::Result<String, toml::ser::Error> {
    #[derive(Serialize)]
    struct Bare<'a> {
        name: &'a str,
        learner: &'a Learner,
        preparation: Option<Preparation>,
        datasets: Vec<toml::Table>,
    }
    let unset = toml::Table::try_from(DatasetEntry::default())?;
    let keys = |entry| {
        let mut keys = toml::Table::try_from(entry)?;
        keys.retain(|key, value| unset.get(key) != Some(&*value));
        Ok(keys)
    };
    toml::to_string(&Bare {
        name: &file.name,
        learner: &file.learner,
        preparation: file.preparation,
        datasets: file.datasets.iter().map(keys).collect::<std::result::Result<_, toml::ser::Error>>()?,
    })
}

/// Copies a study file into `out`, comments and all, under the name that the study was run with. Its paths start from
/// `base`, and the copy's from `out`. Returns false if another file of the user's has its place, which then stays.
pub fn copy(text: &str, study_name: &str, base: &Path, out: &Path) -> Result<bool> {
    let (mut text, copy) = (text.trim_start_matches('\u{feff}').to_owned(), out.join(STUDY_FILE));
    let Places { name, datasets } =
        toml::from_str(&text).map_err(std::io::Error::other).map_err(OutputError::writing(&copy))?;
    let canonical = |folder: &Path| Path::new(".").join(folder).canonicalize().map_err(OutputError::writing(&copy));
    let way = way(&canonical(out)?, &canonical(base)?);
    let moved = |path: Spanned<String>| {
        let way = way.to_string_lossy();
        let start = if is_glob(base, path.get_ref()) { glob::Pattern::escape(&way) } else { way.into_owned() };
        let moved = Path::new(&start).join(path.get_ref()).to_string_lossy().into_owned();
        (moved != *path.get_ref()).then(|| (path.span(), moved))
    };
    let mut changes: Vec<(Range<usize>, String)> =
        datasets.into_iter().filter_map(|source| moved(source.path?)).collect();
    changes.extend((*name.get_ref() != study_name).then(|| (name.span(), study_name.to_owned())));
    changes.sort_by_key(|(span, _)| span.start);
    for (span, value) in changes.into_iter().rev() {
        text.replace_range(span, &Value::from(value).to_string());
    }
    if std::fs::read_to_string(&copy).is_ok_and(|present| present.trim_start_matches('\u{feff}') == text) {
        return Ok(true);
    }
    match write(out, &[(STUDY_FILE.to_owned(), text.into_bytes())]) {
        Err(OutputError::InTheWay(_)) => Ok(false),
        other => other.map(|()| true),
    }
}

/// The relative path from one folder to another. Both are canonical.
fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Path::new(".."));
    up.chain(to.iter().skip(shared).map(Path::new)).collect()
}
