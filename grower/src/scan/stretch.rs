//! Adding up a walk's bins without trying any threshold, and noting where it stood after each *stretch* of steps.

use fearless_simd::prelude::*;

use super::bins::Bins;
use super::ceiling::Ceiling;
use super::near::Near;
use super::walk::Walk;
use crate::histogram::Lanes;
use crate::instructions::{Vectors, kernel};

pub const STEPS_PER_STRETCH: usize = 8;

/// What a survey notes about a stretch.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Stretch {
    /// The near side at its end.
    pub(super) near: Near<Noted>,
    /// The far margin at its end.
    pub(super) far_margin: Noted,
    pub(super) least_surplus: Noted,
    pub(super) most_surplus: Noted,
    /// None of its allowed thresholds gains more.
    pub(super) ceiling: Noted,
}

/// Room for a vector of any width.
#[derive(Clone, Copy, Default)]
pub struct Noted(Lanes);

impl Noted {
    #[inline(always)]
    pub fn get<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S) -> V {
        V::from_slice(simd, &self.0[..V::LEN])
    }

    #[inline(always)]
    pub fn set<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, vector: V) {
        vector.store_slice(&mut self.0[..V::LEN]);
    }
}

impl Near<Noted> {
    #[inline(always)]
    pub fn get<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S) -> Near<V> {
        Near { gradient: self.gradient.get(simd), hessian: self.hessian.get(simd), rows: self.rows.get(simd) }
    }

    #[inline(always)]
    pub fn set<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, near: &Near<V>) {
        self.gradient.set(near.gradient);
        self.hessian.set(near.hessian);
        self.rows.set(near.rows);
    }
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>, const RISES: bool> Walk<S, V, RISES> {
    /// Takes the walk's last steps, as many as fill `stretches`, and notes their near sides and surpluses.
    ///
    /// Returns the *residue*: the lowest hessian of those bins, or 0. Only subtracting histograms leaves one below 0.
    /// This is a function of its own so that its loop has the registers to itself.
    #[inline(never)]
    pub(super) fn add_stretches(self, bins: Bins, ceiling: Ceiling, stretches: &mut [Stretch]) -> V {
        kernel!(self.simd, {
            let (walk, bins, ceiling, stretches) = (self, bins, ceiling, stretches);
            match (walk.has_exceptions(), bins.subtracts()) {
                (false, false) => walk.add_each::<false, false>(bins, ceiling, stretches),
                (false, true) => walk.add_each::<false, true>(bins, ceiling, stretches),
                (true, false) => walk.add_each::<true, false>(bins, ceiling, stretches),
                (true, true) => walk.add_each::<true, true>(bins, ceiling, stretches),
            }
        })
    }

    /// Each case is compiled apart, and its assertion spares the loop both tests.
    #[inline(always)]
    fn add_each<const HAS_EXCEPTIONS: bool, const SUBTRACTS: bool>(
        mut self,
        mut bins: Bins,
        ceiling: Ceiling,
        stretches: &mut [Stretch],
    ) -> V {
        assert!(self.has_exceptions() == HAS_EXCEPTIONS && bins.subtracts() == SUBTRACTS);
        let (simd, height) = (self.simd, bins.height());
        let (mut first_step, mut residue) = (height - 1 - stretches.len() * STEPS_PER_STRETCH, V::splat(simd, 0.0));
        for stretch in stretches {
            let lowest_bin = Self::bin(height, first_step).min(Self::bin(height, first_step + STEPS_PER_STRETCH - 1));
            let mut window = bins.window::<S, V>(lowest_bin..lowest_bin + STEPS_PER_STRETCH);
            let (mut least, mut most) = (V::splat(simd, f64::INFINITY), V::splat(simd, f64::NEG_INFINITY));
            for step in 0..STEPS_PER_STRETCH {
                let bin = Self::bin(STEPS_PER_STRETCH, step);
                let (gradient, hessian) = window.read::<S, V>(simd, bin);
                self.add(lowest_bin + bin, (gradient, hessian));
                let surplus = ceiling.surplus::<S, V>(&self.near);
                (least, most, residue) = (least.min(surplus), most.max(surplus), residue.min(hessian));
            }
            stretch.near.set(&self.near);
            stretch.least_surplus.set(least);
            stretch.most_surplus.set(most);
            first_step += STEPS_PER_STRETCH;
        }
        residue
    }
}
