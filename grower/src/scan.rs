//! Finding a leaf's best split in its histogram.
//!
//! A scan walks over the bins of a block with one feature in each lane, and keeps the sums of the bins that it has
//! passed: the *near* side. Every feature is scanned from its last bin down, which leaves missing values on the left.
//! A feature with missing values is also scanned upwards, which leaves them on the right.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use crate::histogram::{Block, Histogram, Lanes, Layout, Line, MOST_LANES, QUAD_LANES};
use crate::instructions::{Vectors, kernel};
use crate::sums::{EPSILON, Sums};
use crate::tree::Rule;
use crate::{Feature, Missing, Settings};

/// A leaf's best split.
#[derive(Clone, Copy, Debug, Default)]
pub struct Split {
    pub rule: Rule,
    /// Over the leaf's own gain and `min_gain_to_split`.
    pub gain: f64,
    /// The two sides. Each hessian holds one [`EPSILON`] too much.
    pub left: Sums,
    pub right: Sums,
}

/// What all the scans of one leaf share.
pub struct Scan<'a> {
    settings: &'a Settings,
    features: &'a [Feature],
    /// The leaf's sums, with an [`EPSILON`] for each side.
    total: Sums,
    rows: f64,
    /// LightGBM keeps no count of a bin's rows. It multiplies the bin's hessian by this, and rounds.
    pub rows_per_hessian: f64,
    /// The gain that a split must pass.
    floor: f64,
    /// Under `extra_trees`, the only threshold of each lane of each block.
    drawn_thresholds: Option<&'a [Lanes]>,
}

impl<'a> Scan<'a> {
    pub fn new(
        settings: &'a Settings,
        features: &'a [Feature],
        sums: Sums,
        rows: usize,
        drawn_thresholds: Option<&'a [Lanes]>,
    ) -> Self {
        let (total, rows) = (Sums { gradient: sums.gradient, hessian: sums.hessian + 2.0 * EPSILON }, rows as f64);
        let floor = total.gain(settings) + settings.min_gain_to_split;
        Self { settings, features, total, rows, rows_per_hessian: rows / total.hessian, floor, drawn_thresholds }
    }

    /// Also drops from the live lanes each feature that has no gainful split. With a `sibling`, the histogram arrives
    /// as the parent's, and the sibling's is subtracted on the way.
    pub fn best_split<S: Vectors>(
        &self,
        simd: S,
        layout: &Layout,
        histogram: &mut Histogram,
        sibling: Option<&Histogram>,
    ) -> Option<Split> {
        kernel!(simd, {
            let mut best = Split::default();
            for (index, (block, live)) in layout.blocks.iter().zip(&mut histogram.live_lanes).enumerate() {
                if *live == 0 {
                    continue;
                }
                let lines = &mut histogram.lines[block.lines()];
                let sibling = sibling.map(|sibling| &sibling.lines[block.lines()]);
                let drawn = self.drawn_thresholds.map(|drawn| &drawn[index]);
                *live = match block.quads() {
                    1 => self.block::<S, f64x4<S>>(simd, block, *live, (lines, sibling), drawn, &mut best),
                    _ => self.block::<S, S::Widest>(simd, block, *live, (lines, sibling), drawn, &mut best),
                };
            }
            (best.gain > 0.0).then_some(best)
        })
    }

