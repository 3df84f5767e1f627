//! A run within its family: the runs that differ only in their limits on depth and leaves.

use coppice_learner::lightgbm::Limits;
use coppice_study::Run;
use coppice_study::results::Outcome;

use crate::Observer;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub run: &'a Run,
    pub limits: Limits,
    /// How many of its tree counts have been reported.
    reported: usize,
}

impl<'a> Member<'a> {
    pub fn new(run: &'a Run, limits: Limits) -> Self {
        Self { run, limits, reported: 0 }
    }

    pub fn next_count(&self) -> Option<u32> {
        self.run.trees.get(self.reported).copied()
    }
}

/// The same limits, as the grower's type.
pub fn bounds(Limits { leaves, depth }: Limits) -> coppice_grower::Limits {
    coppice_grower::Limits { leaves, depth }
}

/// The first tree count that any of them waits for.
pub fn next_count(members: &[Member]) -> Option<u32> {
    members.iter().filter_map(Member::next_count).min()
}

/// Gives `outcome` to every count up to `rounds`, and removes the members that are then complete.
pub fn report(members: &mut Vec<Member>, rounds: u32, outcome: &Outcome, observer: &mut dyn Observer) {
    for member in members.iter_mut() {
        while let Some(count) = member.next_count().filter(|&count| count <= rounds) {
            observer.passed(member.run, count, outcome);
            member.reported += 1;
        }
    }
    members.retain(|member| member.next_count().is_some());
}
