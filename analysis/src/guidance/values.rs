//! What each parameter's values do around the configuration to use, and so what to do with that parameter.

use super::region::Region;
use super::space::{Gains, Space};
use crate::stats::mean;
use crate::tuning::over_datasets;
use crate::{Edge, Estimate, Handling, NEGLIGIBLE, Part, Setting, Values};

pub struct Surroundings<'a> {
    pub part: &'a Part,
    pub space: &'a Space,
    /// By dataset.
    pub each: &'a [Gains],
    pub region: &'a Region,
}

impl Surroundings<'_> {
    pub fn values(&self, parameter: usize, is_worth_tuning: bool) -> Values {
        let (scale, span, chosen) =
            (&self.space.scales[parameter], &self.region.spans[parameter], self.centre()[parameter]);
        let steps: Vec<_> = (0..scale.steps.len()).filter(|&step| step == chosen || scale.is_tried(step)).collect();
        let index = |step: usize| steps.partition_point(|&listed| listed < step);
        let setting = |&step: &usize| Setting {
            value: scale.steps[step].value.clone(),
            gain: self.estimate(|gains| self.gain_with(gains, &[(parameter, step)])),
        };
        let handling = match is_worth_tuning {
            true => Handling::Tune,
            false if span.contains(&scale.default) && !self.is_clearly_better(parameter, chosen, scale.default) => {
                Handling::Leave
            }
            false => Handling::Set,
        };
        Values {
            handling,
            settings: steps.iter().map(setting).collect(),
            chosen: index(chosen),
            safe: index(*span.start())..=index(*span.end()),
            edge: self.edge(parameter, &steps),
        }
    }

    /// `values` is by parameter.
    pub fn gain_from_leaving(&self, values: &[Values]) -> f64 {
        let left = (0..values.len()).filter(|&parameter| values[parameter].handling == Handling::Leave);
        let defaults: Vec<_> = left.map(|parameter| (parameter, self.space.scales[parameter].default)).collect();
        let change = |gains| Some(self.gain_with(gains, &defaults)? - self.gain_with(gains, &[])?);
        mean(self.each.iter().filter_map(change)).unwrap_or(0.0)
    }

    fn centre(&self) -> &[usize] {
        self.space.point(self.region.centre)
    }

    /// Of the configuration to use, with some parameters moved to other steps.
    fn gain_with(&self, gains: &Gains, moves: &[(usize, usize)]) -> Option<f64> {
        let mut point = self.centre().to_vec();
        moves.iter().for_each(|&(parameter, step)| point[parameter] = step);
        self.space.gain_at(gains, self.region.centre, &point)
    }

    fn estimate(&self, of: impl Fn(&Gains) -> Option<f64>) -> Option<Estimate> {
        over_datasets(self.each.iter().filter_map(of).map(|gain| Estimate::alone(gain, None)), self.part.seed)
    }

    /// Whether one step beats another by more than chance, and by enough to matter.
    fn is_clearly_better(&self, parameter: usize, step: usize, other: usize) -> bool {
        let at = |gains: &Gains, step| self.gain_with(gains, &[(parameter, step)]);
        let whole = mean(self.each.iter().filter_map(|gains| self.gain_with(gains, &[]))).unwrap_or(0.0);
        self.estimate(|gains| Some(at(gains, step)? - at(gains, other)?)).is_some_and(|lead| {
            // One dataset has no interval, and then only a gain says what is large.
            lead.value > NEGLIGIBLE * whole && lead.interval.map_or(whole > 0.0, |interval| interval.low > 0.0)
        })
    }

    fn edge(&self, parameter: usize, steps: &[usize]) -> Option<Edge> {
        let (&[lowest, second, ..], &[.., second_last, highest]) = (steps, steps) else { return None };
        let is_rising = |&(edge, end, neighbour): &(Edge, usize, usize)| {
            let value = self.space.scales[parameter].steps[end].value.as_ref();
            self.region.spans[parameter].contains(&end)
                && value.is_some_and(|value| self.part.has_values_beyond(parameter, value, edge))
                && self.is_clearly_better(parameter, end, neighbour)
        };
        let ends = [(Edge::Lowest, lowest, second), (Edge::Highest, highest, second_last)];
        ends.into_iter().find(is_rising).map(|(edge, ..)| edge)
    }
}
