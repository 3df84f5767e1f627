//! Trains runs that differ only in their limits on depth and leaves, growing each distinct tree about once.
//!
//! One booster serves a *branch*: runs whose trees have been the same so far. It has the loosest run's depth, and a
//! *budget* of leaves that is usually far under that run's limit, because LightGBM scans every leaf slot at every split
//! and allocates a histogram for each. After each block of rounds the new trees are checked against each run. The runs
//! that they do not serve become a new branch, which goes on from the raw scores saved before the block. Outgrowing the
//! budget is the same event, and the new branch gets a larger one.
//!
//! Where a tree depends on more than the scores before it, a branch holds one run and always starts from round 0.

use coppice_study::params::{Limits, MAX_DEPTH, NUM_LEAVES, Savings};
use coppice_study::{Params, Run, RunResults, Scores, Split, Value, metrics};

use super::binned::Binned;
use super::lightgbm::{Booster, LightgbmError, thread_seconds};
use super::shape::Shape;
use super::{Event, Work};

/// Longer blocks save scores less often, and redo more rounds when runs part.
const LONGEST_BLOCK: u32 = 12;

/// A run, and its results so far.
pub struct Member<'a> {
    run: &'a Run,
    limits: Limits,
    results: Vec<(u32, Scores)>,
}

impl<'a> Member<'a> {
    pub fn new(run: &'a Run, limits: Limits) -> Self {
        Self { run, limits, results: Vec::new() }
    }

    fn next_count(&self) -> Option<u32> {
        self.run.trees.get(self.results.len()).copied()
    }
}

struct Branch<'a> {
    members: Vec<Member<'a>>,
    /// The rounds behind `scores`.
    round: u32,
    /// Empty at round 0.
    scores: Vec<Vec<f64>>,
    budget: u32,
}

pub struct Family<'a> {
    pub split: &'a Split,
    pub binned: &'a Binned,
    /// The settings that the runs share.
    pub params: Params,
    pub savings: Savings,
    pub work: &'a mut Work,
    pub on: &'a mut dyn FnMut(Event),
}

