//! How a child ended.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// Displayed, it follows the child's name: "the trainer {exit}".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub ending: Ending,
    /// The end of its stderr.
    pub last_words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// By SIGKILL, which is what the system sends when memory runs out.
    Killed,
    /// By SIGABRT. A panic unwinds, so this is a failed allocation or an exception in C++.
    Aborted,
    /// By another signal, such as SIGSEGV.
    Crashed(ExitStatus),
    /// It did not end when it should have.
    Stuck,
}

impl Ending {
    /// Most likely, that is.
    pub fn is_for_want_of_memory(self) -> bool {
        matches!(self, Self::Killed | Self::Aborted)
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        match (status.code(), status.signal()) {
            (Some(code), _) => Self::Exited(code),
            (_, Some(libc::SIGKILL)) => Self::Killed,
            (_, Some(libc::SIGABRT)) => Self::Aborted,
            _ => Self::Crashed(status),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ending {
            Ending::Exited(code) => write!(f, "crashed (exit status: {code})"),
            Ending::Killed => write!(f, "was killed (SIGKILL), perhaps for want of memory"),
            Ending::Aborted => write!(f, "crashed (SIGABRT)"),
            Ending::Crashed(status) => write!(f, "crashed ({status})"),
            Ending::Stuck => write!(f, "stopped answering"),
        }?;
        if self.last_words.is_empty() { Ok(()) } else { write!(f, "; its last output: {}", self.last_words) }
    }
}
