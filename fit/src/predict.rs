//! From new rows to a table of predictions, a few rows at a time.

use std::ops::{ControlFlow, Range};

use coppice_prepare::{NewRows, STAND_INS};
use coppice_read::{Input, quoted};
use coppice_study::file::DatasetEntry;
use coppice_study::metrics::likeliest;
use coppice_study::{Column, Frame, Notice, Task};

use crate::error::FitError;
use crate::stored::{Model, PAGE, Trees};

/// A piece of the table, and the matrix behind it, each have at most about so many cells.
const CELLS_AT_ONCE: usize = 500_000;
/// One class is nearly always the prediction if it has this share of at least so many rows.
pub(crate) const NEARLY_ALWAYS: f64 = 0.97;
const ENOUGH_ROWS: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// In place of the model's own.
    pub threshold: Option<f64>,
    /// Each column's share of the prediction, beside it.
    pub contributions: bool,
    /// The matrix that the trees take, in place of any prediction.
    pub features: bool,
}

/// Rows, and the model that predicts them.
type Route<'a> = (&'a Trees, Vec<u32>);

impl Model {
    /// Gives `write` the table in pieces, of which there is at least one, and returns the notices. `source` is what
    /// errors call the rows. `stated` has the keys that the user gave for them; its `keep` names columns to copy.
    pub fn predict(
        &self,
        (input, source): (Input, &str),
        stated: &DatasetEntry,
        wanted: Wanted,
        write: &mut dyn FnMut(Frame) -> ControlFlow<()>,
    ) -> Result<Vec<Notice>, FitError> {
        let (encoding, model) = (&self.leading.encoding, self.leading.predictor.model());
        if wanted.threshold.is_some() && encoding.task != Task::Binary {
            return Err(FitError::NoThreshold(encoding.task));
        }
        if wanted.contributions && model.is_linear() {
            return Err(FitError::Refused(
                "a model of linear trees cannot be explained; leave out --explain".to_owned(),
            ));
        }
        let rows_at_once = CELLS_AT_ONCE.div_ceil(model.features.len() + model.outputs);
        let (mut class_counts, mut clash, mut rows_by_other_means) = (vec![0; self.labels().len()], None, 0);
        let read = NewRows::read(input, stated, (encoding, &self.reading), &mut |new| {
            for first in (0..new.rows.max(1)).step_by(rows_at_once) {
                let rows = first..new.rows.min(first + rows_at_once);
                let routes = self.routes(&new, rows.clone());
                let own = match wanted.features {
                    true => self.features(&new, rows.clone(), &routes, &mut rows_by_other_means),
                    false => self.predictions(&new, rows.clone(), &routes, wanted),
                };
                if let Some((_, Column::Coded { codes, .. })) = own.first() {
                    codes.iter().for_each(|&class| class_counts[class as usize] += 1);
                }
                clash =
                    own.iter().find(|(name, _)| new.kept.iter().any(|(kept, _)| kept == name)).map(|own| own.0.clone());
                if clash.is_some() {
                    return ControlFlow::Break(());
                }
                let kept =
                    new.kept.iter().map(|(name, cells)| (name.clone(), Column::Text(cells[rows.clone()].to_vec())));
                write(Frame { columns: kept.chain(own).collect() })?;
            }
            ControlFlow::Continue(())
        });
        let mut notices = read.map_err(|problem| problem.of(source))?;
        notices.extend(self.lopsided(&class_counts).filter(|_| wanted.threshold.or(self.leading.threshold).is_none()));
        if rows_by_other_means > 0 {
            notices.push(Notice::note(format!(
                "on {rows_by_other_means} of these rows, model.txt alone gives other predictions than `predict`, which \
                 averages over values that the model never saw and has a second model for familiar rows"
            )));
        }
        clash.map_or(Ok(notices), |name| Err(FitError::SameColumn(name)))
    }

