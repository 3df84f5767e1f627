//! Zip archives: a workbook, or a wrapping around one table.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use tempfile::NamedTempFile;
use zip::ZipArchive;

use super::format::refuse;
use super::guard::damaged;
use super::input::{Bounded, Input, no_scratch};
use crate::error::{Problem, Result, listed};
use crate::limits;
use crate::sources::{dataset_name, has_data_extension};

/// Where an entry's time and date stand in its local header, and in the central directory.
const LOCAL_TIME: u64 = 10;
const CENTRAL_TIME: u64 = 12;
const DOCUMENTS: [&str; 4] = ["readme", "license", "licence", "citation"];

pub enum Contents {
    Xlsx(File),
    Ods(File),
    /// Unpacked, with its name in the archive.
    Table(NamedTempFile, String),
}

pub fn open(input: Input) -> Result<Contents> {
    let file = input.scratch_copy()?;
    let mut archive = ZipArchive::new(BufReader::new(&file)).map_err(broken)?;
    reconcile_times(&archive, &file)?;
    let has = |name: &str| archive.index_for_name(name).is_some();
    match () {
        () if has("xl/workbook.bin") => return refuse("a binary workbook (xlsb)"),
        () if has("word/document.xml") => return refuse("a Word document"),
        () if has("Index/Document.iwa") => return refuse("an Apple Numbers file"),
        () if has("[Content_Types].xml") => return check_size(archive).map(|()| Contents::Xlsx(file)),
        () if has("content.xml") => return check_size(archive).map(|()| Contents::Ods(file)),
        () => {}
    }
    let name = only_table(archive.file_names().flatten().map(Into::into).collect())?;
    let file_name = Path::new(&name).file_name().unwrap_or_default().to_string_lossy();
    // The reader looks at the extension where the contents leave a doubt.
    let extension = file_name.strip_prefix(&dataset_name(Path::new(&name))).unwrap_or_default();
    let mut table = NamedTempFile::with_suffix(extension).map_err(no_scratch)?;
    io::copy(&mut Bounded::new(archive.by_name(&name).map_err(broken)?), &mut table).map_err(broken)?;
    Ok(Contents::Table(table, name))
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    damaged("zip or xlsx", cause)
}

/// Unpacks every part once, because the sizes that an archive declares can be false.
fn check_size(mut archive: ZipArchive<BufReader<&File>>) -> Result<()> {
    let mut left = limits::WORKBOOK_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(broken)?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(broken)?,
        };
        let limit = limits::WORKBOOK_BYTES >> 30;
        let too_large =
            || Problem::new(format!("the workbook unpacks to more than the limit of {limit} GiB; save it as CSV"));
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

/// Some writers give an entry two different times, which the `zip` crate takes for damage and other readers ignore.
fn reconcile_times(archive: &ZipArchive<BufReader<&File>>, file: &File) -> Result<()> {
    for index in 0..archive.len() {
        let (entry, mut time) = (archive.by_index_data(index).map_err(broken)?, [0; 4]);
        file.read_exact_at(&mut time, entry.central_header_start().saturating_add(CENTRAL_TIME)).map_err(broken)?;
        if entry.header_start() < entry.central_header_start() {
            file.write_all_at(&time, entry.header_start() + LOCAL_TIME).map_err(no_scratch)?;
        }
    }
    Ok(())
}

fn only_table(mut names: Vec<String>) -> Result<String> {
    let is_hidden = |part: &str| part.is_empty() || part == "__MACOSX" || (part.starts_with('.') && part != ".");
    names.retain(|name| !name.split('/').any(is_hidden));
    let is_table = |name: &&String| {
        let stem = dataset_name(Path::new(name)).to_lowercase();
        names.len() == 1 || (has_data_extension(Path::new(name)) && !DOCUMENTS.contains(&stem.as_str()))
    };
    match Vec::from_iter(names.iter().filter(is_table)).as_slice() {
        [table] => Ok((*table).clone()),
        [] => Err(Problem::new("this zip archive holds no table and is no workbook")),
        several => Err(Problem::new(format!(
            "this zip archive holds several tables, {}; unpack it, and name one",
            listed(several)
        ))),
    }
}
