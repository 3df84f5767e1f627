//! What a trainer process tells its worker during an errand.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use coppice_process::exit_at_once;
use coppice_study::results::Outcome;
use coppice_study::{Run, RunResults};

use super::wire::{self, Reply};
use crate::train::Observer;

const ALIVE_EVERY: Duration = Duration::from_millis(250);
/// The grower offers a checkpoint after every round that leaves a run unfinished. LightGBM never does.
const ROUNDS_TO_OFFER_CHECKPOINT: u32 = 4;

pub struct Progress<'a> {
    replies: &'a File,
    last_alive: Instant,
    /// The counts that each run has passed and that are not sent yet, by its settings.
    unsent: BTreeMap<String, Vec<(u32, Outcome)>>,
    /// Without it, only whole runs are sent.
    checkpoint_every: Option<Duration>,
    last_checkpoint: Instant,
    is_stopping: &'a AtomicBool,
    rounds_since_stop: u32,
}

impl<'a> Progress<'a> {
    pub fn new(replies: &'a File, is_stopping: &'a AtomicBool) -> Self {
        let now = Instant::now();
        Self {
            replies,
            last_alive: now,
            unsent: BTreeMap::new(),
            checkpoint_every: None,
            last_checkpoint: now,
            is_stopping,
            rounds_since_stop: 0,
        }
    }

    /// From now on, sends tree counts as they are passed, and checkpoints.
    pub fn go_in_steps(&mut self, checkpoint_every: Duration) {
        self.checkpoint_every = Some(checkpoint_every);
    }

    pub fn send(&mut self, reply: &Reply) {
        // A checkpoint too large to encode is only not saved.
        let is_sent = wire::encode(reply).map(|bytes| self.replies.write_all(&bytes).is_ok());
        if !is_sent.unwrap_or(matches!(reply, Reply::Checkpoint(_))) {
            exit_at_once();
        }
    }

    pub fn send_passed(&mut self) {
        if self.checkpoint_every.is_some() {
            for (params, by_trees) in std::mem::take(&mut self.unsent) {
                self.send(&Reply::Passed(RunResults { params, by_trees }));
            }
        }
    }
}

impl Observer for Progress<'_> {
    fn alive(&mut self) {
        self.rounds_since_stop += u32::from(self.is_stopping.load(Ordering::Relaxed));
        if self.last_alive.elapsed() >= ALIVE_EVERY || self.rounds_since_stop > 0 {
            self.send_passed();
            self.send(&Reply::Alive);
            self.last_alive = Instant::now();
        }
        if self.rounds_since_stop > ROUNDS_TO_OFFER_CHECKPOINT {
            exit_at_once();
        }
    }

    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome) {
        self.unsent.entry(run.params.clone()).or_default().push((trees, outcome.clone()));
        if run.trees.last() == Some(&trees)
            && let Some((params, by_trees)) = self.unsent.remove_entry(&run.params)
        {
            self.send(&Reply::Finished(RunResults { params, by_trees }));
        }
    }

    fn wants_checkpoint(&mut self) -> bool {
        self.checkpoint_every.is_some_and(|every| self.rounds_since_stop > 0 || self.last_checkpoint.elapsed() >= every)
    }

    fn checkpoint(&mut self, bytes: Vec<u8>) {
        self.send_passed();
        self.send(&Reply::Checkpoint(bytes));
        self.last_checkpoint = Instant::now();
        if self.rounds_since_stop > 0 {
            exit_at_once();
        }
    }
}
