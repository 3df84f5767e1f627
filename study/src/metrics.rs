//! The metrics, computed from a model's predictions. Each is weighted by the row weights where there are any.

use std::ops::Range;

use crate::results::Scores;
use crate::{Loss, Metric, Part, Rows, Split, Task};

/// Log loss clips probabilities to this distance from 0 and 1.
const CLIP: f64 = 1e-15;

type Outcome = Result<f64, &'static str>;

const NO_ROWS: &str = "there are no rows, or none with any weight";
const ONE_CLASS: &str = "the rows hold only one class";

/// Every metric of the task and each of `losses`, on train, test and each half of test.
///
/// Predictions are class-major: probabilities of the positive class, probabilities of each class in turn, or values.
pub fn score(split: &Split, losses: &[Loss], train: &[f64], test: &[f64]) -> Scores {
    let (train_rows, test_rows, half) = (split.train.rows(), split.test.rows(), split.half_a_rows);
    let train = Predicted::new(split.task, &split.train, train);
    let test = Predicted::new(split.task, &split.test, test);
    let views = [(&train, 0..train_rows), (&test, 0..test_rows), (&test, 0..half), (&test, half..test_rows)];
    let mut scores = Scores::new();
    for (name, (predicted, rows)) in Rows::ALL.into_iter().zip(views) {
        let own = losses.iter().map(|&loss| (loss.metric(), predicted.loss(loss, &rows)));
        for (metric, outcome) in predicted.metrics(&rows).into_iter().chain(own) {
            scores.insert(metric.column(name), predicted.checked(outcome).map_err(str::to_owned));
        }
    }
    scores
}

/// One metric on all rows of `part`, or why it is undefined there.
pub fn measure(task: Task, metric: Metric, part: &Part, predictions: &[f64]) -> Result<f64, &'static str> {
    let predicted = Predicted::new(task, part, predictions);
    let found = predicted.metrics(&(0..part.rows())).into_iter().find(|&(computed, _)| computed == metric);
    predicted.checked(found.ok_or("it is not a metric of this task")?.1)
}

/// [`measure`], for the loss of a regression objective.
pub fn measure_loss(loss: Loss, part: &Part, predictions: &[f64]) -> Result<f64, &'static str> {
    let predicted = Predicted::new(Task::Regression, part, predictions);
    predicted.checked(predicted.loss(loss, &(0..part.rows())))
}

struct Predicted<'a> {
    task: Task,
    part: &'a Part,
    /// One slice for each class that has probabilities, or one of values.
    columns: Vec<&'a [f64]>,
    /// For each of those classes, the rows from the most to the least likely. One sort serves test and its halves.
    orders: Vec<Vec<(u64, u32)>>,
    finite: bool,
}

