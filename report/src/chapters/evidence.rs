//! The chapters about one task.

use coppice_analysis::{Analysis, Layout};
use coppice_study::file::ClusteringMethod;
use maud::{Markup, html};

use super::by_metric;
use crate::figures::{self, clusters, collection};
use crate::sheet::Sheet;
use crate::tables::{self, verdicts};
use crate::view::View;
use crate::{details, text};

/// Goes wherever clusters are compared.
fn size_caveat(view: &View) -> Markup {
    html! {
        @if view.has_clusters() && view.part.grid_varies() {
            p.notice {
                "Some parameters' values depend on a dataset's size, and so do the clusters. A difference between \
                 clusters may come from the values that they were given as well as from their data."
            }
        }
    }
}

fn nothing_varied() -> Markup {
    html! { p.notice { "The results vary no parameter, so there is no effect to measure." } }
}

pub fn effects(view: &View, sheet: &mut Sheet) -> Markup {
    if view.part.scenarios.is_empty() {
        return nothing_varied();
    }
    html! {
        (by_metric(view, |metric| sheet.figures(figures::effects::overview(view, metric))))
        h3 { "Do the datasets agree?" }
        p {
            "A scenario is one set of parameters, one metric and one group of datasets. Each is judged by how far the \
             metric moves, and by whether the datasets agree on which values are better. "
            span.screen { "Click a cell to open its scenario." }
        }
        (sheet.table(verdicts::consistency(view)))
        @if view.listed_nodes.len() + 1 < view.part.nodes.len() {
            p.notice { "The report lists single parameters, pairs and all together. scenarios.csv has every other set." }
        }
        (size_caveat(view))
        (by_metric(view, |metric| {
            sheet.figures([figures::effects::sizes(view, metric), figures::effects::by_cluster(view, metric)])
        }))
    }
}

pub fn tuning(view: &View, sheet: &mut Sheet) -> Markup {
    use figures::tuning::{by_cluster, importance, interaction, ranges, shapley, tunability};
    let mut content = |metric: usize| {
        let importance = importance(view, metric);
        let by_cluster_table = sheet.table(tables::tuning::worth(view, metric, true));
        html! {
            (sheet.table(tables::tuning::worth(view, metric, false)))
            @if importance.is_none() {
                p.notice {
                    "There is no importance to show. It needs a dataset whose " (view.metric(metric))
                    " varies, and that has nearly all its results."
                }
            }
            @let rest = [tunability, shapley, interaction, ranges, by_cluster].map(|figure| figure(view, metric));
            (sheet.figures([figures::tuning::ranking(view, metric), importance].into_iter().chain(rest)))
            (sheet.folded(view.metric_id("worth-by-cluster", metric), "The table for each cluster", by_cluster_table))
        }
    };
    let method = match view.part.layout {
        Layout::Complete => "Here it is exact.".to_owned(),
        Layout::Capped { size } => {
            format!("Here it assumes no interaction of more than {}.", text::counted(size, "parameter"))
        }
        Layout::Sampled { runs } => {
            format!("Here it is estimated from a balanced sample of {}.", text::counted(runs, "run"))
        }
    };
    html! {
        p {
            b { "Importance" } " is the share of a metric's variance over the whole grid that a parameter explains, by \
             functional ANOVA. " (method) " It is large wherever a poor value does harm. " b { "Tunability" } " is what \
             tuning gains over the defaults, which can be small for an important parameter whose default is \
             good."
        }
        p {
            "The best of thousands of scores flatters itself, so trust the " b { "held-out" } " gains: they choose on \
             one half of the test rows and score on the other, and can be negative. The " b { "optimistic" } " gains \
             choose and score on the same rows."
        }
        (by_metric(view, &mut content))
        (size_caveat(view))
    }
}

/// One dataset's scores, in a study of no other.
pub fn scores(view: &View, dataset: usize, sheet: &mut Sheet) -> Markup {
    if view.part.parameters.is_empty() {
        return html! {};
    }
    by_metric(view, |metric| sheet.figures(figures::dataset::all(view, dataset, metric)))
}

