//! A scan in one direction, with one feature in each lane.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Scan;
use super::bins::Bins;
use super::near::Near;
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

pub type Falling<S, V> = Walk<S, V, false>;
pub type Rising<S, V> = Walk<S, V, true>;

/// A rising walk passes the bins from bin 0 up to the last but one, and a falling one from the last down to bin 1.
#[derive(Clone, Copy)]
pub struct Walk<S: Vectors, V: SimdFloat<S, Element = f64>, const RISES: bool> {
    pub(super) simd: S,
    /// A copy, which the compiler can keep in registers.
    pub(super) scan: Scan,
    exceptions: Option<Exceptions<V>>,
    pub(super) near: Near<V>,
    /// The least by which the far side has been large enough while the near side was. LightGBM leaves a feature as soon
    /// as this is negative, even if rounding would make the far side larger again.
    pub(super) far_margin: V,
    /// The lanes that stay live whatever `best` says: by a survey, or by a gain that is not a number and never wins.
    pub(super) stay_live: V::Mask,
    /// It is exact in every lane that could hold the leaf's best split, and too high in none.
    pub best: Candidates<V>,
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>, const RISES: bool> Walk<S, V, RISES> {
    #[inline(always)]
    pub fn new(simd: S, scan: &Scan, lanes: u8, exceptions: Option<Exceptions<V>>) -> Self {
        let zero = V::splat(simd, 0.0);
        Self {
            simd,
            scan: *scan,
            exceptions,
            near: Near { gradient: zero, hessian: V::splat(simd, EPSILON), rows: zero },
            far_margin: V::Mask::from_bitmask(simd, lanes.into()).select(zero, V::splat(simd, -1.0)),
            stay_live: V::Mask::splat(simd, false),
            best: Candidates { gain: V::splat(simd, scan.floor), gradient: zero, hessian: zero, threshold: zero },
        }
    }

    #[inline(always)]
    pub fn gainful_lanes(&self) -> u8 {
        (self.stay_live | self.best.gain.simd_gt(self.scan.floor)).to_bitmask() as u8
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
        for bin in 1..bins.height() {
            let (bin_gradient, bin_hessian) = bins.read::<S, V>(self.simd, bin);
            gradient -= bin_gradient;
            hessian -= bin_hessian;
            rows -= self.scan.rows_of::<S, V>(bin_hessian);
        }
        let lanes = V::Mask::from_bitmask(self.simd, lanes.into());
        self.near.gradient = lanes.select(gradient, self.near.gradient);
        self.near.hessian = lanes.select(hessian, self.near.hessian);
        self.near.rows = lanes.select(rows, self.near.rows);
    }

    /// Takes some steps, and tries each threshold as LightGBM does. Returns the end of the steps that it needed.
    #[inline(always)]
    pub(super) fn weigh(&mut self, bins: &mut Bins, steps: Range<usize>) -> usize {
        for step in steps.clone() {
            let bin = Self::bin(bins.height(), step);
            self.add(bin, bins.read::<S, V>(self.simd, bin));
            let allowed = self.allowed(bin, &{ self.near });
            if allowed.any_true() {
                self.keep_better(bin, allowed);
            } else if !self.can_go_on() {
                return step + 1;
            }
        }
        steps.end
    }

    /// The bin that a step passes, out of `height`.
    #[inline(always)]
    pub(super) fn bin(height: usize, step: usize) -> usize {
        if RISES { step } else { height - 1 - step }
    }

    /// The lanes that LightGBM has not left.
    #[inline(always)]
    pub(super) fn open_lanes(&self) -> V::Mask {
        self.far_margin.simd_ge(0.0)
    }

    #[inline(always)]
    pub(super) fn can_go_on(&self) -> bool {
        self.open_lanes().any_true()
    }

    #[inline(always)]
    pub(super) fn has_exceptions(&self) -> bool {
        self.exceptions.is_some()
    }

    #[inline(always)]
    pub(super) fn tries_one_threshold(&self) -> bool {
        matches!(self.exceptions, Some(Exceptions { drawn_threshold: Some(_), .. }))
    }

    /// Moves a bin to the near side.
    #[inline(always)]
    pub(super) fn add(&mut self, bin: usize, (mut gradient, mut hessian): (V, V)) {
        if let Some(exceptions) = &self.exceptions {
            let (counts, zero) = (self.counts(bin, exceptions), V::splat(self.simd, 0.0));
            (gradient, hessian) = (counts.select(gradient, zero), counts.select(hessian, zero));
        }
        self.near.gradient += gradient;
        self.near.hessian += hessian;
        self.near.rows += self.scan.rows_of::<S, V>(hessian);
    }

    /// The lanes that may be divided behind a bin, where their near side is `near`. Bins must come in the walk's order.
    #[inline(always)]
    pub(super) fn allowed(&mut self, bin: usize, near: &Near<V>) -> V::Mask {
        let near_fits = self.scan.fits::<S, V>(near.rows, near.hessian);
        self.far_margin = near_fits.select(self.far_margin.min(self.scan.far_margin(self.simd, near)), self.far_margin);
        let mut allowed = near_fits & self.open_lanes();
        if let Some(exceptions) = &self.exceptions {
            allowed &= self.counts(bin, exceptions);
            if let Some(drawn) = exceptions.drawn_threshold {
                allowed &= drawn.simd_eq(self.threshold(bin));
            }
        }
        allowed
    }

    /// The lanes in which a bin is added.
    #[inline(always)]
    fn counts(&self, bin: usize, exceptions: &Exceptions<V>) -> V::Mask {
        let position = V::splat(self.simd, f64::from(bin as i32));
        position.simd_ne(exceptions.skipped_bin) & position.simd_le(exceptions.last_bin)
    }

    /// The threshold behind a bin.
    #[inline(always)]
    fn threshold(&self, bin: usize) -> V {
        V::splat(self.simd, f64::from(if RISES { bin as i32 } else { bin as i32 - 1 }))
    }

    /// Tries the present division in the `allowed` lanes. Of equal gains, the first stays.
    #[inline(always)]
    fn keep_better(&mut self, bin: usize, allowed: V::Mask) {
        let gain = self.scan.gain(self.simd, &self.near);
        if self.scan.least_hessian == 0.0 {
            self.stay_live |= allowed & gain.simd_ne(gain);
        }
        let is_better = allowed & gain.simd_gt(self.best.gain);
        self.best = Candidates {
            gain: is_better.select(gain, self.best.gain),
            gradient: is_better.select(self.near.gradient, self.best.gradient),
            hessian: is_better.select(self.near.hessian, self.best.hessian),
            threshold: is_better.select(self.threshold(bin), self.best.threshold),
        };
    }
}
