//! Bounds on the C library's exponential, cheap enough for the compiler to take many at once.
//!
//! A gradient is rounded to `f32`, so nearly always both bounds give the same one. Rounded arithmetic is monotonic, and
//! so that is also the gradient which the C library's value would have given.

use std::f64::consts::LOG2_E;

use crate::instructions::Vectors;

/// Ten times the relative error of the series and of the C library together.
const MARGIN: f64 = 1e-13;
/// Past this, the result is too near the ends of `f64` to be scaled by adding to its exponent.
const LARGEST_ARGUMENT: f64 = 700.0;
/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// The logarithm of 2, in two parts. The first has so few digits that its multiples are exact.
const LN_2_HEAD: f64 = 0.693_147_180_369_123_8;
const LN_2_TAIL: f64 = 1.908_214_929_270_587_7e-10;
/// 1/11!, 1/10!, ... 1/0!.
const SERIES: [f64; 12] = {
    let (mut terms, mut degree) = ([1.0; 12], 1);
    while degree < 12 {
        terms[11 - degree] = terms[12 - degree] / degree as f64;
        degree += 1;
    }
    terms
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

/// Both bounds are NaN where none can be given. At 0 they are exact, which a softmax needs for its largest class.
#[inline(always)]
pub fn bounds<S: Vectors>(argument: f64) -> Bounds {
    let rounded = multiply_add::<S>(argument, LOG2_E, ROUNDER);
    let doublings = rounded - ROUNDER;
    let rest = multiply_add::<S>(doublings, -LN_2_TAIL, multiply_add::<S>(doublings, -LN_2_HEAD, argument));
    let mut series = SERIES[0];
    for &term in &SERIES[1..] {
        series = multiply_add::<S>(series, rest, term);
    }
    let estimate = f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52));
    let estimate = if argument.abs() < LARGEST_ARGUMENT { estimate } else { f64::NAN };
    let margin = if argument == 0.0 { 0.0 } else { MARGIN };
    Bounds { low: multiply_add::<S>(estimate, -margin, estimate), high: multiply_add::<S>(estimate, margin, estimate) }
}

/// The C library's value, as both bounds.
#[inline(always)]
pub fn exact(argument: f64) -> Bounds {
    let value = argument.exp();
    Bounds { low: value, high: value }
}

#[inline(always)]
fn multiply_add<S: Vectors>(factor: f64, other_factor: f64, addend: f64) -> f64 {
    if S::HAS_FMA { factor.mul_add(other_factor, addend) } else { factor * other_factor + addend }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstructionSet;
    use crate::instructions::with_vectors;

    fn check<S: Vectors>(_: S) {
        for step in -200_000..200_000 {
            let argument = f64::from(step).powi(3) * (LARGEST_ARGUMENT / 8.1e15);
            let (Bounds { low, high }, value) = (bounds::<S>(argument), argument.exp());
            assert!(((low + high) / 2.0 / value - 1.0).abs() < MARGIN / 5.0, "at {argument}");
            assert!(low <= value && value <= high, "at {argument}");
        }
        assert!([710.0, -750.0, f64::NAN].into_iter().all(|argument| bounds::<S>(argument).low.is_nan()));
    }

    #[test]
    fn the_bounds_hold_the_exponential_with_room_to_spare() {
        for instructions in InstructionSet::available() {
            with_vectors!(instructions, simd => check(simd));
        }
    }
}
