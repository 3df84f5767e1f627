//! Learning a recipe from training rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use coppice_read::{Categories, MISSING, Unit, Values};
use coppice_study::Part;
use coppice_study::file::Preparation;

use super::encoding::{Added, FeatureEncoding, Recipe, STAND_INS, ValueEncoding, add_lengths};
use super::layout::{Addition, Layout};
use super::means::Means;
use super::text::TextScore;
use super::training::{Training, scaled};
use crate::examples::{Examples, Feature, Outcome};

/// A model can learn what a missing or rare value means from so many rows, or from a twentieth of a small table's.
const ENOUGH_TO_LEARN: usize = 10;

pub struct Fitted {
    pub features: Vec<FeatureEncoding>,
    pub added: Vec<Added>,
    /// What weights are divided by, if they are.
    mean_weight: Option<f64>,
    /// As in [`Layout`].
    blank: Option<usize>,
}

/// The recipe, and the training rows' own matrix. That differs from what the recipe would make of them, since no row
/// may see its own target.
pub fn fit(examples: &Examples, layout: &Layout, training: &Training, preparation: Preparation) -> (Fitted, Part) {
    let encode = |feature: &Feature| match preparation {
        Preparation::Thesis => by_first_appearance(feature, training.rows),
        Preparation::Recipe => by_count(feature, training, layout.outcomes[0]),
    };
    let features = Vec::from_iter(examples.features.iter().map(|feature| encode(feature)));
    let (columns, rows) = (examples.columns(), training.rows);
    let mut matrix = Vec::with_capacity(rows.len() * (features.len() + layout.extras().len()));
    for (feature, column) in features.iter().zip(&columns) {
        feature.add_plain(column, rows, &|_| None, &mut drop, &mut matrix);
    }
    let recipe = Recipe { features: &features, added: &[] };
    let (plain, mut values) = (recipe.plain_columns(&matrix, rows.len()), Vec::new());
    let learn = |(_, addition): &(_, Addition)| match addition {
        &Addition::DatePart(feature, part) => {
            values.extend(plain[feature].iter().map(|&date| part.of(date)));
            Added::DatePart { feature, part }
        }
        &Addition::Length(feature) => {
            add_lengths(columns[feature], rows, &mut values);
            Added::Length { feature }
        }
        Addition::Means(of) => Added::Means(Means::fit(of, &plain, training, &layout.outcomes, &mut values)),
        Addition::TextScore(of) => {
            Added::TextScore(TextScore::fit(of, &columns, training, &layout.outcomes, &mut values))
        }
    };
    let added = layout.additions.iter().map(learn).collect();
    let matrix = recipe.finish(matrix, rows.len(), values);
    let fitted = Fitted {
        features,
        added,
        mean_weight: (preparation == Preparation::Recipe).then_some(training.mean_weight),
        blank: layout.blank,
    };
    let part = fitted.labelled(examples, rows, matrix);
    (fitted, part)
}

impl Fitted {
    /// For rows that it was not fitted on.
    pub fn part(&self, examples: &Examples, rows: &[u32]) -> Part {
        let recipe = Recipe { features: &self.features, added: &self.added };
        self.labelled(examples, rows, recipe.matrix(&examples.columns(), rows))
    }

    fn labelled(&self, examples: &Examples, rows: &[u32], mut values: Vec<f64>) -> Part {
        if let Some(feature) = self.blank {
            values[feature * rows.len()..][..rows.len()].fill(0.0);
        }
        let pick = |numbers: &[f64]| Vec::from_iter(rows.iter().map(|&row| numbers[row as usize]));
        let mut weights = examples.weights.as_deref().map(pick);
        if let Some(mean_weight) = self.mean_weight {
            weights.iter_mut().flatten().for_each(|weight| *weight = scaled(*weight, mean_weight));
        }
        let queries = examples.queries.as_ref().map(|queries| queries.of(rows));
        Part { values, labels: pick(&examples.labels), weights, queries }
    }
}

