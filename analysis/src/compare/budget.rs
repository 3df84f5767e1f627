//! What a random search would score for a budget of fits, worked out from all the configurations that were trained.

use crate::stats::centre;

/// The scores of configurations in the order of another score that chooses among them, worst first.
pub struct Search(Vec<f64>);

impl Search {
    /// Takes each configuration's merit on the rows that choose, and its score on the rows that judge. Configurations
    /// of equal merit are equally likely to be chosen, so they share their mean score.
    pub fn new(configurations: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut sorted = Vec::from_iter(configurations);
        sorted.sort_by(|a, b| a.partial_cmp(b).expect("scores are finite"));
        let shared = |tied: &[(f64, f64)]| {
            std::iter::repeat_n(centre(&Vec::from_iter(tied.iter().map(|&(_, score)| score))), tied.len())
        };
        Self(sorted.chunk_by(|a, b| a.0 == b.0).flat_map(shared).collect())
    }

    pub fn configurations(&self) -> usize {
        self.0.len()
    }

    /// The expected score of the best of `fits` configurations, drawn without replacement. The i-th of B is the best
    /// with chance C(i - 1, fits - 1) / C(B, fits) (Tang and others, 2020).
    pub fn expected_best(&self, fits: usize) -> f64 {
        let (count, fits) = (self.0.len(), fits.clamp(1, self.0.len()));
        // Summed as differences from one score, so that equal scores give exactly that score and no false winner.
        let (top, mut chance, mut difference) = (self.0[count - 1], fits as f64 / count as f64, 0.0);
        for place in (fits..count).rev() {
            chance *= (place + 1 - fits) as f64 / place as f64;
            difference += chance * (self.0[place - 1] - top);
        }
        top + difference
    }
}

/// 1, 2, 3, 5, 7, 10, 15 and so on up to `most`, with `most` and `compared` themselves.
pub fn steps(most: usize, compared: usize) -> Vec<usize> {
    let round = (0..8).flat_map(|power| [10, 15, 20, 30, 50, 70].map(|step| step * 10usize.pow(power) / 10));
    let mut steps = Vec::from_iter(round.filter(|&fits| fits < most).chain([most, compared]));
    steps.sort_unstable();
    steps.dedup();
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expected_best_is_the_mean_over_every_draw() {
        let search = Search::new([0.70, 0.72, 0.75, 0.80, 0.90].into_iter().zip(0..).map(|(y, at)| (at.into(), y)));
        for (fits, expected) in [(1, 0.774), (3, 0.855), (5, 0.9), (9, 0.9)] {
            assert!((search.expected_best(fits) - expected).abs() < 1e-12, "{fits}");
        }
    }

    #[test]
    fn a_tie_is_not_broken_by_the_rows_that_judge() {
        assert_eq!(Search::new([(1.0, 0.5), (1.0, 1.0), (0.0, 0.0)].into_iter()).expected_best(3), 0.75);
    }
}
