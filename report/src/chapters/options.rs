//! The chapters about configurations that a reader might use: the portfolio, the cheapest and the named ones.

use coppice_analysis::{Pick, Portfolios};
use maud::{Markup, html};

use super::by_metric;
use crate::blocks::{self, sentence};
use crate::sheet::Sheet;
use crate::view::View;
use crate::{figures, tables};

fn picks(view: &View, group: usize, metric: usize, picks: &[Pick]) -> Markup {
    let shown = picks.iter().filter_map(|pick| Some((pick, view.part.shown_pick(group, metric, pick)?)));
    html! {
        ol.picks { @for (pick, shown) in shown { li {
            (sentence(Some(view), &view.part.pick_in_words(shown.dataset, pick))) "."
            (blocks::folded_configuration("In Python", Some(shown)))
        } } }
    }
}

fn lists(view: &View, portfolios: &Portfolios, sheet: &mut Sheet) -> Markup {
    let metric = portfolios.metric;
    sheet.latex(&tables::tuning::portfolio(view, portfolios));
    html! {
        (picks(view, 0, metric, &portfolios.overall))
        @for (cluster, group) in portfolios.clusters.iter().zip(1..).filter(|(cluster, _)| cluster.used) {
            @let summary = format!("{} has a list of its own, which did better on its held-out datasets", view.group(group));
            (sheet.folded(view.metric_id(&format!("portfolio-{group}"), metric), &summary, picks(view, group, metric, &cluster.picks)))
        }
        @if portfolios.evidence.is_empty() {
            p.notice { "This list is untested: judging it takes two unrelated datasets on which the metric varies." }
        }
        (sheet.table(tables::tuning::evidence(view, portfolios)))
        (sheet.figures(figures::tuning::regret(view, portfolios)))
    }
}

pub fn portfolio(view: &View, sheet: &mut Sheet) -> Markup {
    let content = |metric: usize| match view.part.portfolios.iter().find(|portfolios| portfolios.metric == metric) {
        None => html! { p.notice { "No dataset has enough results on " (view.metric(metric)) " to recommend from." } },
        Some(portfolios) => lists(view, portfolios, sheet),
    };
    html! {
        p {
            "If you can afford several fits, try these in order, and the defaults, and keep the best on held-out rows. Each is chosen to do well where those before it do not. To judge the list, each \
             dataset and its family are held out in turn, and the list is built again without them. "
            code { "coppice recommend FILE --from DIR" } " gives the values for a dataset of your own."
        }
        (by_metric(view, content))
    }
}

const WITHIN_NOISE: &str = "A score is within noise of the best if it is at most one standard error worse.";

pub fn cost(view: &View, sheet: &mut Sheet) -> Markup {
    let content = |metric| {
        html! {
            (sheet.figures(figures::cost::budgets(view, metric)))
            (sheet.table(tables::cost::cheapest(view, metric)))
        }
    };
    html! {
        @if view.part.cost().is_some() {
            p { (WITHIN_NOISE) " A dataset's page draws all its configurations." }
            (by_metric(view, content))
        }
    }
}

pub fn cost_of_one(view: &View, dataset: usize, sheet: &mut Sheet) -> Markup {
    html! {
        @if view.part.cost().is_some() {
            p { (WITHIN_NOISE) }
            (by_metric(view, |metric| crate::details::cost(view, dataset, metric, sheet)))
        }
    }
}

pub fn named(view: &View, sheet: &mut Sheet) -> Markup {
    let part = view.part;
    let content = |metric: usize| {
        html! {
            @for comparison in part.comparisons.iter().filter(|found| found.metric == metric && found.against.is_none()) {
                p { (sentence(None, &part.comparison_in_words(comparison))) }
            }
            (sheet.table(tables::cost::comparisons(view, metric)))
            @for (index, named) in part.named.iter().enumerate() {
                @if let Some(shown) = part.shown_named(index, metric) {
                    h3 { (named.name) }
                    (blocks::configuration(&shown))
                }
            }
        }
    };
    html! { @if !part.named.is_empty() { (by_metric(view, content)) } }
}
