//! The status document: what `GET /status` answers and `coppice status --json` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use coppice_words::text::counted;
pub use coppice_words::text::human_count;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The oldest first.
    pub studies: Vec<StudyStatus>,
    pub workers: Vec<WorkerStatus>,
    /// Why the database cannot be written, in its own words.
    pub database_error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StudyStatus {
    pub name: String,
    pub state: StudyState,
    /// Every job has ended, and the outputs are being made. The state is still `running`.
    pub analysing: bool,
    /// Rows of the results table.
    pub results_done: u64,
    pub results_total: u64,
    /// From 0 to 1, with each job weighted by its estimated cost.
    pub work_done: f64,
    pub jobs: JobCounts,
    /// Over the last few minutes.
    pub results_per_second: f64,
    /// From the work that is left and the study's share of the slots. `None` while it is stalled.
    pub eta_seconds: Option<f64>,
    /// Why nothing moves, and what to do about it.
    pub stalled: Option<String>,
    /// Why a finished study has no analysis, and what to do about it. Its results can be exported all the same.
    pub analysis_error: Option<String>,
    /// The report's path on the coordinator, once the study has finished.
    pub report: Option<String>,
    pub datasets: Vec<DatasetStatus>,
    /// Jobs that have failed, then jobs that are being retried; at most 20.
    pub failures: Vec<JobFailure>,
    /// Since this coordinator started, the oldest first.
    pub throughput: Vec<Throughput>,
    /// It is part of the paths of the study's files on the coordinator.
    pub id: i64,
    /// A member, or the login name of whoever submitted it with the admin token.
    pub owner: Option<String>,
    pub priority: i64,
    /// In UTC, as RFC 3339 writes it. Release 0.1.0 recorded neither time.
    pub submitted_at: Option<String>,
    pub finished_at: Option<String>,
    /// Who paused or cancelled it, while it is so: a member, or `the admin`.
    pub stopped_by: Option<String>,
    /// The hours for which its jobs have kept trainers busy, each of which has one core.
    pub cpu_hours: f64,
    /// Every slot is busy with other studies. That is no stall: its turn will come.
    pub waiting: bool,
    /// Its failed jobs and those that are being retried, by cause; at most 10 causes.
    pub failure_groups: Vec<FailureGroup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StudyState {
    #[default]
    Running,
    Paused,
    Cancelled,
    /// Every job is done or has failed, and the outputs are stored.
    Finished,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobCounts {
    pub queued: u64,
    pub running: u64,
    pub done: u64,
    pub failed: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DatasetStatus {
    pub name: String,
    pub results_done: u64,
    pub results_total: u64,
    pub jobs: JobCounts,
    /// The estimated bytes of its largest job.
    pub memory: u64,
    /// It has queued jobs, and its largest needs more memory than any worker that is there has.
    pub fits_no_worker: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobFailure {
    pub job: i64,
    pub dataset: String,
    pub repeat: u32,
    /// The attempts that it has used up.
    pub attempts: u32,
    pub worker: String,
    pub reason: String,
    pub will_retry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Throughput {
    pub seconds_ago: f64,
    pub results_per_second: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerStatus {
    pub id: String,
    pub host: String,
    pub state: WorkerState,
    pub slots: u32,
    /// The bytes that its trainers may use together.
    pub memory: u64,
    pub version: String,
    /// The other learners, and the functions of its user's, that it can run.
    pub tools: Vec<coppice_study::Tool>,
    /// The study that it is confined to.
    pub study: Option<String>,
    pub last_seen_seconds: f64,
    /// Why it takes no jobs.
    pub benched: Option<String>,
    pub running: Vec<RunningJob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    Busy,
    Idle,
    Benched,
    /// Silent for longer than a lease.
    Lost,
    Left,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunningJob {
    pub job: i64,
    pub attempt: u32,
    pub study: String,
    pub dataset: String,
    pub repeat: u32,
    pub runs_left: u32,
    pub seconds: f64,
}

impl Status {
    /// The busy slots and all the slots, of the workers that take jobs.
    pub fn slots(&self) -> (u64, u64) {
        let workers = self.workers.iter().filter(|worker| worker.state.takes_jobs());
        workers.fold((0, 0), |(busy, all), worker| (busy + worker.running.len() as u64, all + u64::from(worker.slots)))
    }
}

impl StudyStatus {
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

    /// The state, or `analysing`.
    pub fn stage(&self) -> &'static str {
        if self.analysing { "analysing" } else { self.state.name() }
    }

    /// [`Self::work_done`], rounded down so that only the end shows 100.
    pub fn percent(&self) -> u32 {
        (self.work_done * 100.0) as u32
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

impl fmt::Display for JobCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} done", human_count(self.done))?;
        let others = [(self.running, "running"), (self.queued, "queued"), (self.failed, "failed")];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(n, state)| write!(f, ", {} {state}", human_count(*n)))
    }
}

impl WorkerStatus {
    /// Such as `8 slots, 16.0 GB`.
    pub fn size(&self) -> String {
        format!("{}, {}", counted(self.slots, "slot"), human_bytes(self.memory))
    }

    /// Why it is benched, and what it runs: each dataset with its number of jobs and the age of the oldest.
    pub fn activity(&self) -> String {
        let mut datasets: BTreeMap<_, (u32, f64)> = BTreeMap::new();
        for job in &self.running {
            let (jobs, seconds) = datasets.entry((&job.study, &job.dataset)).or_default();
            (*jobs, *seconds) = (*jobs + 1, seconds.max(job.seconds));
        }
        let running = datasets.into_iter().map(|((study, dataset), (jobs, seconds))| {
            let jobs = if jobs > 1 { format!("{jobs} jobs, ") } else { String::new() };
            format!("{study}/{dataset} ({jobs}{})", human_seconds(seconds))
        });
        Vec::from_iter(self.benched.clone().into_iter().chain(running)).join("; ")
    }
}

impl StudyState {
    pub const ALL: [Self; 4] = [Self::Running, Self::Paused, Self::Cancelled, Self::Finished];

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
            Self::Finished => "finished",
        }
    }
}

impl fmt::Display for StudyState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl WorkerState {
    pub const ALL: [Self; 5] = [Self::Busy, Self::Idle, Self::Benched, Self::Lost, Self::Left];

    pub fn name(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Idle => "idle",
            Self::Benched => "benched",
            Self::Lost => "lost",
            Self::Left => "left",
        }
    }

    pub fn takes_jobs(self) -> bool {
        matches!(self, Self::Busy | Self::Idle)
    }
}

/// A time of the database as RFC 3339 writes it; `None` for 0, which stands for a time that is not known.
pub fn timestamp(milliseconds: i64) -> Option<String> {
    let time = chrono::DateTime::from_timestamp_millis(milliseconds).filter(|_| milliseconds > 0)?;
    Some(time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true))
}

/// A duration for people: `45 s`, `12 min`, `3 h 05 min`, `2 d 4 h`.
pub fn human_seconds(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h {:02} min", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{} d {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// A size for people: `350 MB`, `3.9 GB`.
pub fn human_bytes(bytes: u64) -> String {
    let bytes = bytes as f64;
    if bytes < 1e9 { format!("{:.0} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}
