//! A model's predictions for the rows that its folds held out, and what they show.

use coppice_read::quoted;
use coppice_study::card::{Band, OfClass};
use coppice_study::decision::{self, Cut, Goal};
use coppice_study::metrics::{self, likeliest};
use coppice_study::{Column, Frame, Metric, Notice, Part, Split, Task};

use crate::folds::OutOfFold;
use crate::predict::{NEARLY_ALWAYS, columns as predicted_columns, labelled};

const BANDS: usize = 10;
const FEWEST_ROWS_IN_A_BAND: usize = 15;
/// With more classes, the table of held-out rows goes without their probabilities.
const MOST_LISTED_CLASSES: usize = 50;

/// The folds' test rows, one fold after another.
pub struct HeldOut {
    task: Task,
    /// Labels and weights only.
    folds: Vec<Part>,
    all: Part,
    /// In the file, from 0.
    places: Vec<u32>,
    /// For each output of the model.
    predictions: Vec<Vec<f64>>,
    on_folds: Vec<(Metric, f64)>,
}

impl HeldOut {
    pub fn new(folds: &[Split], places: Vec<u32>) -> Self {
        let without_values = |Split { test, .. }: &Split| Part {
            labels: test.labels.clone(),
            weights: test.weights.clone(),
            ..Part::default()
        };
        let (task, folds) = (folds[0].task, Vec::from_iter(folds.iter().map(without_values)));
        let labels = folds.iter().flat_map(|fold| &fold.labels).copied().collect();
        let weights = folds.iter().map(|fold| fold.weights.clone()).collect::<Option<Vec<_>>>().map(|all| all.concat());
        let all = Part { labels, weights, ..Part::default() };
        Self { task, folds, all, places, predictions: Vec::new(), on_folds: Vec::new() }
    }

    pub fn with_predictions(mut self, predictions: OutOfFold) -> Self {
        let each = || self.folds.iter().zip(&predictions);
        let mean = |&metric: &Metric| {
            let scores = Vec::from_iter(
                each().flat_map(|(fold, predicted)| metrics::measure(self.task, metric, fold, predicted)),
            );
            (!scores.is_empty()).then(|| (metric, scores.iter().sum::<f64>() / scores.len() as f64))
        };
        self.on_folds = self.task.metrics().iter().filter_map(mean).collect();
        let of_output = |output: usize| {
            each().flat_map(|(fold, predicted)| &predicted[output * fold.rows()..][..fold.rows()]).copied().collect()
        };
        self.predictions = (0..predictions[0].len() / self.folds[0].rows()).map(of_output).collect();
        self
    }

    pub fn rows(&self) -> usize {
        self.all.rows()
    }

    pub fn folds(&self) -> usize {
        self.folds.len()
    }

    pub fn on_folds(&self) -> &[(Metric, f64)] {
        &self.on_folds
    }

    /// There are none but for a binary task.
    pub fn cuts(&self) -> Vec<Cut> {
        if self.task == Task::Binary { decision::cuts(&self.all, &self.predictions[0]) } else { Vec::new() }
    }

    /// Of its [cuts](Self::cuts), the one that the likeliest class makes; `None` if that is never the positive one.
    pub fn above_a_half(&self, cuts: &[Cut]) -> Option<Cut> {
        let flagged = (0..self.rows()).filter(|&row| self.predictions[0][row] > 0.5 && self.weight(row) > 0.0).count();
        cuts.iter().find(|cut| cut.rows == flagged).map(|&cut| Cut { threshold: 0.5, ..cut })
    }

