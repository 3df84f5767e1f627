//! The bins of one block, as vectors.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::histogram::{Line, QUAD_LANES, slot};
use crate::instructions::Vectors;

pub struct Bins<'a> {
    /// The lines of each quad. A block of one quad has none in the second.
    quads: [&'a mut [Line]; 2],
    /// While this is set, the lines are the parent's, and reading a bin subtracts the sibling's from it for good. The
    /// scan's arithmetic then hides the wait for both.
    sibling: Option<[&'a [Line]; 2]>,
}

impl<'a> Bins<'a> {
    /// `lines` and `sibling` hold `height` lines for each quad.
    #[inline(always)]
    pub fn new(lines: &'a mut [Line], sibling: Option<&'a [Line]>, height: usize) -> Self {
        let sibling = sibling.map(|sibling| sibling.split_at(height).into());
        Self { quads: lines.split_at_mut(height).into(), sibling }
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.quads[0].len()
    }

    #[inline(always)]
    pub fn subtracts(&self) -> bool {
        self.sibling.is_some()
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Bins<'_> {
        let [first, second] = &mut self.quads;
        Bins { quads: [first, second], sibling: self.sibling }
    }

    /// Some of the bins, numbered from 0. Where their number is a constant, reading them needs no check of bounds.
    #[inline(always)]
    pub fn window<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, bins: Range<usize>) -> Bins<'_> {
        let second_bins = if V::LEN > QUAD_LANES { bins.clone() } else { 0..0 };
        let [first, second] = &mut self.quads;
        Bins {
            sibling: self.sibling.map(|[first, second]| [&first[bins.clone()], &second[second_bins.clone()]]),
            quads: [&mut first[bins], &mut second[second_bins]],
        }
    }

    /// The gradients and the hessians of one bin.
    #[inline(always)]
    pub fn read<S: Vectors, V: SimdFloat<S, Element = f64>>(&mut self, simd: S, bin: usize) -> (V, V) {
        // A vector of eight is a whole line of each quad, and one of four is half a line.
        let (second_quad, second_start) = if V::LEN > QUAD_LANES { (1, 0) } else { (0, V::LEN) };
        let first = self.half::<S, V>(simd, 0, bin, 0);
        let (gradients, hessians) = first.deinterleave(self.half::<S, V>(simd, second_quad, bin, second_start));
        (in_lane_order(simd, gradients), in_lane_order(simd, hessians))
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
    fn half<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &mut self,
        simd: S,
        quad: usize,
        bin: usize,
        start: usize,
    ) -> V {
        let doubles = &mut self.quads[quad][bin].0.as_flattened_mut()[start..start + V::LEN];
        let mut cells = V::from_slice(simd, doubles);
        if let Some(sibling) = self.sibling {
            cells -= V::from_slice(simd, &sibling[quad][bin].0.as_flattened()[start..start + V::LEN]);
            cells.store_slice(doubles);
        }
        cells
    }
}

/// The compiler merges this into the shuffle before it.
#[inline(always)]
fn in_lane_order<S: Vectors, V: SimdFloat<S, Element = f64>>(simd: S, slots: V) -> V {
    V::from_fn(
        simd,
        #[inline(always)]
        |lane| slots[lane - lane % QUAD_LANES + slot(lane)],
    )
}
