//! The metrics, computed from a model's predictions. Each is weighted by the row weights where there are any.

mod concordance;
mod queries;
mod separation;

use std::cell::OnceCell;
use std::ops::Range;

use self::separation::Separation;
use crate::results::Scores;
use crate::{Loss, Metric, Part, Rows, Split, Task};

/// Log loss clips probabilities to this distance from 0 and 1.
const CLIP: f64 = 1e-15;

/// A value, or why it is undefined.
pub type Outcome = Result<f64, &'static str>;

/// For all of a part's rows, for its half A, and for its half B.
pub type ByHalves<T = Outcome> = [T; 3];

const NO_ROWS: &str = "there are no rows, or none with any weight";
const ONE_CLASS: &str = "the rows hold only one class";

/// Every metric of the task and each of `losses`, on train, test and each half of test.
pub fn score(split: &Split, losses: &[Loss], train: &[f64], test: &[f64]) -> Scores {
    let train = Predicted::new(split.task, &split.train, train, 0);
    let test = Predicted::new(split.task, &split.test, test, split.half_a_rows);
    let mut scores = Scores::new();
    let mut record = |metric: Metric, [on_train, ..]: ByHalves, on_test: ByHalves| {
        for (rows, outcome) in Rows::ALL.into_iter().zip([on_train].into_iter().chain(on_test)) {
            scores.insert(metric.column(rows), outcome.map_err(str::to_owned));
        }
    };
    split.task.metrics().iter().for_each(|&metric| record(metric, train.metric(metric), test.metric(metric)));
    losses.iter().for_each(|&loss| record(loss.metric(), train.loss(loss), test.loss(loss)));
    scores
}

/// One metric on all rows of `part`.
pub fn measure(task: Task, metric: Metric, part: &Part, predictions: &[f64]) -> Outcome {
    Predicted::new(task, part, predictions, 0).metric(metric)[0]
}

/// A part's rows with their predictions. What the rows and their halves share is worked out once.
pub struct Predicted<'a> {
    task: Task,
    part: &'a Part,
    half_a_rows: usize,
    /// One slice for each class that has probabilities, or one of values.
    columns: Vec<&'a [f64]>,
    /// For each of those classes.
    separations: OnceCell<Vec<ByHalves<Option<Separation>>>>,
    finite: bool,
}

impl<'a> Predicted<'a> {
    /// Predictions are class-major: probabilities of the positive class, probabilities of each class in turn, or values.
    pub fn new(task: Task, part: &'a Part, predictions: &'a [f64], half_a_rows: usize) -> Self {
        let (columns, separations) = (predictions.chunks_exact(part.rows().max(1)).collect(), OnceCell::new());
        let finite = predictions.iter().fold(true, |finite, prediction| finite & prediction.is_finite());
        Self { task, part, half_a_rows, columns, separations, finite }
    }

    pub fn metric(&self, metric: Metric) -> ByHalves {
        if !self.task.metrics().contains(&metric) {
            return [Err("it is not a metric of this task"); 3];
        }
        let (predicted, y, is_binary) = (self.columns[0], &self.part.labels, self.task == Task::Binary);
        let clipped = |probability: f64| probability.clamp(CLIP, 1.0 - CLIP);
        self.checked(match metric {
            Metric::Auc => self.over_classes(|separation| separation.auc),
            Metric::AveragePrecision => self.over_classes(|separation| separation.average_precision),
            Metric::Brier if is_binary => self.means(|row| (predicted[row] - y[row]).powi(2)),
            // It adds up over all classes.
            Metric::Brier => self.means(|row| {
                let errors =
                    self.columns.iter().enumerate().map(|(class, p)| p[row] - f64::from(class == y[row] as usize));
                errors.map(|error| error.powi(2)).sum()
            }),
            Metric::Logloss if is_binary => self.means(|row| {
                let positive = clipped(predicted[row]);
                -[1.0 - positive, positive][usize::from(y[row] == 1.0)].ln()
            }),
            Metric::Logloss => self.means(|row| -clipped(self.columns[y[row] as usize][row]).ln()),
            Metric::Accuracy => self.means(|row| f64::from(likeliest(&self.columns, row) == y[row] as usize)),
            Metric::Rmse => self.squared_errors().map(|error| error.map(f64::sqrt)),
            Metric::R2 => self.r2(),
            Metric::Ndcg | Metric::Map => self.ranges().map(|rows| queries::mean(metric, self.part, predicted, &rows)),
            Metric::Concordance => self
                .ranges()
                .map(|rows| concordance::harrells_c(rows.map(|row| (y[row], predicted[row], self.weight(row))))),
            _ => self.loss(Loss::Absolute),
        })
    }

