//! The losses of a regression. Each does LightGBM's arithmetic in LightGBM's order.

use super::exp::{self, Bounds};
use super::{Chunk, chunks};
use crate::instructions::{Vectors, kernel};
use crate::sums::Derivatives;
use crate::{Objective, Targets};

pub fn differentiate<S: Vectors>(
    simd: S,
    targets: &Targets,
    objective: Objective,
    scores: &[f64],
    derivatives: &mut [Derivatives],
) {
    let poisson_factor = if let Objective::Poisson { max_delta_step } = objective { max_delta_step.exp() } else { 1.0 };
    kernel!(simd, {
        for chunk in chunks(targets) {
            let (scores, derivatives) = (&scores[chunk.first_row..], &mut derivatives[chunk.first_row..]);
            if !fill::<S, false>(&chunk, (objective, poisson_factor), scores, derivatives) {
                fill::<S, true>(&chunk, (objective, poisson_factor), scores, derivatives);
            }
        }
    });
}

/// Returns whether the bounds on the exponentials left no doubt about any row.
#[inline(always)]
fn fill<S: Vectors, const EXACT: bool>(
    chunk: &Chunk,
    (objective, poisson_factor): (Objective, f64),
    scores: &[f64],
    derivatives: &mut [Derivatives],
) -> bool {
    let rows = chunk.labels.iter().zip(chunk.weights).zip(scores).zip(derivatives);
    let rows = rows.map(|(((&label, &weight), &score), derivatives)| (f64::from(label), weight, score, derivatives));
    let mut is_sure = true;
    match objective {
        Objective::Huber { alpha } => {
            for (label, weight, score, derivatives) in rows {
                *derivatives = [((score - label).clamp(-alpha, alpha) * f64::from(weight)) as f32, weight];
            }
        }
        Objective::Poisson { .. } => {
            for (label, weight, score, derivatives) in rows {
                let Bounds { low, high } = power::<S, EXACT>(score);
                let [one, other] = [[low - label, low * poisson_factor], [high - label, high * poisson_factor]];
                is_sure &= settle(one, other, weight, derivatives);
            }
        }
        Objective::Gamma => {
            for (label, weight, score, derivatives) in rows {
                let Bounds { low, high } = power::<S, EXACT>(-score);
                let [one, other] = [[1.0 - label * low, label * low], [1.0 - label * high, label * high]];
                is_sure &= settle(one, other, weight, derivatives);
            }
        }
        Objective::Tweedie { variance_power } => {
            let (lower, upper) = (1.0 - variance_power, 2.0 - variance_power);
            for (label, weight, score, derivatives) in rows {
                let (first, second) = (power::<S, EXACT>(lower * score), power::<S, EXACT>(upper * score));
                let least = [-label * first.high + second.low, -label * lower * first.low + upper * second.low];
                let most = [-label * first.low + second.high, -label * lower * first.high + upper * second.high];
                is_sure &= settle(least, most, weight, derivatives);
            }
        }
        _ => {
            for (label, weight, score, derivatives) in rows {
                *derivatives = [(score - label) as f32 * weight, weight];
            }
        }
    }
    is_sure
}

#[inline(always)]
fn power<S: Vectors, const EXACT: bool>(argument: f64) -> Bounds {
    if EXACT { exp::exact(argument) } else { exp::bounds::<S>(argument) }
}

/// Weighs and rounds a gradient and a hessian that lie between two bounds, and returns whether both give the same.
#[inline(always)]
fn settle(one: [f64; 2], other: [f64; 2], weight: f32, derivatives: &mut Derivatives) -> bool {
    let weighted = |value: f64| (value * f64::from(weight)) as f32;
    *derivatives = [weighted(one[0]), weighted(one[1])];
    (derivatives[0] == weighted(other[0])) & (derivatives[1] == weighted(other[1]))
}