    fn routes(&self, new: &NewRows, rows: Range<usize>) -> Vec<Route<'_>> {
        let rows = rows.start as u32..rows.end as u32;
        let Some((familiar, trees)) = &self.familiar else { return vec![(&self.leading, rows.collect())] };
        let (familiar_rows, others) = rows.partition(|&row| new.is_familiar(row as usize, familiar, &trees.encoding));
        vec![(&self.leading, others), (trees, familiar_rows)]
    }

    /// `by_other_means` counts the rows whose predictions come from more than this matrix and the leading model.
    fn features(
        &self,
        new: &NewRows,
        rows: Range<usize>,
        routes: &[Route],
        by_other_means: &mut usize,
    ) -> Vec<(String, Column)> {
        let (recipe, columns) = (self.leading.encoding.recipe(), Vec::from_iter(&new.columns));
        *by_other_means += rows.len() - recipe.by_unknowns(&columns, &routes[0].1).1.len();
        let matrix = recipe.matrix(&columns, &Vec::from_iter(rows.start as u32..rows.end as u32));
        let features = self.leading.predictor.model().features.iter().enumerate();
        let column = |index: usize| Column::Float(matrix[index * rows.len()..][..rows.len()].to_vec());
        features.map(|(index, feature)| (feature.name.clone(), column(index))).collect()
    }

    fn predictions(
        &self,
        new: &NewRows,
        rows: Range<usize>,
        routes: &[Route],
        wanted: Wanted,
    ) -> Vec<(String, Column)> {
        let place = |row: u32| row as usize - rows.start;
        let mut outputs = vec![vec![0.0; rows.len()]; self.leading.predictor.model().outputs];
        let mut thresholds = vec![None; rows.len()];
        for (trees, its_rows) in routes {
            its_rows.iter().for_each(|&row| thresholds[place(row)] = wanted.threshold.or(trees.threshold));
            trees.for_each_matrix(new, its_rows, |some_rows, matrix, times| {
                let predicted = trees.predictor.predict(matrix);
                for (output, predicted) in outputs.iter_mut().zip(predicted.chunks(some_rows.len() * times)) {
                    for (&row, each) in some_rows.iter().zip(predicted.chunks(times)) {
                        output[place(row)] = each.iter().sum::<f64>() / times as f64;
                    }
                }
            });
        }
        let contributions = wanted.contributions.then(|| self.contributions(new, &rows, routes, &outputs));
        if self.labels().is_empty() {
            let least = self.least_prediction.unwrap_or(f64::MIN);
            outputs[0].iter_mut().for_each(|value| *value = (*value + self.reading.target_offset).max(least));
        }
        let mut table = columns(self.labels(), outputs, &|row| thresholds[row]);
        table.extend(contributions.into_iter().flatten());
        table
    }

    /// They add up to the raw score of the positive class, of the likeliest class, or of the value.
    fn contributions(
        &self,
        new: &NewRows,
        rows: &Range<usize>,
        routes: &[Route],
        outputs: &[Vec<f64>],
    ) -> Vec<(String, Column)> {
        let features = &self.leading.encoding.features;
        let (mut shares, mut base) =
            (vec![vec![0.0; rows.len()]; features.len()], vec![self.reading.target_offset; rows.len()]);
        for (trees, its_rows) in routes {
            let sources = trees.encoding.sources();
            trees.for_each_matrix(new, its_rows, |some_rows, matrix, times| {
                let height = some_rows.len() * times;
                for copy in 0..height {
                    let place = some_rows[copy / times] as usize - rows.start;
                    let values = Vec::from_iter(matrix[copy..].iter().step_by(height).copied());
                    let of_columns = trees.predictor.model().contributions(&values, likeliest(outputs, place));
                    base[place] += of_columns[sources.len()] / times as f64;
                    for (share, among) in of_columns.iter().zip(&sources) {
                        among
                            .iter()
                            .for_each(|&feature| shares[feature][place] += share / (times * among.len()) as f64);
                    }
                }
            });
        }
        let names = features.iter().map(|feature| format!("contribution_{}", feature.name));
        ["base".to_owned()].into_iter().chain(names).zip([base].into_iter().chain(shares).map(Column::Float)).collect()
    }

    fn lopsided(&self, class_counts: &[usize]) -> Option<Notice> {
        let (all, (class, &most)) =
            (class_counts.iter().sum::<usize>(), class_counts.iter().enumerate().max_by_key(|count| count.1)?);
        let cure = match class_counts.len() {
            2 => format!("to find the other class, give a --threshold; the model's {PAGE} shows what each gives"),
            _ => "to find the other classes, rank the rows by their p_ columns".to_owned(),
        };
        let found = format!("the likeliest class is {} for {most} of the {all} rows", quoted(&self.labels()[class]));
        (all >= ENOUGH_ROWS && most as f64 >= NEARLY_ALWAYS * all as f64)
            .then(|| Notice::note(format!("{found}; {cure}")))
    }
}

impl Trees {
    /// Visits some of the rows, their matrix, and how often each stands in it. A row with a value that the model has
    /// learnt nothing of stands once for each stand-in.
    fn for_each_matrix(&self, new: &NewRows, rows: &[u32], mut visit: impl FnMut(&[u32], &[f64], usize)) {
        let (recipe, columns) = (self.encoding.recipe(), Vec::from_iter(&new.columns));
        let (unknown, known) = recipe.by_unknowns(&columns, rows);
        if !known.is_empty() {
            visit(&known, &recipe.matrix(&columns, &known), 1);
        }
        for some in unknown.chunks(rows.len().div_ceil(STAND_INS).max(1)) {
            visit(some, &recipe.matrix_of_stand_ins(&columns, some), STAND_INS);
        }
    }
}

pub(crate) fn labelled(labels: &[String], codes: Vec<u32>) -> Column {
    Column::Coded { values: Box::new(Column::Text(labels.iter().cloned().map(Some).collect())), codes }
}

/// `prediction`, and a `p_CLASS` for each of `labels`, from a list for each of a model's outputs.
pub(crate) fn columns(
    labels: &[String],
    mut outputs: Vec<Vec<f64>>,
    threshold_of: &dyn Fn(usize) -> Option<f64>,
) -> Vec<(String, Column)> {
    if labels.is_empty() {
        return vec![("prediction".to_owned(), Column::Float(outputs.remove(0)))];
    }
    if let [positive] = outputs.as_slice() {
        outputs.insert(0, positive.iter().map(|positive| 1.0 - positive).collect());
    }
    let class = |row: usize| {
        threshold_of(row).map_or(likeliest(&outputs, row) as u32, |least| (outputs[1][row] >= least).into())
    };
    let prediction = ("prediction".to_owned(), labelled(labels, (0..outputs[0].len()).map(class).collect()));
    let probabilities =
        labels.iter().zip(outputs).map(|(label, of_class)| (format!("p_{label}"), Column::Float(of_class)));
    [prediction].into_iter().chain(probabilities).collect()
}
