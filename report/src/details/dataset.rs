//! The page of one dataset, for one metric.

use coppice_study::Notice;
use maud::{Markup, html};

use super::{cards, notes, switch};
use crate::sheet::Sheet;
use crate::view::View;
use crate::{blocks, figures, text};

pub fn page(view: &View, dataset: usize, metric: usize, sheet: &mut Sheet) -> Markup {
    let results = &view.part.datasets[dataset];
    let metrics =
        (0..view.part.metrics.len()).map(|metric| (metric, view.metric(metric), view.dataset_id(dataset, metric)));
    let warnings: Vec<_> =
        results.warnings.iter().map(|warning| format!("{}.", warning.trim_end_matches('.'))).collect();
    let (figures, cost) = (figures::dataset::all(view, dataset, metric), cost(view, dataset, metric, sheet));
    html! {
        p.kicker { "Dataset · " (view.part.task.name()) }
        h1 { (results.name) }
        div.switches { (switch("Metric", metric, metrics)) }
        @match view.part.best_of(dataset, metric) {
            Some(_) => {
                @let figure = format!("{}-around", view.dataset_id(dataset, metric));
                (blocks::answer(view, &view.part.answer_over(metric, &[dataset]), figure, sheet))
            },
            None => p.notice { "This dataset has no results to draw for this metric." },
        }
        (blocks::warnings(&warnings))
        @if !figures.is_empty() { h2 { "What each value does" } (sheet.figures(figures)) }
        @if !cost.0.is_empty() { h2 { "Score against cost" } (cost) }
        h2 { "The data" }
        (facts(view, dataset))
    }
}

/// Every configuration's score and cost.
pub fn cost(view: &View, dataset: usize, metric: usize, sheet: &mut Sheet) -> Markup {
    html! {
        @if let Some(figure) = figures::cost::of_dataset(view, dataset, metric) { (sheet.figures([figure])) }
    }
}

/// Its size and source, and what was guessed in reading it.
pub fn facts(view: &View, dataset: usize) -> Markup {
    let (results, record) = (&view.part.datasets[dataset], view.records[dataset]);
    let size = |title, name: &str| Some((title, text::number(*results.characteristics.get(name)?), String::new()));
    let place = if results.excluded { "left out of the tests" } else { "" };
    let cluster = results
        .cluster
        .filter(|_| view.has_clusters())
        .map(|cluster| ("Cluster", cluster.to_string(), place.to_owned()));
    let total = results.results_total.filter(|&total| total > results.results_done);
    let done = (
        "Results",
        text::human_count(results.results_done),
        total.map(|total| format!("of {}", text::human_count(total))).unwrap_or_default(),
    );
    let guesses = record.iter().flat_map(|record| &record.notices).filter(|notice| !notice.is_warning());
    html! {
        @if let Some(record) = record {
            p { "It predicts " code { (record.target) } ", and was read from " code { (record.source) } "." }
        }
        (cards([size("Rows", "num_rows"), size("Features", "num_features"), cluster, Some(done)].into_iter().flatten()))
        (notes(&Vec::from_iter(guesses.map(|Notice { text, .. }| text.clone()))))
    }
}
