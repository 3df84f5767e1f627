//! A best guess at a file's target and task, for a person to check.

use std::path::Path;

use coppice_read::{DataError, Input, Result, Table, Unit, Values, read_table, same_name};
use coppice_study::Task;
use coppice_study::file::DatasetEntry;

use crate::roles::Roles;
use crate::{LoadedDataset, task};

const TARGET_NAMES: [&str; 6] = ["target", "class", "label", "outcome", "response", "y"];

pub struct Proposal {
    pub dataset: LoadedDataset,
    /// Why this column is the target, as a phrase.
    pub reason: &'static str,
    /// The target could be classes or a quantity.
    pub is_task_doubtful: bool,
}

impl Proposal {
    /// Guesses whichever of `target` and `task` the entry leaves open.
    pub fn new(path: &Path, entry: &DatasetEntry) -> Result<Self, DataError> {
        Self::guess(path, entry.clone()).map_err(|problem| problem.of(path.display()))
    }

    fn guess(path: &Path, mut entry: DatasetEntry) -> Result<Self> {
        let mut table = read_table(Input::File(path), &entry)?;
        let mut reason = if entry.target.is_some() { "as given" } else { "only because it is last" };
        if let (None, Some(name)) = (&entry.target, named_as_target(&table, &entry)) {
            (entry.target, reason) = (Some(name), "by its name");
        }
        let mut is_task_doubtful = false;
        if entry.task.is_none() && entry.infer_task {
            let told = table.notices.len();
            let target = Roles::assign(&mut table, &entry)
                .ok()
                .filter(|roles| roles.implied_task().is_none())
                .map(|roles| roles.target);
            // Building the dataset assigns the roles again, and says what is wrong with them.
            table.notices.truncate(told);
            if let Some(target) =
                target.map(|index| &table.columns[index]).filter(|column| task::infer(column).is_none())
            {
                let is_time = matches!(target.values, Ok(Values::Numbers(_, Unit::Seconds)));
                (entry.task, is_task_doubtful) =
                    (Some(if is_time { Task::Regression } else { Task::Multiclass }), true);
            }
        }
        let dataset = LoadedDataset::build(table, &path.display().to_string(), &entry, Task::Binary)?;
        Ok(Self { dataset, reason, is_task_doubtful })
    }
}

/// The column with the most telling of the usual names. Beside an `x`, a `y` is a coordinate.
fn named_as_target(table: &Table, entry: &DatasetEntry) -> Option<String> {
    let roles =
        [&entry.group, &entry.time, &entry.split_column, &entry.weight, &entry.exposure, &entry.query, &entry.event]
            .into_iter()
            .flatten()
            .chain(&entry.drop);
    let is_free = |name: &&str| !roles.clone().any(|taken| same_name(taken, name));
    let find = |wanted: &str| table.names().filter(is_free).find(|name| same_name(name, wanted));
    let last =
        table.names().filter(is_free).last().filter(|last| TARGET_NAMES.iter().any(|name| same_name(name, last)));
    let mut names = TARGET_NAMES.into_iter().filter(|&name| name != "y" || find("x").is_none());
    last.or_else(|| names.find_map(find)).map(str::to_owned)
}