    /// The loss of a regression objective.
    pub fn loss(&self, loss: Loss) -> ByHalves {
        let (predicted, y) = (self.columns[0], &self.part.labels);
        let mut means = self.means(|row| loss.of_row(y[row], predicted[row]));
        for (mean, mut rows) in means.iter_mut().zip(self.ranges()) {
            *mean = rows.find_map(|row| loss.obstacle(y[row], predicted[row])).map_or(*mean, Err);
        }
        self.checked(means)
    }

    fn checked(&self, outcomes: ByHalves) -> ByHalves {
        outcomes.map(|outcome| match outcome {
            _ if !self.finite => Err("a prediction is not finite"),
            Ok(value) if !value.is_finite() => Err("it is too large to hold"),
            outcome => outcome,
        })
    }

    fn ranges(&self) -> ByHalves<Range<usize>> {
        let (half, rows) = (self.half_a_rows, self.part.rows());
        [0..rows, 0..half, half..rows]
    }

    fn weight(&self, row: usize) -> f64 {
        self.part.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn means(&self, of: impl Fn(usize) -> f64) -> ByHalves {
        let add = |(sum, total): (f64, f64), weight: f64, value: f64| (sum + weight * value, total + weight);
        let of_half_a = (0..self.half_a_rows).fold((0.0, 0.0), |sums, row| add(sums, self.weight(row), of(row)));
        let (mut of_all, mut of_half_b) = (of_half_a, (0.0, 0.0));
        for row in self.half_a_rows..self.part.rows() {
            let (weight, value) = (self.weight(row), of(row));
            (of_all, of_half_b) = (add(of_all, weight, value), add(of_half_b, weight, value));
        }
        [of_all, of_half_a, of_half_b].map(|(sum, total)| if total > 0.0 { Ok(sum / total) } else { Err(NO_ROWS) })
    }

    /// The plain mean, over the classes in the rows, of each one against the rest.
    fn over_classes(&self, of: impl Fn(Separation) -> f64) -> ByHalves {
        let separations = self.separations.get_or_init(|| {
            let classes = self.columns.iter().zip(u32::from(self.task == Task::Binary)..);
            classes.map(|(p, class)| separation::of(self.part, class.into(), p, self.half_a_rows)).collect()
        });
        [0, 1, 2].map(|rows| {
            let values = Vec::from_iter(separations.iter().filter_map(|of_class| of_class[rows]).map(&of));
            if values.is_empty() { Err(ONE_CLASS) } else { Ok(values.iter().sum::<f64>() / values.len() as f64) }
        })
    }

    fn squared_errors(&self) -> ByHalves {
        self.means(|row| (self.columns[0][row] - self.part.labels[row]).powi(2))
    }

    fn r2(&self) -> ByHalves {
        let y = &self.part.labels;
        let (errors, means, ranges) = (self.squared_errors(), self.means(|row| y[row]), self.ranges());
        [0, 1, 2].map(|rows| {
            let (error, mean) = (errors[rows]?, means[rows]?);
            // Rounding can leave the variance of equal targets above zero, so compare the targets themselves.
            let mut targets = ranges[rows].clone().filter(|&row| self.weight(row) > 0.0).map(|row| y[row]);
            let first = targets.next();
            if targets.all(|target| Some(target) == first) {
                return Err("the target does not vary on these rows");
            }
            Ok(1.0 - error / self.means(|row| (y[row] - mean).powi(2))[rows]?)
        })
    }
}

/// Of equal probabilities, the first class's wins.
pub fn likeliest(probabilities: &[impl AsRef<[f64]>], row: usize) -> usize {
    let of = |class: usize| probabilities[class].as_ref()[row];
    (1..probabilities.len()).fold(0, |best, class| if of(class) > of(best) { class } else { best })
}
