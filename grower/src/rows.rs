//! Lists of rows, and dividing them by a rule. Both sides keep their order, because sums are taken in that order.
//!
//! A list is made only of the numbers under its bound, and nothing outside this file can put another into it. So one
//! check of a column's length against that bound proves every index, and the loops here need none of their own.
#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::instructions::{Vectors, kernel};
use crate::table::{Column, Table};
use crate::tree::Rule;

/// The codes of up to this many rows are fetched together, which lets the processor wait for many of them at once.
const BATCH_ROWS: usize = 256;

/// The numbers from 0 up to its length, in some order.
#[derive(Default)]
pub struct RowList(Vec<u32>);

/// A stretch of a [`RowList`]. Each of its rows is under `bound`.
pub struct Rows<'a> {
    rows: &'a mut [u32],
    bound: usize,
}

impl RowList {
    /// Makes it every row under `bound`, in rising order.
    pub fn reset(&mut self, bound: usize) {
        self.0.clear();
        self.extend_to(bound);
    }

    pub fn extend_to(&mut self, bound: usize) {
        self.0.extend(self.0.len() as u32..bound as u32);
    }

    pub fn rows(&mut self) -> Rows<'_> {
        Rows { bound: self.0.len(), rows: &mut self.0 }
    }
}

impl<'a> Rows<'a> {
    pub fn as_slice(&self) -> &[u32] {
        self.rows
    }

    pub fn within(&mut self, range: Range<usize>) -> Rows<'_> {
        Rows { rows: &mut self.rows[range], bound: self.bound }
    }

    pub fn split_at(self, middle: usize) -> (Self, Self) {
        let (left, right) = self.rows.split_at_mut(middle);
        (Self { rows: left, bound: self.bound }, Self { rows: right, bound: self.bound })
    }

    pub fn copy_from(&mut self, other: &Rows) {
        assert!(other.bound <= self.bound);
        self.rows.copy_from_slice(other.rows);
    }

    /// Moves the rows that go left to the front, and returns their number. `spare` is at least as long.
    pub fn partition<S: Vectors>(&mut self, simd: S, table: &Table, rule: Rule, spare: &mut [u32]) -> usize {
        let (shift, limit) = (rule.shift(), rule.threshold + rule.shift());
        match &table.columns[rule.feature as usize] {
            Column::Narrow(codes) => self.partition_by_codes(simd, codes, (shift as u8, limit as u8), spare),
            Column::Wide(codes) => divide(self.rows, spare, |row| codes[row].wrapping_add(shift) <= limit),
        }
    }

    /// Like [`Self::partition`]. A row goes left if its code plus the shift, wrapping round, is at most the limit.
    pub fn partition_by_codes<S: Vectors>(
        &mut self,
        simd: S,
        codes: &[u8],
        rule: (u8, u8),
        spare: &mut [u32],
    ) -> usize {
        assert!(self.bound <= codes.len());
        // SAFETY: every row is under the bound.
        unsafe { partition_unchecked(simd, codes, rule, self.rows, spare) }
    }
}

/// # Safety
/// Every row must be an index of `codes`.
unsafe fn partition_unchecked<S: Vectors>(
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
            // SAFETY: these rows are still as the caller gave them.
            for codes in unsafe { fetch(codes, &rows[done..][..count], &mut fetched) }.chunks_exact(S::u8s::LEN) {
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
///
/// # Safety
/// Every row must be an index of `codes`.
#[inline(always)]
unsafe fn fetch<'a>(codes: &'a [u8], batch: &[u32], fetched: &'a mut [u8; BATCH_ROWS]) -> &'a [u8] {
    let (first, last) = (batch[0] as usize, batch[batch.len() - 1] as usize);
    // Rows rise, so these are consecutive, as at a root.
    if last - first == batch.len() - 1 {
        return &codes[first..=last];
    }
    for (code, &row) in fetched.iter_mut().zip(batch) {
        // SAFETY: the caller vouches for the row. The read is volatile, or the compiler would assemble a vector byte by
        // byte, which is slower than storing the bytes.
        *code = unsafe { codes.as_ptr().add(row as usize).read_volatile() };
    }
    &fetched[..batch.len()]
}

/// Like [`Rows::partition`], for any test.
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
