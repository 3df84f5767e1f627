//! Preparing every dataset of a study, one at a time.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use coppice_read::openml::{self, Client, Metadata, Prefer};
use coppice_read::sources::{self, Names, dataset_name};
use coppice_read::{Blame, DataError, Input, Problem, Result, Values, quoted, read_table};
use coppice_study::file::{DatasetEntry, OpenmlChoice};
use coppice_study::{Dataset, Notice, Skipped, Split, SplitInfo, Study, StudyFile, Task};

use crate::LoadedDataset;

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
    prepare_study_with(&openml::Settings::from_env(), file, base, spool, progress)
}

/// [`prepare_study`], with OpenML's settings given instead of taken from the environment.
pub fn prepare_study_with(
    openml: &openml::Settings,
    file: &StudyFile,
    base: &Path,
    spool: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<Study, DataError> {
    fs::create_dir_all(spool).map_err(|error| unwritable(&error).of(spool.display()))?;
    let mut work = Work { file, base, spool, openml, progress, state: State::default() };
    file.datasets.iter().for_each(|entry| work.claim(entry));
    for entry in &file.datasets {
        let native_categorical = entry.native_categorical.or(Some(file.native_categorical));
        let entry =
            &DatasetEntry { native_categorical, preparation: entry.preparation.or(file.preparation), ..entry.clone() };
        let (source, outcome) = match (&entry.path, &entry.suite) {
            (Some(path), _) => (path.clone(), work.add_files(entry, path)),
            (_, Some(suite)) => (format!("OpenML suite {suite}"), work.add_openml(entry)),
            _ => ("OpenML".to_owned(), work.add_openml(entry)),
        };
        work.state.problems.extend(outcome.err().map(|problem| (source, problem)));
    }
    work.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Chosen {
    /// The only dataset of its entry.
    Alone,
    /// One of a list of ids.
    InList,
    /// By a glob, a suite or a search.
    AmongMany,
}

/// One dataset of an entry, before it is read.
struct Candidate<'a> {
    entry: &'a DatasetEntry,
    name: String,
    source: String,
    chosen: Chosen,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File(PathBuf),
    Openml(u64),
}

impl Identity {
    fn of_file(path: &Path) -> Self {
        Self::File(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

struct Work<'a> {
    file: &'a StudyFile,
    base: &'a Path,
    spool: &'a Path,
    openml: &'a openml::Settings,
    progress: &'a mut dyn FnMut(&str),
    state: State,
}

#[derive(Default)]
struct State {
    /// What a glob, a suite or a search must leave alone.
    claimed: HashSet<Identity>,
    names: Names,
    clients: HashMap<String, Rc<Client>>,
    datasets: Vec<Dataset>,
    skipped: Vec<Skipped>,
    problems: Vec<(String, Problem)>,
}

impl Work<'_> {
    /// A dataset's own entry wins over one that merely matches it, wherever the two stand in the file.
    fn claim(&mut self, entry: &DatasetEntry) {
        let own_path = entry.path.as_ref().filter(|path| !sources::is_glob(self.base, path));
        self.state.claimed.extend(own_path.map(|path| Identity::of_file(&self.base.join(path))));
        if let Some(OpenmlChoice::Ids(ids)) = &entry.openml {
            self.state.claimed.extend(ids.iter().copied().map(Identity::Openml));
        }
        if let Some(name) = entry.name.as_ref().filter(|name| !self.state.names.reserve(name)) {
            self.state.problems.push((name.clone(), Problem::new("two datasets have this `name`; change one")));
        }
    }

    fn add_files(&mut self, entry: &DatasetEntry, path: &str) -> Result<()> {
        let (files, chosen) = match sources::is_glob(self.base, path) {
            true => (sources::expand(self.base, path)?, Chosen::AmongMany),
            false => (vec![(self.base.join(path), path.to_owned())], Chosen::Alone),
        };
        for (path, source) in files {
            if chosen == Chosen::Alone || self.state.claimed.insert(Identity::of_file(&path)) {
                (self.progress)(&format!("preparing {source}"));
                let table = read_table(Input::File(&path), entry);
                let loaded = table.and_then(|table| LoadedDataset::build(table, &source, entry, self.file.task));
                self.add(Candidate { entry, name: dataset_name(&path), source, chosen }, loaded);
            }
        }
        Ok(())
    }

    fn add_openml(&mut self, entry: &DatasetEntry) -> Result<()> {
        let url = entry.openml_url.clone().unwrap_or_else(|| self.openml.url.clone());
        let client = match self.state.clients.entry(url.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => slot
                .insert(Client::new(&openml::Settings { url, ..self.openml.clone() }, Prefer::Cache)?.into())
                .clone(),
        };
        let (ids, chosen) = match (&entry.openml, &entry.suite) {
            (Some(OpenmlChoice::Ids(ids)), _) => {
                (ids.clone(), if ids.len() == 1 { Chosen::Alone } else { Chosen::InList })
            }
            (_, Some(suite)) => (client.suite(suite, self.progress)?, Chosen::AmongMany),
            _ => {
                let task = entry.task.unwrap_or(self.file.task);
                let found = client.search(&entry.filter().unwrap_or_default(), task, self.progress)?;
                if found.is_empty() {
                    return Err(Problem::new(format!("no {task} dataset matches the `filter`; widen it")));
                }
                (found.iter().map(|listed| listed.id).collect(), Chosen::AmongMany)
            }
        };
        let enough = entry.limit.map_or(usize::MAX, |limit| self.state.datasets.len().saturating_add(limit));
        for id in ids {
            if self.state.datasets.len() >= enough {
                break;
            }
            if chosen == Chosen::AmongMany && !self.state.claimed.insert(Identity::Openml(id)) {
                continue;
            }
            let mut candidate =
                Candidate { entry, name: format!("openml-{id}"), source: format!("openml:{id}"), chosen };
            if entry.exclude.contains(&id) {
                let Candidate { name, source, .. } = candidate;
                self.state.skipped.push(Skipped { name, source, reason: "it is under `exclude`".to_owned() });
                continue;
            }
            (self.progress)(&format!("preparing {}", candidate.source));
            let loaded = client.metadata(id, self.progress).and_then(|metadata| {
                candidate.name.clone_from(&metadata.name);
                self.load_openml(&client, &metadata, &candidate)
            });
            let loaded = loaded.map_err(|problem| match (problem.blame, chosen) {
                (Blame::Environment, Chosen::AmongMany) => Problem {
                    message: format!("{}. To go on without it, add exclude = [{id}]", problem.message),
                    ..problem
                },
                _ => problem,
            });
            // With the network gone, the rest of a search would only repeat this.
            if !self.add(candidate, loaded) && chosen == Chosen::AmongMany {
                break;
            }
        }
        Ok(())
    }

    fn load_openml(&mut self, client: &Client, metadata: &Metadata, candidate: &Candidate) -> Result<LoadedDataset> {
        let (entry, target) = (candidate.entry, metadata.target(candidate.entry)?);
        let task = entry.task.unwrap_or(self.file.task);
        let require_task = |found: Option<Task>| match found {
            Some(found) if found != task && task.is_by_row() && candidate.chosen == Chosen::AmongMany => {
                Err(Problem::new(format!("its task is {found}, and the study's is {task}")))
            }
            _ => Ok(()),
        };
        // Some of the declared classes may never occur, so only the data can tell a binary task from a multiclass one.
        require_task(metadata.task(&target).filter(|&declared| (declared, task) != (Task::Multiclass, Task::Binary)))?;
        let mut table = client.table(metadata, entry, self.progress)?;
        let entry = metadata.apply(&mut table, entry)?;
        let column = &table.columns[table.find("target", &target)?];
        if let Ok(values @ Values::Categories(_)) = &column.values {
            require_task(Some(if values.to_categories().levels.len() > 2 { Task::Multiclass } else { Task::Binary }))?;
        }
        LoadedDataset::build(table, &candidate.source, &entry, task)
    }

    /// Adds the dataset or skips it. False if its problem stops the study instead.
    fn add(&mut self, candidate: Candidate, loaded: Result<LoadedDataset>) -> bool {
        let outcome = loaded.and_then(|loaded| self.split(loaded, &candidate));
        let Candidate { name, source, chosen, .. } = candidate;
        match outcome {
            Ok(dataset) => self.state.datasets.push(dataset),
            Err(problem) => match (problem.blame, chosen) {
                (Blame::Filter, _) | (Blame::Input | Blame::Service, Chosen::AmongMany) => {
                    self.state.skipped.push(Skipped { name, source, reason: problem.to_string() });
                }
                _ => {
                    self.state.problems.push((source, problem));
                    return false;
                }
            },
        }
        true
    }

    fn split(&mut self, mut loaded: LoadedDataset, candidate: &Candidate) -> Result<Dataset> {
        let settings = &self.file.split;
        loaded.suit(settings, self.file.seed);
        if let Some(setting) = self.file.setting_for_each_feature() {
            loaded.add_no_columns(&setting);
        }
        let (count, mut splits) = (loaded.split_count(settings), Vec::new());
        if count == 1 && (settings.repeats > 1 || settings.folds.is_some()) {
            loaded.notices.push(Notice::note(
                "a split by time or by `split_column` is fixed, so there is one, whatever `repeats` and `folds` are",
            ));
        }
        for index in 0..count {
            let split = loaded.cut(settings, self.file.seed, index)?;
            if index == 0 {
                loaded.notices.extend(loaded.leak_warnings(&split));
            }
            splits.push(store(&split, self.spool).map_err(|error| unwritable(&error))?);
        }
        if let Some(twin) = self.state.datasets.iter().find(|other| other.splits.first() == splits.first()) {
            let text = format!("the same table as dataset {}, so the analysis counts it twice", quoted(&twin.name));
            loaded.notices.push(Notice::warning(text));
        }
        Ok(Dataset {
            name: self.name(candidate, &mut loaded.notices),
            source: candidate.source.clone(),
            family: candidate.entry.family.clone(),
            task: loaded.task,
            target: loaded.target,
            classes: loaded.classes,
            space: self.file.space.axes(loaded.profile.rows),
            profile: loaded.profile,
            notices: loaded.notices,
            splits,
        })
    }

    fn name(&mut self, candidate: &Candidate, notices: &mut Vec<Notice>) -> String {
        let wanted = match &candidate.entry.name {
            Some(name) if candidate.chosen == Chosen::Alone => return name.clone(),
            Some(prefix) => format!("{prefix}-{}", candidate.name),
            None => candidate.name.clone(),
        };
        let name = self.state.names.unique(&wanted);
        if name != wanted {
            notices.push(Notice::note(format!(
                "named {}, because another dataset is {} (`name`)",
                quoted(&name),
                quoted(&wanted)
            )));
        }
        name
    }

    fn finish(self) -> Result<Study, DataError> {
        let State { datasets, mut skipped, mut problems, .. } = self.state;
        if problems.is_empty() && datasets.is_empty() {
            problems.extend(skipped.drain(..).map(|skipped| (skipped.source, Problem::new(skipped.reason))));
        }
        if !problems.is_empty() {
            return Err(DataError { problems });
        }
        let study = self.file.resolve(datasets, skipped);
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
