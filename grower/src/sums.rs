//! Gradients and hessians, and what a leaf makes of their sums.

use crate::Settings;

/// LightGBM's guard against dividing by zero: the `f32` nearest to 1e-15, widened.
pub const EPSILON: f64 = 1e-15_f32 as f64;

/// One row's gradient and hessian. LightGBM rounds both to `f32`, and adds them up in `f64`.
pub type Derivatives = [f32; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sums {
    pub gradient: f64,
    pub hessian: f64,
}

impl Sums {
    /// The gradient, moved towards zero by the L1 penalty.
    #[inline(always)]
    fn shrunk_gradient(self, settings: &Settings) -> f64 {
        (self.gradient.abs() - settings.lambda_l1).max(0.0).copysign(self.gradient)
    }

    /// The value of a leaf with these sums, before the learning rate.
    #[inline(always)]
    pub fn output(self, settings: &Settings) -> f64 {
        -self.shrunk_gradient(settings) / (self.hessian + settings.lambda_l2)
    }

    /// Twice the loss that such a leaf removes.
    #[inline(always)]
    pub fn gain(self, settings: &Settings) -> f64 {
        let gradient = self.shrunk_gradient(settings);
        gradient * gradient / (self.hessian + settings.lambda_l2)
    }
}
