//! Which feature has which lane of a histogram.

use super::QUAD_LANES;
use super::encoding::{Encoding, SPARE_LINES};
use super::quad::Quad;
use crate::{Feature, Missing};

pub const MOST_LANES: usize = 2 * QUAD_LANES;
/// A number that equals no bin.
pub const NO_BIN: f64 = -1.0;

/// One number for each lane of a block.
pub type Lanes = [f64; MOST_LANES];

/// The features that a scan takes at once: one quad, or two that follow each other.
#[derive(Clone, Debug)]
pub struct Block {
    pub first_line: usize,
    pub height: usize,
    pub lanes: usize,
    pub features: [u32; MOST_LANES],
    pub implied_bins: [u16; MOST_LANES],
    /// Whether its rows are spread, and not packed: see [`Encoding`].
    pub is_spread: bool,
    /// Of features that are scanned in both directions: the bin that neither scan adds.
    pub skipped_bins: Lanes,
    /// Of those features: the last threshold of the rising scan.
    pub last_thresholds: Lanes,
    /// A bit for each of those features.
    pub two_way_lanes: u8,
    /// Those among them whose rising scan starts from what the other bins leave to bin 0.
    pub derived_first_lanes: u8,
    /// The lanes whose implied bin is not bin 0. A falling scan never reads that one.
    pub implied_lanes: u8,
    /// The lanes with two bins, one of them for NaN. They have only a falling scan, which leaves NaN on the right.
    pub missing_right_lanes: u8,
}

impl Block {
    fn new(quads: &[Quad], features: &[Feature], is_spread: bool) -> Self {
        let mut block = Self {
            first_line: quads[0].first_line,
            // A quad that is scanned alone needs none of the lines that it was given to match another.
            height: if let [alone] = quads { features[alone.features[0]].bins.into() } else { quads[0].height },
            lanes: 0,
            features: [0; MOST_LANES],
            implied_bins: [0; MOST_LANES],
            is_spread,
            skipped_bins: [NO_BIN; MOST_LANES],
            last_thresholds: [NO_BIN; MOST_LANES],
            two_way_lanes: 0,
            derived_first_lanes: 0,
            implied_lanes: 0,
            missing_right_lanes: 0,
        };
        for (lane, &index) in quads.iter().flat_map(|quad| &quad.features).enumerate() {
            let feature = &features[index];
            (block.lanes, block.features[lane], block.implied_bins[lane]) =
                (lane + 1, index as u32, feature.implied_bin);
            block.implied_lanes |= u8::from(feature.implied_bin > 0) << lane;
            block.missing_right_lanes |= u8::from(feature.bins == 2 && feature.missing == Missing::InLastBin) << lane;
            if let Some(missing_bin) = feature.missing_bin().filter(|_| feature.bins > 2) {
                block.skipped_bins[lane] = missing_bin.into();
                block.last_thresholds[lane] = (feature.bins - 2).into();
                block.two_way_lanes |= 1 << lane;
                let is_derived = feature.missing == Missing::InLastBin && feature.implied_bin == 0;
                block.derived_first_lanes |= u8::from(is_derived) << lane;
            }
        }
        block
    }

    pub fn quads(&self) -> usize {
        self.lanes.div_ceil(QUAD_LANES)
    }

    pub fn lines(&self) -> std::ops::Range<usize> {
        self.first_line..self.first_line + self.quads() * self.height
    }
}

/// The histograms of one tree. Packed features have fixed places at the start. Spread features follow, and only those
/// that the tree may use get a lane.
pub struct Layout {
    pub blocks: Vec<Block>,
    /// For each block, the lanes that the tree may use.
    pub chosen_lanes: Vec<u8>,
    /// The lines that a histogram needs.
    pub lines: usize,
}

impl Layout {
    /// `chosen` lists the tree's features in rising order, and a scan takes `lanes` of them at once.
    pub fn new(features: &[Feature], encoding: &Encoding, chosen: &[usize], lanes: usize) -> Self {
        let spread = chosen.iter().copied().filter(|&feature| encoding.spread_places[feature].is_some());
        let spread_quads = Quad::deal(spread.collect(), features, encoding.packed_lines() + SPARE_LINES);
        let mut blocks = Vec::new();
        for (quads, is_spread) in [(&encoding.packed_quads, false), (&spread_quads, true)] {
            let equally_high = quads.chunk_by(|quad, next| quad.height == next.height);
            let groups = equally_high.flat_map(|quads| quads.chunks(lanes / QUAD_LANES));
            blocks.extend(groups.map(|quads| Block::new(quads, features, is_spread)));
        }
        let chosen_lanes = |block: &Block| {
            let is_chosen = |&lane: &usize| chosen.binary_search(&(block.features[lane] as usize)).is_ok();
            (0..block.lanes).filter(is_chosen).fold(0, |bits, lane| bits | 1 << lane)
        };
        // Any byte may index the lines of a spread quad, which spares the innermost loop a check.
        let end = spread_quads.last().map_or(encoding.packed_lines() + SPARE_LINES, |quad| quad.first_line + 256);
        Self { chosen_lanes: blocks.iter().map(chosen_lanes).collect(), blocks, lines: end }
    }
}
