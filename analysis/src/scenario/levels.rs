//! A scenario's design: which datasets take part, their deltas, and the levels that those fall on.

use std::collections::{BTreeMap, HashMap};

use coppice_study::file::Levels;
use coppice_study::{Axis, Rows, Value};

use crate::ingest::axis::{order, order_of};
use crate::stats::least;
use crate::{DatasetResults, Grid, Part, Scenario, Series, Spread, Step, text};

/// A relative delta is undefined where the baseline's loss is no more than this.
const NO_LOSS: f64 = 1e-50;

/// One dataset's share of a scenario.
struct Member<'a> {
    dataset: usize,
    results: &'a DatasetResults,
    grid: &'a Grid,
    baseline: usize,
    /// What its deltas were divided by.
    unit: f64,
    /// Cell and delta.
    deltas: Vec<(usize, f64)>,
}

/// A level, before the model is fitted.
pub struct Treatment {
    pub steps: Vec<usize>,
    pub spread: Option<Spread>,
}

impl Member<'_> {
    fn spread(&self, cell: usize, metric: usize) -> Option<Spread> {
        let score = |cell, replicate| self.grid.replicate(cell, metric, Rows::Test, replicate).unwrap_or(f64::NAN);
        self.results
            .replicates
            .spread(|replicate| (score(cell, replicate) - score(self.baseline, replicate)) / self.unit)
    }
}

/// Fills in `axes`, `series` and the notes on absent datasets. Returns the levels, in the thesis's order.
pub fn design(part: &Part, scenario: &mut Scenario, levels: Levels) -> Vec<Treatment> {
    let members = members(part, scenario);
    let parameters = &part.nodes[scenario.node].parameters;
    // By parameter, member and position.
    let mut steps = Vec::new();
    for (offset, &parameter) in parameters.iter().enumerate() {
        let used = members.iter().map(|member| {
            let axis = &member.results.axes[parameter];
            let mut used = vec![false; axis.values.len()];
            member.deltas.iter().for_each(|&(cell, _)| used[member.grid.positions(cell)[offset]] = true);
            (axis, used)
        });
        let (axis, by_member) = shared_steps(&used.collect::<Vec<_>>(), levels);
        scenario.axes.push(axis);
        steps.push(by_member);
    }

    let (mut numbers, mut key) = (HashMap::<Vec<usize>, usize>::new(), Vec::new());
    // By the number of a level, the spread of each dataset that has it.
    let mut spreads: Vec<Vec<Option<Spread>>> = Vec::new();
    let is_replicated = members.iter().any(|member| !member.results.replicates.splits.is_empty());
    for (index, member) in members.into_iter().enumerate() {
        let mut number = |cell: usize| {
            key.clear();
            let positions = member.grid.positions(cell);
            key.extend(positions.iter().zip(&steps).map(|(&position, steps)| steps[index][position]));
            let next = numbers.len();
            numbers.get(&key).copied().unwrap_or_else(|| *numbers.entry(key.clone()).or_insert(next))
        };
        let deltas: Vec<_> = member.deltas.iter().map(|&(cell, delta)| (number(cell), delta)).collect();
        for (&(cell, _), &(level, _)) in member.deltas.iter().zip(&deltas).filter(|_| is_replicated) {
            spreads.resize(spreads.len().max(level + 1), Vec::new());
            spreads[level].push(member.spread(cell, scenario.metric));
        }
        scenario.series.push(Series { dataset: member.dataset, baseline: number(member.baseline), deltas });
    }

    // Section 5.3.2 of the thesis: by the mean of the parameters' ranks, and on a tie by the first parameter.
    let mut ordered = Vec::from_iter(numbers);
    ordered.sort_by(|(a, _), (b, _)| (a.iter().sum::<usize>(), a).cmp(&(b.iter().sum(), b)));
    let mut level_of = vec![0; ordered.len()];
    ordered.iter().enumerate().for_each(|(level, &(_, number))| level_of[number] = level);
    for series in &mut scenario.series {
        series.baseline = level_of[series.baseline];
        series.deltas.iter_mut().for_each(|(level, _)| *level = level_of[*level]);
        series.deltas.sort_unstable_by_key(|&(level, _)| level);
    }
    let spread = |number: usize| Spread::of_mean(spreads.get(number)?.iter().copied());
    ordered.into_iter().map(|(steps, number)| Treatment { steps, spread: spread(number) }).collect()
}

