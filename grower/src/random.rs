//! LightGBM's random numbers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

const MULTIPLIER: u32 = 214_013;
const INCREMENT: u32 = 2_531_011;
/// A short draw is less than this.
pub(crate) const SHORT_RANGE: u32 = 1 << 15;

/// The linear congruential generator behind every draw that LightGBM makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lcg(u32);

impl Lcg {
    pub fn new(seed: i32) -> Self {
        Self(seed as u32)
    }

    /// The stream that LightGBM gives to the feature or the block of rows with this index.
    pub(crate) fn numbered(seed: i32, index: usize) -> Self {
        Self((seed as u32).wrapping_add(index as u32))
    }

    fn step(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        self.0
    }

    pub fn short(&mut self) -> u32 {
        short_of(self.step())
    }

    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        (self.step() & 0x7fff_ffff) % bound
    }

    /// Draws `wanted` of the numbers under `total`, and returns them in rising order.
    pub(crate) fn sample(&mut self, total: usize, wanted: usize) -> Vec<usize> {
        if wanted == total {
            return (0..total).collect();
        }
        if wanted > 1 && wanted as f64 > total as f64 / (wanted as f64).log2() {
            let mut chosen = Vec::with_capacity(wanted);
            for candidate in 0..total {
                let chance = (wanted - chosen.len()) as f64 / (total - candidate) as f64;
                if f64::from(self.short()) / f64::from(SHORT_RANGE) < chance {
                    chosen.push(candidate);
                }
            }
            return chosen;
        }
        // Floyd's algorithm.
        let mut chosen = BTreeSet::new();
        for last in total - wanted..total {
            if !chosen.insert(self.below(last as u32 + 1) as usize) {
                chosen.insert(last);
            }
        }
        chosen.into_iter().collect()
    }

    /// Fills `draws` as that many calls of [`Self::short`] would, but with no draw waiting for the one before.
    #[inline(always)]
    pub(crate) fn shorts(&mut self, draws: &mut [u32]) {
        for ((draw, multiplier), increment) in draws.iter_mut().zip(&JUMPS.multipliers).zip(&JUMPS.increments) {
            *draw = short_of(self.0.wrapping_mul(*multiplier).wrapping_add(*increment));
        }
        if let Some(last) = draws.len().checked_sub(1) {
            self.0 = self.0.wrapping_mul(JUMPS.multipliers[last]).wrapping_add(JUMPS.increments[last]);
        }
    }
}

#[inline(always)]
fn short_of(state: u32) -> u32 {
    (state >> 16) % SHORT_RANGE
}

/// The most draws that [`Lcg::shorts`] makes at once.
pub(crate) const LONGEST_JUMP: usize = 1024;

/// Any number of steps is one multiplication and one addition. Entry `i` takes `i + 1` steps.
struct Jumps {
    multipliers: [u32; LONGEST_JUMP],
    increments: [u32; LONGEST_JUMP],
}

static JUMPS: Jumps = {
    let mut jumps = Jumps { multipliers: [MULTIPLIER; LONGEST_JUMP], increments: [INCREMENT; LONGEST_JUMP] };
    let mut index = 1;
    while index < LONGEST_JUMP {
        jumps.multipliers[index] = jumps.multipliers[index - 1].wrapping_mul(MULTIPLIER);
        jumps.increments[index] = jumps.increments[index - 1].wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        index += 1;
    }
    jumps
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jumping_ahead_gives_the_draws_of_stepping() {
        for count in [0, 1, 77, LONGEST_JUMP] {
            let (mut stepped, mut jumped, mut draws) = (Lcg::new(-5), Lcg::new(-5), vec![0; count]);
            jumped.shorts(&mut draws);
            assert_eq!(draws, Vec::from_iter((0..count).map(|_| stepped.short())));
            assert_eq!(jumped, stepped);
        }
    }
}
