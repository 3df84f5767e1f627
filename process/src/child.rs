//! A running child, as its parent sees it.

use std::io::{self, Read};
use std::process::{self, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::exit::{Ending, Exit};

const LAST_WORDS_BYTES: usize = 1500;
/// A killed process that is stuck on a dead NFS server never ends.
const EXIT_WAIT: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(2);

/// Dropping this kills the process, and waits until its memory is free.
pub struct Child {
    process: process::Child,
    last_words: mpsc::Receiver<String>,
    /// Its keeper ends when this is dropped.
    _keeper: mpsc::Sender<()>,
}

impl Child {
    /// Linux kills a child when the *thread* that started it ends. So each is started by a thread of its own, its
    /// keeper, which reads its stderr and lasts as long as the [`Child`].
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let (stderr, stderr_writer) = io::pipe()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr_writer);
        let (send_process, spawned) = mpsc::channel();
        let (send_last_words, last_words) = mpsc::channel();
        let (_keeper, dropped) = mpsc::channel();
        // A send fails only when nobody wants the answer any more.
        std::thread::Builder::new().name("child-keeper".to_owned()).spawn(move || {
            let _ = send_process.send(command.spawn());
            // It holds this process's copy of the pipe, which would keep stderr from ever ending.
            drop(command);
            let _ = send_last_words.send(read_last_words(stderr));
            let _ = dropped.recv();
        })?;
        let mut child = Self { process: spawned.recv().map_err(io::Error::other)??, last_words, _keeper };
        let pipes = child.process.stdin.take().zip(child.process.stdout.take());
        let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((child, stdin, stdout))
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    /// For a child that has ended or closed its stdout. One that lingers is killed.
    pub fn finish(mut self) -> Exit {
        let ending = self.wait().map_or(Ending::Stuck, Ending::from);
        let _ = self.process.kill();
        Exit { ending, last_words: self.last_words.recv_timeout(EXIT_WAIT).unwrap_or_default() }
    }

    fn wait(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        while !self.has_ended() && start.elapsed() < EXIT_WAIT {
            std::thread::sleep(LOOK_EVERY);
        }
        self.process.try_wait().ok()?
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill();
        self.wait();
    }
}

fn read_last_words(mut pipe: impl Read) -> String {
    let mut tail = Vec::new();
    while pipe.by_ref().take(1 << 16).read_to_end(&mut tail).is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&tail).trim().to_owned()
}
