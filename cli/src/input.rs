//! From a study file, or from data files given in its place, to a study with its splits prepared.

use std::path::{Path, PathBuf};

use anyhow::Context;
use coppice_outputs::names::STUDY_FILE;
use coppice_outputs::{Scratch, study_file};
use coppice_prepare::Memo;
use coppice_proto::Client;
use coppice_study::file::{DatasetEntry, Preparation};
use coppice_study::{Learner, Study, StudyFile};

use crate::dataset_flags::DatasetFlags;
use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::note;
use crate::{changed_splits, connect, python};

#[derive(clap::Args)]
#[group(id = "input")]
pub struct Args {
    /// A study file, or data files to study on the learner's default grid
    #[arg(value_name = "STUDY.toml|FILE", required = true)]
    files: Vec<PathBuf>,
    /// The study's name [default: the study file's `name`, or that of the first data file]
    #[arg(long)]
    name: Option<String>,
    /// For data files: xgboost, catboost, hist_gradient_boosting, random_forest or extra_trees [default: lightgbm]
    #[arg(long, value_name = "NAME")]
    learner: Option<Learner>,
    #[command(flatten)]
    python: python::Args,
    #[command(flatten)]
    dataset: DatasetFlags,
}

/// A checked study file, and the folder that its paths start from.
pub struct Input {
    pub file: StudyFile,
    /// As the user wrote it. `None` where data files stand in its place.
    pub text: Option<String>,
    pub base: PathBuf,
    /// Leave the datasets' notices to `study.json` and the report.
    pub quiet: bool,
    pub python: python::Args,
}

pub struct Prepared {
    pub study: Study,
    /// Holds each split under its hash, unless the coordinator has them all.
    pub spool: Scratch,
}

impl Args {
    pub fn read(&self) -> Outcome<Input> {
        let is_study =
            |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let mut input = match &self.files[..] {
            [path] if is_study(path) && self.learner.is_some() => {
                return Err(Failure::bad_input(format!(
                    "--learner is for data files; set `learner` in {}",
                    path.display()
                )));
            }
            _ if matches!(self.learner, Some(Learner::Own(_))) => {
                return Err(Failure::bad_input(
                    "your own learner needs a study file, with its parameters under [space]",
                ));
            }
            [path] if is_study(path) && self.dataset == DatasetFlags::default() => Input::read(path)?,
            [path] if is_study(path) => {
                return Err(Failure::bad_input(format!(
                    "flags such as --target are for data files; set them under [[datasets]] in {}",
                    path.display()
                )));
            }
            paths if paths.iter().any(is_study) => {
                return Err(Failure::bad_input("give either one study file or data files, and nothing beside them"));
            }
            paths => {
                let name = paths.first().map(|path| coppice_read::sources::dataset_name(path)).unwrap_or_default();
                // A glob takes the files that suit one task, and skips the rest.
                let entry = |path: &PathBuf| {
                    let entry = self.dataset.entry(path);
                    DatasetEntry { infer_task: entry.infer_task && path.exists(), ..entry }
                };
                let entries = paths.iter().map(entry).collect();
                Input {
                    file: StudyFile {
                        preparation: self.dataset.preparation,
                        ..StudyFile::new(name.chars().take(100).collect(), entries)
                            .with_learner(self.learner.clone().unwrap_or_default())
                    },
                    text: None,
                    base: PathBuf::new(),
                    quiet: false,
                    python: python::Args::default(),
                }
            }
        };
        input.file.name = self.name.clone().unwrap_or(input.file.name);
        Study::check_name(&input.file.name).context("give another --name").bad_input()?;
        self.python.pin_versions(&mut input.file)?;
        Ok(Input { python: self.python.clone(), ..input })
    }
}

impl Input {
    fn read(path: &Path) -> Outcome<Self> {
        let unreadable =
            || format!("cannot read {} as UTF-8 text (`coppice init` writes a study file)", path.display());
        let text = std::fs::read_to_string(path).with_context(unreadable).bad_input()?;
        let file =
            StudyFile::parse(&text).map_err(|error| Failure::bad_input(format!("{}, {error}", path.display())))?;
        for warning in &file.warnings {
            note(format_args!("warning: {warning}"));
        }
        Ok(Self {
            file,
            text: Some(text),
            base: path.parent().unwrap_or(Path::new("")).to_owned(),
            quiet: false,
            python: python::Args::default(),
        })
    }

    /// Unless the study names a preparation, it takes that of the stored study of its name, and so keeps its results.
    pub async fn resuming(mut self, client: &Client) -> Self {
        if self.file.preparation.is_none()
            && let Some(stored) = changed_splits::stored(client, &self.file.name).await
            && stored.preparation == Preparation::Thesis
        {
            note(
                "this study was made with the thesis's preparation, and goes on with it; its scores can flatter (`preparation`)",
            );
            self.file.preparation = Some(stored.preparation);
        }
        self
    }

    /// Leaves the study file in the output folder, so that it can be run again from there.
    pub fn copy_to(&self, out: &Path) -> Outcome {
        let text = self.text.clone().map_or_else(|| study_file::text_of(&self.file), Ok)?;
        if !study_file::copy(&text, &self.file.name, &self.base, out)? {
            note(format_args!("warning: {} is another study file of yours, and stays", out.join(STUDY_FILE).display()));
        }
        Ok(())
    }

    /// Reads and splits every dataset, into a temporary folder inside `scratch`. Shows what was guessed or dropped.
    pub fn prepare(&self, scratch: &Path) -> Outcome<Prepared> {
        let spool = Scratch::new_in(scratch).with_context(|| format!("cannot write in {}", scratch.display()))?;
        let study = match coppice_prepare::prepare_study(&self.file, &self.base, spool.path(), &mut |line| note(line)) {
            Err(error) if error.is_bad_input() => Err(error).bad_input(),
            other => other.map_err(Failure::from),
        }?;
        self.present(study, spool)
    }

    /// [`Self::prepare`], unless `memo` shows that nothing has changed and the coordinator still has the splits.
    pub async fn prepare_for(&self, client: &Client, memo: &Memo<'_>, scratch: &Path) -> Outcome<Prepared> {
        if let Some(study) = memo.recall()
            && client.holds_splits(&study).await.map_err(connect::failure)?
        {
            note("the study and its data files are unchanged, so they are not prepared again");
            return self.present(study, Scratch::new_in(scratch)?);
        }
        self.prepare(scratch).inspect(|prepared| memo.keep(&prepared.study))
    }

    /// The memo that `submit` keeps of this study, in the user's cache.
    pub fn cached_memo(&self) -> Option<Memo<'_>> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
        let path = Memo::path_in(&caches.join("coppice/studies"), &self.file, &self.base);
        Some(Memo::new(path, &self.file, &self.base))
    }

    fn present(&self, study: Study, spool: Scratch) -> Outcome<Prepared> {
        for dataset in study.datasets.iter().filter(|_| !self.quiet) {
            dataset.notices.iter().for_each(|notice| note(notice.about(&dataset.name)));
        }
        for skipped in &study.skipped {
            note(format_args!("warning: skipped {}: {}", skipped.name, skipped.reason));
        }
        study.check().bad_input()?;
        study.check_settings().bad_input()?;
        study.idle_settings().iter().for_each(|idle| note(format_args!("warning: {idle}")));
        Ok(Prepared { study, spool })
    }
}
