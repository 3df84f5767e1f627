//! Clustering datasets on the z-scores of their characteristics.

mod kmeans;
mod tsne;

use std::cmp::Reverse;

use coppice_study::file::{AnalysisSettings, ClusteringMethod};
use coppice_study::{CHARACTERISTICS, design};
use serde::{Deserialize, Serialize};

use crate::stats::{centre, least};
use crate::{Cluster, Clustering, DatasetResults, Merge, Part, Point, text};

const RESTARTS: usize = 200;
/// A centroid this many standard deviations from the mean sets its cluster apart.
const DISTINCTIVE: f64 = 0.5;

/// How a task's datasets are to be clustered.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    settings: &'a AnalysisSettings,
    /// Unless the number of clusters was chosen, this is the fewest datasets on which any scenario can pass its test.
    least_size: usize,
}

impl<'a> Rule<'a> {
    pub fn new(part: &Part, settings: &'a AnalysisSettings) -> Self {
        let least_size = if settings.clusters.is_some() { 1 } else { design::datasets_needed(part.largest_family()) };
        Self { settings, least_size }
    }
}

/// A scaling and centroids: all that is needed to place another dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    pub centroids: Vec<Vec<f64>>,
}

impl Placement {
    /// Also gives each row's cluster, from 0 and largest first. `rows` is not empty.
    pub fn fit(rows: &[Vec<f64>], rule: Rule, restarts: usize, seed: u64) -> (Self, Vec<usize>) {
        let Rule { settings, least_size } = rule;
        let columns = (0..rows[0].len()).map(|column| {
            let values: Vec<_> = rows.iter().map(|row| row[column]).collect();
            let mean = centre(&values);
            (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / rows.len() as f64).sqrt())
        });
        let (means, deviations) = columns.unzip();
        let mut placement = Self { means, deviations, centroids: Vec::new() };
        let points: Vec<_> = rows.iter().map(|row| placement.z_scores(row)).collect();
        let is_new = |&index: &usize| points[..index].iter().all(|other| squared_distance(other, &points[index]) > 0.0);
        let wanted = settings.clusters.unwrap_or((rows.len() / 4).clamp(1, 6));
        let clusters = (0..points.len()).filter(is_new).take(wanted).count();
        let labels = largest_first(&match settings.clustering {
            ClusteringMethod::Kmeans => kmeans::labels(&points, clusters, restarts, seed),
            ClusteringMethod::Hierarchical => cut(&dendrogram(&points), clusters),
        });
        let labels = without_small(&points, labels, least_size);
        placement.centroids = centroids(&points, &labels);
        (placement, labels)
    }

    pub fn z_scores(&self, row: &[f64]) -> Vec<f64> {
        let scaled = |((value, mean), &deviation): ((&f64, &f64), &f64)| match deviation > 0.0 {
            true => (value - mean) / deviation,
            false => 0.0,
        };
        row.iter().zip(&self.means).zip(&self.deviations).map(scaled).collect()
    }

    /// The cluster with the nearest centroid, from 0.
    pub fn place(&self, row: &[f64]) -> usize {
        nearest(&self.centroids, &self.z_scores(row))
    }
}

/// A dataset's values of some characteristics, if it has them all.
pub fn row(dataset: &DatasetResults, characteristics: &[String]) -> Option<Vec<f64>> {
    characteristics.iter().map(|name| dataset.characteristics.get(name).copied()).collect()
}

/// Clusters the datasets, and gives each its cluster.
pub fn assign(datasets: &mut [DatasetResults], rule: Rule, seed: u64, notes: &mut Vec<String>) -> Option<Clustering> {
    let settings = rule.settings;
    let characteristics = usable_characteristics(datasets, settings, notes)?;
    let described =
        datasets.iter().enumerate().filter_map(|(index, dataset)| Some((index, row(dataset, &characteristics)?)));
    let (members, rows): (Vec<_>, Vec<_>) = described.unzip();
    if members.len() < datasets.len() {
        let lacking =
            datasets.iter().filter(|dataset| row(dataset, &characteristics).is_none()).map(|dataset| &dataset.name);
        notes.push(format!("For lack of characteristics, these are in no cluster: {}.", text::list(lacking)));
    }
    if rows.is_empty() {
        return None;
    }
    let (placement, labels) = Placement::fit(&rows, rule, RESTARTS, seed);
    if let Some(wanted) = settings.clusters.filter(|&wanted| wanted > placement.centroids.len()) {
        let formed = text::counted(placement.centroids.len(), "cluster");
        notes.push(format!("{wanted} clusters were asked for, but the datasets differ enough for only {formed}."));
    }
    let z_scores: Vec<_> = rows.iter().map(|row| placement.z_scores(row)).collect();
    let map = tsne::map(&z_scores, seed);
    let map_centres = centroids(&map.iter().map(|place| place.to_vec()).collect::<Vec<_>>(), &labels);
    let raw_centres = centroids(&rows, &labels);
    let cluster = |(label, centroid): (usize, &Vec<f64>)| Cluster {
        size: labels.iter().filter(|&&assigned| assigned == label).count(),
        centroid: centroid.clone(),
        map: [map_centres[label][0], map_centres[label][1]],
        description: describe(&characteristics, centroid, &raw_centres[label], &placement.means),
    };
    let clusters = placement.centroids.iter().enumerate().map(cluster).collect();
    let point = |(index, &dataset): (usize, &usize)| {
        datasets[dataset].cluster = Some(labels[index] + 1);
        Point { dataset, cluster: labels[index] + 1, z_scores: z_scores[index].clone(), map: map[index] }
    };
    Some(Clustering {
        points: members.iter().enumerate().map(point).collect(),
        characteristics,
        means: placement.means,
        deviations: placement.deviations,
        clusters,
        inertia: inertia(&z_scores, &labels),
        dendrogram: dendrogram(&z_scores),
    })
}