    fn weight(&self, row: usize) -> f64 {
        self.all.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The rows in order of their predictions, in bands of equal size. `offset` is added to a regression's numbers.
    pub fn calibration(&self, offset: f64) -> Vec<Band> {
        let pair = |row: usize| match self.task {
            Task::Multiclass => {
                let class = likeliest(&self.predictions, row);
                (self.predictions[class][row], f64::from(class as f64 == self.all.labels[row]))
            }
            _ => (self.predictions[0][row] + offset, self.all.labels[row] + offset),
        };
        let mut rows =
            Vec::from_iter((0..self.rows()).map(|row| (pair(row), self.weight(row))).filter(|row| row.1 > 0.0));
        rows.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let count = (rows.len() / FEWEST_ROWS_IN_A_BAND).clamp(1, BANDS).min(rows.len());
        let band = |index: usize| {
            let rows = &rows[index * rows.len() / count..(index + 1) * rows.len() / count];
            let total: f64 = rows.iter().map(|(_, weight)| weight).sum();
            let mean =
                |of: fn((f64, f64)) -> f64| rows.iter().map(|&(pair, weight)| weight * of(pair)).sum::<f64>() / total;
            Band { rows: rows.len(), predicted: mean(|pair| pair.0), observed: mean(|pair| pair.1) }
        };
        (0..count).map(band).collect()
    }

    /// There are none but for a multiclass task.
    pub fn classes(&self, labels: &[String]) -> Vec<OfClass> {
        if self.task != Task::Multiclass {
            return Vec::new();
        }
        let mut rows = vec![0; labels.len()];
        let [mut actual, mut predicted, mut right] = [(); 3].map(|()| vec![0.0; labels.len()]);
        for row in 0..self.rows() {
            let (class, guess, weight) =
                (self.all.labels[row] as usize, likeliest(&self.predictions, row), self.weight(row));
            rows[class] += 1;
            actual[class] += weight;
            predicted[guess] += weight;
            right[class] += if guess == class { weight } else { 0.0 };
        }
        let of_class = |(class, label): (usize, &String)| {
            let share_of = |whole: f64| (whole > 0.0).then(|| right[class] / whole);
            OfClass {
                class: label.clone(),
                rows: rows[class],
                precision: share_of(predicted[class]),
                recall: share_of(actual[class]),
            }
        };
        labels.iter().enumerate().map(of_class).collect()
    }

    /// Advice, if the likeliest class is nearly always the same one although the rows are not.
    pub fn lopsided(&self, labels: &[String]) -> Option<Notice> {
        let class_of = |row: usize| match self.task {
            Task::Binary => usize::from(self.predictions[0][row] > 0.5),
            _ => likeliest(&self.predictions, row),
        };
        let mut counts = vec![0; labels.len()];
        (0..self.rows()).filter(|_| !labels.is_empty()).for_each(|row| counts[class_of(row)] += 1);
        let (usual, &predicted) = counts.iter().enumerate().max_by_key(|&(_, count)| count)?;
        let others = self.all.labels.iter().filter(|&&label| label != usual as f64).count();
        if (predicted as f64) < NEARLY_ALWAYS * self.rows() as f64 || 2 * (self.rows() - predicted) >= others {
            return None;
        }
        let percent = |rows: usize| format!("{:.1}%", 100.0 * rows as f64 / self.rows() as f64);
        let cure = match Goal::F1.choose(&self.cuts()) {
            Some(Cut { threshold, precision, recall, .. }) => format!(
                "to find the {} rows, give `predict` --threshold {threshold:.3}, for a precision of {precision:.2} at a \
                 recall of {recall:.2}, or fit with a --threshold for your own goal",
                quoted(&labels[1])
            ),
            None => "to find the rarer classes, rank the rows by their p_ columns".to_owned(),
        };
        Some(Notice::warning(format!(
            "the likeliest class is {} for {} of the held-out rows, although {} are of another; {cure}",
            quoted(&labels[usual]),
            percent(predicted),
            percent(others)
        )))
    }

    /// In the order of the file: each row's number from 1, its fold, its target, and then what `predict` would write.
    pub fn table(&self, labels: &[String], offset: f64, threshold: Option<f64>) -> Frame {
        let mut order = Vec::from_iter(0..self.rows());
        order.sort_by_key(|&row| self.places[row]);
        let sorted = |numbers: &[f64]| Vec::from_iter(order.iter().map(|&row| numbers[row] + offset));
        let folds = Vec::from_iter(self.folds.iter().zip(1..).flat_map(|(fold, number)| vec![number; fold.rows()]));
        let target = match sorted(&self.all.labels) {
            values if labels.is_empty() => Column::Float(values),
            classes => labelled(labels, classes.into_iter().map(|class| class as u32).collect()),
        };
        let mut columns = vec![
            ("row".to_owned(), Column::Int(order.iter().map(|&row| Some(i64::from(self.places[row]) + 1)).collect())),
            ("fold".to_owned(), Column::Int(order.iter().map(|&row| Some(folds[row])).collect())),
            ("target".to_owned(), target),
        ];
        let predictions = self.predictions.iter().map(|output| sorted(output)).collect();
        let predicted = predicted_columns(labels, predictions, &|_| threshold);
        columns.extend(predicted.into_iter().take(if labels.len() > MOST_LISTED_CLASSES { 1 } else { usize::MAX }));
        Frame { columns }
    }
}
