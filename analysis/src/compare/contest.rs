//! Ranks and tests of several methods over datasets: Friedman's test, and then Wilcoxon's for each pair with Holm's
//! correction (Demšar, 2006; Benavoli, Corani and Mangili, 2016).

use super::model::{Budget, Contest, Pair, PairVerdict, Standing};
use crate::stats::friedman::friedman;
use crate::stats::paired::signed_rank;
use crate::stats::{centre, holm, ranks, student_p};
use crate::tuning::over_datasets;
use crate::{ALPHA, Estimate, Measure, Replicates, SEED, Tally};

/// One dataset's scores.
pub struct Entry {
    /// By method and split. Every method has the same splits, and at least one.
    pub scores: Vec<Vec<f64>>,
    /// Test rows for each training row.
    pub test_per_train: f64,
}

/// There is at least one entry.
pub fn hold(budget: Budget, measure: &Measure, entries: &[Entry]) -> Contest {
    let means = |entry: &Entry| Vec::from_iter(entry.scores.iter().map(|splits| centre(splits)));
    let scores = Vec::from_iter(entries.iter().map(means));
    let losses = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|&score| -measure.towards_better(score)));
    let ranked = Vec::from_iter(scores.iter().map(|row| ranks(&losses(row))));
    let improvabilities = improvabilities(measure, &scores);
    let mean_of = |table: &[Vec<f64>], method: usize| centre(&Vec::from_iter(table.iter().map(|row| row[method])));
    let mut standings = Vec::from_iter((0..scores[0].len()).map(|method| Standing {
        method,
        mean_rank: mean_of(&ranked, method),
        mean_score: mean_of(&scores, method),
        improvability: improvabilities.as_ref().map(|table| mean_of(table, method)),
    }));
    standings.sort_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank));

    let mut pairs = Vec::new();
    for (place, above) in standings.iter().enumerate() {
        pairs.extend(standings[place + 1..].iter().map(|below| pair(measure, entries, above.method, below.method)));
    }
    let friedman = friedman(&ranked);
    let corrected = holm(&Vec::from_iter(pairs.iter().map(|pair| pair.p.unwrap_or(1.0))));
    let has_too_few = entries.len() > 1 && entries.len() < datasets_needed(pairs.len());
    for (pair, p_holm) in pairs.iter_mut().zip(corrected) {
        pair.p_holm = pair.p.map(|_| p_holm);
        pair.verdict = match pair.p {
            _ if pair.tally.ties == entries.len() => PairVerdict::Same,
            None => PairVerdict::TooFew,
            Some(_) if has_too_few => PairVerdict::TooFew,
            Some(_) if p_holm < ALPHA && friedman.is_none_or(|test| test.p < ALPHA) => pair.verdict,
            Some(_) => PairVerdict::NotShown,
        };
    }
    Contest { budget, scores, standings, friedman, pairs }
}

/// The least p of N datasets is 2/2^N, and Holm's correction multiplies it by the number of pairs.
pub fn datasets_needed(pairs: usize) -> usize {
    (2.0 * pairs as f64 / ALPHA).log2().floor() as usize + 1
}

/// Its verdict is the side that its test leans to.
fn pair(measure: &Measure, entries: &[Entry], method: usize, against: usize) -> Pair {
    let gain_on = |entry: &Entry| {
        let (ours, theirs) = (&entry.scores[method], &entry.scores[against]);
        let unit = measure.unit((centre(ours) + centre(theirs)) / 2.0);
        let gain = |ours: f64, theirs: f64| measure.towards_better(ours - theirs) / unit;
        let splits = Vec::from_iter(0..ours.len());
        let replicates = Replicates { splits, test_per_train: entry.test_per_train, ..Replicates::default() };
        let spread = replicates.spread(|split| gain(ours[split], theirs[split]));
        Estimate::alone(gain(centre(ours), centre(theirs)), spread)
    };
    let gains = Vec::from_iter(entries.iter().map(gain_on));
    let values = Vec::from_iter(gains.iter().map(|gain| gain.value));
    let p = match gains[..] {
        [only] => only.spread.map(|spread| student_p(only.value, spread.standard_error, spread.degrees_of_freedom)),
        _ => Some(signed_rank(&values)),
    };
    let moved = Vec::from_iter(values.iter().filter(|&&gain| gain != 0.0));
    let sizes = ranks(&Vec::from_iter(moved.iter().map(|gain| gain.abs())));
    let lean: f64 = sizes.iter().zip(moved).map(|(rank, gain)| rank.copysign(*gain)).sum();
    Pair {
        method,
        against,
        tally: Tally::of_gains(values.iter().copied()),
        by_dataset: values,
        gain: over_datasets(gains.into_iter(), SEED).expect("there is a dataset"),
        p,
        p_holm: None,
        verdict: if lean > 0.0 { PairVerdict::Better } else { PairVerdict::Worse },
    }
}

/// By dataset and method. The error of a score is its distance from 1, or from 0 if it is a negated loss.
fn improvabilities(measure: &Measure, scores: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let error = |&score: &f64| if measure.name.contains("neg_") { -score } else { measure.loss(score) };
    let on_dataset = |row: &Vec<f64>| {
        let least = row.iter().map(error).reduce(f64::min).filter(|&least| least >= 0.0)?;
        Some(row.iter().map(error).map(|own| if own > 0.0 { 1.0 - least / own } else { 0.0 }).collect())
    };
    scores.iter().map(on_dataset).collect()
}
