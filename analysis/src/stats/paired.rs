//! Wilcoxon's signed-rank test.

use super::ranks;

/// Beyond this many differences, the normal approximation is as good as exact.
const MOST_EXACT: usize = 300;

/// The two-sided p. Zero differences are dropped, and tied ones share their rank.
pub fn signed_rank(differences: &[f64]) -> f64 {
    let moved: Vec<_> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    // Twice a rank is whole, even where ranks tie.
    let sizes: Vec<_> = moved.iter().map(|difference| difference.abs()).collect();
    let doubled: Vec<_> = ranks(&sizes).into_iter().map(|rank| (2.0 * rank) as usize).collect();
    let total: usize = doubled.iter().sum();
    let positive: usize = doubled.iter().zip(&moved).filter(|&(_, &moved)| moved > 0.0).map(|(rank, _)| rank).sum();
    let smaller = positive.min(total - positive);
    if moved.len() > MOST_EXACT {
        let deviation = doubled.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>().sqrt() / 2.0;
        return statrs::function::erf::erfc((total as f64 / 2.0 - smaller as f64) / deviation / 2f64.sqrt());
    }
    let mut chances = vec![0.0; smaller + 1];
    chances[0] = 1.0;
    for rank in doubled {
        for sum in (0..=smaller).rev() {
            chances[sum] = (chances[sum] + sum.checked_sub(rank).map_or(0.0, |without| chances[without])) / 2.0;
        }
    }
    (2.0 * chances.iter().sum::<f64>()).min(1.0)
}
