//! Preparing every dataset of a study, one at a time.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use coppice_study::file::DatasetEntry;
use coppice_study::{Dataset, Skipped, Split, SplitInfo, Study, StudyFile};

use crate::error::{Blame, DataError, Problem, Result, quoted};
use crate::prepare::LoadedDataset;
use crate::sources::{self, Names, dataset_name};

/// Reads, describes and splits every dataset, and writes each split to `spool/HASH`.
///
/// Paths are relative to `base`. A dataset from a glob, a suite or a search that cannot be used is skipped. The error
/// lists every other one that cannot.
pub fn prepare_study(
    file: &StudyFile,
    base: &Path,
    spool: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<Study, DataError> {
    fs::create_dir_all(spool).map_err(|error| unwritable(&error).of(spool.display()))?;
    let mut work = Work {
        file,
        spool,
        progress,
        names: Names::default(),
        datasets: Vec::new(),
        skipped: Vec::new(),
        problems: Vec::new(),
    };
    // A dataset's own entry wins over a glob that matches it, wherever the two stand in the file.
    let own_paths =
        file.datasets.iter().filter_map(|entry| entry.path.as_ref()).filter(|path| !sources::is_glob(base, path));
    let mut claimed: HashSet<PathBuf> = own_paths.map(|path| identity(&base.join(path))).collect();
    for name in file.datasets.iter().filter_map(|entry| entry.name.as_ref()) {
        if !work.names.reserve(name) {
            work.problems.push((name.clone(), Problem::new("two datasets have this `name`; change one")));
        }
    }
    for entry in &file.datasets {
        let entry = &DatasetEntry {
            native_categorical: entry.native_categorical.or(Some(file.native_categorical)),
            ..entry.clone()
        };
        match &entry.path {
            Some(pattern) if sources::is_glob(base, pattern) => match sources::expand(base, pattern) {
                Ok(files) => {
                    for (path, source) in files.into_iter().filter(|(path, _)| claimed.insert(identity(path))) {
                        work.add_file(entry, &path, source, Chosen::AmongMany);
                    }
                }
                Err(problem) => work.problems.push((pattern.clone(), problem)),
            },
            Some(path) => work.add_file(entry, &base.join(path), path.clone(), Chosen::ByName),
            None => {}
        }
    }
    work.finish()
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Clone, Copy, PartialEq)]
enum Chosen {
    ByName,
    AmongMany,
}

struct Work<'a> {
    file: &'a StudyFile,
    spool: &'a Path,
    progress: &'a mut dyn FnMut(&str),
    names: Names,
    datasets: Vec<Dataset>,
    skipped: Vec<Skipped>,
    problems: Vec<(String, Problem)>,
}

impl Work<'_> {
    fn add_file(&mut self, entry: &DatasetEntry, path: &Path, source: String, chosen: Chosen) {
        (self.progress)(&format!("preparing {source}"));
        let loaded = LoadedDataset::load(path, entry, self.file.task);
        self.add(entry, dataset_name(path), source, chosen, loaded);
    }

    /// Whether the dataset joined the study.
    fn add(
        &mut self,
        entry: &DatasetEntry,
        own_name: String,
        source: String,
        chosen: Chosen,
        loaded: Result<LoadedDataset, DataError>,
    ) -> bool {
        let mut dataset = match loaded.and_then(|loaded| self.split(loaded, entry, &source)) {
            Ok(dataset) => dataset,
            Err(error) => {
                for (_, problem) in error.problems {
                    match (problem.blame, chosen) {
                        (Blame::Filter, _) | (Blame::Input, Chosen::AmongMany) => {
                            self.skipped.push(Skipped {
                                name: own_name.clone(),
                                source: source.clone(),
                                reason: problem.to_string(),
                            });
                        }
                        _ => self.problems.push((source.clone(), problem)),
                    }
                }
                return false;
            }
        };
        dataset.name = match &entry.name {
            Some(name) if entry.path.is_some() && chosen == Chosen::ByName => name.clone(),
            prefix => {
                let wanted = prefix.as_ref().map_or(own_name.clone(), |prefix| format!("{prefix}-{own_name}"));
                let name = self.names.unique(&wanted);
                if name != wanted {
                    dataset.notices.push(format!(
                        "named {}, because another dataset is {} (`name`)",
                        quoted(&name),
                        quoted(&wanted)
                    ));
                }
                name
            }
        };
        if let Some(twin) = self.datasets.iter().find(|other| other.splits[0].hash == dataset.splits[0].hash) {
            dataset.notices.push(format!(
                "warning: the same table as dataset {}, so the analysis counts it twice",
                quoted(&twin.name)
            ));
        }
        self.datasets.push(dataset);
        true
    }

    fn split(&self, mut loaded: LoadedDataset, entry: &DatasetEntry, source: &str) -> Result<Dataset, DataError> {
        let settings = &self.file.split;
        let (count, mut splits) = (loaded.split_count(settings), Vec::new());
        if count == 1 && (settings.repeats > 1 || settings.folds.is_some()) {
            loaded.notices.push(
                "`time` or `split_column` fixes the split, so there is one, whatever `repeats` and `folds` are".into(),
            );
        }
        for index in 0..count {
            let split = loaded.split(settings, self.file.seed, index)?;
            if index == 0 {
                loaded.notices.extend(loaded.leak_warnings(&split));
            }
            splits.push(store(&split, self.spool).map_err(|error| unwritable(&error).of(source))?);
        }
        Ok(Dataset {
            name: String::new(),
            source: source.to_owned(),
            family: entry.family.clone(),
            task: loaded.task,
            target: loaded.target,
            classes: loaded.classes,
            space: self.file.space.axes(loaded.profile.rows),
            profile: loaded.profile,
            notices: loaded.notices,
            splits,
        })
    }

    fn finish(mut self) -> Result<Study, DataError> {
        if self.problems.is_empty() && self.datasets.is_empty() {
            self.problems.extend(self.skipped.drain(..).map(|skipped| (skipped.source, Problem::new(skipped.reason))));
        }
        if !self.problems.is_empty() {
            return Err(DataError { problems: self.problems });
        }
        let study = self.file.resolve(self.datasets, self.skipped);
        study.check().map_err(|error| Problem::new(error.to_string()).of(&study.name))?;
        Ok(study)
    }
}

fn store(split: &Split, spool: &Path) -> io::Result<SplitInfo> {
    let file = tempfile::NamedTempFile::new_in(spool)?;
    let mut out = BufWriter::new(file.as_file());
    let info = split.write(&mut out)?;
    out.flush()?;
    drop(out);
    file.persist(spool.join(info.hash.as_str()))?;
    Ok(info)
}

fn unwritable(error: &io::Error) -> Problem {
    Problem::environment(format!("the prepared splits cannot be written: {error}"))
}
