//! Summing a leaf's rows into a histogram. Every cell gets its rows in rising order, as in LightGBM.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x8};

use super::encoding::{CELLS_PER_STEP, Encoding, Lists, Places, SPARE_LINES};
use super::{Block, Histogram, Layout, Line, QUAD_LANES};
use crate::instructions::{Vectors, kernel, prefetch};
use crate::sums::{Derivatives, Sums};

/// Rows are taken in chunks that stay in the second cache while each quad passes over them.
const CHUNK_ROWS: usize = 1024;
/// In a table of fewer rows, all are in a near cache already.
const FEWEST_PREFETCHED_ROWS: usize = 16_384;

pub struct Builder<'a> {
    encoding: &'a Encoding,
    /// The derivatives of a chunk's rows, in its order.
    gathered: Vec<Derivatives>,
}

/// Rows that [`Builder::gather`] has checked to be training rows.
#[derive(Clone, Copy)]
struct Chunk<'a> {
    rows: &'a [u32],
    derivatives: &'a [Derivatives],
}

impl<'a> Builder<'a> {
    pub fn new(encoding: &'a Encoding) -> Self {
        Self { encoding, gathered: vec![[0.0; 2]; CHUNK_ROWS] }
    }

    /// Fills the live lanes of `histogram`, and returns the leaf's sums. Those are `known` for all but a root.
    pub fn build<S: Vectors>(
        &mut self,
        simd: S,
        layout: &Layout,
        (rows, derivatives): (&[u32], &[Derivatives]),
        known: Option<Sums>,
        histogram: &mut Histogram,
    ) -> Sums {
        let (encoding, Histogram { lines, live_lanes }) = (self.encoding, histogram);
        let live_blocks = || layout.blocks.iter().zip(live_lanes.iter().copied()).filter(|&(_, live)| live != 0);
        let has_packed = live_blocks().any(|(block, _)| !block.is_spread);
        let mut total = Sums::default();
        kernel!(simd, {
            for (block, _) in live_blocks() {
                clear(simd, &mut lines[block.lines()]);
            }
        });
        for rows in rows.chunks(CHUNK_ROWS) {
            let chunk = self.gather(simd, rows, derivatives, known.is_none().then_some(&mut total));
            if has_packed {
                match &encoding.packed_places {
                    Places::Short(places) => add_packed(simd, encoding, places, chunk, lines),
                    Places::Long(places) => add_packed(simd, encoding, places, chunk, lines),
                }
            }
            for (block, live) in live_blocks().filter(|(block, _)| block.is_spread) {
                for (quad, features) in block.features[..block.lanes].chunks(QUAD_LANES).enumerate() {
                    let lines = &mut lines[block.first_line + quad * block.height..];
                    match features.len() {
                        _ if (live >> (quad * QUAD_LANES)) % (1 << QUAD_LANES) == 0 => {}
                        1 => add_spread::<S, 1>(simd, encoding, features, chunk, lines),
                        2 => add_spread::<S, 2>(simd, encoding, features, chunk, lines),
                        3 => add_spread::<S, 3>(simd, encoding, features, chunk, lines),
                        _ => add_spread::<S, 4>(simd, encoding, features, chunk, lines),
                    }
                }
            }
        }
        let sums = known.unwrap_or(total);
        kernel!(simd, {
            for (block, live) in live_blocks() {
                fill_implied_bins(simd, block, live, sums, &mut lines[block.lines()]);
            }
        });
        sums
    }

    /// Fetches all that is needed of some rows. With nothing else to do, the processor waits for many of them at once.
    fn gather<'c, S: Vectors>(
        &'c mut self,
        simd: S,
        rows: &'c [u32],
        derivatives: &[Derivatives],
        total: Option<&mut Sums>,
    ) -> Chunk<'c> {
        let (encoding, gathered) = (self.encoding, &mut self.gathered[..rows.len()]);
        let derivatives = &derivatives[..encoding.rows];
        kernel!(simd, {
            if let Some(total) = total {
                let mut sums = f64x2::simd_from(simd, [total.gradient, total.hessian]);
                for (gathered, &row) in gathered.iter_mut().zip(rows) {
                    *gathered = derivatives[row as usize];
                    sums += widen(simd, *gathered);
                }
                *total = Sums { gradient: sums[0], hessian: sums[1] };
            } else if encoding.rows < FEWEST_PREFETCHED_ROWS {
                for (gathered, &row) in gathered.iter_mut().zip(rows) {
                    *gathered = derivatives[row as usize];
                }
            } else {
                for (gathered, &row) in gathered.iter_mut().zip(rows) {
                    *gathered = derivatives[row as usize];
                    prefetch_row(encoding, row as usize);
                }
            }
        });
        Chunk { rows, derivatives: gathered }
    }
}

