//! The 95% percentile bootstrap interval of a mean.

use coppice_study::Random;

use super::{is_flat, quantile};

const RESAMPLES: usize = 1000;

/// Samples of one size share their resamples, so ask for them in order of size.
pub struct Bootstrap {
    seed: u64,
    /// For each observation, how often each resample draws it.
    draws: Vec<[f64; RESAMPLES]>,
}

impl Bootstrap {
    pub fn new(seed: u64) -> Self {
        Self { seed, draws: Vec::new() }
    }

    pub fn interval(&mut self, sample: &[f64]) -> Option<(f64, f64)> {
        if sample.len() < 2 {
            return None;
        }
        if is_flat(sample) {
            return Some((sample[0], sample[0]));
        }
        if self.draws.len() != sample.len() {
            self.resample(sample.len());
        }
        // Four observations a pass: this loop is most of the work of a large analysis.
        let ((fours, rest), (draw_fours, draw_rest)) = (sample.as_chunks::<4>(), self.draws.as_chunks::<4>());
        let mut sums = [0.0; RESAMPLES];
        for (x, [a, b, c, d]) in fours.iter().zip(draw_fours) {
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum += (x[0] * a[index] + x[1] * b[index]) + (x[2] * c[index] + x[3] * d[index]);
            }
        }
        for (x, draws) in rest.iter().zip(draw_rest) {
            sums.iter_mut().zip(draws).for_each(|(sum, count)| *sum += x * count);
        }
        let size = sample.len() as f64;
        Some((quantile(&mut sums, 0.025) / size, quantile(&mut sums, 0.975) / size))
    }

    fn resample(&mut self, size: usize) {
        let mut random = Random::new(self.seed, "bootstrap");
        self.draws = vec![[0.0; RESAMPLES]; size];
        for resample in 0..RESAMPLES {
            (0..size).for_each(|_| self.draws[random.below(size)][resample] += 1.0);
        }
    }
}
