//! The runs of a sampled design.

use std::collections::HashSet;

use coppice_learner::Learner;
use serde::{Deserialize, Serialize};

use super::nodes::combinations;
use super::{array, balance};
use crate::{Axis, Random};

/// The runs travel with the study, in one message.
pub const MOST_RUNS: usize = 16_384;

/// The runs that every dataset gets from the node of all parameters. A study stores them, so that it keeps its
/// results if a later release draws otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The parameters that are sampled, in alphabetical order.
    pub parameters: Vec<String>,
    /// For each run, the position of each parameter's value. They are sorted and distinct.
    pub runs: Vec<Vec<usize>>,
}

fn sampled<'a>(learner: &Learner, axes: &'a [Axis]) -> impl Iterator<Item = &'a Axis> {
    axes.iter().filter(|axis| learner.is_sampled(&axis.name))
}

impl Sample {
    /// An orthogonal array where one fits, and otherwise a balanced sample. If there are no more than `runs`
    /// combinations, it takes them all.
    pub fn draw(learner: &Learner, axes: &[Axis], runs: usize, seed: u64) -> Self {
        let levels: Vec<_> = sampled(learner, axes).map(|axis| axis.values.len()).collect();
        let mut random = Random::new(seed, "sample");
        let mut columns = Vec::from_iter(0..levels.len());
        random.shuffle(&mut columns);
        let shuffled_levels: Vec<_> = columns.iter().map(|&column| levels[column]).collect();
        let mut relabelled: Vec<_> = levels.iter().map(|&count| Vec::from_iter(0..count)).collect();
        relabelled.iter_mut().for_each(|positions| random.shuffle(positions));

        let drawn = if levels.len() < 2 || combinations(sampled(learner, axes)) <= runs as u128 {
            balance::every_run(&shuffled_levels)
        } else {
            let is_distinct = |runs: &Vec<Vec<usize>>| runs.iter().collect::<HashSet<_>>().len() == runs.len();
            let array = array::runs(&shuffled_levels, runs).filter(is_distinct);
            array.unwrap_or_else(|| balance::runs(&shuffled_levels, runs))
        };
        let place = |run: Vec<usize>| {
            let mut positions = vec![0; levels.len()];
            columns.iter().zip(run).for_each(|(&column, level)| positions[column] = relabelled[column][level]);
            positions
        };
        let mut runs: Vec<_> = drawn.into_iter().map(place).collect();
        runs.sort();
        Self { parameters: sampled(learner, axes).map(|axis| axis.name.clone()).collect(), runs }
    }

    /// The fewest runs that leave as much for judging the main effects as estimating them takes.
    pub fn fewest_runs(learner: &Learner, axes: &[Axis]) -> usize {
        let estimates = 1 + sampled(learner, axes).map(|axis| axis.values.len().saturating_sub(1)).sum::<usize>();
        combinations(sampled(learner, axes)).min(2 * estimates as u128) as usize
    }

    /// Whether a sample from outside this process is one of these axes.
    pub(crate) fn fits(&self, learner: &Learner, axes: &[Axis]) -> bool {
        let is_inside = |run: &Vec<usize>| {
            run.len() == self.parameters.len()
                && run.iter().zip(sampled(learner, axes)).all(|(&position, axis)| position < axis.values.len())
        };
        sampled(learner, axes).map(|axis| &axis.name).eq(&self.parameters)
            && (1..=MOST_RUNS).contains(&self.runs.len())
            && self.runs.is_sorted_by(|a, b| a < b)
            && self.runs.iter().all(is_inside)
    }
}
