//! The trainer process itself.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use coppice_process::exit_at_once;
use coppice_study::{Split, SplitHash};

use super::progress::Progress;
use super::wire::{self, Errand, GREETING, Order, Refusal, Reply, Request};
use crate::train::{Blame, Engine, Interpreter, Observer, TrainError, Trainer, checkup, seconds_per_cost};

/// Trains what the worker sends to stdin, and ends the process when the worker goes away.
pub fn serve_as_trainer() -> io::Result<()> {
    let mut replies = coppice_process::enter("coppice-trainer")?;
    replies.write_all(GREETING.as_bytes())?;

    let ((sender, orders), is_stopping) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
    let told_to_stop = Arc::clone(&is_stopping);
    std::thread::Builder::new().spawn(move || {
        while let Ok(order) = wire::read(&mut io::stdin()) {
            told_to_stop.fetch_or(matches!(order, Order::Stop), Ordering::Relaxed);
            // The other thread ends only with the process.
            let _ = sender.send(order);
        }
        // The pipe closes however the worker ends, `kill -9` included. The other thread may be deep in LightGBM.
        exit_at_once()
    })?;

    let mut held = None;
    while let Ok(Order::Serve(request)) = orders.recv() {
        let mut progress = Progress::new(&replies, &is_stopping);
        let (outcome, boosting_seconds) = match load(&mut held, &request) {
            Ok(trainer) => {
                let seconds_before = trainer.boosting_seconds();
                (serve(trainer, &request, &mut progress), trainer.boosting_seconds() - seconds_before)
            }
            Err(refusal) => (Err(refusal), 0.0),
        };
        progress.send_passed();
        progress.send(&Reply::Done { outcome, boosting_seconds });
    }
    exit_at_once()
}

/// Keeps the trainer of the last request if the split is the same, and with it the binned data.
fn load<'a>(held: &'a mut Option<(SplitHash, Trainer)>, request: &Request) -> Result<&'a mut Trainer, Refusal> {
    // Dropped before the next is read, so that two splits are never in memory at once.
    let entry = match held.take() {
        Some(entry) if entry.0 == request.split => entry,
        other => {
            let python = other.map(|(_, trainer)| trainer.into_python()).unwrap_or_default();
            let file = File::open(&request.path).map_err(Into::into);
            let split = file.and_then(|file| Split::read(BufReader::new(file), &request.split));
            let split = split.map_err(|error| Refusal::UnreadableSplit(error.to_string()))?;
            (request.split.clone(), Trainer::new(split).with_python(python))
        }
    };
    Ok(&mut held.insert(entry).1)
}

fn serve(trainer: &mut Trainer, request: &Request, progress: &mut Progress) -> Result<(), Refusal> {
    let engine: Engine = request.engine.parse().map_err(|error| Refusal::Training(format!("{error}")))?;
    trainer.set_engine(engine);
    trainer.set_tools(request.toolset.clone(), Interpreter { path: request.python.clone().into() });
    match (&request.errand, engine) {
        (Errand::Train { runs, checkpoint, checkpoint_every }, _) => {
            let is_sound = trainer.resume(request.split.as_str(), checkpoint.as_deref());
            if checkpoint.is_some() {
                progress.send(&Reply::Resumed(is_sound));
            }
            progress.go_in_steps(*checkpoint_every);
            trainer.train(runs, progress).map_err(refusal)
        }
        (Errand::TrainPlainly(runs), _) => {
            runs.iter().try_for_each(|run| trainer.train_plainly(run, progress)).map_err(refusal)
        }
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
    let refusal = match error.blame() {
        Blame::Run => Refusal::BadParameter,
        Blame::Memory => Refusal::OutOfMemory,
        Blame::Machine => Refusal::Training,
    };
    refusal(error.to_string())
}
