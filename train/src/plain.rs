//! The definition of a right result: what `lightgbm.train` and `predict` do for one configuration, with no saving.

use coppice_learner::lightgbm;
use coppice_study::results::{Cost, Outcome};
use coppice_study::{Learner, Run, Split, metrics};

use crate::TrainError;
use crate::family::check;
use crate::library::{Booster, Dataset, LightgbmError, thread_seconds};
use crate::observer::{Observer, Unread};
use crate::stopping::{Watch, loss_on_lightgbm, watching_cutoff};

/// Trains the run with the canonical settings `params` for `trees` rounds: new bins, a new booster, all the leaves.
pub fn outcome(split: &Split, params: &str, trees: u32) -> Result<Outcome, TrainError> {
    observed_outcome(split, params, trees, &mut Unread(&mut || {}))
}

/// Like [`outcome`], and tells `observer` of every round.
pub(crate) fn observed_outcome(
    split: &Split,
    params: &str,
    trees: u32,
    observer: &mut dyn Observer,
) -> Result<Outcome, TrainError> {
    let losses = Learner::Lightgbm.losses(&Learner::Lightgbm.parse(params, split.task)?, split.task);
    let ([train, test], trees_used, cost) =
        with_model(split, params, trees, &mut || observer.alive(), |booster, trees_used, seconds| {
            let [train, test] = [&split.train, &split.test].map(|part| booster.predict_with(part, trees_used));
            Ok(([train?, test?], trees_used, Some(Cost { leaves: booster.leaves(trees_used)?, seconds })))
        })?;
    let mut scores = metrics::score(split, &losses, &train, &test);
    scores.extend(observer.own_scores([&train, &test]));
    Ok(Outcome { scores, trees_used, cost })
}

/// The same model's raw scores of the training rows and of the test rows, each one class after another.
pub fn raw_scores(split: &Split, params: &str, trees: u32) -> Result<[Vec<f64>; 2], TrainError> {
    with_model(split, params, trees, &mut || {}, |booster, trees_used, _| {
        Ok([booster.predict_raw(&split.train, trees_used)?, booster.predict_raw(&split.test, trees_used)?])
    })
}

/// `read` gets the booster, its best round if it stopped early, and the CPU time of its rounds.
fn with_model<T>(
    split: &Split,
    params: &str,
    trees: u32,
    alive: &mut dyn FnMut(),
    read: impl FnOnce(&Booster, Option<u32>, f64) -> Result<T, LightgbmError>,
) -> Result<T, TrainError> {
    let settings = check(&Learner::Lightgbm, split, &Run { params: params.to_owned(), trees: vec![trees] })?;
    let mut watch = Watch::of(&settings);
    let settings = watching_cutoff(lightgbm::complete(&settings, split.task, split.classes, &split.categorical), split);
    let attempt = || {
        let train = Dataset::new(&split.train, split.features, &settings, None)?;
        let watched = split.valid.iter().filter(|_| watch.is_some());
        let valid = watched.map(|part| Dataset::new(part, split.features, &settings, Some(&train)));
        let valid = valid.collect::<Result<Vec<_>, _>>()?;
        let mut booster = Booster::new(&train, &valid, &settings, &[])?;
        let start = thread_seconds();
        for round in 1..=trees {
            booster.step()?;
            alive();
            if let Some(watch) = &mut watch
                && !watch.improves(round, loss_on_lightgbm(&booster, split.task)?)
                && watch.stops_after(round)
            {
                break;
            }
        }
        read(&booster, watch.map(|watch| watch.best_round), thread_seconds() - start)
    };
    attempt().map_err(|source| TrainError::Lightgbm { params: params.to_owned(), source })
}
