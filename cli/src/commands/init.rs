//! `coppice init`: a commented study file to start from.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use coppice_data::{DataError, LoadedDataset, dataset_name};
use coppice_study::{Study, Task};
use toml::Value;

use crate::dataset_flags::DatasetFlags;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print};

const STUDY_FILE: &str = "study.toml";
/// A target of numbers with more distinct values than this is taken for a quantity.
const MOST_NUMBERED_CLASSES: usize = 20;

/// Hints for the first dataset: a key, and the line to show unless it is already set.
const HINTS: [(&str, &str); 7] = [
    ("target", "# target = \"class\"        # default: the last column"),
    ("task", "# task = \"binary\"         # or \"multiclass\", \"regression\""),
    ("drop", "# drop = [\"id\"]           # columns to leave out"),
    ("categorical", "# categorical = [\"zip\"]   # numbers that are really categories"),
    ("group", "# group = \"customer\"      # keep each one's rows on one side of the split"),
    ("time", "# time = \"date\"           # test on the latest rows"),
    ("weight", "# weight = \"exposure\"     # row weights"),
];

const REST: &str = r#"
# [[datasets]]
# openml = [3, 31, 1590]    # or suite = "CC18"; `coppice openml` lists more

[split]
test_fraction = 0.3
stratify = true
repeats = 1                 # more can be added later, and only the new ones are trained
# folds = 5                 # k-fold cross-validation instead of `test_fraction`

# Any LightGBM parameter: a list, or a range such as { from = 50, to = 400, count = 8 } (add scale = "log" if need be).
# Every subset of these is tried. The thesis's three make 2,646 configurations a dataset.
[space]
learning_rate = "thesis"
max_depth = "thesis"
num_estimators = "thesis"

# LightGBM settings for every model.
[fixed]
# min_data_in_leaf = 10

[analysis]
# clusters = 6              # default: one for every four datasets, up to six
"#;

/// Write a commented study.toml in this folder, for these data files
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice init churn.csv --target churned\n  coppice init data/*.csv")]
pub struct Args {
    /// Data files, or globs in quotes
    files: Vec<PathBuf>,
    #[command(flatten)]
    dataset: DatasetFlags,
}

pub fn run(args: Args) -> Outcome {
    let exists = || Failure::bad_input(format!("{STUDY_FILE} already exists; edit it, or move it away first"));
    if Path::new(STUDY_FILE).symlink_metadata().is_ok() {
        return Err(exists());
    }
    let is_glob = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
    if let Some(path) = args.files.iter().find(|path| path.to_str().is_none() || !(path.is_file() || is_glob(path))) {
        return Err(Failure::bad_input(format!("{} is not a file, or its name is not Unicode", path.display())));
    }
    let name = match args.files.as_slice() {
        [file] if file.is_file() => dataset_name(file),
        _ => dataset_name(&std::env::current_dir()?),
    };
    let mut text = format!(
        "# `coppice plan {STUDY_FILE}` says what this would train, and `coppice run {STUDY_FILE}` trains it.\n\
         # `coppice inspect FILE` shows how a file is read. Paths are relative to this file.\n\
         name = {}\nseed = 42                   # drives the splits and the analysis\n",
        Value::from(if Study::check_name(&name).is_ok() { &name } else { "study" })
    );
    let files = if args.files.is_empty() { vec![PathBuf::from("data/*.csv")] } else { args.files };
    for (index, file) in files.iter().enumerate() {
        text += &entry(file, args.dataset.clone(), index == 0)?;
    }
    text += REST;
    match File::create_new(STUDY_FILE) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists()),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .context(format!("{STUDY_FILE} cannot be written"))?,
    }
    print(format_args!("wrote {STUDY_FILE}; check it, then: coppice run {STUDY_FILE}"))
}

fn entry(path: &Path, mut flags: DatasetFlags, with_hints: bool) -> Outcome<String> {
    let mut remarks = Vec::new();
    match path.is_file().then(|| load(path, &flags)) {
        Some(Ok(dataset)) => {
            remarks.push(format!("{} rows, {} features", dataset.profile.rows, dataset.profile.columns.len()));
            remarks.extend(dataset.notices);
            flags.target = Some(dataset.target);
            flags.task = Some(dataset.task).filter(|&task| task != Task::Binary);
        }
        Some(Err(error)) => {
            note(format_args!("warning: {error}"));
            remarks.push(format!("not usable yet: {error}"));
        }
        None => {}
    }
    let is_set = |key: &str, value: &Value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Boolean(flag) => *flag || key == "header",
        _ => true,
    };
    let mut keys = toml::Table::try_from(&flags)?;
    keys.retain(|key, value| is_set(key, value));
    let mut lines = vec!["\n[[datasets]]".to_owned()];
    lines.extend(remarks.iter().map(|remark| format!("# {}", remark.replace(char::is_control, " "))));
    lines.push(format!("path = {}", Value::from(path.to_string_lossy().as_ref())));
    lines.extend(keys.iter().map(|(key, value)| format!("{key} = {value}")));
    lines.extend(
        HINTS.iter().filter(|(key, _)| with_hints && !keys.contains_key(*key)).map(|(_, hint)| (*hint).to_owned()),
    );
    Ok(lines.join("\n") + "\n")
}

/// Reads the file for the first task that its target suits, unless the flags name one.
fn load(path: &Path, flags: &DatasetFlags) -> Result<LoadedDataset, DataError> {
    let load_as = |task| LoadedDataset::load(path, &flags.entry(path), task);
    load_as(Task::Binary).or_else(|error| match load_as(Task::Multiclass) {
        Ok(dataset) if dataset.classes.len() <= MOST_NUMBERED_CLASSES => Ok(dataset),
        multiclass => load_as(Task::Regression).or(multiclass).map_err(|_| error),
    })
}
