//! A small boosted model, to measure how much a split at random flatters. The grower trains it on squared error, which
//! gives the same bits on every machine.

use coppice_grower::{Booster, InstructionSet, Limits, Missing, Objective, Seeds, Settings, Table, Targets};
use coppice_study::file::Preparation;
use coppice_study::{Part, Random};

use crate::examples::{Examples, Outcome};
use crate::recipe::{self, Extra, Layout, Training};

const MOST_ROWS: usize = 6000;
const MOST_OUTCOMES: usize = 3;
const FOLDS: usize = 3;
const BINS: usize = 63;
const ROUNDS: usize = 40;
const LIMITS: Limits = Limits { leaves: 16, depth: u32::MAX };
const SETTINGS: Settings = Settings {
    objective: Objective::Regression,
    learning_rate: 0.15,
    min_data_in_leaf: 5,
    min_sum_hessian_in_leaf: 1e-3,
    min_gain_to_split: 0.0,
    lambda_l1: 0.0,
    lambda_l2: 5.0,
    feature_fraction: 1.0,
    bagging: None,
    extra_trees: false,
    seeds: Seeds { bagging: 0, feature_fraction: 0, extra_trees: 0 },
};
/// A random split flatters if it hides this share of the squared error, or makes up this share of what is explained.
const HIDDEN_ERROR: f64 = 0.15;
const FALSE_GAIN: f64 = 0.25;
const STANDARD_ERRORS: f64 = 3.0;

pub struct Probe<'a> {
    pub examples: &'a Examples,
    pub copies: Option<&'a [u32]>,
}

/// Training rows and test rows.
type Fold = (Vec<u32>, Vec<u32>);

impl Probe<'_> {
    /// The share of the squared error on new groups that a random split hides, if it flatters.
    pub fn flattery_of_groups(&self, units: &[u32]) -> Option<f64> {
        let mut rows = self.shuffled(Some(units), "groups");
        // Whole groups, so that they keep their sizes; but enough of them to hold some out.
        let groups = rows.chunk_by(|&a, &b| units[a as usize] == units[b as usize]);
        rows = groups.flat_map(|group| group.iter().step_by(group.len().div_ceil(MOST_ROWS / 30))).copied().collect();
        rows.truncate(MOST_ROWS);
        self.flattery(&rows, &dealt(&rows, Some(units)), Some(units))
    }

    /// The same for later rows.
    pub fn flattery_of_drift(&self, times: &[f64]) -> Option<f64> {
        let mut rows = self.shuffled(self.copies, "times");
        rows.truncate(MOST_ROWS);
        rows.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
        let start = |fold: usize| match rows.get(rows.len() * (FOLDS + fold) / (2 * FOLDS)) {
            Some(&first) => rows.partition_point(|&row| times[row as usize] < times[first as usize]),
            None => rows.len(),
        };
        let fold = |fold: usize| (rows[..start(fold)].to_vec(), rows[start(fold)..start(fold + 1)].to_vec());
        self.flattery(&rows, &Vec::from_iter((0..FOLDS).map(fold)), self.copies)
    }

    /// All rows, with each unit's together.
    fn shuffled(&self, units: Option<&[u32]>, purpose: &str) -> Vec<u32> {
        let mut rows = Vec::from_iter(0..self.examples.rows() as u32);
        let mut turns = rows.clone();
        Random::new(0, purpose).shuffle(&mut turns);
        rows.sort_by_key(|&row| turns[units.map_or(row, |units| units[row as usize]) as usize]);
        rows
    }

    fn flattery(&self, rows: &[u32], cautious: &[Fold], units: Option<&[u32]>) -> Option<f64> {
        let label = |&row: &u32| self.examples.labels[row as usize];
        let varies = |rows: &[u32]| rows.iter().any(|row| label(row) != label(&rows[0]));
        let cautious = Vec::from_iter(cautious.iter().filter(|(train, test)| varies(train) && varies(test)).cloned());
        if cautious.len() < 2 {
            return None;
        }
        let mut is_sampled = vec![false; self.examples.rows()];
        rows.iter().for_each(|&row| is_sampled[row as usize] = true);
        let mut mixed = self.shuffled(self.copies, "at random");
        mixed.retain(|&row| is_sampled[row as usize]);
        let at_random = self.errors(&dealt(&mixed, self.copies), self.copies)?;
        let held_out = self.errors(&cautious, units)?;

        let tested = Vec::from_iter(cautious.iter().flat_map(|(_, test)| test).map(|&row| row as usize));
        let mean =
            |of_row: &dyn Fn(usize) -> f64| tested.iter().map(|&row| of_row(row)).sum::<f64>() / tested.len() as f64;
        let variance = |of_row: &dyn Fn(usize) -> f64| {
            let centre = mean(of_row);
            mean(&|row| (of_row(row) - centre) * (of_row(row) - centre))
        };
        let gap_at = |row: usize| held_out[row] - at_random[row];
        let (gap, error) = (mean(&gap_at), mean(&|row| held_out[row]));
        let of_outcome = |outcome: Outcome| variance(&|row| outcome.of(self.examples.labels[row]));
        let explained = self.examples.outcomes(MOST_OUTCOMES).into_iter().map(of_outcome).sum::<f64>() - (error - gap);
        let is_clear = gap > STANDARD_ERRORS * (variance(&gap_at) / tested.len() as f64).sqrt();
        let is_large = gap >= HIDDEN_ERROR * error || (explained > 0.0 && gap >= FALSE_GAIN * explained);
        (is_clear && is_large).then_some(gap / error)
    }

    /// Each test row's squared error, by its row. `None` if the grower declines.
    fn errors(&self, folds: &[Fold], units: Option<&[u32]>) -> Option<Vec<f64>> {
        let layout = Layout::widest(self.examples).with(|extra| matches!(extra, Extra::Means | Extra::Calendar));
        let mut errors = vec![0.0; self.examples.rows()];
        for (train_rows, test_rows) in folds.iter().filter(|(train, test)| !train.is_empty() && !test.is_empty()) {
            let training = Training::new(self.examples, train_rows, units);
            let (fitted, train) = recipe::fit(self.examples, &layout, &training, Preparation::Recipe);
            let test = fitted.part(self.examples, test_rows);
            let binned = binned(&train, &test);
            for outcome in self.examples.outcomes(MOST_OUTCOMES) {
                let predicted = predictions(&binned, &train, outcome)?;
                for ((&row, &label), predicted) in test_rows.iter().zip(&test.labels).zip(predicted) {
                    errors[row as usize] += (outcome.of(label) - predicted) * (outcome.of(label) - predicted);
                }
            }
        }
        Some(errors)
    }
}

