//! The first screen: what to use, what to tune, and what undermines that.

use coppice_analysis::Analysis;
use maud::{Markup, html};

use super::by_metric;
use crate::sheet::Sheet;
use crate::view::View;
use crate::{blocks, tables, text};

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
                            None => (text::counted(view.part.with_results(0).count(), "dataset")),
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
    let answer = &view.part.answers[metric];
    sheet.latex(&tables::tuning::ranking(view, answer));
    html! {
        (blocks::answer(view, answer, view.metric_id("around", metric), sheet))
        (blocks::warnings(view.part.too_few_datasets(metric).as_slice()))
    }
}
