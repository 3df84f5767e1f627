//! The trainer process itself.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use coppice_study::{Split, SplitHash};

use super::wire::{self, GREETING, Refusal, Reply, Request};
use crate::os;
use crate::train::{Event, Trainer};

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
        let mut progress = Progress { replies: &replies, last_reply: Instant::now() };
        let (outcome, boosting_seconds) = match load(&mut held, &request) {
            Ok(trainer) => train(trainer, &request, &mut progress),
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
            let split = file.and_then(|file| Split::read(BufReader::new(file), &request.split));
            (request.split.clone(), Trainer::new(split.map_err(|error| Refusal::UnreadableSplit(error.to_string()))?))
        }
    };
    Ok(&mut held.insert(entry).1)
}

fn train(trainer: &mut Trainer, request: &Request, progress: &mut Progress) -> (Result<(), Refusal>, f64) {
    let before = trainer.boosting_seconds();
    let outcome = trainer.train(&request.runs, &mut |event| match event {
        Event::Alive if progress.last_reply.elapsed() < ALIVE_EVERY => {}
        Event::Alive => progress.send(&Reply::Alive),
        Event::Finished(results) => progress.send(&Reply::Finished(results)),
    });
    let outcome = outcome.map_err(|error| {
        let refusal = if error.is_bad_parameter() { Refusal::BadParameter } else { Refusal::Training };
        refusal(error.to_string())
    });
    (outcome, trainer.boosting_seconds() - before)
}

struct Progress<'a> {
    replies: &'a File,
    last_reply: Instant,
}

impl Progress<'_> {
    fn send(&mut self, reply: &Reply) {
        if wire::encode(reply).and_then(|bytes| self.replies.write_all(&bytes)).is_err() {
            os::exit_at_once();
        }
        self.last_reply = Instant::now();
    }
}
