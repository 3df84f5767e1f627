//! `init --targets`: a table of files and their targets.

use std::path::{Path, PathBuf};

use coppice_read::{Cell, Input, Table, read_table};
use coppice_study::file::DatasetEntry;

use crate::dataset_flags::{DatasetFlags, keyword};
use crate::failure::{Failure, Outcome};

const FILE: [&str; 2] = ["file", "path"];
const TARGET: [&str; 1] = ["target"];
const TASK: [&str; 1] = ["task"];
const POSITIVE: [&str; 1] = ["positive"];
const DROP: [&str; 2] = ["drop", "drop_columns"];

/// Gives each of `files` its row's settings. With no files, those of the table are taken.
pub fn apply(path: &Path, shared: &DatasetFlags, files: &mut Vec<(PathBuf, DatasetFlags)>) -> Outcome {
    let refuse = |why: String| Failure::bad_input(format!("{}: {why}", path.display()));
    let labels = [&FILE[..], &TARGET, &TASK, &POSITIVE, &DROP].concat().into_iter().map(str::to_owned).collect();
    let entry = DatasetEntry { header: Some(true), categorical: labels, ..DatasetEntry::default() };
    let table = read_table(Input::File(path), &entry).map_err(|problem| refuse(problem.to_string()))?;
    let (Some(names), Some(targets)) = (column(&table, &FILE), column(&table, &TARGET)) else {
        return Err(refuse("a table of targets needs the columns `file` and `target`".to_owned()));
    };
    let [tasks, positives, drops] =
        [&TASK[..], &POSITIVE, &DROP].map(|names| column(&table, names).unwrap_or_else(|| vec![None; table.rows]));
    let takes_all = files.is_empty();
    for (row, name) in names.iter().enumerate() {
        let name = name.as_ref().ok_or_else(|| refuse(format!("row {} names no file", row + 1)))?;
        let mut flags = shared.clone();
        flags.target = targets[row].clone().or(flags.target);
        flags.positive = positives[row].clone().or(flags.positive);
        flags.task = tasks[row].as_deref().map(keyword).transpose().map_err(refuse)?.or(flags.task);
        flags.drop.extend(drops[row].iter().flat_map(|names| names.split(';')).map(|name| name.trim().to_owned()));
        let beside_table = path.with_file_name(name);
        if takes_all {
            files.push((if beside_table.exists() { beside_table } else { name.into() }, flags));
        } else {
            let matching = files.iter_mut().filter(|(file, _)| file.ends_with(name.trim_start_matches("./")));
            matching.for_each(|(_, given)| *given = flags.clone());
        }
    }
    Ok(())
}

fn column(table: &Table, names: &[&str]) -> Option<Vec<Option<String>>> {
    let index = table.names().position(|name| names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)))?;
    let spell = |cell| match cell {
        Cell::Missing => None,
        Cell::Number(number) => Some(number.to_string()),
        Cell::Text(text) => Some(text.to_owned()),
    };
    Some(table.cells(index).ok()?.into_iter().map(spell).collect())
}
