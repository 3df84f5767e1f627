//! The analyst: the child process that analyses a study, so that a crash or a lack of memory harms nothing else.
//!
//! It reads the tables from one folder and writes its files to another. Its exit status says how it ended, and its
//! stderr why.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use coppice_analysis::analyze;
use coppice_process::{Ending, Exit, Program};
use coppice_study::results::{AnalysisFailure, FailureKind};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::analysis::of_analysis;
use crate::folder::write;
use crate::read::{Tables, read};

const REFUSED: i32 = 2;
const OVER_LIMIT: i32 = 3;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// Holds the analyst's limit in bytes.
const MEMORY_VARIABLE: &str = "COPPICE_ANALYST_MEMORY";

/// A program that calls [`serve_as_analyst`] with its last two arguments.
#[derive(Clone, Debug)]
pub struct AnalystCommand {
    pub program: Program,
    /// The most bytes that it may keep in memory.
    pub memory: Option<u64>,
}

impl AnalystCommand {
    /// The running program, with the argument `analyst`.
    pub fn current() -> io::Result<Self> {
        Ok(Self { program: Program::this("analyst")?, memory: None })
    }

    pub(crate) fn run(
        &self,
        folders: &Folders,
        time_limit: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<Option<AnalysisFailure>> {
        let limit = self.memory.map(|bytes| (MEMORY_VARIABLE, bytes.to_string()));
        let program = self.program.clone().arguments([&folders.tables, &folders.analysis]).variables(limit);
        let ((mut analyst, _stdin, _stdout), start) = (program.start()?, Instant::now());
        while !analyst.has_ended() {
            if is_cancelled() {
                return Ok(Some(FailureKind::Interrupted.because("it was cancelled")));
            } else if start.elapsed() > time_limit {
                let cause = format!("it had not ended after {} minutes", time_limit.as_secs() / 60);
                return Ok(Some(FailureKind::TimedOut.because(cause)));
            }
            std::thread::sleep(LOOK_EVERY);
        }
        Ok(judge(analyst.finish()))
    }
}

pub(crate) struct Folders {
    pub tables: PathBuf,
    pub analysis: PathBuf,
}

fn judge(exit: Exit) -> Option<AnalysisFailure> {
    Some(match exit.ending {
        Ending::Exited(0) => return None,
        Ending::Exited(REFUSED) => FailureKind::Refused.because(exit.last_words),
        Ending::Exited(OVER_LIMIT) | Ending::Aborted => FailureKind::OutOfMemory.because("it ran out of memory"),
        Ending::Killed => FailureKind::OutOfMemory.because("it was killed, most likely for memory"),
        Ending::Exited(_) | Ending::Crashed(_) | Ending::Stuck => FailureKind::Crashed.because(format!("it {exit}")),
    })
}

/// The analyst's whole life.
pub fn serve_as_analyst(tables: &Path, out: &Path) -> ! {
    // Its stdin closes when its parent ends, however that ends.
    std::thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    coppice_process::enter("coppice-analyst").unwrap_or_else(|error| end(1, error));
    if let Some(limit) = std::env::var(MEMORY_VARIABLE).ok().and_then(|bytes| bytes.parse().ok()) {
        limit_memory(limit);
    }
    let Tables { results, input } = read(tables).unwrap_or_else(|error| end(1, error));
    let analysis = analyze(results, &input, &input.settings()).unwrap_or_else(|refusal| end(REFUSED, refusal));
    write(out, &of_analysis(&input, &analysis)).unwrap_or_else(|error| end(1, error));
    std::process::exit(0)
}

fn end(status: i32, cause: impl std::fmt::Display) -> ! {
    let _ = writeln!(io::stderr(), "{cause}");
    std::process::exit(status)
}

/// Watches the resident size. A resource limit would count each thread's whole stack, and macOS would ignore it.
fn limit_memory(limit: u64) {
    let mut system =
        System::new().unwrap_or_else(|error| end(1, format_args!("its memory cannot be watched: {error}")));
    let pid = Pid::from_u32(std::process::id());
    let mut check = move || {
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
        if system.process(pid).is_some_and(|process| process.memory() > limit) {
            end(OVER_LIMIT, "");
        }
    };
    check();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(LOOK_EVERY);
            check();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure_of(script: &str, time_limit: Duration) -> Option<AnalysisFailure> {
        let command = AnalystCommand { program: Program::new("/bin/sh").arguments(["-c", script]), memory: None };
        command.run(&Folders { tables: "tables".into(), analysis: "analysis".into() }, time_limit, &|| false).unwrap()
    }

    #[test]
    fn each_way_to_end_has_its_kind() {
        let ends = |script| failure_of(script, Duration::from_secs(600));
        assert_eq!(ends("exit 0"), None);
        assert_eq!(ends("echo no such metric >&2; exit 2"), Some(FailureKind::Refused.because("no such metric")));
        assert_eq!(ends("kill -KILL $$").unwrap().kind, FailureKind::OutOfMemory);
        let crash = FailureKind::Crashed.because("it crashed (exit status: 101); its last output: panicked");
        assert_eq!(ends("echo panicked >&2; exit 101"), Some(crash));
        assert_eq!(failure_of("read -r line", Duration::ZERO).unwrap().kind, FailureKind::TimedOut);
    }
}
