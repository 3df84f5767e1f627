//! The folds, and scoring predictions for their test rows.

use coppice_study::metrics::Predicted;
use coppice_study::{Loss, Metric, Split, Task};
use coppice_train::Engine;
use serde::{Deserialize, Serialize};

/// For each fold's test rows, class-major.
pub type OutOfFold = Vec<Vec<f64>>;

/// A metric on each fold where it is defined. There is at least one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores(pub Vec<f64>);

impl Scores {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The standard deviation over the folds, if there are several.
    pub fn spread(&self) -> Option<f64> {
        let squares: f64 = self.0.iter().map(|score| (score - self.mean()).powi(2)).sum();
        (self.0.len() > 1).then(|| (squares / (self.0.len() - 1) as f64).sqrt())
    }

    pub fn loss(&self, metric: Metric) -> f64 {
        loss(metric, self.mean())
    }
}

/// A score's distance from a perfect one. It is its own inverse.
pub fn loss(metric: Metric, score: f64) -> f64 {
    if metric.higher_is_better() { 1.0 - score } else { score }
}

pub struct Folds {
    pub splits: Vec<Split>,
    pub metric: Metric,
    /// The metric, with its quantile or power, if it is an objective's loss.
    pub objective_loss: Option<Loss>,
    /// A lower prediction is raised to this.
    pub least_prediction: Option<f64>,
    pub all_rows: usize,
    pub engine: Engine,
}

impl Folds {
    pub fn task(&self) -> Task {
        self.splits[0].task
    }

    /// Or else why the metric is undefined on every fold.
    pub fn score(&self, predictions: &[Vec<f64>]) -> Result<Scores, &'static str> {
        self.judge(self.metric, predictions).map(|(scores, _)| scores)
    }

    /// Also gives the loss on each half of each fold where it is defined.
    pub fn judge(&self, metric: Metric, predictions: &[Vec<f64>]) -> Result<(Scores, Vec<f64>), &'static str> {
        let measure = |(fold, predicted): (&Split, &Vec<f64>)| {
            let raised = self.least_prediction.map(|least| raised(predicted, least));
            let predicted =
                Predicted::new(fold.task, &fold.test, raised.as_ref().unwrap_or(predicted), fold.half_a_rows);
            match self.objective_loss.filter(|loss| loss.metric() == metric) {
                Some(loss) => predicted.loss(loss),
                None => predicted.metric(metric),
            }
        };
        let outcomes = Vec::from_iter(self.splits.iter().zip(predictions).map(measure));
        let scores = Vec::from_iter(outcomes.iter().flat_map(|[on_all, ..]| *on_all));
        let on_halves = outcomes.iter().flat_map(|[_, halves @ ..]| halves).flatten();
        match outcomes.iter().find_map(|[on_all, ..]| on_all.err()) {
            Some(why) if scores.is_empty() => Err(why),
            _ => Ok((Scores(scores), on_halves.map(|&score| loss(metric, score)).collect())),
        }
    }

    /// The best scores of a model that ignores the features.
    pub fn score_of_a_constant(&self) -> Option<Scores> {
        let predict = |constant: &dyn Fn(&Split) -> Vec<f64>| {
            let for_every_row = |fold: &Split| {
                constant(fold).into_iter().flat_map(|value| std::iter::repeat_n(value, fold.test.rows())).collect()
            };
            self.score(&Vec::from_iter(self.splits.iter().map(for_every_row))).ok()
        };
        let mut all = Vec::from_iter(predict(&means));
        if self.task() == Task::Regression {
            // An absolute or a pinball loss is least at a quantile.
            let mut sorted = self.splits[0].train.labels.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            all.extend((1..20).filter_map(|step| predict(&|_| vec![sorted[sorted.len() * step / 20]])));
        }
        all.into_iter().min_by(|a, b| a.loss(self.metric).total_cmp(&b.loss(self.metric)))
    }

    /// More rows bear more trees. The square root of the ratio gives 15% more after four folds.
    pub fn trees_on_all_rows(&self, trees: u32) -> u32 {
        let rows_in_a_fold = self.training_rows() / self.splits.len() as f64;
        (f64::from(trees) * (self.all_rows as f64 / rows_in_a_fold).sqrt()).round() as u32
    }

    pub fn training_rows(&self) -> f64 {
        self.splits.iter().map(|fold| fold.train.rows() as f64).sum()
    }
}

/// What is not a number stays so.
pub fn raised(predictions: &[f64], least: f64) -> Vec<f64> {
    predictions.iter().map(|&value| if value < least { least } else { value }).collect()
}

/// The training rows' mean target, share of positives, or share of each class. No share is 0.
pub fn means(fold: &Split) -> Vec<f64> {
    let train = &fold.train;
    let weight = |row: usize| train.weights.as_ref().map_or(1.0, |weights| weights[row]);
    let total: f64 = (0..train.rows()).map(weight).sum();
    if fold.task == Task::Regression {
        return vec![train.labels.iter().enumerate().map(|(row, label)| label * weight(row)).sum::<f64>() / total];
    }
    let half_a_row = 0.5 * total / train.rows() as f64;
    let mut sizes = vec![half_a_row; fold.classes];
    train.labels.iter().enumerate().for_each(|(row, &label)| sizes[label as usize] += weight(row));
    let shares = sizes.iter().map(|size| size / (total + half_a_row * fold.classes as f64));
    shares.skip(usize::from(fold.task == Task::Binary)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_have_a_mean_a_spread_and_a_loss() {
        let scores = Scores(vec![0.5, 0.75, 1.0]);
        assert_eq!((scores.mean(), scores.spread()), (0.75, Some(0.25)));
        assert_eq!((scores.loss(Metric::Auc), scores.loss(Metric::Logloss)), (0.25, 0.75));
        assert_eq!(Scores(vec![0.5]).spread(), None);
    }
}
