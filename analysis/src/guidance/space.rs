//! Every trained configuration as a point, with one coordinate for each parameter, and what each point gains.

use std::collections::HashMap;

use coppice_study::{Rows, Value};

use crate::ingest::axis::order_of;
use crate::portfolio::pool::{Member, Pool};
use crate::stats::mean;
use crate::{DatasetResults, Layout, Part};

/// One value of a parameter.
#[derive(Clone)]
pub struct Step {
    /// `None` for a default that is not known.
    pub value: Option<Value>,
    /// Its place among the studied values.
    pub position: Option<usize>,
}

/// All the values that a parameter has in any configuration, ascending.
pub struct Scale {
    pub steps: Vec<Step>,
    pub default: usize,
}

pub struct Space {
    pub scales: Vec<Scale>,
    /// By candidate and parameter: a step.
    points: Vec<Vec<usize>>,
    candidate_at: HashMap<Vec<usize>, usize>,
    /// By parameter and step: the candidate that sets nothing else.
    set_alone: HashMap<(usize, usize), usize>,
}

/// Comparable gains over `defaults`, on some rows of one dataset or as the mean of several.
pub struct Gains {
    pub by_candidate: Vec<f64>,
    /// By parameter and step: its fitted effect. Empty where every combination was trained.
    pub effects: Vec<Vec<Option<f64>>>,
}

impl Scale {
    /// Whether a step was tried for its own sake, and did not just follow from another parameter's value.
    pub fn is_tried(&self, step: usize) -> bool {
        step == self.default || self.steps[step].position.is_some()
    }
}

impl Space {
    /// The values are those in effect on `results`, as `results.csv` has them: a parameter outside a node is at its
    /// default, unless its value follows from another's.
    pub fn new(part: &Part, pool: &Pool, results: &DatasetResults) -> Self {
        let defaults = part.values_in_effect(results, &[]);
        let alone = |parameter: usize| {
            let positions = 0..results.axes[parameter].values.len();
            Vec::from_iter(positions.map(|position| part.values_in_effect(results, &[(parameter, position)])))
        };
        // By parameter and position: every parameter's value when only that one is set.
        let when_set: Vec<_> = (0..part.parameters.len()).map(alone).collect();
        let scale = |parameter: usize| {
            let all = when_set.iter().flatten().chain([&defaults]).map(|values| values[parameter].clone());
            Self::scale(&part.parameters[parameter], all, &results.axes[parameter].values, &defaults[parameter])
        };
        let scales: Vec<_> = (0..part.parameters.len()).map(scale).collect();
        let steps_of = |values: &Vec<Option<Value>>| {
            let step = |(parameter, scale): (usize, &Scale)| {
                let is_same =
                    |step: &Step| compare(&part.parameters[parameter], &step.value, &values[parameter]).is_eq();
                scale.steps.iter().position(is_same).unwrap_or(scale.default)
            };
            Vec::from_iter(scales.iter().enumerate().map(step))
        };
        let when_set: Vec<Vec<_>> = when_set.iter().map(|all| all.iter().map(steps_of).collect()).collect();
        let point = |&(node, positions): &(usize, &[usize])| {
            let set = || part.nodes[node].parameters.iter().zip(positions);
            let coordinate = |(parameter, scale): (usize, &Scale)| {
                let step_with = |(&other, &position): (&usize, &usize)| when_set[other][position][parameter];
                let own = set().find(|&(&other, _)| other == parameter).map(step_with);
                own.or_else(|| set().map(step_with).find(|&step| step != scale.default)).unwrap_or(scale.default)
            };
            Vec::from_iter(scales.iter().enumerate().map(coordinate))
        };
        let points: Vec<_> = pool.candidates.iter().map(point).collect();
        let mut set_alone = HashMap::new();
        for (candidate, &(node, _)) in pool.candidates.iter().enumerate() {
            if let [only] = part.nodes[node].parameters[..] {
                set_alone.insert((only, points[candidate][only]), candidate);
            }
        }
        Self { candidate_at: points.iter().cloned().zip(0..).collect(), set_alone, scales, points }
    }

