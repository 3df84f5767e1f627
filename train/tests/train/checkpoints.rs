//! A trainer goes on from a checkpoint with the same bits.

use coppice_study::results::Outcome;
use coppice_study::{Run, Split, Task};
use coppice_train::{Engine, InstructionSet, Observer};

use crate::support::*;

const KEY: &str = "the split's hash";

/// Takes one checkpoint, and then hears nothing more, as if the trainer had been killed.
struct Killed {
    rounds_left: u32,
    gathered: Gathered,
    checkpoint: Option<Vec<u8>>,
}

impl Observer for Killed {
    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome) {
        if self.checkpoint.is_none() {
            self.gathered.passed(run, trees, outcome);
        }
    }

    fn wants_checkpoint(&mut self) -> bool {
        self.rounds_left = self.rounds_left.saturating_sub(1);
        self.rounds_left == 0 && self.checkpoint.is_none()
    }

    fn checkpoint(&mut self, bytes: Vec<u8>) {
        self.checkpoint = Some(bytes);
    }
}

/// What was reported, the checkpoint, and the runs with the counts that they still need.
fn killed_after(rounds: u32, split: &Split, runs: &[Run]) -> (Gathered, Vec<u8>, Vec<Run>) {
    let mut first = trainer(split, Engine::default());
    let mut killed = Killed { rounds_left: rounds, gathered: Gathered::default(), checkpoint: None };
    first.resume(KEY, None);
    first.train(runs, &mut killed).unwrap();
    let mut left = runs.to_vec();
    for Run { params, trees } in &mut left {
        trees.retain(|&count| !killed.gathered.0.contains_key(&(params.clone(), count)));
    }
    left.retain(|run| !run.trees.is_empty());
    (killed.gathered, killed.checkpoint.unwrap(), left)
}

#[test]
fn any_instruction_set_goes_on_from_a_checkpoint_and_repeats_no_round() {
    let sampling = "bagging_fraction=0.6 bagging_freq=3 extra_trees=true feature_fraction=0.7 min_data_in_leaf=5";
    for (task, common) in Task::BY_ROW.into_iter().zip([sampling, "", "early_stopping_round=25 learning_rate=0.05"]) {
        let (split, runs) = (with_validation(task, 400, 2), depths(common, [3, 6, 7], &[5, 20, 40]));
        let (undisturbed, whole) = train_on(Engine::default(), &split, &runs);
        for (rounds, instructions) in [4, 20, 47].into_iter().zip(InstructionSet::available().into_iter().cycle()) {
            let (mut gathered, checkpoint, left) = killed_after(rounds, &split, &runs);
            let mut second = trainer(&split, Engine::Grower(instructions));
            assert!(second.resume(KEY, Some(&checkpoint)));
            second.train(&left, &mut gathered).unwrap();
            assert_eq!(gathered.0, undisturbed.0, "{task} after {rounds} rounds");
            assert!(second.work().rounds <= whole.rounds - u64::from(rounds), "{task} after {rounds} rounds");
        }
    }
}

#[test]
fn a_damaged_or_foreign_checkpoint_is_ignored() {
    let (split, runs) = (noisy(Task::Binary, 300, 1), [run("", &[5, 20])]);
    let (_, checkpoint, left) = killed_after(9, &split, &runs);
    let mut flipped = checkpoint.clone();
    flipped[checkpoint.len() / 2] ^= 1;
    for (key, bytes) in [(KEY, &flipped[..]), (KEY, &checkpoint[..40]), (KEY, &[]), ("another split", &checkpoint)] {
        let (mut second, mut gathered) = (trainer(&split, Engine::default()), Gathered::default());
        assert!(!second.resume(key, Some(bytes)));
        second.train(&left, &mut gathered).unwrap();
        assert_eq!(gathered.0[&(String::new(), 20)].scores, plain(&split, "", 20));
    }
}
