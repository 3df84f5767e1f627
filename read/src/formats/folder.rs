//! A folder of part files, as Spark, Dask, DuckDB and pyarrow write one table.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use coppice_study::file::DatasetEntry;
use percent_encoding::percent_decode_str;
use tempfile::NamedTempFile;

use super::batches::Batches;
use super::file::read_file;
use super::format::{self, Container};
use super::input::{Input, no_scratch};
use super::untyped;
use crate::error::{Problem, Result, counted, listed, quoted};
use crate::loss;
use crate::precedent::Precedent;
use crate::table::{Column, Origin, Table};
use crate::text::lines::unreadable;
use crate::values::{Categories, MISSING, Values};

/// How Hive spells a missing value in a folder's name.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";
/// Formats in which a log says which of the files count.
const LOGS: [(&str, &str); 2] = [("_delta_log", "Delta Lake"), (".hoodie", "Apache Hudi")];
/// Ends a loop of symbolic links.
const DEEPEST: usize = 16;

struct Part {
    path: PathBuf,
    /// The columns and values that the folders above it name, as in `year=2024/`.
    keys: Vec<(String, String)>,
}

pub fn read(folder: &Path, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    let mut notices = Vec::new();
    if let Some((_, format)) = LOGS.iter().find(|(log, _)| folder.join(log).exists()) {
        let message =
            format!("this folder is a table of {format}, whose files also hold deleted rows; export it as Parquet");
        loss::refuse(entry, &mut notices, Problem::new(message))?;
    }
    let parts = parts_in(folder, &[])?;
    let is_parquet = |part: &Part| format::of_bytes(Input::File(&part.path)) == Ok(Container::Parquet);
    let is_named_so = |part: &Part| name_of(&part.path).split(['-', '.', '_']).any(|word| word == "part");
    let mut table = match () {
        () if parts.is_empty() => return Err(Problem::new("this is a folder with no files in it; name a file")),
        () if parts.iter().all(is_parquet) => stack(folder, &parts, entry, precedent)?,
        () if parts.iter().all(|part| part.keys.is_empty() && is_named_so(part)) => {
            read_file(Input::File(concatenate(&parts)?.path()), entry, precedent, &mut Batches::default())?
        }
        () => {
            return Err(Problem::new(
                "this is a folder, but not of one table's parts; name a file, or use a glob such as \"data/*.csv\"",
            ));
        }
    };
    table.tell(notices);
    table.note(format!("the folder's {} are read as one table", counted(parts.len(), "file")));
    Ok(table)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// In the order of their names, with `part.2` before `part.10`.
fn parts_in(folder: &Path, keys: &[(String, String)]) -> Result<Vec<Part>> {
    let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.map_err(unreadable)?;
    paths.retain(|path| !name_of(path).starts_with(['_', '.']));
    paths.sort_by_cached_key(|path| {
        let padded = |run: &str| if run.parse::<u64>().is_ok() { format!("{run:0>20}") } else { run.to_owned() };
        (String::from_iter(crate::text::date::runs(&name_of(path)).into_iter().map(padded)), path.clone())
    });
    let mut parts = Vec::new();
    for path in paths {
        match name_of(&path).split_once('=') {
            Some((key, value)) if path.is_dir() && keys.len() < DEEPEST => {
                let [key, value] = [key, value].map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
                parts.extend(parts_in(&path, &[keys, &[(key, value)]].concat())?);
            }
            _ => parts.push(Part { path, keys: keys.to_vec() }),
        }
    }
    Ok(parts)
}

/// Parts of text are joined end to end, so that each column is judged once. The reader skips repeated headers.
fn concatenate(parts: &[Part]) -> Result<NamedTempFile> {
    let mut whole = NamedTempFile::new().map_err(no_scratch)?;
    for part in parts {
        io::copy(&mut Input::File(&part.path).unpacked()?, &mut whole).map_err(unreadable)?;
        whole.write_all(b"\n").map_err(no_scratch)?;
    }
    Ok(whole)
}

fn stack(folder: &Path, parts: &[Part], entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    let mut whole = Table::default();
    for (index, part) in parts.iter().enumerate() {
        let about_part = |problem: Problem| {
            let name = part.path.strip_prefix(folder).unwrap_or(&part.path).to_string_lossy();
            Problem { message: format!("part {}: {}", quoted(&name), problem.message), ..problem }
        };
        let mut table =
            read_file(Input::File(&part.path), entry, precedent, &mut Batches::default()).map_err(about_part)?;
        let keys = part.keys.iter().filter(|(key, _)| table.names().all(|name| name != key));
        let keys: Vec<_> = keys.map(|(key, value)| constant(key, value, table.rows)).collect();
        // In front, so that the last column is still the one that the files end with.
        table.columns.splice(..0, keys);
        if index == 0 {
            whole = table;
        } else if table.columns.len() != whole.columns.len() || whole.append(table).map_err(about_part)?.is_none() {
            let message = format!(
                "its columns are not those of the first part, {}; use a glob if the files are different datasets",
                listed(whole.names())
            );
            return Err(about_part(Problem::new(message)));
        }
    }
    for (key, _) in &parts[0].keys {
        let index = whole.find("a folder", key)?;
        untyped::judge_text(&mut whole, index, entry, precedent);
    }
    Ok(whole)
}

fn constant(name: &str, value: &str, rows: usize) -> Column {
    let codes = vec![if value == NO_VALUE { MISSING } else { 0 }; rows];
    Column::new(name, Ok(Values::Categories(Categories { codes, levels: vec![value.to_owned()] })), Origin::Plain)
}
