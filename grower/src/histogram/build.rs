//! Summing a leaf's rows into a histogram. Every cell gets its rows in rising order, as in LightGBM.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x8};

use super::encoding::{CELLS_PER_STEP, COPIED_BYTES, Encoding, Lists, Places, SPARE_LINES};
use super::flagged::{self, FLAGS_PER_BYTE, FlaggedSums};
use super::{Block, Cell, Histogram, Layout, Line, QUAD_LANES, slot};
use crate::instructions::{Vectors, kernel, prefetch};
use crate::sums::{Derivatives, Sums};

/// Rows are taken in chunks that stay in a near cache while each quad passes over them.
const CHUNK_ROWS: usize = 512;
/// In a table of fewer rows, all are in a near cache already.
const FEWEST_PREFETCHED_ROWS: usize = 16_384;
/// The processor fetches ahead by itself in a chunk that has at least one in so many of the rows that it spans.
const SPARSEST_UNAIDED_CHUNK: usize = 4;

pub struct Builder<'a> {
    encoding: &'a Encoding,
    /// The derivatives of a chunk's rows, in its order.
    addends: Vec<Cell>,
    /// Their records, unless those lie together already.
    records: Vec<u8>,
    flagged_sums: Vec<FlaggedSums>,
}

/// Rows that [`gather`] has checked to be training rows.
#[derive(Clone, Copy)]
struct Chunk<'a> {
    rows: &'a [u32],
    addends: &'a [Cell],
    /// It starts with the record of each row in turn.
    records: &'a [u8],
}

