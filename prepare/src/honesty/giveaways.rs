//! Columns that tell the target of these rows and will not tell that of new ones.
//!
//! Strength alone is no sign, since an honest feature can be as strong. The sign is in how the column tells: by its
//! order, or by being filled in.

use coppice_read::{Values, quoted};
use coppice_study::Notice;

use super::suspects::{TIME_WORDS, follows_rows};
use crate::examples::{Examples, Feature};

/// With fewer rows, some column would look so by luck.
const ENOUGH_ROWS: usize = 20;
/// A column must be filled this many times as often in its class as outside it.
const ONE_SIDED: f64 = 50.0;

/// Drops them, unless `is_kept` or nothing would be left, and says so.
pub fn drop_giveaways(examples: &mut Examples, classes: &[String], is_kept: impl Fn(&str) -> bool) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut honest = examples.features.clone();
    honest.retain(|feature| {
        let reason = match () {
            () if is_kept(feature.name()) || examples.rows() < ENOUGH_ROWS => None,
            () if numbers_sorted_rows(feature, examples) => {
                Some("it numbers the rows in the order of the target, which it cannot do for new ones".to_owned())
            }
            () => filled_only_for(feature, examples, classes)
                .map(|rows| format!("it is filled in only {rows}, so it is probably not known until the target is")),
        };
        let name = quoted(feature.name());
        notices.extend(reason.iter().map(|reason| Notice::warning(format!("dropped {name}: {reason} (`keep`)"))));
        reason.is_none()
    });
    if honest.is_empty() {
        return Vec::new();
    }
    examples.features = honest;
    notices
}

/// Whether it is an id or a time stamp, and rows that are neighbours in it have like targets.
fn numbers_sorted_rows(feature: &Feature, examples: &Examples) -> bool {
    let Some([least, .., most]) = feature.profile.percentiles else { return false };
    let (rows, is_class) = (examples.rows(), examples.classes > 0);
    let is_id = feature.distinct() >= rows - rows / 100 && feature.is_whole() && !feature.is_named(&TIME_WORDS);
    let most_disagreement = match () {
        () if is_id && feature.is_named_as_id() => 0.5,
        () if is_id && (most - least < 1.1 * rows as f64 || follows_rows(feature)) => 0.1,
        () if is_class && feature.is_date() && follows_rows(feature) => 0.05,
        () => return false,
    };
    let Some(numbers) = feature.numbers() else { return false };
    let mut order = Vec::from_iter(0..rows as u32);
    coppice_study::Random::new(0, "ties").shuffle(&mut order);
    order.sort_by(|&a, &b| numbers[a as usize].total_cmp(&numbers[b as usize]));
    let neighbours = || order.windows(2).map(|pair| (pair[0], pair[1]));
    // A quantity can follow a counter smoothly, as a trend does. Only sorting makes it never step back.
    let steps = |is_step: fn(&f64, &f64) -> bool| {
        neighbours().filter(|&(a, b)| is_step(&examples.labels[a as usize], &examples.labels[b as usize])).count()
    };
    let is_sorted = is_class || steps(f64::lt).min(steps(f64::gt)) <= rows / 100;
    is_sorted && examples.disagreement(neighbours()) < most_disagreement
}

/// The rows for which alone it has a value, as a phrase. In regression, those are the rows whose target is not 0.
fn filled_only_for(feature: &Feature, examples: &Examples, classes: &[String]) -> Option<String> {
    // An amount that is 0 where there is none is as blank. That is common in honest features, so more is asked of it.
    let blanks_are_zero = feature.profile.missing == 0;
    let is_filled = |row: usize| match &feature.values {
        Values::Numbers(numbers, _) if blanks_are_zero => numbers[row] != 0.0,
        _ => feature.key(row).is_some(),
    };
    if blanks_are_zero && (feature.numbers().is_none() || feature.distinct() < ENOUGH_ROWS) {
        return None;
    }
    let mut rows_and_filled = vec![(0.0, 0.0); examples.classes.max(2)];
    for (row, &label) in examples.labels.iter().enumerate() {
        let class = if classes.is_empty() { usize::from(label != 0.0) } else { label as usize };
        let (rows, filled) = &mut rows_and_filled[class];
        (*rows, *filled) = (*rows + 1.0, *filled + f64::from(is_filled(row)));
    }
    let (class, &(rows, filled)) = rows_and_filled.iter().enumerate().max_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    let filled_in_all: f64 = rows_and_filled.iter().map(|(_, filled)| filled).sum();
    let (share, others) = (filled / rows, examples.rows() as f64 - rows);
    // Among many classes, a feature often applies to only one.
    let least_share = if blanks_are_zero || classes.len() > 2 { 0.95 } else { 0.3 };
    let is_telling = filled.min(share * others) >= ENOUGH_ROWS as f64 && share >= least_share;
    match classes.get(class) {
        _ if !is_telling || (filled_in_all - filled) / others * ONE_SIDED > share => None,
        Some(class) => Some(format!("for class {}", quoted(class))),
        None => (class == 1 && !blanks_are_zero).then(|| "where the target is not 0".to_owned()),
    }
}
