//! Trains runs that differ only in their limits on depth and leaves, growing each distinct tree about once.
//!
//! One booster serves a *branch*: runs whose trees have been the same so far. It has the loosest run's depth, and a
//! budget of leaves. After each block of rounds the new trees are checked against each run. The runs that they do not
//! serve become a new branch, which goes on from the raw scores saved before the block. Outgrowing the budget is the
//! same event, and the new branch gets a larger one.
//!
//! Where a tree depends on more than the scores before it, a branch holds one run and always starts from round 0.

use coppice_grower::Shape;
use coppice_learner::lightgbm::{self, Limits, Savings};
use coppice_study::Value;
use coppice_study::results::{Cost, Outcome};

use super::Binned;
use super::budget::{first_budget, larger_budget, with_limits};
use super::shape::shape_of;
use crate::family::Family;
use crate::library::{Booster, LightgbmError, thread_seconds};
use crate::member::{self, Member, bounds};

/// Longer blocks save scores less often, and redo more rounds when runs part.
const LONGEST_BLOCK: u32 = 12;

struct Branch<'a> {
    members: Vec<Member<'a>>,
    start: Start,
    budget: u32,
}

/// Where a booster can go on from.
#[derive(Clone, Default)]
struct Start {
    round: u32,
    /// Empty at round 0.
    scores: Vec<Vec<f64>>,
    cost: Cost,
}

/// What some rounds have grown.
struct Block {
    /// Read only if it can matter to a member.
    shape: Shape,
    /// No later round can find a split.
    finished: bool,
    seconds: f64,
}

struct Branches<'a, 'f, 'r> {
    family: &'a mut Family<'f>,
    binned: &'a Binned,
    savings: Savings,
    waiting: Vec<Branch<'r>>,
}

pub fn train(family: &mut Family, binned: &Binned, members: Vec<Member>) -> Result<(), LightgbmError> {
    let savings = lightgbm::savings(family.params);
    let budget = first_budget(family.split, family.params, savings.shared_trees);
    let afresh = |members| Branch { members, start: Start::default(), budget };
    let waiting = match savings.shared_trees {
        true => vec![afresh(members)],
        false => members.into_iter().rev().map(|member| afresh(vec![member])).collect(),
    };
    let (mut branches, mut outcome) = (Branches { family, binned, savings, waiting }, Ok(()));
    while let Some(mut branch) = branches.waiting.pop() {
        let Some(loosest) = branch.members.iter().map(|member| member.limits).max() else { continue };
        if let Err(error) = branches.grow(&mut branch, loosest) {
            // LightGBM can fail in a deep split that the shallower runs would never have made.
            branch.members.retain(|member| member.limits != loosest);
            branches.waiting.push(branch);
            outcome = outcome.and(Err(error));
        }
    }
    outcome
}

impl<'r> Branches<'_, '_, 'r> {
    fn grow(&mut self, branch: &mut Branch<'r>, loosest: Limits) -> Result<(), LightgbmError> {
        let (split, binned, savings) = (self.family.split, self.binned, self.savings);
        let grown = Limits { leaves: loosest.leaves.min(branch.budget), ..loosest };
        let mut params = with_limits(split, self.family.params, grown);
        params.set("metric", Value::Text("none".to_owned()));
        let mut booster = match savings.running_scores {
            true => binned.booster(&params, &branch.start.scores)?,
            false => Booster::new(&binned.train, &[], &params, &[])?,
        };
        self.family.work.boosters += 1;
        // Most runs that part do so at once, so the first blocks are short.
        let (mut round, mut block_rounds, mut cost) = (branch.start.round, 1, branch.start.cost);
        let (first_round, first_leaves) = (round, cost.leaves);
        while let Some(next_count) = member::next_count(&branch.members) {
            let may_part = |members: &[Member]| members.iter().any(|member| member.limits != grown);
            let end = if may_part(&branch.members) { next_count.min(round + block_rounds) } else { next_count };
            let block = self.boost(&mut booster, end - round, grown, &branch.members)?;
            let is_served = |member: &Member| block.shape.serves(bounds(grown), bounds(member.limits));
            let parted: Vec<_> = branch.members.extract_if(.., |member| !is_served(member)).collect();
            if !parted.is_empty() {
                let outgrown = block.shape.leaves >= branch.budget;
                let budget = if outgrown { larger_budget(branch.budget, savings.shared_trees) } else { branch.budget };
                self.waiting.push(Branch { members: parted, start: branch.start.clone(), budget });
            }
            (round, block_rounds) = (end, (2 * block_rounds).min(LONGEST_BLOCK));
            // A booster keeps its own first round even without a split, which the whole model would not.
            let is_barren = first_round > 0 && booster.splits()? == 0;
            let leaves = first_leaves + if is_barren { 0 } else { booster.leaves(None)? };
            cost = Cost { leaves, seconds: cost.seconds + block.seconds };

            let answered = if block.finished { u32::MAX } else { round };
            if member::next_count(&branch.members).is_some_and(|count| count <= answered) {
                let start = thread_seconds();
                let [train, test] = match savings.running_scores {
                    true => binned.running_predictions(&booster)?,
                    false => [booster.predict(&split.train)?, booster.predict(&split.test)?],
                };
                let scores = self.family.score([&train, &test]);
                self.family.work.scoring_seconds += thread_seconds() - start;
                member::report(
                    &mut branch.members,
                    answered,
                    &Outcome { scores, trees_used: None, cost: Some(cost) },
                    self.family.observer,
                );
            }
            // LightGBM cannot hand over raw scores where no feature is usable, and then it never splits.
            if savings.shared_trees && may_part(&branch.members) && (round > 1 || booster.splits()? > 0) {
                branch.start = Start { round, scores: binned.raw_scores(&mut booster, &params)?, cost };
            }
        }
        Ok(())
    }

    fn boost(
        &mut self,
        booster: &mut Booster,
        rounds: u32,
        grown: Limits,
        members: &[Member],
    ) -> Result<Block, LightgbmError> {
        // Counting splits is several times cheaper than reading trees, and enough to clear the budget alone.
        let only_budget = |member: &Member| member.limits.depth == grown.depth && member.limits.leaves >= grown.leaves;
        let mut must_read = !members.iter().all(only_budget);
        let counting = members.iter().any(|member| member.limits.leaves > grown.leaves);
        let first = booster.rounds()?;
        let mut splits = if counting && !must_read { booster.splits()? } else { 0 };
        let (mut finished, mut seconds) = (false, 0.0);
        for index in 0..rounds {
            let start = thread_seconds();
            // With sampling, the next draw may find a split again. So may the second round, since a first round that
            // finds none moves every score to the average.
            finished = booster.step()? && (first > 0 || index > 0) && self.savings.shared_trees;
            seconds += thread_seconds() - start;
            self.family.work.rounds += 1;
            self.family.observer.alive();
            if finished {
                break;
            }
            if counting && !must_read {
                let before = std::mem::replace(&mut splits, booster.splits()?);
                must_read = splits.saturating_sub(before) + 1 >= grown.leaves as usize;
            }
        }
        self.family.work.boosting_seconds += seconds;
        let shape = if must_read { shape_of(booster.text_from(first)?) } else { Shape::default() };
        Ok(Block { shape, finished, seconds })
    }
}
