//! The whole status document. [`Status`](crate::Status) reads the same JSON, and leaves out what is added here.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use crate::status::{StudyState, StudyStatus, WorkerStatus, slots_of};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LabStatus {
    /// The oldest first.
    pub studies: Vec<LabStudy>,
    pub workers: Vec<WorkerStatus>,
    /// Why the database cannot be written, in its own words.
    pub database_error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LabStudy {
    #[serde(flatten)]
    pub status: StudyStatus,
    /// It is part of the paths of the study's files on the coordinator.
    pub id: i64,
    /// A member, or the login name of whoever submitted it with the admin token.
    pub owner: Option<String>,
    pub priority: i64,
    /// In UTC, as RFC 3339 writes it. Release 0.1.0 recorded neither time.
    pub submitted_at: Option<String>,
    pub finished_at: Option<String>,
    /// The hours for which its jobs have held slots, each of which is one core.
    pub cpu_hours: f64,
    /// Every slot is busy with other studies. That is no stall: its turn will come.
    pub waiting: bool,
    /// Its failed jobs and those that are being retried, by cause; at most 10 causes.
    pub failure_groups: Vec<FailureGroup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailureGroup {
    pub cause: String,
    /// Backticks mark a command.
    pub cure: String,
    /// One job's reason, in full.
    pub example: String,
    /// Counts of jobs.
    pub failed: u64,
    pub retrying: u64,
    pub datasets: BTreeSet<String>,
    pub workers: BTreeSet<String>,
}

/// How a study is doing, in a word or two for people. Programs read [`StudyStatus::state`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Running,
    Waiting,
    Stalled,
    Analysing,
    Paused,
    Cancelled,
    Finished,
    /// It has finished, but some jobs or the analysis failed.
    PartlyFailed,
    /// It has finished, and every job failed.
    Failed,
}

impl LabStatus {
    /// The busy slots and all the slots, of the workers that take jobs.
    pub fn slots(&self) -> (u64, u64) {
        slots_of(&self.workers)
    }
}

impl LabStudy {
    pub fn condition(&self) -> Condition {
        match self.state {
            StudyState::Running if self.stalled.is_some() => Condition::Stalled,
            StudyState::Running if self.analysing => Condition::Analysing,
            StudyState::Running if self.waiting => Condition::Waiting,
            StudyState::Running => Condition::Running,
            StudyState::Paused => Condition::Paused,
            StudyState::Cancelled => Condition::Cancelled,
            StudyState::Finished if self.jobs.failed > 0 && self.jobs.done == 0 => Condition::Failed,
            StudyState::Finished if self.jobs.failed > 0 || self.analysis_error.is_some() => Condition::PartlyFailed,
            StudyState::Finished => Condition::Finished,
        }
    }
}

impl Deref for LabStudy {
    type Target = StudyStatus;

    fn deref(&self) -> &StudyStatus {
        &self.status
    }
}

impl DerefMut for LabStudy {
    fn deref_mut(&mut self) -> &mut StudyStatus {
        &mut self.status
    }
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting its turn",
            Self::Stalled => "stalled",
            Self::Analysing => "analysing",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
            Self::Finished => "finished",
            Self::PartlyFailed => "partly failed",
            Self::Failed => "failed",
        }
    }
}
