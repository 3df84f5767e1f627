//! Two signs that test scores will flatter: test rows that were trained on, and a feature that is the target in disguise.

use std::collections::HashSet;

use coppice_read::listed;
use coppice_study::{Notice, Part, Profile, Split};

use crate::honesty::fingerprints;

const REPEATED_SHARE: f64 = 0.1;
/// Balanced accuracy, or R squared.
const GIVEAWAY_SCORE: f64 = 0.97;
const SAMPLE_ROWS: usize = 5000;
/// With fewer test rows, some feature would pass by luck.
const ENOUGH_ROWS: usize = 20;

/// Repeats are a sign only where no one has looked for copies, and found those that are left to be natural.
pub fn warnings(split: &Split, profile: &Profile, may_have_copies: bool) -> Vec<Notice> {
    let mut warnings = Vec::new();
    let trained: HashSet<u64> = of_rows(&split.train, profile).into_iter().collect();
    let repeated = of_rows(&split.test, profile).iter().filter(|row| trained.contains(row)).count();
    let share = repeated as f64 / split.test.rows() as f64;
    if may_have_copies && share >= REPEATED_SHARE {
        warnings.push(Notice::warning(format!(
            "{:.0}% of the test rows repeat the features of a training row, which rewards memorising; \
             if they are the same cases, set `group` or remove the duplicates",
            share * 100.0
        )));
    }
    let gives_away =
        |&feature: &usize| split.test.rows() >= ENOUGH_ROWS && score_alone(split, feature) >= GIVEAWAY_SCORE;
    let names: Vec<_> =
        (0..profile.columns.len()).filter(gives_away).map(|feature| &profile.columns[feature].name).collect();
    if !names.is_empty() {
        warnings.push(Notice::warning(format!(
            "a single feature nearly gives the target away: {}; \
             list it under `drop` if it is not known when the prediction is made",
            listed(names)
        )));
    }
    warnings
}

/// A hash of each row's features.
fn of_rows(part: &Part, profile: &Profile) -> Vec<u64> {
    let columns = part.values.chunks(part.rows()).take(profile.columns.len());
    fingerprints(part.rows(), columns.map(|column| column.iter().map(|&value| key(value).to_bits())))
}

/// Missing as one more value, far from the rest.
fn key(value: f64) -> f64 {
    if value.is_nan() { f64::MIN } else { value }
}

/// (value, label) of evenly spaced rows.
fn sample(part: &Part, feature: usize) -> impl Iterator<Item = (f64, f64)> {
    let (rows, values) = (part.rows(), &part.values[feature * part.rows()..]);
    (0..rows).step_by(rows.div_ceil(SAMPLE_ROWS)).map(move |row| (key(values[row]), part.labels[row]))
}

/// How well the training rows nearest in this one feature predict the test rows.
fn score_alone(split: &Split, feature: usize) -> f64 {
    let mut train: Vec<_> = sample(&split.train, feature).collect();
    train.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let consensus = |rows: &[(f64, f64)]| match split.classes {
        0 => rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64,
        _ => rows.chunk_by(|a, b| a.1 == b.1).max_by_key(|class| class.len()).map_or(0.0, |class| class[0].1),
    };
    let known: Vec<_> = train.chunk_by(|a, b| a.0 == b.0).map(|rows| (rows[0].0, consensus(rows))).collect();
    let predict = |value: f64| {
        let above = known.partition_point(|&(known_value, _)| known_value < value).min(known.len() - 1);
        let (below, above) = (known[above.saturating_sub(1)], known[above]);
        if value - below.0 < above.0 - value { below.1 } else { above.1 }
    };
    let pairs: Vec<_> = sample(&split.test, feature).map(|(value, label)| (predict(value), label)).collect();
    if split.classes == 0 {
        let mean = pairs.iter().map(|pair| pair.1).sum::<f64>() / pairs.len() as f64;
        let error: f64 = pairs.iter().map(|(guess, label)| (guess - label).powi(2)).sum();
        return 1.0 - error / pairs.iter().map(|(_, label)| (label - mean).powi(2)).sum::<f64>();
    }
    let mut hits_and_rows = vec![(0.0, 0.0); split.classes];
    for (guess, label) in pairs {
        let (hits, rows) = &mut hits_and_rows[label as usize];
        (*hits, *rows) = (*hits + f64::from(guess == label), *rows + 1.0);
    }
    hits_and_rows.iter().map(|&(hits, rows): &(f64, f64)| hits / rows.max(1.0)).sum::<f64>() / split.classes as f64
}
