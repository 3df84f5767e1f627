//! A study's summary: all that a recommendation needs, without the results. It is small enough to ship in a binary.

mod advice;

use std::collections::BTreeMap;

use coppice_learner::Learner;
use coppice_study::{Params, Space, Task, Value};
use serde::{Deserialize, Serialize};

pub use self::advice::{Advice, Configuration, Placed, Tuning};
use crate::cluster::Placement;
use crate::ingest::axis::order;
use crate::{Analysis, Input, Measure, Part, Portfolios, Worth};

/// The version of the JSON form of [`Summary`]. A release reads every version up to its own.
const FORMAT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    format: u32,
    study: Option<String>,
    /// Format 2 is for a summary that names one, so that no older release takes its settings for LightGBM's.
    #[serde(default, skip_serializing_if = "Learner::is_lightgbm")]
    learner: Learner,
    /// The study's settings for every model. The evidence holds only with them.
    fixed: Params,
    /// The share of its results that the study had, if not all.
    partial: Option<f64>,
    tasks: Vec<Guide>,
}

/// The summary of one [`Part`], with its indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Guide {
    task: Task,
    metrics: Vec<Measure>,
    parameters: Vec<(String, Scale)>,
    /// The characteristics of each dataset that was not excluded.
    datasets: BTreeMap<String, BTreeMap<String, f64>>,
    clusters: Option<Clusters>,
    worth: Vec<Worth>,
    portfolios: Vec<Portfolios>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Clusters {
    characteristics: Vec<String>,
    placement: Placement,
    /// Each cluster's description and datasets.
    members: Vec<(String, Vec<String>)>,
}

/// What a parameter's positions stand for on a new dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scale {
    /// The thesis's values for that dataset's size.
    Thesis,
    Listed(Vec<Value>),
}

#[derive(Debug, thiserror::Error)]
pub enum RecommendError {
    #[error("it is not a summary that `coppice analyze --summary` wrote: {0}")]
    NotSummary(#[from] serde_json::Error),
    #[error("the summary has format {0}, and this release reads up to {FORMAT}; upgrade Coppice")]
    Newer(u32),
    #[error("the summary is damaged; write it again with `coppice analyze --summary`")]
    Damaged,
    #[error("the study has no results for a {task} task{others}")]
    NoTask { task: Task, others: String },
    #[error("the study was not analysed on {name:?}; choose one of {known}")]
    NoMetric { name: String, known: String },
    #[error("the study has no dataset with results for `defaults` and another configuration; let it run further")]
    NoPortfolio,
    #[error("the study's configurations do not fit its learner: {0}")]
    Parameter(#[from] coppice_learner::ParamError),
}

impl Summary {
    pub fn new(input: &Input, analysis: &Analysis) -> Self {
        let study = input.record.as_ref().map(|record| &record.study);
        let total = analysis.results_total.filter(|&total| total > analysis.results_done);
        let learner = study.map(|study| study.learner.clone()).unwrap_or_default();
        Self {
            format: if learner.is_lightgbm() { 1 } else { FORMAT },
            learner,
            study: study.map(|study| study.name.clone()),
            fixed: study.map(|study| study.fixed.clone()).unwrap_or_default(),
            partial: total.map(|total| analysis.results_done as f64 / total as f64),
            tasks: analysis.parts.iter().map(Guide::new).collect(),
        }
    }

    pub fn learner(&self) -> &Learner {
        &self.learner
    }

    /// The first task that the study has results for, in the order of [`Task::ALL`].
    pub fn first_task(&self) -> Task {
        self.tasks.first().map(|guide| guide.task).unwrap_or_default()
    }

    pub fn to_json(&self) -> Result<String, serde_json::Error> {
        Ok(serde_json::to_string(self)? + "\n")
    }

    pub fn from_json(json: &[u8]) -> Result<Self, RecommendError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_slice(json)? {
            Versioned { format } if format > FORMAT => Err(RecommendError::Newer(format)),
            _ => Ok(serde_json::from_slice(json)?),
        }
    }
}

impl Guide {
    fn new(part: &Part) -> Self {
        let kept = part.groups[0].datasets.iter().map(|&dataset| &part.datasets[dataset]);
        let clusters = part.clustering.as_ref().map(|clustering| {
            let names =
                |datasets: &[usize]| datasets.iter().map(|&dataset| part.datasets[dataset].name.clone()).collect();
            let clusters = clustering.clusters.iter().zip(&part.groups[1..]);
            Clusters {
                characteristics: clustering.characteristics.clone(),
                placement: Placement {
                    means: clustering.means.clone(),
                    deviations: clustering.deviations.clone(),
                    centroids: clustering.clusters.iter().map(|cluster| cluster.centroid.clone()).collect(),
                },
                members: clusters
                    .map(|(cluster, group)| (cluster.description.clone(), names(&group.datasets)))
                    .collect(),
            }
        });
        Self {
            task: part.task,
            metrics: part.metrics.clone(),
            parameters: part
                .parameters
                .iter()
                .enumerate()
                .map(|(index, name)| (name.clone(), Scale::new(part, index)))
                .collect(),
            datasets: kept
                .filter(|dataset| dataset.results_done > 0)
                .map(|dataset| (dataset.name.clone(), dataset.characteristics.clone()))
                .collect(),
            clusters,
            worth: part.worth.clone(),
            portfolios: part.portfolios.clone(),
        }
    }
}

impl Scale {
    /// Where another tool's lists differ between datasets by no known rule, a position stands for its median value.
    fn new(part: &Part, parameter: usize) -> Self {
        let axes = || part.datasets.iter().map(|dataset| &dataset.axes[parameter]);
        if axes().any(|axis| !axis.rules.is_empty()) {
            return Self::Thesis;
        }
        let median = |position: usize| {
            let mut values: Vec<_> = axes().filter_map(|axis| axis.values.get(position)).collect();
            values.sort_by(|a, b| order(a, b));
            values.get(values.len().saturating_sub(1) / 2).copied().cloned()
        };
        Self::Listed((0..).map_while(median).collect())
    }

    /// The parameter's canonical name, and its checked values on a dataset of this size.
    fn values<'a>(
        &self,
        learner: &Learner,
        name: &'a str,
        rows: u64,
        task: Task,
    ) -> Result<(&'a str, Vec<Value>), RecommendError> {
        let parameter = learner.parameter(name)?;
        let values = match self {
            Self::Listed(values) => {
                values.iter().map(|value| parameter.check(value, &[task])).collect::<Result<_, _>>()?
            }
            Self::Thesis => {
                let in_thesis = learner.role_of(name).and_then(|role| Learner::Lightgbm.name_of(role));
                let axis = Space::thesis().axes(rows).into_iter().find(|axis| Some(&*axis.name) == in_thesis);
                axis.ok_or(RecommendError::Damaged)?.values
            }
        };
        Ok((parameter.name, values))
    }
}
