//! Statistics on plain lists of finite numbers.

pub mod additive;
pub mod bootstrap;
pub mod friedman;
pub mod groups;
pub mod normality;
pub mod paired;
pub mod permutation;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A result, or why it cannot be computed.
pub type Computed<T> = Result<T, &'static str>;

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The mean of a list that is not empty. It is exact for equal values, so that their residuals are 0 and not noise.
pub fn centre(values: &[f64]) -> f64 {
    if is_flat(values) { values[0] } else { values.iter().sum::<f64>() / values.len() as f64 }
}

pub fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

pub fn student_quantile(share: f64, degrees_of_freedom: usize) -> f64 {
    StudentsT::new(0.0, 1.0, degrees_of_freedom as f64).map_or(0.0, |student| student.inverse_cdf(share))
}

/// The two-sided p of an estimate against 0.
pub fn student_p(estimate: f64, standard_error: f64, degrees_of_freedom: usize) -> f64 {
    match (StudentsT::new(0.0, 1.0, degrees_of_freedom as f64), (estimate / standard_error).abs()) {
        (Ok(_), f64::INFINITY) => 0.0,
        (Ok(student), statistic) if statistic > 0.0 => 2.0 * student.sf(statistic),
        _ => 1.0,
    }
}

pub fn is_flat(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

pub fn bounds(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// With linear interpolation, rounded as NumPy rounds it, since a clipping bound decides which values tie.
/// Reorders `values`, which is not empty.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let place = (values.len() - 1) as f64 * share;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let (high, part) = (above.iter().copied().reduce(f64::min).unwrap_or(low), place.fract());
    if part < 0.5 { low + (high - low) * part } else { high - (high - low) * (1.0 - part) }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    (!values.is_empty()).then(|| quantile(&mut values, 0.5))
}

/// From 1, with ties averaged.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut before) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|&(_, index)| ranks[index] = before as f64 + (tied.len() + 1) as f64 / 2.0);
        before += tied.len();
    }
    ranks
}

/// Holm's step-down correction.
pub fn holm(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = p.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut corrected, mut highest) = (vec![0.0; p.len()], 0.0f64);
    for (smaller, (uncorrected, index)) in order.into_iter().enumerate() {
        highest = highest.max(uncorrected * (p.len() - smaller) as f64);
        corrected[index] = highest.min(1.0);
    }
    corrected
}

/// The item with the least key; the first of them on a tie.
pub fn least<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    let keyed = items.into_iter().map(|item| (key(&item), item));
    keyed.reduce(|best, next| if next.0 < best.0 { next } else { best }).map(|(_, item)| item)
}

/// Eight running sums, so that the compiler may use vector instructions.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
