//! A running Python, and the requests that `adapters.py` answers.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use coppice_learner::{Task, Toolset};
use coppice_process::Child;
use coppice_study::results::Score;
use coppice_study::{Queries, Split};
use serde::{Deserialize, Serialize};

use super::interpreter::{Blame, Interpreter, PythonError};

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub(super) enum Request<'a> {
    /// Each part's values, labels and weights follow.
    Split {
        task: Task,
        classes: usize,
        features: usize,
        categorical: &'a [usize],
        half_a_rows: usize,
        parts: Vec<Rows<'a>>,
    },
    /// One fit, which is answered with a [`Reply::Model`] for each count.
    Fit {
        learner: String,
        arguments: serde_json::Map<String, serde_json::Value>,
        counts: &'a [u32],
        metrics: Vec<String>,
    },
    /// The predictions for the training rows and the test rows follow.
    Score { metrics: Vec<String> },
}

#[derive(Serialize)]
pub(super) struct Rows<'a> {
    rows: usize,
    is_weighted: bool,
    queries: Option<&'a Queries>,
}

#[derive(Deserialize)]
pub(super) enum Reply {
    Model(Model),
    /// For each metric, its score on each kind of rows.
    Scores(Vec<Vec<Score>>),
    Failed {
        cause: String,
        blame: Blame,
    },
}

#[derive(Deserialize)]
pub(super) struct Model {
    pub seconds: f64,
    pub leaves: u64,
    /// As in [`Reply::Scores`].
    pub scores: Vec<Vec<Score>>,
    pub trees_used: Option<u32>,
    /// For the training rows and then the test rows.
    #[serde(skip)]
    pub predictions: Vec<f64>,
}

/// A Python that has one toolset's code. It holds one split at a time.
pub struct PythonChild {
    /// `None` once it has ended.
    child: Option<Child>,
    requests: BufWriter<ChildStdin>,
    replies: Receiver<Result<Reply, String>>,
}

impl PythonChild {
    /// Refuses a Python whose packages or modules have changed, since their results would get the old version's key.
    pub fn start(interpreter: &Interpreter, toolset: &Toolset) -> Result<Self, PythonError> {
        let functions = Vec::from_iter(toolset.tools().filter_map(|tool| tool.function().cloned()));
        let installed = interpreter.tools(&functions)?;
        if let Some(tool) = toolset.tools().find(|tool| !tool.name.is_lightgbm() && !installed.contains(tool)) {
            return Err(PythonError::Changed { path: interpreter.path.clone(), tool: tool.clone() });
        }
        let start = || {
            let (child, stdin, stdout) = interpreter.program(include_str!("adapters.py")).start()?;
            let (sender, replies) = mpsc::sync_channel(0);
            std::thread::Builder::new().spawn(move || forward_replies(stdout, &sender))?;
            Ok(Self { child: Some(child), requests: BufWriter::new(stdin), replies })
        };
        start().map_err(|source| interpreter.not_started(source))
    }

    pub fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| !child.has_ended())
    }

    pub fn load(&mut self, split: &Split) -> Result<(), PythonError> {
        let parts = Vec::from_iter([&split.train, &split.test].into_iter().chain(&split.valid));
        let request = Request::Split {
            task: split.task,
            classes: split.classes,
            features: split.features,
            categorical: &split.categorical,
            half_a_rows: split.half_a_rows,
            parts: parts
                .iter()
                .map(|part| Rows {
                    rows: part.rows(),
                    is_weighted: part.weights.is_some(),
                    queries: part.queries.as_ref(),
                })
                .collect(),
        };
        let numbers = parts.iter().flat_map(|part| [&part.values, &part.labels].into_iter().chain(&part.weights));
        self.send(&request, &Vec::from_iter(numbers.map(Vec::as_slice)))
    }

    pub(super) fn send(&mut self, request: &Request, arrays: &[&[f64]]) -> Result<(), PythonError> {
        let mut write = || -> io::Result<()> {
            serde_json::to_writer(&mut self.requests, request)?;
            self.requests.write_all(b"\n")?;
            arrays.iter().copied().flatten().try_for_each(|number| self.requests.write_all(&number.to_le_bytes()))?;
            self.requests.flush()
        };
        write().map_err(|_| self.ended())
    }

    /// A fit is one long call, so `alive` is called for as long as Python is computing. One that is stuck falls silent.
    pub(super) fn receive(&mut self, alive: &mut dyn FnMut()) -> Result<Reply, PythonError> {
        let mut cpu_seconds = 0.0;
        loop {
            match self.replies.recv_timeout(LOOK_EVERY) {
                Ok(Ok(Reply::Failed { cause, blame })) => return Err(PythonError::Raised { cause, blame }),
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(problem)) => {
                    self.child = None;
                    return Err(PythonError::Garbled(problem));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
                Err(RecvTimeoutError::Timeout) => {
                    let activity = self.child.as_ref().and_then(|child| coppice_process::activity(child.id()));
                    let is_computing =
                        activity.as_ref().is_none_or(|now| now.wants_cpu || now.cpu_seconds > cpu_seconds);
                    cpu_seconds = activity.map_or(cpu_seconds, |now| now.cpu_seconds);
                    if is_computing {
                        alive();
                    }
                }
            }
        }
    }

    fn ended(&mut self) -> PythonError {
        match self.child.take() {
            Some(child) => PythonError::Ended(child.finish()),
            None => PythonError::Garbled("it has ended".to_owned()),
        }
    }
}

/// Ends when the pipe closes, even in the middle of a reply, or when nobody listens.
fn forward_replies(stdout: ChildStdout, sender: &SyncSender<Result<Reply, String>>) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Announced {
        reply: Reply,
        numbers: usize,
    }
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = String::new();
        stdout.read_line(&mut line)?;
        if !line.ends_with('\n') {
            return Ok(());
        }
        let reply = match serde_json::from_str(&line) {
            Ok(Announced { reply: Reply::Model(model), numbers }) => {
                let mut bytes = vec![[0; 8]; numbers];
                stdout.read_exact(bytes.as_flattened_mut())?;
                Ok(Reply::Model(Model { predictions: bytes.into_iter().map(f64::from_le_bytes).collect(), ..model }))
            }
            Ok(Announced { reply, .. }) => Ok(reply),
            Err(_) => Err(format!("{:?}; it must print nothing as it starts", line.trim_end())),
        };
        sender.send(reply).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
}
