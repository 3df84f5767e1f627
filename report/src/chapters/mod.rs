//! The front page: the answers first, and then the evidence for each task.

mod answers;
mod evidence;
mod record;

use coppice_analysis::{Analysis, Input};
use maud::{Markup, html};

use crate::sheet::Sheet;

use crate::view::View;

pub struct Chapter {
    pub id: String,
    pub title: &'static str,
    /// The task that it is about, in a study of several.
    pub task: Option<&'static str>,
    pub body: Markup,
}

impl Chapter {
    fn of_task(view: &View, id: &str, title: &'static str, body: Markup) -> Self {
        Self { id: view.id(id), title, task: view.task, body }
    }
}

/// `left_out` counts the pages of scenarios and datasets that the report has no room for.
pub fn render(input: &Input, analysis: &Analysis, views: &[View], left_out: usize, sheet: &mut Sheet) -> Vec<Chapter> {
    let body = answers::render(analysis, views, left_out, sheet);
    let mut chapters = vec![Chapter { id: "answers".to_owned(), title: "Answers", task: None, body }];
    for view in views {
        chapters.extend([
            Chapter::of_task(view, "effects", "What matters", evidence::effects(view, sheet)),
            Chapter::of_task(view, "tuning", "Importance and tunability", evidence::tuning(view, sheet)),
            Chapter::of_task(view, "portfolio", "What to try first", evidence::portfolio(view, sheet)),
            Chapter::of_task(view, "datasets", "Datasets and clusters", evidence::datasets(view, analysis, sheet)),
            Chapter::of_task(view, "thesis", "The thesis's rule", evidence::thesis(view, sheet)),
        ]);
    }
    let body = record::render(input, analysis, sheet);
    chapters.push(Chapter { id: "record".to_owned(), title: "Method and record", task: None, body });
    chapters
}

/// Content for each metric. The reader picks one; without scripts, and in print, all are shown.
fn by_metric(view: &View, mut content: impl FnMut(usize) -> Markup) -> Markup {
    let metrics = 0..view.part.metrics.len();
    html! {
        div.tabs data-task=(view.part.task.name()) {
            @if metrics.len() > 1 {
                div.switch role="group" aria-label="Metric" {
                    @for metric in metrics.clone() {
                        button type="button" data-metric=(metric) aria-pressed=(metric == 0) { (view.metric(metric)) }
                    }
                }
            }
            @for metric in metrics { div.panel.chosen[metric == 0] data-metric=(metric) { (content(metric)) } }
        }
    }
}
