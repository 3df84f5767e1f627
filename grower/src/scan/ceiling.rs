//! A ceiling on the gains of several thresholds, which takes no division for each.
//!
//! Let the near and the far side have the hessians `a` and `b`, each with `lambda_l2` added, and let `t = a + b`. If the
//! near side has `g` of the leaf's gradient `G`, then dividing the leaf there gains
//!
//! ```text
//! g² / a + (G - g)² / b  =  G² / t + (g - a G / t)² t / (a b)
//! ```
//!
//! The first term is the same for the whole leaf. In the second, `g - a G / t` is the near side's *surplus* over its
//! share of the gradient. `lambda_l1` can only lower a gain, so the ceiling leaves it out.

use fearless_simd::prelude::*;

use super::Scan;
use super::near::Near;
use crate::instructions::Vectors;

/// Ninety roundings. That covers the error of an estimate or a ceiling, and the few in choosing between two splits.
pub const DOUBT: f64 = 1e-14;

/// The least and the greatest values that the near side takes over some steps.
pub struct Reach<V> {
    pub hessians: [V; 2],
    pub surpluses: [V; 2],
}

/// What the ceilings of one leaf share. They need [`Scan::may_estimate`].
#[derive(Clone, Copy)]
pub struct Ceiling {
    scan: Scan,
    /// `t`
    both_sides: f64,
    /// `G / t`
    gradient_per_hessian: f64,
}

impl Ceiling {
    #[inline(always)]
    pub fn new(scan: &Scan) -> Self {
        let both_sides = scan.total.hessian + 2.0 * scan.lambda_l2;
        Self { scan: *scan, both_sides, gradient_per_hessian: scan.total.gradient / both_sides }
    }

    /// The surplus, but for the share that is due to `lambda_l2`.
    #[inline(always)]
    pub fn surplus<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, near: &Near<V>) -> V {
        near.hessian.mul_add(-self.gradient_per_hessian, near.gradient)
    }

    /// No allowed threshold within `reach` gains more than this, to within [`DOUBT`]. The floor is still in it.
    #[inline(always)]
    pub fn over<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S, reach: &Reach<V>) -> V {
        let Scan { total, least_hessian, lambda_l2, .. } = self.scan;
        let Reach { hessians: [least_near, most_near], surpluses: [least_surplus, most_surplus] } = *reach;
        let l2_share = lambda_l2 * self.gradient_per_hessian;
        // A surplus is a difference, so its error is relative to the gradient and not to itself.
        let surplus =
            (most_surplus - l2_share).max(V::splat(simd, l2_share) - least_surplus) + DOUBT * total.gradient.abs();
        // The product of the sides is least where one of them is.
        let smaller_side = least_near.min(V::splat(simd, total.hessian) - most_near).max(least_hessian) + lambda_l2;
        let sides = smaller_side * (V::splat(simd, self.both_sides) - smaller_side);
        (surplus * surplus / sides).mul_add(self.both_sides, total.gradient * self.gradient_per_hessian)
    }
}