    fn scale(
        name: &str,
        all: impl Iterator<Item = Option<Value>>,
        studied: &[Value],
        default: &Option<Value>,
    ) -> Scale {
        let mut values: Vec<_> = all.collect();
        values.sort_by(|a, b| compare(name, a, b));
        values.dedup_by(|a, b| compare(name, a, b).is_eq());
        let step = |value: Option<Value>| Step {
            position: studied
                .iter()
                .position(|known| value.as_ref().is_some_and(|value| order_of(name, known, value).is_eq())),
            value,
        };
        let default = values.partition_point(|value| compare(name, value, default).is_lt());
        Scale { steps: values.into_iter().map(step).collect(), default }
    }

    pub fn point(&self, candidate: usize) -> &[usize] {
        &self.points[candidate]
    }

    pub fn candidates(&self) -> std::ops::Range<usize> {
        0..self.points.len()
    }

    /// `None` if some candidate has no score on these rows. The effects are always those of all the test rows.
    pub fn gains(&self, part: &Part, pool: &Pool, member: &Member, rows: Rows) -> Option<Gains> {
        let (measure, results) = (&part.metrics[pool.metric], member.results);
        let defaults = results.grids[0].at(&[], pool.metric, Rows::Test)?;
        let effects = |(parameter, scale): (usize, &Scale)| {
            let effect = |(index, step): (usize, &Step)| match step.position {
                Some(position) => {
                    let grid = part.effects(results, part.node_of(&[parameter])?);
                    let score = grid.at(&[position], pool.metric, Rows::Test)?;
                    Some((measure.loss(defaults) - measure.loss(score)) / measure.unit(defaults))
                }
                // A sample's effects are means over its runs, none of which has this default.
                None => (index == scale.default && matches!(part.layout, Layout::Capped { .. })).then_some(0.0),
            };
            scale.steps.iter().enumerate().map(effect).collect()
        };
        let fitted = self.scales.iter().enumerate().filter(|_| part.layout != Layout::Complete);
        Some(Gains { by_candidate: pool.gains(member, rows)?, effects: fitted.map(effects).collect() })
    }

    /// The gain of one parameter's step, with the others at their defaults.
    pub fn gain_alone(&self, gains: &Gains, parameter: usize, step: usize) -> Option<f64> {
        self.set_alone.get(&(parameter, step)).map(|&candidate| gains.by_candidate[candidate])
    }

    /// The gain at a point: its own if it was trained, and otherwise the fitted one.
    pub fn gain_at(&self, gains: &Gains, centre: usize, point: &[usize]) -> Option<f64> {
        let trained = if point == self.point(centre) { Some(&centre) } else { self.candidate_at.get(point) };
        trained.map(|&candidate| gains.by_candidate[candidate]).or_else(|| self.fitted_gain(gains, centre, point))
    }

    /// The gain of `centre`, moved by the effect of each step in which the point differs from it.
    pub fn fitted_gain(&self, gains: &Gains, centre: usize, point: &[usize]) -> Option<f64> {
        let change = |(parameter, (&from, &to)): (usize, (&usize, &usize))| match from == to {
            true => Some(0.0),
            false => Some(gains.effect(parameter, to)? - gains.effect(parameter, from)?),
        };
        let changes: Option<f64> = self.point(centre).iter().zip(point).enumerate().map(change).sum();
        Some(gains.by_candidate[centre] + changes?)
    }
}

/// An unknown default comes last.
fn compare(name: &str, a: &Option<Value>, b: &Option<Value>) -> std::cmp::Ordering {
    a.as_ref().zip(b.as_ref()).map_or(a.is_none().cmp(&b.is_none()), |(a, b)| order_of(name, a, b))
}

impl Gains {
    /// `all` is not empty. An effect that some of them lack is the mean of the rest.
    pub fn mean(all: &[&Self]) -> Self {
        let mut by_candidate = vec![0.0; all[0].by_candidate.len()];
        for gains in all {
            by_candidate.iter_mut().zip(&gains.by_candidate).for_each(|(sum, gain)| *sum += gain / all.len() as f64);
        }
        let effects = |(parameter, steps): (usize, &Vec<_>)| {
            (0..steps.len()).map(|step| mean(all.iter().filter_map(|gains| gains.effect(parameter, step)))).collect()
        };
        Self { by_candidate, effects: all[0].effects.iter().enumerate().map(effects).collect() }
    }

    pub fn is_fitted(&self) -> bool {
        !self.effects.is_empty()
    }

    pub fn effect(&self, parameter: usize, step: usize) -> Option<f64> {
        self.effects.get(parameter)?[step]
    }
}
