//! Features in fours, as one vector holds them.

use std::cmp::Reverse;

use super::QUAD_LANES;
use crate::Feature;

/// A quad gets up to this many times the lines that it needs, since scanning a line costs far more than clearing it.
const MOST_STRETCH: usize = 4;

/// Up to four features, and where their lines are.
#[derive(Clone, Debug)]
pub struct Quad {
    pub first_line: usize,
    /// The number of its lines. Every feature's bins start at the first.
    pub height: usize,
    pub features: Vec<usize>,
}

impl Quad {
    /// Deals features into quads, those with the most bins first so that little of a quad is empty. Two quads of
    /// similar height get the same height, so that a wide vector can scan them together.
    pub fn deal(mut chosen: Vec<usize>, features: &[Feature], mut first_line: usize) -> Vec<Self> {
        chosen.sort_by_key(|&feature| (Reverse(features[feature].bins), features[feature].missing_bin().is_none()));
        let mut quads: Vec<Self> = Vec::new();
        let mut unpaired_height = None;
        for members in chosen.chunks(QUAD_LANES) {
            let needed = usize::from(features[members[0]].bins);
            let paired_height = unpaired_height.filter(|&height| height <= MOST_STRETCH * needed);
            let height = paired_height.unwrap_or(needed);
            unpaired_height = paired_height.is_none().then_some(height);
            quads.push(Self { first_line, height, features: members.to_vec() });
            first_line += height;
        }
        quads
    }

    pub fn end_line(&self) -> usize {
        self.first_line + self.height
    }
}