fn usable_characteristics(
    datasets: &[DatasetResults],
    settings: &AnalysisSettings,
    notes: &mut Vec<String>,
) -> Option<Vec<String>> {
    let mut wanted = Vec::new();
    for name in &settings.characteristics {
        if !wanted.contains(name) {
            wanted.push(name.clone());
        }
    }
    if wanted.is_empty() {
        wanted = CHARACTERISTICS.map(str::to_owned).into();
    }
    let is_known = |name: &String| datasets.iter().any(|dataset| dataset.characteristics.contains_key(name));
    let (known, unknown): (Vec<_>, Vec<_>) = wanted.into_iter().partition(is_known);
    if known.is_empty() {
        notes.push("No characteristics of the datasets are known (datasets.csv), so there are no clusters.".to_owned());
        return None;
    }
    if !unknown.is_empty() {
        notes.push(format!("The clusters ignore {}, which datasets.csv lacks.", text::list(unknown)));
    }
    Some(known)
}

fn describe(names: &[String], centroid: &[f64], cluster_means: &[f64], overall: &[f64]) -> String {
    let mut distinctive: Vec<_> = (0..names.len()).filter(|&index| centroid[index].abs() >= DISTINCTIVE).collect();
    distinctive.sort_by(|&a, &b| centroid[b].abs().total_cmp(&centroid[a].abs()));
    let phrase = |&index: &usize| {
        let side = if centroid[index] > 0.0 { "high" } else { "low" };
        let (in_cluster, overall) = (text::number(cluster_means[index]), text::number(overall[index]));
        format!("{side} {} (mean {in_cluster} against {overall} overall)", names[index])
    };
    match distinctive.is_empty() {
        true => "characteristics near the overall means".to_owned(),
        false => text::list(distinctive.iter().take(3).map(phrase)),
    }
}

pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

fn nearest(centres: &[Vec<f64>], point: &[f64]) -> usize {
    least(0..centres.len(), |&index| squared_distance(&centres[index], point)).unwrap_or(0)
}

/// Every label below the greatest is in use.
fn centroids(points: &[Vec<f64>], labels: &[usize]) -> Vec<Vec<f64>> {
    let mut sums = vec![(vec![0.0; points[0].len()], 0.0); labels.iter().max().map_or(0, |most| most + 1)];
    for (point, &label) in points.iter().zip(labels) {
        sums[label].0.iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
        sums[label].1 += 1.0;
    }
    sums.into_iter().map(|(sum, size)| sum.into_iter().map(|value| value / size).collect()).collect()
}

fn inertia(points: &[Vec<f64>], labels: &[usize]) -> f64 {
    let centres = centroids(points, labels);
    points.iter().zip(labels).map(|(point, &label)| squared_distance(point, &centres[label])).sum()
}

/// While the smallest cluster is too small, its points go to the nearest of the others. `labels` is largest first.
fn without_small(points: &[Vec<f64>], mut labels: Vec<usize>, least_size: usize) -> Vec<usize> {
    loop {
        let centres = centroids(points, &labels);
        let smallest = centres.len() - 1;
        if smallest == 0 || labels.iter().filter(|&&label| label == smallest).count() >= least_size {
            return labels;
        }
        for (label, point) in labels.iter_mut().zip(points).filter(|(label, _)| **label == smallest) {
            *label = nearest(&centres[..smallest], point);
        }
        labels = largest_first(&labels);
    }
}

/// Renumbers from 0. Clusters of one size go in the order of their first points.
fn largest_first(labels: &[usize]) -> Vec<usize> {
    let mut order: Vec<usize> = Vec::new();
    for label in labels {
        if !order.contains(label) {
            order.push(*label);
        }
    }
    order.sort_by_cached_key(|label| Reverse(labels.iter().filter(|&assigned| assigned == label).count()));
    labels.iter().filter_map(|label| order.iter().position(|ranked| ranked == label)).collect()
}

fn dendrogram(points: &[Vec<f64>]) -> Vec<Merge> {
    let pairs =
        points.iter().enumerate().flat_map(|(a, point)| points[a + 1..].iter().map(move |other| (point, other)));
    let mut distances: Vec<_> = pairs.map(|(a, b)| squared_distance(a, b).sqrt()).collect();
    let tree = kodama::linkage(&mut distances, points.len(), kodama::Method::Complete);
    let merge = |step: &kodama::Step<f64>| Merge {
        left: step.cluster1,
        right: step.cluster2,
        height: step.dissimilarity,
        size: step.size,
    };
    tree.steps().iter().map(merge).collect()
}

/// Undoes the highest merges until there are this many clusters.
fn cut(merges: &[Merge], clusters: usize) -> Vec<usize> {
    let points = merges.len() + 1;
    let mut labels: Vec<_> = (0..points + merges.len()).collect();
    for (index, merge) in merges[..points - clusters].iter().enumerate().rev() {
        (labels[merge.left], labels[merge.right]) = (labels[points + index], labels[points + index]);
    }
    labels.truncate(points);
    labels
}
