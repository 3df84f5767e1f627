//! The multiclass log loss.

use super::{CHUNK_ROWS, Chunk, chunks, exp};
use crate::Targets;
use crate::instructions::{Vectors, kernel};
use crate::sums::Derivatives;

/// Bounds on one number for each row of a chunk.
#[derive(Clone)]
struct ChunkBounds {
    low: [f64; CHUNK_ROWS],
    high: [f64; CHUNK_ROWS],
}

const ZEROS: ChunkBounds = ChunkBounds { low: [0.0; CHUNK_ROWS], high: [0.0; CHUNK_ROWS] };

pub fn differentiate<S: Vectors>(
    simd: S,
    targets: &Targets,
    classes: usize,
    scores: &[f64],
    derivatives: &mut [Derivatives],
) {
    let mut powers = vec![ZEROS; classes];
    kernel!(simd, {
        for chunk in chunks(targets) {
            if !fill::<S, false>(&chunk, scores, &mut powers, derivatives) {
                fill::<S, true>(&chunk, scores, &mut powers, derivatives);
            }
        }
    });
}

/// Returns whether the bounds on the exponentials left no doubt about any row.
#[inline(always)]
fn fill<S: Vectors, const EXACT: bool>(
    chunk: &Chunk,
    scores: &[f64],
    powers: &mut [ChunkBounds],
    derivatives: &mut [Derivatives],
) -> bool {
    let (classes, rows) = (powers.len(), chunk.labels.len().min(CHUNK_ROWS));
    let (labels, weights) = (&chunk.labels[..rows], &chunk.weights[..rows]);
    let mut largest = [f64::NEG_INFINITY; CHUNK_ROWS];
    for scores in scores.chunks_exact(scores.len() / classes) {
        for (largest, &score) in largest.iter_mut().zip(&scores[chunk.first_row..][..rows]) {
            *largest = if score > *largest { score } else { *largest };
        }
    }
    let mut total = ZEROS;
    for (scores, power) in scores.chunks_exact(scores.len() / classes).zip(powers.iter_mut()) {
        let scores = &scores[chunk.first_row..][..rows];
        for row in 0..rows {
            let argument = scores[row] - largest[row];
            let bounds = if EXACT { exp::exact(argument) } else { exp::bounds::<S>(argument) };
            (power.low[row], power.high[row]) = (bounds.low, bounds.high);
            total.low[row] += bounds.low;
            total.high[row] += bounds.high;
        }
    }
    let (mut is_sure, factor) = (true, classes as f64 / (classes as f64 - 1.0));
    let training_rows = derivatives.len() / classes;
    for (class, (derivatives, power)) in derivatives.chunks_exact_mut(training_rows).zip(&*powers).enumerate() {
        let derivatives = &mut derivatives[chunk.first_row..][..rows];
        for row in 0..rows {
            let (least, most) = (power.low[row] / total.high[row], power.high[row] / total.low[row]);
            let truth = if labels[row] == class as f32 { 1.0 } else { 0.0 };
            let weighted = |value: f64| (value * f64::from(weights[row])) as f32;
            let (gradient, hessian) = (weighted(least - truth), weighted(factor * least * (1.0 - most)));
            is_sure &= (gradient == weighted(most - truth)) & (hessian == weighted(factor * most * (1.0 - least)));
            derivatives[row] = [gradient, hessian];
        }
    }
    is_sure
}
