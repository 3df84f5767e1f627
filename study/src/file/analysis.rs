//! The `[analysis]` table of the study file. Its checks also serve the flags of `coppice analyze`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use coppice_words::suggest;

use crate::{CHARACTERISTICS, MORE_CHARACTERISTICS};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AnalysisSettings {
    /// The number of clusters of each task. Left out, it is min(6, max(1, datasets div 4)).
    #[serde(deserialize_with = "clusters")]
    pub clusters: Option<usize>,
    pub clustering: ClusteringMethod,
    pub levels: Levels,
    /// Deltas are clipped to this quantile and to 1 minus it; 0 turns that off.
    #[serde(deserialize_with = "clip")]
    pub clip: f64,
    /// Datasets that are clustered, and then left out of everything that is computed across datasets.
    pub exclude: Vec<String>,
    /// Empty for each task's default metrics.
    pub metrics: Vec<String>,
    /// What the datasets are clustered on. Empty for the thesis's ten.
    #[serde(deserialize_with = "characteristics")]
    pub characteristics: Vec<String>,
    /// For a metric that Coppice does not compute.
    #[serde(skip)]
    pub better: Option<Better>,
}

/// Which scores of a metric are the better ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    Higher,
    Lower,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusteringMethod {
    #[default]
    Kmeans,
    /// Complete linkage, cut into the chosen number of clusters.
    Hierarchical,
}

/// When two datasets' configurations count as the same level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Levels {
    /// Each parameter has the same position in the two datasets' sorted values.
    #[default]
    Position,
    /// Each parameter has the same value, as in the thesis.
    Value,
}

impl Default for AnalysisSettings {
    fn default() -> Self {
        Self {
            clusters: None,
            clustering: ClusteringMethod::default(),
            levels: Levels::default(),
            clip: 0.05,
            exclude: Vec::new(),
            metrics: Vec::new(),
            characteristics: Vec::new(),
            better: None,
        }
    }
}

impl AnalysisSettings {
    pub fn check_clusters(clusters: usize) -> Result<usize, String> {
        if clusters > 0 { Ok(clusters) } else { Err("`clusters` must be 1 or more".to_owned()) }
    }

    pub fn check_clip(clip: f64) -> Result<f64, String> {
        let problem = || format!("`clip` must be at least 0 and below 0.5, not {clip}; 0.05 clips 5% at each end");
        if (0.0..0.5).contains(&clip) { Ok(clip) } else { Err(problem()) }
    }

    pub fn check_characteristic(name: &str) -> Result<String, String> {
        one_of("characteristic", name, &[&CHARACTERISTICS[..], &MORE_CHARACTERISTICS].concat())
    }
}

fn one_of(what: &str, name: &str, valid: &[&str]) -> Result<String, String> {
    if valid.contains(&name) {
        return Ok(name.to_owned());
    }
    Err(suggest::unknown(what, name, valid))
}

fn clusters<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    Option::deserialize(from)?.map(AnalysisSettings::check_clusters).transpose().map_err(D::Error::custom)
}

fn clip<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    AnalysisSettings::check_clip(f64::deserialize(from)?).map_err(D::Error::custom)
}

fn characteristics<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    names(from, AnalysisSettings::check_characteristic)
}

fn names<'de, D: Deserializer<'de>>(
    from: D,
    check: impl Fn(&str) -> Result<String, String>,
) -> Result<Vec<String>, D::Error> {
    Vec::<String>::deserialize(from)?.iter().map(|name| check(name).map_err(D::Error::custom)).collect()
}
