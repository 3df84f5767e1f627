//! The fitter: the child process in which LightGBM runs, so that a crash or a lack of memory gets a message.
//!
//! It reads errands from stdin, in postcard's format, and replies on stdout with lines of JSON. A bulky answer follows
//! its line as bytes.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Mutex, PoisonError};

use coppice_process::{Child, Program};
use coppice_train::Engine;
use coppice_train::model::Model;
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
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Progress(Progress),
    /// Its predictions follow.
    Chosen(Box<Choice>),
    /// The model's file follows.
    Fitted {
        is_cut_short: bool,
    },
    Refused(String),
}

pub struct Fitter {
    /// `None` once it has ended.
    child: Option<Child>,
    errands: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
}

impl Fitter {
    pub fn start() -> Result<Self, FitError> {
        let (child, stdin, stdout) = Program::this("fitter")?.start()?;
        Ok(Self { child: Some(child), errands: BufWriter::new(stdin), replies: BufReader::new(stdout) })
    }

    pub fn search(&mut self, problem: Problem, on_progress: &mut dyn FnMut(Progress)) -> Result<Choice, FitError> {
        let (Reply::Chosen(choice), bytes) = self.ask(Errand::Search(Box::new(problem)), on_progress)? else {
            return Err(wrong_reply());
        };
        Ok(Choice { predictions: postcard::from_bytes(&bytes).map_err(io::Error::other)?, ..*choice })
    }

    /// Also says whether time cut it short.
    pub fn fit(&mut self, final_fit: FinalFit) -> Result<(Model, bool), FitError> {
        let (Reply::Fitted { is_cut_short }, bytes) = self.ask(Errand::Fit(Box::new(final_fit)), &mut drop)? else {
            return Err(wrong_reply());
        };
        Ok((String::from_utf8_lossy(&bytes).parse().map_err(io::Error::other)?, is_cut_short))
    }

    /// Gives the fitter's last reply, and the bytes that follow it.
    fn ask(&mut self, errand: Errand, on_progress: &mut dyn FnMut(Progress)) -> Result<(Reply, Vec<u8>), FitError> {
        let exchange = || -> io::Result<_> {
            write_bytes(&mut self.errands, &postcard::to_stdvec(&errand).map_err(io::Error::other)?)?;
            drop(errand);
            loop {
                let mut line = String::new();
                self.replies.read_line(&mut line)?;
                match (serde_json::from_str(&line)?, read_bytes(&mut self.replies)?) {
                    (Reply::Progress(progress), _) => on_progress(progress),
                    last => return Ok(last),
                }
            }
        };
        match exchange() {
            Ok((Reply::Refused(cause), _)) => Err(FitError::Refused(cause)),
            Ok(reply) => Ok(reply),
            Err(error) => Err(self.child.take().map_or(error.into(), |child| FitError::Died(child.finish()))),
        }
    }
}

fn wrong_reply() -> FitError {
    io::Error::other("it answered another question").into()
}

fn write_bytes(pipe: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    pipe.write_all(&bytes.len().to_ne_bytes()).and_then(|()| pipe.write_all(bytes)).and_then(|()| pipe.flush())
}

fn read_bytes(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    pipe.read_exact(&mut bytes).map(|()| bytes)
}

/// The fitter's whole life. It ends when its stdin closes.
pub fn serve_as_fitter() -> io::Result<()> {
    let replies = Mutex::new(coppice_process::enter("coppice-fitter")?);
    let send = |reply: Reply, bytes: &[u8]| {
        let line = serde_json::to_string(&reply).map_err(io::Error::other);
        let mut pipe = replies.lock().unwrap_or_else(PoisonError::into_inner);
        if line.and_then(|line| writeln!(pipe, "{line}")).and_then(|()| write_bytes(&mut *pipe, bytes)).is_err() {
            std::process::exit(1);
        }
    };
    let engine = Engine::checked();
    while let Ok(errand) = read_bytes(&mut io::stdin()).map(|bytes| postcard::from_bytes(&bytes)) {
        match errand.map_err(io::Error::other)? {
            Errand::Search(problem) => {
                match search::run(*problem, engine, &|progress| send(Reply::Progress(progress), &[])) {
                    Ok(choice) => {
                        let predictions = postcard::to_stdvec(&choice.predictions).map_err(io::Error::other)?;
                        send(Reply::Chosen(Box::new(choice)), &predictions);
                    }
                    Err(error) => send(Reply::Refused(error.to_string()), &[]),
                }
            }
            Errand::Fit(final_fit) => match final_fit.run(engine) {
                Ok((model, is_cut_short)) => send(Reply::Fitted { is_cut_short }, model.to_string().as_bytes()),
                Err(error) => send(Reply::Refused(error.to_string()), &[]),
            },
        }
    }
    Ok(())
}
