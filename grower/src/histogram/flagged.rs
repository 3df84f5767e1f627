//! Summing the cells that many rows add to. A row has a bit for each, and their sums stay in registers.

use fearless_simd::prelude::*;

use super::Cell;
use crate::instructions::{Vectors, kernel};

/// The cells that one byte of a row stands for.
pub const FLAGS_PER_BYTE: usize = 8;

/// The gradients of a byte's cells, and their hessians.
pub type FlaggedSums = [[f64; FLAGS_PER_BYTE]; 2];

/// For each four bits, a 1 or a 0 for each of them.
static FACTORS: [[f64; 4]; 16] = {
    let (mut factors, mut index) = ([[0.0; 4]; 16], 0);
    while index < 64 {
        factors[index / 4][index % 4] = ((index / 4) >> (index % 4) & 1) as f64;
        index += 1;
    }
    factors
};

/// Adds a row for each addend to `sums`. A row's record is `width` bytes of `records`, and starts with one byte for
/// each of `sums`.
pub fn add<S: Vectors>(simd: S, (records, width): (&[u8], usize), addends: &[Cell], sums: &mut [FlaggedSums]) {
    let mut first = 0;
    while first < sums.len() {
        let (records, sums) = ((&records[first..], width), &mut sums[first..]);
        // Each pass takes as many bytes as there are registers for.
        first += match (sums.len(), S::HAS_MASKS) {
            (8.., true) => pass::<S, 8, 8>(simd, records, addends, sums),
            (6.., true) => pass::<S, 6, 6>(simd, records, addends, sums),
            (4.., true) => pass::<S, 4, 4>(simd, records, addends, sums),
            (3, true) => pass::<S, 3, 3>(simd, records, addends, sums),
            (2, true) => pass::<S, 2, 2>(simd, records, addends, sums),
            (_, true) => pass::<S, 1, 1>(simd, records, addends, sums),
            (3.., false) => pass::<S, 3, 6>(simd, records, addends, sums),
            (2, false) => pass::<S, 2, 4>(simd, records, addends, sums),
            (_, false) => pass::<S, 1, 2>(simd, records, addends, sums),
        };
    }
}

/// Sums the cells of `BYTES` bytes, which fill `VECTORS` vectors, and returns `BYTES`.
fn pass<S: Vectors, const BYTES: usize, const VECTORS: usize>(
    simd: S,
    (records, width): (&[u8], usize),
    addends: &[Cell],
    sums: &mut [FlaggedSums],
) -> usize {
    kernel!(simd, {
        let (records, width, lanes) = (records, width, S::Widest::LEN);
        let mut held = [[S::Widest::splat(simd, 0.0); 2]; VECTORS];
        for (index, pair) in held.iter_mut().enumerate() {
            let (byte, bit) = (index * lanes / FLAGS_PER_BYTE, index * lanes % FLAGS_PER_BYTE);
            for (vector, sums) in pair.iter_mut().zip(&sums[byte]) {
                *vector = S::Widest::from_slice(simd, &sums[bit..][..lanes]);
            }
        }
        for (row, &[gradient, hessian]) in addends.iter().enumerate() {
            let start = row * width;
            let bytes = &records[start..start + BYTES];
            let addends = [S::Widest::splat(simd, gradient), S::Widest::splat(simd, hessian)];
            for (index, pair) in held.iter_mut().enumerate() {
                let flags = bytes[index * lanes / FLAGS_PER_BYTE] >> (index * lanes % FLAGS_PER_BYTE);
                for (sum, addend) in pair.iter_mut().zip(addends) {
                    *sum = add_where(simd, flags, *sum, addend);
                }
            }
        }
        for (index, pair) in held.iter().enumerate() {
            let (byte, bit) = (index * lanes / FLAGS_PER_BYTE, index * lanes % FLAGS_PER_BYTE);
            for (vector, sums) in pair.iter().zip(&mut sums[byte]) {
                vector.store_slice(&mut sums[bit..][..lanes]);
            }
        }
    });
    BYTES
}

/// Multiplying a finite number by 0 or 1 is exact, so it does not matter whether the multiplication is fused.
#[inline(always)]
fn add_where<S: Vectors>(simd: S, flags: u8, sum: S::Widest, addend: S::Widest) -> S::Widest {
    if S::HAS_MASKS {
        <S::Widest as SimdBase<S>>::Mask::from_bitmask(simd, flags.into()).select(sum + addend, sum)
    } else {
        S::Widest::from_slice(simd, &FACTORS[usize::from(flags % 16)]).mul_add(addend, sum)
    }
}