    /// Returns the lanes that stay live.
    #[inline(always)]
    fn block<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &self,
        simd: S,
        block: &Block,
        live: u8,
        (lines, sibling): (&mut [Line], Option<&[Line]>),
        drawn: Option<&Lanes>,
        best: &mut Split,
    ) -> u8 {
        let mut bins = Bins { lines, height: block.height };
        let mut falling = Walk::<S, V>::new(simd, self, live);
        if block.two_way_lanes & live == 0 && drawn.is_none() {
            let mut position = V::splat(simd, (block.height - 1) as f64);
            for bin in (1..block.height).rev() {
                position -= 1.0;
                let (gradient, hessian) = bins.read::<S, V>(simd, bin, sibling);
                let allowed = falling.add(simd, self, gradient, hessian);
                falling.weigh(simd, self, allowed, position);
            }
            self.offer(block, &falling.finish(self), false, best);
            return falling.gainful_lanes();
        }

        let skipped = V::from_slice(simd, &block.skipped_bins[..V::LEN]);
        let drawn = drawn.map(
            #[inline(always)]
            |drawn| V::from_slice(simd, &drawn[..V::LEN]),
        );
        let mut position = V::splat(simd, (block.height - 1) as f64);
        for bin in (1..block.height).rev() {
            let counts = position.simd_ne(skipped);
            position -= 1.0;
            let cells = bins.read::<S, V>(simd, bin, sibling);
            falling.step(simd, self, cells, counts, position, drawn);
        }
        bins.read::<S, V>(simd, 0, sibling);
        let mut found = falling.finish(self);
        let mut gainful = falling.gainful_lanes();

        if block.two_way_lanes & live != 0 {
            let mut rising = Walk::<S, V>::new(simd, self, block.two_way_lanes & live);
            if block.derived_first_lanes & live != 0 {
                rising.start_from_rest(simd, self, &mut bins, block.derived_first_lanes);
            }
            let last = V::from_slice(simd, &block.last_thresholds[..V::LEN]);
            let mut position = V::splat(simd, 0.0);
            for bin in 0..block.height - 1 {
                let counts = position.simd_ne(skipped) & position.simd_le(last);
                let cells = bins.read::<S, V>(simd, bin, None);
                rising.step(simd, self, cells, counts, position, drawn);
                position += 1.0;
            }
            gainful |= rising.gainful_lanes();
            // The rising scan must beat the falling one as LightGBM has stored it, which is less the floor.
            let to_beat = found.gain.simd_gt(0.0).select(found.gain + self.floor, V::splat(simd, f64::NEG_INFINITY));
            let wins = rising.best.gain.simd_gt(self.floor) & rising.best.gain.simd_gt(to_beat);
            let mut rising = rising.finish(self);
            rising.gain = wins.select(rising.gain, V::splat(simd, 0.0));
            found.gain = wins.select(V::splat(simd, 0.0), found.gain);
            self.offer(block, &rising, true, best);
        }
        self.offer(block, &found, false, best);
        gainful
    }

    /// Keeps the block's best split if it beats `best`. Of equal gains, the lower feature wins.
    #[inline(always)]
    fn offer<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &self,
        block: &Block,
        found: &Candidates<V>,
        is_rising: bool,
        best: &mut Split,
    ) {
        let gain = found.gain.reduce_max();
        if gain < best.gain || gain <= 0.0 {
            return;
        }
        let mut lanes = found.gain.simd_eq(gain).to_bitmask();
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % MOST_LANES;
            lanes &= lanes - 1;
            let feature = block.features[lane];
            if gain > best.gain || feature < best.rule.feature {
                let near = Sums { gradient: found.gradient[lane], hessian: found.hessian[lane] };
                let left = if is_rising { near } else { self.rest(near) };
                // With two bins, one of them for NaN, there is only a falling scan, and NaN is on the right.
                let Feature { bins, missing, .. } = self.features[feature as usize];
                let missing_left = !is_rising && (bins > 2 || missing != Missing::InLastBin);
                let rule = Rule { feature, threshold: found.threshold[lane] as u16, missing_left };
                *best = Split { rule, gain, left, right: self.rest(left) };
            }
        }
    }

    #[inline(always)]
    fn rest(&self, side: Sums) -> Sums {
        Sums { gradient: self.total.gradient - side.gradient, hessian: self.total.hessian - side.hessian }
    }
}

/// The lines of one block.
struct Bins<'a> {
    lines: &'a mut [Line],
    height: usize,
}

impl Bins<'_> {
    /// The gradients and the hessians of one bin, after subtracting the sibling's for good.
    #[inline(always)]
    fn read<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &mut self,
        simd: S,
        bin: usize,
        sibling: Option<&[Line]>,
    ) -> (V, V) {
        // A vector of eight is a whole line of each quad, and one of four is half a line.
        let (second_line, second_start) = if V::LEN > QUAD_LANES { (self.height + bin, 0) } else { (bin, V::LEN) };
        let first = self.half::<S, V>(simd, bin, 0, sibling);
        first.deinterleave(self.half::<S, V>(simd, second_line, second_start, sibling))
    }

    #[inline(always)]
    fn half<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &mut self,
        simd: S,
        line: usize,
        start: usize,
        sibling: Option<&[Line]>,
    ) -> V {
        let doubles = &mut self.lines[line].0.as_flattened_mut()[start..start + V::LEN];
        let mut cells = V::from_slice(simd, doubles);
        if let Some(sibling) = sibling {
            cells -= V::from_slice(simd, &sibling[line].0.as_flattened()[start..start + V::LEN]);
            cells.store_slice(doubles);
        }
        cells
    }
}

/// Each lane's best threshold, and the sums on its near side.
#[derive(Clone, Copy)]
struct Candidates<V> {
    gain: V,
    gradient: V,
    hessian: V,
    threshold: V,
}

