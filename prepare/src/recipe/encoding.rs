//! A fitted recipe as it is stored, and applying it to rows.

use std::collections::BTreeMap;

use coppice_read::Values;
use coppice_study::Task;
use serde::{Deserialize, Serialize};

use super::calendar::DatePart;
use super::means::Means;
use super::text::TextScore;

/// How many values stand in for one that a model knows nothing of. It is prime, so every stride visits them all.
pub const STAND_INS: usize = 13;

/// How to turn new rows into what a model was trained on, and its output into predictions: `encoding.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub task: Task,
    pub target: String,
    /// In the order of their labels, so the positive class of a binary task is the second.
    pub classes: Vec<String>,
    /// In the model's order.
    pub features: Vec<FeatureEncoding>,
    /// The features that get LightGBM's native categorical splits.
    pub categorical: Vec<usize>,
    /// What gives the columns that follow the features'.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Added>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureEncoding {
    pub name: String,
    #[serde(flatten)]
    pub values: ValueEncoding,
    /// The code that unseen categories share with those seen once, whose own codes are this or greater. Without it,
    /// an unseen category is NaN.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<u32>,
    /// Too few training rows lacked this feature for a model to learn what that means, and LightGBM would read NaN as
    /// 0. So a missing number becomes the middle stand-in, and a missing category an unseen one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fills_missing: bool,
    /// Evenly spaced training values, or codes. A row with a value that the model has learnt nothing of is predicted
    /// with each in its place, and gets the mean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "snake_case")]
pub enum ValueEncoding {
    Number,
    /// False is 0 and true is 1.
    Boolean,
    /// Seconds since 1970-01-01 in UTC; for a time of day or a duration, seconds from zero.
    UnixSeconds,
    Category {
        codes: BTreeMap<String, u32>,
    },
    /// Free text, whose own column is its length in characters.
    Text,
}

/// Features are named by their index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Added {
    DatePart { feature: usize, part: DatePart },
    Length { feature: usize },
    Means(Means),
    TextScore(TextScore),
}

/// Which stand-in takes the place of an unknown value, for each place among the rows.
type Draw<'a> = &'a dyn Fn(usize) -> Option<usize>;

impl FeatureEncoding {
    /// Appends each row's number or code, and calls `on_unknown` with the places that a stand-in would take.
    pub(super) fn add_plain(
        &self,
        column: &Values,
        rows: &[u32],
        draw: Draw,
        on_unknown: &mut dyn FnMut(usize),
        matrix: &mut Vec<f64>,
    ) {
        let start = matrix.len();
        let unseen = match (&self.values, column) {
            (ValueEncoding::Text, _) => return add_lengths(column, rows, matrix),
            (ValueEncoding::Category { codes }, Values::Categories(categories)) => {
                let unseen = self.other.map_or(f64::NAN, |_| codes.len() as f64);
                let missing = if self.fills_missing { unseen } else { f64::NAN };
                let mut known = vec![None; categories.levels.len()];
                matrix.extend(rows.iter().map(|&row| {
                    let level = categories.codes[row as usize] as usize;
                    let look_up = || codes.get(&categories.levels[level]).map_or(unseen, |&code| code.into());
                    known.get_mut(level).map_or(missing, |code| *code.get_or_insert_with(look_up))
                }));
                Some(unseen)
            }
            // Adding 0 turns -0 into 0, which not every format can tell apart.
            (_, Values::Numbers(numbers, _)) => {
                matrix.extend(rows.iter().map(|&row| numbers[row as usize] + 0.0));
                None
            }
            (_, Values::Categories(_)) => return matrix.resize(start + rows.len(), f64::NAN),
        };
        if self.stand_ins.is_empty() {
            return;
        }
        for (place, value) in matrix[start..].iter_mut().enumerate() {
            if unseen.map_or(value.is_nan(), |unseen| *value == unseen) {
                on_unknown(place);
                let middle = unseen.is_none().then_some(STAND_INS / 2);
                *value = draw(place).or(middle).map_or(*value, |turn| self.stand_ins[turn]);
            }
        }
    }
}

pub(super) fn add_lengths(column: &Values, rows: &[u32], matrix: &mut Vec<f64>) {
    matrix.extend(rows.iter().map(|&row| match column.cell(row as usize) {
        coppice_read::Cell::Text(text) => text.chars().count() as f64,
        _ => 0.0,
    }));
}

/// The part of an [`Encoding`] that is learnt from rows.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub features: &'a [FeatureEncoding],
    pub added: &'a [Added],
}