impl<'a> Builder<'a> {
    pub fn new(encoding: &'a Encoding) -> Self {
        let flagged_sums = vec![FlaggedSums::default(); encoding.flagged_cells.len().div_ceil(FLAGS_PER_BYTE)];
        let records = vec![0; CHUNK_ROWS * encoding.record_width + COPIED_BYTES];
        Self { encoding, addends: vec![[0.0; 2]; CHUNK_ROWS], records, flagged_sums }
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
        for (block, _) in live_blocks() {
            clear(&mut lines[block.lines()]);
        }
        self.flagged_sums.fill(FlaggedSums::default());
        for rows in rows.chunks(CHUNK_ROWS) {
            let total = known.is_none().then_some(&mut total);
            let chunk = gather(simd, encoding, (rows, derivatives), (&mut self.addends, &mut self.records), total);
            if has_packed {
                let records = (chunk.records, encoding.record_width);
                flagged::add(simd, records, chunk.addends, &mut self.flagged_sums);
                match &encoding.listed_places {
                    Places::Short(places) => add_listed(simd, encoding, places, chunk, lines),
                    Places::Long(places) => add_listed(simd, encoding, places, chunk, lines),
                }
            }
            for (block, live) in live_blocks().filter(|(block, _)| block.is_spread) {
                for (quad, features) in block.features[..block.lanes].chunks(QUAD_LANES).enumerate() {
                    let lines = &mut lines[block.first_line + quad * block.height..];
                    match features.len() {
                        _ if (live >> (quad * QUAD_LANES)).is_multiple_of(1 << QUAD_LANES) => {}
                        1 => add_spread::<S, 1>(simd, encoding, features, chunk, lines),
                        2 => add_spread::<S, 2>(simd, encoding, features, chunk, lines),
                        3 => add_spread::<S, 3>(simd, encoding, features, chunk, lines),
                        _ => add_spread::<S, 4>(simd, encoding, features, chunk, lines),
                    }
                }
            }
        }
        for (cells, [gradients, hessians]) in encoding.flagged_cells.chunks(FLAGS_PER_BYTE).zip(&self.flagged_sums) {
            for ((&cell, &gradient), &hessian) in cells.iter().zip(gradients).zip(hessians) {
                lines[cell / QUAD_LANES].0[cell % QUAD_LANES] = [gradient, hessian];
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
}

/// Unlike a loop of stores, the C library's `memset` does not first fetch the lines that it overwrites.
fn clear(lines: &mut [Line]) {
    // SAFETY: a line holds only doubles, for which all bits zero is 0.0.
    unsafe { lines.as_mut_ptr().write_bytes(0, lines.len()) }
}

/// Fetches all that is needed of some rows. With nothing else to do, the processor waits for many of them at once.
fn gather<'c, S: Vectors>(
    simd: S,
    encoding: &'c Encoding,
    (rows, derivatives): (&'c [u32], &[Derivatives]),
    (addends, copies): (&'c mut [Cell], &'c mut [u8]),
    total: Option<&mut Sums>,
) -> Chunk<'c> {
    let (addends, derivatives) = (&mut addends[..rows.len()], &derivatives[..encoding.rows]);
    let span = (rows[rows.len() - 1] - rows[0]) as usize;
    kernel!(simd, {
        let (derivatives, pairs) = (derivatives, addends.iter_mut().zip(rows));
        if let Some(total) = total {
            let mut sums = f64x2::simd_from(simd, [total.gradient, total.hessian]);
            for (addend, &row) in pairs {
                *addend = derivatives[row as usize].map(f64::from);
                sums += f64x2::simd_from(simd, *addend);
            }
            *total = Sums { gradient: sums[0], hessian: sums[1] };
        } else if encoding.rows < FEWEST_PREFETCHED_ROWS || span <= SPARSEST_UNAIDED_CHUNK * rows.len() {
            for (addend, &row) in pairs {
                *addend = derivatives[row as usize].map(f64::from);
            }
        } else {
            for (addend, &row) in pairs {
                *addend = derivatives[row as usize].map(f64::from);
                prefetch_row(encoding, row as usize);
            }
        }
    });
    Chunk { rows, addends, records: gather_records(simd, encoding, rows, copies) }
}

/// The records of some rows, one after another. Each pass over them then reads few cache lines, and in order.
fn gather_records<'c, S: Vectors>(simd: S, encoding: &'c Encoding, rows: &[u32], copies: &'c mut [u8]) -> &'c [u8] {
    let (width, first, last) = (encoding.record_width, rows[0] as usize, rows[rows.len() - 1] as usize);
    if last - first + 1 == rows.len() {
        return &encoding.records[first * width..];
    }
    kernel!(simd, {
        let (records, copies, width) = (encoding.records.as_slice(), &mut *copies, width);
        // A record's last piece spills into the next record, whose first piece is copied later.
        for piece in (0..width).step_by(COPIED_BYTES).rev() {
            for (index, &row) in rows.iter().enumerate() {
                let (from, to) = (row as usize * width + piece, index * width + piece);
                copies[to..to + COPIED_BYTES].copy_from_slice(&records[from..from + COPIED_BYTES]);
            }
        }
    });
    copies
}

#[inline(always)]
fn prefetch_row(encoding: &Encoding, row: usize) {
    // A record often lies across two cache lines.
    prefetch(&encoding.records, row * encoding.record_width);
    prefetch(&encoding.records, ((row + 1) * encoding.record_width).wrapping_sub(1));
    let start = match &encoding.lists {
        Lists::Even { length } => row * length,
        Lists::Uneven { starts } => starts[row],
    };
    match &encoding.listed_places {
        Places::Short(places) => prefetch(places, start),
        Places::Long(places) => prefetch(places, start),
    }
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
    let (records, width, lines) = (chunk.records, encoding.record_width, &mut lines[..256]);
    kernel!(simd, {
        let (places, records, width, lines) = (places, records, width, &mut lines[..256]);
        assert!(places.iter().all(|&place| place < width));
        for (record, &addend) in records.chunks_exact(width).zip(chunk.addends) {
            let (addend, bins) = (f64x2::simd_from(simd, addend), places.map(|place| record[place]));
            for (lane, bin) in bins.into_iter().enumerate() {
                let cell = &mut lines[usize::from(bin)].0[slot(lane)];
                *cell = (f64x2::simd_from(simd, *cell) + addend).into();
            }
        }
    });
}

fn add_listed<S: Vectors, P: Copy + Into<u32>>(
    simd: S,
    encoding: &Encoding,
    places: &[P],
    chunk: Chunk,
    lines: &mut [Line],
) {
    if places.is_empty() {
        return;
    }
    let doubles = lines[..encoding.packed_lines() + SPARE_LINES].as_mut_ptr().cast::<f64>();
    kernel!(simd, {
        let (doubles, places) = (doubles, places);
        let add = move |place: P, addend: f64x2<S>| {
            // SAFETY: the encoding's places are those of cells in the packed and spare lines, which `doubles` spans.
            let cell = unsafe { &mut *doubles.add(place.into() as usize).cast::<Cell>() };
            *cell = (f64x2::simd_from(simd, *cell) + addend).into();
        };
        let rows = chunk.rows.iter().zip(chunk.addends);
        match encoding.lists {
            Lists::Even { length } => {
                for (&row, &addend) in rows {
                    let addend = f64x2::simd_from(simd, addend);
                    let (steps, rest) = places[row as usize * length..][..length].as_chunks::<CELLS_PER_STEP>();
                    for step in steps {
                        for &place in step {
                            add(place, addend);
                        }
                    }
                    for &place in rest {
                        add(place, addend);
                    }
                }
            }
            Lists::Uneven { ref starts } => {
                for (&row, &addend) in rows {
                    let addend = f64x2::simd_from(simd, addend);
                    for step in places[starts[row as usize]..starts[row as usize + 1]].as_chunks::<CELLS_PER_STEP>().0 {
                        for &place in step {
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
            lines[line_of(lane)].0[slot(lane)] = [0.0; 2];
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
        let (left_over, place) = (left_over[lane / QUAD_LANES], slot(lane));
        lines[line_of(lane)].0[place] = [left_over[2 * place], left_over[2 * place + 1]];
    }
}
