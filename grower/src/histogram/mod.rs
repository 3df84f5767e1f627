//! A leaf's gradients and hessians, summed by feature and bin.
//!
//! A *cell* is the two sums of one bin. A *line* is one cache line: the cells of one bin for four features. A *quad* is
//! the lines of all bins of those four features. A *block* is the one or two quads that a scan takes at once.

mod build;
mod encoding;
mod flagged;
mod layout;
mod quad;

pub use self::build::Builder;
pub use self::encoding::Encoding;
pub use self::layout::{Block, Lanes, Layout, MOST_LANES, NO_BIN};

pub const QUAD_LANES: usize = 4;

/// Where a line keeps the cell of a lane. In this order, AVX2 parts the gradients from the hessians without moving
/// anything between the halves of a vector.
#[inline(always)]
pub const fn slot(lane: usize) -> usize {
    [0, 2, 1, 3][lane % QUAD_LANES]
}

/// A gradient and a hessian.
pub type Cell = [f64; 2];

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line(pub [Cell; QUAD_LANES]);

#[derive(Default)]
pub struct Histogram {
    pub lines: Vec<Line>,
    /// For each block, a bit for each lane whose feature may still be split on. Other lanes hold stale sums.
    ///
    /// Once a feature has no gainful split in a leaf, LightGBM never looks at it below that leaf.
    pub live_lanes: Vec<u8>,
}

/// Histograms that are not in use.
#[derive(Default)]
pub struct Pool(Vec<Histogram>);

impl Pool {
    /// A histogram with stale sums.
    pub fn take(&mut self, layout: &Layout, live_lanes: &[u8]) -> Histogram {
        let mut histogram = self.0.pop().unwrap_or_default();
        if histogram.lines.len() < layout.lines {
            histogram.lines.resize(layout.lines, Line::default());
        }
        histogram.live_lanes.clear();
        histogram.live_lanes.extend_from_slice(live_lanes);
        histogram
    }

    pub fn give_back(&mut self, histogram: Histogram) {
        self.0.push(histogram);
    }
}
