//! One score from all the text of a row: a ridge regression of the target on its pieces of 3 and 4 characters.
//!
//! A value's vector has the rarity of each known piece in it, and is scaled to length 1. The rarity is the fourth root
//! of the rows over those that have the piece: much like TF-IDF's logarithm, but rounded alike on every machine.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use coppice_read::{Categories, Values};
use serde::{Deserialize, Serialize};

use super::ridge::{Block, Ridge, Sparse, add_scaled};
use super::training::Training;
use crate::examples::Outcome;

/// Each is two of the inner folds.
const FOLDS: usize = 5;
const MOST_ROWS: usize = 30_000;
const MOST_CHARACTERS: usize = 500;
const MOST_PIECES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextScore {
    pub features: Vec<usize>,
    /// For each feature and piece: its rarity, and then its coefficient for each outcome.
    pieces: Vec<BTreeMap<String, Vec<f32>>>,
    pub(super) outcomes: usize,
}

/// In lower case, between spaces.
fn padded(text: &str) -> String {
    [' '].into_iter().chain(text.chars().take(MOST_CHARACTERS).flat_map(char::to_lowercase)).chain([' ']).collect()
}

fn pieces_of(padded: &str) -> Vec<&str> {
    let starts = Vec::from_iter(padded.char_indices().map(|(start, _)| start).chain([padded.len()]));
    [3, 4]
        .iter()
        .flat_map(|&length| starts.windows(length + 1).map(move |ends| &padded[ends[0]..ends[length]]))
        .collect()
}

/// Each known piece's unknown and rarity.
struct Vocabulary<'a>(HashMap<&'a str, (u32, f64)>);

impl<'a> Vocabulary<'a> {
    /// The pieces' unknowns are numbered from `first`.
    fn new(pieces: &'a BTreeMap<String, Vec<f32>>, first: usize) -> Self {
        let entries = pieces.iter().zip(first as u32..);
        Self(entries.map(|((piece, numbers), unknown)| (piece.as_str(), (unknown, numbers[0].into()))).collect())
    }

    fn vector(&self, text: &str) -> Sparse {
        let mut vector: Sparse =
            pieces_of(&padded(text)).iter().filter_map(|piece| self.0.get(piece)).copied().collect();
        vector.sort_unstable_by_key(|&(unknown, _)| unknown);
        vector.dedup_by_key(|&mut (unknown, _)| unknown);
        let length = vector.iter().map(|(_, rarity)| rarity * rarity).sum::<f64>().sqrt();
        vector.iter_mut().for_each(|(_, rarity)| *rarity /= length);
        vector
    }
}

/// The distinct texts of some rows of a column, in order of first appearance. A missing one is empty.
struct Texts<'a> {
    distinct: Vec<&'a str>,
    of_row: Vec<u32>,
}

impl<'a> Texts<'a> {
    fn new(column: &'a Values, rows: &[u32]) -> Self {
        let Values::Categories(Categories { codes, levels }) = column else {
            return Self { distinct: vec![""], of_row: vec![0; rows.len()] };
        };
        let (mut distinct, mut found) = (Vec::new(), vec![None; levels.len() + 1]);
        let index_of = |&row: &u32| {
            let level = levels.len().min(codes[row as usize] as usize);
            *found[level].get_or_insert_with(|| {
                distinct.push(levels.get(level).map_or("", String::as_str));
                distinct.len() as u32 - 1
            })
        };
        let of_row = rows.iter().map(index_of).collect();
        Self { distinct, of_row }
    }

    /// The commonest pieces that two rows or more have, each with its rarity.
    fn common_pieces(&self) -> BTreeMap<String, Vec<f32>> {
        let mut rows_with_text = vec![0usize; self.distinct.len()];
        self.of_row.iter().for_each(|&text| rows_with_text[text as usize] += 1);
        let all_padded = Vec::from_iter(self.distinct.iter().map(|text| padded(text)));
        let mut rows_and_last_text: HashMap<&str, (usize, usize)> = HashMap::new();
        for (text, padded) in all_padded.iter().enumerate() {
            for piece in pieces_of(padded) {
                let (rows, last_text) = rows_and_last_text.entry(piece).or_insert((0, usize::MAX));
                if std::mem::replace(last_text, text) != text {
                    *rows += rows_with_text[text];
                }
            }
        }
        let repeated = rows_and_last_text.into_iter().filter(|(_, (rows, _))| *rows > 1);
        let mut ranked = Vec::from_iter(repeated.map(|(piece, (rows, _))| (Reverse(rows), piece)));
        ranked.sort_unstable();
        let rarity = |rows: usize| (self.of_row.len() as f64 / rows as f64).sqrt().sqrt() as f32;
        ranked
            .into_iter()
            .take(MOST_PIECES)
            .map(|(Reverse(rows), piece)| (piece.to_owned(), vec![rarity(rows)]))
            .collect()
    }
}

