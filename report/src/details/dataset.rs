//! The page of one dataset, for one metric.

use maud::{Markup, html};

use super::{cards, notes, switch};
use crate::sheet::Sheet;
use crate::view::View;
use crate::{figures, tables, text};

pub fn page(view: &View, dataset: usize, metric: usize, sheet: &mut Sheet) -> Markup {
    let (own, record) = (&view.part.datasets[dataset], view.records[dataset]);
    let metrics = (0..view.part.metrics.len()).map(|own| (own, view.metric(own), view.dataset_id(dataset, own)));
    let characteristic = |name: &str| text::optional(own.characteristics.get(name).copied(), text::number);
    let repeats = record.map(|own| own.splits.len()).filter(|&repeats| repeats > 1);
    let cluster = own.cluster.map_or(text::MISSING.to_owned(), |cluster| cluster.to_string());
    let total =
        own.results_total.filter(|&total| total > own.results_done).map(|total| format!("of {}", text::count(total)));
    let figures = figures::dataset::all(view, dataset, metric);
    html! {
        p.kicker { "Dataset · " (view.part.task.name()) }
        h1 { (own.name) }
        p.lede {
            "Test " (view.metric(metric))
            @if let Some(repeats) = repeats { ", averaged over " (repeats) " splits" }
            @if let Some(record) = record {
                " · predicts " code { (record.target) } " · from " code { (record.source) }
            }
        }
        div.switches { (switch("Metric", metric, metrics)) }
        (cards([
            ("Rows", characteristic("num_rows"), String::new()),
            ("Features", characteristic("num_features"), String::new()),
            ("Cluster", cluster, if own.excluded { "left out of the tests" } else { "" }.to_owned()),
            ("Results", text::count(own.results_done), total.unwrap_or_default()),
        ]))
        @if let Some(record) = record { (notes(&record.notices)) }
        @if figures.is_empty() { p.notice { "This dataset has no results to draw for this metric." } }
        (sheet.figures(figures))
        (sheet.table(tables::tuning::best(view, dataset)))
        (sheet.table(tables::tuning::of_dataset(view, dataset, metric)))
    }
}
