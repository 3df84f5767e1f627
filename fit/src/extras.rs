//! Letting the folds choose which of the recipe's extras to keep, with one quick configuration.

use std::collections::BTreeSet;

use coppice_prepare::Extra;
use coppice_study::{Params, Part, Split, Value};

use crate::folds::Folds;
use crate::problem::overridden;
use crate::trial::{Trees, try_out};

const QUICK: [(&str, f64); 3] = [("learning_rate", 0.15), ("feature_fraction", 0.7), ("lambda_l2", 5.0)];
const MOST_TREES: u32 = 80;
/// The usual choice stands unless another lowers the loss by this share, and does better on most halves of the folds.
const LEAST_GAIN: f64 = 0.002;

/// `extras` has the kind of each of the folds' last columns. Leaves the folds with the chosen ones only.
pub fn choose(
    folds: &mut Folds,
    extras: &[Extra],
    (defaults, fixed): (&Params, &Params),
    has_time: &dyn Fn() -> bool,
) -> BTreeSet<Extra> {
    let mut quick = defaults.clone();
    QUICK.iter().for_each(|&(name, value)| quick.set(name, Value::Float(value)));
    let quick = overridden(&quick, fixed);
    let widest = std::mem::take(&mut folds.splits);
    let narrow = |chosen: &BTreeSet<Extra>| Vec::from_iter(widest.iter().map(|fold| narrowed(fold, extras, chosen)));
    let mut losses_with = |chosen: &BTreeSet<Extra>| {
        folds.splits = narrow(chosen);
        let tried = has_time().then(|| try_out(folds, &quick, Trees::UpTo(MOST_TREES), &|_| has_time()))?.ok()?;
        (!tried.trial.cut_short).then(|| (tried.trial.scores.loss(folds.metric), tried.on_halves))
    };
    let in_doubt = BTreeSet::from_iter(extras.iter().copied());
    let mut chosen = BTreeSet::from_iter(in_doubt.iter().copied().filter(|extra| extra.is_usual()));
    if let Some(mut best) = (!in_doubt.is_empty()).then(|| losses_with(&chosen)).flatten() {
        for extra in in_doubt {
            let other = &chosen ^ &BTreeSet::from([extra]);
            let Some((loss, on_halves)) = losses_with(&other) else { break };
            let wins = on_halves.iter().zip(&best.1).filter(|(new, old)| new < old).count();
            if loss < best.0 * (1.0 - LEAST_GAIN) && 2 * wins > on_halves.len() {
                (chosen, best) = (other, (loss, on_halves));
            }
        }
    }
    folds.splits = if extras.is_empty() { widest } else { narrow(&chosen) };
    chosen
}

fn narrowed(fold: &Split, extras: &[Extra], chosen: &BTreeSet<Extra>) -> Split {
    let plain = std::iter::repeat_n(true, fold.features - extras.len());
    let is_kept = Vec::from_iter(plain.chain(extras.iter().map(|extra| chosen.contains(extra))));
    let narrow = |part: &Part| {
        let columns = part.values.chunks(part.rows()).zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let values = Vec::from_iter(columns.map(|(column, _)| column)).concat();
        Part { values, labels: part.labels.clone(), weights: part.weights.clone(), queries: None }
    };
    Split {
        features: is_kept.iter().filter(|&&is_kept| is_kept).count(),
        categorical: fold.categorical.clone(),
        train: narrow(&fold.train),
        valid: None,
        test: narrow(&fold.test),
        ..*fold
    }
}
