//! One study's card.

use std::collections::BTreeSet;

use coppice_proto::status::{
    Condition, FailureGroup, StudyState, StudyStatus, Throughput, human_bytes, human_count, human_seconds,
};
use coppice_words::text::counted;
use maud::{Markup, html};

use super::with_code;
use crate::access::Caller;

/// A longer list of datasets starts folded.
const MOST_DATASETS_UNFOLDED: usize = 8;
const MOST_NAMES: usize = 3;

/// The class that gives a badge its colour.
fn tone(condition: Condition) -> &'static str {
    match condition {
        Condition::Running | Condition::Waiting | Condition::Analysing => "good",
        Condition::Stalled | Condition::Paused | Condition::PartlyFailed => "warning",
        Condition::Failed => "bad",
        Condition::Cancelled | Condition::Finished => "plain",
    }
}

pub fn card(study: &StudyStatus, reader: &Caller) -> Markup {
    let (condition, finished) = (study.condition(), study.state == StudyState::Finished);
    let fact = |name: &str, value: String| html! { div { dt { (name) } dd { (value) } } };
    let may_steer = reader.pass.person.as_ref().is_some_and(|person| person.may_steer(study.owner.as_deref()));
    html! {
        section.card.study id={ "study-" (study.id) } data-name=(study.name) data-owner=[&study.owner] {
            .heading {
                h2 { (study.name) }
                @if study.priority != 0 { span.badge { "priority " (study.priority) } }
                @if may_steer { (buttons(study)) }
            }
            (byline(study, condition))
            @if !finished { progress.large value=(study.work_done) aria-label="Work done" {} }
            dl.facts {
                (fact("Results", format!("{} of {}", human_count(study.results_done), human_count(study.results_total))))
                @if !finished { (fact("Work done", format!("{}%", study.percent()))) }
                @if !finished {
                    (fact("Time left", study.eta_seconds.map_or("–".to_owned(), human_seconds)))
                    (fact("Results a second", format!("{:.1}", study.results_per_second)))
                }
                (fact("CPU-hours", format!("{:.2}", study.cpu_hours)))
                div.jobs { dt { "Jobs" } dd { (study.jobs.to_string()) } }
            }
            (links(study))
            @if let Some(reason) = &study.stalled { p.notice.stalled { strong { "Not moving: " } (with_code(reason)) } }
            @if let Some(cause) = &study.analysis_error {
                p.notice.bad {
                    strong { "The analysis failed: " } (cause) ". The results are safe, and "
                    code { (reader.address.command_on("retry", &study.name)) } " runs it again."
                }
            }
            @if !study.failure_groups.is_empty() {
                details data-key={ "failures " (study.id) } open {
                    summary { "Failures" }
                    ul.failures { @for group in &study.failure_groups { (failure_group(group)) } }
                }
            }
            (chart(&study.throughput))
            (datasets(study))
        }
    }
}

fn byline(study: &StudyStatus, condition: Condition) -> Markup {
    // The script rewrites each time in the reader's own zone.
    let time = |time: &String| html! { time datetime=(time) { (time) } };
    html! {
        p.byline.quiet {
            span.badge.condition.(tone(condition)) { (condition.name()) } " "
            @if study.owner.is_some() || study.submitted_at.is_some() { "Submitted" }
            @if let Some(owner) = &study.owner { " by " strong { (owner) } }
            @if let Some(submitted) = &study.submitted_at { " on " (time(submitted)) }
            @if let Some(finished) = &study.finished_at { " · Finished on " (time(finished)) }
        }
    }
}

