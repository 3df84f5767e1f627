//! K-means: greedy k-means++ starts (Arthur and Vassilvitskii, 2007), each improved by Hartigan's method, which moves
//! one point at a time and so escapes many of the local minima at which Lloyd's method stops.

use coppice_study::Random;

use super::{centroids, inertia, nearest, squared_distance};
use crate::stats::least;

const MOST_SWEEPS: usize = 100;

/// Each point's cluster, from 0. `points` holds at least `clusters` distinct ones.
pub fn labels(points: &[Vec<f64>], clusters: usize, restarts: usize, seed: u64) -> Vec<usize> {
    let mut random = Random::new(seed, "k-means");
    let tries = (0..restarts).map(|_| improve(points, &starts(points, clusters, &mut random)));
    least(tries, |labels| inertia(points, labels)).unwrap_or_default()
}

fn starts(points: &[Vec<f64>], clusters: usize, random: &mut Random) -> Vec<Vec<f64>> {
    let mut centres = vec![points[random.below(points.len())].clone()];
    let mut distances: Vec<_> = points.iter().map(|point| squared_distance(point, &centres[0])).collect();
    while centres.len() < clusters {
        let total: f64 = distances.iter().sum();
        let candidates = (0..2 + clusters.ilog2()).filter_map(|_| {
            let mut left = random.unit() * total;
            let drawn = distances.iter().position(|distance| {
                left -= distance;
                left < 0.0
            });
            let centre = &points[drawn?];
            let nearer = points.iter().zip(&distances).map(|(point, far)| far.min(squared_distance(point, centre)));
            Some((centre, nearer.collect::<Vec<_>>()))
        });
        let Some((centre, nearer)) = least(candidates, |(_, nearer)| nearer.iter().sum()) else { break };
        centres.push(centre.clone());
        distances = nearer;
    }
    centres
}

fn improve(points: &[Vec<f64>], starts: &[Vec<f64>]) -> Vec<usize> {
    let mut labels: Vec<_> = points.iter().map(|point| nearest(starts, point)).collect();
    let mut centres = centroids(points, &labels);
    let mut sizes = vec![0.0; centres.len()];
    labels.iter().for_each(|&label| sizes[label] += 1.0);
    for _ in 0..MOST_SWEEPS {
        let mut moved = false;
        for (point, label) in points.iter().zip(&mut labels) {
            let from = *label;
            if sizes[from] == 1.0 {
                continue;
            }
            // What the point adds to the inertia of a cluster, allowing for how it moves that cluster's centre.
            let cost = |to: usize| {
                let others = if to == from { sizes[to] - 1.0 } else { sizes[to] + 1.0 };
                squared_distance(point, &centres[to]) * sizes[to] / others
            };
            let to = least(0..centres.len(), |&to| cost(to)).unwrap_or(from);
            if cost(to) < cost(from) * (1.0 - 1e-12) {
                for (cluster, change) in [(from, -1.0), (to, 1.0)] {
                    sizes[cluster] += change;
                    let shift = |(centre, coordinate): (&mut f64, &f64)| {
                        *centre += change * (coordinate - *centre) / sizes[cluster]
                    };
                    centres[cluster].iter_mut().zip(point).for_each(shift);
                }
                (*label, moved) = (to, true);
            }
        }
        if !moved {
            break;
        }
    }
    labels
}