/// With `levels` numbered in their order, and missing or unseen values left as NaN.
fn bare(feature: &Feature, levels: &[u32]) -> FeatureEncoding {
    let values = match &feature.values {
        _ if feature.is_free_text => ValueEncoding::Text,
        Values::Numbers(_, Unit::Plain) => ValueEncoding::Number,
        Values::Numbers(_, Unit::Boolean) => ValueEncoding::Boolean,
        Values::Numbers(_, Unit::Seconds) => ValueEncoding::UnixSeconds,
        Values::Categories(categories) => {
            let names = levels.iter().map(|&level| categories.levels[level as usize].clone());
            ValueEncoding::Category { codes: BTreeMap::from_iter(names.zip(0..)) }
        }
    };
    FeatureEncoding {
        name: feature.name().to_owned(),
        values,
        other: None,
        fills_missing: false,
        stand_ins: Vec::new(),
    }
}

/// The thesis's codes (its section 4.5).
fn by_first_appearance(feature: &Feature, rows: &[u32]) -> FeatureEncoding {
    let Values::Categories(Categories { codes, levels }) = &feature.values else { return bare(feature, &[]) };
    let mut is_new = vec![true; levels.len()];
    let is_first = |level: &u32| is_new.get_mut(*level as usize).is_some_and(std::mem::take);
    bare(feature, &Vec::from_iter(rows.iter().map(|&row| codes[row as usize]).filter(is_first)))
}

fn by_count(feature: &Feature, training: &Training, outcome: Outcome) -> FeatureEncoding {
    let is_too_few = |count: usize| count < ENOUGH_TO_LEARN.min(training.rows.len().div_ceil(20));
    let missing = training.rows.iter().filter(|&&row| feature.key(row as usize).is_none()).count();
    let fills_missing = is_too_few(missing);
    let categories = match &feature.values {
        Values::Categories(categories) if !feature.is_free_text => categories,
        Values::Numbers(numbers, _) if fills_missing => {
            let present =
                training.rows.iter().map(|&row| numbers[row as usize] + 0.0).filter(|number| number.is_finite());
            let stand_ins = evenly_spaced(present.collect(), f64::total_cmp);
            return FeatureEncoding { fills_missing, stand_ins, ..bare(feature, &[]) };
        }
        _ => return bare(feature, &[]),
    };
    let level_at = |place: usize| categories.codes[training.rows[place] as usize];
    let present = || (0..training.rows.len()).filter(|&place| level_at(place) != MISSING);
    let mut levels_and_units = Vec::from_iter(present().map(|place| (level_at(place), training.units[place])));
    levels_and_units.sort_unstable();
    levels_and_units.dedup();
    let mut ranked =
        Vec::from_iter(levels_and_units.chunk_by(|a, b| a.0 == b.0).map(|units| (units.len(), units[0].0)));
    // Never by the order of the rows, which in a sorted file carries the target.
    ranked.sort_unstable_by_key(|&(count, level)| (Reverse(count), &categories.levels[level as usize]));
    let other = ranked.partition_point(|&(count, _)| count > 1);
    let levels = Vec::from_iter(ranked.into_iter().map(|(_, level)| level));

    let mut stand_ins = Vec::new();
    if is_too_few(levels.len() - other) {
        let (mut code_of, mut rows_and_sums) = (vec![0; categories.levels.len()], vec![(0.0, 0.0); levels.len()]);
        levels.iter().enumerate().for_each(|(code, &level)| code_of[level as usize] = code);
        let code_at = |place: usize| code_of[level_at(place) as usize];
        for place in present() {
            let (rows, sum) = &mut rows_and_sums[code_at(place)];
            (*rows, *sum) = (*rows + 1.0, *sum + outcome.of(training.labels[place]));
        }
        // Spaced by their targets' means, a few categories can speak for many.
        let mean = |code: usize| rows_and_sums[code].1 / rows_and_sums[code].0;
        let codes =
            evenly_spaced(present().map(code_at).collect(), |&a, &b| mean(a).total_cmp(&mean(b)).then(a.cmp(&b)));
        stand_ins = codes.into_iter().map(|code| code as f64).collect();
    }
    FeatureEncoding { other: Some(other as u32), fills_missing, stand_ins, ..bare(feature, &levels) }
}

/// The middles of [`STAND_INS`] equal shares of the items, in order; none if there are no items.
fn evenly_spaced<T: Copy>(mut items: Vec<T>, order: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<T> {
    items.sort_unstable_by(order);
    (0..STAND_INS).filter_map(|share| items.get((2 * share + 1) * items.len() / (2 * STAND_INS)).copied()).collect()
}
