//! A cheaper way through many bins, with the same outcome.
//!
//! Trying a threshold takes far longer than adding a bin. So a long walk first *surveys* its bins: it only adds them,
//! and works out for each stretch of steps a ceiling that no gain in it can pass. It then weighs exactly only the
//! stretches that could hold the leaf's best split, or decide whether a feature has any gainful one.

use fearless_simd::prelude::*;

use super::bins::Bins;
use super::ceiling::{Ceiling, DOUBT, Reach};
use super::near::Near;
use super::stretch::{STEPS_PER_STRETCH, Stretch};
use super::walk::Walk;
use crate::instructions::Vectors;

/// A shorter walk would weigh too much of what it had surveyed.
const FEWEST_SURVEYED_STEPS: usize = 24;
/// The gain of a lane in which no threshold is allowed. Every real one is greater.
const NO_GAIN: f64 = -1.0;

struct Survey<V> {
    /// Each lane's highest estimate of a gain at the end of a stretch.
    peak: V,
    /// No later stretch has an allowed threshold.
    last_stretch: usize,
}

impl<S: Vectors, V: SimdFloat<S, Element = f64>, const RISES: bool> Walk<S, V, RISES> {
    /// Passes all the bins. The leaf is known to have a split that gains `rival_gain` over the floor.
    #[inline(always)]
    pub fn run(&mut self, bins: &mut Bins, rival_gain: f64, room: &mut Vec<Stretch>) {
        let (simd, height) = (self.simd, bins.height());
        let steps = height - 1;
        let is_surveyed = steps >= FEWEST_SURVEYED_STEPS && !self.tries_one_threshold() && self.scan.may_estimate();
        let taken = self.weigh(bins, 0..if is_surveyed { end_of_stretch(height, 0) } else { steps });
        if !is_surveyed || !self.can_go_on() {
            return bins.finish_subtracting::<S, V>(simd, height - taken);
        }

        // Stretch 0 is the odd steps that were just weighed.
        let count = 1 + steps / STEPS_PER_STRETCH;
        room.resize(count.max(room.len()), Stretch::default());
        let (stretches, ceiling) = (&mut room[..count], Ceiling::new(&self.scan));
        stretches[0].near.set(&self.near);
        stretches[0].far_margin.set(self.far_margin);
        let residue = self.add_stretches(bins.reborrow(), ceiling, &mut stretches[1..]);
        bins.finish_subtracting::<S, V>(simd, height - steps);

        if let Some(survey) = self.set_ceilings(height, ceiling, residue, stretches) {
            self.weigh_promising(bins, rival_gain, &survey, stretches);
        } else {
            self.go_to_end_of(&stretches[0]);
            self.weigh(bins, taken..steps);
        }
    }

    /// Notes each stretch's far margin and ceiling. As a rule the near side only grows, so the end of a stretch shows
    /// whether LightGBM has left a lane within it. Returns `None` where `residue` could hide that.
    #[inline(always)]
    fn set_ceilings(
        &mut self,
        height: usize,
        ceiling: Ceiling,
        residue: V,
        stretches: &mut [Stretch],
    ) -> Option<Survey<V>> {
        let (simd, scan, no_gain) = (self.simd, self.scan, V::splat(self.simd, NO_GAIN));
        // With rounding, a step lowers the hessian by at most twice the residue.
        let slack = residue * (-2.0 * STEPS_PER_STRETCH as f64);
        let mut is_doubtful = self.open_lanes() & scan.rows_of::<S, V>(residue).simd_lt(0.0);
        let mut survey = Survey { peak: no_gain, last_stretch: 0 };
        for index in 1..stretches.len() {
            let least_hessian = stretches[index - 1].near.hessian.get::<S, V>(simd) - slack;
            let stretch = &mut stretches[index];
            let near: Near<V> = stretch.near.get(simd);
            let largest = Near { hessian: near.hessian + slack, ..near };
            let may_be_allowed = self.open_lanes() & scan.fits::<S, V>(largest.rows, largest.hessian);
            if may_be_allowed.any_true() {
                let allowed = self.allowed(Self::bin(height, end_of_stretch(height, index) - 1), &near);
                survey.peak = allowed.select(survey.peak.max(scan.estimate(simd, &near)), survey.peak);
                survey.last_stretch = index;
                is_doubtful |= may_be_allowed & self.open_lanes() & scan.far_margin(simd, &largest).simd_lt(0.0);
                let surpluses = [stretch.least_surplus.get(simd), stretch.most_surplus.get(simd)];
                let reach = Reach { hessians: [least_hessian, largest.hessian], surpluses };
                stretch.ceiling.set(may_be_allowed.select(ceiling.over(simd, &reach), no_gain));
            } else if self.can_go_on() {
                stretch.ceiling.set(no_gain);
            } else {
                break;
            }
            stretch.far_margin.set(self.far_margin);
        }
        (!is_doubtful.any_true()).then_some(survey)
    }

    #[inline(always)]
    fn weigh_promising(&mut self, bins: &mut Bins, rival_gain: f64, survey: &Survey<V>, stretches: &[Stretch]) {
        self.stay_live |= survey.peak.simd_gt(self.scan.floor * (1.0 + DOUBT));
        let known_gain = survey.peak.reduce_max().max(rival_gain + self.scan.floor);
        let mut bar = self.bar(known_gain);
        for index in 1..survey.last_stretch + 1 {
            if stretches[index].ceiling.get::<S, V>(self.simd).simd_ge(bar).any_true() {
                let end = end_of_stretch(bins.height(), index);
                self.go_to_end_of(&stretches[index - 1]);
                self.weigh(bins, end - STEPS_PER_STRETCH..end);
                bar = self.bar(known_gain);
            }
        }
    }

