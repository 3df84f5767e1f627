//! The live page. It is rendered here, where every text is escaped; its script only fetches it again.

use coppice_proto::status::{
    Status, StudyState, StudyStatus, Throughput, WorkerStatus, human_bytes, human_count, human_seconds,
};
use maud::{DOCTYPE, Markup, html};

fn frame(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/assets/page.css";
            }
            body { (body) }
        }
    }
}

pub fn login(refused: bool) -> Markup {
    let body = html! {
        main.login {
            h1 { "Coppice" }
            form.card method="post" action="/login" {
                label for="token" { "This coordinator needs its token. The admin's or the workers' will do." }
                input #token type="password" name="token" autocomplete="current-password" required autofocus;
                @if refused { p.notice.bad role="alert" { "That is not this coordinator's token." } }
                button { "Show the status" }
            }
        }
    };
    frame("Coppice", body)
}

pub fn live(status: &Status) -> Markup {
    let running = status.studies.iter().find(|study| study.state == StudyState::Running);
    let title = running.map_or("Coppice".to_owned(), |own| format!("{}% {} · Coppice", own.percent(), own.name));
    let mut studies: Vec<_> = status.studies.iter().rev().collect();
    studies.sort_by_key(|study| study.state != StudyState::Running);
    let (busy, slots) = status.slots();
    let body = html! {
        header { h1 { "Coppice" } nav { a href="/status" { "JSON" } a href="/metrics" { "Metrics" } } }
        p #offline .notice.bad role="alert" hidden {}
        main {
            @for own in studies { (study(own)) }
            @if status.studies.is_empty() {
                p.card { "No study yet. Send one with " code { "coppice submit study.toml" } "." }
            }
            section.card #workers {
                .heading { h2 { "Workers" } span.quiet { (busy) " of " (slots) " slots busy" } }
                @if status.workers.is_empty() {
                    p { "None has joined. Start one with " code { "coppice worker" } "." }
                } @else {
                    table.stacked {
                        thead { tr { th { "Worker" } th { "State" } th { "Size" } th { "Last seen" } th { "Running" } } }
                        tbody { @for own in &status.workers { (worker(own)) } }
                    }
                }
            }
        }
        script src="/assets/page.js" {}
    };
    frame(&title, body)
}

/// Text in which backticks mark commands.
fn with_code(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn study(study: &StudyStatus) -> Markup {
    let (jobs, finished) = (study.jobs, study.state == StudyState::Finished);
    let fact = |name: &str, value: String| html! { div { dt { (name) } dd { (value) } } };
    let datasets_done = study.datasets.iter().filter(|own| own.results_done == own.results_total).count();
    html! {
        section.card.study {
            .heading {
                h2 { (study.name) }
                span.badge.(study.stage()) { (study.stage()) }
                @if let Some(report) = &study.report { a.report href=(report) { "Open the report" } }
            }
            @if !finished { progress.large value=(study.work_done) aria-label="Work done" {} }
            dl.facts {
                (fact("Results", format!("{} of {}", human_count(study.results_done), human_count(study.results_total))))
                @if !finished {
                    (fact("Work done", format!("{}%", study.percent())))
                    (fact("Time left", study.eta_seconds.map_or("unknown".to_owned(), human_seconds)))
                    (fact("Results a second", format!("{:.1}", study.results_per_second)))
                }
                (fact("Jobs", jobs.to_string()))
            }
            @if let Some(reason) = &study.stalled { p.notice.stalled { strong { "Not moving: " } (with_code(reason)) "." } }
            @if let Some(cause) = &study.analysis_error {
                p.notice.bad {
                    strong { "The analysis failed: " } (cause) ". The results are safe; " code { "coppice retry" } " runs it again."
                }
            }
            (chart(&study.throughput))
            @if !study.failures.is_empty() { (failures(study)) }
            details data-key={ "datasets " (study.name) } open[!finished && study.datasets.len() <= 20] {
                summary { "Datasets: " (datasets_done) " of " (study.datasets.len()) " complete" }
                table.datasets { tbody {
                    @for own in &study.datasets {
                        tr {
                            th scope="row" {
                                (own.name)
                                @if own.jobs.failed > 0 { " " span.badge.failed { (own.jobs.failed) " failed" } }
                                @if own.fits_no_worker { " " span.badge.failed { "needs " (human_bytes(own.memory)) } }
                            }
                            td { progress value=(own.results_done) max=(own.results_total) aria-label=(own.name) {} }
                            td.number { (human_count(own.results_done)) " / " (human_count(own.results_total)) }
                        }
                    }
                } }
            }
        }
    }
}

fn failures(study: &StudyStatus) -> Markup {
    html! {
        details data-key={ "failures " (study.name) } open {
            summary { "Failures" }
            ul.failures {
                @for own in &study.failures {
                    li {
                        @if own.will_retry { span.badge.paused { "retrying" } } @else { span.badge.failed { "failed" } }
                        " " strong { (own.dataset) }
                        span.quiet { " job " (own.job) ", attempt " (own.attempts) ", on " (own.worker) }
                        pre { (own.reason) }
                    }
                }
            }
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

fn worker(worker: &WorkerStatus) -> Markup {
    html! {
        tr {
            th scope="row" title={ "On " (worker.host) ", Coppice " (worker.version) } { (worker.id) }
            td { span.badge.(worker.state.name()) { (worker.state.name()) } }
            td data-name="Size" { (worker.size()) }
            td data-name="Last seen" { (human_seconds(worker.last_seen_seconds)) " ago" }
            td.wide { (worker.activity()) }
        }
    }
}
