//! The front page: the answer first, and then the evidence for each task.

mod answers;
mod evidence;
mod files;
mod findings;
mod options;
mod record;

use coppice_analysis::{Analysis, Input};
use maud::{Markup, html};

use crate::sheet::Sheet;
use crate::view::View;

/// The id of the first chapter.
pub const ANSWER: &str = "answers";

pub struct Chapter {
    pub id: String,
    pub title: &'static str,
    /// The task that it is about, in a study of several.
    pub task: Option<&'static str>,
    pub body: Markup,
}

impl Chapter {
    pub fn new(id: &str, title: &'static str, body: Markup) -> Self {
        Self { id: id.to_owned(), title, task: None, body }
    }

    fn of_task(view: &View, id: &str, title: &'static str, body: Markup) -> Self {
        Self { id: view.id(id), title, task: view.task, body }
    }
}

/// `left_out` counts the pages of scenarios and datasets that the report has no room for.
pub fn render(input: &Input, analysis: &Analysis, views: &[View], left_out: usize, sheet: &mut Sheet) -> Vec<Chapter> {
    let mut chapters = vec![Chapter::new(ANSWER, "The answer", answers::render(analysis, views, sheet))];
    for view in views {
        let mut add = |id, title, body: Markup| {
            chapters.extend((!body.0.is_empty()).then(|| Chapter::of_task(view, id, title, body)))
        };
        if let Some(only) = view.part.only_dataset() {
            add("effects", "What each value does", evidence::scores(view, only, sheet));
            add("cost", "Score against cost", options::cost_of_one(view, only, sheet));
            add("named", "Named configurations", options::named(view, sheet));
            add("datasets", "The data", evidence::only_dataset(view, only, sheet));
        } else {
            add("effects", "What each value does", evidence::effects(view, sheet));
            add("tuning", "Importance and gains", evidence::tuning(view, sheet));
            add("portfolio", "What to try next", options::portfolio(view, sheet));
            add("cost", "Score against cost", options::cost(view, sheet));
            add("named", "Named configurations", options::named(view, sheet));
            add("datasets", "Datasets and clusters", evidence::datasets(view, analysis, sheet));
        }
    }
    chapters.push(Chapter::new("findings", "The findings in words", findings::render(analysis, views, left_out)));
    for view in views.iter().filter(|view| !view.listed_nodes.is_empty()) {
        chapters.push(Chapter::of_task(view, "thesis", "The thesis's rule", evidence::thesis(view, sheet)));
    }
    chapters.push(Chapter::new("files", "Tables and files", files::render(input, analysis)));
    chapters.push(Chapter::new("record", "Terms and record", record::render(input, analysis, sheet)));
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
                        button type="button" data-metric=(view.metric_slug(metric)) aria-pressed=(metric == 0) { (view.metric(metric)) }
                    }
                }
            }
            @for metric in metrics { div.panel.chosen[metric == 0] data-metric=(view.metric_slug(metric)) { (content(metric)) } }
        }
    }
}
