//! Numbers that come with their uncertainty.

use serde::{Deserialize, Serialize};

use crate::stats::{mean, student_quantile};
use crate::text;

/// A 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// How much a number would change with other splits or model seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub standard_error: f64,
    pub degrees_of_freedom: usize,
}

/// A mean over datasets, or one dataset's own value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    /// Over datasets where there are several. For one, it comes from the sample or from `spread`.
    pub interval: Option<Interval>,
    /// Only over several datasets.
    pub median: Option<f64>,
    pub spread: Option<Spread>,
}

/// The repetitions of each configuration on one dataset: one for each split and model seed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replicates {
    /// Each replicate's split, ascending. Empty where there is only one replicate.
    pub splits: Vec<usize>,
    /// Test rows for each training row.
    pub test_per_train: f64,
    /// How many splits the scores are averaged over, and how many seeds on each.
    pub averaged_splits: usize,
    pub averaged_seeds: usize,
}

impl Estimate {
    /// One dataset's own value.
    pub(crate) fn alone(value: f64, spread: Option<Spread>) -> Self {
        Self { value, interval: spread.map(|spread| spread.around(value)), median: None, spread }
    }

    /// Whether it is above 0, and so is all its interval if it has one.
    pub fn is_clear(self) -> bool {
        self.value > 0.0 && self.interval.is_none_or(|interval| interval.low > 0.0)
    }
}

impl Spread {
    pub fn around(self, value: f64) -> Interval {
        let margin = student_quantile(0.975, self.degrees_of_freedom) * self.standard_error;
        Interval { low: value - margin, high: value + margin }
    }

    /// Of a number that is divided by `unit`.
    pub fn over(self, unit: f64) -> Self {
        Self { standard_error: self.standard_error / unit, ..self }
    }

    /// Of the mean of independent numbers. One without a spread is taken to be as uncertain as the others.
    pub(crate) fn of_mean(spreads: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let spreads = Vec::from_iter(spreads);
        let variance = mean(spreads.iter().flatten().map(|spread| spread.standard_error.powi(2)))?;
        let degrees_of_freedom = spreads.iter().flatten().map(|spread| spread.degrees_of_freedom).sum();
        Some(Self { standard_error: (variance / spreads.len() as f64).sqrt(), degrees_of_freedom })
    }
}

impl Replicates {
    /// What a score is averaged over, such as "5 splits and 3 seeds"; `None` for a single model.
    pub fn in_words(&self) -> Option<String> {
        let counts = [(self.averaged_splits, "split"), (self.averaged_seeds, "seed")];
        let several: Vec<_> = counts
            .into_iter()
            .filter(|&(count, _)| count > 1)
            .map(|(count, noun)| text::counted(count, noun))
            .collect();
        (!several.is_empty()).then(|| several.join(" and "))
    }

    /// The spread of the mean of a number that each replicate has, with NaN for one that lacks it.
    ///
    /// Splits share training rows, so their variance is multiplied by 1/k + test rows / training rows, and not by 1/k
    /// (Nadeau and Bengio, 2003). Seeds on one split are independent.
    pub(crate) fn spread(&self, value_of: impl Fn(usize) -> f64) -> Option<Spread> {
        let present = (0..self.splits.len()).map(|replicate| (self.splits[replicate], value_of(replicate)));
        let present: Vec<_> = present.filter(|(_, value)| value.is_finite()).collect();
        let by_split = present.chunk_by(|(a, _), (b, _)| a == b);
        let of_splits: Vec<_> = by_split.filter_map(|seeds| mean(seeds.iter().map(|&(_, value)| value))).collect();
        let (values, overlap) = match of_splits.len() {
            0 | 1 => (present.iter().map(|&(_, value)| value).collect(), 0.0),
            _ => (of_splits, self.test_per_train),
        };
        let degrees_of_freedom = values.len().checked_sub(1).filter(|&degrees| degrees > 0)?;
        let centre = crate::stats::centre(&values);
        let variance = values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / degrees_of_freedom as f64;
        let standard_error = (variance * (1.0 / values.len() as f64 + overlap)).sqrt();
        standard_error.is_finite().then_some(Spread { standard_error, degrees_of_freedom })
    }
}