impl Family<'_> {
    /// A run that fails does not stop the others; the first error is returned at the end.
    pub fn train(&mut self, members: Vec<Member>) -> Result<(), LightgbmError> {
        let budget = first_budget(self.split, &self.params, self.savings.shared_trees);
        let afresh = |members| Branch { members, round: 0, scores: Vec::new(), budget };
        let mut branches: Vec<_> = match self.savings.shared_trees {
            true => vec![afresh(members)],
            false => members.into_iter().rev().map(|member| afresh(vec![member])).collect(),
        };
        let mut outcome = Ok(());
        while let Some(mut branch) = branches.pop() {
            let Some(loosest) = branch.members.iter().map(|member| member.limits).max() else { continue };
            if let Err(error) = self.grow(&mut branch, loosest, &mut branches) {
                // LightGBM can fail in a deep split that the shallower runs would never have made.
                branch.members.retain(|member| member.limits != loosest);
                branches.push(branch);
                outcome = outcome.and(Err(error));
            }
        }
        outcome
    }

    fn grow<'r>(
        &mut self,
        branch: &mut Branch<'r>,
        loosest: Limits,
        branches: &mut Vec<Branch<'r>>,
    ) -> Result<(), LightgbmError> {
        let grown = Limits { leaves: loosest.leaves.min(branch.budget), ..loosest };
        let params = with_limits(self.split, &self.params, grown);
        let mut booster = match self.savings.running_scores {
            true => self.binned.booster(&params, &branch.scores)?,
            false => Booster::new(&self.binned.train, &[], &params, &[])?,
        };
        self.work.boosters += 1;
        // Most runs that part do so at once, so the first blocks are short.
        let (mut round, mut block) = (branch.round, 1);
        while let Some(next_count) = branch.members.iter().filter_map(Member::next_count).min() {
            let may_part = |members: &[Member]| members.iter().any(|member| member.limits != grown);
            let end = if may_part(&branch.members) { next_count.min(round + block) } else { next_count };
            let (shape, finished) = self.boost(&mut booster, end - round, grown, &branch.members)?;
            let parted: Vec<_> = branch.members.extract_if(.., |member| !shape.serves(grown, member.limits)).collect();
            if !parted.is_empty() {
                let outgrown = shape.leaves >= branch.budget;
                let budget =
                    if outgrown { larger_budget(branch.budget, self.savings.shared_trees) } else { branch.budget };
                branches.push(Branch { members: parted, round: branch.round, scores: branch.scores.clone(), budget });
            }
            (round, block) = (end, (2 * block).min(LONGEST_BLOCK));
            self.record(&booster, &mut branch.members, if finished { u32::MAX } else { round })?;
            // LightGBM cannot hand over raw scores where no feature is usable, and then it never splits.
            if self.savings.shared_trees && may_part(&branch.members) && (round > 1 || booster.splits()? > 0) {
                (branch.round, branch.scores) = (round, self.binned.raw_scores(&mut booster, &params)?);
            }
        }
        Ok(())
    }

    /// Boosts `rounds` rounds. Returns the new trees' shape, if it can matter to a member, and whether the booster has
    /// finished for good.
    fn boost(
        &mut self,
        booster: &mut Booster,
        rounds: u32,
        grown: Limits,
        members: &[Member],
    ) -> Result<(Shape, bool), LightgbmError> {
        // Counting splits is several times cheaper than reading trees, and enough to clear the budget alone.
        let only_budget = |member: &Member| member.limits.depth == grown.depth && member.limits.leaves >= grown.leaves;
        let mut must_read = !members.iter().all(only_budget);
        let counting = members.iter().any(|member| member.limits.leaves > grown.leaves);
        let first = booster.rounds()?;
        let mut splits = if counting && !must_read { booster.splits()? } else { 0 };
        let mut finished = false;
        for index in 0..rounds {
            let start = thread_seconds();
            // With sampling, the next draw may find a split again. So may the second round, since a first round that
            // finds none moves every score to the average.
            finished = booster.step()? && (first > 0 || index > 0) && self.savings.shared_trees;
            self.work.boosting_seconds += thread_seconds() - start;
            self.work.rounds += 1;
            (self.on)(Event::Alive);
            if finished {
                break;
            }
            if counting && !must_read {
                let before = std::mem::replace(&mut splits, booster.splits()?);
                must_read = splits.saturating_sub(before) + 1 >= grown.leaves as usize;
            }
        }
        let shape = if must_read { Shape::of_model(booster.text_from(first)?) } else { Shape::default() };
        Ok((shape, finished))
    }

    /// Gives the current metrics to every count up to `round`, and reports the runs that are complete.
    fn record(&mut self, booster: &Booster, members: &mut Vec<Member>, round: u32) -> Result<(), LightgbmError> {
        let due = |member: &Member| member.next_count().filter(|&count| count <= round);
        if members.iter().any(|member| due(member).is_some()) {
            let scores = match self.savings.running_scores {
                true => self.binned.running_metrics(booster, self.split)?,
                false => metrics::score(
                    self.split,
                    &booster.predict(&self.split.train)?,
                    &booster.predict(&self.split.test)?,
                ),
            };
            for member in members.iter_mut() {
                while let Some(count) = due(member) {
                    member.results.push((count, scores.clone()));
                }
            }
        }
        for member in members.extract_if(.., |member| member.next_count().is_none()) {
            (self.on)(Event::Finished(RunResults { params: member.run.params.clone(), by_trees: member.results }));
        }
        Ok(())
    }
}

/// All that a booster is given.
pub fn with_limits(split: &Split, family: &Params, limits: Limits) -> Params {
    let mut params = family.for_lightgbm(split.task, split.classes, &split.categorical);
    params.set(MAX_DEPTH, Value::Int(if limits.depth == u32::MAX { -1 } else { limits.depth.into() }));
    params.set(NUM_LEAVES, Value::Int(limits.leaves.into()));
    params.set("metric", Value::Text("none".to_owned()));
    params
}

/// A guess. Rows over `min_data_in_leaf` is no bound, since LightGBM estimates a leaf's rows from its hessians.
///
/// Outgrowing the budget costs one block where a branch can go on from saved scores, and the whole run elsewhere.
pub fn first_budget(split: &Split, params: &Params, can_go_on: bool) -> u32 {
    let by_rows = split.train.rows() as f64 / params.number("min_data_in_leaf").max(1.0);
    let guess = if can_go_on { by_rows.min(128.0) } else { (1.25 * by_rows).min(1024.0) };
    guess as u32 + 2
}

pub fn larger_budget(budget: u32, can_go_on: bool) -> u32 {
    if can_go_on { budget + budget / 2 } else { 3 * budget }
}