    /// The gain that would matter in each lane: the best known, or the floor where the lane may yet have to be dropped.
    #[inline(always)]
    fn bar(&self, known_gain: f64) -> V {
        let (floor, highest) = (self.scan.floor, known_gain.max(self.best.gain.reduce_max()));
        let is_gainful = self.stay_live | self.best.gain.simd_gt(floor);
        is_gainful.select(V::splat(self.simd, highest), V::splat(self.simd, floor)) * (1.0 - DOUBT)
    }

    #[inline(always)]
    fn go_to_end_of(&mut self, stretch: &Stretch) {
        (self.near, self.far_margin) = (stretch.near.get(self.simd), stretch.far_margin.get(self.simd));
    }
}

/// The steps that a walk over `height` bins has taken at the end of a stretch.
#[inline(always)]
fn end_of_stretch(height: usize, stretch: usize) -> usize {
    (height - 1) % STEPS_PER_STRETCH + stretch * STEPS_PER_STRETCH
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::histogram::{Line, QUAD_LANES};
    use crate::instructions::with_vectors;
    use crate::scan::Scan;
    use crate::sums::{EPSILON, Sums};
    use crate::{InstructionSet, Lcg};

    /// The stream's low bits soon repeat.
    fn below(random: &mut Lcg, bound: usize) -> usize {
        (random.below(u32::MAX) >> 16) as usize % bound
    }

    fn pick<T: Copy>(random: &mut Lcg, choices: &[T]) -> T {
        choices[below(random, choices.len())]
    }

    /// A leaf's lines for two quads. Its sums are quarters, so that gains tie and sides fall exactly on their limits.
    fn leaf(random: &mut Lcg, height: usize) -> (Scan, Vec<Line>) {
        let (mut lines, mut total) =
            (vec![Line::default(); 2 * height], Sums { gradient: 0.0, hessian: 2.0 * EPSILON });
        let (rows, bias) = (pick(random, &[12, 50, 400]), pick(random, &[0.0, 0.25, 1024.0]));
        let mut add = |random: &mut Lcg, lane: usize, [gradient, hessian]: [f64; 2]| {
            let line = lane / QUAD_LANES * height + below(random, height);
            let cell = &mut lines[line].0[lane % QUAD_LANES];
            *cell = [cell[0] + gradient, cell[1] + hessian];
        };
        for _ in 0..rows {
            let gradient = bias + pick(random, &[-0.5, -0.25, 0.25, 0.5]);
            (0..2 * QUAD_LANES).for_each(|lane| add(random, lane, [gradient, 0.25]));
            total = Sums { gradient: total.gradient + gradient, hessian: total.hessian + 0.25 };
        }
        let residue = pick(random, &[0.0, 1e-12, 1e-12, 0.5]);
        for lane in (0..2 * QUAD_LANES).cycle().take(height) {
            let hessian = pick(random, &[residue, -residue]);
            add(random, lane, [0.0, hessian]);
        }
        let (lambda_l1, lambda_l2) = (pick(random, &[0.0, 0.0, 0.5]), pick(random, &[0.0, 0.0, 3.0]));
        let own_gain = (total.gradient.abs() - lambda_l1).max(0.0).powi(2) / (total.hessian + lambda_l2);
        let scan = Scan {
            total,
            rows: rows.into(),
            rows_per_hessian: f64::from(rows) / total.hessian,
            floor: own_gain + pick(random, &[0.0, 0.0, 2.0]),
            least_rows: pick(random, &[1.0, 5.0]),
            least_hessian: pick(random, &[1e-3, 0.5, 1.25]),
            lambda_l1,
            lambda_l2,
        };
        (scan, lines)
    }

    /// The lanes that stay live, and the gain, lane and threshold of each best split.
    fn outcome<S: Vectors, const RISES: bool>(walk: &Walk<S, S::Widest, RISES>) -> (u8, Vec<(f64, usize, f64)>) {
        let gain = walk.best.gain.reduce_max();
        let best_lanes = (0..S::Widest::LEN).filter(|&lane| walk.best.gain[lane] == gain);
        (walk.gainful_lanes(), best_lanes.map(|lane| (gain, lane, walk.best.threshold[lane])).collect())
    }

    fn compare<S: Vectors, const RISES: bool>(simd: S, seed: i32) {
        let mut random = Lcg::new(seed);
        let (height, lanes) = (pick(&mut random, &[25, 38, 255]), pick(&mut random, &[u8::MAX, 1, 6]));
        let (scan, mut lines) = leaf(&mut random, height);
        let [mut surveyed, mut weighed] = [Walk::<S, S::Widest, RISES>::new(simd, &scan, lanes, None); 2];
        surveyed.run(&mut Bins::new(&mut lines, None, height), 0.0, &mut Vec::new());
        weighed.weigh(&mut Bins::new(&mut lines, None, height), 0..height - 1);
        assert_eq!(outcome(&surveyed), outcome(&weighed), "seed {seed}");
    }

    #[test]
    fn a_survey_finds_what_trying_every_threshold_finds() {
        for instructions in InstructionSet::available() {
            for seed in 0..5000 {
                with_vectors!(instructions, simd => {
                    compare::<_, false>(simd, seed);
                    compare::<_, true>(simd, seed);
                });
            }
        }
    }
}
