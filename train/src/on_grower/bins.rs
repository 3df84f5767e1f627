//! A split as the grower's table. LightGBM chooses the bins, and every row is then sorted into them here.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use coppice_grower::{InstructionSet, Table, Targets};
use coppice_learner::lightgbm;
use coppice_study::{Params, Part, Split};

use super::bounds::{self, Bounds};
use crate::library::{Dataset, LightgbmError, narrow};

/// The table holds the training rows, the test rows, the validation rows, and then the strays again.
pub struct Bins {
    pub binning: Params,
    pub table: Table,
    /// For each of the table's features.
    pub(super) bounds: Vec<Bounds>,
    test_rows: Range<usize>,
    valid_rows: Range<usize>,
    /// The training rows that LightGBM trains on in other bins than `predict` would find for them.
    strays: Vec<usize>,
}

impl Bins {
    pub fn new(instructions: InstructionSet, split: &Split, binning: Params) -> Result<Self, LightgbmError> {
        let params = lightgbm::complete(&binning, split.task, split.classes, &[]);
        let serialized = Dataset::bins_only(&split.train, split.features, &params)?.serialized_bins()?;
        let all = bounds::read(&serialized).ok_or_else(|| LightgbmError("its bins cannot be read".to_owned()))?;

        let valid = split.valid.as_ref();
        let test_rows = split.train.rows()..split.train.rows() + split.test.rows();
        let valid_rows = test_rows.end..test_rows.end + valid.map_or(0, Part::rows);
        let mut strays = BTreeSet::new();
        let mut columns = Vec::with_capacity(all.len());
        for bounds in &all {
            let mut codes = Vec::with_capacity(valid_rows.end);
            for (row, &value) in column(&split.train, bounds).iter().enumerate() {
                codes.push(bounds.training_code(value));
                if !bounds.codes_agree(value) && codes[row] != bounds.predicting_code(value) {
                    strays.insert(row);
                }
            }
            codes.extend(column(&split.test, bounds).iter().map(|&value| bounds.predicting_code(value)));
            // LightGBM scores validation rows by their bins.
            codes
                .extend(valid.iter().flat_map(|valid| column(valid, bounds)).map(|&value| bounds.training_code(value)));
            columns.push(codes);
        }
        overwrite_clashes(&all, &mut columns, split.train.rows(), &mut strays);
        for (bounds, codes) in all.iter().zip(&mut columns) {
            codes.extend(strays.iter().map(|&row| bounds.predicting_code(column(&split.train, bounds)[row])));
        }

        let narrowed = |numbers: &Vec<f64>| numbers.iter().copied().map(narrow).collect();
        let targets =
            Targets { labels: narrowed(&split.train.labels), weights: split.train.weights.as_ref().map(narrowed) };
        let features = all.iter().map(|bounds| bounds.feature).collect();
        let table = Table::new(instructions, features, columns, valid_rows.end + strays.len(), targets);
        Ok(Self { binning, table, bounds: all, test_rows, valid_rows, strays: strays.into_iter().collect() })
    }

    /// The training rows' part of the table's scores, as `predict` would give it.
    pub fn train_scores(&self, scores: &[f64]) -> Vec<f64> {
        let rows = self.table.training_rows();
        let mut picked = self.pick(scores, 0..rows);
        for (picked, scores) in picked.chunks_exact_mut(rows).zip(scores.chunks_exact(self.table.rows())) {
            for (&row, &score) in self.strays.iter().zip(&scores[self.valid_rows.end..]) {
                picked[row] = score;
            }
        }
        picked
    }

    pub fn test_scores(&self, scores: &[f64]) -> Vec<f64> {
        self.pick(scores, self.test_rows.clone())
    }

    pub fn valid_scores(&self, scores: &[f64]) -> Vec<f64> {
        self.pick(scores, self.valid_rows.clone())
    }

    fn pick(&self, scores: &[f64], rows: Range<usize>) -> Vec<f64> {
        Vec::from_iter(scores.chunks_exact(self.table.rows()).map(|class| &class[rows.clone()])).concat()
    }
}

fn column<'a>(part: &'a Part, bounds: &Bounds) -> &'a [f64] {
    &part.values[bounds.column * part.rows()..][..part.rows()]
}

/// Puts a feature in its implied bin wherever a later feature of its bundle has left its own.
fn overwrite_clashes(all: &[Bounds], columns: &mut [Vec<u16>], training_rows: usize, strays: &mut BTreeSet<usize>) {
    let mut taken_rows: HashMap<usize, Vec<bool>> = HashMap::new();
    for (bounds, codes) in all.iter().zip(columns).rev() {
        let Some(bundle) = bounds.bundle else { continue };
        let implied = bounds.code_of(bounds.feature.implied_bin);
        let taken = taken_rows.entry(bundle).or_insert_with(|| vec![false; training_rows]);
        for (row, (code, is_taken)) in codes.iter_mut().zip(taken).enumerate() {
            if *code != implied && std::mem::replace(is_taken, true) {
                *code = implied;
                strays.insert(row);
            }
        }
    }
}
