//! How normal the residuals are: the Shapiro-Wilk test and the Q-Q plot.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_3, PI, SQRT_2};

use statrs::function::erf::{erfc, erfc_inv};

use super::{Computed, centre, dot, is_flat};
use crate::{QqPlot, Test};

const MOST_QQ_POINTS: usize = 200;

pub fn check(mut residuals: Vec<f64>) -> Computed<(Test, QqPlot)> {
    if residuals.len() < 3 {
        return Err("there are fewer than three residuals");
    }
    residuals.sort_unstable_by(f64::total_cmp);
    let mean = centre(&residuals);
    let squares: f64 = residuals.iter().map(|residual| (residual - mean).powi(2)).sum();
    if is_flat(&residuals) || !squares.is_normal() {
        return Err("all residuals are equal");
    }
    Ok((shapiro_wilk(&residuals, squares), qq_plot(&residuals, mean, squares)))
}

/// Normal quantiles for `count` sorted values. `share` gives the probability below each of the lower half, from 1.
fn normal_scores(count: usize, share: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut scores = vec![0.0; count];
    for index in 0..count / 2 {
        scores[index] = -SQRT_2 * erfc_inv(2.0 * share((index + 1) as f64));
        scores[count - 1 - index] = -scores[index];
    }
    scores
}

/// Coefficients from the constant term up.
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// Royston (1995), algorithm AS R94. W is the squared correlation of the sorted values with weights that are normal
/// scores, corrected at the ends; a transform of it is close to normal. The fit was made for up to 5,000 values.
fn shapiro_wilk(sorted: &[f64], squares: f64) -> Test {
    let n = sorted.len() as f64;
    let statistic = (dot(&shapiro_weights(sorted.len()), sorted).powi(2) / squares).min(1.0);
    let upper_tail =
        |value: f64, mean: f64, log_deviation: f64| erfc((value - mean) / log_deviation.exp() / SQRT_2) / 2.0;
    let gap = (1.0 - statistic).ln();
    let p = match sorted.len() {
        3 => 6.0 / PI * (statistic.sqrt().asin() - FRAC_PI_3),
        4..=11 => upper_tail(
            -(polynomial(&[-2.273, 0.459], n) - gap).max(0.0).ln(),
            polynomial(&[0.544, -0.39978, 0.025054, -6.714e-4], n),
            polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], n),
        ),
        _ => upper_tail(
            gap,
            polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], n.ln()),
            polynomial(&[-0.4803, -0.082676, 0.0030302], n.ln()),
        ),
    };
    Test { statistic, p: p.clamp(0.0, 1.0) }
}

fn shapiro_weights(count: usize) -> Vec<f64> {
    const END_CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    if count == 3 {
        return vec![-FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    }
    let n = count as f64;
    let mut weights = normal_scores(count, |rank| (rank - 0.375) / (n + 0.25));
    let total = dot(&weights, &weights);
    let corrections = &END_CORRECTIONS[..if count > 5 { 2 } else { 1 }];
    let end = |(correction, score): (&[f64; 6], &f64)| polynomial(correction, n.sqrt().recip()) - score / total.sqrt();
    let ends: Vec<_> = corrections.iter().zip(&weights).map(end).collect();
    let end_scores = &weights[..ends.len()];
    let scale = ((total - 2.0 * dot(end_scores, end_scores)) / (1.0 - 2.0 * dot(&ends, &ends))).sqrt();
    weights.iter_mut().for_each(|weight| *weight /= scale);
    for (index, end) in ends.into_iter().enumerate() {
        (weights[index], weights[count - 1 - index]) = (-end, end);
    }
    weights
}

/// Against Filliben's (1975) estimate of the medians of the normal order statistics.
fn qq_plot(sorted: &[f64], mean: f64, squares: f64) -> QqPlot {
    let n = sorted.len() as f64;
    let share = |rank| if rank == 1.0 { 1.0 - 0.5f64.powf(1.0 / n) } else { (rank - 0.3175) / (n + 0.365) };
    let quantiles = normal_scores(sorted.len(), share);
    let (product, quantile_squares) = (dot(&quantiles, sorted), dot(&quantiles, &quantiles));
    let last = sorted.len() - 1;
    let gap = if last < MOST_QQ_POINTS { 0.0 } else { 2.0 * quantiles[last] / (MOST_QQ_POINTS - 2) as f64 };
    let mut points = vec![(quantiles[0], sorted[0])];
    for index in 1..=last {
        if index == last || quantiles[index] - points[points.len() - 1].0 >= gap {
            points.push((quantiles[index], sorted[index]));
        }
    }
    QqPlot {
        points,
        slope: product / quantile_squares,
        intercept: mean,
        r_squared: (product / quantile_squares * product / squares).min(1.0),
    }
}
