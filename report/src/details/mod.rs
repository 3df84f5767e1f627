//! The page of each scenario and of each dataset. They are packed into the report, which unpacks one when it is asked
//! for, so that thousands of figures cost the browser nothing until then.

mod dataset;
mod scenario;

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use coppice_analysis::Scenario;
use maud::{Markup, html};

use crate::sheet::{Page, Sheet};
use crate::view::View;

/// Once the packed pages reach this size, no more are made. It keeps a report of any study under about 20 MB.
const MOST_BYTES: usize = 14_000_000;
/// Pages are made this many at a time. It does not depend on the machine, so neither does where the size runs out.
const BATCH: usize = 48;
/// Scenarios of more parameters than this are the first to be left out, and have no files.
const SMALL_NODE: usize = 3;

#[derive(Clone, Copy)]
enum Subject<'a> {
    Scenario(&'a Scenario),
    Dataset { dataset: usize, metric: usize },
}

struct Task<'a> {
    view: &'a View<'a>,
    subject: Subject<'a>,
}

impl Task<'_> {
    /// The most wanted pages come first.
    fn rank(&self) -> (u8, usize) {
        match self.subject {
            Subject::Scenario(own) if own.axes.len() <= SMALL_NODE => (u8::from(own.group > 0), own.axes.len()),
            Subject::Dataset { metric: 0, .. } => (2, 0),
            Subject::Scenario(own) => (if own.group == 0 { 3 } else { 5 }, own.axes.len()),
            Subject::Dataset { metric, .. } => (4, metric),
        }
    }

    fn render(&self) -> Sheet {
        // Files for every page would be thousands, so the rest are saved from the report.
        let mut sheet = Sheet::new(matches!(self.rank().0, 0 | 2));
        let (id, content) = match self.subject {
            Subject::Scenario(own) => (self.view.scenario_id(own), scenario::page(self.view, own, &mut sheet)),
            Subject::Dataset { dataset, metric } => {
                (self.view.dataset_id(dataset, metric), dataset::page(self.view, dataset, metric, &mut sheet))
            }
        };
        sheet.pages.push(Page::new(id, &content));
        sheet
    }
}

/// Adds the pages and their files to `sheet`. Returns how many pages there was no room for.
pub fn render(views: &[View], sheet: &mut Sheet) -> usize {
    let mut tasks = Vec::new();
    for view in views {
        let metrics = |dataset| (0..view.part.metrics.len()).map(move |metric| Subject::Dataset { dataset, metric });
        let subjects = view.scenarios().map(Subject::Scenario).chain((0..view.part.datasets.len()).flat_map(metrics));
        tasks.extend(subjects.map(|subject| Task { view, subject }));
    }
    tasks.sort_by_key(Task::rank);
    let mut bytes = 0;
    let mut left_out = tasks.len();
    for made in tasks.chunks(BATCH).flat_map(in_parallel) {
        bytes += made.pages.iter().map(|page| page.packed.len()).sum::<usize>();
        if bytes > MOST_BYTES {
            break;
        }
        sheet.files.extend(made.files);
        sheet.pages.extend(made.pages);
        left_out -= 1;
    }
    left_out
}

/// The results are in the order of the tasks.
fn in_parallel(tasks: &[Task]) -> Vec<Sheet> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, tasks.get(index)?.render()))).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(8);
    let mut made = thread::scope(|scope| {
        // A thread that cannot be started only leaves more for the others.
        let helpers: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut made = work();
        for helper in helpers {
            made.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        made
    });
    made.sort_by_key(|own| own.0);
    made.into_iter().map(|own| own.1).collect()
}

/// Links to the same page for each of several choices, of which `current` is this one.
fn switch<'a>(label: &str, current: usize, choices: impl Iterator<Item = (usize, &'a str, String)>) -> Markup {
    let choices: Vec<_> = choices.collect();
    html! {
        @if choices.len() > 1 {
            nav.switch aria-label=(label) {
                @for (index, name, id) in choices {
                    a href={ "#" (id) } aria-current=[(index == current).then_some("page")] { (name) }
                }
            }
        }
    }
}

/// A row of headline figures: each has a name, a value and a remark.
fn cards<'a>(cards: impl IntoIterator<Item = (&'a str, String, String)>) -> Markup {
    html! { dl.cards { @for (name, value, remark) in cards { div { dt { (name) } dd { b { (value) } (remark) } } } } }
}

/// Phrases that were written for a terminal, where backticks mark the name of a setting.
fn notes(notes: &[String]) -> Markup {
    html! {
        @if !notes.is_empty() {
            ul.notice { @for note in notes { li {
                "Note: "
                @let paired = note.matches('`').count().is_multiple_of(2);
                @for (index, piece) in note.split(|letter| paired && letter == '`').enumerate() {
                    @if index % 2 == 1 { code { (piece) } } @else { (piece) }
                }
                "."
            } } }
        }
    }
}
