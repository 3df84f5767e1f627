//! One task's part of the analysis, with the names and links by which the report refers to things in it.

use std::collections::HashMap;
use std::ops::Range;

use coppice_analysis::{Analysis, Input, Part, Scenario};
use coppice_study::Dataset;

use crate::chart::palette::{self, Colour};
use crate::chart::{Axis, Key, Shape, Widths};
use crate::text;

/// Of a tree with more nodes than this, the report lists single parameters, pairs and the node of all.
const MOST_LISTED_NODES: usize = 64;

pub struct View<'a> {
    pub part: &'a Part,
    pub widths: Widths,
    /// For each dataset, what `study.json` says of it.
    pub records: Vec<Option<&'a Dataset>>,
    /// The task, if the study has more than one.
    pub task: Option<&'static str>,
    /// The nodes that have scenarios in the report: by size, and then by how far they move the first metric.
    pub listed_nodes: Vec<usize>,
    group_titles: Vec<String>,
    dataset_slugs: Vec<String>,
    metric_slugs: Vec<String>,
    parameter_slugs: Vec<String>,
}

impl<'a> View<'a> {
    pub fn new(input: &'a Input, analysis: &Analysis, part: &'a Part, widths: Widths) -> Self {
        let recorded = input.record.iter().flat_map(|record| &record.study.datasets);
        let recorded: HashMap<_, _> = recorded.map(|dataset| (&dataset.name, dataset)).collect();
        let title = |group| if group == 0 { "All datasets".to_owned() } else { format!("Cluster {group}") };
        Self {
            part,
            widths,
            records: part.datasets.iter().map(|results| recorded.get(&results.name).copied()).collect(),
            task: (analysis.parts.len() > 1).then(|| part.task.name()),
            listed_nodes: listed_nodes(part),
            group_titles: (0..part.groups.len()).map(title).collect(),
            dataset_slugs: text::slugs(part.datasets.iter().map(|results| &*results.name)),
            metric_slugs: text::slugs(part.metrics.iter().map(|metric| &*metric.name)),
            parameter_slugs: text::slugs(part.parameters.iter().map(String::as_str)),
        }
    }

    /// The name of a file or an anchor, kept apart from those of other tasks.
    pub fn id(&self, name: &str) -> String {
        self.task.map_or_else(|| name.to_owned(), |task| format!("{task}-{name}"))
    }

    pub fn metric_id(&self, name: &str, metric: usize) -> String {
        self.id(&format!("{name}-{}", self.metric_slugs[metric]))
    }

    pub fn metric_slug(&self, metric: usize) -> &str {
        &self.metric_slugs[metric]
    }

    pub fn dataset_id(&self, dataset: usize, metric: usize) -> String {
        self.metric_id(&format!("dataset-{}", self.dataset_slugs[dataset]), metric)
    }

    pub fn scenario_id(&self, scenario: &Scenario) -> String {
        let parameters = self.part.nodes[scenario.node].parameters.iter().map(|&index| &*self.parameter_slugs[index]);
        let node = parameters.collect::<Vec<_>>().join("-");
        self.metric_id(&format!("scenario-{}-{node}", self.part.groups[scenario.group].name), scenario.metric)
    }

    pub fn group(&self, group: usize) -> &str {
        &self.group_titles[group]
    }

    /// Whether there are clusters to compare.
    pub fn has_clusters(&self) -> bool {
        self.part.groups.len() > 2
    }

    /// The groups to show. A lone cluster would only repeat `all`.
    pub fn groups(&self) -> Range<usize> {
        0..if self.has_clusters() { self.part.groups.len() } else { 1 }
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &'a Scenario> {
        let is_listed = |scenario: &&Scenario| {
            self.groups().contains(&scenario.group) && self.listed_nodes.contains(&scenario.node)
        };
        self.part.scenarios.iter().filter(is_listed)
    }

