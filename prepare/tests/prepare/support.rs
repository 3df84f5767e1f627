//! Shorthand for the tests. `keys` is always the inside of a `[[datasets]]` entry.

use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use coppice_prepare::{Encoding, LoadedDataset, NewRows, Reading};
use coppice_read::{Cell, Input, Table, read_table};
use coppice_study::file::DatasetEntry;
use coppice_study::{Notice, SplitHash, StudyFile, Task};

pub fn entry(keys: &str) -> DatasetEntry {
    // LightGBM is refused for a survival task.
    let learner = if keys.contains("survival") { "xgboost" } else { "lightgbm" };
    StudyFile::parse(&format!("name = 't'\nlearner = '{learner}'\n[[datasets]]\npath = 't'\n{keys}"))
        .unwrap()
        .datasets
        .remove(0)
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../read/tests/fixtures").join(name)
}

pub fn table(bytes: impl AsRef<[u8]>, keys: &str) -> Table {
    read_table(Input::Bytes(bytes.as_ref()), &entry(keys)).unwrap()
}

/// A column on one line, with `?` for missing and text in quotes.
pub fn column(table: &Table, index: usize) -> String {
    let spell = |cell: &Cell| match cell {
        Cell::Missing => "?".to_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => format!("{text:?}"),
    };
    table.cells(index).unwrap().iter().map(spell).collect::<Vec<_>>().join(" ")
}

pub fn try_load(bytes: impl AsRef<[u8]>, keys: &str) -> Result<LoadedDataset, String> {
    let table = read_table(Input::Bytes(bytes.as_ref()), &entry(keys)).map_err(|problem| problem.to_string())?;
    LoadedDataset::from_table(table, "t", &entry(keys), Task::Binary).map_err(|error| error.to_string())
}

#[track_caller]
pub fn load(bytes: impl AsRef<[u8]>, keys: &str) -> LoadedDataset {
    try_load(bytes, keys).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in: {text}");
}

#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, keys: &str, parts: &[&str]) {
    assert_says(&try_load(bytes, keys).map(drop).unwrap_err(), parts);
}

#[track_caller]
pub fn assert_notice(notices: &[impl ToString], parts: &[&str]) {
    let notices = Vec::from_iter(notices.iter().map(ToString::to_string));
    assert!(
        notices.iter().any(|notice| parts.iter().all(|part| notice.contains(part))),
        "no {parts:?} in {notices:#?}"
    );
}

/// The matrix of a few new rows, and the notices about them.
pub fn new_matrix(bytes: impl AsRef<[u8]>, model: (&Encoding, &Reading)) -> Result<(Vec<f64>, Vec<Notice>), String> {
    let mut matrix = Vec::new();
    let notices = NewRows::read(Input::Bytes(bytes.as_ref()), &entry(""), model, &mut |new| {
        matrix = model.0.recipe().matrix(&Vec::from_iter(&new.columns), &Vec::from_iter(0..new.rows as u32));
        std::ops::ControlFlow::Continue(())
    });
    notices.map(|notices| (matrix, notices)).map_err(|problem| problem.to_string())
}

pub fn features(dataset: &LoadedDataset) -> Vec<&str> {
    dataset.profile.columns.iter().map(|column| column.name.as_str()).collect()
}

/// Everything that results and clusters depend on.
pub fn essence(dataset: &LoadedDataset) -> (SplitHash, Vec<f64>) {
    let hash = dataset.validation_split(42).unwrap().write(std::io::sink()).unwrap().hash;
    (hash, dataset.profile.characteristics.values().copied().collect())
}

pub fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |mut text, index| {
        writeln!(text, "{}", row(index)).unwrap();
        text
    })
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}