/// Each action keeps its own place, so that a second click never lands on its opposite. One that does not apply is not
/// `disabled`, which would take the focus from it.
fn buttons(study: &StudyStatus) -> Markup {
    let button = |action: &str, label: &str, applies: bool| {
        let address = format!("/studies/{}/{action}", study.id);
        html! { button type="button" data-action=(address) aria-disabled=[(!applies).then_some("true")] { (label) } }
    };
    let (state, can_retry) = (study.state, study.jobs.failed > 0 || study.analysis_error.is_some());
    html! {
        @if state != StudyState::Finished || can_retry {
            .buttons {
                (button("pause", "Pause", state == StudyState::Running))
                (button("resume", "Resume", matches!(state, StudyState::Paused | StudyState::Cancelled)))
                (button("retry", "Retry", can_retry))
                (button("cancel", "Cancel", matches!(state, StudyState::Running | StudyState::Paused)))
            }
        }
    }
}

fn links(study: &StudyStatus) -> Markup {
    let folder = format!("/studies/{}/", study.id);
    html! {
        @if study.results_done > 0 {
            p.links {
                @match &study.report {
                    Some(report) => a.report href=(report) { "Open the report" },
                    None if study.state == StudyState::Finished => {}
                    None => a.partial-report href={ (folder) "report.html" } { "Report so far" },
                }
                a.results href={ (folder) "results.csv" } { "results.csv" }
                a.files href=(folder) { "All tables and figures" }
            }
        }
    }
}

fn some_of(names: &BTreeSet<String>) -> String {
    let shown = Vec::from_iter(names.iter().take(MOST_NAMES).map(String::as_str)).join(", ");
    if names.len() > MOST_NAMES { format!("{shown} and {} more", names.len() - MOST_NAMES) } else { shown }
}

fn failure_group(group: &FailureGroup) -> Markup {
    html! {
        li {
            strong { (group.cause) }
            @if group.failed > 0 { " " span.badge.bad { (counted(group.failed, "job")) " failed" } }
            @if group.retrying > 0 { " " span.badge.warning { (counted(group.retrying, "job")) " retrying" } }
            p.quiet { "Of " (some_of(&group.datasets)) "; on " (some_of(&group.workers)) }
            pre { (group.example) }
            p.cure { (with_code(&group.cure)) }
        }
    }
}

fn datasets(study: &StudyStatus) -> Markup {
    let complete = study.datasets.iter().filter(|dataset| dataset.results_done == dataset.results_total).count();
    let unfolded = study.state != StudyState::Finished && study.datasets.len() <= MOST_DATASETS_UNFOLDED;
    html! {
        details data-key={ "datasets " (study.id) } open[unfolded] {
            summary { "Datasets: " (complete) " of " (study.datasets.len()) " complete" }
            table.datasets { tbody {
                @for dataset in &study.datasets {
                    tr {
                        th scope="row" {
                            (dataset.name)
                            @if dataset.jobs.failed > 0 { " " span.badge.bad { (dataset.jobs.failed) " failed" } }
                            @if dataset.fits_no_worker { " " span.badge.bad { "needs " (human_bytes(dataset.memory)) } }
                        }
                        td { progress value=(dataset.results_done) max=(dataset.results_total) aria-label=(dataset.name) {} }
                        td.number { (human_count(dataset.results_done)) " / " (human_count(dataset.results_total)) }
                    }
                }
            } }
        }
    }
}

/// Each point is the mean rate since the one before, so it is drawn as a step.
fn chart(points: &[Throughput]) -> Markup {
    let most = points.iter().map(|point| point.results_per_second).fold(0.0, f64::max);
    let [first, _, ..] = points else { return html! {} };
    let heights = points.iter().map(|point| 100.0 - 96.0 * point.results_per_second / most);
    let steps: String = heights.map(|height| format!("V{height:.1}h1")).collect();
    html! {
        @if most > 0.0 {
            figure.chart {
                figcaption.quiet { span { "Results a second" } span { "peak " (format!("{most:.1}")) } }
                svg viewBox={ "0 0 " (points.len()) " 100" } preserveAspectRatio="none" role="img"
                    aria-label="Results a second over time" { path d={ "M0 100" (steps) "V100" } {} }
                .axis.quiet { span { (human_seconds(first.seconds_ago)) " ago" } span { "now" } }
            }
        }
    }
}