impl Recipe<'_> {
    /// The column-major matrix of some rows. `columns` has one for each feature.
    pub fn matrix(self, columns: &[&Values], rows: &[u32]) -> Vec<f64> {
        self.encode(columns, rows, false)
    }

    /// Those of `rows` that have a value of which the model has learnt nothing, and the others.
    pub fn by_unknowns(self, columns: &[&Values], rows: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let mut has_unknown = vec![false; rows.len()];
        for (feature, column) in self.features.iter().zip(columns).filter(|(feature, _)| !feature.stand_ins.is_empty())
        {
            feature.add_plain(column, rows, &|_| None, &mut |place| has_unknown[place] = true, &mut Vec::new());
        }
        let mut has_unknown = has_unknown.into_iter();
        rows.iter().partition(|_| has_unknown.next() == Some(true))
    }

    /// The matrix of each row [`STAND_INS`] times over, with another stand-in for its unknown values each time.
    pub fn matrix_of_stand_ins(self, columns: &[&Values], rows: &[u32]) -> Vec<f64> {
        self.encode(columns, &Vec::from_iter(rows.iter().flat_map(|&row| [row; STAND_INS])), true)
    }

    fn encode(self, columns: &[&Values], rows: &[u32], draws: bool) -> Vec<f64> {
        let mut matrix = Vec::with_capacity(rows.len() * self.features.len());
        for (index, (feature, column)) in self.features.iter().zip(columns).enumerate() {
            // Each feature goes through its stand-ins in another order, so that two do not rise together.
            let stride = 1 + 4 * index % (STAND_INS - 2);
            let draw = |place: usize| draws.then_some((place * stride + index) % STAND_INS);
            feature.add_plain(column, rows, &draw, &mut drop, &mut matrix);
        }
        let (plain, mut added) = (self.plain_columns(&matrix, rows.len()), Vec::new());
        for addition in self.added {
            match addition {
                Added::DatePart { feature, part } => added.extend(plain[*feature].iter().map(|&date| part.of(date))),
                Added::Length { feature } => add_lengths(columns[*feature], rows, &mut added),
                Added::Means(means) => means.apply(&plain, rows.len(), &mut added),
                Added::TextScore(score) => score.apply(columns, rows, &mut added),
            }
        }
        self.finish(matrix, rows.len(), added)
    }

    pub(super) fn plain_columns(self, matrix: &[f64], rows: usize) -> Vec<&[f64]> {
        (0..self.features.len()).map(|index| &matrix[index * rows..][..rows]).collect()
    }

    /// Merges the rare categories' codes, which the added columns needed apart, and appends those columns.
    pub(super) fn finish(self, mut matrix: Vec<f64>, rows: usize, added: Vec<f64>) -> Vec<f64> {
        for (feature, column) in self.features.iter().zip(matrix.chunks_mut(rows.max(1))) {
            if let Some(other) = feature.other.map(f64::from) {
                column.iter_mut().filter(|code| **code > other).for_each(|code| *code = other);
            }
        }
        matrix.reserve_exact(added.len());
        matrix.extend(added);
        matrix
    }
}

impl Encoding {
    pub fn recipe(&self) -> Recipe<'_> {
        Recipe { features: &self.features, added: &self.added }
    }

    /// For each column of the matrix, the features that it is made of.
    pub fn sources(&self) -> Vec<Vec<usize>> {
        let of_added = |added: &Added| match added {
            Added::DatePart { feature, .. } | Added::Length { feature } => vec![vec![*feature]],
            Added::Means(means) => vec![means.features.clone(); means.width()],
            Added::TextScore(score) => vec![score.features.clone(); score.outcomes],
        };
        (0..self.features.len()).map(|feature| vec![feature]).chain(self.added.iter().flat_map(of_added)).collect()
    }

    /// Whether its parts fit each other, as they may not in a file that was edited.
    pub fn is_whole(&self) -> bool {
        let exist = |features: &[usize]| features.iter().all(|&feature| feature < self.features.len());
        let fits = |added: &Added| match added {
            Added::DatePart { feature, .. } | Added::Length { feature } => exist(&[*feature]),
            Added::Means(means) => exist(&means.features) && means.is_whole(),
            Added::TextScore(score) => exist(&score.features) && score.is_whole(),
        };
        self.added.iter().all(fits)
            && self.features.iter().all(|feature| [0, STAND_INS].contains(&feature.stand_ins.len()))
    }
}
