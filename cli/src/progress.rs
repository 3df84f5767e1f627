//! Submitting a study and following it to its end: a bar on a terminal, and a plain line now and then elsewhere.

use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use coppice_proto::status::{StudyState, StudyStatus, human_bytes, human_count, human_seconds};
use coppice_proto::{Change, Client, SubmitOptions};
use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Outcome};
use crate::input::Prepared;
use crate::terminal::note;
use crate::{changed_splits, connect};

const POLL: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(10);
const BAR_STEPS: f64 = 1000.0;

/// Uploads and submits the study, says how much of it is new, and returns its id.
///
/// `folder` is the one whose own database takes the study, if there is no lasting coordinator.
pub async fn submit(
    client: &Client,
    Prepared { study, spool }: Prepared,
    priority: Option<i32>,
    folder: Option<&Path>,
) -> Outcome<i64> {
    changed_splits::explain(client, &study).await;
    let options = SubmitOptions { priority, ..SubmitOptions::of_this_user() };
    let submitted = client.submit(&study, spool.path(), &options).await.map_err(connect::failure)?;
    if let Some(kept) = submitted.kept.clone() {
        let whose = kept
            .owner
            .filter(|owner| Some(owner) != options.owner.as_ref())
            .map(|owner| format!(", which {owner} owns,"));
        note(format_args!(
            "warning: the earlier study {:?}{} has results that this one does not ask for, so it is kept as {:?}{}",
            study.name,
            whose.unwrap_or_default(),
            kept.name,
            if kept.cancelled { ", cancelled" } else { "" }
        ));
        if let Some(folder) = folder {
            let folder = folder.to_string_lossy();
            let words = ["coppice", "export", &kept.name, "--from", &folder, "--out", "DIR"];
            note(format_args!("hint: `{}` writes its outputs", shlex::try_join(words).unwrap_or_default()));
        }
    }
    let verb = match submitted.change {
        Change::Unchanged => "resumes",
        Change::Replaced => "has changed",
        _ => "starts",
    };
    let [total, recorded, new] =
        [submitted.results_total(), submitted.results_recorded(), submitted.results_new()].map(human_count);
    note(format_args!(
        "study {:?} {verb}: {total} results, of which {recorded} are recorded and {new} are to train",
        study.name
    ));
    Ok(submitted.study_id)
}

/// Returns the study's status once it has finished. It waits out outages of the coordinator.
///
/// `idle` says that no worker will take another job. Jobs that are still queued then end the wait too.
pub async fn follow(client: &Client, id: i64, idle: &CancellationToken) -> Outcome<StudyStatus> {
    let (mut display, mut known_as) = (Display::new(), None);
    loop {
        let is_idle = idle.is_cancelled();
        let study = client.status_of(id).await.map(|status| status.studies.into_iter().next());
        if let Ok(Some(study)) = &study
            && let Some(name) = known_as.replace(study.name.clone()).filter(|name| *name != study.name)
        {
            note(format_args!("another study has taken the name {name:?}, so this one is now named {:?}", study.name));
        }
        match study {
            Ok(Some(study)) if study.state == StudyState::Finished => return Ok(study),
            Ok(Some(study)) if study.state == StudyState::Cancelled => {
                let by = study.stopped_by.map(|name| format!(" by {name}")).unwrap_or_default();
                return Err(Failure::other(format!(
                    "study {:?} was cancelled{by}; what it recorded is kept",
                    study.name
                )));
            }
            Ok(Some(study)) if is_idle && study.jobs.queued > 0 => return Ok(study),
            Ok(Some(study)) => display.show(study.work_done, describe(&study)),
            Ok(None) => return Err(Failure::other("the coordinator does not list the study")),
            Err(error) if error.is_retryable() => display.show(display.share, format!("waiting: {error}")),
            Err(error) => return Err(error.into()),
        }
        tokio::time::sleep(POLL).await;
    }
}

/// A study that ended with failed jobs is a failure, although its outputs are there.
pub fn verdict(study: &StudyStatus) -> Outcome {
    if study.state != StudyState::Finished {
        let large =
            study.datasets.iter().filter(|dataset| dataset.jobs.queued > 0).max_by_key(|dataset| dataset.memory);
        let need = large.map(|dataset| format!("{} needs about {}", dataset.name, human_bytes(dataset.memory)));
        return Err(Failure::other(format!(
            "{} jobs are beyond this machine, so the outputs are partial: {}; raise --memory, or use a larger machine",
            study.jobs.queued,
            need.unwrap_or_default()
        )));
    }
    if study.jobs.failed == 0 {
        return study.analysis_error.as_ref().map_or(Ok(()), |error| Err(not_analysed(error)));
    }
    let failures = study.failures.iter().take(5).map(|failure| format!("\n  {}: {}", failure.dataset, failure.reason));
    let analysis = study.analysis_error.iter().map(|cause| format!("\nthe analysis failed too: {cause}"));
    Err(Failure::other(format!(
        "{} of the study's jobs failed, so {} results are missing; study.json lists them all{}",
        study.jobs.failed,
        human_count(study.results_total.saturating_sub(study.results_done)),
        failures.chain(analysis).collect::<String>()
    )))
}

pub fn not_analysed(cause: impl std::fmt::Display) -> Failure {
    Failure::other(format!("the results are safe, but their analysis failed: {cause}"))
}

fn describe(study: &StudyStatus) -> String {
    let done = format!("{} of {} results", human_count(study.results_done), human_count(study.results_total));
    match (&study.stalled, study.eta_seconds) {
        _ if study.analysing => format!("{done}, analysing"),
        (Some(why), _) => format!("{done}; {why}"),
        (None, Some(left)) => format!("{done}, {:.1} a second, {} left", study.results_per_second, human_seconds(left)),
        (None, None) => done,
    }
}

struct Display {
    bar: Option<ProgressBar>,
    share: f64,
    last_line: Instant,
}

impl Display {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {wide_msg}").ok();
        let bar = style
            .filter(|_| std::io::stderr().is_terminal())
            .map(|style| ProgressBar::new(BAR_STEPS as u64).with_style(style));
        // indicatif hides its bar on a terminal that cannot draw one.
        Self { bar: bar.filter(|bar| !bar.is_hidden()), share: 0.0, last_line: Instant::now() }
    }

    fn show(&mut self, share: f64, message: String) {
        self.share = share;
        if let Some(bar) = &self.bar {
            bar.set_position((share * BAR_STEPS) as u64);
            bar.set_message(message.replace(char::is_control, " "));
        } else if self.last_line.elapsed() >= LINE_EVERY {
            self.last_line = Instant::now();
            note(format_args!("{:>3.0}%  {message}", (100.0 * share).floor()));
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
