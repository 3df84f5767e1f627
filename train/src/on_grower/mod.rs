//! Trains a family on the grower, growing each distinct tree about once.
//!
//! One booster serves a *branch*: the runs whose trees have been the same so far. It grows under the loosest run's
//! limits. After each round, the runs that would have grown another tree become a new branch, which goes on from the
//! state before that round. The state includes every random stream, so runs that sample share trees too.

mod bins;
mod bounds;
mod settings;
mod whole;

use coppice_grower::{Booster, Declined, InstructionSet, Objective, Round, Settings, State};
use coppice_learner::lightgbm::{self, Limits};
use coppice_study::results::{Cost, Outcome};
use coppice_study::{Learner, Params, Run, Split};
use serde::{Deserialize, Serialize};

pub use self::bins::Bins;
pub use self::settings::settings;
pub use self::whole::fit;
use crate::family::{Family, check};
use crate::library::thread_seconds;
use crate::member::{self, Member, bounds};
use crate::stopping::{Watch, validation_loss};
use crate::{TrainError, checkpoint};

pub fn covers(split: &Split, params: &Params) -> bool {
    split.task.is_by_row() && split.categorical.is_empty() && lightgbm::grower_obstacle(params).is_none()
}

/// How far a branch has come.
#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    state: State,
    seconds: f64,
    stopping: Option<Stopping>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stopping {
    watch: Watch,
    /// The state after the best round.
    best: State,
}

struct Branch<'a> {
    members: Vec<Member<'a>>,
    /// `None` before the first round.
    progress: Option<Progress>,
}

/// A branch in a checkpoint.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    runs: Vec<String>,
    progress: Progress,
}

impl Saved {
    fn of(members: &[Member], progress: Progress) -> Self {
        Self { runs: members.iter().map(|member| member.run.params.clone()).collect(), progress }
    }

    /// A run that still needs an earlier tree count must start again.
    fn serves(&self, member: &Member) -> bool {
        self.runs.contains(&member.run.params) && member.next_count() > Some(self.progress.state.rounds())
    }
}

/// Returns the members that the grower has declined, with the counts that they still need.
pub fn train<'r>(
    family: &mut Family,
    instructions: InstructionSet,
    bins: &Bins,
    mut members: Vec<Member<'r>>,
    (checkpoint_key, saved): (&str, &mut Vec<Saved>),
) -> Vec<Member<'r>> {
    let mut waiting = Vec::new();
    while let Some(index) = saved.iter().position(|branch| members.iter().any(|member| branch.serves(member))) {
        let branch = saved.remove(index);
        let members = members.extract_if(.., |member| branch.serves(member)).collect();
        waiting.push(Branch { members, progress: Some(branch.progress) });
    }
    waiting.insert(0, Branch { members, progress: None });

    let (settings, mut declined) = (settings(family.split, family.params), Vec::new());
    while let Some(Branch { members, progress }) = waiting.pop() {
        let Some(limits) = members.iter().map(|member| member.limits).max() else { continue };
        let mut growing = Growing {
            booster: Booster::new(instructions, &bins.table, &settings),
            settings: &settings,
            bins,
            limits,
            members,
            stopping: None,
            clock_start: thread_seconds(),
        };
        growing.start_from(progress, Watch::of(family.params));
        family.work.boosters += 1;
        let seconds_before = growing.seconds();
        if growing.run(family, &mut waiting, checkpoint_key).is_err() {
            declined.append(&mut growing.members);
        }
        family.work.boosting_seconds += growing.seconds() - seconds_before;
    }
    declined
}

/// The branch that has the booster.
struct Growing<'a, 'r> {
    booster: Booster<'a>,
    settings: &'a Settings,
    bins: &'a Bins,
    limits: Limits,
    members: Vec<Member<'r>>,
    stopping: Option<Stopping>,
    /// The thread's clock less this is the time of all the branch's rounds.
    clock_start: f64,
}

