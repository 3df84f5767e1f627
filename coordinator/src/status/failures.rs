//! Grouping a study's failed jobs by their cause, and saying what cures each.

use coppice_proto::status::FailureGroup;

use crate::command_line::Address;
use crate::policy::Setback;
use crate::store::{StudyOverview, TroubleRow};

fn title(ending: Setback) -> &'static str {
    match ending {
        Setback::Lost => "The worker was lost",
        Setback::OutOfMemory => "The trainer was killed, probably for want of memory",
        Setback::Hung => "The trainer hung",
        Setback::Crashed => "The trainer crashed",
        Setback::Rejected => "A setting was refused",
        Setback::Failed | Setback::Returned => "Training failed",
    }
}

fn cure(ending: Setback, study: &str, address: &Address) -> String {
    let first = match ending {
        Setback::Rejected => {
            return "Trying again will not help. Correct the setting in the study file, and submit it again."
                .to_owned();
        }
        Setback::Lost => "Check that the machine is up, has memory to spare and can reach the coordinator",
        Setback::OutOfMemory => "Start the workers with fewer --slots or a lower --memory, or add a larger machine",
        Setback::Hung => "If the machine was only busy or asleep, start its worker with a longer --hung-after",
        Setback::Crashed | Setback::Failed | Setback::Returned => {
            "Look for the cause in the worker's log, and remove it"
        }
    };
    format!("{first}. After that, `{}` queues any failed job again.", address.command_on("retry", study))
}

/// The groups with the most failed jobs come first.
pub fn grouped(troubles: Vec<TroubleRow>, overview: &StudyOverview, address: &Address) -> Vec<FailureGroup> {
    let mut groups: Vec<(Setback, FailureGroup)> = Vec::new();
    for trouble in troubles {
        let cause = trouble.ending;
        let index = groups.iter().position(|(known, _)| *known == cause).unwrap_or_else(|| {
            let group = FailureGroup {
                cause: title(cause).to_owned(),
                cure: cure(cause, &overview.study.name, address),
                example: trouble.reason,
                ..FailureGroup::default()
            };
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
    groups
}
