//! The binary log loss.

use super::{Chunk, chunks, exp};
use crate::Targets;
use crate::instructions::{Vectors, kernel};
use crate::sums::Derivatives;

pub fn differentiate<S: Vectors>(
    simd: S,
    targets: &Targets,
    sigmoid: f64,
    class_weights: [f64; 2],
    scores: &[f64],
    derivatives: &mut [Derivatives],
) {
    kernel!(simd, {
        for chunk in chunks(targets) {
            let (scores, derivatives) = (&scores[chunk.first_row..], &mut derivatives[chunk.first_row..]);
            if !fill::<S, false>(&chunk, sigmoid, class_weights, scores, derivatives) {
                fill::<S, true>(&chunk, sigmoid, class_weights, scores, derivatives);
            }
        }
    });
}

/// Returns whether the bounds on the exponential left no doubt about any row.
#[inline(always)]
fn fill<S: Vectors, const EXACT: bool>(
    chunk: &Chunk,
    sigmoid: f64,
    [negative_weight, positive_weight]: [f64; 2],
    scores: &[f64],
    derivatives: &mut [Derivatives],
) -> bool {
    let mut is_sure = true;
    for (((&label, &weight), &score), derivatives) in
        chunk.labels.iter().zip(chunk.weights).zip(scores).zip(derivatives)
    {
        let (slope, class_weight) = if label > 0.0 { (sigmoid, positive_weight) } else { (-sigmoid, negative_weight) };
        let odds = if EXACT { exp::exact(slope * score) } else { exp::bounds::<S>(slope * score) };
        let (least_error, most_error) = (sigmoid / (1.0 + odds.high), sigmoid / (1.0 + odds.low));
        let weighted = |value: f64| (value * class_weight * f64::from(weight)) as f32;
        let (size, hessian) = (weighted(least_error), weighted(least_error * (sigmoid - most_error)));
        is_sure &= (size == weighted(most_error)) & (hessian == weighted(most_error * (sigmoid - least_error)));
        *derivatives = [if label > 0.0 { -size } else { size }, hessian];
    }
    is_sure
}