#[inline(always)]
fn prefetch_row(encoding: &Encoding, row: usize) {
    prefetch(&encoding.spread_bins, row * encoding.spread_width);
    let start = match &encoding.packed_lists {
        Lists::Even { length } => row * length,
        Lists::Uneven { starts } => starts[row],
    };
    match &encoding.packed_places {
        Places::Short(places) => prefetch(places, start),
        Places::Long(places) => prefetch(places, start),
    }
}

#[inline(always)]
fn clear<S: Vectors>(_: S, lines: &mut [Line]) {
    lines.fill(Line::default());
}

#[inline(always)]
fn widen<S: Vectors>(simd: S, [gradient, hessian]: Derivatives) -> f64x2<S> {
    f64x2::simd_from(simd, [f64::from(gradient), f64::from(hessian)])
}

fn add_spread<S: Vectors, const LANES: usize>(
    simd: S,
    encoding: &Encoding,
    features: &[u32],
    chunk: Chunk,
    lines: &mut [Line],
) {
    let places: [usize; LANES] =
        std::array::from_fn(|lane| encoding.spread_places[features[lane] as usize].unwrap_or(0));
    let (bins, width, lines) = (encoding.spread_bins.as_slice(), encoding.spread_width, &mut lines[..256]);
    kernel!(simd, {
        let (places, bins, width, lines) = (places, bins, width, &mut lines[..256]);
        for (&row, &derivatives) in chunk.rows.iter().zip(chunk.derivatives) {
            let addend = widen(simd, derivatives);
            for (lane, place) in places.into_iter().enumerate() {
                // SAFETY: a chunk holds training rows, each has `width` bytes, and a place is one of them.
                let bin = unsafe { *bins.get_unchecked(row as usize * width + place) };
                let cell = &mut lines[usize::from(bin)].0[lane];
                *cell = (f64x2::simd_from(simd, *cell) + addend).into();
            }
        }
    });
}

fn add_packed<S: Vectors, P: Copy + Into<u32>>(
    simd: S,
    encoding: &Encoding,
    places: &[P],
    chunk: Chunk,
    lines: &mut [Line],
) {
    let doubles = lines[..encoding.packed_lines() + SPARE_LINES].as_mut_ptr().cast::<f64>();
    kernel!(simd, {
        let (doubles, places) = (doubles, places);
        let add = move |place: P, addend: f64x2<S>| {
            // SAFETY: the encoding's places are those of cells in the packed and spare lines, which `doubles` spans.
            let cell = unsafe { &mut *doubles.add(place.into() as usize).cast::<super::Cell>() };
            *cell = (f64x2::simd_from(simd, *cell) + addend).into();
        };
        let rows = chunk.rows.iter().zip(chunk.derivatives);
        match encoding.packed_lists {
            Lists::Even { length } => {
                for (&row, &derivatives) in rows {
                    let addend = widen(simd, derivatives);
                    let (steps, rest) = places[row as usize * length..][..length].as_chunks::<CELLS_PER_STEP>();
                    for &step in steps {
                        for place in step {
                            add(place, addend);
                        }
                    }
                    for &place in rest {
                        add(place, addend);
                    }
                }
            }
            Lists::Uneven { ref starts } => {
                for (&row, &derivatives) in rows {
                    let addend = widen(simd, derivatives);
                    for &step in places[starts[row as usize]..starts[row as usize + 1]].as_chunks::<CELLS_PER_STEP>().0
                    {
                        for place in step {
                            add(place, addend);
                        }
                    }
                }
            }
        }
    });
}

/// Gives each implied bin the leaf's sums less the other bins, taken in rising order. An implied bin 0 stays empty.
#[inline(always)]
fn fill_implied_bins<S: Vectors>(simd: S, block: &Block, live: u8, sums: Sums, lines: &mut [Line]) {
    let line_of = |lane: usize| lane / QUAD_LANES * block.height + usize::from(block.implied_bins[lane]);
    if block.is_spread {
        for lane in 0..block.lanes {
            lines[line_of(lane)].0[lane % QUAD_LANES] = [0.0; 2];
        }
    }
    if block.implied_lanes & live == 0 {
        return;
    }
    let whole = f64x8::block_splat(f64x2::simd_from(simd, [sums.gradient, sums.hessian]));
    let mut left_over = [whole; 2];
    // With one quad, both halves are that quad.
    for (first, second) in lines[..block.height].iter().zip(&lines[lines.len() - block.height..]) {
        left_over[0] -= f64x8::from_slice(simd, first.0.as_flattened());
        left_over[1] -= f64x8::from_slice(simd, second.0.as_flattened());
    }
    for lane in (0..block.lanes).filter(|lane| block.implied_lanes >> lane & 1 == 1) {
        let (left_over, place) = (left_over[lane / QUAD_LANES], lane % QUAD_LANES);
        lines[line_of(lane)].0[place] = [left_over[2 * place], left_over[2 * place + 1]];
    }
}
