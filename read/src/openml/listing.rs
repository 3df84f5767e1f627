//! Finding datasets: by filter, and by suite.

use std::collections::BTreeMap;

use coppice_study::Task;
use coppice_study::file::Filter;
use serde::Serialize;
use serde_json::Value;

use super::json::{Refusal, count, many, text};
use super::{Client, Progress};
use crate::error::{Problem, Result, quoted};

const PAGE: usize = 1000;
/// A longer list of ids in one URL is refused.
const IDS_A_REQUEST: usize = 100;
const CC18: &str = "99";

/// What OpenML's list says of a dataset. It may lack any count.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listed {
    pub id: u64,
    pub name: String,
    pub rows: Option<u64>,
    /// Columns less the target. Ignored columns are still among them.
    pub features: Option<u64>,
    pub classes: Option<u64>,
    pub rows_with_missing: Option<u64>,
}

impl Listed {
    fn new(entry: &Value) -> Option<Self> {
        let quality = |name| {
            many(&entry["quality"])
                .iter()
                .find(|quality| quality["name"] == name)
                .and_then(|quality| count(&quality["value"]))
        };
        Some(Self {
            id: count(&entry["did"])?,
            name: text(&entry["name"]).unwrap_or_default(),
            rows: quality("NumberOfInstances"),
            features: quality("NumberOfFeatures").map(|columns| columns.saturating_sub(1)),
            classes: quality("NumberOfClasses"),
            rows_with_missing: quality("NumberOfInstancesWithMissingValues"),
        })
    }

    /// The two bounds that the server cannot apply. They are checked again on the data itself.
    fn may_pass(&self, filter: &Filter) -> bool {
        let is_gappy = self
            .rows_with_missing
            .zip(self.rows)
            .is_some_and(|(gappy, rows)| gappy as f64 / rows as f64 > filter.max_missing);
        !is_gappy
            && self.features.is_none_or(|features| (filter.min_features..=filter.max_features).contains(&features))
    }
}

impl Client {
    /// The active datasets that match, by id.
    pub fn search(&self, filter: &Filter, task: Task, progress: Progress) -> Result<Vec<Listed>> {
        let classes = match task {
            Task::Binary => "2".to_owned(),
            Task::Multiclass => format!("{}..{}", filter.min_classes.max(3), filter.max_classes),
            Task::Regression | Task::Ranking | Task::Survival => "0".to_owned(),
        };
        let query = format!(
            "number_classes/{classes}/number_instances/{}..{}/number_features/{}..{}/status/active",
            filter.min_rows,
            filter.max_rows,
            filter.min_features,
            filter.max_features.saturating_add(1)
        );
        Ok(self.list(&query, progress)?.into_iter().filter(|listed| listed.may_pass(filter)).collect())
    }

    /// The ids of a suite's datasets, sorted.
    pub fn suite(&self, suite: &str, progress: Progress) -> Result<Vec<u64>> {
        if suite.is_empty() || !suite.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Problem::new(format!(
                "{} is not a suite's id or alias, such as 99 or \"CC18\"",
                quoted(suite)
            )));
        }
        let is_cc18 = ["cc18", "openml-cc18"].iter().any(|alias| alias.eq_ignore_ascii_case(suite));
        let study = self.ask(&format!("study/{}", if is_cc18 { CC18 } else { suite }), "study", &[], progress)?;
        let mut ids: Vec<u64> = many(&study["data"]["data_id"]).iter().filter_map(count).collect();
        ids.sort_unstable();
        ids.dedup();
        if ids.is_empty() { Err(Problem::new("the suite has no datasets")) } else { Ok(ids) }
    }

    /// What the list says of these datasets.
    pub fn look_up(&self, ids: &[u64], progress: Progress) -> Result<Vec<Listed>> {
        let mut found = Vec::new();
        for ids in ids.chunks(IDS_A_REQUEST) {
            let ids: Vec<String> = ids.iter().map(u64::to_string).collect();
            found.extend(self.list(&format!("data_id/{}/status/all", ids.join(",")), progress)?);
        }
        Ok(found)
    }

    /// Every page. The server promises no order, so pages can overlap.
    fn list(&self, query: &str, progress: Progress) -> Result<Vec<Listed>> {
        let mut found = BTreeMap::new();
        for offset in (0..).step_by(PAGE) {
            let path = |offset: usize| format!("data/list/{query}/limit/{PAGE}/offset/{offset}");
            let page = match self.ask(&path(offset), "data", &[Refusal::NO_RESULTS], progress) {
                // The list has ended, or the query has failed. A page that starts one earlier cannot be empty.
                Ok(Value::Null) | Err(_) if offset > 0 => self.ask(&path(offset - 1), "data", &[], progress)?,
                page => page?,
            };
            let (entries, before) = (many(&page["dataset"]), found.len());
            found.extend(entries.iter().filter_map(Listed::new).map(|listed| (listed.id, listed)));
            // A server that ignores the offset would never send a short page.
            if entries.len() < PAGE || found.len() == before {
                break;
            }
            progress(&format!("listed {} datasets on OpenML", found.len()));
        }
        Ok(found.into_values().collect())
    }
}