impl<'r> Growing<'_, 'r> {
    fn start_from(&mut self, progress: Option<Progress>, watch: Option<Watch>) {
        if let Some(Progress { state, seconds, stopping }) = progress
            && self.booster.restore(state)
        {
            (self.stopping, self.clock_start) = (stopping, self.clock_start - seconds);
        } else {
            self.stopping = watch.map(|watch| Stopping { watch, best: self.booster.state().clone() });
        }
    }

    fn seconds(&self) -> f64 {
        thread_seconds() - self.clock_start
    }

    fn progress(&self, state: State) -> Progress {
        Progress { state, seconds: self.seconds(), stopping: self.stopping.clone() }
    }

    fn run(
        &mut self,
        family: &mut Family,
        waiting: &mut Vec<Branch<'r>>,
        checkpoint_key: &str,
    ) -> Result<(), Declined> {
        while let Some(next_count) = member::next_count(&self.members) {
            let round = self.step(waiting)?;
            family.work.rounds += 1;
            family.work.grower_rounds += 1;
            family.observer.alive();
            let is_over = self.stops(family.split)? || (round.is_last && self.stopping.is_none());
            let rounds = if is_over { u32::MAX } else { self.booster.state().rounds() };
            if rounds >= next_count {
                let seconds = self.seconds();
                let outcome = self.outcome(family, seconds);
                member::report(&mut self.members, rounds, &outcome, family.observer);
                family.work.scoring_seconds += self.seconds() - seconds;
                self.clock_start = thread_seconds() - seconds;
            }
            if !self.members.is_empty() && family.observer.wants_checkpoint() {
                let started =
                    waiting.iter().filter_map(|branch| Some(Saved::of(&branch.members, branch.progress.clone()?)));
                let this = Saved::of(&self.members, self.progress(self.booster.state().clone()));
                if let Some(bytes) = checkpoint::seal(checkpoint_key, &Vec::from_iter(started.chain([this]))) {
                    family.observer.checkpoint(bytes);
                }
            }
        }
        Ok(())
    }

    /// Boosts one round, and sends the members that it does not serve to a branch of their own.
    fn step(&mut self, waiting: &mut Vec<Branch<'r>>) -> Result<Round, Declined> {
        self.limits = self.members.iter().map(|member| member.limits).max().unwrap_or(self.limits);
        let may_part = self.members.iter().any(|member| member.limits != self.limits);
        let before = may_part.then(|| self.booster.state().clone());
        let grown = bounds(self.limits);
        let round = self.booster.step(grown)?;
        let is_served = |member: &Member| match self.settings.extra_trees {
            true => round.shape.serves_draws(grown, bounds(member.limits)),
            false => round.shape.serves(grown, bounds(member.limits)),
        };
        let parted: Vec<_> = self.members.extract_if(.., |member| !is_served(member)).collect();
        if let Some(before) = before.filter(|_| !parted.is_empty()) {
            waiting.push(Branch { members: parted, progress: (before.rounds() > 0).then(|| self.progress(before)) });
        }
        Ok(round)
    }

    /// Whether early stopping ends the branch at this round.
    fn stops(&mut self, split: &Split) -> Result<bool, Declined> {
        let (Some(Stopping { watch, best }), Some(valid)) = (&mut self.stopping, &split.valid) else {
            return Ok(false);
        };
        let state = self.booster.state();
        let mut predictions = self.bins.valid_scores(state.scores());
        self.settings.objective.training_link().apply(&mut predictions);
        let loss = validation_loss(self.settings.objective, valid, &predictions);
        // LightGBM has the words for a label that its metric cannot take.
        if self.settings.objective == Objective::Gamma && !loss.is_finite() {
            return Err(Declined);
        }
        if !watch.improves(state.rounds(), loss) {
            return Ok(watch.stops_after(state.rounds()));
        }
        // LightGBM keeps no tree for a round without a split, so its best round would then count later trees.
        if state.rounds() > 1 && state.fruitful_rounds() < state.rounds() {
            return Err(Declined);
        }
        best.clone_from(state);
        Ok(false)
    }

    fn outcome(&self, family: &mut Family, seconds: f64) -> Outcome {
        let state = self.stopping.as_ref().map_or(self.booster.state(), |stopping| &stopping.best);
        let (mut train, mut test) = (self.bins.train_scores(state.scores()), self.bins.test_scores(state.scores()));
        self.settings.objective.link().apply(&mut train);
        self.settings.objective.link().apply(&mut test);
        Outcome {
            scores: family.score([&train, &test]),
            trees_used: self.stopping.as_ref().map(|stopping| stopping.watch.best_round),
            cost: Some(Cost { leaves: state.leaves(), seconds }),
        }
    }
}

/// The grower's counterpart of [`plain::raw_scores`](crate::plain::raw_scores), with no early stopping and nothing
/// shared. `None` if it does not cover the settings, or declines the run.
pub fn grower_raw_scores(
    instructions: InstructionSet,
    split: &Split,
    params: &str,
    trees: u32,
) -> Result<Option<[Vec<f64>; 2]>, TrainError> {
    let run = check(&Learner::Lightgbm, split, &Run { params: params.to_owned(), trees: vec![trees] })?;
    if !covers(split, &run) {
        return Ok(None);
    }
    let bins = Bins::new(instructions, split, lightgbm::binning(&run))
        .map_err(|source| TrainError::Lightgbm { params: params.to_owned(), source })?;
    let settings = settings(split, &run);
    let mut booster = Booster::new(instructions, &bins.table, &settings);
    let grown = (0..trees).try_for_each(|_| booster.step(bounds(lightgbm::limits(&run))).map(drop));
    let scores = booster.state().scores();
    Ok(grown.ok().map(|()| [bins.train_scores(scores), bins.test_scores(scores)]))
}
