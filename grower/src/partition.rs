//! Dividing a list of rows by a rule. Both sides keep their order, because sums are taken in the order of the rows.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;

use crate::instructions::{Vectors, kernel};
use crate::table::{Column, Table};
use crate::tree::Rule;

/// The codes of up to this many rows are fetched together, which lets the processor wait for many of them at once.
const BATCH_ROWS: usize = 256;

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
        let (codes, shift, limit, rows, spare) = (codes, shift, limit, rows, spare);
        assert!(rows.len() <= spare.len());
        let (mut done, mut left, mut fetched) = (0, 0, [0; BATCH_ROWS]);
        while S::COMPRESSES && done + S::u8s::LEN <= rows.len() {
            let count = (rows.len() - done).min(BATCH_ROWS) / S::u8s::LEN * S::u8s::LEN;
            for codes in fetch(codes, &rows[done..][..count], &mut fetched).chunks_exact(S::u8s::LEN) {
                let lefts = (S::u8s::from_slice(simd, codes) + shift).simd_le(limit).to_bitmask();
                for first in (0..S::u8s::LEN).step_by(S::u32s::LEN) {
                    let (lanes, lefts) = (S::u32s::LEN, (lefts >> first) & ((1 << S::u32s::LEN) - 1));
                    let mask = <S::u32s as SimdBase<S>>::Mask::from_bitmask(simd, lefts);
                    // SAFETY: `left` is at most `done`, behind which both slices have the rest of the batch.
                    unsafe {
                        let some = S::u32s::from_slice(simd, rows.get_unchecked(done..done + lanes));
                        some.compress(mask).store_slice(rows.get_unchecked_mut(left..left + lanes));
                        some.compress(!mask).store_slice(spare.get_unchecked_mut(done - left..done - left + lanes));
                    }
                    (done, left) = (done + lanes, left + lefts.count_ones() as usize);
                }
            }
        }
        divide_from((done, left), rows, spare, |row| codes[row].wrapping_add(shift) <= limit)
    })
}

/// The code of each row of a batch.
#[inline(always)]
fn fetch<'a>(codes: &'a [u8], batch: &[u32], fetched: &'a mut [u8; BATCH_ROWS]) -> &'a [u8] {
    let (first, last) = (batch[0] as usize, batch[batch.len() - 1] as usize);
    // Rows rise, so these are consecutive, as at a root.
    if last - first == batch.len() - 1 {
        return &codes[first..=last];
    }
    for (code, &row) in fetched.iter_mut().zip(batch) {
        // SAFETY: the booster lists only rows of its table, and every caller has a code for each row listed. The read
        // is volatile, or the compiler would assemble a vector byte by byte, which is slower than storing the bytes.
        *code = unsafe { codes.as_ptr().add(row as usize).read_volatile() };
    }
    &fetched[..batch.len()]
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
