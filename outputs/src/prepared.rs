//! `prepared/DATASET/REPEAT/` in an output folder: exactly what the learner saw.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use coppice_study::{Dataset, Part, Split, SplitHash, Study};

use crate::error::{OutputError, Result};
use crate::folder::{ledger, write};
use crate::names::{PREPARED, SPLIT_HASH, SPLIT_PARAMS};
use crate::parquet::write_matrix;

const PARTS: [&str; 3] = ["train", "test", "valid"];

/// Where one split of a study goes.
pub struct SplitFolder<'a> {
    pub hash: &'a SplitHash,
    dataset: &'a Dataset,
    /// Inside the output folder.
    path: String,
    /// The contents of `params.json`.
    params: Vec<u8>,
}

pub fn folders(study: &Study) -> Vec<SplitFolder<'_>> {
    let mut folders = Vec::new();
    for (dataset, folder) in coppice_analysis::folders::of_datasets(study) {
        for (repeat, split) in dataset.splits.iter().enumerate() {
            let params = study.learner.complete(&study.fixed, dataset.task, dataset.classes.len(), &split.categorical);
            let params =
                serde_json::to_vec_pretty(&study.learner.arguments(&params)).expect("settings have only text keys");
            folders.push(SplitFolder { hash: &split.hash, dataset, path: format!("{folder}/{repeat}"), params });
        }
    }
    folders
}

impl SplitFolder<'_> {
    pub fn write(&self, out: &Path, split: &Split) -> Result<()> {
        let put = |name: &str, contents: Vec<u8>| write(out, &[(format!("{}/{name}", self.path), contents)]);
        put(SPLIT_PARAMS, self.params.clone())?;
        for (name, part) in PARTS.into_iter().zip([Some(&split.train), Some(&split.test), split.valid.as_ref()]) {
            let Some(part) = part else { continue };
            put(&format!("{name}.parquet"), write_matrix(self.columns(part)).map_err(OutputError::writing(out))?)?;
            if let Some(weights) = &part.weights {
                let file = write_matrix([("weight", &weights[..])]).map_err(OutputError::writing(out))?;
                put(&format!("{name}_weights.parquet"), file)?;
            }
            if let Some(queries) = &part.queries {
                let sizes = Vec::from_iter(queries.sizes.iter().copied().map(f64::from));
                let file = write_matrix([("size", &sizes[..])]).map_err(OutputError::writing(out))?;
                put(&format!("{name}_queries.parquet"), file)?;
            }
        }
        put(SPLIT_HASH, self.hash.as_str().into())
    }

    fn columns<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = (&'a str, &'a [f64])> {
        let names = self.dataset.profile.matrix_columns().map(|(name, _)| name);
        names.zip(part.values.chunks(part.rows())).chain([(self.dataset.target.as_str(), &part.labels[..])])
    }
}

/// Splits that an earlier form of the study left behind would not match the results beside them.
pub fn remove_stale(study: &Study, out: &Path) -> Result<()> {
    let holds = |folder: &SplitFolder, name, contents: &[u8]| {
        fs::read(out.join(&folder.path).join(name)).is_ok_and(|present| present == contents)
    };
    let is_current = |folder: &SplitFolder| {
        holds(folder, SPLIT_HASH, folder.hash.as_str().as_bytes()) && holds(folder, SPLIT_PARAMS, &folder.params)
    };
    let current: HashSet<_> = folders(study).into_iter().filter(is_current).map(|folder| folder.path).collect();
    let mut ledger = ledger(out)?;
    for name in ledger.names().iter().filter(|name| Path::new(name).starts_with(PREPARED)) {
        if let Some((folder, _)) = name.rsplit_once('/').filter(|(folder, _)| !current.contains(*folder)) {
            ledger.remove(name)?;
            // These succeed only once the folders are empty.
            let split = ledger.path_of(folder)?;
            let _ = fs::remove_dir(&split).and_then(|()| fs::remove_dir(split.with_file_name("")));
        }
    }
    ledger.close([])
}
