//! Turning a probability into a decision: what each threshold would give on some rows, and choosing one for a goal.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::Part;

/// A precision is taken on trust only from so many rows.
const FEWEST_FLAGGED: usize = 10;

/// What comes of calling a row positive where its probability is at least the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cut {
    pub threshold: f64,
    /// The rows that it calls positive, and their share of the weight.
    pub rows: usize,
    pub share: f64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub balanced_accuracy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    F1,
    BalancedAccuracy,
    /// The most recall with at least this precision.
    Precision(f64),
    /// The most precision with at least this recall.
    Recall(f64),
}

/// One for each distinct probability, from the highest down. There are none unless the rows have both classes.
pub fn cuts(rows: &Part, probabilities: &[f64]) -> Vec<Cut> {
    let weight = |row: usize| rows.weights.as_ref().map_or(1.0, |weights| weights[row]);
    let mut order = Vec::from_iter((0..rows.rows()).filter(|&row| weight(row) > 0.0));
    order.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    let add = |mut sums: [f64; 2], &row: &usize| {
        sums[rows.labels[row] as usize] += weight(row);
        sums
    };
    let [negatives, positives] = order.iter().fold([0.0; 2], add);
    let (mut flagged, mut count) = ([0.0; 2], 0);
    let cut = |tied: &[usize]| {
        (flagged, count) = (tied.iter().fold(flagged, add), count + tied.len());
        let ([misses, hits], lowest) = (flagged, probabilities[tied[0]]);
        let next = order.get(count).map_or(0.0, |&row| probabilities[row]);
        Cut {
            threshold: Some((lowest + next) / 2.0).filter(|&middle| middle > next).unwrap_or(lowest),
            rows: count,
            share: (hits + misses) / (positives + negatives),
            precision: hits / (hits + misses),
            recall: hits / positives,
            f1: 2.0 * hits / (hits + misses + positives),
            balanced_accuracy: (hits / positives + 1.0 - misses / negatives) / 2.0,
        }
    };
    let runs = order.chunk_by(|&a, &b| probabilities[a] == probabilities[b]);
    runs.filter(|_| positives > 0.0 && negatives > 0.0).map(cut).collect()
}

impl Goal {
    /// `None` if no cut reaches the goal.
    pub fn choose(self, cuts: &[Cut]) -> Option<Cut> {
        let merit = |cut: &Cut| match self {
            Self::F1 => Some(cut.f1),
            Self::BalancedAccuracy => Some(cut.balanced_accuracy),
            Self::Precision(least) => (cut.precision >= least && cut.rows >= FEWEST_FLAGGED).then_some(cut.recall),
            Self::Recall(least) => (cut.recall >= least).then_some(cut.precision),
        };
        // Of equal merits, the highest threshold's wins.
        cuts.iter()
            .rev()
            .filter_map(|cut| Some((merit(cut)?, *cut)))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|best| best.1)
    }
}

/// The nearest that some cuts come to a precision that none reaches.
pub fn most_precise(cuts: &[Cut]) -> Option<Cut> {
    cuts.iter().filter(|cut| cut.rows >= FEWEST_FLAGGED).max_by(|a, b| a.precision.total_cmp(&b.precision)).copied()
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::F1 => f.write_str("f1"),
            Self::BalancedAccuracy => f.write_str("balanced_accuracy"),
            Self::Precision(least) => write!(f, "precision={least}"),
            Self::Recall(least) => write!(f, "recall={least}"),
        }
    }
}

impl FromStr for Goal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let share =
            |prefix: &str| text.strip_prefix(prefix)?.parse().ok().filter(|&share: &f64| share > 0.0 && share <= 1.0);
        match text {
            "f1" => Some(Self::F1),
            "balanced_accuracy" => Some(Self::BalancedAccuracy),
            _ => share("precision=").map(Self::Precision).or(share("recall=").map(Self::Recall)),
        }
        .ok_or("give f1, balanced_accuracy, or a share to reach, as in precision=0.9 or recall=0.8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_goal_gets_its_own_threshold() {
        // From the likeliest down: 10 positives, 10 negatives, 5 positives and 75 negatives.
        let labels = Vec::from_iter((0..100).map(|row| f64::from(row < 10 || (20..25).contains(&row))));
        let probabilities = Vec::from_iter((0..100).map(|row| f64::from(100 - row) / 128.0));
        let cuts = cuts(&Part { labels, ..Part::default() }, &probabilities);
        let flagged = |goal: &str| goal.parse::<Goal>().unwrap().choose(&cuts).map(|cut| cut.rows);
        let goals = ["f1", "balanced_accuracy", "precision=0.9", "precision=0.6", "recall=0.5", "recall=0.7"];
        assert_eq!(goals.map(flagged), [10, 25, 10, 25, 8, 25].map(Some));
        assert_eq!((cuts[9].threshold, cuts[9].f1), (90.5 / 128.0, 0.8));
        assert_eq!(Goal::Precision(0.9).choose(&cuts[11..]), None);
    }
}
