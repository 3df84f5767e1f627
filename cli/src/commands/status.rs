//! `coppice status`: the studies and the workers, once or as they change.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use coppice_proto::StudyKey;
use coppice_proto::status::{Status, StudyState, StudyStatus, human_bytes, human_count, human_seconds};

use crate::failure::Outcome;
use crate::table::indented;
use crate::terminal::{note, print};
use crate::{connect, progress};

/// Show the progress of the studies, what the workers are doing, and why anything is stuck
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice status\n  coppice status churn --watch")]
pub struct Args {
    /// Show only this study, dataset by dataset
    study: Option<String>,
    /// Keep showing it, until Ctrl-C or until the named study has finished; then exit with 1 if any of it failed
    #[arg(long)]
    watch: bool,
    /// Print the document of GET /status; with --watch, each on one line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(args: Args) -> Outcome {
    let client = args.connect.client()?;
    let redraw = args.watch && !args.json && std::io::stdout().is_terminal();
    let (mut answered, mut only) = (false, args.study.clone().map(StudyKey::Name));
    loop {
        let status = match only.clone() {
            Some(study) => client.status_of(study).await,
            None => client.status().await,
        };
        match status {
            Ok(status) => {
                answered = true;
                // Its name may pass to another study while it is watched.
                only = only.and(status.studies.first()).map(|study| study.id.into());
                let text = match (args.json, args.watch) {
                    (true, true) => serde_json::to_string(&status)?,
                    (true, false) => serde_json::to_string_pretty(&status)?,
                    (false, _) => describe(&status, args.study.is_some(), client.url()),
                };
                if redraw {
                    write!(std::io::stdout(), "\x1b[H\x1b[J")?;
                }
                print(text)?;
                // `print` passes over a closed pipe, so ask again: `status --watch | head` must end. The blank line
                // parts one report from the next, and readers of JSON skip it.
                let reader_has_gone = args.watch && writeln!(std::io::stdout()).is_err();
                let finished =
                    args.study.is_some() && status.studies.iter().all(|study| study.state == StudyState::Finished);
                if args.watch && finished {
                    return status.studies.iter().try_for_each(progress::verdict);
                }
                if !args.watch || reader_has_gone {
                    return Ok(());
                }
            }
            Err(error) if answered && error.is_retryable() => note(format_args!("{error}; trying again")),
            Err(error) => return Err(connect::failure(error)),
        }
        tokio::time::sleep(Duration::from_secs(if redraw { 1 } else { 2 })).await;
    }
}

fn describe(status: &Status, by_dataset: bool, url: &str) -> String {
    let mut lines = Vec::new();
    if status.studies.is_empty() {
        lines.extend(["No study yet. Send one with `coppice submit study.toml`.".to_owned(), String::new()]);
    }
    for study in &status.studies {
        lines.extend(describe_study(study, url));
        if by_dataset {
            let rows = study.datasets.iter().map(|dataset| {
                let results =
                    format!("{} of {}", human_count(dataset.results_done), human_count(dataset.results_total));
                [dataset.name.clone(), results, dataset.jobs.to_string()]
            });
            lines.push(String::new());
            lines.push(indented(["dataset", "results", "jobs"], rows));
        }
        lines.push(String::new());
    }
    if status.workers.is_empty() {
        lines.push("No worker has joined.".to_owned());
    } else {
        let (busy, slots) = status.slots();
        lines.push(format!("Workers: {busy} of {slots} slots busy"));
        let rows = status.workers.iter().map(|worker| {
            let seen = format!("{} ago", human_seconds(worker.last_seen_seconds));
            [worker.id.clone(), worker.state.name().to_owned(), worker.size(), seen, worker.activity()]
        });
        lines.push(indented(["worker", "state", "size", "last seen", "running"], rows));
    }
    lines.join("\n")
}

fn describe_study(study: &StudyStatus, url: &str) -> Vec<String> {
    let (done, total) = (human_count(study.results_done), human_count(study.results_total));
    let mut headline = format!("{}: {}, {done} of {total} results", study.name, study.stage());
    if let Some(left) = study.eta_seconds.filter(|_| study.jobs.queued + study.jobs.running > 0) {
        let (percent, rate) = (study.percent(), study.results_per_second);
        headline += &format!(", {percent}% of the work, {rate:.1} a second, about {} left", human_seconds(left));
    }
    let mut lines = vec![headline, format!("  jobs: {}", study.jobs)];
    lines.extend(study.owner.as_ref().zip(study.submitted_at.as_ref()).map(|(owner, submitted)| {
        let finished = study.finished_at.as_ref().map(|time| format!(", finished {time}")).unwrap_or_default();
        let priority = if study.priority == 0 { String::new() } else { format!(", priority {}", study.priority) };
        format!("  owner: {owner}, submitted {submitted}{finished}{priority}, {:.2} CPU-hours", study.cpu_hours)
    }));
    lines.extend(study.waiting.then(|| "  waiting its turn: every slot is busy with another study".to_owned()));
    lines.extend(study.stalled.iter().map(|reason| format!("  not moving: {reason}")));
    let too_large = study.datasets.iter().filter(|dataset| dataset.fits_no_worker);
    lines.extend(
        too_large
            .map(|dataset| format!("  fits no worker: {} needs about {}", dataset.name, human_bytes(dataset.memory))),
    );
    lines.extend(study.failures.iter().map(|failure| {
        let (fate, reason) =
            (if failure.will_retry { "retrying" } else { "failed" }, failure.reason.replace('\n', "\n    "));
        format!(
            "  {fate}: job {} of {}, attempt {}, on {}: {reason}",
            failure.job, failure.dataset, failure.attempts, failure.worker
        )
    }));
    let causes = study.failure_groups.iter().filter(|group| group.failed > 0);
    lines.extend(causes.map(|group| format!("  {} ({} failed). {}", group.cause, group.failed, group.cure)));
    lines.extend(study.analysis_error.iter().map(|cause| format!("  the analysis failed: {cause}")));
    lines.extend(study.report.iter().map(|path| format!("  report: {url}{path}")));
    lines
}
