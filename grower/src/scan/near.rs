//! The sums of the bins that a scan has passed, and the gain of dividing the leaf there.

use fearless_simd::prelude::*;

use super::Scan;
use crate::instructions::Vectors;

/// The near side of each lane's feature. The rest of the leaf is the far side.
#[derive(Clone, Copy, Default)]
pub struct Near<V> {
    pub gradient: V,
    pub hessian: V,
    pub rows: V,
}

/// The gain of one side.
struct Fraction<V> {
    numerator: V,
    denominator: V,
}

impl Scan {
    #[inline(always)]
    pub(super) fn rows_of<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, hessian: V) -> V {
        (hessian * self.rows_per_hessian + 0.5).trunc()
    }

    /// The lanes in which a side with these rows and this hessian is large enough.
    #[inline(always)]
    pub(super) fn fits<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, rows: V, hessian: V) -> V::Mask {
        rows.simd_ge(self.least_rows) & hessian.simd_ge(self.least_hessian)
    }

    /// It is negative where the far side is too small, since the sign of a rounded difference is exact.
    #[inline(always)]
    pub(super) fn far_margin<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S, near: &Near<V>) -> V {
        let far_hessian = V::splat(simd, self.total.hessian) - near.hessian;
        (V::splat(simd, self.rows - self.least_rows) - near.rows).min(far_hessian - self.least_hessian)
    }

    /// LightGBM's gain, with the floor still in it.
    #[inline(always)]
    pub(super) fn gain<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S, near: &Near<V>) -> V {
        let [near, far] = self.fractions(simd, near);
        near.numerator / near.denominator + far.numerator / far.denominator
    }

    /// That gain to within six roundings, for one division in place of two. It needs [`Self::may_estimate`].
    #[inline(always)]
    pub(super) fn estimate<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S, near: &Near<V>) -> V {
        let [near, far] = self.fractions(simd, near);
        near.numerator.mul_add(far.denominator, far.numerator * near.denominator) / (near.denominator * far.denominator)
    }

    /// Whether no product in an estimate or a ceiling can underflow, nor one in an estimate overflow. Gradients and
    /// hessians are sums of `f32`, so only the settings can take one that far.
    pub(super) fn may_estimate(&self) -> bool {
        (1e-50..1e50).contains(&(self.least_hessian + self.lambda_l2))
    }

    #[inline(always)]
    fn fractions<S: Vectors, V: SimdFloat<S, Element = f64>>(&self, simd: S, near: &Near<V>) -> [Fraction<V>; 2] {
        let Self { total, lambda_l1, lambda_l2, .. } = *self;
        let (mut near_gradient, mut far_gradient) = (near.gradient, V::splat(simd, total.gradient) - near.gradient);
        if lambda_l1 > 0.0 {
            near_gradient = (near_gradient.abs() - lambda_l1).max(0.0);
            far_gradient = (far_gradient.abs() - lambda_l1).max(0.0);
        }
        let far_hessian = V::splat(simd, total.hessian) - near.hessian;
        [
            Fraction { numerator: near_gradient * near_gradient, denominator: near.hessian + lambda_l2 },
            Fraction { numerator: far_gradient * far_gradient, denominator: far_hessian + lambda_l2 },
        ]
    }
}
