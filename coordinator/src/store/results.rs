//! How results and a job's runs are stored, and reading them back.

use std::collections::{BTreeMap, HashMap};

use coppice_study::results::Recorded;
use coppice_study::{LIGHTGBM_VERSION, Scores, SplitHash};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Store;
use super::sql::{Cell, row, sql};
use crate::error::{Error, Result};

/// A run that a job has yet to record.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingRun {
    pub params: String,
    /// Its [`run_key`], for the claim's statement. A job without one is always looked at more closely.
    #[serde(default)]
    pub key: Option<String>,
    pub trees: Vec<u32>,
    /// The rows of the results table that it fills.
    pub rows: u64,
}

impl Cell for Vec<PendingRun> {
    fn read(row: &sqlx::any::AnyRow, column: usize) -> sqlx::Result<Self> {
        serde_json::from_str(&String::read(row, column)?).map_err(|error| sqlx::Error::Decode(error.into()))
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only text keys")
}

pub fn run_key(params: &str) -> String {
    hex::encode(&Sha256::digest(params)[..16])
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredScore<Text> {
    Value(f64),
    Undefined(Text),
}

pub fn scores_to_json(scores: &Scores) -> String {
    let stored = scores.iter().map(|(name, score)| {
        (name, score.as_ref().map_or_else(StoredScore::Undefined, |&value| StoredScore::Value(value)))
    });
    to_json(&BTreeMap::from_iter(stored))
}

fn scores_from_json(json: &str) -> Result<Scores> {
    let stored: BTreeMap<String, StoredScore<String>> = serde_json::from_str(json).map_err(Error::damaged)?;
    let score = |stored| match stored {
        StoredScore::Value(value) => Ok(value),
        StoredScore::Undefined(reason) => Err(reason),
    };
    Ok(stored.into_iter().map(|(name, stored)| (name, score(stored))).collect())
}

/// The recorded tree counts of some runs on one split.
#[derive(Default)]
pub struct RecordedCounts(HashMap<String, Vec<u32>>);

impl RecordedCounts {
    /// Takes each run's key, and its counts joined by commas.
    fn new(rows: Vec<(String, Option<String>)>) -> Self {
        let counts = |list: String| {
            let mut counts: Vec<u32> = list.split(',').filter_map(|count| count.parse().ok()).collect();
            counts.sort_unstable();
            counts
        };
        Self(rows.into_iter().filter_map(|(run, list)| Some((run, counts(list?)))).collect())
    }

    pub fn has(&self, params: &str, trees: &[u32]) -> bool {
        let has_all = |counts: &Vec<u32>| trees.iter().all(|count| counts.binary_search(count).is_ok());
        !self.0.is_empty() && self.0.get(&run_key(params)).is_some_and(has_all)
    }
}

row! {
    pub struct ResultRow {
        params: String,
        trees: u32,
        scores: String,
    }
}

/// Slow enough to belong on a blocking thread.
pub fn unpack(rows: Vec<ResultRow>) -> Result<Recorded> {
    let mut recorded = Recorded::new();
    for row in rows {
        recorded.entry(row.params).or_default().insert(row.trees, scores_from_json(&row.scores)?);
    }
    Ok(recorded)
}

impl Store {
    pub(super) async fn counts_of_split(&self, split: &SplitHash) -> Result<RecordedCounts> {
        let counts = sql("SELECT run, string_agg(CAST(trees AS TEXT), ',') FROM results
                          WHERE split = :split AND lightgbm = :lightgbm GROUP BY run");
        let counts = counts.bind("split", split.as_str()).bind("lightgbm", LIGHTGBM_VERSION);
        self.bulk_read.rows(counts).await.map(RecordedCounts::new)
    }

    pub(super) async fn counts_of_runs(&self, split: &SplitHash, params: Vec<&str>) -> Result<RecordedCounts> {
        // A subquery for each run, because a join might scan all the results of the split.
        let counts = sql("SELECT wanted.value ->> 0,
                              (SELECT string_agg(CAST(trees AS TEXT), ',') FROM results
                               WHERE split = :split AND lightgbm = :lightgbm AND run = wanted.value ->> 0)
                          FROM :wanted AS wanted")
        .bind("split", split.as_str())
        .bind("lightgbm", LIGHTGBM_VERSION)
        .table("wanted", params.into_iter().map(|params| [run_key(params)]));
        self.read.rows(counts).await.map(RecordedCounts::new)
    }

    pub(super) async fn results_of_split(&self, split: &SplitHash, lightgbm: &str) -> Result<Vec<ResultRow>> {
        let results = sql("SELECT params, trees, scores FROM results WHERE split = :split AND lightgbm = :lightgbm");
        self.bulk_read.rows(results.bind("split", split.as_str()).bind("lightgbm", lightgbm)).await
    }
}