impl<'a> Predicted<'a> {
    fn new(task: Task, part: &'a Part, predictions: &'a [f64]) -> Self {
        let columns: Vec<_> = predictions.chunks_exact(part.rows().max(1)).collect();
        let order = |column: &&[f64]| {
            // The bits of a probability sort as its value does.
            let mut order: Vec<_> = column.iter().zip(0..).map(|(p, row)| (!p.to_bits(), row)).collect();
            order.sort_unstable_by_key(|&(key, _)| key);
            // Weights must be added up in one order, whichever way this version of Rust leaves ties.
            if part.weights.is_some() {
                order.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::sort_unstable);
            }
            order
        };
        let orders = if task == Task::Regression { Vec::new() } else { columns.iter().map(order).collect() };
        Self { task, part, columns, orders, finite: predictions.iter().all(|x| x.is_finite()) }
    }

    fn checked(&self, outcome: Outcome) -> Outcome {
        match outcome {
            _ if !self.finite => Err("a prediction is not finite"),
            Ok(value) if !value.is_finite() => Err("it is too large to hold"),
            outcome => outcome,
        }
    }

    fn weight(&self, row: usize) -> f64 {
        self.part.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn mean(&self, rows: &Range<usize>, of: impl Fn(usize) -> f64) -> Outcome {
        let add = |(sum, total), row| (sum + self.weight(row) * of(row), total + self.weight(row));
        let (sum, total) = rows.clone().fold((0.0, 0.0), add);
        if total > 0.0 { Ok(sum / total) } else { Err(NO_ROWS) }
    }

    fn loss(&self, loss: Loss, rows: &Range<usize>) -> Outcome {
        let (predicted, y) = (self.columns[0], &self.part.labels);
        let obstacle = rows.clone().find_map(|row| loss.obstacle(y[row], predicted[row]));
        obstacle.map_or_else(|| self.mean(rows, |row| loss.of_row(y[row], predicted[row])), Err)
    }

    fn metrics(&self, rows: &Range<usize>) -> Vec<(Metric, Outcome)> {
        match self.task {
            Task::Binary => self.binary(rows),
            Task::Multiclass => self.multiclass(rows),
            Task::Regression => self.regression(rows),
        }
    }

    fn binary(&self, rows: &Range<usize>) -> Vec<(Metric, Outcome)> {
        let (p, y) = (self.columns[0], &self.part.labels);
        let ranking = self.ranking(&self.orders[0], 1.0, rows);
        let likelihood = |row: usize| {
            let clipped = p[row].clamp(CLIP, 1.0 - CLIP);
            if y[row] == 1.0 { clipped } else { 1.0 - clipped }
        };
        vec![
            (Metric::Auc, ranking.map(|(auc, _)| auc)),
            (Metric::Brier, self.mean(rows, |row| (p[row] - y[row]).powi(2))),
            (Metric::Logloss, self.mean(rows, |row| -likelihood(row).ln())),
            (Metric::AveragePrecision, ranking.map(|(_, precision)| precision)),
        ]
    }

    /// AUC is the plain mean of one-against-rest AUCs over the classes in the rows. Brier adds up over all classes.
    fn multiclass(&self, rows: &Range<usize>) -> Vec<(Metric, Outcome)> {
        let label = |row: usize| self.part.labels[row] as usize;
        let rankings = self.orders.iter().zip(0u32..).map(|(order, class)| self.ranking(order, class.into(), rows));
        let aucs: Vec<f64> = rankings.flatten().map(|(auc, _)| auc).collect();
        let squared_error = |row: usize| {
            self.columns.iter().enumerate().map(|(class, p)| (p[row] - f64::from(class == label(row))).powi(2)).sum()
        };
        let likeliest = |row: usize| {
            let later_only_if_greater =
                |best: usize, class: usize| match self.columns[class][row] > self.columns[best][row] {
                    true => class,
                    false => best,
                };
            (1..self.columns.len()).fold(0, later_only_if_greater)
        };
        vec![
            (
                Metric::Auc,
                if aucs.is_empty() { Err(ONE_CLASS) } else { Ok(aucs.iter().sum::<f64>() / aucs.len() as f64) },
            ),
            (Metric::Brier, self.mean(rows, squared_error)),
            (Metric::Logloss, self.mean(rows, |row| -self.columns[label(row)][row].clamp(CLIP, 1.0 - CLIP).ln())),
            (Metric::Accuracy, self.mean(rows, |row| f64::from(likeliest(row) == label(row)))),
        ]
    }

    fn regression(&self, rows: &Range<usize>) -> Vec<(Metric, Outcome)> {
        let (predicted, y) = (self.columns[0], &self.part.labels);
        let squared_error = self.mean(rows, |row| (predicted[row] - y[row]).powi(2));
        let r2 = squared_error.and_then(|error| {
            // Rounding can leave the variance of equal targets above zero, so compare the targets themselves.
            let mut targets = rows.clone().filter(|&row| self.weight(row) > 0.0).map(|row| y[row]);
            let first = targets.next();
            if targets.all(|target| Some(target) == first) {
                return Err("the target does not vary on these rows");
            }
            let mean = self.mean(rows, |row| y[row])?;
            Ok(1.0 - error / self.mean(rows, |row| (y[row] - mean).powi(2))?)
        });
        vec![
            (Metric::Rmse, squared_error.map(f64::sqrt)),
            (Metric::Mae, self.loss(Loss::Absolute, rows)),
            (Metric::R2, r2),
        ]
    }

    /// AUC, with ties counting one half, and average precision, with each run of ties as one threshold.
    fn ranking(&self, order: &[(u64, u32)], class: f64, rows: &Range<usize>) -> Result<(f64, f64), &'static str> {
        let (mut positive, mut negative, mut area, mut precision) = (0.0, 0.0, 0.0, 0.0);
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            let (mut hits, mut misses) = (0.0, 0.0);
            for row in tied.iter().map(|&(_, row)| row as usize).filter(|row| rows.contains(row)) {
                let hit = f64::from(self.part.labels[row] == class);
                hits += self.weight(row) * hit;
                misses += self.weight(row) * (1.0 - hit);
            }
            area += misses * (positive + hits / 2.0);
            positive += hits;
            negative += misses;
            if hits > 0.0 {
                precision += hits * positive / (positive + negative);
            }
        }
        if positive > 0.0 && negative > 0.0 {
            Ok((area / (positive * negative), precision / positive))
        } else {
            Err(ONE_CLASS)
        }
    }
}
