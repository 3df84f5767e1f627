//! The analyst: the child process that analyses a study, so that a crash or a lack of memory harms nothing else.
//!
//! It reads the tables from one folder and writes its files to another. Its exit status says how it ended, and its
//! stderr why.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use coppice_analysis::analyze;
use coppice_study::results::{AnalysisFailure, FailureKind};
use rustix::process::Signal;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::analysis::of_analysis;
use crate::folder::write;
use crate::read::{Tables, read};

const REFUSED: i32 = 2;
const OVER_LIMIT: i32 = 3;
const LOOK_EVERY: Duration = Duration::from_millis(20);
const LONGEST_CAUSE: usize = 1000;
/// Holds the analyst's limit in bytes.
const MEMORY_VARIABLE: &str = "COPPICE_ANALYST_MEMORY";
/// All else that it sees of the environment, by prefix. The rest may hold tokens and database passwords.
const INHERITED: [&str; 5] = ["LD_", "DYLD_", "MALLOC_", "GLIBC_TUNABLES", "LLVM_PROFILE_FILE"];
/// Unlike the binary's path, this still names the running program after an upgrade has replaced or removed its file.
const RUNNING_PROGRAM: &str = "/proc/self/exe";

/// A program that calls [`serve_as_analyst`] with its last two arguments.
#[derive(Clone, Debug)]
pub struct AnalystCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// The most bytes that it may keep in memory.
    pub memory: Option<u64>,
}

impl AnalystCommand {
    /// The running program, with the argument `analyst`.
    pub fn current() -> io::Result<Self> {
        let has_link = cfg!(target_os = "linux") && Path::new(RUNNING_PROGRAM).exists();
        let program = if has_link { RUNNING_PROGRAM.into() } else { std::env::current_exe()? };
        Ok(Self { program, arguments: vec!["analyst".into()], memory: None })
    }

    pub(crate) fn run(
        &self,
        folders: &Folders,
        time_limit: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<Option<AnalysisFailure>> {
        let (mut analyst, start) = (self.spawn(folders)?, Instant::now());
        let status = loop {
            match analyst.0.try_wait()? {
                Some(status) => break status,
                None if is_cancelled() => return Ok(Some(FailureKind::Interrupted.because("it was cancelled"))),
                None if start.elapsed() > time_limit => {
                    let cause = format!("it had not ended after {} minutes", time_limit.as_secs() / 60);
                    return Ok(Some(FailureKind::TimedOut.because(cause)));
                }
                None => std::thread::sleep(LOOK_EVERY),
            }
        };
        let said = String::from_utf8_lossy(&fs::read(&folders.log)?).trim().chars().take(LONGEST_CAUSE).collect();
        Ok(judge(status, said))
    }

    fn spawn(&self, folders: &Folders) -> io::Result<Analyst> {
        let is_inherited = |name: &OsString| INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        let mut command = Command::new(&self.program);
        command.arg0("coppice").args(&self.arguments).args([&folders.tables, &folders.analysis]);
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_inherited(name)));
        command.envs(self.memory.map(|bytes| (MEMORY_VARIABLE, bytes.to_string())));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&folders.log)?);
        // In a group of its own, Ctrl-C stops its parent and is not taken for a failure of the analysis.
        command.process_group(0).spawn().map(Analyst)
    }
}

pub(crate) struct Folders {
    pub tables: PathBuf,
    pub analysis: PathBuf,
    pub log: PathBuf,
}

/// Killed when dropped.
struct Analyst(Child);

impl Drop for Analyst {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn judge(status: ExitStatus, said: String) -> Option<AnalysisFailure> {
    let ended_by = |signals: &[Signal]| signals.iter().any(|signal| status.signal() == Some(signal.as_raw()));
    Some(match status.code() {
        Some(0) => return None,
        Some(REFUSED) => FailureKind::Refused.because(said),
        Some(OVER_LIMIT) => FailureKind::OutOfMemory.because("it ran out of memory"),
        // A panic unwinds, so an abort is a failed allocation.
        _ if ended_by(&[Signal::ABORT]) => FailureKind::OutOfMemory.because("it ran out of memory"),
        _ if ended_by(&[Signal::KILL]) => FailureKind::OutOfMemory.because("it was killed, most likely for memory"),
        _ if ended_by(&[Signal::TERM, Signal::INT, Signal::HUP]) => FailureKind::Interrupted.because("it was stopped"),
        _ => FailureKind::Crashed.because(format!("it ended with {status}: {said}")),
    })
}

/// The analyst's whole life.
pub fn serve_as_analyst(tables: &Path, out: &Path) -> ! {
    // Its stdin closes when its parent ends, however that ends.
    std::thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    // On Linux, the out-of-memory killer should take this process before the coordinator or its database.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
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
        let scratch = tempfile::tempdir().unwrap();
        let [tables, analysis, log] = ["tables", "analysis", "log"].map(|name| scratch.path().join(name));
        let command =
            AnalystCommand { program: "/bin/sh".into(), arguments: vec!["-c".into(), script.into()], memory: None };
        command.run(&Folders { tables, analysis, log }, time_limit, &|| false).unwrap()
    }

    #[test]
    fn each_way_to_end_has_its_kind() {
        let ends = |script| failure_of(script, Duration::from_secs(600));
        assert_eq!(ends("exit 0"), None);
        assert_eq!(ends("echo no such metric >&2; exit 2"), Some(FailureKind::Refused.because("no such metric")));
        assert_eq!(ends("kill -KILL $$").unwrap().kind, FailureKind::OutOfMemory);
        assert_eq!(ends("kill -TERM $$").unwrap().kind, FailureKind::Interrupted);
        let crash = FailureKind::Crashed.because("it ended with exit status: 101: panicked");
        assert_eq!(ends("echo panicked >&2; exit 101"), Some(crash));
        assert_eq!(failure_of("read -r line", Duration::ZERO).unwrap().kind, FailureKind::TimedOut);
    }
}
