//! The candidates that are yet to be tried, and how those that were did.

use std::collections::{BTreeMap, HashSet};

use coppice_learner::Learner;
use coppice_study::{Metric, Params, Random, Task, Value};

use crate::trial::Tried;

/// The chance that a variation draws a parameter anew.
const CHANGE: f64 = 0.35;
/// So many draws in a row that give nothing new show that the ranges are used up.
const DRAWS: usize = 200;

pub struct Queue {
    pub candidates: Vec<Params>,
    pub tried: BTreeMap<usize, Tried>,
    task: Task,
    next: usize,
    /// The runs that have been handed out.
    taken: HashSet<String>,
    ranges: Vec<(String, Vec<String>)>,
    random: Random,
}

impl Queue {
    pub fn new(task: Task, candidates: Vec<Params>, ranges: Vec<(String, Vec<String>)>, seed: u64) -> Self {
        let random = Random::new(seed, "variations");
        Self { candidates, tried: BTreeMap::new(), task, next: 0, taken: HashSet::new(), ranges, random }
    }

    fn is_new(&self, candidate: &Params) -> bool {
        !self.taken.contains(&Learner::Lightgbm.run_and_trees(candidate, self.task).0.to_string())
    }

    /// The next candidate that is a run of its own. After the plan's, they are variations of `parent`, up to `most`.
    pub fn take(&mut self, parent: &Params, most: usize) -> Option<(usize, Params)> {
        self.next += self.candidates[self.next..].iter().take_while(|candidate| !self.is_new(candidate)).count();
        if self.next == self.candidates.len() {
            let variation = (self.taken.len() < most).then(|| self.variation(parent))??;
            self.candidates.push(variation);
        }
        let (index, candidate) = (self.next, self.candidates[self.next].clone());
        self.next += 1;
        self.taken.insert(Learner::Lightgbm.run_and_trees(&candidate, self.task).0.to_string());
        Some((index, candidate))
    }

    fn variation(&mut self, parent: &Params) -> Option<Params> {
        (0..DRAWS).find_map(|_| {
            let mut variation = parent.clone();
            for (name, values) in &self.ranges {
                if let Some(value) = values.get(self.random.below(values.len()))
                    && self.random.unit() < CHANGE
                {
                    variation.set(name, Value::from_text(value));
                }
            }
            self.is_new(&variation).then_some(variation)
        })
    }

    /// The best first.
    pub fn ranking(&self, metric: Metric) -> Vec<usize> {
        let loss = |index: &usize| self.tried[index].trial.scores.loss(metric);
        let mut ranking = Vec::from_iter(self.tried.keys().copied());
        ranking.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
        ranking
    }
}
