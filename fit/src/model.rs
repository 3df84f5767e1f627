//! A model's folder, and predicting from it.

use std::path::{Path, PathBuf};

use coppice_prepare::{Encoding, NewRows, Reading};
use coppice_study::file::DatasetEntry;
use coppice_study::{Column, Frame, Notice, Task};
use serde::de::DeserializeOwned;

use crate::{FitError, process};

pub const MODEL: &str = "model.txt";
pub const ENCODING: &str = "encoding.json";
pub const PARAMS: &str = "params.json";
/// A model of release 0.1.0 has none.
pub const READING: &str = "reading.json";

pub struct Model {
    file: PathBuf,
    text: String,
    encoding: Encoding,
    reading: Reading,
}

pub struct Predictions {
    /// The kept columns, `prediction`, and a `p_CLASS` for each class.
    pub table: Frame,
    pub notices: Vec<Notice>,
}

fn unreadable(path: &Path, cause: impl ToString) -> FitError {
    FitError::UnreadableModel { path: path.to_owned(), cause: cause.to_string() }
}

fn read_text(path: &Path) -> Result<String, FitError> {
    std::fs::read_to_string(path).map_err(|error| unreadable(path, error))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, FitError> {
    serde_json::from_str(&read_text(path)?).map_err(|error| unreadable(path, error))
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self, FitError> {
        let (file, reading) = (folder.join(MODEL), folder.join(READING));
        // LightGBM finds its trees by their sizes in bytes, which git and editors on Windows change.
        let text = read_text(&file)?.replace("\r\n", "\n");
        if !text.contains("\nend of trees\n") {
            return Err(unreadable(&file, "it is not a whole LightGBM model"));
        }
        let reading = if reading.exists() { read_json(&reading)? } else { Reading::default() };
        Ok(Self { file, text, encoding: read_json(&folder.join(ENCODING))?, reading })
    }

    /// The classes as the training file spelt them.
    fn labels(&self) -> &[String] {
        let is_whole = self.reading.labels.len() == self.encoding.classes.len();
        if is_whole { &self.reading.labels } else { &self.encoding.classes }
    }

    /// `stated` has the keys that the user gave for this file. Its `keep` names columns to copy into the table.
    pub fn predict(&self, path: &Path, stated: &DatasetEntry) -> Result<Predictions, FitError> {
        let NewRows { part, kept, notices } = NewRows::read(path, stated, &self.encoding, &self.reading)?;
        let rows = part.rows();
        let predicted = match rows {
            0 => Vec::new(),
            _ => process::predict(self.text.clone(), part).map_err(|error| match error {
                FitError::Refused(cause) => unreadable(&self.file, cause),
                FitError::Died(status) => unreadable(&self.file, format!("LightGBM ended on it with {status}")),
                other => other,
            })?,
        };
        let mut columns = Vec::from_iter(kept.into_iter().map(|(name, cells)| (name, Column::Text(cells))));
        for (name, column) in self.columns(rows, predicted)? {
            if columns.iter().any(|(kept, _)| *kept == name) {
                return Err(FitError::SameColumn(name));
            }
            columns.push((name, column));
        }
        Ok(Predictions { table: Frame { columns }, notices })
    }

    fn columns(&self, rows: usize, mut predicted: Vec<f64>) -> Result<Vec<(String, Column)>, FitError> {
        let (task, labels) = (self.encoding.task, self.labels());
        if task == Task::Binary {
            predicted = predicted.iter().map(|positive| 1.0 - positive).chain(predicted.iter().copied()).collect();
        }
        if predicted.len() != rows * if task == Task::Regression { 1 } else { labels.len() } {
            return Err(unreadable(&self.file, format!("it is not the model that {ENCODING} describes")));
        }
        if task == Task::Regression {
            let values = predicted.iter().map(|value| value + self.reading.target_offset);
            return Ok(vec![("prediction".to_owned(), Column::Float(values.collect()))]);
        }
        let of_class = |class: usize| &predicted[class * rows..][..rows];
        let likeliest = |row: usize| {
            // Of equal probabilities, the first class's wins.
            let best = (0..labels.len()).rev().max_by(|&a, &b| of_class(a)[row].total_cmp(&of_class(b)[row]));
            best.map(|class| labels[class].clone())
        };
        let probabilities = labels
            .iter()
            .enumerate()
            .map(|(class, label)| (format!("p_{label}"), Column::Float(of_class(class).to_vec())));
        let prediction = ("prediction".to_owned(), Column::Text((0..rows).map(likeliest).collect()));
        Ok([prediction].into_iter().chain(probabilities).collect())
    }
}