/// A scan in one direction.
struct Walk<S: Vectors, V: SimdFloat<S, Element = f64>> {
    gradient: V,
    hessian: V,
    rows: V,
    /// LightGBM leaves a feature as soon as the far side is too small, even if rounding would make it larger again.
    open: V::Mask,
    gainful: V::Mask,
    best: Candidates<V>,
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>> Walk<S, V> {
    #[inline(always)]
    fn new(simd: S, scan: &Scan, lanes: u8) -> Self {
        let zero = V::splat(simd, 0.0);
        Self {
            gradient: zero,
            hessian: V::splat(simd, EPSILON),
            rows: zero,
            open: V::Mask::from_bitmask(simd, lanes.into()),
            gainful: V::Mask::splat(simd, false),
            best: Candidates { gain: V::splat(simd, scan.floor), gradient: zero, hessian: zero, threshold: zero },
        }
    }

    /// Starts some lanes with bin 0 on the near side, as the leaf's sums less all other bins.
    #[inline(always)]
    fn start_from_rest(&mut self, simd: S, scan: &Scan, bins: &mut Bins, lanes: u8) {
        let mut gradient = V::splat(simd, scan.total.gradient);
        let mut hessian = V::splat(simd, scan.total.hessian - EPSILON);
        let mut rows = V::splat(simd, scan.rows);
        for bin in 1..bins.height {
            let (bin_gradient, bin_hessian) = bins.read::<S, V>(simd, bin, None);
            gradient -= bin_gradient;
            hessian -= bin_hessian;
            rows -= (bin_hessian * scan.rows_per_hessian + 0.5).trunc();
        }
        let lanes = V::Mask::from_bitmask(simd, lanes.into());
        self.gradient = lanes.select(gradient, self.gradient);
        self.hessian = lanes.select(hessian, self.hessian);
        self.rows = lanes.select(rows, self.rows);
    }

    /// Passes one bin in the lanes where it `counts`.
    #[inline(always)]
    fn step(
        &mut self,
        simd: S,
        scan: &Scan,
        (gradient, hessian): (V, V),
        counts: V::Mask,
        threshold: V,
        drawn: Option<V>,
    ) {
        let zero = V::splat(simd, 0.0);
        let mut allowed = self.add(simd, scan, counts.select(gradient, zero), counts.select(hessian, zero)) & counts;
        if let Some(drawn) = drawn {
            allowed &= threshold.simd_eq(drawn);
        }
        self.weigh(simd, scan, allowed, threshold);
    }

    /// Moves a bin to the near side, and returns the lanes in which both sides are large enough.
    #[inline(always)]
    fn add(&mut self, simd: S, scan: &Scan, gradient: V, hessian: V) -> V::Mask {
        self.gradient += gradient;
        self.hessian += hessian;
        self.rows += (hessian * scan.rows_per_hessian + 0.5).trunc();
        let (least_rows, least_hessian) =
            (f64::from(scan.settings.min_data_in_leaf), scan.settings.min_sum_hessian_in_leaf);
        let far_hessian = V::splat(simd, scan.total.hessian) - self.hessian;
        let near_is_large = self.rows.simd_ge(least_rows) & self.hessian.simd_ge(least_hessian);
        let far_is_large = self.rows.simd_le(scan.rows - least_rows) & far_hessian.simd_ge(least_hessian);
        self.open &= far_is_large | !near_is_large;
        self.open & near_is_large
    }

    /// Tries the present division in the `allowed` lanes. Of equal gains, the first stays.
    #[inline(always)]
    fn weigh(&mut self, simd: S, scan: &Scan, allowed: V::Mask, threshold: V) {
        if !allowed.any_true() {
            return;
        }
        let (mut near, mut far) = (self.gradient, V::splat(simd, scan.total.gradient) - self.gradient);
        let (lambda_l1, lambda_l2) = (scan.settings.lambda_l1, scan.settings.lambda_l2);
        if lambda_l1 > 0.0 {
            (near, far) = ((near.abs() - lambda_l1).max(0.0), (far.abs() - lambda_l1).max(0.0));
        }
        let far_hessian = V::splat(simd, scan.total.hessian) - self.hessian;
        let gain = near * near / (self.hessian + lambda_l2) + far * far / (far_hessian + lambda_l2);
        // A gain that is not a number keeps its feature live, though it never wins.
        self.gainful |= allowed & !gain.simd_le(scan.floor);
        let is_better = allowed & gain.simd_gt(self.best.gain);
        self.best = Candidates {
            gain: is_better.select(gain, self.best.gain),
            gradient: is_better.select(self.gradient, self.best.gradient),
            hessian: is_better.select(self.hessian, self.best.hessian),
            threshold: is_better.select(threshold, self.best.threshold),
        };
    }

    /// The candidates, with the floor taken off their gains. A lane that found nothing has a gain of 0.
    #[inline(always)]
    fn finish(&self, scan: &Scan) -> Candidates<V> {
        Candidates { gain: self.best.gain - scan.floor, ..self.best }
    }

    #[inline(always)]
    fn gainful_lanes(&self) -> u8 {
        self.gainful.to_bitmask() as u8
    }
}
