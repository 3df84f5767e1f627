//! Our own types for what travels, and their conversions to and from the generated ones.

use std::time::Duration;

use coppice_study::results::{AnalysisFailure, Cost, FailureKind, Outcome};
use coppice_study::{Run, RunResults, SplitHash, Toolset};

use crate::wire::{self, score};

/// A message that breaks the protocol.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

/// One attempt at one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lease {
    pub job: i64,
    pub attempt: u32,
}

/// A lease, with the time for which it has kept a trainer busy so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub lease: Lease,
    pub busy: Duration,
}

impl From<Lease> for Held {
    fn from(lease: Lease) -> Self {
        Self { lease, busy: Duration::ZERO }
    }
}

/// What a worker has to offer when it asks for a job.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// A job may need at most this many bytes.
    pub free_memory: u64,
    /// The splits that it holds, the most recently used first. Jobs on these come first.
    pub splits: Vec<SplitHash>,
    /// The leases that it still holds, but no longer trains.
    pub vacated: Vec<Lease>,
}

impl Offer {
    pub fn of_memory(free_memory: u64) -> Self {
        Self { free_memory, ..Self::default() }
    }
}

/// Which study is meant. A name can pass to another study at any moment, and an id never does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StudyKey {
    Name(String),
    Id(i64),
}

impl From<&str> for StudyKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<i64> for StudyKey {
    fn from(id: i64) -> Self {
        Self::Id(id)
    }
}

impl StudyKey {
    pub(crate) fn into_wire(self) -> (Option<String>, Option<i64>) {
        match self {
            Self::Name(name) => (Some(name), None),
            Self::Id(id) => (None, Some(id)),
        }
    }
}

/// A leased job.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub lease: Lease,
    pub study: String,
    pub dataset: String,
    pub repeat: u32,
    pub split: SplitHash,
    pub toolset: Box<Toolset>,
    /// Only what is not recorded yet. Never empty.
    pub runs: Vec<Run>,
    /// Estimated seconds on one core.
    pub cost: f64,
    /// The trainer's estimated peak memory in bytes.
    pub memory: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claimed {
    Job(Assignment),
    /// Nothing now, but a job that this worker could take is still queued, paused or running elsewhere.
    Wait,
    NoWorkLeft,
}

/// Which files of an output folder to export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    Everything,
    /// Those that need no analysis.
    Tables,
    /// The one of this path, if there is one.
    File(String),
}

/// A piece of an output file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePiece {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub data: Vec<u8>,
    pub ends_file: bool,
    /// Set on the file that stands in for a failed analysis.
    pub analysis_failure: Option<AnalysisFailure>,
}

impl From<FilePiece> for wire::FileChunk {
    fn from(FilePiece { path, data, ends_file, analysis_failure }: FilePiece) -> Self {
        let to_wire = |AnalysisFailure { kind, cause }| wire::AnalysisFailure { kind: kind.name().to_owned(), cause };
        Self { path, data, ends_file, analysis_failure: analysis_failure.map(to_wire) }
    }
}

impl TryFrom<wire::FileChunk> for FilePiece {
    type Error = Malformed;

    fn try_from(
        wire::FileChunk { path, data, ends_file, analysis_failure }: wire::FileChunk,
    ) -> Result<Self, Malformed> {
        if path.split(['/', '\\']).any(|part| matches!(part, "" | "." | "..")) {
            return Err(Malformed(format!("{path:?} is not a path inside the output folder")));
        }
        let from_wire = |wire::AnalysisFailure { kind, cause }| FailureKind::from_name(&kind).because(cause);
        Ok(Self { path, data, ends_file, analysis_failure: analysis_failure.map(from_wire) })
    }
}

impl From<Lease> for wire::Lease {
    fn from(lease: Lease) -> Self {
        Held::from(lease).into()
    }
}

impl From<Held> for wire::Lease {
    fn from(Held { lease: Lease { job, attempt }, busy }: Held) -> Self {
        Self { job, attempt, busy_ms: busy.as_millis() as u64 }
    }
}

