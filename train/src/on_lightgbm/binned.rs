//! A split as LightGBM's datasets, binned once for every run with the same binning settings.

use std::fs::File;
use std::io::{BufRead, BufReader};

use coppice_learner::lightgbm;
use coppice_study::{Params, Split};

use crate::library::{Booster, Dataset, LightgbmError};

/// From this many rows, LightGBM bundles sparse features that clash on a few rows.
const ROWS_THAT_ALLOW_CLASHES: usize = 10_000;

pub struct Binned {
    pub binning: Params,
    pub train: Dataset,
    /// The test rows; then the training rows again, unbundled, if bundling has misplaced some of them.
    others: Vec<Dataset>,
}

impl Binned {
    pub fn new(split: &Split, binning: Params) -> Result<Self, LightgbmError> {
        let params = lightgbm::complete(&binning, split.task, split.classes, &split.categorical);
        let train = Dataset::new(&split.train, split.features, &params, None)?;
        let mut others = vec![Dataset::new(&split.test, split.features, &params, Some(&train))?];
        // Rows outside the sample that the bundles were chosen on can clash too.
        let rows = split.train.rows();
        if rows >= ROWS_THAT_ALLOW_CLASHES || rows as f64 > lightgbm::number(&binning, "bin_construct_sample_cnt") {
            let unbundled = Dataset::new(&split.train, split.features, &params, Some(&train))?;
            // Scoring the rows twice slows every round, so do it only where a clash really happened.
            if !same_bins(&train, &unbundled, split).unwrap_or(false) {
                others.push(unbundled);
            }
        }
        Ok(Self { binning, train, others })
    }

    /// A booster that keeps running scores, from the raw scores in `start` if there are any.
    pub fn booster(&self, params: &Params, start: &[Vec<f64>]) -> Result<Booster<'_>, LightgbmError> {
        Booster::new(&self.train, &self.others, params, start)
    }

    pub fn running_predictions(&self, booster: &Booster) -> Result<[Vec<f64>; 2], LightgbmError> {
        let train = if self.others.len() > 1 { 2 } else { 0 };
        Ok([booster.running_scores(train)?, booster.running_scores(1)?])
    }

    /// The booster's raw scores, bit for bit, for another booster to go on from.
    ///
    /// LightGBM passes running scores through the objective's link function, and inverting a sigmoid is not exact.
    /// With no objective it hands them over as they are.
    pub fn raw_scores(&self, booster: &mut Booster, params: &Params) -> Result<Vec<Vec<f64>>, LightgbmError> {
        let mut unlinked = params.clone();
        unlinked.set("objective", coppice_study::Value::Text("custom".to_owned()));
        booster.reset(&unlinked)?;
        let scores = (0..=self.others.len()).map(|index| booster.running_scores(index)).collect();
        booster.reset(params)?;
        scores
    }
}

/// Whether every row has the same bins in both datasets. `None` if that cannot be told, as on a full disk.
fn same_bins(bundled: &Dataset, unbundled: &Dataset, split: &Split) -> Option<bool> {
    // Past this many values the text of the bins is too much to ask of a worker's temporary folder.
    if split.train.values.len() > 20_000_000 {
        return None;
    }
    let rows_of = |dataset: &Dataset| {
        let file = tempfile::NamedTempFile::new().ok()?;
        dataset.dump_bins(&file).ok()?;
        let lines = BufReader::<File>::new(file.reopen().ok()?).lines().map_while(Result::ok);
        Some(lines.skip_while(|line| !line.starts_with("feature 0:")).skip(split.features))
    };
    let equal = rows_of(bundled)?.zip(rows_of(unbundled)?).take_while(|(one, other)| one == other);
    Some(equal.count() == split.train.rows())
}
