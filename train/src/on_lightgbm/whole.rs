//! Runs that need their whole model, and so share no trees: those that stop early, and a final fit.

use coppice_grower::model::{Model, NotAModel};
use coppice_learner::lightgbm::{self, Limits, NUM_LEAVES};
use coppice_study::results::{Cost, Outcome};
use coppice_study::{Params, Split, Value};

use super::Binned;
use super::budget::{first_budget, larger_budget, with_limits};
use super::shape::shape_of;
use crate::GoOn;
use crate::family::Family;
use crate::library::{Booster, Dataset, LightgbmError, thread_seconds};
use crate::member::{self, Member, bounds};
use crate::stopping::{Watch, loss_on_lightgbm, watching_cutoff};

pub fn fit(split: &Split, (run, rounds): (&Params, u32), go_on: GoOn) -> Result<Model, LightgbmError> {
    let params = lightgbm::complete(run, split.task, split.classes, &split.categorical);
    let train = Dataset::new(&split.train, split.features, &params, None)?;
    let (limits, mut budget) = (lightgbm::limits(run), first_budget(split, run, false));
    loop {
        let grown = Limits { leaves: limits.leaves.min(budget), ..limits };
        let mut params = with_limits(split, run, grown);
        params.set("num_iterations", Value::Int(rounds.into()));
        params.set("metric", Value::Text("none".to_owned()));
        let mut booster = Booster::new(&train, &[], &params, &[])?;
        for done in 1..=rounds {
            booster.step()?;
            if !go_on(done) {
                break;
            }
        }
        let text = booster.text_from(0)?;
        if shape_of(text).serves(bounds(grown), bounds(limits)) {
            // The file lists its parameters, and should show the limit that was asked for.
            let line = |leaves| format!("[{NUM_LEAVES}: {leaves}]");
            let model = text.replace(&line(grown.leaves), &line(limits.leaves)).parse();
            return model.map_err(|error: NotAModel| LightgbmError(error.to_string()));
        }
        budget = larger_budget(budget, false);
    }
}

/// Gives each tree count the best round up to it.
pub fn train_until_stopped(
    family: &mut Family,
    binned: &Binned,
    member: Member,
    fresh_watch: Watch,
) -> Result<(), LightgbmError> {
    let (split, limits, mut members) = (family.split, member.limits, vec![member]);
    let mut budget = first_budget(split, family.params, false);
    let binning = lightgbm::complete(&binned.binning, split.task, split.classes, &split.categorical);
    let valid = split.valid.iter().map(|part| Dataset::new(part, split.features, &binning, Some(&binned.train)));
    let valid = valid.collect::<Result<Vec<_>, _>>()?;
    while !members.is_empty() {
        let grown = Limits { leaves: limits.leaves.min(budget), ..limits };
        let params = watching_cutoff(with_limits(split, family.params, grown), split);
        let mut booster = Booster::new(&binned.train, &valid, &params, &[])?;
        family.work.boosters += 1;
        let (mut watch, mut round, mut seconds) = (fresh_watch, 0, 0.0);
        while let Some(next_count) = member::next_count(&members) {
            let (start, first_unchecked, mut has_stopped) = (thread_seconds(), booster.rounds()?, false);
            while round < next_count && !has_stopped {
                booster.step()?;
                round += 1;
                family.work.rounds += 1;
                family.observer.alive();
                has_stopped =
                    !watch.improves(round, loss_on_lightgbm(&booster, split.task)?) && watch.stops_after(round);
            }
            let spent = thread_seconds() - start;
            (seconds, family.work.boosting_seconds) = (seconds + spent, family.work.boosting_seconds + spent);
            if !shape_of(booster.text_from(first_unchecked)?).serves(bounds(grown), bounds(limits)) {
                break;
            }
            let (start, trees_used) = (thread_seconds(), Some(watch.best_round));
            let [train, test] = [&split.train, &split.test].map(|part| booster.predict_with(part, trees_used));
            let cost = Cost { leaves: booster.leaves(trees_used)?, seconds };
            let outcome = Outcome { scores: family.score([&train?, &test?]), trees_used, cost: Some(cost) };
            family.work.scoring_seconds += thread_seconds() - start;
            member::report(&mut members, if has_stopped { u32::MAX } else { round }, &outcome, family.observer);
        }
        budget = larger_budget(budget, false);
    }
    Ok(())
}