/// Deals the units to the folds in turn. Each unit's rows are together in `rows`.
fn dealt(rows: &[u32], units: Option<&[u32]>) -> Vec<Fold> {
    let mut folds = vec![Fold::default(); FOLDS];
    let is_one_unit = |&a: &u32, &b: &u32| units.is_some_and(|units| units[a as usize] == units[b as usize]);
    for (turn, unit) in rows.chunk_by(is_one_unit).enumerate() {
        for (fold, (train, test)) in folds.iter_mut().enumerate() {
            if turn % FOLDS == fold { test.extend(unit) } else { train.extend(unit) }
        }
    }
    folds
}

/// Each column's bin for the training rows and then the test rows. Missing values have the first.
fn binned(train: &Part, test: &Part) -> Vec<Vec<u16>> {
    let bin_column = |(train, test): (&[f64], &[f64])| {
        let mut sorted = Vec::from_iter(train.iter().copied().filter(|value| !value.is_nan()));
        sorted.sort_unstable_by(f64::total_cmp);
        let mut edges = Vec::from_iter(sorted.iter().step_by(sorted.len().div_ceil(BINS).max(1)).copied());
        edges.dedup();
        let bin = |value: &f64| if value.is_nan() { 0 } else { 1 + edges.partition_point(|edge| edge < value) as u16 };
        train.iter().chain(test).map(bin).collect()
    };
    train.values.chunks(train.rows()).zip(test.values.chunks(test.rows())).map(bin_column).collect()
}

/// For the test rows.
fn predictions(binned: &[Vec<u16>], train: &Part, outcome: Outcome) -> Option<Vec<f64>> {
    let feature = |(stream, bins): (usize, &Vec<u16>)| {
        let bins = bins.iter().max().map_or(2, |&most| most.max(1) + 1);
        coppice_grower::Feature { bins, implied_bin: 0, missing: Missing::Never, stream }
    };
    let features = binned.iter().enumerate().map(feature).collect();
    let targets =
        Targets { labels: train.labels.iter().map(|&label| outcome.of(label) as f32).collect(), weights: None };
    let instructions = InstructionSet::fastest();
    let table = Table::new(instructions, features, binned.to_vec(), binned.first()?.len(), targets);
    let mut booster = Booster::new(instructions, &table, &SETTINGS);
    (0..ROUNDS).try_for_each(|_| booster.step(LIMITS).map(drop)).ok()?;
    Some(booster.state().scores()[train.rows()..].to_vec())
}
