//! `coppice init`: a commented study file to start from.

mod targets;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use coppice_prepare::Proposal;
use coppice_read::sources::dataset_name;
use coppice_study::{Study, Task};
use toml::Value;

use crate::dataset_flags::DatasetFlags;
use crate::failure::{Failure, Outcome};
use crate::table::aligned;
use crate::terminal::{note, print};

const STUDY_FILE: &str = "study.toml";

/// Hints for the first dataset: a key, and the line to show unless it is already set.
const HINTS: [(&str, &str); 7] = [
    ("target", "# target = \"class\"        # default: the last column"),
    ("task", "# task = \"binary\"         # or \"multiclass\", \"regression\""),
    ("drop", "# drop = [\"id\"]           # columns to leave out"),
    ("categorical", "# categorical = [\"zip\"]   # numbers that are really categories"),
    ("group", "# group = \"customer\"      # keep each one's rows on one side of the split"),
    ("time", "# time = \"date\"           # test on the latest rows"),
    ("weight", "# weight = \"weight\"       # row weights"),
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
#[command(
    after_help = "Examples:\n  coppice init churn.csv --target churned\n  coppice init data/*.csv\n  coppice init --targets targets.csv"
)]
pub struct Args {
    /// Data files, or globs in quotes
    files: Vec<PathBuf>,
    /// A table with the columns `file` and `target`, and perhaps `task`, `positive` and `drop` (separated by semicolons)
    #[arg(long, value_name = "TABLE")]
    targets: Option<PathBuf>,
    #[command(flatten)]
    dataset: DatasetFlags,
}

pub fn run(args: Args) -> Outcome {
    let exists = || Failure::bad_input(format!("{STUDY_FILE} already exists; edit it, or move it away first"));
    if Path::new(STUDY_FILE).symlink_metadata().is_ok() {
        return Err(exists());
    }
    let mut files: Vec<_> = args.files.iter().map(|path| (path.clone(), args.dataset.clone())).collect();
    if let Some(table) = &args.targets {
        targets::apply(table, &args.dataset, &mut files)?;
    }
    let is_glob = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
    if let Some((path, _)) = files.iter().find(|(path, _)| path.to_str().is_none() || !(path.exists() || is_glob(path)))
    {
        return Err(Failure::bad_input(format!("{} is not a file, or its name is not Unicode", path.display())));
    }
    let name = match files.as_slice() {
        [(file, _)] if file.exists() => dataset_name(file),
        _ => dataset_name(&std::env::current_dir()?),
    };
    let mut text = format!(
        "# `coppice plan {STUDY_FILE}` says what this would train, and `coppice run {STUDY_FILE}` trains it.\n\
         # `coppice inspect FILE` shows how a file is read. Paths are relative to this file.\n\
         name = {}\nseed = 42                   # drives the splits and the analysis\n",
        Value::from(if Study::check_name(&name).is_ok() { &name } else { "study" })
    );
    if files.is_empty() {
        files.push((PathBuf::from("data/*.csv"), args.dataset));
    }
    let mut overview = vec![["file", "target", "task", "values", "why this target"].map(str::to_owned)];
    for (index, (path, mut flags)) in files.into_iter().enumerate() {
        let remarks = examine(&path, &mut flags, &mut overview);
        text += &entry(&path, &flags, &remarks, index == 0)?;
    }
    text += REST;
    match File::create_new(STUDY_FILE) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists()),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .context(format!("{STUDY_FILE} cannot be written"))?,
    }
    if overview.len() > 1 {
        print(format_args!("{}\n", aligned(&overview, 5)))?;
    }
    print(format_args!("wrote {STUDY_FILE}; check each `target` and `task`, then: coppice run {STUDY_FILE}"))
}

/// Fills in the file's target and task, adds its row to the overview, and gives the remarks for its entry.
fn examine(path: &Path, flags: &mut DatasetFlags, overview: &mut Vec<[String; 5]>) -> Vec<String> {
    let file = path.display().to_string();
    let mut unread = |why: &str| overview.push([&file, "?", "?", "", why].map(str::to_owned));
    if !path.exists() {
        unread(if flags.target.is_some() { "as given" } else { "the last column of each file that matches" });
        return Vec::new();
    }
    let Proposal { dataset, reason, is_task_doubtful } = match Proposal::new(path, &flags.entry(path)) {
        Ok(proposal) => proposal,
        Err(error) => {
            note(format_args!("warning: {error}"));
            unread("not usable yet");
            return vec![format!("not usable yet: {error}")];
        }
    };
    dataset.warnings().for_each(|warning| note(warning.about(&file)));
    let values = match dataset.classes.as_slice() {
        [] => "numbers".to_owned(),
        [negative, positive] => format!("{positive:?} against {negative:?}"),
        classes => format!("{} classes", classes.len()),
    };
    let task = format!("{}{}", dataset.task, if is_task_doubtful { " (a guess)" } else { "" });
    overview.push([file, format!("{:?}", dataset.target), task, values, reason.to_owned()]);
    flags.target = Some(dataset.target);
    flags.task = Some(dataset.task).filter(|&task| task != Task::Binary);
    let size = format!("{} rows, {} features", dataset.profile.rows, dataset.profile.columns.len());
    [size].into_iter().chain(dataset.notices.iter().map(ToString::to_string)).collect()
}

fn entry(path: &Path, flags: &DatasetFlags, remarks: &[String], with_hints: bool) -> Outcome<String> {
    let is_set = |key: &str, value: &Value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Boolean(flag) => *flag || key == "header",
        _ => true,
    };
    let mut keys = toml::Table::try_from(flags)?;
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
