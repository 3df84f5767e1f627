//! How results are stored, and reading them back.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use coppice_study::results::{Batch, Cost, Draft, Outcome, ResultKey, Score, TableIo, Tally, stream_table};
use coppice_study::{SplitHash, Study, Toolset};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Store;
use super::sql::{Sql, sql};
use crate::blocking::{Asker, compute_asking};
use crate::error::{Error, Result};

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only text keys")
}

pub fn run_key(params: &str) -> String {
    hex::encode(&Sha256::digest(params)[..16])
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredScore {
    Value(f64),
    Undefined(String),
}

/// The column `scores`: one JSON object, whose other keys are the metrics. Every number in it is a float.
#[derive(Serialize, Deserialize)]
struct StoredOutcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    trees_used: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaves: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(flatten)]
    scores: BTreeMap<String, StoredScore>,
}

pub fn outcome_to_json(Outcome { scores, trees_used, cost }: &Outcome) -> String {
    let stored = |score: &Score| score.clone().map_or_else(StoredScore::Undefined, StoredScore::Value);
    to_json(&StoredOutcome {
        trees_used: trees_used.map(f64::from),
        leaves: cost.map(|cost| cost.leaves as f64),
        seconds: cost.map(|cost| cost.seconds),
        scores: scores.iter().map(|(name, score)| (name.clone(), stored(score))).collect(),
    })
}

fn outcome_from_json(json: &str) -> Result<Outcome> {
    let StoredOutcome { trees_used, leaves, seconds, scores } = serde_json::from_str(json).map_err(Error::damaged)?;
    let score = |stored| match stored {
        StoredScore::Value(value) => Ok(value),
        StoredScore::Undefined(reason) => Err(reason),
    };
    Ok(Outcome {
        scores: scores.into_iter().map(|(name, stored)| (name, score(stored))).collect(),
        trees_used: trees_used.map(|trees| trees as u32),
        cost: leaves.zip(seconds).map(|(leaves, seconds)| Cost { leaves: leaves as u64, seconds }),
    })
}

/// The recorded tree counts of some runs on one split, ascending, by each run's parameters.
pub struct RecordedCounts(pub HashMap<String, Vec<u32>>);

impl RecordedCounts {
    /// Selects the index of each run, and its counts joined by commas.
    pub fn query(split: &SplitHash, toolset: &Toolset, runs: &[&str]) -> Sql {
        // A subquery for each run, because a join might scan all the results of the split.
        sql("SELECT CAST(wanted.value ->> 0 AS BIGINT),
                 (SELECT string_agg(CAST(trees AS TEXT), ',') FROM results
                  WHERE split = :split AND lightgbm = :lightgbm AND run = wanted.value ->> 1)
             FROM :wanted AS wanted")
        .bind("split", split.as_str())
        .bind("lightgbm", &toolset.to_string())
        .table("wanted", runs.iter().map(|params| run_key(params)).enumerate())
    }

    pub fn from_rows(runs: &[&str], rows: Vec<Found>) -> Self {
        let counts = |list: String| {
            let mut counts: Vec<u32> = list.split(',').filter_map(|count| count.parse().ok()).collect();
            counts.sort_unstable();
            counts
        };
        Self(rows.into_iter().filter_map(|(run, list)| Some((runs[run as usize].to_owned(), counts(list?)))).collect())
    }

    pub fn has(&self, params: &str, trees: &[u32]) -> bool {
        self.0.get(params).is_some_and(|counts| trees.iter().all(|count| counts.binary_search(count).is_ok()))
    }
}

/// The index of something that was looked up, and what is stored for it.
pub type Found = (u32, Option<String>);

/// Moves a study's results from the database into a draft.
struct Transfer {
    database: Asker<Sql, Vec<Found>>,
    lightgbm: String,
    draft: Box<dyn Draft>,
}

impl TableIo for Transfer {
    type Error = Error;

    fn look_up(&mut self, split: &SplitHash, keys: &[ResultKey]) -> Result<Vec<Option<Outcome>>> {
        let look_up = sql("SELECT CAST(wanted.value ->> 0 AS BIGINT),
                               (SELECT scores FROM results
                                WHERE split = :split AND lightgbm = :lightgbm AND run = wanted.value ->> 1
                                    AND trees = CAST(wanted.value ->> 2 AS BIGINT))
                           FROM :wanted AS wanted");
        let wanted = keys.iter().enumerate().map(|(index, key)| (index, run_key(&key.params), key.trees));
        let look_up = look_up.bind("split", split.as_str()).bind("lightgbm", &self.lightgbm).table("wanted", wanted);
        let mut outcomes = vec![None; keys.len()];
        for (index, json) in self.database.ask(look_up)? {
            outcomes[index as usize] = json.as_deref().map(outcome_from_json).transpose()?;
        }
        Ok(outcomes)
    }

    fn write(&mut self, batch: Batch) -> Result<()> {
        Ok(self.draft.add(batch)?)
    }
}

impl Store {
    pub(super) async fn counts_of_runs(
        &self,
        split: &SplitHash,
        toolset: &Toolset,
        runs: Vec<&str>,
    ) -> Result<RecordedCounts> {
        Ok(RecordedCounts::from_rows(&runs, self.read.rows(RecordedCounts::query(split, toolset, &runs)).await?))
    }

    /// Adds the results recorded so far to `draft`, a batch at a time.
    pub async fn read_results(
        &self,
        study: Arc<Study>,
        toolset: &Toolset,
        draft: Box<dyn Draft>,
    ) -> Result<(Box<dyn Draft>, Tally)> {
        let lightgbm = toolset.to_string();
        let transfer = move |database| {
            let mut transfer = Transfer { database, lightgbm, draft };
            stream_table(&study, &mut transfer).map(|tally| (transfer.draft, tally))
        };
        compute_asking(transfer, |query| self.bulk_read.rows(query)).await
    }
}
