//! Finding a leaf's best split in its histogram.
//!
//! A scan walks over the bins of a block with one feature in each lane, and keeps the sums of the bins that it has
//! passed: the *near* side. Every feature is scanned from its last bin down, which leaves missing values on the left.
//! A feature with missing values is also scanned upwards, which leaves them on the right.

mod bins;
mod ceiling;
mod near;
mod stretch;
mod survey;
mod walk;

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use self::bins::Bins;
pub use self::stretch::Stretch;
use self::walk::{Candidates, Exceptions, Falling, Rising};
use crate::Settings;
use crate::histogram::{Block, Histogram, Lanes, Layout, MOST_LANES};
use crate::instructions::{Vectors, kernel};
use crate::sums::{EPSILON, Sums};
use crate::tree::Rule;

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
#[derive(Clone, Copy)]
pub struct Scan {
    /// The leaf's sums, with an [`EPSILON`] for each side.
    total: Sums,
    rows: f64,
    /// LightGBM keeps no count of a bin's rows. It multiplies the bin's hessian by this, and rounds.
    pub rows_per_hessian: f64,
    /// The gain that a split must pass.
    floor: f64,
    least_rows: f64,
    least_hessian: f64,
    lambda_l1: f64,
    lambda_l2: f64,
}

impl Scan {
    pub fn new(settings: &Settings, sums: Sums, rows: usize) -> Self {
        let (total, rows) = (Sums { gradient: sums.gradient, hessian: sums.hessian + 2.0 * EPSILON }, rows as f64);
        Self {
            total,
            rows,
            rows_per_hessian: rows / total.hessian,
            floor: total.gain(settings) + settings.min_gain_to_split,
            least_rows: settings.min_data_in_leaf.into(),
            least_hessian: settings.min_sum_hessian_in_leaf,
            lambda_l1: settings.lambda_l1,
            lambda_l2: settings.lambda_l2,
        }
    }

    /// Also drops from the live lanes each feature that has no gainful split. With a `sibling`, the histogram arrives
    /// as the parent's, and the sibling's is subtracted on the way. Under `extra_trees`, `drawn_thresholds` holds the
    /// only threshold of each lane of each block. `stretches` is only room to work in.
    pub fn best_split<S: Vectors>(
        &self,
        simd: S,
        layout: &Layout,
        (histogram, sibling): (&mut Histogram, Option<&Histogram>),
        drawn_thresholds: Option<&[Lanes]>,
        stretches: &mut Vec<Stretch>,
    ) -> Option<Split> {
        kernel!(simd, {
            let mut best = Split::default();
            for (index, (block, live)) in layout.blocks.iter().zip(&mut histogram.live_lanes).enumerate() {
                if *live == 0 {
                    continue;
                }
                let sibling = sibling.map(|sibling| &sibling.lines[block.lines()]);
                let bins = Bins::new(&mut histogram.lines[block.lines()], sibling, block.height);
                let drawn = drawn_thresholds.map(|drawn| &drawn[index]);
                *live = match block.quads() {
                    1 => self.block::<S, f64x4<S>>(simd, (block, *live), bins, drawn, stretches, &mut best),
                    _ => self.block::<S, S::Widest>(simd, (block, *live), bins, drawn, stretches, &mut best),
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
        (block, live): (&Block, u8),
        mut bins: Bins,
        drawn: Option<&Lanes>,
        stretches: &mut Vec<Stretch>,
        best: &mut Split,
    ) -> u8 {
        if block.two_way_lanes & live == 0 && drawn.is_none() {
            let mut falling = Falling::<S, V>::new(simd, self, live, None);
            falling.run(&mut bins, best.gain, stretches);
            self.offer(block, &falling.candidates(), false, best);
            return falling.gainful_lanes();
        }

        let exceptions = Exceptions {
            skipped_bin: V::from_slice(simd, &block.skipped_bins[..V::LEN]),
            last_bin: V::splat(simd, f64::INFINITY),
            drawn_threshold: drawn.map(
                #[inline(always)]
                |drawn| V::from_slice(simd, &drawn[..V::LEN]),
            ),
        };
        let mut falling = Falling::<S, V>::new(simd, self, live, Some(exceptions));
        falling.run(&mut bins, best.gain, stretches);
        let (mut fallen, mut gainful) = (falling.candidates(), falling.gainful_lanes());

        if block.two_way_lanes & live != 0 {
            let exceptions =
                Exceptions { last_bin: V::from_slice(simd, &block.last_thresholds[..V::LEN]), ..exceptions };
            let mut rising = Rising::<S, V>::new(simd, self, block.two_way_lanes & live, Some(exceptions));
            if block.derived_first_lanes & live != 0 {
                rising.start_from_rest(&mut bins, block.derived_first_lanes);
            }
            rising.run(&mut bins, best.gain.max(fallen.gain.reduce_max()), stretches);
            gainful |= rising.gainful_lanes();
            // The rising scan must beat the falling one as LightGBM has stored it, which is less the floor.
            let to_beat = fallen.gain.simd_gt(0.0).select(fallen.gain + self.floor, V::splat(simd, f64::NEG_INFINITY));
            let wins = rising.best.gain.simd_gt(self.floor) & rising.best.gain.simd_gt(to_beat);
            let mut risen = rising.candidates();
            risen.gain = wins.select(risen.gain, V::splat(simd, 0.0));
            fallen.gain = wins.select(V::splat(simd, 0.0), fallen.gain);
            self.offer(block, &risen, true, best);
        }
        self.offer(block, &fallen, false, best);
        gainful
    }

    /// Keeps the block's best split if it beats `best`. Of equal gains, the lower feature wins.
    #[inline(always)]
    fn offer<S: Vectors, V: SimdFloat<S, Element = f64>>(
        &self,
        block: &Block,
        candidates: &Candidates<V>,
        is_rising: bool,
        best: &mut Split,
    ) {
        let gain = candidates.gain.reduce_max();
        if gain < best.gain || gain <= 0.0 {
            return;
        }
        let mut lanes = candidates.gain.simd_eq(gain).to_bitmask();
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % MOST_LANES;
            lanes &= lanes - 1;
            let feature = block.features[lane];
            if gain > best.gain || feature < best.rule.feature {
                let near = Sums { gradient: candidates.gradient[lane], hessian: candidates.hessian[lane] };
                let left = if is_rising { near } else { self.rest(near) };
                let missing_left = !is_rising && block.missing_right_lanes >> lane & 1 == 0;
                let rule = Rule { feature, threshold: candidates.threshold[lane] as u16, missing_left };
                *best = Split { rule, gain, left, right: self.rest(left) };
            }
        }
    }

    #[inline(always)]
    fn rest(&self, side: Sums) -> Sums {
        Sums { gradient: self.total.gradient - side.gradient, hessian: self.total.hessian - side.hessian }
    }
}