fn members<'a>(part: &'a Part, scenario: &mut Scenario) -> Vec<Member<'a>> {
    let (metric, relative) = (scenario.metric, part.metrics[scenario.metric].relative);
    let (mut members, mut absent) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for &dataset in &part.groups[scenario.group].datasets {
        let results = &part.datasets[dataset];
        let grid = part.effects(results, scenario.node);
        let positions: Vec<_> =
            part.nodes[scenario.node].parameters.iter().map(|&parameter| results.baseline[parameter]).collect();
        // A sample seldom has the very configuration, so there the nearest run stands in.
        let distance =
            |&cell: &usize| grid.positions(cell).iter().zip(&positions).map(|(a, b)| a.abs_diff(*b) as f64).sum();
        let cell =
            if part.is_sampled(scenario.node) { least(0..grid.cells(), distance) } else { grid.find(&positions) };
        let found = cell.and_then(|cell| Some((cell, grid.score(cell, metric, Rows::Test)?)));
        match found {
            None => absent.entry("for lack of a baseline").or_default().push(&results.name),
            Some((_, base)) if relative && base <= NO_LOSS => {
                absent.entry("because the baseline's error is 0").or_default().push(&results.name);
            }
            Some((baseline, base)) => {
                let unit = if relative { base } else { 1.0 };
                let deltas = grid.scored(metric, Rows::Test).map(|(cell, score)| (cell, (score - base) / unit));
                members.push(Member { dataset, results, grid, baseline, unit, deltas: deltas.collect() });
            }
        }
    }
    scenario.notes.extend(absent.into_iter().map(|(why, names)| format!("left out {why}: {}", text::list(names))));
    members
}

/// One parameter's steps, and for each dataset the step of each position that it uses.
fn shared_steps(members: &[(&Axis, Vec<bool>)], levels: Levels) -> (Vec<Step>, Vec<Vec<usize>>) {
    let mut uses = Vec::new();
    for (member, (_, used)) in members.iter().enumerate() {
        uses.extend((0..used.len()).filter(|&position| used[position]).map(|position| (member, position)));
    }
    let value = |&(member, position): &(usize, usize)| &members[member].0.values[position];
    let compare = |a: &(usize, usize), b: &(usize, usize)| match levels {
        Levels::Position => a.1.cmp(&b.1),
        Levels::Value => order_of(&members[a.0].0.name, value(a), value(b)),
    };
    uses.sort_by(compare);
    let mut by_member: Vec<_> = members.iter().map(|(_, used)| vec![0; used.len()]).collect();
    let mut steps = Vec::new();
    for same in uses.chunk_by(|a, b| compare(a, b).is_eq()) {
        same.iter().for_each(|&(member, position)| by_member[member][position] = steps.len());
        steps.push(step(&same.iter().map(|&(member, position)| (members[member].0, position)).collect::<Vec<_>>()));
    }
    (steps, by_member)
}

/// The step that these positions make together. There is at least one.
pub fn step(uses: &[(&Axis, usize)]) -> Step {
    let (first, position) = uses[0];
    let values = || uses.iter().map(|&(axis, position)| &axis.values[position]);
    let end = |found: Option<&Value>| found.unwrap_or(&first.values[position]).clone();
    let (low, high) = (end(values().min_by(|a, b| order(a, b))), end(values().max_by(|a, b| order(a, b))));
    if order(&low, &high).is_eq() {
        return Step { label: text::value(&low), short: text::value(&low), low, high };
    }
    let short = first.rules.get(position).cloned().unwrap_or_else(|| format!("value {}", position + 1));
    Step { label: format!("{short}: {} to {}", text::value(&low), text::value(&high)), short, low, high }
}
