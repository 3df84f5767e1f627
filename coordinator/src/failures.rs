//! Grouping a study's failed jobs by their cause, and saying what cures each.

use coppice_proto::lab::FailureGroup;

use crate::command_line::Address;
use crate::store::{StudyOverview, TroubleRow};

const MOST_GROUPS: usize = 10;

#[derive(PartialEq, Eq)]
enum Cause {
    WorkerLost,
    Killed,
    Hung,
    Crashed,
    BadSetting(String),
    Other(String),
}

impl Cause {
    /// A worker says only whether it rejected a job or crashed on it, so the kinds of crash are told by its words.
    fn of(trouble: &TroubleRow) -> Self {
        // LightGBM's errors end with the run's parameters, which differ from job to job.
        let words = trouble.reason.split(" (with ").next().unwrap_or_default().lines().next().unwrap_or_default();
        match trouble.outcome.as_deref() {
            Some("lost") => Self::WorkerLost,
            Some("rejected") => Self::BadSetting(words.to_owned()),
            _ if words.starts_with("the trainer was killed") || words.contains("bad_alloc") => Self::Killed,
            _ if words.starts_with("the trainer hung") => Self::Hung,
            _ if words.starts_with("the trainer crashed") => Self::Crashed,
            _ => Self::Other(words.to_owned()),
        }
    }

    fn title(&self) -> &'static str {
        match self {
            Self::WorkerLost => "The worker was lost",
            Self::Killed => "The trainer was killed, probably for want of memory",
            Self::Hung => "The trainer hung",
            Self::Crashed => "The trainer crashed",
            Self::BadSetting(_) => "A setting was refused",
            Self::Other(_) => "Training failed",
        }
    }

    fn cure(&self, study: &str, address: &Address) -> String {
        let first = match self {
            Self::BadSetting(_) => {
                return "Trying again will not help. Correct the setting in the study file, and submit it again."
                    .to_owned();
            }
            Self::WorkerLost => "Check that the machine is up, has memory to spare and can reach the coordinator",
            Self::Killed => "Start the workers with fewer --slots or a lower --memory, or add a larger machine",
            Self::Hung => "If the machine was only busy or asleep, start its worker with a longer --hung-after",
            Self::Crashed | Self::Other(_) => "Look for the cause in the worker's log, and remove it",
        };
        format!("{first}. After that, `{}` queues any failed job again.", address.command_on("retry", study))
    }
}

/// The groups with the most failed jobs come first.
pub fn grouped(troubles: Vec<TroubleRow>, overview: &StudyOverview, address: &Address) -> Vec<FailureGroup> {
    let mut groups: Vec<(Cause, FailureGroup)> = Vec::new();
    for trouble in troubles {
        let cause = Cause::of(&trouble);
        let index = groups.iter().position(|(known, _)| *known == cause).unwrap_or_else(|| {
            let mut group = FailureGroup::default();
            (group.cause, group.cure) = (cause.title().to_owned(), cause.cure(&overview.study.name, address));
            group.example = trouble.reason;
            groups.push((cause, group));
            groups.len() - 1
        });
        let group = &mut groups[index].1;
        group.failed += trouble.failed;
        group.retrying += trouble.jobs.saturating_sub(trouble.failed);
        group.datasets.extend(overview.datasets.get(trouble.dataset as usize).map(|dataset| dataset.name.clone()));
        group.workers.insert(trouble.failed_on);
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(_, group)| group).collect();
    groups.sort_by_key(|group| std::cmp::Reverse((group.failed, group.retrying)));
    groups.truncate(MOST_GROUPS);
    groups
}
