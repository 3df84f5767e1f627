//! What OpenML says of a dataset's columns, and applying that to its table.

use std::collections::{HashMap, HashSet};

use coppice_study::Task;
use coppice_study::file::DatasetEntry;
use serde_json::Value;

use super::http::Failure;
use super::json::{is_true, many, text};
use super::{Client, Progress};
use crate::error::{Problem, Result, listed, quoted};
use crate::formats::untyped::judge_text;
use crate::names::same_name;
use crate::precedent::Precedent;
use crate::table::{Origin, Table};
use crate::values::{Unit, Values};

/// Without these, the description and the data file still say all that is needed.
const NO_FEATURES: [u32; 5] = [271, 272, 273, 274, 275];

pub struct Metadata {
    pub id: u64,
    pub name: String,
    pub(super) description: Value,
    features: Vec<Value>,
    pub(super) features_timed_out: bool,
}

impl Client {
    pub fn metadata(&self, id: u64, progress: Progress) -> Result<Metadata> {
        let description = self.ask(&format!("data/{id}"), "data_set_description", &[], progress)?;
        let features = self.features(id, progress)?;
        let features_timed_out = features.is_none();
        let features = many(&features.unwrap_or_default()["feature"]).to_vec();
        let name = text(&description["name"]).unwrap_or_else(|| format!("openml-{id}"));
        Ok(Metadata { id, name, description, features, features_timed_out })
    }

    /// `None` if the server gives no answer, as it never does for some wide datasets. That is no outage.
    fn features(&self, id: u64, progress: Progress) -> Result<Option<Value>> {
        let (path, key) = (format!("data/features/{id}"), "data_features");
        if let Some(features) = self.trusted(&path, key) {
            return Ok(Some(features));
        }
        match self.settle(&path, key, &NO_FEATURES, self.http.api(&path, key, progress), progress) {
            Ok(features) => Ok(Some(features)),
            Err(Failure::Unavailable(_) | Failure::Garbled(_)) => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }
}

impl Metadata {
    fn flagged(&self, flag: &str) -> impl Iterator<Item = String> {
        self.features.iter().filter(move |feature| is_true(&feature[flag])).filter_map(|feature| text(&feature["name"]))
    }

    /// Several names can come as a list or joined by commas.
    fn described(&self, key: &str) -> Vec<String> {
        let is_column = |name: &str| self.features.iter().any(|feature| feature["name"] == name);
        let split = |names: String| match is_column(&names) {
            true => vec![names],
            false => names.split(',').map(|name| name.trim().trim_matches('"').to_owned()).collect(),
        };
        many(&self.description[key]).iter().filter_map(text).flat_map(split).collect()
    }

    fn targets(&self) -> Vec<String> {
        Some(self.described("default_target_attribute"))
            .filter(|names| !names.is_empty())
            .unwrap_or_else(|| self.flagged("is_target").collect())
    }

    pub fn target(&self, entry: &DatasetEntry) -> Result<String> {
        match (&entry.target, self.targets().as_slice()) {
            (Some(target), _) | (None, [target]) => Ok(target.clone()),
            (None, []) => Err(Problem::new("OpenML names no target for it; set `target`")),
            (None, several) => {
                Err(Problem::new(format!("OpenML names several targets, {}; set `target` to one", listed(several))))
            }
        }
    }

    /// The dataset's own task, where the metadata show it without a download.
    pub fn task(&self, target: &str) -> Option<Task> {
        let feature = self.features.iter().find(|feature| feature["name"] == target)?;
        match (text(&feature["data_type"])?.as_str(), many(&feature["nominal_value"]).len()) {
            ("numeric", _) => Some(Task::Regression),
            ("nominal", 2) => Some(Task::Binary),
            ("nominal", 3..) => Some(Task::Multiclass),
            _ => None,
        }
    }

    /// Gives the columns their declared types, which Parquet loses, and adds the target and the drops to the entry.
    pub fn apply(&self, table: &mut Table, entry: &DatasetEntry) -> Result<DatasetEntry> {
        let declared = |feature: &Value| text(&feature["name"]).zip(text(&feature["data_type"]));
        let types: HashMap<String, String> = self.features.iter().filter_map(declared).collect();
        for index in 0..table.columns.len() {
            let column = &mut table.columns[index];
            match (types.get(column.name.trim()).map(String::as_str), &mut column.values) {
                (Some("string"), Ok(Values::Categories(_))) => judge_text(table, index, entry, &Precedent::default()),
                (Some("nominal"), Ok(values)) => {
                    column.origin = Origin::Nominal;
                    if let Values::Numbers(_, Unit::Plain) = values {
                        *values = Values::Categories(values.to_categories());
                    }
                }
                _ => {}
            }
        }
        // The description and the features' flags can disagree, so take both. Other targets are not predictors either.
        let mut unused: HashSet<String> = self.flagged("is_ignore").chain(self.flagged("is_row_identifier")).collect();
        unused.extend(["ignore_attribute", "row_id_attribute"].iter().flat_map(|key| self.described(key)));
        unused.extend(Some(self.targets()).filter(|targets| targets.len() > 1).unwrap_or_default());
        let mut entry = DatasetEntry { target: Some(self.target(entry)?), ..entry.clone() };
        let roles = [&entry.target, &entry.group, &entry.time, &entry.split_column, &entry.weight, &entry.exposure];
        let wanted: Vec<&String> = roles.into_iter().flatten().chain(&entry.keep).collect();
        let is_unused =
            |name: &&str| unused.contains(name.trim()) && !wanted.iter().any(|wanted| same_name(wanted, name));
        let dropped: Vec<String> = table.names().filter(is_unused).map(str::to_owned).collect();
        if !dropped.is_empty() {
            table.note(format!("OpenML marks {} as ignored, a row id or another target (`keep`)", listed(&dropped)));
        }
        if let Some(status) = text(&self.description["status"]).filter(|status| status != "active") {
            table.warn(format!("its status on OpenML is {}", quoted(&status)));
        }
        if self.features_timed_out {
            table.warn(
                "OpenML did not list its features, so a column that only that list marks as ignored is kept (`drop`)",
            );
        }
        entry.drop.extend(dropped);
        Ok(entry)
    }
}