pub fn only_dataset(view: &View, dataset: usize, sheet: &mut Sheet) -> Markup {
    html! {
        (details::facts(view, dataset))
        @if view.part.datasets.len() > 1 { (dataset_table(view, sheet)) }
    }
}

/// The script points its links at the chosen metric.
fn dataset_table(view: &View, sheet: &mut Sheet) -> Markup {
    html! { div.follows data-task=(view.part.task.name()) { (sheet.table(tables::collection::datasets(view))) } }
}

pub fn datasets(view: &View, analysis: &Analysis, sheet: &mut Sheet) -> Markup {
    let method = match analysis.settings.clustering {
        ClusteringMethod::Kmeans => "K-means",
        ClusteringMethod::Hierarchical => "Complete linkage",
    };
    html! {
        p.screen { "Click a dataset for its own answer, curves and heat maps." }
        (by_metric(view, |metric| sheet.table(tables::tuning::best(view, metric))))
        (dataset_table(view, sheet))
        (sheet.figures(collection::profile(view)))
        h3 { "The search space" }
        (sheet.figures([collection::tree(view), collection::space(view)]))
        h3 { @if view.has_clusters() { "Clusters" } @else { "Which datasets are alike" } }
        @match &view.part.clustering {
            None => p.notice {
                "There are no clusters, because the datasets' characteristics are not known. They come from \
                 datasets.csv."
            },
            Some(clustering) if !view.has_clusters() => {
                p {
                    "The datasets are analysed as one group. By default, a cluster is formed only if it has enough \
                     datasets to test; " code { "coppice analyze DIR --clusters K" } " asks for others."
                }
                (sheet.figures([clusters::map(view, clustering), clusters::dendrogram(view, clustering)]))
            },
            Some(clustering) => {
                p {
                    (method) " on the z-scores of " (text::counted(clustering.characteristics.len(), "characteristic"))
                    " gave " (text::counted(clustering.clusters.len(), "cluster")) "."
                }
                (sheet.table(tables::collection::clusters(view, clustering)))
                (sheet.figures([clusters::map(view, clustering), clusters::dendrogram(view, clustering)]))
                @let ridgelines = clusters::ridgelines(view, clustering);
                @if !ridgelines.is_empty() {
                    h3 { "Characteristics by cluster" }
                    p {
                        "Each ridge is one cluster's distribution, and each tick a dataset. A characteristic that \
                         never varies is left out."
                    }
                    (sheet.figures(ridgelines))
                }
            }
        }
    }
}

pub fn thesis(view: &View, sheet: &mut Sheet) -> Markup {
    let disagreements = verdicts::disagreements(view);
    let scenarios = text::counted(disagreements.rows.len(), "scenario");
    let summary = format!("The two methods disagree on {scenarios} of this grid");
    let disagreements = sheet.table(disagreements);
    html! {
        p {
            "Coppice began as the method of a thesis: J. G. de Oliveira, " cite { "A Study on Gradient Boosting Classifiers" }
            " (2019). This chapter repeats its analysis, for replication. The answer above does not rest on it. The \
             thesis calls a scenario significant when Levene's test keeps equal variances and Kruskal-Wallis finds a \
             difference between the levels, both at 5% on clipped gains."
        }
        p {
            "That rule treats repeated measures of one dataset as independent, so it can find effects on which \
             datasets do not agree. And a real effect widens the spread, which trips Levene's test, so it can miss \
             the strongest."
        }
        (sheet.table(verdicts::significance(view)))
        (sheet.folded(view.id("disagreements"), &summary, disagreements))
        @for table in verdicts::shares(view) { (sheet.table(table)) }
        (size_caveat(view))
        h3 { "Every p-value" }
        @for group in view.groups() {
            @let table = sheet.table(verdicts::p_values(view, group));
            (sheet.folded(view.id(&format!("p-values-{group}")), view.group(group), table))
        }
    }
}
