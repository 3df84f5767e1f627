//! The workers: their counts at the top of the page, and their table at its foot.

use coppice_proto::status::{Status, WorkerState, WorkerStatus, human_seconds};
use maud::{Markup, html};

use crate::command_line::Address;

pub fn summary(status: &Status) -> Markup {
    let count = |state| status.workers.iter().filter(|worker| worker.state == state).count();
    let (busy, slots) = status.slots();
    html! {
        p #summary {
            a href="#workers" { "Workers" }
            @for state in [WorkerState::Busy, WorkerState::Idle, WorkerState::Benched, WorkerState::Lost] {
                @let workers = count(state);
                @if workers > 0 || matches!(state, WorkerState::Busy | WorkerState::Lost) {
                    span class={ "badge " @if workers > 0 { (state.name()) } } { (workers) " " (state.name()) }
                }
            }
            span.quiet { (busy) " of " (slots) " slots busy" }
        }
    }
}

pub fn card(workers: &[WorkerStatus], address: &Address) -> Markup {
    let mut workers = Vec::from_iter(workers);
    workers.sort_by_key(|worker| !matches!(worker.state, WorkerState::Lost | WorkerState::Benched));
    html! {
        section.card #workers {
            h2 { "Workers" }
            @if !workers.is_empty() {
                table.stacked {
                    thead { tr { th { "Worker" } th { "State" } th { "Size" } th { "Last seen" } th { "Running" } } }
                    tbody { @for worker in &workers { (row(worker)) } }
                }
            }
            p {
                @if workers.is_empty() { "None has joined. Start one with " } @else { "Add one with " }
                code { (address.command("worker")) }
            }
        }
    }
}

fn row(worker: &WorkerStatus) -> Markup {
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
