//! A model's folder, and reading it.

use std::path::Path;

use coppice_prepare::{Encoding, Familiar, Reading};
use coppice_study::Task;
use coppice_train::InstructionSet;
use coppice_train::model::{self, Predictor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::FitError;

pub const MODEL: &str = "model.txt";
/// Only a model of rows that come in groups or drift has one.
pub const FAMILIAR_MODEL: &str = "model-familiar.txt";
pub const ENCODING: &str = "encoding.json";
pub const PARAMS: &str = "params.json";
/// A model of release 0.1.0 has none.
pub const READING: &str = "reading.json";
/// These three are for people. A model predicts without them.
pub const PAGE: &str = "model.html";
pub const SCORES: &str = "scores.json";
pub const OUT_OF_FOLD: &str = "out-of-fold.csv";

/// What [`ENCODING`] holds.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub encoding: Encoding,
    /// A lower prediction is raised to this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_prediction: Option<f64>,
    /// The positive class is predicted where its probability is at least this. Without it, the likeliest class is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub familiar: Option<ForFamiliar>,
}

/// The rows that [`FAMILIAR_MODEL`] predicts, and how it takes them.
#[derive(Serialize, Deserialize)]
pub struct ForFamiliar {
    pub rows: Familiar,
    pub encoding: Encoding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
}

/// One LightGBM model.
pub(crate) struct Trees {
    pub predictor: Predictor,
    pub encoding: Encoding,
    pub threshold: Option<f64>,
}

pub struct Model {
    pub(crate) leading: Trees,
    pub(crate) familiar: Option<(Familiar, Trees)>,
    pub(crate) least_prediction: Option<f64>,
    pub(crate) reading: Reading,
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
    fn load(folder: &Path, name: &str, encoding: Encoding, threshold: Option<f64>) -> Result<Self, FitError> {
        let file = folder.join(name);
        let model: model::Model = read_text(&file)?.parse().map_err(|error| unreadable(&file, error))?;
        let has_classes =
            if encoding.task.has_classes() { encoding.classes.len() >= 2 } else { encoding.classes.is_empty() };
        if !encoding.is_whole() || !has_classes || (encoding.task == Task::Binary && encoding.classes.len() > 2) {
            return Err(unreadable(&folder.join(ENCODING), "its parts do not fit each other"));
        }
        let outputs = if encoding.task == Task::Multiclass { encoding.classes.len() } else { 1 };
        if (model.outputs, model.features.len()) != (outputs, encoding.sources().len()) {
            return Err(unreadable(&file, format!("it is not the model that {ENCODING} describes")));
        }
        Ok(Self { predictor: Predictor::new(InstructionSet::fastest(), model), encoding, threshold })
    }
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self, FitError> {
        let Stored { encoding, least_prediction, threshold, familiar } = read_json(&folder.join(ENCODING))?;
        let shape = |encoding: &Encoding| (encoding.task, encoding.classes.len(), encoding.features.len());
        if familiar.as_ref().is_some_and(|familiar| shape(&familiar.encoding) != shape(&encoding)) {
            return Err(unreadable(&folder.join(ENCODING), "its parts do not fit each other"));
        }
        let familiar = familiar.map(|ForFamiliar { rows, encoding, threshold }| {
            Trees::load(folder, FAMILIAR_MODEL, encoding, threshold).map(|trees| (rows, trees))
        });
        let reading = folder.join(READING);
        Ok(Self {
            leading: Trees::load(folder, MODEL, encoding, threshold)?,
            familiar: familiar.transpose()?,
            least_prediction,
            reading: if reading.exists() { read_json(&reading)? } else { Reading::default() },
        })
    }

    /// The classes as the training file spelt them.
    pub(crate) fn labels(&self) -> &[String] {
        let classes = &self.leading.encoding.classes;
        if self.reading.labels.len() == classes.len() { &self.reading.labels } else { classes }
    }
}
