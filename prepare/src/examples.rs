//! A dataset's rows as a learner needs them: features, labels and weights, before any is encoded.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use coppice_read::{MISSING, Unit, Values};
use coppice_study::{ColumnProfile, Task};

use crate::queries::RowQueries;
use crate::survival;

/// More seconds than this, about a year, are a date and not a time of day or a duration.
const LONGEST_SPAN: f64 = 3e7;
const ID_WORDS: [&str; 7] = ["no", "nr", "nbr", "num", "number", "key", "serial"];

#[derive(Debug)]
pub struct Feature {
    pub values: Values,
    /// Over all rows. It holds the name.
    pub profile: ColumnProfile,
    /// Text that differs on nearly every row, so that only its pieces can tell anything.
    pub is_free_text: bool,
}

impl Feature {
    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub fn distinct(&self) -> usize {
        self.profile.distinct as usize
    }

    pub fn is_category(&self) -> bool {
        matches!(self.values, Values::Categories(_)) && !self.is_free_text
    }

    pub fn is_whole(&self) -> bool {
        let is_whole = |number: &f64| number.is_nan() || number.fract() == 0.0;
        matches!(&self.values, Values::Numbers(numbers, Unit::Plain) if numbers.iter().all(is_whole))
    }

    pub fn is_date(&self) -> bool {
        let is_far = |[least, .., most]: [f64; 5]| most.max(-least) >= LONGEST_SPAN;
        matches!(self.values, Values::Numbers(_, Unit::Seconds)) && self.profile.percentiles.is_some_and(is_far)
    }

    pub fn numbers(&self) -> Option<&[f64]> {
        if let Values::Numbers(numbers, _) = &self.values { Some(numbers) } else { None }
    }

    /// Equal exactly where two rows have the same value. `None` where it is missing.
    pub fn key(&self, row: usize) -> Option<u64> {
        match &self.values {
            Values::Numbers(numbers, _) => (!numbers[row].is_nan()).then(|| (numbers[row] + 0.0).to_bits()),
            Values::Categories(categories) => {
                Some(categories.codes[row]).filter(|&code| code != MISSING).map(u64::from)
            }
        }
    }

    /// Whether one of the words of its name is among these, which are in lower case.
    pub fn is_named(&self, words: &[&str]) -> bool {
        self.words().iter().any(|word| words.contains(&word.as_str()))
    }

    /// The same for the last word, which says what a column holds: `device_type` holds no devices.
    pub fn name_ends_in(&self, words: &[&str]) -> bool {
        self.words().last().is_some_and(|word| words.contains(&word.as_str()))
    }

    pub fn is_named_as_id(&self) -> bool {
        self.is_named(&["id"]) || self.name_ends_in(&ID_WORDS)
    }

    /// In lower case. `patientID` has two.
    fn words(&self) -> Vec<String> {
        let (mut spaced, mut follows_lower_case) = (String::new(), false);
        for letter in self.name().chars() {
            spaced.extend((follows_lower_case && letter.is_uppercase()).then_some(' '));
            spaced.extend(letter.to_lowercase());
            follows_lower_case = letter.is_lowercase();
        }
        let words = spaced.split(|letter: char| !letter.is_alphabetic());
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Examples {
    pub task: Task,
    /// 2 for a binary task, and 0 for a task without classes.
    pub classes: usize,
    pub features: Vec<Arc<Feature>>,
    pub labels: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    pub queries: Option<RowQueries>,
}

/// A number to be predicted for each row, of which a mean can be taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The target itself, or 1 for the positive class.
    Label,
    /// 1 for this class of many.
    Class(usize),
}

impl Outcome {
    pub fn of(self, label: f64) -> f64 {
        match self {
            Self::Label => label,
            Self::Class(class) => f64::from(label == class as f64),
        }
    }
}

impl Examples {
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    pub fn columns(&self) -> Vec<&Values> {
        self.features.iter().map(|feature| &feature.values).collect()
    }

    /// What splits are stratified by: a number for each row, and how many there are. None makes one stratum of all.
    pub fn strata(&self) -> (Cow<'_, [f64]>, usize) {
        match self.task {
            Task::Survival => (self.labels.iter().copied().map(survival::event_of).collect(), 2),
            _ => (Cow::from(&self.labels), self.classes),
        }
    }

    /// For each of `rows`, the number that the recipe takes means of.
    pub fn averaged_labels(&self, rows: &[u32]) -> Vec<f64> {
        let labels = Vec::from_iter(rows.iter().map(|&row| self.labels[row as usize]));
        if self.task == Task::Survival { survival::excess_events(&labels) } else { labels }
    }

    /// Runs a check of honesty, which may change the features, on a plain target. For a survival task that is first
    /// the event and then the time, either of which a column can give away. `check` also gets the names of the classes.
    pub fn check_each_target(&mut self, classes: &[String], mut check: impl FnMut(&mut Self, &[String])) {
        if self.task != Task::Survival {
            return check(self, classes);
        }
        let events =
            (Task::Binary, vec!["censored".to_owned(), "event".to_owned()], survival::event_of as fn(f64) -> f64);
        for (task, classes, of_label) in [events, (Task::Regression, Vec::new(), f64::abs)] {
            let labels = self.labels.iter().copied().map(of_label).collect();
            let mut plain = Self { task, classes: classes.len(), labels, ..self.clone() };
            check(&mut plain, &classes);
            self.features = plain.features;
        }
    }

    /// The same rows, with the number that the recipe takes means of as a plain target.
    pub fn as_averaged(&self) -> Self {
        let labels = self.averaged_labels(&Vec::from_iter(0..self.rows() as u32));
        Self { task: if self.task.is_by_row() { self.task } else { Task::Regression }, labels, ..self.clone() }
    }

    /// Of many classes, only the `most` commonest have one, the commonest first.
    pub fn outcomes(&self, most: usize) -> Vec<Outcome> {
        if self.task != Task::Multiclass {
            return vec![Outcome::Label];
        }
        let mut size_and_first_row = vec![(0usize, usize::MAX); self.classes];
        for (row, &label) in self.labels.iter().enumerate() {
            let (size, first) = &mut size_and_first_row[label as usize];
            (*size, *first) = (*size + 1, row.min(*first));
        }
        let mut classes = Vec::from_iter(0..self.classes);
        classes.sort_by_key(|&class| (Reverse(size_and_first_row[class].0), size_and_first_row[class].1));
        classes.into_iter().take(most).map(Outcome::Class).collect()
    }

    /// How far apart the labels of these pairs of rows are, over how far apart any two are: 0 if each pair agrees,
    /// and about 1 if the pairs have nothing in common.
    pub fn disagreement(&self, pairs: impl Iterator<Item = (u32, u32)>) -> f64 {
        let distance = |a: f64, b: f64| if self.classes == 0 { (a - b) * (a - b) } else { f64::from(a != b) };
        let (total, count) = pairs.fold((0.0, 0.0), |(total, count), (a, b)| {
            (total + distance(self.labels[a as usize], self.labels[b as usize]), count + 1.0)
        });
        let rows = self.rows() as f64;
        let by_chance = if self.classes == 0 {
            let mean = self.labels.iter().sum::<f64>() / rows;
            2.0 * self.labels.iter().map(|&label| distance(label, mean)).sum::<f64>() / rows
        } else {
            let mut sizes = vec![0u64; self.classes];
            self.labels.iter().for_each(|&label| sizes[label as usize] += 1);
            1.0 - sizes.iter().map(|size| size * size).sum::<u64>() as f64 / (rows * rows)
        };
        total / count / by_chance
    }
}
