//! A cheaper way through many bins, with the same outcome.
//!
//! Divisions take much of a scan's time, and LightGBM's gain has two. So a long walk first *surveys* its bins with an
//! estimate that has one, and notes the highest estimate in each *stretch* of steps. It then weighs exactly only the
//! stretches that could hold the leaf's best split, or decide whether a feature has any gainful one.

use fearless_simd::prelude::*;

use super::bins::Bins;
use super::near::Near;
use super::walk::Walk;
use crate::histogram::{Lanes, MOST_LANES};
use crate::instructions::Vectors;

const STEPS_PER_STRETCH: usize = 8;
/// A shorter walk would weigh too much of what it had surveyed.
const FEWEST_SURVEYED_STEPS: usize = 24;
/// Ninety roundings. That covers an estimate's error, and the few roundings in choosing between two splits.
const DOUBT: f64 = 1e-14;
/// The estimate of a lane in which no threshold is allowed. Every gain is greater.
const NO_GAIN: f64 = -1.0;

/// How a walk stood before some steps, and its highest estimate in them.
#[repr(align(64))]
pub struct Stretch {
    near: Near<Lanes>,
    far_margin: Lanes,
    peak: Lanes,
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>, const RISES: bool> Walk<S, V, RISES> {
    /// Passes all the bins. The leaf is known to have a split that gains `rival_gain` over the floor.
    #[inline(always)]
    pub fn run(&mut self, bins: &mut Bins, rival_gain: f64, stretches: &mut Vec<Stretch>) {
        let steps = bins.height() - 1;
        let is_surveyed = steps >= FEWEST_SURVEYED_STEPS && !self.tries_one_threshold() && self.scan.may_estimate();
        let first_surveyed = if is_surveyed { steps % STEPS_PER_STRETCH } else { steps };
        let (mut taken, mut peak) = (self.weigh(bins, 0..first_surveyed), V::splat(self.simd, NO_GAIN));
        stretches.clear();
        while taken < steps && self.can_go_on() {
            let (Near { gradient, hessian, rows }, far_margin) = (self.near, stored::<S, V>(self.far_margin));
            let near = Near { gradient: stored(gradient), hessian: stored(hessian), rows: stored(rows) };
            let stretch_peak = self.survey(bins, taken);
            stretches.push(Stretch { near, far_margin, peak: stored(stretch_peak) });
            (taken, peak) = (taken + STEPS_PER_STRETCH, peak.max(stretch_peak));
        }
        bins.finish_subtracting::<S, V>(self.simd, bins.height() - taken);
        if stretches.is_empty() {
            return;
        }

        let (floor, highest) = (self.scan.floor, peak.reduce_max().max(rival_gain + self.scan.floor));
        self.stay_live |= peak.simd_gt(floor * (1.0 + DOUBT));
        let bar = self.stay_live.select(V::splat(self.simd, highest), V::splat(self.simd, floor)) * (1.0 - DOUBT);
        for (first, stretch) in (first_surveyed..).step_by(STEPS_PER_STRETCH).zip(stretches.iter()) {
            if self.load(&stretch.peak).simd_ge(bar).any_true() {
                let Near { gradient, hessian, rows } = &stretch.near;
                self.near = Near { gradient: self.load(gradient), hessian: self.load(hessian), rows: self.load(rows) };
                self.far_margin = self.load(&stretch.far_margin);
                self.weigh(bins, first..first + STEPS_PER_STRETCH);
            }
        }
    }

    /// Takes a stretch of steps, and returns each lane's highest estimate.
    ///
    /// All the sums come first. Their short chains keep the processor busy, and in a small leaf they often show that
    /// no estimate is needed.
    #[inline(always)]
    fn survey(&mut self, bins: &mut Bins, first_step: usize) -> V {
        let height = bins.height();
        let lowest_bin = Self::bin(height, first_step).min(Self::bin(height, first_step + STEPS_PER_STRETCH - 1));
        let mut window = bins.window::<S, V>(lowest_bin..lowest_bin + STEPS_PER_STRETCH);
        let mut passed = [self.near; STEPS_PER_STRETCH];
        let (mut most_rows, mut most_hessian) = (self.near.rows, self.near.hessian);
        for (step, near) in passed.iter_mut().enumerate() {
            let bin = Self::bin(STEPS_PER_STRETCH, step);
            self.add(lowest_bin + bin, window.read::<S, V>(self.simd, bin));
            *near = self.near;
            (most_rows, most_hessian) = (most_rows.max(near.rows), most_hessian.max(near.hessian));
        }

        let mut peak = V::splat(self.simd, NO_GAIN);
        if (self.scan.fits::<S, V>(most_rows, most_hessian) & self.far_margin.simd_ge(0.0)).any_true() {
            for (step, near) in passed.iter().enumerate() {
                let allowed = self.allowed(lowest_bin + Self::bin(STEPS_PER_STRETCH, step), near);
                peak = allowed.select(peak.max(self.scan.estimate(self.simd, near)), peak);
            }
        }
        peak
    }

    #[inline(always)]
    fn load(&self, lanes: &Lanes) -> V {
        V::from_slice(self.simd, &lanes[..V::LEN])
    }
}

#[inline(always)]
fn stored<S: Vectors, V: SimdFloat<S, Element = f64>>(vector: V) -> Lanes {
    let mut lanes = [0.0; MOST_LANES];
    vector.store_slice(&mut lanes[..V::LEN]);
    lanes
}
