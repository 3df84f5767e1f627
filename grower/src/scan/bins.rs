//! The bins of one block, as vectors.

use fearless_simd::prelude::*;

use crate::histogram::{Line, QUAD_LANES};
use crate::instructions::Vectors;

pub struct Bins<'a> {
    /// The lines of one quad, and then those of the other if there are two.
    pub lines: &'a mut [Line],
    pub height: usize,
    /// While this is set, the lines are the parent's, and reading a bin subtracts the sibling's from it for good. The
    /// scan's arithmetic then hides the wait for both.
    pub sibling: Option<&'a [Line]>,
}

impl Bins<'_> {
    /// The gradients and the hessians of one bin.
    #[inline(always)]
    pub fn read<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, simd: S, bin: usize) -> (V, V) {
        // A vector of eight is a whole line of each quad, and one of four is half a line.
        let (second_line, second_start) = if V::LEN > QUAD_LANES { (self.height + bin, 0) } else { (bin, V::LEN) };
        let first = self.half::<S, V>(simd, bin, 0);
        first.deinterleave(self.half::<S, V>(simd, second_line, second_start))
    }

    /// Subtracts the sibling from the bins below `first_read`, which a falling scan has not reached.
    #[inline(always)]
    pub fn finish_subtracting<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, simd: S, first_read: usize) {
        if self.sibling.is_some() {
            for bin in (0..first_read).rev() {
                self.read::<S, V>(simd, bin);
            }
        }
        self.sibling = None;
    }

    #[inline(always)]
    fn half<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, simd: S, line: usize, start: usize) -> V {
        let doubles = &mut self.lines[line].0.as_flattened_mut()[start..start + V::LEN];
        let mut cells = V::from_slice(simd, doubles);
        if let Some(sibling) = self.sibling {
            cells -= V::from_slice(simd, &sibling[line].0.as_flattened()[start..start + V::LEN]);
            cells.store_slice(doubles);
        }
        cells
    }
}
