//! Dividing a list of rows by a rule. Both sides keep their order, because sums are taken in the order of the rows.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;

use crate::instructions::{Vectors, kernel};
use crate::table::{Column, Table};
use crate::tree::Rule;

/// The codes of this many rows are fetched together, which lets the processor wait for many of them at once.
const BATCH_ROWS: usize = 64;

/// Moves the rows that go left to the front, and returns their number. `spare` is at least as long as `rows`.
pub fn partition<S: Vectors>(simd: S, table: &Table, rule: Rule, rows: &mut [u32], spare: &mut [u32]) -> usize {
    let (shift, limit) = (rule.shift(), rule.threshold + rule.shift());
    let codes = match &table.columns[rule.feature as usize] {
        Column::Narrow(codes) => codes.as_slice(),
        Column::Wide(codes) => return divide(rows, spare, |row| codes[row].wrapping_add(shift) <= limit),
    };
    partition_by_codes(simd, codes, (shift as u8, limit as u8), rows, spare)
}

/// Like [`partition`]. A row goes left if its code plus the shift, wrapping round, is at most the limit.
pub fn partition_by_codes<S: Vectors>(
    simd: S,
    codes: &[u8],
    (shift, limit): (u8, u8),
    rows: &mut [u32],
    spare: &mut [u32],
) -> usize {
    kernel!(simd, {
        let (mut done, mut left) = (0, 0);
        while S::COMPRESSES && done + BATCH_ROWS <= rows.len() {
            let lefts = goes_left(simd, codes, (shift, limit), &rows[done..][..BATCH_ROWS]);
            for first in (0..BATCH_ROWS).step_by(S::u32s::LEN) {
                let lefts = (lefts >> first) & ((1 << S::u32s::LEN) - 1);
                let some = S::u32s::from_slice(simd, &rows[done..][..S::u32s::LEN]);
                let mask = <S::u32s as SimdBase<S>>::Mask::from_bitmask(simd, lefts);
                some.compress(mask).store_slice(&mut rows[left..][..S::u32s::LEN]);
                some.compress(!mask).store_slice(&mut spare[done - left..][..S::u32s::LEN]);
                (done, left) = (done + S::u32s::LEN, left + lefts.count_ones() as usize);
            }
        }
        divide_from((done, left), rows, spare, |row| codes[row].wrapping_add(shift) <= limit)
    })
}

/// A bit for each row of a batch.
#[inline(always)]
fn goes_left<S: Vectors>(simd: S, codes: &[u8], (shift, limit): (u8, u8), batch: &[u32]) -> u64 {
    let (first, last) = (batch[0] as usize, batch[BATCH_ROWS - 1] as usize);
    let mut fetched = [0; BATCH_ROWS];
    // Rows rise, so these are consecutive, as at a root.
    if last - first == BATCH_ROWS - 1 {
        fetched.copy_from_slice(&codes[first..=last]);
    } else {
        for (code, &row) in fetched.iter_mut().zip(batch) {
            // SAFETY: the booster lists only rows of its table, and every caller has a code for each row listed. The volatile read
            // keeps the compiler from assembling a vector byte by byte, which is slower than storing the bytes.
            *code = unsafe { codes.as_ptr().add(row as usize).read_volatile() };
        }
    }
    let mut lefts = 0;
    for (index, codes) in fetched.chunks_exact(S::u8s::LEN).enumerate() {
        lefts |= (S::u8s::from_slice(simd, codes) + shift).simd_le(limit).to_bitmask() << (index * S::u8s::LEN);
    }
    lefts
}

/// Like [`partition`], for any test.
#[inline(always)]
fn divide(rows: &mut [u32], spare: &mut [u32], goes_left: impl Fn(usize) -> bool) -> usize {
    divide_from((0, 0), rows, spare, goes_left)
}

/// Goes on after `done` rows, of which `left` are at the front and the others in `spare`. It writes each row to both
/// sides and advances one, since a branch here would be mispredicted half the time.
#[inline(always)]
fn divide_from(
    (done, mut left): (usize, usize),
    rows: &mut [u32],
    spare: &mut [u32],
    goes_left: impl Fn(usize) -> bool,
) -> usize {
    assert!(left <= done && rows.len() <= spare.len());
    for index in done..rows.len() {
        let row = rows[index];
        let is_left = goes_left(row as usize);
        // SAFETY: `left` is at most `index`, which is within both slices.
        unsafe {
            *rows.get_unchecked_mut(left) = row;
            *spare.get_unchecked_mut(index - left) = row;
        }
        left += usize::from(is_left);
    }
    let right = &mut rows[left..];
    right.copy_from_slice(&spare[..right.len()]);
    left
}
