//! The sign-flip test of whether datasets agree on the shape of an effect.
//!
//! Each dataset's k deltas become ranks less (k + 1)/2, the vector r. If the datasets share no effect, r is as likely
//! as -r, however smooth it is. So the p-value is the share of sign patterns s for which |sum of s r|^2 is at least
//! |sum of r|^2. That is a quadratic form in s over the table of dot products, which makes a pattern cheap.

use coppice_study::Random;

use super::{bounds, dot, median, ranks};
use crate::{ALPHA, Permutation};

const MOST_EXACT: usize = 16;
/// Patterns are drawn or listed this many at a time.
const DRAWS: usize = 19_999;
/// With this many hits, a drawn p-value is known to about a seventh of itself.
const ENOUGH_HITS: usize = 50;
/// Signs are looked up six at a time, which keeps the table for a pair of blocks in the processor's first cache.
const BLOCK: usize = 6;
const CODES: usize = 1 << BLOCK;

/// `deltas` has every level of each dataset. The caller applies Holm's correction, over at most `tests` tests.
pub fn test(deltas: &[Vec<f64>], tests: usize, seed: u64) -> Option<Permutation> {
    let ranges = deltas.iter().filter_map(|series| bounds(series.iter().copied())).map(|(low, high)| high - low);
    let median_range = median(ranges)?;
    let middle = |series: &[f64]| (series.len() + 1) as f64 / 2.0;
    let centred = |series: &Vec<f64>| ranks(series).into_iter().map(|rank| rank - middle(series)).collect();
    let ranks: Vec<Vec<f64>> = deltas.iter().map(centred).collect();
    let datasets = ranks.len();
    let products: Vec<Vec<f64>> =
        (0..datasets).map(|a| ranks[..a].iter().map(|other| dot(&ranks[a], other)).collect()).collect();
    let lengths: Vec<f64> = ranks.iter().map(|ranks| dot(ranks, ranks)).collect();
    let (observed, squares): (f64, f64) = (products.iter().flatten().sum(), lengths.iter().sum());

    // Sums of ranks are exact until they pass 2^53. The margin keeps a tie a tie beyond that.
    let margin = 1e-14 * products.iter().flatten().map(|product| product.abs()).sum::<f64>();
    let hits = |patterns: Vec<Vec<u8>>| {
        signed_sums(&products, &patterns).iter().filter(|&&sum| sum >= observed - margin).count()
    };
    // The last dataset keeps its sign, as s and -s give one sum.
    let all = 1usize.checked_shl(datasets as u32 - 1).unwrap_or(usize::MAX);
    let drawn = if datasets > MOST_EXACT { drawn_p(datasets, all, tests, seed, hits) } else { None };
    let p = drawn.unwrap_or_else(|| {
        let batches =
            (0..all).step_by(2 * DRAWS).map(|first| listed_patterns(datasets, first..all.min(first + 2 * DRAWS)));
        batches.map(hits).sum::<usize>() as f64 / all as f64
    });

    // A dataset whose metric never moves has no sign to flip.
    let moving = lengths.iter().filter(|&&length| length > 0.0).count();
    let least_p = (2.0 * 0.5f64.powi(moving as i32)).min(1.0);
    let kendall_w = (squares > 0.0).then(|| (squares + 2.0 * observed) / (datasets as f64 * squares));
    Some(Permutation { datasets, p, least_p, kendall_w, median_range })
}

/// Draws until the p-value is well known, or so small that it passes the hardest correction with room to spare. So the
/// number of draws never decides a verdict. `None` if listing `all` the patterns would be no more work.
fn drawn_p(datasets: usize, all: usize, tests: usize, seed: u64, hits: impl Fn(Vec<Vec<u8>>) -> usize) -> Option<f64> {
    let mut random = Random::new(seed, "permutation");
    let (mut drawn, mut found) = (0, 0);
    while drawn < all / 2 {
        found += hits(
            (0..datasets).step_by(BLOCK).map(|_| (0..DRAWS).map(|_| random.below(CODES) as u8).collect()).collect(),
        );
        drawn += DRAWS;
        let p = (1 + found) as f64 / (1 + drawn) as f64;
        if found >= ENOUGH_HITS || 3.0 * p * (tests as f64) < ALPHA {
            return Some(p);
        }
    }
    None
}

/// By block and then by pattern; a set bit flips a dataset.
fn listed_patterns(datasets: usize, patterns: std::ops::Range<usize>) -> Vec<Vec<u8>> {
    let block = |first: usize| patterns.clone().map(|pattern| ((pattern >> first) % CODES) as u8).collect();
    (0..datasets).step_by(BLOCK).map(block).collect()
}

/// For each pattern, the sum over a > b of s_a s_b `products[a][b]`.
fn signed_sums(products: &[Vec<f64>], patterns: &[Vec<u8>]) -> Vec<f64> {
    let product = |a: usize, b: usize| products.get(a).and_then(|row| row.get(b)).copied().unwrap_or(0.0);
    let sign = |code: usize, bit: usize| if code >> bit & 1 == 0 { 1.0 } else { -1.0 };
    let mut sums = vec![0.0; patterns[0].len()];
    let mut table = [[0.0; CODES]; CODES];
    for (a, a_codes) in patterns.iter().enumerate() {
        for (b, b_codes) in patterns[..=a].iter().enumerate() {
            let rows: [[f64; CODES]; BLOCK] = std::array::from_fn(|i| {
                std::array::from_fn(|code| {
                    (0..BLOCK).map(|j| sign(code, j) * product(a * BLOCK + i, b * BLOCK + j)).sum()
                })
            });
            table[0] = std::array::from_fn(|code| rows.iter().map(|row| row[code]).sum());
            for code in 1..CODES {
                let (unflipped, row) = (table[code & (code - 1)], &rows[code.trailing_zeros() as usize]);
                table[code] = std::array::from_fn(|other| unflipped[other] - 2.0 * row[other]);
            }
            for ((sum, &a_code), &b_code) in sums.iter_mut().zip(a_codes).zip(b_codes) {
                *sum += table[a_code as usize % CODES][b_code as usize % CODES];
            }
        }
    }
    sums
}
