//! The trainer process itself.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use coppice_study::{FullSplit, Run, RunResults, Scores, SplitHash};

use super::wire::{self, Errand, GREETING, Refusal, Reply, Request};
use crate::os;
use crate::train::{Engine, Observer, Outcome, TrainError, Trainer, checkup, plain, seconds_per_cost};

const ALIVE_EVERY: Duration = Duration::from_millis(250);

/// Trains what the worker sends to stdin, and ends the process when the worker goes away.
pub fn serve_as_trainer() -> io::Result<()> {
    os::introduce_trainer();
    // LightGBM prints to stdout, which would garble the replies.
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;
    replies.write_all(GREETING.as_bytes())?;

    let (sender, requests) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        while wire::read(&mut io::stdin()).is_ok_and(|request| sender.send(request).is_ok()) {}
        // The pipe closes however the worker ends, `kill -9` included. The other thread may be deep in LightGBM.
        os::exit_at_once()
    })?;

    let mut held = None;
    for request in requests {
        let mut progress = Progress { replies: &replies, last_reply: Instant::now(), unfinished: HashMap::new() };
        let (outcome, boosting_seconds) = match load(&mut held, &request) {
            Ok(trainer) => {
                let seconds_before = trainer.boosting_seconds();
                (serve(trainer, &request, &mut progress), trainer.boosting_seconds() - seconds_before)
            }
            Err(refusal) => (Err(refusal), 0.0),
        };
        progress.send(&Reply::Done { outcome, boosting_seconds });
    }
    Ok(())
}

/// Keeps the trainer of the last request if the split is the same, and with it the binned data.
fn load<'a>(held: &'a mut Option<(SplitHash, Trainer)>, request: &Request) -> Result<&'a mut Trainer, Refusal> {
    // Dropped before the next is read, so that two splits are never in memory at once.
    let kept = held.take().filter(|(hash, _)| *hash == request.split);
    let entry = match kept {
        Some(entry) => entry,
        None => {
            let file = File::open(&request.path).map_err(Into::into);
            let split = file.and_then(|file| FullSplit::read(BufReader::new(file), &request.split));
            (request.split.clone(), Trainer::new(split.map_err(|error| Refusal::UnreadableSplit(error.to_string()))?))
        }
    };
    Ok(&mut held.insert(entry).1)
}

fn serve(trainer: &mut Trainer, request: &Request, progress: &mut Progress) -> Result<(), Refusal> {
    let engine: Engine = request.engine.parse().map_err(|error| Refusal::Training(format!("{error}")))?;
    trainer.set_engine(engine);
    match (&request.errand, engine) {
        (Errand::Train(runs), _) => trainer.train_observed(runs, progress).map_err(refusal),
        (Errand::TrainPlainly(runs), _) => runs.iter().try_for_each(|run| {
            run.trees.iter().try_for_each(|&trees| {
                let outcome = plain::observed_outcome(trainer.split(), &run.params, trees, &mut || progress.alive());
                progress.passed(run, trees, &outcome.map_err(refusal)?);
                Ok(())
            })
        }),
        (Errand::Estimate(probes), _) => {
            let seconds_per_cost = seconds_per_cost(trainer, probes, &mut || progress.alive());
            progress.send(&Reply::Estimate(seconds_per_cost));
            Ok(())
        }
        (Errand::CompareEngines, Engine::Lightgbm) => Ok(()),
        (Errand::CompareEngines, Engine::Grower(instructions)) => match checkup::first_difference(instructions) {
            Some(case) => Err(Refusal::Training(format!("its scores differ from LightGBM's on {case}"))),
            None => Ok(()),
        },
    }
}

fn refusal(error: TrainError) -> Refusal {
    let refusal = if error.is_bad_parameter() { Refusal::BadParameter } else { Refusal::Training };
    refusal(error.to_string())
}

struct Progress<'a> {
    replies: &'a File,
    last_reply: Instant,
    /// The counts that each unfinished run has passed, by its settings.
    unfinished: HashMap<String, Vec<(u32, Scores)>>,
}

impl Observer for Progress<'_> {
    fn alive(&mut self) {
        if self.last_reply.elapsed() >= ALIVE_EVERY {
            self.send(&Reply::Alive);
        }
    }

    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome) {
        let by_trees = self.unfinished.entry(run.params.clone()).or_default();
        by_trees.push((trees, outcome.to_record()));
        if by_trees.len() == run.trees.len() {
            let results = RunResults { params: run.params.clone(), by_trees: std::mem::take(by_trees) };
            self.send(&Reply::Finished(results));
        }
    }
}

impl Progress<'_> {
    fn send(&mut self, reply: &Reply) {
        if wire::encode(reply).and_then(|bytes| self.replies.write_all(&bytes)).is_err() {
            os::exit_at_once();
        }
        self.last_reply = Instant::now();
    }
}
