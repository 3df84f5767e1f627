//! Exact t-SNE (van der Maaten and Hinton, 2008): places points on a plane so that neighbours stay neighbours.

use coppice_study::Random;

use super::squared_distance;

const STEPS: usize = 500;
/// For this many steps attraction is exaggerated, so that clusters form before they spread.
const EARLY_STEPS: usize = 125;
const EXAGGERATION: f64 = 4.0;
const FEWEST_TO_EXAGGERATE: usize = 10;

pub fn map(points: &[Vec<f64>], seed: u64) -> Vec<[f64; 2]> {
    let count = points.len();
    let mut random = Random::new(seed, "t-SNE");
    let mut places: Vec<[f64; 2]> = (0..count).map(|_| [(); 2].map(|()| (random.unit() - 0.5) * 1e-2)).collect();
    if count < 2 {
        return places;
    }
    let perplexity = ((count - 1) as f64 / 3.0).clamp(1.5, 30.0);
    // Where everyone is everyone's neighbour, an exaggerated attraction pulls all the points into one.
    let early_steps = if count < FEWEST_TO_EXAGGERATE { 0 } else { EARLY_STEPS };
    let near: Vec<_> = (0..count).map(|point| neighbour_odds(points, point, perplexity)).collect();
    let both_ways = |a: usize| (0..a).map(|b| (near[a][b] + near[b][a]) / (2 * count) as f64).collect();
    let wanted: Vec<Vec<f64>> = (0..count).map(both_ways).collect();
    // The gradient shrinks with the number of points, so the rate grows with it (Belkina and others, 2019).
    let rate = count as f64 / EXAGGERATION;
    let mut speeds = vec![[0.0; 2]; count];
    for step in 0..STEPS {
        let (exaggeration, momentum) = if step < early_steps { (EXAGGERATION, 0.5) } else { (1.0, 0.8) };
        let (mut pull, mut push, mut total) = (vec![[0.0; 2]; count], vec![[0.0; 2]; count], 0.0);
        for (a, row) in wanted.iter().enumerate() {
            for (b, wanted) in row.iter().enumerate() {
                let apart = [places[a][0] - places[b][0], places[a][1] - places[b][1]];
                let closeness = 1.0 / (1.0 + apart[0] * apart[0] + apart[1] * apart[1]);
                total += 2.0 * closeness;
                for (axis, apart) in apart.into_iter().enumerate() {
                    pull[a][axis] += wanted * closeness * apart;
                    pull[b][axis] -= wanted * closeness * apart;
                    push[a][axis] += closeness * closeness * apart;
                    push[b][axis] -= closeness * closeness * apart;
                }
            }
        }
        for (point, axis) in (0..count).flat_map(|point| [(point, 0), (point, 1)]) {
            let gradient = exaggeration * pull[point][axis] - push[point][axis] / total;
            speeds[point][axis] = momentum * speeds[point][axis] - rate * gradient;
            places[point][axis] += speeds[point][axis];
        }
    }
    places
}

/// A Gaussian around one point, with its width found by bisection so that it covers about `perplexity` neighbours.
fn neighbour_odds(points: &[Vec<f64>], point: usize, perplexity: f64) -> Vec<f64> {
    let mut distances: Vec<_> = points.iter().map(|other| squared_distance(other, &points[point])).collect();
    distances[point] = f64::INFINITY;
    let nearest = distances.iter().copied().fold(f64::INFINITY, f64::min);
    let (mut odds, mut low, mut high) = (Vec::new(), -20.0, 20.0);
    for _ in 0..20 {
        let log_precision: f64 = (low + high) / 2.0;
        let precision = log_precision.exp();
        odds = distances.iter().map(|distance| ((nearest - distance) * precision).exp()).collect();
        let total: f64 = odds.iter().sum();
        odds.iter_mut().for_each(|odd| *odd /= total);
        let entropy: f64 = odds.iter().filter(|&&odd| odd > 0.0).map(|odd| -odd * odd.ln()).sum();
        if entropy > perplexity.ln() { low = log_precision } else { high = log_precision }
    }
    odds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_points_stay_apart_and_the_nearest_stay_nearest() {
        for count in 3..=12 {
            let points: Vec<_> = (0..count).map(|index| vec![f64::from(index * index)]).collect();
            let places = map(&points, 42);
            let apart = |other: usize| squared_distance(&places[0], &places[other]).sqrt();
            assert!(apart(points.len() - 1) > apart(1).max(0.5), "{places:?}");
        }
    }
}
