//! The page of each scenario and of each dataset. They are packed into the report, which unpacks one when it is asked
//! for, so that thousands of figures cost the browser nothing until then.

mod dataset;
mod scenario;

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use coppice_analysis::Scenario;
use maud::{Markup, html};

pub use self::dataset::{cost, facts};
use crate::blocks::sentence;
use crate::sheet::{Files, Page, Sheet};
use crate::view::View;

/// Once the packed pages reach this size, no more are made. It keeps a report of any study under about 20 MB.
const MOST_BYTES: usize = 14_000_000;
/// Pages are made this many at a time. It does not depend on the machine, so neither does where the size runs out.
const BATCH: usize = 48;
/// Scenarios of more parameters than this are the first to be left out.
const SMALL_NODE: usize = 3;
const MOST_DATASETS_WITH_FILES: usize = 100;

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
            Subject::Scenario(scenario) if scenario.axes.len() <= SMALL_NODE => {
                (u8::from(scenario.group > 0), scenario.axes.len())
            }
            Subject::Dataset { metric: 0, .. } => (2, 0),
            Subject::Scenario(scenario) => (if scenario.group == 0 { 3 } else { 5 }, scenario.axes.len()),
            Subject::Dataset { metric, .. } => (4, metric),
        }
    }

    /// Files for every page would be thousands, so the rest are saved from the report.
    fn has_files(&self) -> bool {
        let part = self.view.part;
        match self.subject {
            Subject::Scenario(scenario) if part.parameters.len() <= SMALL_NODE => scenario.group == 0,
            Subject::Scenario(scenario) => (scenario.group, scenario.metric, scenario.axes.len()) == (0, 0, 1),
            // The front page has the figures of an only dataset.
            Subject::Dataset { dataset, metric } => {
                metric == 0 && dataset < MOST_DATASETS_WITH_FILES && part.only_dataset() != Some(dataset)
            }
        }
    }

    fn render(&self, files: Files) -> Sheet {
        let mut sheet = Sheet::new(if self.has_files() { files } else { Files::None });
        let (id, content) = match self.subject {
            Subject::Scenario(scenario) => {
                (self.view.scenario_id(scenario), scenario::page(self.view, scenario, &mut sheet))
            }
            Subject::Dataset { dataset, metric } => {
                (self.view.dataset_id(dataset, metric), dataset::page(self.view, dataset, metric, &mut sheet))
            }
        };
        sheet.pages.extend((files != Files::Figures).then(|| Page::new(id, &content)));
        sheet
    }
}

/// Adds the pages and their files to `sheet`. Returns how many pages there was no room for.
pub fn render(views: &[View], sheet: &mut Sheet) -> usize {
    let mut tasks = Vec::new();
    // The front page of a study of one dataset is that dataset's page.
    for view in views.iter().filter(|view| view.part.datasets.len() > 1 || view.part.only_dataset().is_none()) {
        let metrics = |dataset| (0..view.part.metrics.len()).map(move |metric| Subject::Dataset { dataset, metric });
        let subjects = view.scenarios().map(Subject::Scenario).chain((0..view.part.datasets.len()).flat_map(metrics));
        tasks.extend(subjects.map(|subject| Task { view, subject }));
    }
    tasks.retain(|task| sheet.writes != Files::Figures || task.has_files());
    tasks.sort_by_key(Task::rank);
    let (files, mut bytes) = (sheet.writes, 0);
    let mut left_out = tasks.len();
    for made in tasks.chunks(BATCH).flat_map(|batch| in_parallel(batch, files)) {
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
fn in_parallel(tasks: &[Task], files: Files) -> Vec<Sheet> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, tasks.get(index)?.render(files)))).collect::<Vec<_>>()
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
    made.sort_by_key(|&(index, _)| index);
    made.into_iter().map(|(_, sheet)| sheet).collect()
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

/// Phrases without a capital or a full stop.
fn notes(notes: &[String]) -> Markup {
    html! { @if !notes.is_empty() { ul.notice { @for note in notes { li { "Note: " (sentence(None, note)) "." } } } } }
}