    pub fn metric(&self, metric: usize) -> &'a str {
        &self.part.metrics[metric].title
    }

    pub fn node(&self, node: usize) -> String {
        self.set(&self.part.nodes[node].parameters)
    }

    /// Some parameters, named as a node is. The spaces let a long name wrap.
    pub fn set(&self, parameters: &[usize]) -> String {
        self.part.set_name(parameters)
    }

    pub fn parameters(&self, node: usize) -> impl Iterator<Item = &'a str> {
        self.part.nodes[node].parameters.iter().map(|&index| self.part.parameter_name(index))
    }

    /// The nodes that vary this many parameters.
    pub fn nodes_of_size(&self, size: usize) -> impl Iterator<Item = usize> {
        (0..self.part.nodes.len()).filter(move |&node| self.part.nodes[node].parameters.len() == size)
    }

    /// "Higher is better."
    pub fn direction(&self, metric: usize) -> &'static str {
        if self.part.metrics[metric].higher_is_better { "Higher is better." } else { "Lower is better." }
    }

    /// The size of a difference in a metric: a percentage where the metric is compared relatively.
    pub fn amount(&self, metric: usize, size: f64) -> String {
        if self.part.metrics[metric].relative { format!("{}%", text::number(100.0 * size)) } else { text::number(size) }
    }

    pub fn gain(&self, metric: usize, gain: f64) -> String {
        format!("{}{}", if gain > 0.0 { "+" } else { "" }, self.amount(metric, gain))
    }

    /// Writes differences in a metric so that they line up in a column, with three digits for one of size `typical`.
    pub fn column(&self, metric: usize, typical: f64) -> impl Fn(f64) -> String + Copy + use<> {
        let (factor, unit) = if self.part.metrics[metric].relative { (100.0, "%") } else { (1.0, "") };
        move |value| format!("{}{unit}", text::resolved(factor * value, factor * typical))
    }

    /// An axis of differences in a metric, which always shows zero. `what` is "Gain" or the like.
    pub fn gain_axis(&self, what: &str, metric: usize, values: impl IntoIterator<Item = f64>) -> Axis {
        let axis = Axis::linear(format!("{what} in {}", self.metric(metric)), values.into_iter().chain([0.0]));
        if self.part.metrics[metric].relative { axis.in_percent() } else { axis }
    }

    /// The legend that goes with [`style`].
    pub fn cluster_legend(&self) -> Vec<(Key, &str)> {
        let clusters = (1..self.part.groups.len()).filter(|_| self.has_clusters());
        clusters.map(|cluster| (Key::Marker(style(cluster).0, style(cluster).1), self.group(cluster))).collect()
    }

    /// The marker of a dataset's cluster.
    pub fn dataset_style(&self, dataset: usize) -> (Shape, Colour) {
        let unplaced = if self.has_clusters() { palette::GREY } else { palette::BLUE };
        self.part.datasets[dataset].cluster.map_or((Shape::Circle, unplaced), style)
    }
}

fn listed_nodes(part: &Part) -> Vec<usize> {
    // Nothing that compares datasets applies to one, or to none.
    if part.with_results(0).count() < 2 {
        return Vec::new();
    }
    let size = |node: usize| part.nodes[node].parameters.len();
    let is_listed =
        |&node: &usize| part.nodes.len() <= MOST_LISTED_NODES || size(node) <= 2 || Some(node) == part.full_node();
    let reach = |node: usize| {
        part.scenario(0, node, 0).and_then(|scenario| scenario.permutation).map_or(-1.0, |test| test.median_range)
    };
    let mut nodes: Vec<_> = (1..part.nodes.len()).filter(is_listed).collect();
    nodes.sort_by(|&a, &b| size(a).cmp(&size(b)).then(reach(b).total_cmp(&reach(a))));
    nodes
}

/// The marker of a cluster, or of any series that is counted from 1.
pub fn style(number: usize) -> (Shape, Colour) {
    (Shape::series(number - 1), palette::series(number - 1))
}
