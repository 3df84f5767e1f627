//! A study's design: which nodes it has, and which configurations of each it trains.

mod array;
mod balance;
mod nodes;
mod sample;

use coppice_learner::Params;
use serde::{Deserialize, Serialize};

pub use self::nodes::{DEFAULTS, Design, MAX_CONFIGURATIONS};
pub use self::sample::{MOST_RUNS, Sample};

/// The level of every test.
pub const ALPHA: f64 = 0.05;

/// Settings that are trained on every dataset as they stand, on top of the study's fixed ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedConfiguration {
    pub name: String,
    pub settings: Params,
}

/// The fewest datasets whose perfect agreement passes the permutation test, after the correction for so many tests.
/// The least p that N datasets can give is 2/2^N.
pub fn datasets_needed(tests: usize) -> usize {
    (1..).find(|&datasets| 2.0 * 0.5f64.powi(datasets as i32) * (tests.max(1) as f64) < ALPHA).unwrap_or(usize::MAX)
}
