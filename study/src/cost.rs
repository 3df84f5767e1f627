//! A rough model of a run's time and memory. It sizes and orders jobs, weights the time left, and matches jobs to
//! workers; no result depends on it.

use crate::params::Params;
use crate::{Dataset, SplitInfo, Task};

const SECONDS_PER_ROW_VISIT: f64 = 4e-9;
const SECONDS_PER_VALUE: f64 = 0.45e-9;
const SECONDS_PER_BIN: f64 = 2.5e-9;
const SECONDS_PER_FEATURE_SCAN: f64 = 60e-9;

/// The sizes that decide what a split's runs cost.
#[derive(Clone, Debug)]
pub struct Sizes {
    train_rows: f64,
    test_rows: f64,
    trees_per_round: f64,
    distinct: Vec<f64>,
}

impl Sizes {
    pub fn of(dataset: &Dataset, split: &SplitInfo) -> Self {
        Self {
            train_rows: split.train_rows as f64,
            test_rows: split.test_rows as f64,
            trees_per_round: if dataset.task == Task::Multiclass { dataset.classes.len() as f64 } else { 1.0 },
            distinct: dataset.profile.columns.iter().map(|column| column.distinct as f64).collect(),
        }
    }

    fn bins(&self, params: &Params) -> f64 {
        let most = params.number("max_bin").min(self.train_rows / 3.0);
        self.distinct.iter().map(|distinct| distinct.min(most)).sum()
    }

    /// About the most leaves that a tree will have.
    fn leaves(&self, params: &Params) -> f64 {
        let limits = params.limits();
        let by_rows = self.train_rows / params.number("min_data_in_leaf").max(1.0);
        by_rows.min(limits.leaves.into()).min(f64::from(limits.depth.min(20)).exp2()).max(2.0)
    }

    /// Seconds on one core to boost `rounds` rounds alone.
    pub fn seconds(&self, params: &Params, rounds: u32) -> f64 {
        let (features, most) = (self.distinct.len() as f64, self.leaves(params));
        // Trees seldom fill their limits: small leaves and exhausted gains stop most branches early.
        let leaves = most.min(f64::from(params.limits().depth.min(40)).powf(2.2)).min(self.train_rows / 30.0).max(2.0);
        let levels = leaves.log2();
        let visits = (self.train_rows + self.test_rows) * (2.0 + levels) * SECONDS_PER_ROW_VISIT;
        let histograms = self.train_rows * features * (1.0 + levels / 3.0) * SECONDS_PER_VALUE;
        let scans =
            2.0 * leaves * (self.bins(params) * SECONDS_PER_BIN / 2.0 + features * SECONDS_PER_FEATURE_SCAN / 2.0);
        f64::from(rounds) * self.trees_per_round * (visits + histograms + scans)
    }

    /// A trainer's peak memory, on the high side.
    pub fn bytes(&self, params: &Params, rounds: u32) -> u64 {
        let (features, rows) = (self.distinct.len() as f64, self.train_rows + self.test_rows);
        let leaves = (1.5 * self.leaves(params)).min(params.limits().leaves.into());
        let data = rows * (features * 14.0 + 100.0 + self.trees_per_round * 200.0);
        let binning_sample = self.train_rows.min(params.number("bin_construct_sample_cnt")) * features * 16.0;
        let histograms = leaves * (self.bins(params) * 16.0 + features * 120.0);
        let trees = f64::from(rounds) * self.trees_per_round * leaves * 100.0;
        (40e6 + data + binning_sample + histograms + trees) as u64
    }
}

/// The peak memory of analysing so many results.
pub fn analysis_bytes(results: u64) -> u64 {
    30_000_000 + 400 * results
}
