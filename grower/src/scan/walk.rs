//! A scan in one direction, with one feature in each lane.

use fearless_simd::prelude::*;

use super::Scan;
use super::bins::Bins;
use crate::instructions::Vectors;
use crate::sums::EPSILON;

/// Each lane's best threshold, and the sums on its near side.
#[derive(Clone, Copy)]
pub struct Candidates<V> {
    pub gain: V,
    pub gradient: V,
    pub hessian: V,
    pub threshold: V,
}

/// What narrows a scan in some lanes.
#[derive(Clone, Copy)]
pub struct Exceptions<V> {
    /// The bin that is not added.
    pub skipped_bin: V,
    /// No later bin is added.
    pub last_bin: V,
    /// Under `extra_trees`, the only threshold that is tried.
    pub drawn_threshold: Option<V>,
}

pub struct Walk<S: Vectors, V: SimdFloat<S, Element = f64>> {
    simd: S,
    /// A copy, which the compiler can keep in registers.
    scan: Scan,
    /// The sums of the bins that have been passed: the near side.
    gradient: V,
    hessian: V,
    rows: V,
    /// The least by which the far side has been large enough while the near side was. LightGBM leaves a feature as soon
    /// as this is negative, even if rounding would make the far side larger again.
    far_margin: V,
    /// The lanes that have met a gain that is not a number. It keeps its feature live, though it never wins.
    undefined: V::Mask,
    pub best: Candidates<V>,
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>> Walk<S, V> {
    #[inline(always)]
    pub fn new(simd: S, scan: &Scan, lanes: u8) -> Self {
        let zero = V::splat(simd, 0.0);
        Self {
            simd,
            scan: *scan,
            gradient: zero,
            hessian: V::splat(simd, EPSILON),
            rows: zero,
            far_margin: V::Mask::from_bitmask(simd, lanes.into()).select(zero, V::splat(simd, -1.0)),
            undefined: V::Mask::splat(simd, false),
            best: Candidates { gain: V::splat(simd, scan.floor), gradient: zero, hessian: zero, threshold: zero },
        }
    }

    #[inline(always)]
    pub fn gainful_lanes(&self) -> u8 {
        (self.undefined | self.best.gain.simd_gt(self.scan.floor)).to_bitmask() as u8
    }

    /// The candidates, with the floor taken off their gains. A lane that found nothing has a gain of 0.
    #[inline(always)]
    pub fn candidates(&self) -> Candidates<V> {
        Candidates { gain: self.best.gain - self.scan.floor, ..self.best }
    }

    /// Starts some lanes with bin 0 on the near side, as the leaf's sums less all other bins.
    #[inline(always)]
    pub fn start_from_rest(&mut self, bins: &mut Bins, lanes: u8) {
        let mut gradient = V::splat(self.simd, self.scan.total.gradient);
        let mut hessian = V::splat(self.simd, self.scan.total.hessian - EPSILON);
        let mut rows = V::splat(self.simd, self.scan.rows);
        for bin in 1..bins.height {
            let (bin_gradient, bin_hessian) = bins.read::<S, V>(self.simd, bin);
            gradient -= bin_gradient;
            hessian -= bin_hessian;
            rows -= self.rows_of(bin_hessian);
        }
        let lanes = V::Mask::from_bitmask(self.simd, lanes.into());
        self.gradient = lanes.select(gradient, self.gradient);
        self.hessian = lanes.select(hessian, self.hessian);
        self.rows = lanes.select(rows, self.rows);
    }

    /// Passes the bins from the last down to bin 1.
    #[inline(always)]
    pub fn fall(&mut self, bins: &mut Bins, exceptions: Option<Exceptions<V>>) {
        let (mut bin, mut position) = (bins.height, V::splat(self.simd, bins.height as f64 - 1.0));
        while bin > 1 {
            bin -= 1;
            let threshold = position - 1.0;
            if !self.step(bins.read::<S, V>(self.simd, bin), position, threshold, exceptions) {
                break;
            }
            position = threshold;
        }
        bins.finish_subtracting::<S, V>(self.simd, bin);
    }

    /// Passes the bins from bin 0 up to the last but one.
    #[inline(always)]
    pub fn rise(&mut self, bins: &mut Bins, exceptions: Exceptions<V>) {
        let mut position = V::splat(self.simd, 0.0);
        for bin in 0..bins.height - 1 {
            if !self.step(bins.read::<S, V>(self.simd, bin), position, position, Some(exceptions)) {
                break;
            }
            position += 1.0;
        }
    }

    /// Passes the bin at `position`, and tries the threshold behind it. Returns false once no lane can go on.
    #[inline(always)]
    fn step(
        &mut self,
        (gradient, hessian): (V, V),
        position: V,
        threshold: V,
        exceptions: Option<Exceptions<V>>,
    ) -> bool {
        let allowed = match exceptions {
            None => self.add(gradient, hessian),
            Some(Exceptions { skipped_bin, last_bin, drawn_threshold }) => {
                let zero = V::splat(self.simd, 0.0);
                let counts = position.simd_ne(skipped_bin) & position.simd_le(last_bin);
                let allowed = self.add(counts.select(gradient, zero), counts.select(hessian, zero)) & counts;
                match drawn_threshold {
                    Some(drawn) => allowed & drawn.simd_eq(threshold),
                    None => allowed,
                }
            }
        };
        if !allowed.any_true() {
            return self.far_margin.simd_ge(0.0).any_true();
        }
        self.weigh(allowed, threshold);
        true
    }

    #[inline(always)]
    fn rows_of(&self, hessian: V) -> V {
        (hessian * self.scan.rows_per_hessian + 0.5).trunc()
    }

    #[inline(always)]
    fn far_hessian(&self) -> V {
        V::splat(self.simd, self.scan.total.hessian) - self.hessian
    }

    /// Moves a bin to the near side, and returns the lanes in which both sides are large enough.
    #[inline(always)]
    fn add(&mut self, gradient: V, hessian: V) -> V::Mask {
        let Scan { rows, least_rows, least_hessian, .. } = self.scan;
        self.gradient += gradient;
        self.hessian += hessian;
        self.rows += self.rows_of(hessian);
        // The sign of a rounded difference is exact.
        let near_margin = (self.rows - least_rows).min(self.hessian - least_hessian);
        let far_margin = (V::splat(self.simd, rows - least_rows) - self.rows).min(self.far_hessian() - least_hessian);
        self.far_margin = near_margin.simd_ge(0.0).select(self.far_margin.min(far_margin), self.far_margin);
        near_margin.min(self.far_margin).simd_ge(0.0)
    }

    /// Tries the present division in the `allowed` lanes. Of equal gains, the first stays.
    #[inline(always)]
    fn weigh(&mut self, allowed: V::Mask, threshold: V) {
        let Scan { total, lambda_l1, lambda_l2, least_hessian, .. } = self.scan;
        let (mut near, mut far) = (self.gradient, V::splat(self.simd, total.gradient) - self.gradient);
        if lambda_l1 > 0.0 {
            (near, far) = ((near.abs() - lambda_l1).max(0.0), (far.abs() - lambda_l1).max(0.0));
        }
        let gain = near * near / (self.hessian + lambda_l2) + far * far / (self.far_hessian() + lambda_l2);
        if least_hessian == 0.0 {
            self.undefined |= allowed & gain.simd_ne(gain);
        }
        let is_better = allowed & gain.simd_gt(self.best.gain);
        self.best = Candidates {
            gain: is_better.select(gain, self.best.gain),
            gradient: is_better.select(self.gradient, self.best.gradient),
            hessian: is_better.select(self.hessian, self.best.hessian),
            threshold: is_better.select(threshold, self.best.threshold),
        };
    }
}
