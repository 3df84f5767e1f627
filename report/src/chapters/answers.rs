//! The first screen: which parameters matter, what to try first, and what undermines that.

use coppice_analysis::Analysis;
use maud::{Markup, html};

use super::by_metric;
use crate::blocks::{self, sentence};
use crate::sheet::Sheet;
use crate::view::View;
use crate::{tables, text};

pub fn render(analysis: &Analysis, views: &[View], sheet: &mut Sheet) -> Markup {
    html! {
        @if views.is_empty() { p.headline { "There is nothing to analyse yet." } }
        @for view in views {
            @if let Some(task) = view.task {
                h2.task {
                    (text::capitalised(task)) " "
                    small {
                        @match view.part.only_dataset() {
                            Some(only) => (view.part.datasets[only].name),
                            None => (text::count(view.part.with_results(0).count(), "dataset")),
                        }
                    }
                }
            }
            (by_metric(view, |metric| answer(view, metric, sheet)))
        }
        div #warnings { (blocks::warnings(&analysis.warnings())) }
    }
}

fn answer(view: &View, metric: usize, sheet: &mut Sheet) -> Markup {
    let (part, answer) = (view.part, &view.answers[metric]);
    sheet.latex(&tables::tuning::ranking(view, answer));
    if let Some(only) = part.only_dataset().and_then(|only| part.dataset_answer(only, metric)) {
        return blocks::dataset_answer(view, metric, &only);
    }
    html! {
        p.headline { (sentence(Some(view), &answer.headline)) }
        (blocks::ranking(view, metric, &answer.ranking))
        @if let Some(gain) = &answer.gain { p { (gain) } }
        @if let Some(suggestion) = &answer.suggestion {
            h3 { "What to try first" }
            (blocks::configuration(view, metric, suggestion, None))
        }
        (blocks::warnings(part.too_few_datasets(metric).as_slice()))
    }
}