impl From<wire::Lease> for Held {
    fn from(lease: wire::Lease) -> Self {
        // The bound keeps sums of them from overflowing.
        Self { lease: lease.into(), busy: Duration::from_millis(lease.busy_ms.min(1 << 40)) }
    }
}

impl From<wire::Lease> for Lease {
    fn from(wire::Lease { job, attempt, .. }: wire::Lease) -> Self {
        Self { job, attempt }
    }
}

impl From<Claimed> for wire::ClaimReply {
    fn from(claimed: Claimed) -> Self {
        let Claimed::Job(job) = claimed else { return Self { job: None, work_left: claimed == Claimed::Wait } };
        let Assignment { lease, study, dataset, repeat, split, toolset, runs, cost, memory } = job;
        let runs = runs.into_iter().map(|Run { params, trees }| wire::Run { params, trees }).collect();
        let (lease, split, toolset) = (Some(lease.into()), split.into(), toolset.to_string());
        Self {
            job: Some(wire::Job { lease, study, dataset, repeat, split, toolset, runs, cost, memory }),
            work_left: true,
        }
    }
}

impl TryFrom<wire::ClaimReply> for Claimed {
    type Error = Malformed;

    fn try_from(reply: wire::ClaimReply) -> Result<Self, Malformed> {
        let Some(job) = reply.job else { return Ok(if reply.work_left { Self::Wait } else { Self::NoWorkLeft }) };
        Ok(Self::Job(Assignment {
            lease: job.lease.ok_or_else(|| Malformed("a job has no lease".to_owned()))?.into(),
            split: SplitHash::try_from(job.split).map_err(|error| Malformed(error.to_string()))?,
            toolset: job.toolset.parse::<Toolset>().map(Box::new).map_err(|error| Malformed(error.to_string()))?,
            runs: job.runs.into_iter().map(|run| Run { params: run.params, trees: run.trees }).collect(),
            study: job.study,
            dataset: job.dataset,
            repeat: job.repeat,
            cost: job.cost,
            memory: job.memory,
        }))
    }
}

impl From<&RunResults> for wire::RunResults {
    fn from(run: &RunResults) -> Self {
        let tree_scores = |(trees, Outcome { scores, trees_used, cost }): &(u32, Outcome)| {
            let scores = scores.iter().map(|(name, score)| wire::Score {
                name: name.clone(),
                outcome: Some(score.clone().map_or_else(score::Outcome::Undefined, score::Outcome::Value)),
            });
            let cost = cost.map(|Cost { leaves, seconds }| wire::Cost { leaves, seconds });
            wire::TreeScores { trees: *trees, scores: scores.collect(), trees_used: *trees_used, cost }
        };
        Self { params: run.params.clone(), by_trees: run.by_trees.iter().map(tree_scores).collect() }
    }
}

impl TryFrom<wire::RunResults> for RunResults {
    type Error = Malformed;

    fn try_from(run: wire::RunResults) -> Result<Self, Malformed> {
        let score = |wire::Score { name, outcome }| match outcome {
            Some(score::Outcome::Value(value)) if value.is_finite() => Ok((name, Ok(value))),
            Some(score::Outcome::Undefined(reason)) => Ok((name, Err(reason))),
            _ => Err(Malformed(format!("the score {name:?} has neither a finite value nor a reason"))),
        };
        let tree_scores = |wire::TreeScores { trees, scores, trees_used, cost }| {
            let cost = cost.map(|wire::Cost { leaves, seconds }| Cost { leaves, seconds });
            if cost.is_some_and(|cost| !cost.seconds.is_finite()) {
                return Err(Malformed("a result's seconds are not finite".to_owned()));
            }
            Ok((trees, Outcome { scores: scores.into_iter().map(score).collect::<Result<_, _>>()?, trees_used, cost }))
        };
        Ok(Self { params: run.params, by_trees: run.by_trees.into_iter().map(tree_scores).collect::<Result<_, _>>()? })
    }
}
