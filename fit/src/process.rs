//! The fitter: the child process in which LightGBM runs, so that a crash or a lack of memory gets a message.
//!
//! It reads one errand from stdin, in postcard's format, and replies on stdout with lines of JSON.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::{Mutex, PoisonError};

use coppice_process::Program;
use coppice_study::Part;
use coppice_train::library::Booster;
use serde::{Deserialize, Serialize};

use crate::average::FinalFit;
use crate::conclusion::Choice;
use crate::error::FitError;
use crate::problem::{Problem, Progress};
use crate::search;

#[derive(Serialize, Deserialize)]
enum Errand {
    Search(Box<Problem>),
    Fit(Box<FinalFit>),
    Predict { model: String, rows: Part },
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Progress(Progress),
    Chosen(Box<Choice>),
    Fitted(String),
    Predicted(Vec<f64>),
    Refused(String),
}

pub fn search(problem: Problem, on_progress: &mut dyn FnMut(Progress)) -> Result<Choice, FitError> {
    match ask(Errand::Search(Box::new(problem)), on_progress)? {
        Reply::Chosen(choice) => Ok(*choice),
        _ => Err(wrong_reply()),
    }
}

/// A LightGBM model file.
pub fn fit(final_fit: FinalFit) -> Result<String, FitError> {
    match ask(Errand::Fit(Box::new(final_fit)), &mut drop)? {
        Reply::Fitted(model) => Ok(model),
        _ => Err(wrong_reply()),
    }
}

/// Class-major.
pub fn predict(model: String, rows: Part) -> Result<Vec<f64>, FitError> {
    match ask(Errand::Predict { model, rows }, &mut drop)? {
        Reply::Predicted(predictions) => Ok(predictions),
        _ => Err(wrong_reply()),
    }
}

fn wrong_reply() -> FitError {
    io::Error::other("it answered another question").into()
}

/// Gives the fitter's last reply.
fn ask(errand: Errand, on_progress: &mut dyn FnMut(Progress)) -> Result<Reply, FitError> {
    let (fitter, stdin, stdout) = Program::this("fitter")?.start()?;
    // If it has gone already, its exit says how.
    let _ = postcard::to_io(&errand, BufWriter::new(stdin)).map(|mut pipe| pipe.flush());
    drop(errand);
    let mut last = None;
    for line in BufReader::new(stdout).lines() {
        match line.ok().and_then(|line| serde_json::from_str(&line).ok()) {
            Some(Reply::Progress(progress)) => on_progress(progress),
            Some(reply) => last = Some(reply),
            None => break,
        }
    }
    match last.ok_or_else(|| FitError::Died(fitter.finish()))? {
        Reply::Refused(cause) => Err(FitError::Refused(cause)),
        reply => Ok(reply),
    }
}

/// The fitter's whole life.
pub fn serve_as_fitter() -> io::Result<()> {
    let replies = Mutex::new(coppice_process::enter("coppice-fitter")?);
    let send = |reply: Reply| {
        let line = serde_json::to_string(&reply).map_err(io::Error::other);
        let mut pipe = replies.lock().unwrap_or_else(PoisonError::into_inner);
        if line.and_then(|line| writeln!(pipe, "{line}")).is_err() {
            std::process::exit(1);
        }
    };
    let errand = {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)?
    };
    send(match errand {
        Errand::Search(problem) => search::run(*problem, &|progress| send(Reply::Progress(progress)))
            .map_or_else(|error| Reply::Refused(error.to_string()), |choice| Reply::Chosen(Box::new(choice))),
        Errand::Fit(final_fit) => final_fit.run().map_or_else(|error| Reply::Refused(error.to_string()), Reply::Fitted),
        Errand::Predict { model, rows } => Booster::load(&model)
            .and_then(|booster| booster.predict(&rows))
            .map_or_else(|error| Reply::Refused(error.to_string()), Reply::Predicted),
    });
    Ok(())
}
