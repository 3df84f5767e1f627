//! The values to use: a box around one configuration, in which every configuration is nearly as good.
//!
//! Parameters act together: a high rate is good with few trees and ruinous with many. So ranges cannot be found one at
//! a time. The box starts as the one configuration, and widens by one value of one parameter at a time, each time where
//! that costs least, for as long as all that it then holds is good enough.

use std::ops::RangeInclusive;

use super::space::{Gains, Space};
use crate::stats::least;

/// How good a configuration must be to join the box.
#[derive(Clone, Copy)]
pub enum Standard {
    /// It keeps this share of the centre's gain.
    Keeps(f64),
    /// It has the centre's very gain, as where a parameter does nothing.
    Equal,
}

#[derive(Clone)]
pub struct Region {
    /// The candidate that it grew from. Its gain is not negative.
    pub centre: usize,
    /// By parameter: steps.
    pub spans: Vec<RangeInclusive<usize>>,
}

impl Region {
    pub fn grow(space: &Space, gains: &Gains, centre: usize, standard: Standard) -> Self {
        let gain = gains.by_candidate[centre];
        let allowed = match standard {
            Standard::Keeps(share) => share * gain..=f64::INFINITY,
            Standard::Equal => gain..=gain,
        };
        let mut region = Self { centre, spans: space.point(centre).iter().map(|&step| step..=step).collect() };
        // A side that has failed once would fail again, since the box only grows.
        let mut open: Vec<_> =
            (0..space.scales.len()).flat_map(|parameter| [(parameter, false), (parameter, true)]).collect();
        loop {
            let mut widenings = Vec::new();
            open.retain(|&(parameter, upwards)| {
                let widening = region.next_steps(space, gains, parameter, upwards).and_then(|steps| {
                    let mut added = region.clone();
                    added.spans[parameter] = steps.clone();
                    Some((parameter, steps, added.least_gain_within(space, gains, &allowed)?))
                });
                widening.map(|widening| widenings.push(widening)).is_some()
            });
            let Some((parameter, steps, _)) = least(widenings, |&(_, _, gain)| -gain) else { return region };
            let span = &mut region.spans[parameter];
            *span = *span.start().min(steps.start())..=*span.end().max(steps.end());
        }
    }

    /// The steps beyond one side, up to the next that can be judged.
    fn next_steps(
        &self,
        space: &Space,
        gains: &Gains,
        parameter: usize,
        upwards: bool,
    ) -> Option<RangeInclusive<usize>> {
        let (scale, (low, high)) = (&space.scales[parameter], self.spans[parameter].clone().into_inner());
        let can_judge = |&step: &usize| {
            let has_effect = !gains.is_fitted() || gains.effect(parameter, step).is_some();
            scale.steps[step].value.is_some() && has_effect
        };
        let can_end = |step: &usize| scale.is_tried(*step) && can_judge(step);
        Some(space.point(self.centre)[parameter]).filter(can_judge)?;
        match upwards {
            true => Some(high + 1..=(high + 1..scale.steps.len()).find(can_end)?),
            false => Some((0..low).rfind(can_end)?..=low - 1),
        }
    }

    /// The least gain in the box, trained or fitted; `None` if it has none, or one that is not allowed.
    fn least_gain_within(&self, space: &Space, gains: &Gains, allowed: &RangeInclusive<f64>) -> Option<f64> {
        let fitted = gains.is_fitted().then(|| gains.by_candidate[self.centre] - self.fitted_risk(space, gains));
        let all = fitted.into_iter().chain(self.trained(space).map(|candidate| gains.by_candidate[candidate]));
        all.map(|gain| allowed.contains(&gain).then_some(gain))
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .reduce(f64::min)
    }

    /// How far the effects could move the gain from the centre's. An effect is a mean over the whole grid, and may have
    /// the other sign near the centre, so one that promises a gain counts as a risk too. That mean also hides
    /// a value's harm wherever other parameters hold the model back, so its effect beside the defaults is added.
    fn fitted_risk(&self, space: &Space, gains: &Gains) -> f64 {
        let risk = |(parameter, &centre): (usize, &usize)| {
            let shift = |step: usize| {
                let fitted: f64 = gains.effect(parameter, step)? - gains.effect(parameter, centre)?;
                let alone = space.gain_alone(gains, parameter, step).zip(space.gain_alone(gains, parameter, centre));
                Some(fitted.abs() + alone.map_or(0.0, |(moved, kept)| (moved - kept).abs()))
            };
            self.spans[parameter].clone().filter_map(shift).fold(0.0, f64::max)
        };
        space.point(self.centre).iter().enumerate().map(risk).sum()
    }

    pub fn trained<'a>(&'a self, space: &'a Space) -> impl Iterator<Item = usize> + 'a {
        let is_inside = |point: &[usize]| self.spans.iter().zip(point).all(|(span, step)| span.contains(step));
        space.candidates().filter(move |&candidate| is_inside(space.point(candidate)))
    }

    /// The point whose fitted gain is least.
    fn weakest_corner(&self, gains: &Gains) -> Vec<usize> {
        let step = |(parameter, span): (usize, &RangeInclusive<usize>)| {
            let effects = span.clone().filter_map(|step| Some((step, gains.effect(parameter, step)?)));
            least(effects, |&(_, effect)| effect).map_or(*span.start(), |(step, _)| step)
        };
        self.spans.iter().enumerate().map(step).collect()
    }

    /// What the box's weakest configurations by `choosing` gain by `scoring`: the trained one, and the fitted one.
    pub fn weakest_gains(&self, space: &Space, choosing: &Gains, scoring: &Gains) -> [Option<f64>; 2] {
        let trained = least(self.trained(space), |&candidate| choosing.by_candidate[candidate]);
        let corner = choosing.is_fitted().then(|| self.weakest_corner(choosing));
        [
            trained.map(|candidate| scoring.by_candidate[candidate]),
            corner.and_then(|corner| space.fitted_gain(scoring, self.centre, &corner)),
        ]
    }
}