impl TextScore {
    /// Appends the training rows' scores to `added`, each from the regression that left its fold out. Other rows get
    /// the mean of those regressions.
    pub fn fit(
        features: &[usize],
        columns: &[&Values],
        training: &Training,
        outcomes: &[Outcome],
        added: &mut Vec<f64>,
    ) -> Self {
        let fold_at = |place: usize| usize::from(training.folds[place]) % FOLDS;
        let places = Vec::from_iter((0..training.rows.len()).step_by(training.rows.len().div_ceil(MOST_ROWS).max(1)));
        let sample = Vec::from_iter(places.iter().map(|&place| training.rows[place]));
        let (mut pieces, mut blocks, mut unknowns) = (Vec::new(), Vec::new(), 0);
        for &feature in features {
            let texts = Texts::new(columns[feature], &sample);
            let common = texts.common_pieces();
            let vocabulary = Vocabulary::new(&common, unknowns);
            let vectors = texts.distinct.iter().map(|text| vocabulary.vector(text)).collect();
            blocks.push(Block { vectors, vector_of_row: texts.of_row });
            unknowns += common.len();
            pieces.push(common);
        }

        let means = Vec::from_iter(outcomes.iter().map(|&outcome| training.mean(outcome)));
        let (mut targets, mut weights) = (Vec::new(), Vec::new());
        for (place, fold) in places.iter().flat_map(|&place| (0..FOLDS).map(move |fold| (place, fold))) {
            targets
                .extend(outcomes.iter().zip(&means).map(|(outcome, mean)| outcome.of(training.labels[place]) - mean));
            weights.extend(outcomes.iter().map(|_| if fold == fold_at(place) { 0.0 } else { training.weights[place] }));
        }
        let width = FOLDS * outcomes.len();
        let coefficients = Ridge { blocks: &blocks, unknowns, width, weights: &weights }.solve(&targets);
        drop(blocks);

        let mut score = Self { features: features.to_vec(), pieces, outcomes: outcomes.len() };
        score.add_columns(columns, training.rows, (&coefficients, width), &fold_at, added);
        for (numbers, of_folds) in
            score.pieces.iter_mut().flat_map(BTreeMap::values_mut).zip(coefficients.chunks(width))
        {
            let mean =
                |outcome: usize| of_folds.iter().skip(outcome).step_by(outcomes.len()).sum::<f64>() / FOLDS as f64;
            numbers.extend((0..outcomes.len()).map(|outcome| (mean(outcome) as f32).clamp(f32::MIN, f32::MAX)));
        }
        score
    }

    /// Appends the columns of other rows to `added`.
    pub fn apply(&self, columns: &[&Values], rows: &[u32], added: &mut Vec<f64>) {
        let stored = self.pieces.iter().flat_map(BTreeMap::values).flat_map(|numbers| &numbers[1..]);
        let coefficients = Vec::from_iter(stored.map(|&coefficient| f64::from(coefficient)));
        self.add_columns(columns, rows, (&coefficients, self.outcomes), &|_| 0, added);
    }

    /// Each piece has `width` coefficients, which are those of every outcome for one fold after another.
    fn add_columns(
        &self,
        columns: &[&Values],
        rows: &[u32],
        (coefficients, width): (&[f64], usize),
        fold_at: &dyn Fn(usize) -> usize,
        added: &mut Vec<f64>,
    ) {
        let (start, mut first) = (added.len(), 0);
        added.resize(start + rows.len() * self.outcomes, 0.0);
        for (&feature, pieces) in self.features.iter().zip(&self.pieces) {
            let (texts, vocabulary) = (Texts::new(columns[feature], rows), Vocabulary::new(pieces, first));
            let mut scores = vec![0.0; texts.distinct.len() * width];
            for (text, sums) in texts.distinct.iter().zip(scores.chunks_exact_mut(width)) {
                for (unknown, factor) in vocabulary.vector(text) {
                    add_scaled(sums, &coefficients[unknown as usize * width..][..width], factor);
                }
            }
            for (place, &text) in texts.of_row.iter().enumerate() {
                let of_fold = &scores[text as usize * width + fold_at(place) * self.outcomes..];
                (0..self.outcomes).for_each(|outcome| added[start + outcome * rows.len() + place] += of_fold[outcome]);
            }
            first += pieces.len();
        }
    }

    pub fn is_whole(&self) -> bool {
        let fits = |numbers: &Vec<f32>| numbers.len() - 1 == self.outcomes;
        let mut all = self.pieces.iter().flat_map(BTreeMap::values);
        (1..=coppice_read::limits::CLASSES).contains(&self.outcomes)
            && all.all(|numbers| !numbers.is_empty() && fits(numbers))
    }
}
