//! Samples for which no orthogonal array fits: balanced in each parameter, and as nearly as possible in each pair.
//!
//! Runs are chosen one after another, each to even out those before it, so a longer sample starts with a shorter one.

use std::collections::HashSet;

use crate::Random;

/// Each run is the best of this many attempts.
const ATTEMPTS: usize = 96;

/// How often each level, and each pair of levels, has been used.
pub(super) struct Usage {
    levels: Vec<usize>,
    singles: Vec<Vec<u32>>,
    /// For columns a > b, `pairs[a][b]` is a table with a row for each level of a.
    pairs: Vec<Vec<Vec<u32>>>,
}

impl Usage {
    pub(super) fn new(levels: &[usize]) -> Self {
        let tables = |a: usize| (0..a).map(|b| vec![0; levels[a] * levels[b]]).collect();
        let singles = levels.iter().map(|&count| vec![0; count]).collect();
        Self { levels: levels.to_vec(), singles, pairs: (0..levels.len()).map(tables).collect() }
    }

    pub(super) fn add(&mut self, run: &[usize]) {
        for a in 0..run.len() {
            self.singles[a][run[a]] += 1;
            (0..a).for_each(|b| self.pairs[a][b][run[a] * self.levels[b] + run[b]] += 1);
        }
    }

    /// The uses of the run's levels of two columns together, scaled so that tables of all sizes count alike.
    fn of_pair(&self, run: &[usize], first: usize, second: usize) -> u64 {
        let (a, b) = (first.max(second), first.min(second));
        u64::from(self.pairs[a][b][run[a] * self.levels[b] + run[b]]) * (self.levels[a] * self.levels[b]) as u64
    }

    /// The less, the more a run evens out the sample. Single parameters count before pairs.
    pub(super) fn crowding(&self, run: &[usize]) -> [u64; 2] {
        let singles = (0..run.len()).map(|a| u64::from(self.singles[a][run[a]]) * self.levels[a] as u64);
        let pairs = (0..run.len()).flat_map(|a| (0..a).map(move |b| self.of_pair(run, a, b)));
        [singles.sum(), pairs.sum()]
    }

    /// Takes the columns in a random order, and gives each its least used level that best suits those before it.
    fn propose(&self, random: &mut Random) -> Vec<usize> {
        let mut columns = Vec::from_iter(0..self.levels.len());
        random.shuffle(&mut columns);
        let mut run = vec![0; columns.len()];
        for (settled, &column) in columns.iter().enumerate() {
            let (count, first) = (self.levels[column], random.below(self.levels[column]));
            let crowding = |&level: &usize| {
                run[column] = level;
                let pairs = columns[..settled].iter().map(|&other| self.of_pair(&run, column, other));
                (self.singles[column][level], pairs.sum::<u64>())
            };
            run[column] = (first..first + count).map(|level| level % count).min_by_key(crowding).unwrap_or(0);
        }
        run
    }
}

/// `count` distinct runs. There are more combinations than that.
pub(super) fn runs(levels: &[usize], count: usize) -> Vec<Vec<usize>> {
    let mut random = Random::new(0, "balanced sample");
    let (mut usage, mut taken, mut runs) = (Usage::new(levels), HashSet::new(), Vec::new());
    while runs.len() < count {
        let mut attempts: Vec<_> = (0..ATTEMPTS).map(|_| usage.propose(&mut random)).collect();
        // Where the sample is most of the grid, every run that would keep the balance may be taken already.
        while attempts.iter().all(|run| taken.contains(run)) {
            attempts = (0..ATTEMPTS).map(|_| levels.iter().map(|&count| random.below(count)).collect()).collect();
        }
        let new = attempts.into_iter().filter(|run| !taken.contains(run));
        let Some(run) = new.min_by_key(|run| usage.crowding(run)) else { break };
        usage.add(&run);
        taken.insert(run.clone());
        runs.push(run);
    }
    runs
}

/// Every combination, with the last column varying fastest.
pub(super) fn every_run(levels: &[usize]) -> Vec<Vec<usize>> {
    let extend = |runs: Vec<Vec<usize>>, &count: &usize| {
        runs.iter().flat_map(|run| (0..count).map(move |level| [&run[..], &[level]].concat())).collect()
    };
    levels.iter().fold(vec![Vec::new()], extend)
}
