//! What a job has yet to record, as the `runs` column holds it.

use coppice_study::Run;
use serde::{Deserialize, Serialize};

use super::results::run_key;
use super::sql::Cell;

#[derive(Clone, Serialize, Deserialize)]
pub struct PendingRun {
    pub params: String,
    /// Its [`run_key`], for the claim's statement. A job without one is always looked at more closely.
    #[serde(default)]
    pub key: Option<String>,
    /// The tree counts that are not recorded, ascending.
    pub trees: Vec<u32>,
    /// The rows of the results table that they fill.
    rows: u64,
    /// Those rows for each tree count. If it is empty, they are shared evenly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows_each: Vec<u32>,
    /// Its cost over that of its job's mean run. Without one, it is a mean run.
    #[serde(default)]
    weight: Option<f64>,
    /// The share of its work that is counted as done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    share_done: Option<f64>,
}

/// What a report adds to a dataset's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub rows: u64,
    /// In mean runs of the job. An unfinished run counts by the share of its trees that it has grown.
    pub runs: f64,
}

impl std::ops::AddAssign for Progress {
    fn add_assign(&mut self, more: Self) {
        self.rows += more.rows;
        self.runs += more.runs;
    }
}

impl PendingRun {
    /// `rows_each` has the rows that each tree count fills.
    pub fn new(Run { params, trees }: Run, rows_each: Vec<u32>, weight: f64) -> Self {
        let rows = rows_each.iter().copied().map(u64::from).sum();
        let is_even = rows_each.windows(2).all(|pair| pair[0] == pair[1]);
        let rows_each = if is_even { Vec::new() } else { rows_each };
        let weight = weight.is_finite().then_some(weight);
        Self { key: Some(run_key(&params)), params, trees, rows, rows_each, weight, share_done: None }
    }

    /// Takes off those of its tree counts that `is_recorded` holds for.
    pub fn take(&mut self, is_recorded: impl Fn(u32) -> bool) -> Progress {
        let (mut progress, longest) = (Progress::default(), self.trees.last().copied().unwrap_or(1));
        let share_before = self.share_done.unwrap_or(0.0);
        let mut share = share_before;
        for index in (0..self.trees.len()).rev() {
            if is_recorded(self.trees[index]) {
                let even_share = self.rows / self.trees.len() as u64;
                let rows = if self.rows_each.is_empty() { even_share } else { self.rows_each.remove(index).into() };
                self.rows -= rows;
                progress.rows += rows;
                share = share.max(f64::from(self.trees.remove(index)) / f64::from(longest));
                self.share_done = Some(share);
            }
        }
        Progress { runs: (share - share_before) * self.weight.unwrap_or(1.0), ..progress }
    }
}

impl Cell for Vec<PendingRun> {
    fn read(row: &sqlx::any::AnyRow, column: usize) -> sqlx::Result<Self> {
        serde_json::from_str(&String::read(row, column)?).map_err(|error| sqlx::Error::Decode(error.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_costly_run_counts_for_more_than_a_mean_one() {
        let mut run = PendingRun::new(Run { params: String::new(), trees: vec![50, 100] }, vec![1, 1], 3.0);
        assert_eq!(run.take(|trees| trees == 50), Progress { rows: 1, runs: 1.5 });
    }

    #[test]
    fn the_parts_of_a_run_add_up_to_the_whole() {
        let mut run = PendingRun::new(Run { params: String::new(), trees: vec![50, 100, 200] }, vec![1, 2, 1], 1.0);
        assert_eq!(run.take(|trees| trees <= 100), Progress { rows: 3, runs: 0.5 });
        assert_eq!(run.take(|trees| trees <= 100), Progress::default());
        assert_eq!(run.take(|_| true), Progress { rows: 1, runs: 0.5 });
    }

    #[test]
    fn a_run_of_the_first_release_still_adds_up() {
        let mut run: PendingRun = serde_json::from_str(r#"{"params":"","trees":[50,100,200],"rows":4}"#).unwrap();
        assert_eq!([50, 100, 200].map(|count| run.take(|trees| trees == count).rows), [1, 1, 2]);
    }
}
