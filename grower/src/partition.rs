//! Dividing a list of rows by a rule. Both sides keep their order, because sums are taken in the order of the rows.

use crate::table::{Column, Table};
use crate::tree::Rule;

/// Moves the rows that go left to the front, and returns their number. `spare` is at least as long as `rows`.
pub fn partition(table: &Table, rule: Rule, rows: &mut [u32], spare: &mut [u32]) -> usize {
    let (shift, limit) = (rule.shift(), rule.threshold + rule.shift());
    match &table.columns[rule.feature as usize] {
        Column::Narrow(codes) => divide(rows, spare, |row| codes[row].wrapping_add(shift as u8) <= limit as u8),
        Column::Wide(codes) => divide(rows, spare, |row| codes[row].wrapping_add(shift) <= limit),
    }
}

/// Writes each row to both sides and advances one, since a branch here would be mispredicted half the time.
#[allow(unsafe_code)]
#[inline(always)]
pub fn divide(rows: &mut [u32], spare: &mut [u32], goes_left: impl Fn(usize) -> bool) -> usize {
    let spare = &mut spare[..rows.len()];
    let mut left = 0;
    for index in 0..rows.len() {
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
