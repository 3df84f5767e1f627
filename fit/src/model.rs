//! A model's folder, and predicting from it.

use std::path::{Path, PathBuf};

use coppice_prepare::{Encoding, Familiar, NewRows, Reading, STAND_INS};
use coppice_study::file::DatasetEntry;
use coppice_study::{Column, Frame, Notice, Part, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::FitError;
use crate::process;

pub const MODEL: &str = "model.txt";
/// Only a model of rows that come in groups or drift has one.
pub const FAMILIAR_MODEL: &str = "model-familiar.txt";
pub const ENCODING: &str = "encoding.json";
pub const PARAMS: &str = "params.json";
/// A model of release 0.1.0 has none.
pub const READING: &str = "reading.json";

/// Rows with stand-ins are predicted about this many cells at a time.
const CELLS_AT_ONCE: usize = 20_000_000;

/// What [`ENCODING`] holds.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub encoding: Encoding,
    /// A lower prediction is raised to this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_prediction: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub familiar: Option<ForFamiliar>,
}

/// The rows that [`FAMILIAR_MODEL`] predicts, and how it takes them.
#[derive(Serialize, Deserialize)]
pub struct ForFamiliar {
    pub rows: Familiar,
    pub encoding: Encoding,
}

/// One LightGBM model.
struct Trees {
    file: PathBuf,
    text: String,
    encoding: Encoding,
}

pub struct Model {
    leading: Trees,
    familiar: Option<(Familiar, Trees)>,
    least_prediction: Option<f64>,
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

impl Trees {
    fn load(folder: &Path, name: &str, encoding: Encoding) -> Result<Self, FitError> {
        let file = folder.join(name);
        // LightGBM finds its trees by their sizes in bytes, which git and editors on Windows change.
        let text = read_text(&file)?.replace("\r\n", "\n");
        if !text.contains("\nend of trees\n") {
            return Err(unreadable(&file, "it is not a whole LightGBM model"));
        }
        if !encoding.is_whole() {
            return Err(unreadable(&folder.join(ENCODING), "its parts do not fit each other"));
        }
        Ok(Self { file, text, encoding })
    }

    fn outputs(&self) -> usize {
        if self.encoding.task == Task::Multiclass { self.encoding.classes.len() } else { 1 }
    }

    /// Writes the predictions of `rows` into those of all rows, which are a list for each output.
    fn predict(&self, new: &NewRows, rows: &[u32], outputs: &mut [Vec<f64>]) -> Result<(), FitError> {
        let (recipe, columns) = (self.encoding.recipe(), Vec::from_iter(&new.columns));
        let mut predict = |rows: &[u32], values: Vec<f64>, times: usize| {
            let predicted = self.ask(Part { values, labels: vec![0.0; rows.len() * times], weights: None })?;
            for (output, predicted) in outputs.iter_mut().zip(predicted.chunks(rows.len() * times)) {
                for (&row, each) in rows.iter().zip(predicted.chunks(times)) {
                    output[row as usize] = each.iter().sum::<f64>() / times as f64;
                }
            }
            Ok(())
        };
        let (unknown, known) = recipe.by_unknowns(&columns, rows);
        if !known.is_empty() {
            predict(&known, recipe.matrix(&columns, &known), 1)?;
        }
        let mut batches = unknown.chunks(CELLS_AT_ONCE.div_ceil(STAND_INS * columns.len().max(self.outputs()).max(1)));
        batches.try_for_each(|rows| predict(rows, recipe.matrix_of_stand_ins(&columns, rows), STAND_INS))
    }

    /// Class-major.
    fn ask(&self, part: Part) -> Result<Vec<f64>, FitError> {
        let expected = part.rows() * self.outputs();
        match process::predict(self.text.clone(), part) {
            Ok(predicted) if predicted.len() == expected => Ok(predicted),
            Ok(_) => Err(unreadable(&self.file, format!("it is not the model that {ENCODING} describes"))),
            Err(FitError::Refused(cause)) => Err(unreadable(&self.file, cause)),
            Err(FitError::Died(exit)) => Err(unreadable(&self.file, format!("on it, LightGBM {exit}"))),
            Err(other) => Err(other),
        }
    }
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self, FitError> {
        let Stored { encoding, least_prediction, familiar } = read_json(&folder.join(ENCODING))?;
        if encoding.task != Task::Regression && encoding.classes.len() < 2 {
            return Err(unreadable(&folder.join(ENCODING), "it has too few classes"));
        }
        let familiar = familiar
            .map(|familiar| Trees::load(folder, FAMILIAR_MODEL, familiar.encoding).map(|trees| (familiar.rows, trees)));
        let reading = folder.join(READING);
        Ok(Self {
            leading: Trees::load(folder, MODEL, encoding)?,
            familiar: familiar.transpose()?,
            least_prediction,
            reading: if reading.exists() { read_json(&reading)? } else { Reading::default() },
        })
    }

    /// The classes as the training file spelt them.
    fn labels(&self) -> &[String] {
        let classes = &self.leading.encoding.classes;
        if self.reading.labels.len() == classes.len() { &self.reading.labels } else { classes }
    }

    /// `stated` has the keys that the user gave for this file. Its `keep` names columns to copy into the table.
    pub fn predict(&self, path: &Path, stated: &DatasetEntry) -> Result<Predictions, FitError> {
        let new = NewRows::read(path, stated, &self.leading.encoding, &self.reading)?;
        let mut outputs = vec![vec![0.0; new.rows]; self.leading.outputs()];
        let mut rows = Vec::from_iter(0..new.rows as u32);
        if let Some((familiar, trees)) = &self.familiar {
            let familiar_rows: Vec<u32>;
            (familiar_rows, rows) =
                rows.iter().partition(|&&row| new.is_familiar(row as usize, familiar, &trees.encoding));
            trees.predict(&new, &familiar_rows, &mut outputs)?;
        }
        self.leading.predict(&new, &rows, &mut outputs)?;
        let mut columns = Vec::from_iter(new.kept.into_iter().map(|(name, cells)| (name, Column::Text(cells))));
        for (name, column) in self.columns(new.rows, outputs) {
            if columns.iter().any(|(kept, _)| *kept == name) {
                return Err(FitError::SameColumn(name));
            }
            columns.push((name, column));
        }
        Ok(Predictions { table: Frame { columns }, notices: new.notices })
    }

    fn columns(&self, rows: usize, mut outputs: Vec<Vec<f64>>) -> Vec<(String, Column)> {
        match self.leading.encoding.task {
            Task::Regression => {
                let least = self.least_prediction.unwrap_or(f64::MIN);
                let values = outputs[0].iter().map(|value| (value + self.reading.target_offset).max(least));
                return vec![("prediction".to_owned(), Column::Float(values.collect()))];
            }
            Task::Binary => outputs.insert(0, outputs[0].iter().map(|positive| 1.0 - positive).collect()),
            Task::Multiclass => {}
        }
        let classes = || self.labels().iter().zip(&outputs);
        let likeliest = |row: usize| {
            // Of equal probabilities, the first class's wins.
            classes().rev().max_by(|(_, a), (_, b)| a[row].total_cmp(&b[row])).map(|(label, _)| label.clone())
        };
        let probabilities = classes().map(|(label, of_class)| (format!("p_{label}"), Column::Float(of_class.clone())));
        let prediction = ("prediction".to_owned(), Column::Text((0..rows).map(likeliest).collect()));
        [prediction].into_iter().chain(probabilities).collect()
    }
}
